#include "exp_core.h"

#define LN2 BY_TYPE(0x1.62e42fefa39efp-1, 0x1.62e43p-1f)

real WEFT(exp2)(real x) {
  real steps = x + EXP_ROUNDER;
  return exp_reduced(x * LN2, steps, (x - (steps - EXP_ROUNDER)) * LN2);
}
