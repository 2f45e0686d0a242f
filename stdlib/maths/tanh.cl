#include "real.h"

real WEFT(tanh)(real x) {
  real grown = expm1(fabs(x) > 20 ? 40 : 2 * fabs(x)); // From 20, the result rounds to 1.
  return copysign(grown / (grown + 2), x);
}
