// The distribution and quantile functions of the gamma, chi-squared and Poisson distributions.
#pragma once
#include <weft/stats/gamma_tail.h>
#include <weft/stats/normal.h>
#include <weft/stats/search.h>
#include <weft/stats/tails.h>

#define WEFT_GAMMA_MOST_STEPS 20 // Of the quantile's iteration, which is seen to need five at most.

static inline double pgamma(double x, double shape, double scale, int lower_tail, int log_p) {
  if (isnan(x) | isnan(shape) | isnan(scale)) return x + shape + scale;
  double y = x / scale;
  if ((shape < 0) | (scale <= 0) | isnan(y)) return NAN;
  if ((x <= 0) | (scale == INFINITY)) return weft_outside(false, lower_tail, log_p);
  if ((y == INFINITY) | (shape == 0)) return weft_outside(true, lower_tail, log_p);
  if (shape == INFINITY) return (y > 0) & (y < 1) ? NAN : weft_outside(false, lower_tail, log_p); // As in R.
  // Where y underflows, the lower tail is y^shape / shape!, and need not be small.
  if (y < DBL_MIN)
    return weft_from_log_tail(shape * weft_log_ratio(x, scale) - weft_lgamma1p(shape), lower_tail, log_p);

  weft_gamma_shape prepared = weft_gamma_shape_of(shape);
  weft_gamma_tail tail = weft_gamma_tail_at(prepared, y);
  bool is_same = tail.is_lower == (lower_tail != 0);
  if (log_p && is_same) return weft_gamma_log_tail(prepared, tail);
  double p = prepared.weight * tail.ratio * exp(tail.exponent);
  return log_p ? log1p(-p) : weft_from_tail(p, is_same, 0);
}

// Near the quantile of a shape below 1, from the first terms of P's series or of Q's fraction (after DiDonato
// and Morris, 1986).
static inline double weft_gamma_small_start(weft_gamma_shape shape, double log_lower, double log_upper) {
  double a = shape.a, x = exp((log_lower + shape.log_factorial) / a);
  if (x < 0.36 + 0.2 * a) return x / (1 - x / (a + 1));
  double y = log(a) - shape.log_factorial - log_upper, v = y - (1 - a) * log(y);
  return y - (1 - a) * log(v) - log(1 + (1 - a) / (1 + v));
}

// Near the quantile of any other shape, from the normal quantile z: two terms of Temme's asymptotic inversion
// (1992). lambda solves lambda - 1 - log(lambda) = eta^2 / 2.
static inline double weft_gamma_large_start(double a, double z) {
  double eta = z / sqrt(a), level = 1 + 0.5 * eta * eta;
  double log_lambda =
      eta * (1 + eta * (-1.0 / 6 + eta * (1.0 / 36 + eta * (-1.0 / 270 + eta * (1.0 / 4320 + eta / 17010)))));
  if (eta < -2) log_lambda = exp(-level) - level;
  if (eta > 2) log_lambda = log(level + log(level) * (1 + 1 / (level - 0.3)));
  double root = exp(0.5 * log_lambda); // lambda may underflow where the quantile does not.
  double inverse = 1 / (root * root - 1), shift = fabs(eta) < 1e-4 ? -1.0 / 3 : log(eta * inverse) * inverse;
  return a * root * (root * exp(shift / a));
}

// The quantile for scale 1. The logarithm of either tail is concave in log(x), and its derivatives come free
// with it. So the steps are Householder's of fourth order in those terms, or Newton's from far away.
static inline double weft_gamma_quantile(double a, double log_lower, double log_upper) {
  weft_gamma_shape shape = weft_gamma_shape_of(a);
  double x, log_smaller = fmin(log_lower, log_upper);
  if (a < 1) {
    x = weft_gamma_small_start(shape, log_lower, log_upper);
  } else {
    double z = weft_standard_normal_quantile(log_smaller, 1);
    x = weft_gamma_large_start(a, log_lower < log_upper ? z : -z);
  }
  x = fmin(x, DBL_MAX);

  // Around the middle of a huge shape the start is exact, and doubles may be too far apart to take steps.
  bool is_open = (x > 0) & ((a < 1e9) | (log_smaller < -1e-4 * a));
  for (int step = 0; is_open & (step < WEFT_GAMMA_MOST_STEPS); step++) {
    weft_gamma_tail tail = weft_gamma_tail_at(shape, x);
    double excess = weft_gamma_log_tail(shape, tail) - (tail.is_lower ? log_lower : log_upper);
    double newton = (tail.is_lower ? -excess : excess) * tail.ratio;
    // The second and third derivatives over the first, times those powers of Newton's step.
    double second = (a - x) * newton + excess, third = second * (second + excess) - x * newton * newton;
    double change = newton;
    if ((fabs(second) < 0.5) & (fabs(third) < 1)) change *= (6 + 3 * second) / (6 + 6 * second + third);
    double next = x * exp(change);
    bool is_close = (fabs(excess) + fabs(second) + fabs(newton) < 1e-3) | (fabs(newton) < 1e-12);
    is_open = !is_close & (next != x) & (next > 0) & (next < INFINITY);
    x = next;
  }
  return is_open ? NAN : x;
}

static inline double qgamma(double p, double shape, double scale, int lower_tail, int log_p) {
  if (isnan(p) | isnan(shape) | isnan(scale)) return p + shape + scale;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if ((shape < 0) | (scale <= 0)) return NAN;
  if (shape == 0) return 0;
  if (shape == INFINITY) return shape * scale;

  double given = weft_to_log_tail(p, true, log_p), other = weft_to_log_tail(p, false, log_p);
  double log_lower = lower_tail ? given : other;
  double y = weft_gamma_quantile(shape, log_lower, lower_tail ? other : given);
  if (y < DBL_MIN) return exp((log_lower + weft_lgamma1p(shape)) / shape + log(scale)); // As in pgamma().
  return scale * y;
}

static inline double pchisq(double x, double df, int lower_tail, int log_p) {
  return pgamma(x, 0.5 * df, 2, lower_tail, log_p);
}

static inline double qchisq(double p, double df, int lower_tail, int log_p) {
  return qgamma(p, 0.5 * df, 2, lower_tail, log_p);
}

static inline double ppois(double x, double lambda, int lower_tail, int log_p) {
  if (isnan(x) | isnan(lambda)) return x + lambda;
  if (lambda < 0) return NAN;
  if ((x < 0) | (lambda == 0) | (x == INFINITY)) return weft_outside(x >= 0, lower_tail, log_p);
  return pgamma(lambda, floor(x + 1e-7) + 1, 1, !lower_tail, log_p);
}

static inline double qpois(double p, double lambda, int lower_tail, int log_p) {
  if (isnan(p) | isnan(lambda)) return p + lambda;
  if ((lambda < 0) | (lambda == INFINITY)) return NAN;
  if (!weft_is_inside(p, log_p))
    return weft_end_quantile(p, 0, lambda == 0 ? 0 : INFINITY, lower_tail, log_p);
  if (lambda == 0) return 0;

  // The Cornish-Fisher expansion, to the skewness.
  double z = qnorm(p, 0, 1, lower_tail, log_p), guess = lambda + z * sqrt(lambda) + (z * z + 2) * (1.0 / 6);
  weft_search search = weft_search_start(p, lower_tail, log_p, guess, INFINITY);
  while (search.open) search = weft_search_step(search, ppois(search.at, lambda, lower_tail, log_p));
  return search.high;
}
