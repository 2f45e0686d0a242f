// ln(x) = k ln(2) - ln(c) + ln(1 + r), where x c = 2^k (1 + r) exactly. For doubles, c comes from a table of
// 16 (Tang, 1990); for floats it is 1.
#pragma once
#include "real.h"

// x / 2^k lies in the binade that starts here.
#define LOG_START BY_TYPE(0x3fe6800000000000UL, 0x3f2aaaabU)
#define EXPONENT_BIAS BY_TYPE(1023, 127)
#define EXPONENT_UNIT BY_TYPE(0x1p+52, 0x1p+23f) // Here, the low bits of a number count units.

#if REAL_IS_DOUBLE
// Each c has so few bits that r, which is in [-0.043, 0.046], needs no rounding. Then -ln(c), as a multiple
// of 2^-36 and the rest.
__constant double log_inverses[16] = {1.375,  1.3125, 1.25,   1.25,  1.1875,  1.125,  1.125, 1.0625,
                                      1.0625, 1.0,    0.9375, 0.875, 0.84375, 0.8125, 0.75,  0.71875};
__constant double log_leads[16] = {
    -0x1.4618bc21cp-2, -0x1.1675cabacp-2, -0x1.c8ff7c798p-3, -0x1.c8ff7c798p-3, -0x1.5ff3070a8p-3,
    -0x1.e27076e3p-4,  -0x1.e27076e3p-4,  -0x1.f0a30c02p-5,  -0x1.f0a30c02p-5,  0,
    0x1.08598b5ap-4,   0x1.1178e8228p-3,  0x1.5bf406b58p-3,  0x1.a93ed3c88p-3,  0x1.269621134p-2,
    0x1.522ae0738p-2};
__constant double log_rests[16] = {-0x1.7b09f42decdedp-40, 0x1.67c7f18ce0aa4p-40,
                                   -0x1.4d10d612ec0f8p-38, -0x1.4d10d612ec0f8p-38,
                                   0x1.b0b0de3077d7ep-41,  0x1.434685855ep-38,
                                   0x1.434685855ep-38,     0x1.d3ab33d066d1dp-38,
                                   0x1.d3ab33d066d1dp-38,  0,
                                   -0x1.c5f9775c02641p-40, -0x1.b8421cc74be04p-43,
                                   -0x1.e127023eb6898p-38, 0x1.6cf1b795f53bdp-38,
                                   0x1.b724f077d6ecfp-39,  0x1.47af9c205931dp-39};
#endif

// The logarithm is lead + rest + ln(1 + r).
typedef struct {
  real lead, rest, r;
  real inverse;  // c
  word exponent; // k + EXPONENT_BIAS
} log_parts;

// For a positive normal x. `bias` is EXPONENT_UNIT + EXPONENT_BIAS, plus any power of two to divide x by.
static inline log_parts log_split(real x, real bias) {
  log_parts parts;
  word moved = as_word(x) + (ONE_BITS - LOG_START);
  parts.exponent = moved >> FRACTION_BITS;
  real k = as_real(parts.exponent | as_word(EXPONENT_UNIT)) - bias;
  real z = as_real((moved & FRACTION_MASK) + LOG_START);
#if REAL_IS_DOUBLE
  word j = moved >> 48 & 15;
  parts.inverse = log_inverses[j];
  parts.lead = k * LN2_LEAD + log_leads[j];
  parts.rest = k * LN2_REST + log_rests[j];
#if WEFT_HAS_FMA
  parts.r = fma(z, parts.inverse, -1.0);
#else
  parts.r = (upper_half(z) * parts.inverse - 1) + (z - upper_half(z)) * parts.inverse;
#endif
#else
  parts.inverse = 1;
  parts.lead = k * LN2_LEAD;
  parts.rest = k * LN2_REST;
  parts.r = z - 1;
#endif
  return parts;
}

static inline bool is_positive_normal(real x) { return (x >= REAL_MIN) & (x <= REAL_MAX); }

// For any x. Where the logarithm is infinite or NaN, so are `lead` and `rest`.
static inline log_parts log_split_any(real x) {
  real bias = EXPONENT_UNIT + EXPONENT_BIAS;
  if (!is_positive_normal(x)) {
    bias = x == 0 ? INFINITY : x == INFINITY ? -INFINITY : x > 0 ? bias + FRACTION_BITS : NAN;
    x *= EXPONENT_UNIT;
  }
  return log_split(x, bias);
}

// (ln(1 + r) - r) / r^2, for r as above or, in floats, |r| <= 1/3.
static inline real log_series(real r) {
#if REAL_IS_DOUBLE
  // Error 2^-57.
  return POLY9(r, -0x1.ffffffffffffcp-2, 0x1.5555555554ed5p-2, -0x1.0000000009fddp-2, 0x1.999999a947a88p-3,
               -0x1.555554a391537p-3, 0x1.2491ea98ce525p-3, -0x1.0002127743fbdp-3, 0x1.c8dfc70730f4ap-4,
               -0x1.963bacc446c2cp-4);
#else
  // Error 2^-27.
  return POLY9(r, -0x1p-1f, 0x1.555502p-2f, -0x1.ffff14p-3f, 0x1.99d1c4p-3f, -0x1.5597fep-3f, 0x1.1ec0fep-3f,
               -0x1.f3a898p-4f, 0x1.1ec5e2p-3f, -0x1.06cbf2p-3f);
#endif
}

// (ln(1 + r) - r + r^2 / 2) / r^3, likewise.
static inline real log_long_series(real r) {
#if REAL_IS_DOUBLE
  // Error 2^-68.
  return POLY10(r, 0x1.5555555555556p-2, -0x1.fffffffffffc9p-3, 0x1.9999999996d03p-3, -0x1.55555555900d4p-3,
                0x1.249249406bb7p-3, -0x1.fffffd6a1ee72p-4, 0x1.c71b85b6500f5p-4, -0x1.999f5cb994316p-4,
                0x1.761dc733192d9p-4, -0x1.5170f47483e4fp-4);
#else
  // Error 2^-30.
  return POLY9(r, 0x1.555556p-2f, -0x1.ffff0ep-3f, 0x1.99980ap-3f, -0x1.559928p-3f, 0x1.24e72ep-3f,
               -0x1.f38698p-4f, 0x1.b98818p-4f, -0x1.07183ep-3f, 0x1.e82f7ap-4f);
#endif
}

// The logarithm to about 62 bits in doubles. Of use only where it is finite.
static inline real_pair log_as_pair(log_parts parts) {
  real r = parts.r, half_r = -0.5f * r, half_square = half_r * r;
  real_pair linear = ordered_sum(parts.lead, r), square = ordered_sum(linear.high, half_square);
  real errors = (parts.rest + linear.low) + (square.low + product_error(half_r, r, half_square));
  return ordered_sum(square.high, r * r * r * log_long_series(r) + errors);
}

// ln(x) * (high + low), with exact results exact.
static inline real log_times(real x, real high, real low) {
  log_parts parts = log_split_any(x);
  real_pair ln = log_as_pair(parts);
  real product = ln.high * high;
  real result = product + (ln.low * high + (ln.high * low + product_error(ln.high, high, product)));
  return fabs(parts.lead) <= REAL_MAX ? result : parts.lead;
}
