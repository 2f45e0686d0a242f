#include "real.h"

real WEFT(asinh)(real x) {
  real a = fabs(x), square = a * a;
  bool is_large = a > 0x1p+60f; // Here it is ln(2 a), and the square may overflow.
  real result = log1p(is_large ? a : a + square / (1 + sqrt(1 + square)));
  return copysign(is_large ? result + (LN2_LEAD + LN2_REST) : result, x);
}
