// The macros that every program starts with. An L keeps a constant double under every option.
#define __WEFT__ 1
#define __STDC__ 1
#define __STDC_VERSION__ 199901L
#define __OPENCL_VERSION__ 120
#define __OPENCL_C_VERSION__ 120
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __ENDIAN_LITTLE__ 1
#define __kernel_exec(X, typen) __kernel
#define kernel_exec(X, typen) __kernel
#define __builtin_expect(value, likely) ((long)(value))
#define NULL ((void *)0)

#define cl_khr_fp64 1
#define cl_khr_byte_addressable_store 1
#define cl_khr_global_int32_base_atomics 1
#define cl_khr_global_int32_extended_atomics 1
#define cl_khr_local_int32_base_atomics 1
#define cl_khr_local_int32_extended_atomics 1
#define cl_khr_int64_base_atomics 1
#define cl_khr_int64_extended_atomics 1

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define INFINITY (1.0f / 0.0f)
#define HUGE_VALF (1.0f / 0.0f)
#define HUGE_VAL (1.0L / 0.0L)
#define NAN as_float(0x7fc00000)
#define MAXFLOAT 0x1.fffffep127f
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN 2147483647

#define FLT_RADIX 2
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_MAX 0x1.fffffffffffffp1023L
#define DBL_MIN 0x1p-1022L
#define DBL_EPSILON 0x1p-52L

#define M_E 2.71828182845904523536L
#define M_LOG2E 1.44269504088896340736L
#define M_LOG10E 0.43429448190325182765L
#define M_LN2 0.69314718055994530942L
#define M_LN10 2.30258509299404568402L
#define M_PI 3.14159265358979323846L
#define M_PI_2 1.57079632679489661923L
#define M_PI_4 0.78539816339744830962L
#define M_1_PI 0.31830988618379067154L
#define M_2_PI 0.63661977236758134308L
#define M_2_SQRTPI 1.12837916709551257390L
#define M_SQRT2 1.41421356237309504880L
#define M_SQRT1_2 0.70710678118654752440L
#define M_E_F 2.718281828459f
#define M_LOG2E_F 1.442695040889f
#define M_LOG10E_F 0.434294481903f
#define M_LN2_F 0.693147180560f
#define M_LN10_F 2.302585092994f
#define M_PI_F 3.141592653590f
#define M_PI_2_F 1.570796326795f
#define M_PI_4_F 0.785398163397f
#define M_1_PI_F 0.318309886184f
#define M_2_PI_F 0.636619772368f
#define M_2_SQRTPI_F 1.128379167096f
#define M_SQRT2_F 1.414213562373f
#define M_SQRT1_2_F 0.707106781187f
