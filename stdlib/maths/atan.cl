#include "atan_core.h"

real WEFT(atan)(real x) {
  real a = fabs(x), angle = atan_up_to_one(a > 1 ? 1 / a : a);
  return copysign(a > 1 ? HALF_PI - (angle - HALF_PI_LOW) : angle, x);
}
