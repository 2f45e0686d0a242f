// e^x = 2^(k / N) e^r, with r small (Tang, 1989). N is 16 for doubles, so that a table fits two registers,
// and 1 for floats.
#pragma once
#include "real.h"

// Up to the first, all that is computed is a normal number. From the second, the result is 0 or infinite.
#define EXP_ORDINARY BY_TYPE(690.0, 80.0f)
#define EXP_EXTREME BY_TYPE(746.0, 104.0f)

#if REAL_IS_DOUBLE
#define EXP_STEPS 16

// The bits of 2^(j / 16), less j << 48, and the relative error of each such power.
__constant ulong exp_powers[16] = {
    0x3ff0000000000000UL, 0x3fefb5586cf9890fUL, 0x3fef72b83c7d517bUL, 0x3fef387a6e756238UL,
    0x3fef06fe0a31b715UL, 0x3feedea64c123422UL, 0x3feebfdad5362a27UL, 0x3feeab07dd485429UL,
    0x3feea09e667f3bcdUL, 0x3feea11473eb0187UL, 0x3feeace5422aa0dbUL, 0x3feec49182a3f090UL,
    0x3feee89f995ad3adUL, 0x3fef199bdd85529cUL, 0x3fef5818dcfba487UL, 0x3fefa4afa2a490daUL};
__constant double exp_power_errors[16] = {0,
                                          0x1.79aa65d837b6dp-54,
                                          -0x1.01b15eaa59348p-55,
                                          0x1.68efde3a8a894p-54,
                                          0x1.34d754db0abb6p-55,
                                          0x1.59f48a72a4c6dp-55,
                                          0x1.690cebb7aafbp-56,
                                          0x1.063e1e21c5409p-54,
                                          -0x1.3b3efbf5e2228p-54,
                                          -0x1.b32dcb94da51dp-56,
                                          0x1.db72fc1f0eab4p-55,
                                          0x1.1affc2b91ce27p-56,
                                          0x1.c1a7792cb3387p-55,
                                          0x1.36eae30af0cb3p-56,
                                          0x1.4a385a63d07a7p-56,
                                          -0x1.ff7128fd391fp-55};

// `steps` is k + ROUNDER.
static inline word exp_power(real steps) { return exp_powers[as_word(steps) & 15] + (as_word(steps) << 48); }
static inline real exp_power_error(real steps) { return exp_power_errors[as_word(steps) & 15]; }

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 32. Error 2^-56.
static inline real exp_series(real r) {
  return POLY5(r, 0x1.0000000000005p-1, 0x1.555555548e9e1p-3, 0x1.5555555460e48p-5, 0x1.11123b5986e0cp-7,
               0x1.6c185c61a5a4cp-10);
}
#else
#define EXP_STEPS 1

static inline word exp_power(real steps) { return ONE_BITS + (as_word(steps) << 23); }
static inline real exp_power_error(real steps) { return 0; }

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2. Error 2^-28.
static inline real exp_series(real r) {
  return POLY5(r, 0x1.fffffcp-2f, 0x1.55549p-3f, 0x1.5558a2p-5f, 0x1.123ac8p-7f, 0x1.6a5e02p-10f);
}
#endif

static inline real exp_steps(real x) {
  return x * (EXP_STEPS * BY_TYPE(0x1.71547652b82fep+0, 0x1.715476p+0f)) + ROUNDER;
}

// power * (1 + growth), which is about e^x. The bits of the power may have wrapped round.
static inline real exp_finish(real x, word power, real growth) {
  real result = as_real(power) + as_real(power) * growth;
  if (!(fabs(x) < EXP_ORDINARY)) {
    result = x < 0 ? 0 : x + INFINITY;
    if (fabs(x) < EXP_EXTREME) {
      real outer = x < 0 ? BY_TYPE(0x1p-512, 0x1p-64f) : BY_TYPE(0x1p+512, 0x1p+64f);
      real inner = as_real(power - (as_word(outer) - ONE_BITS));
      result = (inner + inner * growth) * outer;
    }
  }
  return result;
}

// e^(high + low), to little over half an ulp in doubles, so that exact results are exact.
static inline real exp_of_sum(real high, real low) {
  real steps = exp_steps(high), k = steps - ROUNDER;
  real r = (high - k * (LN2_LEAD / EXP_STEPS)) + (low - k * (LN2_REST / EXP_STEPS));
  return exp_finish(high, exp_power(steps), r + (r * r * exp_series(r) + exp_power_error(steps)));
}
