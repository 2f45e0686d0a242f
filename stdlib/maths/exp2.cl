#include "exp_core.h"

#define LN2 BY_TYPE(0x1.62e42fefa39efp-1, 0x1.62e43p-1f)

real WEFT(exp2)(real x) {
  real steps = x * EXP_STEPS + ROUNDER;
  real r = (x - (steps - ROUNDER) * (1.0f / EXP_STEPS)) * LN2;
  return exp_finish(x * LN2, exp_power(steps), r + r * r * exp_series(r));
}
