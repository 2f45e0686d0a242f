#include "exp_core.h"

#define LN10 BY_TYPE(0x1.26bb1bbb55516p+1, 0x1.26bb1cp+1f)
#define LN10_LOW BY_TYPE(-0x1.f48ad494ea3e9p-53, -0x1.12aabap-25f)

real WEFT(exp10)(real x) {
  real high = x * LN10;
  return exp_of_sum(high, x * LN10_LOW + product_error(x, LN10, high));
}
