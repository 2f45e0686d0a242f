#define WORK_IN_DOUBLE
#include "exp_core.h"
#include "gamma_core.h"
#include "log_core.h"

// Up to here factorials are exact, and the recurrence keeps them so.
#define RECURRENCE_END 23.5

// 1 / gamma(1 + f), for |f| <= 1/2. Error 2^-62.
static inline real inverse_gamma(real f) {
  return 1 + f * POLY16(f, 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2ep-1, -0x1.5815e8fa270cep-5,
                        0x1.5512320b4400ap-3, -0x1.59af103c3238dp-5, -0x1.3b4af2848df9bp-7,
                        0x1.d919c5268c3e7p-8, -0x1.317112c90403bp-10, -0x1.c364fc17f2a5dp-13,
                        0x1.0c8a775522142p-13, -0x1.51cf17dbc1346p-16, -0x1.4fa97d2f835c4p-20,
                        0x1.304ad4315f556p-20, -0x1.b9eddc983e5e5p-23, 0x1.4e20524df0662p-28,
                        0x1.66a337ff5ee79p-28);
}

// gamma(x) = gamma(1 + f) times or over the numbers in between, where x = n + f.
static inline real gamma_by_recurrence(real x) {
  real n = rint(x), f = x - n, product = 1;
  real first = n > 0 ? 1 : n, end = n > 0 ? n : 1;
  for (real k = first; k < end; k++) product *= k + f;
  return n > 0 ? product / inverse_gamma(f) : 1 / (x == 0 ? x : product * inverse_gamma(f));
}

// The square root of gamma(a)^sign, which cannot overflow before the result does.
static inline real root_of_gamma(real a, real sign) {
  real_pair ln = log_as_pair(log_split(log_factorise(a)));
  real weight = a - 0.5, product = weight * ln.high;
  real_pair less = ordered_sum(product, -a), sum = ordered_sum(less.high, 0x1.d67f1c864beb5p-1);
  real errors = weight * ln.low + product_error(weight, ln.high, product) + less.low + sum.low;
  sum = ordered_sum(sum.high, stirling_rest(1 / a) + (errors + -0x1.65b5a1b7ff5dfp-55));
  return exp_of_sum(0.5 * sign * sum.high, 0.5 * sign * sum.low);
}

static inline real gamma_any(real x) {
  real result = 0;
  if (fabs(x) < RECURRENCE_END) {
    result = gamma_by_recurrence(x);
  } else {
    real a = fabs(x) > 200 ? 200 : fabs(x), root = root_of_gamma(a, x < 0 ? -1 : 1), factor = 1;
    if (x < 0) factor = M_PI / (a * sine_of_turns(x));
    result = root * factor * root;
  }
  return (x < 0) & (rint(x) == x) ? NAN : result;
}

#if WEFT_BITS == 64
double weft_tgamma_f64(double x) { return gamma_any(x); }
#else
float weft_tgamma_f32(float x) { return (float)gamma_any(x); }
#endif
