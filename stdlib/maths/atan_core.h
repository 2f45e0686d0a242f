#pragma once
#include "real.h"

// (atan(t) - t) / t^3, for z = t^2 <= 1.
static inline real atan_series(real z) {
#if REAL_IS_DOUBLE
  // Error 2^-57.
  return POLY20(z, -0x1.5555555555525p-2, 0x1.99999999954bap-3, -0x1.249249237c6bbp-3, 0x1.c71c717f39b7ap-4,
                -0x1.745d11a52ac8fp-4, 0x1.3b136636c4199p-4, -0x1.110e4e330ccdp-4, 0x1.e1bb855494352p-5,
                -0x1.ae5de6b290339p-5, 0x1.82d9103975171p-5, -0x1.599f8142808ep-5, 0x1.2c2581425493ep-5,
                -0x1.e9dec1e4b2816p-6, 0x1.681c14ed1e9d4p-6, -0x1.c75389fb95707p-7, 0x1.d76578ff965d4p-8,
                -0x1.79e4f0d4bb96cp-9, 0x1.b3850de9ce3b2p-11, -0x1.3ed1b81e5eb93p-13, 0x1.bb4e819f7cb98p-17);
#else
  // Error 2^-25.
  return POLY8(z, -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a96p-3f, 0x1.b4dedcp-4f, -0x1.355186p-4f,
               0x1.61f11ap-5f, -0x1.0c1be6p-6f, 0x1.7eb104p-9f);
#endif
}

static inline real atan_up_to_one(real t) { return t + t * (t * t) * atan_series(t * t); }
