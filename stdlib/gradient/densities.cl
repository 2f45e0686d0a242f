// The derivatives of the densities. Most are that of the logarithm, times the density if need be. Where a
// density falls to zero as a power, that product is zero times infinity, and its own derivative cancels
// nearby; there the rule is a difference of neighbouring densities instead.
#include "digamma.h"
#include "product.h"
#include <weft/stats/closed.h>

// Every rule ends in these parameters.
#define DENSITY int give_log, double result

// A slope, unless the density is NaN.
#define VALID(slope) (isnan(result) ? result : (slope))
#define FROM_LOG(slope) VALID(give_log ? (slope) : weft_product(result, slope))

static double standardised(double x, double location, double scale) { return (x - location) * (1 / scale); }

// The derivative of the logarithm in the scale, from that in x.
static double log_in_scale(double distance, double log_in_x, double scale) {
  return -(1 + distance * log_in_x) * (1 / scale);
}

// The rules of a family whose log density has the derivative slope(z) in the standardised variable.
#define LOCATION_AND_SCALE(density, location, scale, slope)                                                  \
  static double density##_log_in_x(double x, double location, double scale) {                                \
    return slope(standardised(x, location, scale)) * (1 / scale);                                            \
  }                                                                                                          \
  double density##_in_x(double x, double location, double scale, DENSITY) {                                  \
    return FROM_LOG(density##_log_in_x(x, location, scale));                                                 \
  }                                                                                                          \
  double density##_in_##location(double x, double location, double scale, DENSITY) {                         \
    return -density##_in_x(x, location, scale, give_log, result);                                            \
  }                                                                                                          \
  double density##_in_##scale(double x, double location, double scale, DENSITY) {                            \
    return FROM_LOG(log_in_scale(x - location, density##_log_in_x(x, location, scale), scale));              \
  }

static double normal_slope(double z) { return -z; }
static double cauchy_slope(double z) { return fabs(z) > 1 ? -2 / (z + 1 / z) : -2 * z / (1 + z * z); }
static double logistic_slope(double z) { return -tanh(0.5 * z); }

LOCATION_AND_SCALE(dnorm, mean, sd, normal_slope)
LOCATION_AND_SCALE(dcauchy, location, scale, cauchy_slope)
LOCATION_AND_SCALE(dlogis, location, scale, logistic_slope)

double dlnorm_in_x(double x, double meanlog, double sdlog, DENSITY) {
  return FROM_LOG((dnorm_log_in_x(log(x), meanlog, sdlog) - 1) / x);
}
double dlnorm_in_meanlog(double x, double meanlog, double sdlog, DENSITY) {
  return dnorm_in_mean(log(x), meanlog, sdlog, give_log, result);
}
double dlnorm_in_sdlog(double x, double meanlog, double sdlog, DENSITY) {
  return dnorm_in_sd(log(x), meanlog, sdlog, give_log, result);
}

double dunif_in_x(double x, double low, double high, DENSITY) { return VALID(0); }
double dunif_in_min(double x, double low, double high, DENSITY) { return FROM_LOG(1 / (high - low)); }
double dunif_in_max(double x, double low, double high, DENSITY) { return FROM_LOG(1 / (low - high)); }

double dexp_in_x(double x, double scale, DENSITY) { return FROM_LOG(-1 / scale); }
double dexp_in_scale(double x, double scale, DENSITY) { return FROM_LOG(log_in_scale(x, -1 / scale, scale)); }

// The derivative of (shape - 1) log(x).
static double power_slope(double shape, double x) { return weft_product(shape - 1, 1 / x); }

// A shape of zero is a point mass, whose density of zero would hide that there is no derivative.
#define FROM_LOG_IN_SHAPE(shape, slope) ((shape) == 0 ? NAN : FROM_LOG(slope))

double dgamma_in_x(double x, double shape, double scale, DENSITY) {
  if (!give_log && shape > 1 && x < scale) return (dgamma(x, shape - 1, scale, 0) - result) / scale;
  return FROM_LOG(power_slope(shape, x) - 1 / scale);
}
double dgamma_in_shape(double x, double shape, double scale, DENSITY) {
  return FROM_LOG_IN_SHAPE(shape, log(x) - (log(scale) + digamma(shape)));
}
double dgamma_in_scale(double x, double shape, double scale, DENSITY) {
  return FROM_LOG((x * (1 / scale) - shape) * (1 / scale));
}

double dchisq_in_x(double x, double df, DENSITY) { return dgamma_in_x(x, 0.5 * df, 2, give_log, result); }
double dchisq_in_df(double x, double df, DENSITY) {
  return 0.5 * dgamma_in_shape(x, 0.5 * df, 2, give_log, result);
}

double dbeta_in_x(double x, double a, double b, DENSITY) {
  double rising = power_slope(a, x), falling = power_slope(b, 1 - x);
  bool is_low = x < 0.5;
  if (give_log || !((is_low ? a : b) > 1)) return FROM_LOG(rising - falling);
  double nearer = (a + b - 1) * dbeta(x, a - is_low, b - !is_low, 0);
  return is_low ? nearer - result * falling : result * rising - nearer;
}
double dbeta_in_shape1(double x, double a, double b, DENSITY) {
  return FROM_LOG_IN_SHAPE(a, log(x) + digamma_rise(a, b));
}
double dbeta_in_shape2(double x, double a, double b, DENSITY) {
  return FROM_LOG_IN_SHAPE(b, log1p(-x) + digamma_rise(b, a));
}

double dt_in_x(double x, double df, DENSITY) {
  return FROM_LOG(-(1 + 1 / df) * (fabs(x) > 1 ? 1 / (1 / x + x / df) : x / (1 + x * x / df)));
}
double dt_in_df(double x, double df, DENSITY) {
  double odds = x * x / df, rest = 1 / (1 + odds), share = odds > 1 ? 1 - rest : odds * rest;
  double of_peak = digamma_rest_rise(0.5 * df, 0.5) + weft_log1pmx(1 / df);
  return FROM_LOG(0.5 * (of_peak + log_less_excess(rest, -share) + share / df));
}

// (df1 + df2) / (df2 + df1 x), of which either may be infinite.
static double f_spread(double x, double df1, double df2) {
  return df1 < df2 ? (1 + df1 / df2) / (1 + df1 / df2 * x) : (df2 / df1 + 1) / (df2 / df1 + x);
}

double df_in_x(double x, double df1, double df2, DENSITY) {
  double a = 0.5 * df1, b = 0.5 * df2;
  if (b == INFINITY) return dgamma_in_x(x, a, 1 / a, give_log, result);
  if (a == INFINITY) return FROM_LOG((b * (1 - x) / x - 1) / x);
  double falling = a * f_spread(x, df1, df2);
  if (give_log || !((a > 1) & (a < WEFT_SMALL_SHAPE) & (x >= 0) & (x < 1)))
    return FROM_LOG(power_slope(a, x) - falling);
  double rest = exp(a * log(a / b) - (a + b) * log1p(a / b * x) - lbeta(a, b));
  return (a - 1) * pow(x, a - 2) * rest - result * falling;
}
double df_in_df1(double x, double df1, double df2, DENSITY) {
  double ratio = x * f_spread(x, df1, df2), excess = (x - 1) / (1 + df1 / df2 * x);
  return FROM_LOG(0.5 * (digamma_rest_rise(0.5 * df1, 0.5 * df2) + log_less_excess(ratio, excess)));
}
double df_in_df2(double x, double df1, double df2, DENSITY) {
  double ratio = f_spread(x, df1, df2), excess = (1 - x) / (df2 / df1 + x);
  return FROM_LOG(0.5 * (digamma_rest_rise(0.5 * df2, 0.5 * df1) + log_less_excess(ratio, excess)));
}

double dweibull_in_x(double x, double shape, double scale, DENSITY) {
  double y = x / scale, rate = shape / scale, falling = rate * pow(y, shape - 1);
  if (give_log || !((shape > 1) & (y >= 0) & (y < 1))) return FROM_LOG(power_slope(shape, x) - falling);
  return rate * (shape - 1) / scale * pow(y, shape - 2) * exp(-pow(y, shape)) - result * falling;
}
double dweibull_in_shape(double x, double shape, double scale, DENSITY) {
  double y = x / scale;
  return FROM_LOG(1 / shape + log(y) * (1 - pow(y, shape)));
}
double dweibull_in_scale(double x, double shape, double scale, DENSITY) {
  return FROM_LOG(shape / scale * (pow(x / scale, shape) - 1));
}

// The derivative of count log(chance). A count is never active.
static double count_slope(double count, double chance) { return count == 0 ? 0 : count / chance; }

// A probability is zero, for any parameters, where x is no count.
#define OF_COUNT(slope) VALID(weft_is_count(x) ? (slope) : 0)

double dpois_in_lambda(double x, double lambda, DENSITY) {
  if (give_log) return VALID(count_slope(rint(x), lambda) - 1);
  return OF_COUNT(dpois(rint(x) - 1, lambda, 0) - result);
}

double dbinom_in_prob(double x, double size, double p, DENSITY) {
  double n = rint(size), k = rint(x);
  if (give_log) return VALID(count_slope(k, p) - count_slope(n - k, 1 - p));
  return OF_COUNT(n == 0 ? 0 : n * (dbinom(k - 1, n - 1, p, 0) - dbinom(k, n - 1, p, 0)));
}

double dgeom_in_prob(double x, double p, DENSITY) {
  if (give_log) return VALID(1 / p - count_slope(rint(x), 1 - p));
  return OF_COUNT(dbinom(0, x, p, 0) - dbinom(1, x, p, 0));
}

double dnbinom_in_prob(double x, double size, double p, DENSITY) {
  double k = rint(x);
  if (give_log) return VALID(size / p - count_slope(k, 1 - p));
  double before = k == 0 ? 0 : (size + (k - 1)) * dnbinom(k - 1, size, p, 0);
  return OF_COUNT(size / p * result - before);
}
double dnbinom_in_size(double x, double size, double p, DENSITY) {
  return x == 0 ? FROM_LOG(log(p)) : FROM_LOG_IN_SHAPE(size, log(p) + digamma_rise(size, rint(x)));
}

// (size + x) / (size + mu)
static double count_ratio(double x, double size, double mu) {
  return size == INFINITY ? 1 : (size + x) / (size + mu);
}

double dnbinom_mu_in_mu(double x, double size, double mu, DENSITY) {
  double k = rint(x);
  if (give_log) return VALID((count_slope(k, mu) - 1) * count_ratio(0, size, mu));
  double before = k == 0 ? 0 : count_ratio(k - 1, size, mu) * dnbinom_mu(k - 1, size, mu, 0);
  return OF_COUNT(before - count_ratio(k, size, mu) * result);
}
double dnbinom_mu_in_size(double x, double size, double mu, DENSITY) {
  double k = rint(x), of_mean = log_less_excess(count_ratio(k, size, mu), (k - mu) / (size + mu));
  return FROM_LOG_IN_SHAPE(size, digamma_rest_rise(size, k) + of_mean);
}
