// The densities, and the distributions with closed forms, against MPFR. accuracy.h has the settings.
#include "base/error.h"
#include "stats/accuracy.h"

#include <math.h>

// ---- Densities, as logarithms ----

#define DENSITY(name, value)                                                                                 \
  static big name(const big *a, bool lower_tail) {                                                           \
    (void)lower_tail;                                                                                        \
    return value;                                                                                            \
  }

static big standardised(const big *a) { return DIV(SUB(a[0], a[1]), a[2]); }
static big log_factorial(big n) { return big_lgamma(ADD(n, 1)); }
static big log_rest(big p) { return FN(log1p, FN(neg, p)); }
static big log_sqrt(big x) { return DIV(FN(log, x), 2); }

static big normal_density(big x, big mean, big sd) {
  big z = DIV(SUB(x, mean), sd);
  return SUB(DIV(FN(sqr, z), -2), ADD(FN(log, sd), log_sqrt(MUL(2, big_pi()))));
}

static big gamma_density(big x, big shape, big scale) {
  big y = DIV(x, scale);
  return SUB(SUB(MUL(shape, FN(log, y)), y), ADD(big_lgamma(shape), FN(log, x)));
}

// Of the odds of a beta variable, times the odds.
static big odds_density(big odds, big a, big b) {
  return SUB(SUB(MUL(a, FN(log, odds)), MUL(ADD(a, b), FN(log1p, odds))), big_lbeta(a, b));
}

static big beta_density(big x, big a, big b) {
  return SUB(ADD(MUL(SUB(a, 1), FN(log, x)), MUL(SUB(b, 1), log_rest(x))), big_lbeta(a, b));
}

static big t_density(big x, big df) {
  big kernel = MUL(DIV(ADD(df, 1), -2), FN(log1p, DIV(FN(sqr, x), df)));
  return SUB(kernel, ADD(big_lbeta(DIV(df, 2), big_of(0.5)), log_sqrt(df)));
}

static big logistic_density(big z) {
  big size = FN(neg, FN(abs, z));
  return SUB(size, MUL(2, FN(log1p, FN(exp, size))));
}

static big log_weibull_hazard(const big *a) { return MUL(a[1], FN(log, DIV(a[0], a[2]))); }

static big binomial_density(big x, big n, big p) {
  big ways = SUB(SUB(log_factorial(n), log_factorial(x)), log_factorial(SUB(n, x)));
  return ADD(ways, ADD(MUL(x, FN(log, p)), MUL(SUB(n, x), log_rest(p))));
}

// `odds` are those of a failure.
static big negative_binomial_density(big x, big size, big odds) {
  big ways = SUB(SUB(big_lgamma(ADD(x, size)), big_lgamma(size)), log_factorial(x));
  return SUB(ways, ADD(MUL(size, FN(log1p, odds)), MUL(x, FN(log1p, DIV(1, odds)))));
}

DENSITY(dnorm, normal_density(a[0], a[1], a[2]))
DENSITY(dlnorm, SUB(normal_density(FN(log, a[0]), a[1], a[2]), FN(log, a[0])))
DENSITY(dunif, FN(neg, FN(log, SUB(a[2], a[1]))))
DENSITY(dexp, FN(neg, ADD(DIV(a[0], a[1]), FN(log, a[1]))))
DENSITY(dgamma, gamma_density(a[0], a[1], a[2]))
DENSITY(dchisq, gamma_density(a[0], DIV(a[1], 2), big_of(2)))
DENSITY(dbeta, beta_density(a[0], a[1], a[2]))
DENSITY(dt, t_density(a[0], a[1]))
DENSITY(df, SUB(odds_density(MUL(a[0], DIV(a[1], a[2])), DIV(a[1], 2), DIV(a[2], 2)), FN(log, a[0])))
DENSITY(dcauchy, SUB(t_density(standardised(a), big_of(1)), FN(log, a[2])))
DENSITY(dlogis, SUB(logistic_density(standardised(a)), FN(log, a[2])))
DENSITY(dweibull, ADD(SUB(log_weibull_hazard(a), FN(exp, log_weibull_hazard(a))), FN(log, DIV(a[1], a[0]))))
DENSITY(dbinom, binomial_density(a[0], a[1], a[2]))
DENSITY(dpois, SUB(SUB(MUL(a[0], FN(log, a[1])), a[1]), log_factorial(a[0])))
DENSITY(dgeom, ADD(FN(log, a[1]), MUL(a[0], log_rest(a[1]))))
DENSITY(dnbinom, negative_binomial_density(a[0], a[1], DIV(SUB(1, a[2]), a[2])))
DENSITY(dnbinom_mu, negative_binomial_density(a[0], a[1], DIV(a[2], a[1])))

// ---- Tails, as logarithms ----

static big normal_upper_tail(big size) {
  if (LESS(size, 1e8)) return FN(log, DIV(FN(erfc, DIV(size, FN(sqrt, 2))), 2));
  // Here erfc underflows even in MPFR, and the density over z is off by only 1 / z^2.
  return SUB(normal_density(size, big_of(0), big_of(1)), FN(log, size));
}

static big cauchy_upper_tail(big size) { return FN(log, DIV(FN(atan, DIV(1, size)), big_pi())); }
static big logistic_upper_tail(big size) { return FN(neg, ADD(size, FN(log1p, FN(exp, FN(neg, size))))); }

static big symmetric_tail(big (*upper_tail)(big size), big z, bool lower_tail) {
  big smaller = upper_tail(FN(abs, z));
  return LESS(z, 0) == lower_tail ? smaller : big_log1mexp(smaller);
}

static big tail_of_hazard(big hazard, bool lower_tail) {
  big upper = LESS(0, hazard) ? FN(neg, hazard) : big_of(0);
  return lower_tail ? big_log1mexp(upper) : upper;
}

static big pnorm(const big *a, bool lower_tail) {
  return symmetric_tail(normal_upper_tail, standardised(a), lower_tail);
}

static big plnorm(const big *a, bool lower_tail) {
  return pnorm((big[]){LESS(0, a[0]) ? FN(log, a[0]) : big_of(-INFINITY), a[1], a[2]}, lower_tail);
}

static big pcauchy(const big *a, bool lower_tail) {
  return symmetric_tail(cauchy_upper_tail, standardised(a), lower_tail);
}

static big plogis(const big *a, bool lower_tail) {
  return symmetric_tail(logistic_upper_tail, standardised(a), lower_tail);
}

static big punif(const big *a, bool lower_tail) {
  big below = FN(abs, SUB(a[0], a[1])), above = FN(abs, SUB(a[2], a[0]));
  if (LESS(a[0], a[1])) below = big_of(0);
  if (LESS(a[2], a[0])) above = big_of(0);
  return FN(neg, FN(log1p, lower_tail ? DIV(above, below) : DIV(below, above)));
}

static big pexp(const big *a, bool lower_tail) { return tail_of_hazard(DIV(a[0], a[1]), lower_tail); }

static big pweibull(const big *a, bool lower_tail) {
  big log_hazard = LESS(0, a[0]) ? log_weibull_hazard(a) : big_of(-INFINITY);
  return tail_of_hazard(FN(exp, log_hazard), lower_tail);
}

static big pgeom(const big *a, bool lower_tail) {
  return tail_of_hazard(MUL(SUB(-1, a[0]), log_rest(a[1])), lower_tail);
}

// ---- Points ----

static double draw_anywhere(void) { return draw_size(1e-300, 1e300); }
static double draw_any_shape(void) { return draw_chance(0.95) ? draw_shape() : draw_size(1e-30, 1e30); }

// Around the mean, where a positive variable with that relative spread has its weight, or else anywhere.
static double draw_around(double mean, double spread) {
  return draw_chance(0.15) ? draw_anywhere() : mean * exp(draw_deviation() * fmin(spread, 3));
}

static void located(double *a) {
  a[2] = draw_scale();
  a[1] = draw_chance(0.5) ? 0 : draw_deviation() * a[2];
  double stretch = draw_chance(0.7) ? 1 : draw_chance(0.5) ? draw_size(1e-3, 1e3) : draw_size(1e-20, 1e150);
  a[0] = a[1] + a[2] * stretch * draw_deviation();
}

static void log_normal(double *a) {
  a[1] = draw_chance(0.5) ? 0 : draw_deviation();
  a[2] = draw_size(1e-3, 1e2);
  a[0] = draw_around(exp(a[1]), a[2]);
}

static void uniform(double *a) {
  located(a);
  a[0] = a[1] + a[2] * (a[1] == 0 ? draw_size(1e-200, 1) : draw_between(0.001, 0.999));
  a[2] += a[1];
}

static void exponential(double *a) {
  a[1] = draw_scale();
  a[0] = draw_around(a[1], 0.3);
}

static void gamma_variable(double *a) {
  a[1] = draw_any_shape();
  a[2] = draw_scale();
  a[0] = draw_around(a[1] * a[2], 1 / sqrt(a[1]));
}

static void chi_squared(double *a) {
  a[1] = draw_any_shape();
  a[0] = draw_around(a[1], sqrt(2 / a[1]));
}

static void variance_ratio(double *a) {
  a[1] = draw_any_shape();
  a[2] = draw_any_shape();
  a[0] = draw_around(1, sqrt(2 / a[1] + 2 / a[2]));
}

static void beta_variable(double *a) {
  variance_ratio(a);
  a[0] = fmax(fmin(1 / (1 + a[2] / a[1] / a[0]), 1 - 0x1p-53), 1e-300);
}

static void student(double *a) {
  a[1] = draw_any_shape();
  a[0] = draw_chance(0.8) ? draw_deviation() : draw_anywhere();
}

static void weibull(double *a) {
  a[1] = draw_shape();
  a[2] = draw_scale();
  a[0] = draw_around(a[2], 0.5 / a[1]);
}

static double draw_count(double mean, double variance) {
  if (draw_chance(0.2)) return floor(draw_size(0.5, draw_chance(0.7) ? 100 : 1e15));
  return fabs(rint(mean + draw_deviation() * sqrt(variance)));
}

static void binomial(double *a) {
  a[1] = draw_chance(0.15) ? 1 : ceil(draw_any_shape());
  a[2] = draw_probability();
  a[0] = fmin(draw_count(a[1] * a[2], a[1] * a[2] * (1 - a[2])), a[1]);
}

static void poisson(double *a) {
  a[1] = draw_chance(0.9) ? draw_any_shape() : draw_anywhere();
  a[0] = draw_count(a[1], a[1]);
}

static void geometric(double *a) {
  a[1] = draw_probability();
  a[0] = draw_count(1 / a[1], fmin(1 / a[1] / a[1], 1e300));
}

static void failures_by_mean(double *a) {
  a[1] = draw_any_shape();
  a[2] = draw_any_shape();
  a[0] = draw_count(a[2], a[2] + a[2] * a[2] / a[1]);
}

static void failures_by_chance(double *a) {
  failures_by_mean(a);
  a[2] = fmin(a[1] / (a[1] + a[2]), 1 - 0x1p-53);
}

static const stats_function functions[] = {
    {"dnorm", STATS_DENSITY, 3, dnorm, located, 0, false},
    {"pnorm", STATS_TAIL, 3, pnorm, located, 0, false},
    {"qnorm", STATS_QUANTILE, 3, pnorm, located, 0, false},
    {"dlnorm", STATS_DENSITY, 3, dlnorm, log_normal, 0, true},
    {"plnorm", STATS_TAIL, 3, plnorm, log_normal, 0, true},
    {"qlnorm", STATS_QUANTILE, 3, plnorm, log_normal, 0, true},
    {"dunif", STATS_DENSITY, 3, dunif, uniform, 0, true},
    {"punif", STATS_TAIL, 3, punif, uniform, 0, true},
    {"qunif", STATS_QUANTILE, 3, punif, uniform, 0, true},
    {"dexp", STATS_DENSITY, 2, dexp, exponential, 0, true},
    {"pexp", STATS_TAIL, 2, pexp, exponential, 0, true},
    {"qexp", STATS_QUANTILE, 2, pexp, exponential, 0, true},
    {"dcauchy", STATS_DENSITY, 3, dcauchy, located, 0, true},
    {"pcauchy", STATS_TAIL, 3, pcauchy, located, 0, true},
    {"qcauchy", STATS_QUANTILE, 3, pcauchy, located, 0, true},
    {"dlogis", STATS_DENSITY, 3, dlogis, located, 0, true},
    {"plogis", STATS_TAIL, 3, plogis, located, 0, true},
    {"qlogis", STATS_QUANTILE, 3, plogis, located, 0, true},
    {"dweibull", STATS_DENSITY, 3, dweibull, weibull, 0, true},
    {"pweibull", STATS_TAIL, 3, pweibull, weibull, 0, true},
    {"qweibull", STATS_QUANTILE, 3, pweibull, weibull, 0, true},
    {"dgeom", STATS_DENSITY, 2, dgeom, geometric, 1, true},
    {"pgeom", STATS_TAIL, 2, pgeom, geometric, 1, true},
    {"qgeom", STATS_COUNT_QUANTILE, 2, pgeom, geometric, 0, true},
    {"dgamma", STATS_DENSITY, 3, dgamma, gamma_variable, 0, true},
    {"dchisq", STATS_DENSITY, 2, dchisq, chi_squared, 0, true},
    {"dbeta", STATS_DENSITY, 3, dbeta, beta_variable, 0, true},
    {"dt", STATS_DENSITY, 2, dt, student, 0, true},
    {"df", STATS_DENSITY, 3, df, variance_ratio, 0, true},
    {"dbinom", STATS_DENSITY, 3, dbinom, binomial, 3, true},
    {"dpois", STATS_DENSITY, 2, dpois, poisson, 1, false},
    {"dnbinom", STATS_DENSITY, 3, dnbinom, failures_by_chance, 1, true},
    {"dnbinom_mu", STATS_DENSITY, 3, dnbinom_mu, failures_by_mean, 1, true},
};

int main(void) { return test_accuracy(functions, COUNT_OF(functions), 100, 10000); }
