#include "exp_core.h"

real WEFT(exp)(real x) {
  real steps = exp_steps(x);
  return exp_reduced(x, steps, exp_remainder(x, steps));
}
