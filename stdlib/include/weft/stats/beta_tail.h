// The incomplete beta function I_x(a, b), for positive finite shapes. One tail is computed, as a logarithm:
//
// - by a power series, where a shape is under 1/4 and x is near its end of the interval;
// - by Temme's uniform expansion, near the mean when both shapes are large;
// - otherwise by a continued fraction.
//
// Throughout, y is 1 - x, the kernel is x^a y^b / B(a, b), and the gap is a y - b x: zero at the mean.
#pragma once
#include <weft/stats/normal.h>
#include <weft/stats/special.h>
#include <weft/stats/tails.h>

// A point of (0, 1), held as its distance from the nearer end, so that neither x nor 1 - x loses digits.
typedef struct {
  double distance;
  double shortfall; // log(distance / DBL_MIN) if that is negative, else 0. It survives underflow.
  bool is_near_one;
} weft_beta_point;

typedef struct {
  double log_tail; // Precise enough that the other tail can be had from it.
  double hazard;   // The kernel over the tail: how fast log_tail changes with log(x / y).
  double gap;
  bool is_lower;
} weft_beta_tail;

#define WEFT_LOG_DBL_MIN (-1022 * M_LN2)

static inline weft_beta_point weft_beta_point_at(double x) {
  weft_beta_point point = {x > 0.5 ? 1 - x : x, 0, x > 0.5};
  if (x < DBL_MIN) point.shortfall = log(x / DBL_MIN);
  return point;
}

// The point whose x / y is exp(logit).
static inline weft_beta_point weft_beta_point_of_logit(double logit) {
  double odds = exp(-fabs(logit));
  weft_beta_point point = {odds / (1 + odds), fmin(-fabs(logit) - WEFT_LOG_DBL_MIN, 0.0), logit > 0};
  return point;
}

// The point whose x / y is u v / w, for positive finite numbers whose product may be out of range.
static inline weft_beta_point weft_beta_point_of_odds(double u, double v, double w) {
  double product = u * v, total = product + w;
  weft_beta_point point = {(product > w ? w : product) / total, 0, product > w};
  if (!((point.distance >= DBL_MIN) & (product >= DBL_MIN))) {
    double top = sqrt(u) * sqrt(v), bottom = sqrt(w), root = fmin(top, bottom) / fmax(top, bottom);
    point.distance = root * root / (1 + root * root);
    point.shortfall = fmin(-2 * fabs(log(top) - log(bottom)) - WEFT_LOG_DBL_MIN, 0.0);
    point.is_near_one = top > bottom;
  }
  return point;
}

// Stirling's series in the inverse square, from its second-last term down.
__constant double weft_beta_stirling[6] = {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                           1.0 / 1260,      -1.0 / 360, 1.0 / 12};

// log(x^a Gamma(a + b) / Gamma(b)), for a < 1, with an error in proportion to a. The recurrence of the gamma
// function lifts b to c, where the two Stirling series are subtracted as a divided difference.
static inline double weft_beta_log_rise(double a, double b, double x) {
  double c = b, product = 1, excess = 0; // The products of b + k and of a + b + k differ by a * excess.
  for (int k = 0; k < 10 && c < 10; k++) {
    excess = excess * (c + a) + product;
    product *= c;
    c += 1;
  }
  double u = 1 / c, v = 1 / (c + a), uu = u * u, vv = v * v;
  double value = 1.0 / 156, slope = 0;
  for (int k = 0; k < 6; k++) {
    slope = slope * vv + value;
    value = value * uu + weft_beta_stirling[k];
  }
  double stirling = -a * u * v * (value + v * (u + v) * slope);
  double step = a * u, lifting = a / product * excess;
  double main_part = a * (log(x * (c + a)) - 0.5 * u) + (c - 0.5) * weft_log1pmx(step);
  return main_part + stirling - (lifting < INFINITY ? log1p(lifting) : log(a) - log(b));
}

// The lower tail for a < 1, x <= 1/2 and b x <= 3, from x^a / (a B(a, b)) (1 + a sum), where the sum is of
// (1 - b)_n x^n / (n! (a + n)). Each part of the logarithm is in proportion to a, so a small
// upper tail keeps its digits. The terms share a growing denominator, and fall at least as 2^-n in the end.
static inline weft_beta_tail weft_beta_series(double a, double b, weft_beta_point point) {
  double x = point.distance, term = (1 - b) * x, sum = term, denominator = a + 1;
  for (int n = 2; n < 60 && fabs(term) > 0x1p-54 * denominator; n++) {
    double growth = n * (a + n);
    term *= (n - b) * x * (a + (n - 1));
    sum = sum * growth + term;
    denominator *= growth;
  }
  double rest = a * (sum / denominator);
  double lead = weft_beta_log_rise(a, b, fmax(x, DBL_MIN)) + a * point.shortfall - weft_lgamma1p(a);
  weft_beta_tail tail = {fmin(lead + log1p(rest), 0.0), a * exp(b * log1p(-x)) / (1 + rest), 0, true};
  return tail;
}

// The kernel over the lower tail, for a >= 1/4 and x <= (a + 2) / (a + b + 4): the even part of the
// usual continued fraction, written in the gap so that nothing cancels (DiDonato and Morris, 1992). Its terms
// are cleared of their denominators, and scaled to stay in range; p / q is the convergent, and one division
// serves four terms. It takes at most about 80 of them, and gives NaN if it does not converge.
static inline double weft_beta_fraction(double a, double b, double x, double y, double gap) {
  double h = 1 / a, scale = 1 / (gap + 3), first = (gap + 1) * scale, slope = (1 + y) * scale;
  double sx = scale * x, bsx = b * sx, hsx = h * sx;
  double inner_start = (1 - h) * scale + h * bsx, inner_slope = h * slope, total_start = sx + h * (bsx - sx);
  double p_before = 1, q_before = 0, p = first, q = 1, carried = 1;
  for (int done = 0; done < 160; done += 4) {
    for (int k = 1; k <= 4; k++) {
      double n = done + k, above = n + n * (2 * n + 1) * h;
      double numerator = (bsx - n * sx) * (total_start + n * hsx) * (above * carried);
      carried = (1 + n * h) * (1 + (2 * n - 1) * h);
      double denominator = above * (inner_start + n * inner_slope) + carried * (first + n * slope);
      double p_next = denominator * p + numerator * p_before, q_next = denominator * q + numerator * q_before;
      p_before = p, q_before = q, p = p_next, q = q_next;
    }
    double inverse = 1 / q;
    p_before *= inverse, q_before *= inverse, p *= inverse, q = 1;
    if (fabs(p * q_before - p_before) <= 0x1p-48 * fabs(p_before)) return p * (gap + 3) / (1 + h);
  }
  return NAN;
}

// With m = a b / (a + b), let m w^2 / 2 be the deviance, so that the logit has the normal density in w times
// f(w) = w / u, where u u' = w (1 + d u - (1 - d^2) u^2 / 4) and d = (b - a) / (a + b). These are the Taylor
// coefficients of f from w^12 down to w^1, as polynomials in d^2 from the top; the odd ones also take a
// factor d.
__constant double weft_beta_expansion_terms[48] = {5246819.0 / 3203852094406656000,
                                                   -656413.0 / 177991783022592000,
                                                   77989.0 / 39553729560576000,
                                                   4949029.0 / 9888432390144000,
                                                   239029.0 / 89690996736000,
                                                   6311.0 / 1953270595584,
                                                   79.0 / 253671505920,
                                                   5221.0 / 60526642176000,
                                                   -8963.0 / 20175547392000,
                                                   361.0 / 373621248000,
                                                   -1.0 / 43929600,
                                                   -3061.0 / 27675648000,
                                                   -9.0 / 205004800,
                                                   163879.0 / 202263389798400,
                                                   -278461.0 / 67421129932800,
                                                   87491.0 / 11236854988800,
                                                   313793.0 / 1248539443200,
                                                   145259.0 / 277453209600,
                                                   19.0 / 377487360,
                                                   281.0 / 77598259200,
                                                   -1.0 / 51321600,
                                                   1.0 / 53222400,
                                                   -23.0 / 19958400,
                                                   -1.0 / 1419264,
                                                   -571.0 / 66886041600,
                                                   1.0 / 1114767360,
                                                   -443.0 / 1238630400,
                                                   -33.0 / 22937600,
                                                   -1.0 / 2621440,
                                                   -1.0 / 3265920,
                                                   1.0 / 1088640,
                                                   1.0 / 72576,
                                                   1.0 / 40320,
                                                   -139.0 / 49766400,
                                                   53.0 / 5529600,
                                                   -89.0 / 614400,
                                                   -1.0 / 24576,
                                                   -1.0 / 90720,
                                                   1.0 / 15120,
                                                   1.0 / 3360,
                                                   1.0 / 13824,
                                                   1.0 / 2304,
                                                   1.0 / 1536,
                                                   1.0 / 540,
                                                   -1.0 / 60,
                                                   1.0 / 48,
                                                   1.0 / 16,
                                                   -1.0 / 3};

// The tail over the kernel, by Temme's expansion (DLMF 8.18.9), for m >= 80 and w^2 <= 0.08. The tail
// is the upper one for d as above, and the lower for -d. Each power of w is integrated by parts.
static inline double weft_beta_expansion(double m, double d, double deviance) {
  double inverse = 1 / m, w = sqrt(2 * deviance * inverse), sum = 0, above = 0, two_above = 0;
  for (int k = 12, at = 0; k > 0; k--) {
    double term = 0;
    for (int j = 0; j <= k / 2; j++) term = term * (d * d) + weft_beta_expansion_terms[at++];
    term = (k & 1 ? term * d : term) + (k + 1) * inverse * two_above;
    sum = sum * w + term;
    two_above = above, above = term;
  }
  return (1 + inverse * two_above) * sqrt(M_PI_2 * inverse) * weft_erfcx(sqrt(deviance)) + sum * inverse;
}

// shape log(shape / mean) - gap, where gap = shape - mean, and the mean is (shape + other) x.
static inline double weft_beta_deviance(double shape, double other, double x, double shortfall, double gap) {
  double change = -gap / shape;
  if ((change > -0.5) & (change < 1)) return -shape * weft_log1pmx(change);
  // The ratio overflows only when the gap is all that counts.
  return -shape * (log(fmin(x + other * x / shape, DBL_MAX)) + shortfall) - gap;
}

static inline weft_beta_tail weft_incomplete_beta(double shape1, double shape2, weft_beta_point point) {
  // From here the point is mirrored to x <= 1/2. The gap takes in what rounding drops from y and from b x.
  double a = point.is_near_one ? shape2 : shape1, b = point.is_near_one ? shape1 : shape2;
  double x = point.distance, y = 1 - x, bx = b * x;
  double gap = fma(a, y, -bx) + (a * ((1 - y) - x) - fma(b, x, -bx));

  weft_beta_tail tail;
  if ((a < 0.25) & (bx <= 3)) {
    tail = weft_beta_series(a, b, point);
  } else {
    // These are symmetric, so items that share their shapes share the work.
    double least = fmin(shape1, shape2), most = fmax(shape1, shape2), m = least / (1 + least / most);
    double stirling =
        weft_stirling_error(least + most) - weft_stirling_error(least) - weft_stirling_error(most);
    double deviance = weft_beta_deviance(a, b, fmax(x, DBL_MIN), point.shortfall, gap) +
                      weft_beta_deviance(b, a, y, 0, -gap);
    if ((m >= 80) & (deviance <= 0.04 * m)) {
      tail.is_lower = gap > 0;
      double d = m / a - m / b;
      tail.hazard = 1 / weft_beta_expansion(m, tail.is_lower ? -d : d, deviance);
    } else {
      bool is_lower = tail.is_lower = gap > 2 * (x - y);
      tail.hazard = weft_beta_fraction(is_lower ? a : b, is_lower ? b : a, is_lower ? x : y, is_lower ? y : x,
                                       is_lower ? gap : -gap);
    }
    double scale = 0.5 * log(m) - WEFT_LOG_SQRT_2PI + stirling;
    tail.log_tail = (scale - log(tail.hazard)) - deviance;
  }
  tail.is_lower = tail.is_lower != point.is_near_one;
  tail.gap = point.is_near_one ? -gap : gap;
  return tail;
}

static inline double weft_beta_probability(double a, double b, weft_beta_point point, int lower_tail,
                                           int log_p) {
  weft_beta_tail tail = weft_incomplete_beta(a, b, point);
  return weft_from_log_tail(tail.log_tail, tail.is_lower == (lower_tail != 0), log_p);
}
