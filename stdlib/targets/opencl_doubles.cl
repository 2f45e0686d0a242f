
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#define as_f64 as_double
