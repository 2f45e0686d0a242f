#include "real.h"

// erf(x) / x - 1, for z = x^2 <= 1.
static inline real erf_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-56.
  return POLY13(z, 0x1.06eba8214db69p-3, -0x1.812746b0379fdp-2, 0x1.ce2f21a043613p-4, -0x1.b82ce312ab282p-6,
                0x1.565bcd127300ap-8, -0x1.c02db49347078p-11, 0x1.f9a33443f816cp-14, -0x1.f4d32039b8f38p-17,
                0x1.b9ed957a4066ep-20, -0x1.5f8f7e20e0f12p-23, 0x1.fc1a428fc8fbdp-27, -0x1.4552b5e396c34p-30,
                0x1.265815fcceceep-34);
#else
  // Error 2^-29.
  return POLY7(z, 0x1.06eba8p-3f, -0x1.81273ep-2f, 0x1.ce2cf2p-4f, -0x1.b7f88cp-6f, 0x1.54017p-8f,
               -0x1.a3d7ecp-11f, 0x1.4916f2p-14f);
#endif
}

real WEFT(erf)(real x) {
  real result = x + x * erf_series(x * x);
  if (!(fabs(x) < 1)) result = copysign(1 - erfc(fabs(x)), x);
  return result;
}
