#include "real.h"

// Between this and its inverse, squares lose nothing that matters.
#define LARGE BY_TYPE(0x1p+480, 0x1p+48f)
#define RESCALE BY_TYPE(0x1p+600, 0x1p+90f)

real WEFT(hypot)(real x, real y) {
  real result = sqrt(x * x + y * y);
  if (!((result > 1 / LARGE) & (result < LARGE))) {
    real in = result < 1 ? RESCALE : 1 / RESCALE, out = result < 1 ? 1 / RESCALE : RESCALE;
    real a = x * in, b = y * in;
    result = (fabs(x) == INFINITY) | (fabs(y) == INFINITY) ? INFINITY : sqrt(a * a + b * b) * out;
  }
  return result;
}
