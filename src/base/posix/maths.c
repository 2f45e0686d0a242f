#define _GNU_SOURCE
#ifndef _REENTRANT
#define _REENTRANT // macOS declares lgamma_r() only so.
#endif
#include "base/maths.h"

#include <math.h>

// lgamma() writes a global.
static double own_lgamma(double x) { return lgamma_r(x, &(int){0}); }

// In doubles, glibc's versions of these four can miss OpenCL's bounds.
static double own_cbrt(double x) { return (double)cbrtl(x); }
static double own_cos(double x) { return (double)cosl(x); }
static double own_sin(double x) { return (double)sinl(x); }
static double own_tan(double x) { return (double)tanl(x); }

#define cbrt own_cbrt
#define cos own_cos
#define lgamma own_lgamma
#define sin own_sin
#define tan own_tan

const maths_functions *system_maths(void) {
#define ITSELF(name) name,
  static const maths_functions functions = {MATHS_UNARY(ITSELF) MATHS_BINARY(ITSELF) fma, fmaf};
  return &functions;
}
