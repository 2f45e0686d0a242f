#define WORK_IN_DOUBLE
#include "gamma_core.h"

// lgamma(t) / ((t - 1) (t - 2)), on [1/2, 8]. With its zeros taken out, the error near them is relative.
// Error 2^-52.
static inline real lgamma_ratio(real t) {
  return POLY11(t, 0x1.60b285f0fda36p+1, 0x1.d5c5193e3892fp+6, 0x1.131685e5bc012p+10, 0x1.c457f685c413p+11,
                0x1.36c7b2358e7f7p+12, 0x1.7cd6890f035dp+11, 0x1.a4be7f1faa9abp+9, 0x1.9147614f110dfp+6,
                0x1.239892e1d9119p+2, 0x1.d5c3ae8a294afp-5, 0x1.4a2201591364dp-15) /
         POLY11(t, 0x1p+0, 0x1.159470dfc819ap+6, 0x1.d57f6be91275dp+9, 0x1.0c3b209494931p+12,
                0x1.fc7253da6388dp+12, 0x1.b6f0bb4f0908cp+12, 0x1.65f006771231cp+11, 0x1.11246d7ff5cbbp+9,
                0x1.6ebb6662bf5ebp+5, 0x1.752272fce9419p+0, 0x1.89bfa7181bd32p-7);
}

static inline real lgamma_any(real x) {
  real a = fabs(x), ln = log(a), result = 0;
  if (a < 8) {
    // Below 1/2, lgamma(a) = lgamma(a + 1) - ln(a).
    bool is_small = a < 0.5;
    real zeros = (a - 1) * (is_small ? a : a - 2);
    result = zeros * lgamma_ratio(is_small ? a + 1 : a) + (is_small ? -ln : 0);
  } else {
    result = (a - 0.5) * (ln - 1) + (stirling_rest(1 / a) + 0x1.acfe390c97d69p-2);
  }
  // gamma(-a) gamma(a) = -pi / (a sin(pi a)). For a tiny a, both are about 1 / a.
  if (x < -0x1p-60) {
    real sine = fabs(sine_of_turns(a));
    result = (sine == 0) | (a == INFINITY) ? INFINITY : -log(a * sine * 0x1.45f306dc9c883p-2) - result;
  }
  return result;
}

#if WEFT_BITS == 64
double weft_lgamma_f64(double x) { return lgamma_any(x); }
#else
float weft_lgamma_f32(float x) { return (float)lgamma_any(x); }
#endif
