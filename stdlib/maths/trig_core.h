// |x| = quadrant * pi / 2 + r, with |r| <= pi / 4, and the sine and cosine of r.
#pragma once
#include "real.h"

typedef struct {
  real sine, cosine;
  word quadrant; // Only its low two bits count.
} trig_parts;

// 64 zeros, then the binary digits of 2 / pi.
__constant ulong two_over_pi[20] = {
    0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, 0xdb6295993c439041UL,
    0xfe5163abdebbc561UL, 0xb7246e3a424dd2e0UL, 0x06492eea09d1921cUL, 0xfe1deb1cb129a73eUL,
    0xe88235f52ebb4484UL, 0xe99c7026b45f7e41UL, 0x3991d639835339f4UL, 0x9c845f8bbdf9283bUL,
    0x1ff897ffde05980fUL, 0xef2f118b5a0a6d1fUL, 0x6d367ecf27cb09b7UL, 0x4f463f669e5fea2dUL,
    0x7527bac7ebe5f17bUL, 0x3d0739f78a5292eaUL, 0x6bfb5fb11f8d5d08UL, 0x56033046fc7b6babUL};

static inline ulong two_over_pi_from(ulong place) {
  ulong index = place >> 6, shift = place & 63;
  return two_over_pi[index] << shift | two_over_pi[index + 1] >> 1 >> (63 - shift);
}

// For a finite a >= 2^20 (Payne and Hanek, 1983): digits of 2 / pi that would add whole turns are skipped,
// and the next 192 are multiplied by the significand.
static inline double reduce_huge(double a, ulong *quadrant) {
  ulong significand = (as_ulong(a) & 0xfffffffffffffUL) | 1UL << 52, place = (as_ulong(a) >> 52) - 1013;
  ulong first = two_over_pi_from(place), second = two_over_pi_from(place + 64);
  ulong below = mul_hi(significand, two_over_pi_from(place + 128)), low = significand * second + below;
  ulong high = significand * first + mul_hi(significand, second) + (low < below);

  // Two bits of quadrants, then a fraction, which is rounded to the nearest quadrant.
  ulong rounds_up = high >> 61 & 1;
  *quadrant = (high >> 62) + rounds_up;
  high = (high ^ -rounds_up) << 2 >> 2;
  low ^= -rounds_up;
  double lead = (double)(high >> 9) * 0x1p-53, rest = (double)(high << 55 | low >> 9) * 0x1p-117;
  double r = lead * 0x1.921fb54442d18p+0 + (rest * 0x1.921fb54442d18p+0 + lead * 0x1.1a62633145c07p-54);
  return rounds_up ? -r : r;
}

// pi / 2 is taken off in parts (Cody and Waite, 1980), short ones if products must be exact without FMA.
static inline double reduce_double(double a, ulong *quadrant) {
  double steps = a * 0x1.45f306dc9c883p-1 + 0x1.8p+52, k = steps - 0x1.8p+52;
#if WEFT_HAS_FMA
  double r = a - k * 0x1.921fb54442d18p+0 - k * 0x1.1a62633145c07p-54 + k * 0x1.f1976b7ed8fbcp-110;
#else
  double r =
      a - k * 0x1.921fb544p+0 - k * 0x1.0b4611a6p-34 - k * 0x1.3198a2ep-69 - k * 0x1.b839a252049c1p-104;
#endif
  *quadrant = as_ulong(steps);
  if (rarely((a >= 0x1p+20) & (a <= DBL_MAX))) r = reduce_huge(a, quadrant);
  return r;
}

static inline real reduce_through_double(real a, word *quadrant) {
  ulong wide = 0;
  real r = (real)reduce_double(a, &wide);
  *quadrant = (word)wide;
  return r;
}

static inline real reduce(real a, word *quadrant) {
#if REAL_IS_DOUBLE || !WEFT_HAS_FMA
  return reduce_through_double(a, quadrant);
#else
  real steps = a * 0x1.45f306p-1f + ROUNDER, k = steps - ROUNDER;
  real r = a - k * 0x1.921fb6p+0f + k * 0x1.777a5cp-25f + k * 0x1.ee59dap-50f;
  *quadrant = as_word(steps);
  if (rarely(a >= 0x1p+15f)) r = reduce_through_double(a, quadrant);
  return r;
#endif
}

// (sin(r) - r) / r^3, for z = r^2 and |r| <= pi / 4.
static inline real sine_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-57.
  return POLY6(z, -0x1.5555555555548p-3, 0x1.111111110f6fep-7, -0x1.a01a019bdf22bp-13, 0x1.71de354a4271ap-19,
               -0x1.ae5e41a7b179fp-26, 0x1.5d882c340baeep-33);
#else
  // Error 2^-27.
  return POLY3(z, -0x1.555544p-3f, 0x1.1106d8p-7f, -0x1.99257ep-13f);
#endif
}

// (cos(r) - 1 + r^2 / 2) / r^4, likewise.
static inline real cosine_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-63.
  return POLY6(z, 0x1.555555555554ap-5, -0x1.6c16c16c14e04p-10, 0x1.a01a019c5ce67p-16, -0x1.27e4f7cdd7ca3p-22,
               0x1.1ee9c3bcea601p-29, -0x1.8f9a1b406610ep-37);
#else
  // Error 2^-32.
  return POLY3(z, 0x1.55554ap-5f, -0x1.6c0c2p-10f, 0x1.99e42cp-16f);
#endif
}

static inline trig_parts trig_of_remainder(real r, word quadrant) {
  real z = r * r;
  trig_parts parts;
  parts.sine = r + r * z * sine_series(z);
  parts.cosine = 1 + z * (z * cosine_series(z) - 0.5f);
  parts.quadrant = quadrant;
  return parts;
}

static inline trig_parts trig_split(real x) {
  word quadrant = 0;
  real r = reduce(fabs(x), &quadrant);
  return trig_of_remainder(r, quadrant);
}

// Negates y if the lowest bit of `flips` is set.
static inline real flip_sign(real y, word flips) { return as_real(as_word(y) ^ flips << SIGN_SHIFT); }

static inline real sine_in_quadrant(trig_parts parts, word quadrant) {
  return flip_sign(quadrant & 1 ? parts.cosine : parts.sine, quadrant >> 1);
}

// sin(pi x), for a finite x.
static inline real sine_of_turns(real x) {
  real halves = 2 * (x - 2 * rint(0.5f * x)), steps = halves + ROUNDER;
  trig_parts parts = trig_of_remainder((halves - (steps - ROUNDER)) * HALF_PI, as_word(steps));
  return sine_in_quadrant(parts, parts.quadrant);
}
