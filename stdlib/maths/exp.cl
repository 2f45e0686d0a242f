#include "exp_core.h"

real WEFT(exp)(real x) {
  real steps = exp_steps(x), k = steps - ROUNDER;
  real r = x - k * (LN2_LEAD / EXP_STEPS) - k * (LN2_REST / EXP_STEPS);
  return exp_finish(x, exp_power(steps), r + r * r * exp_series(r));
}
