// e^x - 1 = (2^k - 1) + 2^k (e^r - 1), for a whole k.
#include "exp_core.h"

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2, with a small error relative to e^r - 1.
static inline real expm1_series(real r) {
#if REAL_IS_DOUBLE
  // Error 2^-61.
  return POLY11(r, 0x1p-1, 0x1.5555555555559p-3, 0x1.555555555554ep-5, 0x1.111111110f656p-7,
                0x1.6c16c16c1a386p-10, 0x1.a01a01b002755p-13, 0x1.a01a0190745f6p-16, 0x1.71ddf8137dcc8p-19,
                0x1.27e50e1a88567p-22, 0x1.af5f22c150892p-26, 0x1.1f22063db635ap-29);
#else
  // Error 2^-30.
  return POLY6(r, 0x1p-1f, 0x1.555554p-3f, 0x1.5554fp-5f, 0x1.111304p-7f, 0x1.6d4388p-10f, 0x1.9e1152p-13f);
#endif
}

real WEFT(expm1)(real x) {
  real steps = x * LOG2_E + ROUNDER, k = steps - ROUNDER;
  real exact = x - k * LN2_LEAD, rest = k * -LN2_REST, r = exact + rest;
  real power = as_real(ONE_BITS + (as_word(steps) << FRACTION_BITS));
  real small = r * r * expm1_series(r) + rest;
  real result = copysign(power * exact + (power - 1) + power * small, x);
  // Near -1 the sum above rounds three times, and its last bits are all that is left of e^x.
  if (x < -2) result = (power * (exact + small) + power) - 1;
  if (rarely(!(fabs(x) < EXP_ORDINARY))) result = x < 0 ? -1 : exp(x);
  return result;
}
