// The distributions whose tails and quantiles have closed forms. The geometric density is in densities.h.
#pragma once
#include <weft/stats/densities.h>

static inline double dunif(double x, double a, double b, int give_log) {
  if (isnan(x) | isnan(a) | isnan(b)) return x + a + b;
  if (b <= a) return NAN;
  double inside = give_log ? -log(b - a) : 1 / (b - a);
  return (x >= a) & (x <= b) ? inside : weft_zero(give_log);
}

static inline double punif(double x, double a, double b, int lower_tail, int log_p) {
  if (isnan(x) | isnan(a) | isnan(b)) return x + a + b;
  if ((b < a) | isinf(a) | isinf(b)) return NAN;
  if ((x <= a) | (x >= b)) return weft_outside(x >= b, lower_tail, log_p);
  double part = lower_tail ? x - a : b - x, rest = lower_tail ? b - x : x - a;
  if (!log_p) return part / (b - a);
  return part < rest ? weft_log_ratio(part, b - a) : log1p(-rest / (b - a));
}

static inline double qunif(double p, double a, double b, int lower_tail, int log_p) {
  if (isnan(p) | isnan(a) | isnan(b)) return p + a + b;
  if ((p < weft_zero(log_p)) | (p > weft_one(log_p)) | (b < a) | isinf(a) | isinf(b)) return NAN;
  double below = weft_to_tail(p, lower_tail, log_p), above = weft_to_tail(p, !lower_tail, log_p);
  return above < below ? b - above * (b - a) : a + below * (b - a);
}

static inline double dexp(double x, double scale, int give_log) {
  if (isnan(x) | isnan(scale)) return x + scale;
  if (scale <= 0) return NAN;
  if (x < 0) return weft_zero(give_log);
  if (give_log) return -x / scale - log(scale);
  double root = exp(-0.5 * (x / scale)); // A small scale may make up for an underflow.
  return root / scale * root;
}

static inline double pexp(double x, double scale, int lower_tail, int log_p) {
  if (isnan(x) | isnan(scale)) return x + scale;
  if (scale < 0) return NAN;
  if (x <= 0) return weft_outside(false, lower_tail, log_p);
  double hazard = x / scale;
  if (lower_tail && log_p && hazard < DBL_MIN) return log(x) - log(scale);
  return weft_from_log_tail(-hazard, !lower_tail, log_p);
}

// Whether the cumulative hazard at a quantile underflows. Then p is its logarithm.
static inline bool weft_is_log_hazard(double p, int lower_tail, int log_p) {
  return lower_tail && log_p && p < -700;
}

static inline double qexp(double p, double scale, int lower_tail, int log_p) {
  if (isnan(p) | isnan(scale)) return p + scale;
  if ((scale < 0) | (p < weft_zero(log_p)) | (p > weft_one(log_p))) return NAN;
  if (p == weft_outside(false, lower_tail, log_p)) return 0;
  if (weft_is_log_hazard(p, lower_tail, log_p)) return exp(p + log(scale));
  return -scale * weft_to_log_tail(p, !lower_tail, log_p);
}

// (x / scale)^shape, even where the quotient overflows or underflows.
static inline double weft_weibull_hazard(double x, double shape, double scale) {
  double y = x / scale;
  if (!weft_is_normal(y)) return exp(shape * (log(x) - log(scale)));
  return pow(y, shape);
}

static inline double dweibull(double x, double shape, double scale, int give_log) {
  if (isnan(x) | isnan(shape) | isnan(scale)) return x + shape + scale;
  if ((shape <= 0) | (scale <= 0)) return NAN;
  if ((x < 0) | (x == INFINITY)) return weft_zero(give_log);
  if ((x == 0) & (shape < 1)) return INFINITY;
  double log_y = weft_log_ratio(x, scale), hazard = exp(weft_times_log(log_y, shape));
  double result = (log_y == 0 ? 0 : weft_times_log(shape - 1, log_y)) - hazard + weft_log_ratio(shape, scale);
  return weft_from_log((hazard == INFINITY) & (shape < INFINITY) ? -INFINITY : result, give_log);
}

static inline double pweibull(double x, double shape, double scale, int lower_tail, int log_p) {
  if (isnan(x) | isnan(shape) | isnan(scale)) return x + shape + scale;
  if ((shape <= 0) | (scale <= 0)) return NAN;
  if (x <= 0) return weft_outside(false, lower_tail, log_p);
  double hazard = weft_weibull_hazard(x, shape, scale);
  if (lower_tail && log_p && hazard < DBL_MIN) return shape * weft_log_ratio(x, scale);
  return weft_from_log_tail(-hazard, !lower_tail, log_p);
}

static inline double qweibull(double p, double shape, double scale, int lower_tail, int log_p) {
  if (isnan(p) | isnan(shape) | isnan(scale)) return p + shape + scale;
  if ((shape <= 0) | (scale <= 0)) return NAN;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  double log_hazard =
      weft_is_log_hazard(p, lower_tail, log_p) ? p : log(-weft_to_log_tail(p, !lower_tail, log_p));
  double root = exp(0.5 * log_hazard / shape); // The scale may make up for an overflow or underflow.
  return scale * root * root;
}

static inline double dcauchy(double x, double location, double scale, int give_log) {
  if (isnan(x) | isnan(location) | isnan(scale)) return x + location + scale;
  if (scale <= 0) return NAN;
  double distance = fabs(x - location), z = distance / scale;
  // Far out, the square may overflow.
  if (z > 1e100) return weft_from_log(log(scale) - 2 * log(distance) - log(M_PI), give_log);
  return give_log ? -log1p(z * z) - (log(scale) + log(M_PI)) : M_1_PI / (1 + z * z) / scale;
}

static inline double pcauchy(double x, double location, double scale, int lower_tail, int log_p) {
  if (isnan(x) | isnan(location) | isnan(scale)) return x + location + scale;
  if (scale <= 0) return NAN;
  double distance = fabs(x - location), tail = atan(scale / distance) / M_PI;
  bool is_smaller = (x < location) == (lower_tail != 0);
  if (log_p && is_smaller && tail < DBL_MIN) return log(scale) - log(distance) - log(M_PI);
  return weft_from_tail(tail, is_smaller, log_p);
}

static inline double qcauchy(double p, double location, double scale, int lower_tail, int log_p) {
  if (isnan(p) | isnan(location) | isnan(scale)) return p + location + scale;
  if ((scale < 0) | (scale == INFINITY) | (p < weft_zero(log_p)) | (p > weft_one(log_p))) return NAN;
  double below = weft_to_tail(p, lower_tail, log_p), above = weft_to_tail(p, !lower_tail, log_p);
  if ((scale == 0) | (below == 0.5) | (above == 0.5)) return location;
  double distance = scale / tanpi(fabs(below < above ? below : above));
  if (log_p && p < -700) distance = exp(log(scale) - log(M_PI) - p);
  return below < above ? location - distance : location + distance;
}

static inline double dlogis(double x, double location, double scale, int give_log) {
  if (isnan(x) | isnan(location) | isnan(scale)) return x + location + scale;
  if (scale <= 0) return NAN;
  double z = fabs((x - location) / scale), root = exp(-0.5 * z), odds = root * root;
  if (give_log) return -z - 2 * log1p(odds) - log(scale);
  return root / (scale * (1 + odds)) * (root / (1 + odds));
}

static inline double plogis(double x, double location, double scale, int lower_tail, int log_p) {
  // Nothing returns early, so that a derivative can share the odds.
  double against = (lower_tail ? location - x : x - location) / scale, odds = exp(-fabs(against));
  double result =
      log_p ? -((against > 0 ? against : 0) + log1p(odds)) : (against > 0 ? odds : 1) / (1 + odds);
  if (isnan(against) | !(scale > 0))
    result = isnan(x) | isnan(location) | isnan(scale) ? x + location + scale : NAN;
  return result;
}

static inline double qlogis(double p, double location, double scale, int lower_tail, int log_p) {
  if (isnan(p) | isnan(location) | isnan(scale)) return p + location + scale;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  double z = log_p ? p - weft_log1mexp(p) : log(p / (1 - p));
  return scale < 0 ? NAN : location + scale * (lower_tail ? z : -z);
}

static inline double pgeom(double x, double p, int lower_tail, int log_p) {
  if (isnan(x) | isnan(p)) return x + p;
  if ((p <= 0) | (p > 1)) return NAN;
  if (x < 0) return weft_outside(false, lower_tail, log_p);
  return weft_from_log_tail((floor(x + 1e-7) + 1) * log1p(-p), !lower_tail, log_p);
}

static inline double qgeom(double p, double prob, int lower_tail, int log_p) {
  if (isnan(p) | isnan(prob)) return p + prob;
  if ((prob <= 0) | (prob > 1) | (p < weft_zero(log_p)) | (p > weft_one(log_p))) return NAN;
  if (prob == 1) return 0;
  double rate = -log1p(-prob), trials = -weft_to_log_tail(p, !lower_tail, log_p) / rate;
  // The margin lets a probability that was rounded, as by pgeom(), find its own count. An ulp of p is worth
  // at most `reach` times DBL_EPSILON trials.
  double reach = log_p ? (lower_tail ? -p * trials : 0) : (lower_tail ? p / (1 - p) : 1) / rate;
  double count = ceil(trials * (1 - 2 * DBL_EPSILON) - (1e-12 + fmin(reach * DBL_EPSILON, 0.01))) - 1;
  return count > 0 ? count : 0;
}
