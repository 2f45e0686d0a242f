// The derivatives of the distribution and quantile functions.
#include "product.h"
#include <weft/stats/closed.h>

// The flags of both kinds of function, as parameters and as arguments.
#define TAIL int lower_tail, int log_p
#define SAME_TAIL lower_tail, log_p

// A slope, unless the result is NaN.
#define VALID(slope) (isnan(result) ? result : (slope))

static double signed_for(int lower_tail, double slope) { return lower_tail ? slope : -slope; }

// A small tail is divided into the density on the log scale, since both may underflow. A large one is not,
// since the logarithm of a density of zero has lost its derivative.
static bool is_far(int log_p, double result) { return (log_p != 0) & (result < -1); }

static double from_density(double density, TAIL, double result) {
  double divisor = log_p ? result : 0;
  double slope = is_far(log_p, result) ? exp(density - divisor) : density * exp(-divisor);
  return VALID(divisor == -INFINITY ? 0 : signed_for(lower_tail, slope));
}

// The derivative of the result in something in which that of the lower tail is this density.
#define FROM_DENSITY(density, ...)                                                                           \
  from_density(density(__VA_ARGS__, is_far(log_p, result)), SAME_TAIL, result)

// The normal density over the lower tail, which is the inverse of Mills' ratio.
double weft_mills(double z) {
  double scaled = 0.5 * weft_erfcx(M_SQRT1_2 * fabs(z)), gaussian = weft_gaussian(z, 0.5);
  return 0.398942280401432677940 * (z < 0 ? 1 : gaussian) / (z < 0 ? scaled : 1 - scaled * gaussian);
}

// z + weft_mills(z). Far down, where that cancels, it is the rest of Laplace's continued fraction.
double weft_mills_excess(double z, double mills) {
  if (!(z < -16)) return z + mills;
  double rest = 0;
  for (int k = 12; k > 0; k--) rest = k / (rest - z);
  return rest;
}

double weft_mills_in_z(double z, double result) {
  return -weft_product(result, weft_mills_excess(z, result));
}
double weft_mills_excess_in_z(double z, double mills, double result) { return 1 - mills * result; }

// The derivative of a distribution function in the standardised variable. Those of the symmetric families
// have no need of the result, so a composition that has no use for it does not compute it.
static double normal_slope(double z, TAIL) {
  return signed_for(lower_tail, log_p ? weft_mills(signed_for(lower_tail, z)) : dnorm(z, 0, 1, 0));
}

static double logistic_slope(double z, TAIL) {
  return signed_for(lower_tail, log_p ? plogis(z, 0, 1, !lower_tail, 0) : dlogis(z, 0, 1, 0));
}

static double cauchy_slope(double z, TAIL) {
  double result = pcauchy(z, 0, 1, SAME_TAIL);
  return FROM_DENSITY(dcauchy, z, 0, 1);
}

// An infinite x, as at the end of an open interval, stays so whatever the parameters are.
#define LOCATION_AND_SCALE(family, location, scale, slope)                                                   \
  double p##family##_in_x(double x, double location, double scale, TAIL) {                                   \
    if (isinf(x) | !(scale > 0)) return (scale >= 0) & (x != location) ? 0 : NAN;                            \
    return slope((x - location) / scale, SAME_TAIL) * (1 / scale);                                           \
  }                                                                                                          \
  double p##family##_in_##location(double x, double location, double scale, TAIL) {                          \
    return -p##family##_in_x(x, location, scale, SAME_TAIL);                                                 \
  }                                                                                                          \
  double p##family##_in_##scale(double x, double location, double scale, TAIL) {                             \
    return weft_product((location - x) / scale, p##family##_in_x(x, location, scale, SAME_TAIL));            \
  }                                                                                                          \
  double q##family##_in_p(double p, double location, double scale, TAIL, double result) {                    \
    return VALID(scale / slope(q##family(p, 0, 1, SAME_TAIL), SAME_TAIL));                                   \
  }                                                                                                          \
  double q##family##_in_##location(double p, double location, double scale, TAIL, double result) {           \
    return VALID(1);                                                                                         \
  }                                                                                                          \
  double q##family##_in_##scale(double p, double location, double scale, TAIL, double result) {              \
    return VALID(q##family(p, 0, 1, SAME_TAIL));                                                             \
  }

LOCATION_AND_SCALE(norm, mean, sd, normal_slope)
LOCATION_AND_SCALE(logis, location, scale, logistic_slope)
LOCATION_AND_SCALE(cauchy, location, scale, cauchy_slope)

static double log_of_positive(double x) { return x <= 0 ? -INFINITY : log(x); }

double plnorm_in_x(double x, double meanlog, double sdlog, TAIL) {
  return weft_product(pnorm_in_x(log_of_positive(x), meanlog, sdlog, SAME_TAIL), 1 / x);
}
double plnorm_in_meanlog(double x, double meanlog, double sdlog, TAIL) {
  return pnorm_in_mean(log_of_positive(x), meanlog, sdlog, SAME_TAIL);
}
double plnorm_in_sdlog(double x, double meanlog, double sdlog, TAIL) {
  return pnorm_in_sd(log_of_positive(x), meanlog, sdlog, SAME_TAIL);
}
double qlnorm_in_p(double p, double meanlog, double sdlog, TAIL, double result) {
  return result * qnorm_in_p(p, meanlog, sdlog, SAME_TAIL, result);
}
double qlnorm_in_meanlog(double p, double meanlog, double sdlog, TAIL, double result) { return result; }
double qlnorm_in_sdlog(double p, double meanlog, double sdlog, TAIL, double result) {
  return weft_product(result, qnorm_in_sd(p, meanlog, sdlog, SAME_TAIL, result));
}

double punif_in_x(double x, double low, double high, TAIL, double result) {
  return FROM_DENSITY(dunif, x, low, high);
}
double punif_in_min(double x, double low, double high, TAIL, double result) {
  return weft_product((x - high) / (high - low), punif_in_x(x, low, high, SAME_TAIL, result));
}
double punif_in_max(double x, double low, double high, TAIL, double result) {
  return weft_product((low - x) / (high - low), punif_in_x(x, low, high, SAME_TAIL, result));
}
double qunif_in_p(double p, double low, double high, TAIL, double result) {
  return VALID(signed_for(lower_tail, (high - low) * (log_p ? exp(p) : 1)));
}
double qunif_in_min(double p, double low, double high, TAIL, double result) {
  return VALID(qunif(p, 0, 1, !lower_tail, log_p));
}
double qunif_in_max(double p, double low, double high, TAIL, double result) {
  return VALID(qunif(p, 0, 1, SAME_TAIL));
}

// The derivative of a result whose upper tail is exp(-hazard), from those of the hazard and its logarithm.
static double from_hazard(double x, double hazard, double slope, double log_slope, TAIL, double result) {
  if ((x < 0) | (x == INFINITY)) return VALID(0);
  if (!log_p) return VALID(signed_for(lower_tail, weft_product(exp(-hazard), slope)));
  if (!lower_tail) return VALID(-slope);
  if (hazard > 1) return VALID(weft_product(exp(-hazard - result), slope));
  // Near zero the quotient's own derivative cancels, and that of its series is exact to rounding.
  double series = WEFT_POLY4(hazard * hazard, 1, 1.0 / 12, -1.0 / 720, 1.0 / 30240) - 0.5 * hazard;
  return VALID(log_slope * (hazard < 0.01 ? series : hazard / expm1(hazard)));
}

double pexp_in_x(double x, double scale, TAIL, double result) {
  return from_hazard(x, x / scale, 1 / scale, 1 / x, SAME_TAIL, result);
}
double pexp_in_scale(double x, double scale, TAIL, double result) {
  return from_hazard(x, x / scale, -(x / scale) / scale, -1 / scale, SAME_TAIL, result);
}

double pweibull_in_x(double x, double shape, double scale, TAIL, double result) {
  double y = x / scale;
  return from_hazard(x, pow(y, shape), shape / scale * pow(y, shape - 1), shape / x, SAME_TAIL, result);
}
double pweibull_in_shape(double x, double shape, double scale, TAIL, double result) {
  double hazard = pow(x / scale, shape), log_y = log(x / scale);
  return from_hazard(x, hazard, weft_product(hazard, log_y), log_y, SAME_TAIL, result);
}
double pweibull_in_scale(double x, double shape, double scale, TAIL, double result) {
  double hazard = pow(x / scale, shape), log_slope = -shape / scale;
  return from_hazard(x, hazard, hazard * log_slope, log_slope, SAME_TAIL, result);
}

// A quantile's derivative in p is the reciprocal of the distribution function's in x, whose result is p.
double qexp_in_p(double p, double scale, TAIL, double result) {
  return VALID(scale / pexp_in_x(qexp(p, 1, SAME_TAIL), 1, SAME_TAIL, p));
}
double qexp_in_scale(double p, double scale, TAIL, double result) { return VALID(qexp(p, 1, SAME_TAIL)); }

double qweibull_in_p(double p, double shape, double scale, TAIL, double result) {
  return VALID(1 / pweibull_in_x(result, shape, scale, SAME_TAIL, p));
}
double qweibull_in_shape(double p, double shape, double scale, TAIL, double result) {
  return -weft_product(result, log(result / scale)) / shape;
}
double qweibull_in_scale(double p, double shape, double scale, TAIL, double result) { return result / scale; }

// Of the families whose shapes have no derivative in closed form.
#define WITH_SHAPES(family, parameters, ...)                                                                 \
  double p##family##_in_x(double x, UNWRAP parameters, TAIL, double result) {                                \
    return FROM_DENSITY(d##family, x, __VA_ARGS__);                                                          \
  }                                                                                                          \
  double q##family##_in_p(double p, UNWRAP parameters, TAIL, double result) {                                \
    return VALID(1 / p##family##_in_x(result, __VA_ARGS__, SAME_TAIL, p));                                   \
  }
#define UNWRAP(...) __VA_ARGS__

WITH_SHAPES(gamma, (double shape, double scale), shape, scale)
WITH_SHAPES(chisq, (double freedom), freedom)
WITH_SHAPES(beta, (double a, double b), a, b)
WITH_SHAPES(t, (double freedom), freedom)
WITH_SHAPES(f, (double df1, double df2), df1, df2)

double pgamma_in_scale(double x, double shape, double scale, TAIL, double result) {
  return VALID(weft_product(-x / scale, pgamma_in_x(x, shape, scale, SAME_TAIL, result)));
}
double qgamma_in_scale(double p, double shape, double scale, TAIL, double result) { return result / scale; }

// The count that a discrete distribution function takes x for.
static double count_at(double x) { return x < 0 ? -1 : floor(x + 1e-7); }

double ppois_in_lambda(double x, double lambda, TAIL, double result) {
  return -FROM_DENSITY(dpois, count_at(x), lambda);
}
double pbinom_in_prob(double x, double size, double p, TAIL, double result) {
  return VALID(weft_product(-rint(size), FROM_DENSITY(dbinom, count_at(x), rint(size) - 1, p)));
}
double pgeom_in_prob(double x, double p, TAIL, double result) {
  double trials = count_at(x) + 1;
  if ((trials == 0) | (trials == INFINITY)) return VALID(0);
  if (log_p && !lower_tail) return VALID(-trials / (1 - p));
  return trials * FROM_DENSITY(dbinom, 0, trials - 1, p);
}
double pnbinom_in_prob(double x, double size, double p, TAIL, double result) {
  double count = count_at(x);
  return VALID(weft_product((size + count) / p, FROM_DENSITY(dnbinom, count, size, p)));
}
double pnbinom_mu_in_mu(double x, double size, double mu, TAIL, double result) {
  double count = count_at(x), factor = size == INFINITY ? 1 : (size + count) / (size + mu);
  return VALID(weft_product(-factor, FROM_DENSITY(dnbinom_mu, count, size, mu)));
}
