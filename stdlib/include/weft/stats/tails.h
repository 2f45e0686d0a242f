// The tail and the scale of a probability. `is_same` says whether the tail in hand is the one asked for.
#pragma once

// log(1 - exp(x)), for x <= 0 (Maechler, 2012).
static inline double weft_log1mexp(double x) { return x > -M_LN2 ? log(-expm1(x)) : log1p(-exp(x)); }

static inline double weft_zero(int log_p) { return log_p ? -INFINITY : 0.0; }
static inline double weft_one(int log_p) { return log_p ? 0.0 : 1.0; }

static inline double weft_from_log(double log_density, int give_log) {
  return give_log ? log_density : exp(log_density);
}

// What a distribution function gives outside the support: above it, or else below it.
static inline double weft_outside(bool is_above, int lower_tail, int log_p) {
  return is_above == (lower_tail != 0) ? weft_one(log_p) : weft_zero(log_p);
}

// The result, from a tail's probability. It is as precise as p if p is not near 1.
static inline double weft_from_tail(double p, bool is_same, int log_p) {
  if (!log_p) return is_same ? p : 1 - p;
  return is_same ? log(p) : log1p(-p);
}

// The result, from the logarithm of a tail's probability.
static inline double weft_from_log_tail(double log_tail, bool is_same, int log_p) {
  if (log_p) return is_same ? log_tail : weft_log1mexp(log_tail);
  return is_same ? exp(log_tail) : -expm1(log_tail);
}

// A tail's probability, and its logarithm, from the argument of a quantile function.
static inline double weft_to_tail(double p, bool is_same, int log_p) {
  return log_p ? weft_from_log_tail(p, is_same, 0) : weft_from_tail(p, is_same, 0);
}
static inline double weft_to_log_tail(double p, bool is_same, int log_p) {
  return log_p ? weft_from_log_tail(p, is_same, 1) : weft_from_tail(p, is_same, 1);
}

// Whether the argument of a quantile function stands for a probability strictly between 0 and 1.
static inline bool weft_is_inside(double p, int log_p) {
  return (p > weft_zero(log_p)) & (p < weft_one(log_p));
}

// The quantile for any other argument: an end of the support, or NaN.
static inline double weft_end_quantile(double p, double bottom, double top, int lower_tail, int log_p) {
  if (p == weft_outside(false, lower_tail, log_p)) return bottom;
  return p == weft_outside(true, lower_tail, log_p) ? top : NAN;
}

// Whether R takes x for the whole number rint(x). It takes infinities so too.
static inline bool weft_is_whole(double x) {
  return !(fabs(x - rint(x)) > 1e-9 * (fabs(x) > 1 ? fabs(x) : 1));
}
