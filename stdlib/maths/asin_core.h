#pragma once
#include "real.h"

// (asin(s) - s) / s^3, for z = s^2 <= 1/4.
static inline real asin_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-55.
  return POLY12(z, 0x1.555555555539p-3, 0x1.333333336e7dp-4, 0x1.6db6db427e27dp-5, 0x1.f1c72c3780d47p-6,
                0x1.6e89f466f3a4p-6, 0x1.1c6bdf3dc632fp-6, 0x1.c6fdf2a60baep-7, 0x1.8ec1b626849c5p-7,
                0x1.abda76faf64dap-8, 0x1.3fed100f86c7fp-6, -0x1.09c745dfea231p-6, 0x1.0569605469abap-5);
#else
  // Error 2^-27.
  return POLY5(z, 0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b7p-5f, 0x1.8c4182p-6f, 0x1.59597ap-5f);
#endif
}

// asin(a) for 0 <= a <= 1/2. Above that, acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
static inline real folded_asin(real a) {
  real z = a > 0.5f ? 0.5f - 0.5f * a : a * a, s = a > 0.5f ? sqrt(z) : a;
  return s + s * z * asin_series(z);
}
