// erfc(a) = e^(-a^2) P(a) / Q(a), with a^2 exact; and erfc(-a) = 2 - erfc(a).
#include "exp_core.h"

#define ERFC_VANISHES BY_TYPE(27.5, 10.25f)

// On [0, ERFC_VANISHES]. All coefficients are positive, so nothing cancels.
static inline real erfc_scaled(real a) {
#if REAL_IS_DOUBLE
  // Error 2^-53.
  return POLY10(a, 0x1p+0, 0x1.1869bc6d79bd3p+1, 0x1.2fe64378a48d9p+1, 0x1.a27b637827f4cp+0,
                0x1.8f830af4bee79p-1, 0x1.1116a8e52c594p-2, 0x1.0b4905a5fac6ep-4, 0x1.6a6f62d4b0643p-7,
                0x1.37430c618a302p-10, 0x1.05b9e328103e8p-14) /
         POLY11(a, 0x1p+0, 0x1.a8d876ef8e975p+1, 0x1.47a4a72b54823p+2, 0x1.360c3134ead57p+2,
                0x1.8fe2ac2ffd013p+1, 0x1.7097efab9930ep+0, 0x1.ee0485298c985p-2, 0x1.de0f96a4ef31dp-4,
                0x1.421b156dfd3c2p-6, 0x1.13d943515a3acp-9, 0x1.cfe5c0d2cb9e4p-14);
#else
  // Error 2^-26.
  return POLY5(a, 0x1p+0f, 0x1.3cd7c2p+0f, 0x1.76173cp-1f, 0x1.d4594ep-3f, 0x1.0b7abcp-5f) /
         POLY6(a, 0x1p+0f, 0x1.2eda9ep+1f, 0x1.334186p+1f, 0x1.52d3c4p+0f, 0x1.9f1712p-2f, 0x1.da16dep-5f);
#endif
}

real WEFT(erfc)(real x) {
  real a = fabs(x) > ERFC_VANISHES ? ERFC_VANISHES : fabs(x), exponent = -a * a;
  real steps = exp_steps(exponent), r = exp_remainder(exponent, steps) + product_error(-a, a, exponent);
  real tail = exp_reduced(exponent, steps, r) * erfc_scaled(a);
  return x < 0 ? 2 - tail : tail;
}
