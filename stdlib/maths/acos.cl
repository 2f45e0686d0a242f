#include "asin_core.h"

real WEFT(acos)(real x) {
  real angle = copysign(folded_asin(fabs(x)), x);
  real right_angles = x > 0.5f ? 0 : x < -0.5f ? 2 : 1;
  return right_angles * HALF_PI + (right_angles * HALF_PI_LOW + (fabs(x) > 0.5f ? 2 * angle : -angle));
}
