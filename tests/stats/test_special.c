// The special functions of <weft/stats.h>, and its helpers, against MPFR. accuracy.h has the settings.
#include "base/error.h"
#include "stats/accuracy.h"

#include <math.h>

#define REFERENCE(name, value)                                                                               \
  static big name(const big *a, bool lower_tail) {                                                           \
    (void)lower_tail;                                                                                        \
    return value;                                                                                            \
  }

static big stirling_error(big n) {
  big formula = ADD(MUL(n, SUB(FN(log, n), 1)), DIV(FN(log, MUL(MUL(2, big_pi()), n)), 2));
  return SUB(big_lgamma(ADD(n, 1)), formula);
}

// MPFR has none, so it is a central difference.
static big trigamma(big x) {
  big step = MUL(FN(abs, x), 0x1p-75);
  return DIV(SUB(FN(digamma, ADD(x, step)), FN(digamma, SUB(x, step))), MUL(2, step));
}

static big choose(big n, big k) {
  big product = big_of(1);
  for (int j = 1; j <= big_double(k); j++) product = DIV(MUL(product, SUB(n, j - 1)), j);
  return product;
}

static big lchoose(big n, big k) {
  if (LESS(k, 500)) return FN(log, FN(abs, choose(n, k)));
  if (LESS(n, 0)) n = SUB(SUB(k, 1), n);
  return SUB(SUB(big_lgamma(ADD(n, 1)), big_lgamma(ADD(k, 1))), big_lgamma(ADD(SUB(n, k), 1)));
}

REFERENCE(exact_lgamma, big_lgamma(a[0]))
REFERENCE(exact_gamma, FN(gamma, a[0]))
REFERENCE(exact_digamma, FN(digamma, a[0]))
REFERENCE(exact_trigamma, trigamma(a[0]))
REFERENCE(exact_lbeta, big_lbeta(a[0], a[1]))
REFERENCE(exact_beta, FN(exp, big_lbeta(a[0], a[1])))
REFERENCE(exact_lchoose, lchoose(a[0], a[1]))
REFERENCE(exact_choose, choose(a[0], a[1]))
REFERENCE(exact_log1pexp, FN(log1p, FN(exp, a[0])))
REFERENCE(exact_log1pmx, SUB(FN(log1p, a[0]), a[0]))
REFERENCE(exact_lgamma1p, big_lgamma(ADD(a[0], 1)))
REFERENCE(exact_erfcx, MUL(FN(erfc, a[0]), FN(exp, FN(sqr, a[0]))))
REFERENCE(exact_stirling_error, stirling_error(a[0]))
REFERENCE(exact_deviance_part, ADD(MUL(a[0], FN(log, DIV(a[0], a[1]))), SUB(a[1], a[0])))

static double draw_any_shape(void) { return draw_chance(0.8) ? draw_shape() : draw_size(1e-300, 1e300); }

static void off_the_poles(double *a) {
  a[0] = draw_chance(0.6) ? draw_any_shape() : -draw_size(1e-6, 1e4);
  if (draw_chance(0.2)) a[0] = floor(draw_between(-5, 4)) + draw_deviation() * draw_size(1e-12, 1e-2);
}

static void one_shape(double *a) { a[0] = draw_shape(); }

static void two_shapes(double *a) {
  a[0] = draw_any_shape();
  a[1] = draw_any_shape();
}

static void near_shapes(double *a) {
  a[0] = draw_shape();
  a[1] = a[0] * exp(draw_deviation() * draw_size(1e-6, 1));
}

// R takes a top that is very near a whole number for that number, so none is.
static void top_and_few(double *a) {
  a[0] = floor(draw_size(1, draw_chance(0.7) ? 1e2 : 1e7));
  if (draw_chance(0.4)) a[0] -= draw_between(0.02, 0.98);
  if (draw_chance(0.3)) a[0] = -a[0];
  a[1] = floor(draw_size(1, 200)) - 1;
}

static void top_and_many(double *a) {
  top_and_few(a);
  if (draw_chance(0.5)) a[1] = floor(fabs(a[0]) * draw_between(0, 1.2));
}

static void exponent(double *a) { a[0] = draw_deviation() * draw_size(1e-3, 30); }
static void above_minus_one(double *a) { a[0] = expm1(draw_deviation() * draw_size(1e-15, 0.8)); }

static const stats_function functions[] = {
    {"lgammafn", STATS_VALUE, 1, exact_lgamma, off_the_poles, 0, true},
    {"gammafn", STATS_VALUE, 1, exact_gamma, off_the_poles, 0, true},
    {"digamma", STATS_VALUE, 1, exact_digamma, off_the_poles, 0, true},
    {"trigamma", STATS_VALUE, 1, exact_trigamma, off_the_poles, 0, true},
    {"lbeta", STATS_VALUE, 2, exact_lbeta, two_shapes, 0, true},
    {"betafn", STATS_VALUE, 2, exact_beta, two_shapes, 0, true},
    {"lchoose", STATS_VALUE, 2, exact_lchoose, top_and_many, 3, true},
    {"choose", STATS_VALUE, 2, exact_choose, top_and_few, 3, true},
    {"log1pexp", STATS_VALUE, 1, exact_log1pexp, exponent, 0, true},
    {"weft_log1pmx", STATS_VALUE, 1, exact_log1pmx, above_minus_one, 0, true},
    {"weft_lgamma1p", STATS_VALUE, 1, exact_lgamma1p, above_minus_one, 0, true},
    {"weft_erfcx", STATS_VALUE, 1, exact_erfcx, one_shape, 0, true},
    {"weft_stirling_error", STATS_VALUE, 1, exact_stirling_error, one_shape, 0, true},
    {"weft_deviance_part", STATS_VALUE, 2, exact_deviance_part, near_shapes, 3, true},
};

int main(void) { return test_accuracy(functions, COUNT_OF(functions), 100, 10000); }
