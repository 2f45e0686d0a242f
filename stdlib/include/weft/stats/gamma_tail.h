// The incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x), divided among four methods as by Gil,
// Segura and Temme (2012). None takes more than 56 steps whatever the shape, or divides inside its loop.
#pragma once
#include <weft/stats/normal.h>
#include <weft/stats/special.h>

#define WEFT_GAMMA_LARGE 12.0 // From this shape, Temme's expansion is as precise as a double.
#define WEFT_GAMMA_TEMME_TERMS 30

// x times the density is weight * exp(exponent), where only the exponent depends on x.
typedef struct {
  double a, weight;
  double log_factorial; // Of a shape that is not large.
} weft_gamma_shape;

// A tail is weight * exp(exponent) * ratio. It is the smaller one, or at most 0.96.
typedef struct {
  double exponent, ratio;
  int is_lower;
} weft_gamma_tail;

static inline weft_gamma_shape weft_gamma_shape_of(double a) {
  weft_gamma_shape shape = {a, a, 0};
  if (a < WEFT_GAMMA_LARGE)
    shape.log_factorial = weft_lgamma1p(a);
  else
    shape.weight = sqrt(a * (0.5 * M_1_PI)) * exp(-weft_stirling_error(a));
  return shape;
}

// P's ratio: (1 + x / (a + 1) (1 + x / (a + 2) (1 + ...))) / a, as one fraction whose factors are scaled
// by a + 1.
static inline double weft_gamma_series(double a, double x) {
  double unit = 1 / (a + 1), scaled = x * unit, numerator = 1, denominator = 1;
  for (int n = 39; n >= 0; n--) {
    denominator *= 1 + n * unit;
    numerator = denominator + scaled * numerator;
  }
  return numerator / (denominator * a);
}

// Q's ratio, for x >= 2: Legendre's fraction 1 / (x + 1 - a + 1 (a - 1) / (x + 3 - a + 2 (a - 2) / ...)),
// from its far end, with each level scaled by x. It needs 16 + 80 / x levels. They come eight at a time, so
// that all items count them alike.
static inline double weft_gamma_fraction(double a, double x) {
  double unit = 1 / x, first = (x - a + 1) * unit, numerator = 1, denominator = 0;
  for (int bottom = 48; bottom >= 0; bottom -= 8) {
    if ((bottom - 16) * x >= 80) continue;
    double upper = numerator, lower = denominator;
    for (double n = bottom + 8; n > bottom; n--) {
      double level = (first + 2 * unit * n) * upper + lower;
      lower = (a - n) * (unit * unit * n) * upper;
      upper = level;
    }
    numerator = upper;
    denominator = lower;
  }
  return numerator / (first * numerator + denominator) * unit;
}

// Q's ratio where a small shape makes Q small although x < 2. `power` is log(x^a / a!), and P is exp(power)
// times 1 + a * sum((-x)^n / (n! (a + n))), for n from 1.
static inline double weft_gamma_complement(double a, double x, double power) {
  double numerator = 0, denominator = 1;
  for (int n = 24; n > 0; n--) {
    numerator = -x * (denominator + (a + n) * numerator);
    denominator *= (a + n) * n;
  }
  return (expm1(-power) / a - numerator / denominator) * exp(x);
}

// The Taylor coefficients of eta / (lambda - 1) from the first power on, where eta^2 / 2 is
// lambda - 1 - log(lambda), and eta has the sign of lambda - 1.
__constant double weft_gamma_temme_coefficients[WEFT_GAMMA_TEMME_TERMS] = {
    -0.3333333333333333,     0.08333333333333333,    -0.014814814814814815,   0.0011574074074074073,
    0.0003527336860670194,   -0.0001787551440329218, 3.919263178522438e-05,   -2.185448510679992e-06,
    -1.85406221071516e-06,   8.296711340953087e-07,  -1.7665952736826078e-07, 6.707853543401498e-09,
    1.0261809784240309e-08,  -4.382036018453353e-09, 9.14769958223679e-10,    -2.5514193994946248e-11,
    -5.830772132550426e-11,  2.4361948020667415e-11, -5.0276692801141755e-12, 1.1004392031956135e-13,
    3.371763262400985e-13,   -1.392388722418162e-13, 2.8534893807047445e-14,  -5.139111834242572e-16,
    -1.9752288294349442e-15, 8.099521156704561e-16,  -1.6522531216398162e-16, 2.5305430097478883e-18,
    1.1686939738559576e-17,  -4.770037049820485e-18};

// The ratio of the tail beyond x as seen from a, for a large shape and x / a in [0.3, 2.3]. It is Temme's
// uniform expansion, with the powers of 1 / a gathered by a backward recurrence. `deviance` is a eta^2 / 2.
static inline double weft_gamma_temme(weft_gamma_shape shape, double x, double deviance) {
  double unit = 1 / shape.a, sign = x < shape.a ? -1 : 1, root = sqrt(deviance);
  double eta = sign * root * sqrt(2 * unit), sum = 0, previous = 0, before = 0;
  for (int n = WEFT_GAMMA_TEMME_TERMS - 1; n >= 0; n--) {
    double coefficient = weft_gamma_temme_coefficients[n] + (n + 2) * unit * before;
    before = previous;
    previous = coefficient;
    sum = sum * eta + coefficient;
  }
  return weft_erfcx(root) * (0.5 / shape.weight) + sign * unit * sum;
}

// For a positive and finite shape and x.
static inline weft_gamma_tail weft_gamma_tail_at(weft_gamma_shape shape, double x) {
  weft_gamma_tail tail;
  double a = shape.a, power = 0;
  bool is_large = a >= WEFT_GAMMA_LARGE;
  if (is_large) {
    tail.exponent = -weft_deviance_part(a, x);
  } else {
    power = a * log(x) - shape.log_factorial;
    tail.exponent = power - x;
  }

  tail.is_lower = x < fmax(a, clamp(2 * a, 2.0, 8.0));
  if (is_large & (x > 0.3 * a) & (x < 2.3 * a)) {
    tail.ratio = weft_gamma_temme(shape, x, -tail.exponent);
  } else if (!tail.is_lower) {
    tail.ratio = weft_gamma_fraction(a, x);
  } else if ((a < 0.5) & (power > -0.5)) {
    tail.ratio = weft_gamma_complement(a, x, power);
    tail.is_lower = 0;
  } else {
    tail.ratio = weft_gamma_series(a, x);
  }
  return tail;
}

static inline double weft_gamma_log_tail(weft_gamma_shape shape, weft_gamma_tail tail) {
  double factor = shape.weight * tail.ratio;
  // A tiny shape and a huge x make the product underflow.
  return tail.exponent + (factor >= DBL_MIN ? log(factor) : log(shape.weight) + log(tail.ratio));
}
