// The distribution and quantile functions that rest on the incomplete beta function: beta, t and F here, and
// the binomial and negative binomial in beta_counts.h.
#pragma once
#include <weft/stats/beta_counts.h>
#include <weft/stats/beta_inverse.h>
#include <weft/stats/gamma.h>

static inline bool weft_beta_is_proper(double a, double b) {
  return (a > 0) & (b > 0) & (a < INFINITY) & (b < INFINITY);
}

// Where the mass lies when a shape is 0 or infinite. When both are 0, half of it lies at each end instead.
static inline double weft_beta_atom(double a, double b) { return a == b ? 0.5 : a > b; }

static inline double pbeta(double x, double a, double b, int lower_tail, int log_p) {
  if (weft_beta_is_proper(a, b) & (x > 0) & (x < 1))
    return weft_beta_probability(a, b, weft_beta_point_at(x), lower_tail, log_p);
  if (isnan(x) | isnan(a) | isnan(b)) return x + a + b;
  if ((a < 0) | (b < 0)) return NAN;
  if ((a == 0) & (b == 0) & (x >= 0) & (x < 1)) return log_p ? -M_LN2 : 0.5;
  return weft_outside(weft_beta_is_proper(a, b) ? x >= 1 : x >= weft_beta_atom(a, b), lower_tail, log_p);
}

static inline double qbeta(double p, double a, double b, int lower_tail, int log_p) {
  if (isnan(p) | isnan(a) | isnan(b)) return p + a + b;
  if ((a < 0) | (b < 0)) return NAN;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, 1, lower_tail, log_p);
  double half = log_p ? -M_LN2 : 0.5;
  if ((a == 0) & (b == 0)) return p == half ? 0.5 : p > half;
  if (!weft_beta_is_proper(a, b)) return weft_beta_atom(a, b);
  if ((a == b) & (p == half)) return 0.5;

  weft_beta_root root = weft_beta_quantile(p, a, b, lower_tail, log_p);
  bool is_near_one = root.base > 0;
  double odds = exp(-fabs(root.base)) * exp(is_near_one ? -root.step : root.step),
         distance = odds / (1 + odds);
  return is_near_one ? 1 - distance : distance;
}

// Half of the least subnormal number would be 0.
static inline double weft_half_df(double df) { return fmax(0.5 * df, 0x1p-1074); }

// T^2 / df is the odds of a beta variable with shapes 1/2 and df / 2.
static inline double pt(double x, double df, int lower_tail, int log_p) {
  if (isnan(x) | isnan(df)) return x + df;
  if (df <= 0) return NAN;
  if (isinf(x)) return weft_outside(x > 0, lower_tail, log_p);
  if (x == 0) return log_p ? -M_LN2 : 0.5;
  if (df == INFINITY) return pnorm(x, 0, 1, lower_tail, log_p);

  bool is_outer = (x < 0) == (lower_tail != 0), stays_log = is_outer & (log_p != 0);
  double both = weft_beta_probability(0.5, weft_half_df(df), weft_beta_point_of_odds(fabs(x), fabs(x), df),
                                      false, stays_log);
  return stays_log ? both - M_LN2 : weft_from_tail(0.5 * both, is_outer, log_p);
}

static inline double qt(double p, double df, int lower_tail, int log_p) {
  if (isnan(p) | isnan(df)) return p + df;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  if (df <= 0) return NAN;
  if (df == INFINITY) return qnorm(p, 0, 1, lower_tail, log_p);

  // The probability between -t and t, with t's sign in the lower tail.
  double central = log_p ? expm1(p + M_LN2) : 2 * p - 1;
  if (central == 0) return 0;
  bool is_central = fabs(central) < 0.5;
  double log_tail = is_central ? log(fabs(central)) : weft_to_log_tail(p, central < 0, log_p) + M_LN2;
  weft_beta_root root = weft_beta_inverse(0.5, weft_half_df(df), log_tail, is_central);
  double fourth_root = exp(0.25 * root.base),
         size = sqrt(df) * fourth_root * exp(0.5 * root.step) * fourth_root;
  return (central > 0) == (lower_tail != 0) ? size : -size;
}

// F df1 / df2 is the odds of a beta variable with shapes df1 / 2 and df2 / 2. With an infinite df, F or 1 / F
// is a gamma variable with mean 1.
static inline double pf(double x, double df1, double df2, int lower_tail, int log_p) {
  if (isnan(x) | isnan(df1) | isnan(df2)) return x + df1 + df2;
  if ((df1 <= 0) | (df2 <= 0)) return NAN;
  if ((x <= 0) | (x == INFINITY)) return weft_outside(x > 0, lower_tail, log_p);
  if (weft_beta_is_proper(df1, df2))
    return weft_beta_probability(weft_half_df(df1), weft_half_df(df2), weft_beta_point_of_odds(x, df1, df2),
                                 lower_tail, log_p);
  if (df1 == df2) return x == 1 ? (log_p ? -M_LN2 : 0.5) : weft_outside(x > 1, lower_tail, log_p);
  bool is_direct = df1 < df2;
  // pgamma() divides these, and copes with underflow. 1 / shape is the last resort, since it is rounded.
  double shape = weft_half_df(fmin(df1, df2)), top = is_direct ? x * shape : shape,
         bottom = is_direct ? 1 : x;
  if (is_direct & (top < DBL_MIN)) top = x, bottom = fmin(1 / shape, DBL_MAX);
  return pgamma(top, shape, bottom, is_direct == (lower_tail != 0), log_p);
}

static inline double qf(double p, double df1, double df2, int lower_tail, int log_p) {
  if (isnan(p) | isnan(df1) | isnan(df2)) return p + df1 + df2;
  if ((df1 <= 0) | (df2 <= 0)) return NAN;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (weft_beta_is_proper(df1, df2)) {
    weft_beta_root root = weft_beta_quantile(p, weft_half_df(df1), weft_half_df(df2), lower_tail, log_p);
    double fourth_root = exp(0.25 * root.base),
           square_root = sqrt(df2) * fourth_root / sqrt(df1) * fourth_root;
    return square_root * exp(root.step) * square_root;
  }
  if (df1 == df2) return 1;
  bool is_direct = df1 < df2;
  double shape = weft_half_df(fmin(df1, df2));
  double x = qgamma(p, shape, fmin(1 / shape, DBL_MAX), is_direct == (lower_tail != 0), log_p);
  return is_direct ? x : 1 / x;
}
