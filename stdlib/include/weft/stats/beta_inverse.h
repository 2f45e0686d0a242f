// The inverse of the incomplete beta function. It is sought as the logit, log(x / y), whose density is the
// kernel. That is log-concave for all shapes, and so is each tail, so Newton's method cannot cycle.
#pragma once
#include <weft/stats/beta_tail.h>
#include <weft/stats/normal.h>

// The logit is base + step. The step is too small to be added without losing some of it.
typedef struct {
  double base, step;
} weft_beta_root;

// Past this logit, every quantile that is made from it is 0 or infinite.
#define WEFT_BETA_LOGIT_LIMIT 2400.0

// A start, from the first terms of Temme's inversion. Its series in w holds only near the mean.
static inline double weft_beta_guess(double a, double b, double z) {
  a = fmax(a, 0.4), b = fmax(b, 0.4);
  double inverse = 1 / a + 1 / b, d = (1 / a - 1 / b) / inverse;
  double w = clamp(z * sqrt(inverse) - d * inverse / 3, -3.0, 3.0);
  double third = 1.0 / 48 + d * d / 144, fourth = d * (d * d / 2160 - 1.0 / 240);
  return log(a / b) + w * (1 + w * (-d / 6 + w * (third + w * fourth)));
}

// The logit at which a tail has the logarithm log_tail, which is finite and at most about log(1/2).
//
// Each step takes the hazard to be exponential in the logit, which is exact in both kinds of far tail, and
// near the root adds a term that makes it of the fourth order. A step that leaves the bracket is replaced by
// halving.
static inline weft_beta_root weft_beta_inverse(double a, double b, double log_tail, bool is_lower) {
  double low = -2 * WEFT_BETA_LOGIT_LIMIT, high = -low, log_other = weft_log1mexp(log_tail);
  double logit = weft_beta_guess(a, b, qnorm(log_tail, 0, 1, is_lower, 1));
  weft_beta_root root = {NAN, 0};
  for (int round = 0; round < 100; round++) {
    logit = clamp(logit, -WEFT_BETA_LOGIT_LIMIT, WEFT_BETA_LOGIT_LIMIT);
    weft_beta_point point = weft_beta_point_of_logit(logit);
    weft_beta_tail tail = weft_incomplete_beta(a, b, point);
    // Follow the tail that was asked for, unless it is so near 1 that its logarithm is flat.
    if (tail.log_tail > (tail.is_lower == is_lower ? -0.1 : -2.4)) {
      tail.hazard /= expm1(-tail.log_tail);
      tail.log_tail = weft_log1mexp(tail.log_tail);
      tail.is_lower = !tail.is_lower;
    }
    double sign = tail.is_lower ? 1 : -1, gap = sign * tail.gap;
    double miss = (tail.is_lower == is_lower ? log_tail : log_other) - tail.log_tail;
    if (sign * miss > 0)
      low = logit;
    else
      high = logit;

    // The hazard falls at the rate `decay` toward the mean. Far out, its exact form cancels.
    double xy = point.distance * (1 - point.distance), spread = a * xy + b * xy;
    bool is_far = tail.log_tail < -1e5;
    double decay = is_far ? spread / gap : tail.hazard - gap, newton = miss / tail.hazard;
    double bend = fmin(decay * newton, 1 - 0x1p-40);
    double step = fabs(bend) < 0x1p-60 ? newton : -log1p(-bend) / decay;
    double twist = is_far ? 0 : (spread - tail.hazard * decay) * step * step;
    if (fabs(twist) < 1) step += step * twist / 6;
    step *= sign;

    // It is stuck if rounding hides the miss, or if the bracket has closed or lies past the limit.
    bool is_close = (fabs(step) < (is_far ? 1e-6 : 1e-4)) & (fabs(bend) < 1e-4) & (fabs(twist) < 1e-8);
    double grain = 0x1p-50 * (1 + fabs(logit));
    bool is_stuck = (fabs(miss) < 0x1p-50 * -tail.log_tail) | (high - low < grain) |
                    (low == WEFT_BETA_LOGIT_LIMIT) | (high == -WEFT_BETA_LOGIT_LIMIT);
    if (is_close | is_stuck | ((fabs(step) < grain) & !isnan(newton))) {
      root.base = logit;
      root.step = fabs(step) < 1e-4 ? step : 0;
      break;
    }
    logit += step;
    if (!((logit > low) & (logit < high))) logit = sinh(0.5 * (asinh(low) + asinh(high)));
  }
  return root;
}

// The same, for p as a quantile function takes it, strictly between the probabilities 0 and 1.
static inline weft_beta_root weft_beta_quantile(double p, double a, double b, int lower_tail, int log_p) {
  bool is_smaller = p <= (log_p ? -M_LN2 : 0.5);
  return weft_beta_inverse(a, b, weft_to_log_tail(p, is_smaller, log_p), is_smaller == (lower_tail != 0));
}
