// The C library's maths, where systems differ in how to get it right.
#ifndef WEFT_BASE_MATHS_H
#define WEFT_BASE_MATHS_H

// Each is within OpenCL's bounds for doubles, and may be called from any thread.
// clang-format off
#define MATHS_UNARY(X)                                                                                       \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2)    \
  X(expm1) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(sin) X(sinh) X(tan) X(tanh) X(tgamma)
// clang-format on
#define MATHS_BINARY(X) X(atan2) X(fmod) X(hypot) X(pow) X(remainder)

#define MATHS_UNARY_MEMBER(name) double (*name)(double);
#define MATHS_BINARY_MEMBER(name) double (*name)(double, double);
typedef struct {
  MATHS_UNARY(MATHS_UNARY_MEMBER)
  MATHS_BINARY(MATHS_BINARY_MEMBER)
  double (*fma)(double, double, double);
  float (*fmaf)(float, float, float);
} maths_functions;

const maths_functions *system_maths(void);

#endif
