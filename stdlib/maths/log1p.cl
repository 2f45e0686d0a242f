// ln(1 + x) = ln(u) + lost / u, where u is 1 + x rounded, and 1 / u is near enough to c (1 - r) / 2^k.
#include "log_core.h"

real WEFT(log1p)(real x) {
  real u = 1 + x, lost = x - (u - 1);
  log_parts parts = log_split(u, EXPONENT_UNIT + EXPONENT_BIAS);
  real twice_scale = as_real((parts.exponent ^ (2 * EXPONENT_BIAS + 1)) << FRACTION_BITS);
  real r = parts.r, ratio = lost * twice_scale * parts.inverse;
  real rest = ratio * (0.5f - 0.5f * r) + parts.rest;
  real result = copysign(parts.lead + (r + (r * r * log_series(r) + rest)), x);
  if (!is_positive_normal(u)) result = u == 0 ? -INFINITY : u < 0 ? NAN : u;
  return result;
}
