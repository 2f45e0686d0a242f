// ln(x) = k ln(2) - ln(c) + ln(1 + r), where x c = 2^k (1 + r) exactly. c comes from a table of 16 (Tang,
// 1990), but is 1 for floats on a target without scaling.
#pragma once
#include "real.h"

#define LOG_HAS_TABLE (REAL_IS_DOUBLE || WEFT_HAS_SCALING)

#if LOG_HAS_TABLE
// x / 2^k lies in the binade that starts here.
#define LOG_START ONE_BITS

// By 15 x / 2^k, rounded, modulo 16: so both ends of the binade have a power of two. Each c has so few bits
// that r, which is in [-0.038, 0.041], needs no rounding.
__constant real log_inverses[16] = {0.9375f,  0.875f,    0.84375f, 0.78125f, 0.75f,     0.71875f,
                                    0.6875f,  0.65625f,  0.625f,   0.59375f, 0.578125f, 0.5625f,
                                    0.53125f, 0.515625f, 0.5f,     1};

// -ln(c), as a multiple of the last place of LN2_LEAD and the rest.
#if REAL_IS_DOUBLE
__constant double log_leads[16] = {0x1.08598b5ap-4,  0x1.1178e8228p-3, 0x1.5bf406b58p-3, 0x1.f991c6cbp-3,
                                   0x1.269621134p-2, 0x1.522ae0738p-2, 0x1.7fafa3bd8p-2, 0x1.af5295248p-2,
                                   0x1.e148a1a28p-2, 0x1.0ae76e2dp-1,  0x1.188ee40f2p-1, 0x1.269621134p-1,
                                   0x1.43d9ff2fap-1, 0x1.5322e2686p-1, 0x1.62e42fefap-1, 0};
__constant double log_rests[16] = {
    -0x1.c5f9775c02641p-40, -0x1.b8421cc74be04p-43, -0x1.e127023eb6898p-38, 0x1.d9bcbecca0cdfp-38,
    0x1.b724f077d6ecfp-39,  0x1.47af9c205931dp-39,  0x1.51bede6fdb533p-42,  0x1.9ba0ceab622efp-39,
    -0x1.b264d640e6452p-39, 0x1.53e90d710fcfcp-39,  0x1.e53313be2ad19p-40,  0x1.b724f077d6ecfp-38,
    -0x1.b876613d20414p-38, 0x1.e15ccc45d2575p-39,  0x1.cf79abc9e3b3ap-40,  0};
#else
__constant float log_leads[16] = {0x1.086p-4f,  0x1.118p-3f,  0x1.5bfp-3f,  0x1.f99p-3f,
                                  0x1.2698p-2f, 0x1.5228p-2f, 0x1.7fbp-2f,  0x1.af5p-2f,
                                  0x1.e148p-2f, 0x1.0ae8p-1f, 0x1.189p-1f,  0x1.2698p-1f,
                                  0x1.43d8p-1f, 0x1.5324p-1f, 0x1.62e4p-1f, 0};
__constant float log_rests[16] = {-0x1.9d2988p-18f, -0x1.c5f76p-17f,  0x1.01ad5p-17f,   0x1.c6cb3cp-19f,
                                  -0x1.deecb2p-18f, 0x1.7039c6p-17f,  -0x1.7109fap-20f, 0x1.4a9246p-17f,
                                  0x1.4344e4p-19f,  -0x1.23a5f6p-18f, -0x1.1bf0dcp-17f, -0x1.deecb2p-17f,
                                  0x1.ff2f92p-17f,  -0x1.1d9798p-17f, 0x1.7f7d1cp-20f,  0};
#endif
#else
#define LOG_START 0x3f2aaaabU
#endif

// x = 2^k z. Where the logarithm is infinite or NaN, so is k, or else z is NaN.
typedef struct {
  real k, z;
} log_factors;

static inline bool is_positive_normal(real x) { return (x >= REAL_MIN) & (x <= REAL_MAX); }

// k, from bits whose exponent is k's. `bias` is LOG_BIAS, plus any power of two to divide by.
#define EXPONENT_UNIT BY_TYPE(0x1p+52, 0x1p+23f) // Here, the low bits of a number count units.
#define LOG_BIAS (EXPONENT_UNIT + BY_TYPE(1023, 127))
static inline real exponent_in(word bits, real bias) {
  return as_real(bits >> FRACTION_BITS | as_word(EXPONENT_UNIT)) - bias;
}

// With z in the binade that has these bits at its start.
static inline log_factors log_factors_from(word start, real x) {
  real bias = LOG_BIAS;
  if (rarely(!is_positive_normal(x))) {
    bias = x == 0 ? INFINITY : x == INFINITY ? -INFINITY : x > 0 ? bias + FRACTION_BITS : NAN;
    x *= EXPONENT_UNIT;
  }
  word moved = as_word(x) + (ONE_BITS - start);
  return (log_factors){exponent_in(moved, bias), as_real((moved & FRACTION_MASK) + start)};
}

static inline log_factors log_factorise(real x) {
#if WEFT_HAS_SCALING
  return (log_factors){weft_exponent(x), weft_significand(x)};
#else
  return log_factors_from(LOG_START, x);
#endif
}

// The logarithm is lead + rest + ln(1 + r).
typedef struct {
  real lead, rest, r;
  real inverse; // c
} log_parts;

static inline log_parts log_split(log_factors x) {
#if LOG_HAS_TABLE
  word j = as_word(x.z * 15 + ROUNDER) & 15;
  real c = log_inverses[j];
#if WEFT_HAS_FMA
  real r = fma(x.z, c, (real)-1);
#else
  real r = (upper_half(x.z) * c - 1) + (x.z - upper_half(x.z)) * c;
#endif
  return (log_parts){x.k * LN2_LEAD + log_leads[j], x.k * LN2_REST + log_rests[j], r, c};
#else
  return (log_parts){x.k * LN2_LEAD, x.k * LN2_REST, x.z - 1, 1};
#endif
}

#if WEFT_HAS_SCALING
static inline real log_total(log_parts parts) {
  real r = parts.r;
  // (ln(1 + r) - r) / r^2
#if REAL_IS_DOUBLE
  // Error 2^-59.
  real series = POLY9(r, -0x1.ffffffffffffep-2, 0x1.555555555530cp-2, -0x1.0000000005d2ap-2,
                      0x1.999999a0bcc8cp-3, -0x1.555554d3712cap-3, 0x1.249211504b017p-3,
                      -0x1.0001f5817a6d8p-3, 0x1.c876e3dfeae32p-4, -0x1.952938b561b32p-4);
#else
  // Error 2^-29.
  real series = POLY4(r, -0x1.fffff8p-2f, 0x1.55559p-2f, -0x1.005294p-2f, 0x1.980d4p-3f);
#endif
  return parts.lead + (r + (series * (r * r) + parts.rest));
}
#endif

// (ln(1 + r) - r + r^2 / 2) / r^3, for r as above or, with no table, |r| <= 1/3.
static inline real log_long_series(real r) {
#if REAL_IS_DOUBLE
  // Error 2^-68.
  return POLY10(r, 0x1.5555555555556p-2, -0x1.000000000001p-2, 0x1.99999999973a9p-3, -0x1.555555552fbe3p-3,
                0x1.2492493b96d09p-3, -0x1.000000ec8ae5dp-3, 0x1.c71ba88225cf5p-4, -0x1.9994bd513c3b6p-4,
                0x1.75f62750f6ac4p-4, -0x1.5a576d71de003p-4);
#elif LOG_HAS_TABLE
  // Error 2^-35.
  return POLY4(r, 0x1.55554cp-2f, -0x1.00003ap-2f, 0x1.9a367p-3f, -0x1.53fb06p-3f);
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
  log_parts parts = log_split(log_factorise(x));
  real_pair ln = log_as_pair(parts);
  real product = ln.high * high;
  real result = product + (ln.low * high + (ln.high * low + product_error(ln.high, high, product)));
  return fabs(parts.lead) <= REAL_MAX ? result : parts.lead + parts.r;
}
