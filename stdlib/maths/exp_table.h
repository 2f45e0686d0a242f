// The part of exp_core.h for targets with scaling: a table that fills two registers, and no branch.
#pragma once

#define EXP_STEPS BY_TYPE(16, 32)

// 2^(j / EXP_STEPS), and in doubles the relative error of each.
#if REAL_IS_DOUBLE
__constant double exp_powers[16] = {0x1p+0,
                                    0x1.0b5586cf9890fp+0,
                                    0x1.172b83c7d517bp+0,
                                    0x1.2387a6e756238p+0,
                                    0x1.306fe0a31b715p+0,
                                    0x1.3dea64c123422p+0,
                                    0x1.4bfdad5362a27p+0,
                                    0x1.5ab07dd485429p+0,
                                    0x1.6a09e667f3bcdp+0,
                                    0x1.7a11473eb0187p+0,
                                    0x1.8ace5422aa0dbp+0,
                                    0x1.9c49182a3f09p+0,
                                    0x1.ae89f995ad3adp+0,
                                    0x1.c199bdd85529cp+0,
                                    0x1.d5818dcfba487p+0,
                                    0x1.ea4afa2a490dap+0};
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

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 32. Error 2^-56.
static inline real exp_series(real r) {
  return POLY5(r, 0x1.0000000000005p-1, 0x1.555555548e9e1p-3, 0x1.5555555460e48p-5, 0x1.11123b5986e0cp-7,
               0x1.6c185c61a5a4cp-10);
}
#else
__constant float exp_powers[32] = {
    0x1p+0f,        0x1.059b0ep+0f, 0x1.0b5586p+0f, 0x1.11301ep+0f, 0x1.172b84p+0f, 0x1.1d4874p+0f,
    0x1.2387a6p+0f, 0x1.29e9ep+0f,  0x1.306fep+0f,  0x1.371a74p+0f, 0x1.3dea64p+0f, 0x1.44e086p+0f,
    0x1.4bfdaep+0f, 0x1.5342b6p+0f, 0x1.5ab07ep+0f, 0x1.6247ecp+0f, 0x1.6a09e6p+0f, 0x1.71f75ep+0f,
    0x1.7a1148p+0f, 0x1.82589ap+0f, 0x1.8ace54p+0f, 0x1.93737cp+0f, 0x1.9c4918p+0f, 0x1.a5503cp+0f,
    0x1.ae89fap+0f, 0x1.b7f77p+0f,  0x1.c199bep+0f, 0x1.cb720ep+0f, 0x1.d5818ep+0f, 0x1.dfc974p+0f,
    0x1.ea4afap+0f, 0x1.f50766p+0f};

// Taylor's, for |r| <= ln(2) / 64.
static inline real exp_series(real r) { return POLY3(r, 0.5f, 1.0f / 6, 1.0f / 24); }
#endif

// For a huge x, r is noise. But a series of even degree is positive, and so k alone decides the result.
static inline real exp_from_table(real steps, real r, real power_error) {
  real power = exp_powers[as_word(steps) & (EXP_STEPS - 1)], k = steps - EXP_ROUNDER;
  real growth = exp_series(r) * (r * r) + (r + power_error), unscaled = power * growth + power;
  // Underflow takes some processors a hundred times as long.
  return weft_scale(k >= BY_TYPE(-1076, -151) ? unscaled : 0, k);
}

static inline real exp_reduced(real x, real steps, real r) { return exp_from_table(steps, r, -0.0f); }

static inline real exp_reduced_sum(real x, real steps, real exact, real rest) {
#if REAL_IS_DOUBLE
  return exp_from_table(steps, exact + rest, exp_power_errors[as_word(steps) & 15]);
#else
  return exp_reduced(x, steps, exact + rest);
#endif
}
