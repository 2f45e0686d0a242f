// 1 + x rounded chooses the reduction, which is then applied to x itself, so that none of its digits is lost.
#include "log_quotient.h"

#if WEFT_HAS_SCALING
real WEFT(log1p)(real x) {
  log_factors u = log_factorise(1 + x);
  log_parts parts = log_split(u);
  real factor = weft_scale(parts.inverse, -u.k), r = fma(x, factor, factor - 1);
  // Where k is infinite r is NaN, and below -1 it is not. In both cases z is what is wanted.
  parts.r = r < u.z ? r : u.z;
  return with_sign_bit(log_total(parts), x);
}
#else
#define EXPONENT_MASK as_word((real)INFINITY)

real WEFT(log1p)(real x) {
  real u = 1 + x;
  word moved = as_word(u) + (ONE_BITS - QUOTIENT_START), exponent = moved & EXPONENT_MASK;
  real scaled_x = as_real(as_word(x) + (ONE_BITS - exponent)), scaled_two = as_real(exponent ^ EXPONENT_MASK);
  real f = scaled_x + (0.5f * scaled_two - 1);
  real result = with_sign_bit(log_by_quotient(exponent_in(moved, LOG_BIAS), f), x);
  // The root keeps infinity and NaN, and makes a negative number NaN.
  if (rarely(!is_positive_normal(u))) result = u == 0 ? -INFINITY : sqrt(u);
  return result;
}
#endif
