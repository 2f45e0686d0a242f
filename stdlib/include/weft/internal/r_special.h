// The functions of R's that rest on <weft/stats.h>, for the kernels that weft translates from R.
#ifndef WEFT_INTERNAL_R_SPECIAL_H
#define WEFT_INTERNAL_R_SPECIAL_H

#include <weft/internal/r.h>
#include <weft/stats.h>

static inline double weft_r_beta(double a, double b) {
  if ((fmin(a, b) > 1e-100) & (a + b < 171)) return tgamma(a) / tgamma(a + b) * tgamma(b);
  return exp(lbeta(a, b));
}

// n (n - 1) ... (n - k + 1) / k!, for any n.
static inline double weft_r_choose(double n, double k) {
  if ((n != n) | (k != k)) return n + k;
  k = rint(k);
  bool is_whole = !weft_r_is_fraction(n);
  if (is_whole) n = rint(n);
  if (is_whole & (n >= 0) & (n - k < k)) k = n - k;
  if (k < 0) return 0;

  double result = 1;
  if (k < 30) {
    for (int j = 0; j < (int)k; j++) result *= (n - j) / (j + 1);
  } else {
    double negative_factors = fmax(k - fmax(floor(n) + 1, 0), 0);
    result = exp(lchoose(n, k));
    if (negative_factors != 2 * floor(0.5 * negative_factors)) result = -result;
  }
  return is_whole ? rint(result) : result;
}

#endif
