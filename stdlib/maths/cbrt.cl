// e^(ln(a) / 3) loses a few digits, and one step of Newton's method restores them.
#include "real.h"

#define THIRD ((real)1 / 3)

real WEFT(cbrt)(real x) {
  real a = fabs(x), guess = exp(log(a) * THIRD);
  real result = guess - (guess - a / (guess * guess)) * THIRD;
  return (a == 0) | (a == INFINITY) ? x : copysign(result, x);
}
