#include "atan_core.h"

real WEFT(atan2)(real y, real x) {
  bool is_steep = fabs(y) > fabs(x), is_left = as_word(x) >> SIGN_SHIFT;
  real smaller = is_steep ? fabs(x) : fabs(y), larger = is_steep ? fabs(y) : fabs(x);
  real ratio = smaller == larger ? (larger == 0 ? 0 : 1) : smaller / larger;
  real angle = atan_up_to_one(ratio), right_angles = is_steep ? 1 : is_left ? 2 : 0;
  angle = is_steep == is_left ? angle : -angle;
  return copysign(right_angles * HALF_PI + (right_angles * HALF_PI_LOW + angle), y);
}
