#include "real.h"

real WEFT(acosh)(real x) {
  real t = x - 1;
  bool is_large = x > 0x1p+60f; // Here it is ln(2 x), and the square may overflow.
  real result = log1p(is_large ? x : t + sqrt(t * t + 2 * t));
  return is_large ? result + (LN2_LEAD + LN2_REST) : x < 1 ? NAN : result;
}
