#include "exp_core.h"

real WEFT(sinh)(real x) {
  real a = fabs(x), grown = expm1(a), result = 0.5f * (grown + grown / (grown + 1));
  if (rarely(a > EXP_ORDINARY)) result = exp_of_sum(a - LN2_LEAD, -LN2_REST);
  return copysign(result, x);
}
