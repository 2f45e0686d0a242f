// Differences of digamma functions, in forms that keep their digits when the arguments are large.
#pragma once
#include <weft/stats/special.h>

#define ASYMPTOTIC_FROM 16

// digamma(x) - log(x), for x > 0.
double weft_digamma_rest(double x) {
  if (x < ASYMPTOTIC_FROM) return digamma(x) - log(x);
  double t = 1 / x, square = t * t;
  return -t * (0.5 + t * WEFT_POLY6(square, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132,
                                    -691.0 / 32760));
}

// digamma(x + rise) - digamma(x) - log(1 + rise / x)
double digamma_rest_rise(double x, double rise) { return weft_digamma_rest(x + rise) - weft_digamma_rest(x); }

// digamma(x + rise) - digamma(x), where both arguments are positive.
double digamma_rise(double x, double rise) { return digamma_rest_rise(x, rise) + log1p(rise / x); }

// log(ratio) - excess, where the caller knows both the ratio and `excess`, which is ratio - 1.
double log_less_excess(double ratio, double excess) {
  return excess > -0.5 ? weft_log1pmx(excess) : log(ratio) - excess;
}
