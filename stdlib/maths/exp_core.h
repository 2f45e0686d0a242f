// e^x = 2^k e^r, where k is a multiple of 1 / EXP_STEPS and r is small (Tang, 1989).
#pragma once
#include "real.h"

// Up to the first, all that is computed is a normal number. From the second, the result is 0 or infinite.
#define EXP_ORDINARY BY_TYPE(700.0, 80.0f)
#define EXP_EXTREME BY_TYPE(746.0, 104.0f)
#define LOG2_E BY_TYPE(0x1.71547652b82fep+0, 0x1.715476p+0f)

// Each defines EXP_STEPS, and these, where `steps` is k + EXP_ROUNDER and x is about the result's logarithm:
//   exp_reduced(x, steps, r)                   2^k e^r
//   exp_reduced_sum(x, steps, exact, rest)     2^k e^(exact + rest), to little over half an ulp in doubles
#define EXP_ROUNDER (ROUNDER / EXP_STEPS)
#if WEFT_HAS_SCALING
#include "exp_table.h"
#else
#include "exp_series.h"
#endif

static inline real exp_steps(real x) { return x * LOG2_E + EXP_ROUNDER; }

static inline real exp_remainder(real x, real steps) {
  real k = steps - EXP_ROUNDER;
  return x - k * LN2_LEAD - k * LN2_REST;
}

// e^(high + low), so that exact results are exact.
static inline real exp_of_sum(real high, real low) {
  real steps = exp_steps(high), k = steps - EXP_ROUNDER;
  return exp_reduced_sum(high, steps, high - k * LN2_LEAD, low - k * LN2_REST);
}
