// Draws from the continuous distributions. Each draws whatever its parameters are, and picks out the special
// cases afterwards.
#pragma once
#include <weft/random.h>

// No method here rejects more than a third of its tries. One that runs out gives NaN.
#define WEFT_MOST_TRIES 200

static inline bool weft_is_scale(double x) { return (x >= 0) & (x < INFINITY); }

// x * scale * exp(exponent), also where exp(exponent) alone is out of range.
static inline double weft_scale_draw(double x, double scale, double exponent) {
  double root = exp(0.5 * exponent);
  return (x * root) * (scale * root);
}

static inline double runif(double a, double b) {
#pragma OPENCL FP_CONTRACT OFF
  double u = unif_rand(), width = b - a;
  double x = width < INFINITY ? a + width * u : a * (1 - u) + b * u;
  return (a > -INFINITY) & (a <= b) & (b < INFINITY) ? x : NAN;
}

static inline double rnorm(double mu, double sigma) {
  double x = mu + sigma * norm_rand();
  return !weft_is_scale(sigma) ? NAN : fabs(mu) == INFINITY ? mu : x;
}

static inline double rlnorm(double meanlog, double sdlog) { return exp(rnorm(meanlog, sdlog)); }

static inline double rexp(double scale) {
  double x = fabs(scale) * exp_rand();
  return weft_is_scale(scale) ? x : NAN;
}

static inline double rcauchy(double location, double scale) {
  double turns = unif_rand() - 0.5;
  double x = location + scale * (weft_sine_of_half_turns(turns) / weft_sine_of_half_turns(0.5 - fabs(turns)));
  return !weft_is_scale(scale) ? NAN : fabs(location) == INFINITY ? location : x;
}

// As in R, the scale may be negative.
static inline double rlogis(double location, double scale) {
  double u = unif_rand(), x = location + scale * log(u / (1 - u));
  return !weft_is_scale(fabs(scale)) ? NAN : fabs(location) == INFINITY ? location : x;
}

static inline double rweibull(double shape, double scale) {
  double x = weft_scale_draw(1, scale, log(exp_rand()) / shape);
  return scale == 0 ? 0 : (shape > 0) & (shape < INFINITY) & weft_is_scale(scale) ? x : NAN;
}

// What log(1 + t) has beyond the first three terms of its series. It is at least -t^4 / (4 min(1, 1 + t)).
static inline double weft_log1p_rest(double t) {
  double square = t * t, series = WEFT_POLY6(t, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7, -1.0 / 8, 1.0 / 9);
  double difference = log(1 + t) - t + square * (0.5 - t * (1.0 / 3));
  return square < 1e-4 ? square * square * series : difference;
}

// A gamma variate is weft_gamma_body(shape) * exp(-weft_gamma_decay(shape) / shape), by Marsaglia and Tsang
// (2000). The factors stay apart because for a small shape their product underflows, though a ratio of two
// such products need not.
//
// Their test is rearranged so that nothing cancels for a large shape. Their squeeze leaves one try in twelve
// undecided, which is some lane nearly always; this one leaves few but those that are rejected.
static inline double weft_gamma_body(double shape) {
  double d = fmin(shape < 1 ? fmax(shape, 0) + 1 : shape, DBL_MAX) - 1.0 / 3, c = (1.0 / 3) / sqrt(d);
  for (int tries = 0; tries < WEFT_MOST_TRIES; tries++) {
    double t = c * norm_rand(), u = unif_rand(), square = t * t, root = 1 + t;
    bool is_accepted = (1 - u) * (t < 0 ? root : 1) > 0.75 * (d * square) * square;
    if (!is_accepted & (root > 0)) is_accepted = log(u) < 3 * (d * weft_log1p_rest(t));
    if (is_accepted) return square < 1e-4 ? d + d * (t * (3 + t * (3 + t))) : d * (root * root * root);
  }
  return NAN;
}

// It must follow weft_gamma_body() at once, whose last block it finishes.
static inline double weft_gamma_decay(double shape) { return shape < 1 ? -log(weft_second_uniform()) : 0; }

static inline double rgamma(double shape, double scale) {
  double body = weft_gamma_body(shape), x = body * scale;
  if (shape < 1) x = weft_scale_draw(body, scale, -weft_gamma_decay(shape) / shape);
  if ((shape == INFINITY) | (scale == INFINITY)) x = INFINITY;
  if ((shape < 0) | (scale < 0)) x = NAN;
  if ((shape == 0) | (scale == 0)) x = 0;
  return (shape == shape) & (scale == scale) ? x : NAN;
}

static inline double rchisq(double df) {
  double x = rgamma(0.5 * df, 2);
  return weft_is_scale(df) ? x : NAN;
}

// The log of the ratio of two gamma variates' second factors. It is never NaN for positive shapes.
static inline double weft_decay_ratio(double first_decay, double a, double second_decay, double b) {
  double least = fmin(fmin(a, b), 1);
  return (second_decay * (least / b) - first_decay * (least / a)) / least;
}

static inline double rbeta(double a, double b) {
  double x = weft_gamma_body(a), x_decay = weft_gamma_decay(a);
  double y = weft_gamma_body(b), y_decay = weft_gamma_decay(b);
  if ((a < 1) | (b < 1)) {
    double exponent = weft_decay_ratio(x_decay, a, y_decay, b), factor = exp(-fabs(exponent));
    x *= exponent < 0 ? factor : 1;
    y *= exponent < 0 ? 1 : factor;
  }
  double ratio = fmin(x, y) / fmax(x, y), lesser = ratio / (1 + ratio), result = x < y ? lesser : 1 - lesser;
  if ((a == 0) | (b == INFINITY)) result = 0;
  if ((a == INFINITY) | (b == 0)) result = 1;
  if ((a == INFINITY) & (b == INFINITY)) result = 0.5;
  if ((a == 0) & (b == 0)) result = x_decay < y_decay;
  return (a >= 0) & (b >= 0) ? result : NAN;
}

// Half the degrees of freedom, as a positive finite shape. Past the limit, a gamma variate over its shape is
// exactly 1.
static inline double weft_shape_of(double df) { return clamp(0.5 * df, 0x1p-1074, 0x1p200); }

static inline double rt(double df) {
  double shape = weft_shape_of(df), body = weft_gamma_body(shape), decay = weft_gamma_decay(shape);
  double x = norm_rand() / sqrt(body), scale = sqrt(shape);
  x = shape < 1 ? weft_scale_draw(x, scale, 0.5 * decay / shape) : x * scale;
  return df > 0 ? x : NAN;
}

static inline double rf(double df1, double df2) {
  double a = weft_shape_of(df1), x = weft_gamma_body(a), x_decay = weft_gamma_decay(a);
  double b = weft_shape_of(df2), y = weft_gamma_body(b), y_decay = weft_gamma_decay(b);
  double top = x / fmax(a, 1), bottom = y / fmax(b, 1), result = top / bottom;
  if ((a < 1) | (b < 1)) {
    double exponent = weft_decay_ratio(x_decay, a, y_decay, b) + (log(fmin(b, 1)) - log(fmin(a, 1)));
    result = weft_scale_draw(result, 1, exponent);
  }
  return (df1 > 0) & (df2 > 0) ? result : NAN;
}
