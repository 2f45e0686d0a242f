// The part of exp_core.h for targets without scaling, where a longer series costs less than a table.
#pragma once

#define EXP_STEPS 1

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
static inline real exp_series(real r) {
#if REAL_IS_DOUBLE
  // Error 2^-57.
  return POLY10(r, 0x1.000000000000ap-1, 0x1.5555555555501p-3, 0x1.55555555506b1p-5, 0x1.1111111125fe4p-7,
                0x1.6c16c1847a6cep-10, 0x1.a01a013399f46p-13, 0x1.a019995466abdp-16, 0x1.71df11008f77cp-19,
                0x1.28ae0753cee64p-22, 0x1.ad9f27e971e3ep-26);
#else
  // Error 2^-28.
  return POLY5(r, 0x1.fffffcp-2f, 0x1.55549p-3f, 0x1.5558a2p-5f, 0x1.123ac8p-7f, 0x1.6a5e02p-10f);
#endif
}

// A subnormal result is rounded by adding 1 to its multiple, since a product that underflows takes some
// processors a hundred times as long.
static inline real exp_near_zero(real x, real wrapped) {
  real multiple = x > -EXP_EXTREME ? as_real(as_word(wrapped) + (ONE_BITS - as_word(REAL_MIN))) : 0;
  return multiple < 1 ? as_real(as_word(multiple + 1) - ONE_BITS) : wrapped;
}

// 2^k near_one. The bits of the exponent may wrap round, which the rare branch mends.
static inline real exp_scaled(real x, real steps, real near_one) {
  real result = as_real(as_word(near_one) + (as_word(steps) << FRACTION_BITS));
  if (rarely(!(fabs(x) < EXP_ORDINARY))) {
    real large = (x < EXP_EXTREME) & (result > 0) ? result : x + INFINITY, small = exp_near_zero(x, result);
    result = x < 0 ? small : large;
  }
  return result;
}

static inline real exp_reduced(real x, real steps, real r) {
#if WEFT_HAS_FMA
  return exp_scaled(x, steps, (exp_series(r) * r + 1) * r + 1);
#else
  return exp_scaled(x, steps, r * r * exp_series(r) + r + 1);
#endif
}

static inline real exp_reduced_sum(real x, real steps, real exact, real rest) {
  real r = exact + rest;
  real_pair linear = ordered_sum(1, exact);
  return exp_scaled(x, steps, linear.high + (r * r * exp_series(r) + (linear.low + rest)));
}
