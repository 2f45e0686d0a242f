#include "exp_core.h"

real WEFT(cosh)(real x) {
  real a = fabs(x), grown = exp(a), result = 0.5f * grown + 0.5f / grown;
  if (rarely(a > EXP_ORDINARY)) result = exp_of_sum(a - LN2_LEAD, -LN2_REST);
  return result;
}
