// ln(1 + f) = 2 atanh(s), with s = f / (2 + f). Without scaling, that division costs less than a table.
#pragma once
#include "log_core.h"

// 1 + f lies in the binade that starts just past 3/4. Then log1p() finds f exactly.
#define QUOTIENT_START BY_TYPE(0x3fe8000000000001UL, 0x3f400001U)

// (2 atanh(s) - 2 s) / s^3, for z = s^2 <= 1/25.
static inline real atanh_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-62.
  return POLY8(z, 0x1.555555555554fp-1, 0x1.999999999c151p-2, 0x1.24924921e7fa6p-2, 0x1.c71c748bc6bfap-3,
               0x1.745c4be6bbb91p-3, 0x1.3b359c13330a6p-3, 0x1.0dce1ff41c625p-3, 0x1.1b6fb6f6090e7p-3);
#else
  // Error 2^-35.
  return POLY4(z, 0x1.555554p-1f, 0x1.999bfep-2f, 0x1.23e474p-2f, 0x1.ee0974p-3f);
#endif
}

// k ln(2) + ln(1 + f). Since 2 s = f - s f, the rounding of s reaches only the smaller term.
static inline real log_by_quotient(real k, real f) {
  real s = f / (2 + f), z = s * s, rest = k * LN2_REST;
  return k * LN2_LEAD + (f + (s * (z * atanh_series(z) - f) + rest));
}
