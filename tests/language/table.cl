// A kernel whose results must match a real driver's, bit for bit. Each item takes three numbers from `in`.
// Each SHOW fills a row of `out`, and notes its line.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define SHOW(integer) (lines[row * count + id] = __LINE__, out[row * count + id] = (integer), row++)
// One NaN is as good as another.
#define SHOW_REAL(real) SHOW(isnan(real) ? 1 : as_ulong((double)(real)))

#define BEGIN(input)                                                                                         \
  __kernel void test(__global ulong *out, __global int *lines, __global const input *in) {                   \
    int row = 0, id = get_global_id(0), count = get_global_size(0);                                          \
    input a = in[3 * id], b = in[3 * id + 1], c = in[3 * id + 2];
#define END }
