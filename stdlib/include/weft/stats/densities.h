// The densities that involve the gamma function. With small parameters they follow their definitions. With
// large ones the terms of a definition cancel, so they take Loader's (2000) saddle-point form.
#pragma once
#include <weft/stats/normal.h>

#define WEFT_SMALL_SHAPE 16
#define WEFT_SMALL_COUNT 32

// On the CPU, a table of 16 stays in registers.
__constant double weft_log_factorials[16] = {
    0.0, 0.0, 0.6931471805599453, 1.791759469228055, 3.1780538303479458, 4.787491742782046,
    6.579251212010101, 8.525161361065415, 10.60460290274525, 12.801827480081469, 15.104412573075516,
    17.502307845873887, 19.987214495661885, 22.552163853123425, 25.19122118273868, 27.89927138384089};
__constant double weft_log_factorials_from_16[16] = {
    30.671860106080672, 33.50507345013689, 36.39544520803305, 39.339884187199495,
    42.335616460753485, 45.38013889847691, 48.47118135183523, 51.60667556776438,
    54.78472939811232,  58.00360522298052, 61.261701761002,   64.55753862700634,
    67.88974313718154,  71.25703896716801, 74.65823634883016, 78.0922235533153};

static inline double weft_log_factorial(double small_count) {
  ulong index = as_ulong(small_count + 0x1p52) & 15;
  double first = weft_log_factorials[index], second = weft_log_factorials_from_16[index];
  return small_count < 16 ? first : second;
}

// x log(y), which is 0 if x is.
static inline double weft_times_log(double x, double log_y) { return x == 0 ? 0 : x * log_y; }

// The log of Poisson's probability, for finite x >= 1 and lambda >= 0.
static inline double weft_poisson_saddle(double x, double lambda) {
  return -(weft_stirling_rest(x) + (0.5 * log(x) + WEFT_LOG_SQRT_2PI)) -
         weft_deviance_of_excess(x, lambda, x - lambda);
}

// The log of the binomial probability of x successes and y failures, both positive, whose means are given.
// `excess` is x - mean_x.
static inline double weft_binomial_saddle(double x, double y, double mean_x, double mean_y, double excess) {
  double small = x < y ? x : y, large = x < y ? y : x;
  double errors = weft_stirling_error(x + y) - weft_stirling_error(large) - weft_stirling_error(small);
  return errors - (0.5 * log(small / (1 + small / large)) + WEFT_LOG_SQRT_2PI) -
         (weft_deviance_of_excess(x, mean_x, excess) + weft_deviance_of_excess(y, mean_y, -excess));
}

// The same from the chances of success and failure, of which the smaller is taken as exact.
static inline double weft_binomial_saddle_at(double x, double y, double p, double q) {
  double n = x + y;
  return weft_binomial_saddle(x, y, n * p, n * q, p < q ? fma(-n, p, x) : fma(n, q, -y));
}

// Whether a discrete distribution can have weight at x.
static inline bool weft_is_count(double x) { return (x >= 0) & (x <= DBL_MAX) & weft_is_whole(x); }

static inline double dpois(double x, double lambda, int give_log) {
  double count = rint(x), result;
  if (count < WEFT_SMALL_COUNT)
    result = weft_times_log(count, log(lambda)) - lambda - weft_log_factorial(count);
  else
    result = weft_poisson_saddle(count, lambda);
  result = weft_from_log(result, give_log);
  // A cheap test keeps plain arguments from the full ones.
  if (!((fabs(count) - x == 0) & (lambda > 0) & (lambda <= DBL_MAX))) {
    if (!weft_is_count(x) | (lambda == INFINITY)) result = weft_zero(give_log);
    if (lambda < 0) result = NAN;
    if (isnan(x) | isnan(lambda)) result = x + lambda;
  }
  return result;
}

// The probability of one trial's outcome. The logarithm gets back what 1 - p lost.
static inline double weft_bernoulli(bool is_success, double p, int give_log) {
  double chance = is_success ? p : 1 - p;
  return give_log ? log(chance) + (is_success ? 0 : (1 - chance) - p) : chance;
}

static inline double dbinom(double x, double size, double p, int give_log) {
  double n = rint(size), successes = rint(x), failures = n - successes, result;
  if (n == 1) {
    result = weft_bernoulli(successes != 0, p, give_log);
  } else {
    if ((n < WEFT_SMALL_COUNT) | (successes == 0) | (failures == 0))
      result = (weft_log_factorial(n) - weft_log_factorial(successes) - weft_log_factorial(failures)) +
               (weft_times_log(successes, log(p)) + (p == 0 ? 0 : weft_times_log(failures, log1p(-p))));
    else
      result = n == INFINITY ? -INFINITY : weft_binomial_saddle_at(successes, failures, p, 1 - p);
    result = weft_from_log(result, give_log);
  }
  bool is_valid = (p >= 0) & (p <= 1) & (size >= 0) & weft_is_whole(size);
  if (!(is_valid & (fabs(successes) - x == 0) & (failures >= 0))) {
    if (!weft_is_count(x) | (failures < 0)) result = weft_zero(give_log);
    if (!is_valid) result = NAN;
    if (isnan(x) | isnan(size) | isnan(p)) result = x + size + p;
  }
  return result;
}

static inline double dgeom(double x, double p, int give_log) {
  if (isnan(x) | isnan(p)) return x + p;
  if ((p <= 0) | (p > 1)) return NAN;
  if (!weft_is_count(x)) return weft_zero(give_log);
  double failures = weft_times_log(rint(x), log1p(-p));
  return give_log ? log(p) + failures : p * exp(failures);
}

// Whether weft_few_failures() applies, where q is the chance of a failure.
static inline bool weft_are_few_failures(double x, double size, double q) {
  return (x == 0) | ((x < WEFT_SMALL_COUNT) & (size >= DBL_MIN) & (q >= DBL_MIN));
}

// log(choose(size + x - 1, x) q^x). The factors are scaled to be near 1, so that a large size loses nothing.
static inline double weft_few_failures(double x, double size, double q) {
  double unit = 1 / (size + 1), product = 1;
  for (double j = 0; j < x; j++) product *= (size + j) * unit;
  return log(product) + weft_times_log(x, log(q * (size + 1))) - weft_log_factorial(x);
}

static inline double dnbinom(double x, double size, double p, int give_log) {
  if (isnan(x) | isnan(size) | isnan(p)) return x + size + p;
  if ((p <= 0) | (p > 1) | (size < 0)) return NAN;
  if (!weft_is_count(x)) return weft_zero(give_log);
  x = rint(x);
  if ((size == 0) | ((p == 1) & !give_log)) return x == 0 ? weft_one(give_log) : weft_zero(give_log);
  if (x > 0) size = fmin(size, DBL_MAX);
  if (weft_are_few_failures(x, size, 1 - p))
    return weft_from_log(weft_few_failures(x, size, 1 - p) + size * log(p), give_log);
  return weft_from_log(weft_binomial_saddle_at(size, x, p, 1 - p) + weft_log_ratio(size, size + x), give_log);
}

static inline double dnbinom_mu(double x, double size, double mu, int give_log) {
  if (isnan(x) | isnan(size) | isnan(mu)) return x + size + mu;
  if ((mu < 0) | (size < 0)) return NAN;
  if (!weft_is_count(x)) return weft_zero(give_log);
  x = rint(x);
  if (size == 0) return x == 0 ? weft_one(give_log) : mu == 0 ? NAN : weft_zero(give_log);
  if (mu == INFINITY) return weft_zero(give_log);
  if (size == INFINITY) return dpois(x, mu, give_log);
  if (size + fmax(x, mu) == INFINITY) return NAN;
  double odds = mu / size, q = mu / (size + mu);
  if (weft_are_few_failures(x, size, q)) {
    double successes = odds < DBL_EPSILON ? mu : size * log1p(odds);
    if (odds > DBL_MAX) successes = size * weft_log_ratio(mu, size);
    return weft_from_log(weft_few_failures(x, size, q) - successes, give_log);
  }
  double n = size + x, p = size / (size + mu), failures = q >= DBL_MIN ? n * q : mu + x * mu / size;
  double saddle = weft_binomial_saddle(size, x, fmax(n * p, 0x1p-1074), failures, p * (mu - x));
  return weft_from_log(saddle + weft_log_ratio(size, n), give_log);
}

// The density at an end of the support, near which it goes as a power of the distance, shape - 1.
static inline double weft_log_density_at_end(double shape, double log_if_flat) {
  return shape < 1 ? INFINITY : shape > 1 ? -INFINITY : log_if_flat;
}

static inline double dgamma(double x, double shape, double scale, int give_log) {
  if (isnan(x) | isnan(shape) | isnan(scale)) return x + shape + scale;
  if ((shape < 0) | (scale <= 0)) return NAN;
  double y = x / scale, result;
  if (!((x > 0) & (y < INFINITY) & (shape > 0) & (shape < INFINITY)))
    result = x == 0 ? weft_log_density_at_end(shape, -log(scale)) : -INFINITY;
  else if (scale == INFINITY)
    result = -INFINITY;
  else if ((shape < WEFT_SMALL_SHAPE) | (y < DBL_MIN))
    result = (shape - 1) * weft_log_ratio(x, scale) - y - (lgamma(shape) + log(scale));
  else
    result = weft_poisson_saddle(shape - 1, y) - log(scale);
  return weft_from_log(result, give_log);
}

static inline double dchisq(double x, double df, int give_log) { return dgamma(x, 0.5 * df, 2, give_log); }

// Whether p^a q^b / B(a, b) needs the saddle-point form, and can have it.
static inline bool weft_needs_beta_saddle(double a, double b, double p, double q) {
  return (a >= 1) & (b >= 1) & (a + b >= WEFT_SMALL_SHAPE) & (p >= DBL_MIN) & (q >= DBL_MIN);
}

// log(p^a q^b / B(a, b)).
static inline double weft_beta_saddle(double a, double b, double p, double q) {
  return weft_binomial_saddle_at(a, b, p, q) + log(a / (1 + a / b));
}

static inline double dbeta(double x, double a, double b, int give_log) {
  if (isnan(x) | isnan(a) | isnan(b)) return x + a + b;
  if ((a < 0) | (b < 0)) return NAN;
  if ((x < 0) | (x > 1)) return weft_zero(give_log);
  if ((a == 0) | (b == 0) | (a == INFINITY) | (b == INFINITY)) {
    // All the weight is at one point, or at both ends.
    bool is_there = a != b ? x == (a < b ? 0 : 1) : a == 0 ? (x == 0) | (x == 1) : x == 0.5;
    return is_there ? INFINITY : weft_zero(give_log);
  }
  double log_x = log(x), log_rest = log1p(-x), result;
  if (weft_needs_beta_saddle(a, b, x, 1 - x))
    result = weft_beta_saddle(a, b, x, 1 - x) - (log_x + log_rest);
  else
    result = weft_times_log(a - 1, log_x) + weft_times_log(b - 1, log_rest) - lbeta(a, b);
  return weft_from_log(result, give_log);
}

static inline double df(double x, double df1, double df2, int give_log) {
  if (isnan(x) | isnan(df1) | isnan(df2)) return x + df1 + df2;
  if ((df1 <= 0) | (df2 <= 0)) return NAN;
  double a = 0.5 * df1, b = 0.5 * df2;
  // R has no limit at infinity for few degrees of freedom.
  if ((x == INFINITY) & (b < INFINITY) & ((a == INFINITY ? b : a) < 1)) return NAN;
  if ((x < 0) | (x == INFINITY)) return weft_zero(give_log);
  if (x == 0) return weft_from_log(weft_log_density_at_end(a, 0), give_log);
  double log_x = log(x);
  if ((a == INFINITY) | (b == INFINITY)) {
    if (a == b) return x == 1 ? INFINITY : weft_zero(give_log);
    double shape = a < b ? a : b;
    return weft_from_log(dgamma(a < b ? x : 1 / x, shape, 1 / shape, 1) - (a < b ? 0 : 2 * log_x), give_log);
  }
  // x is the odds of a beta variable, times b / a.
  double ratio = a / b, odds = ratio * x, log_odds = log(odds), result;
  if (!(weft_is_normal(ratio) & weft_is_normal(odds))) {
    log_odds = log_x + weft_log_ratio(a, b);
    odds = exp(log_odds);
  }
  double q = 1 / (1 + odds), p = odds * q;
  if (weft_needs_beta_saddle(a, b, p, q)) {
    result = weft_beta_saddle(a, b, p, q);
  } else {
    double spread = (a + b) * log1p(odds < 1 ? odds : 1 / odds);
    if (!weft_is_normal(odds)) spread = odds < 1 ? a * x : b / x; // A huge shape makes up for the underflow.
    result = (odds < 1 ? a : -b) * log_odds - spread - lbeta(a, b);
  }
  return weft_from_log(result - log_x, give_log);
}

static inline double dt(double x, double df, int give_log) {
  if (isnan(x) | isnan(df)) return x + df;
  if (df <= 0) return NAN;
  double half = 0.5 * df, square = x / df * x;
  double log_peak = weft_stirling_error(half + 0.5) - weft_stirling_error(half) +
                    (half * log1p(1 / fmax(df, DBL_MIN)) - 0.5) - WEFT_LOG_SQRT_2PI;
  double spread = log1p(square);
  if (square > DBL_MAX) spread = 2 * log(fabs(x)) - log(df);
  double result = df == INFINITY ? -0.5 * x * x - WEFT_LOG_SQRT_2PI : log_peak - (half + 0.5) * spread;
  return weft_from_log(result, give_log);
}
