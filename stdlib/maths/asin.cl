#include "asin_core.h"

real WEFT(asin)(real x) {
  real angle = folded_asin(fabs(x));
  return copysign(fabs(x) > 0.5f ? (HALF_PI - 2 * angle) + HALF_PI_LOW : angle, x);
}
