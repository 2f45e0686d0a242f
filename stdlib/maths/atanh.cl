#include "real.h"

real WEFT(atanh)(real x) {
  real a = fabs(x);
  return a > 1 ? NAN : copysign(0.5f * log1p(2 * a / (1 - a)), x);
}
