// The gamma function and its relatives, and the pieces from which densities are put together.
#pragma once
#include <weft/stats/polynomial.h>
#include <weft/stats/tails.h>

#define WEFT_LOG_SQRT_2PI 0.918938533204672741780

static inline bool weft_is_normal(double x) { return (x >= DBL_MIN) & (x <= DBL_MAX); }

// log(a / b), even where the quotient overflows or underflows.
static inline double weft_log_ratio(double a, double b) {
  double ratio = a / b, shift = 0;
  if (!weft_is_normal(ratio)) {
    shift = ratio < 1 ? -1100 * M_LN2 : 1100 * M_LN2;
    double moved = (a * (ratio < 1 ? 0x1p550 : 0x1p-550)) / (b * (ratio < 1 ? 0x1p-550 : 0x1p550));
    ratio = isnan(moved) ? ratio : moved; // A zero or an infinity stays as it is.
  }
  return log(ratio) + shift;
}

static inline double log1pexp(double x) { return (x > 0 ? x : 0) + log1p(exp(-fabs(x))); }

// (atanh(v) - v) / v^3, for z = v^2 <= 1/9. Error 2e-16.
static inline double weft_atanh_series(double z) {
  return WEFT_POLY10(z, 0.3333333333333333, 0.20000000000007406, 0.14285714283526726, 0.11111111361280965,
                     0.09090894598785178, 0.07692788144072507, 0.066570244469914, 0.0600096166067749,
                     0.04398323592402692, 0.08086121938672969);
}

// log(1 + x) - x.
static inline double weft_log1pmx(double x) {
  if ((x < -0.5) | (x > 1)) return x == INFINITY ? -x : log1p(x) - x;
  double v = x / (2 + x), z = v * v;
  return v * (2 * z * weft_atanh_series(z) - x);
}

// x log(x / m) + m - x, for x > 0 and m >= 0. The caller may know `excess`, x - m, better than m tells.
static inline double weft_deviance_of_excess(double x, double m, double excess) {
  double middle = x - 0.5 * excess;
  if (!(1.5 * fabs(excess) < middle)) return x * (weft_log_ratio(x, fabs(m)) - 1) + m;
  double v = 0.5 * excess / middle, z = v * v;
  return v * (excess + x * (2 * z * weft_atanh_series(z)));
}

// Loader's (2000) bd0, for finite x >= 0 and m >= 0.
static inline double weft_deviance_part(double x, double m) {
  return (x == 0) | (m == INFINITY) ? m : weft_deviance_of_excess(x, m, x - m);
}

// lgamma(1 + a), for a in [-1/2, 3/2], with its two zeros taken out of the fit. Error 1e-16.
static inline double weft_lgamma1p_near(double a) {
  double u = a + 0.5;
  return a * (a - 1) *
         (WEFT_POLY9(u, 0.7631532572329335, 4.503196167218355, 10.294275078112895, 11.547024023365122,
                     6.652818623822426, 1.8860071403755019, 0.2298847528736265, 0.008688903077533693,
                     2.253417640833293e-05) /
          WEFT_POLY9(u, 1.0, 6.66463011776589, 17.63933013695386, 23.709347554633425, 17.21684542156453,
                     6.664962315210193, 1.2763924334737808, 0.10254623360145274, 0.0023277756482897585));
}

// lgamma(1 + a), precise for small a too.
static inline double weft_lgamma1p(double a) {
  return fabs(a - 0.5) <= 1 ? weft_lgamma1p_near(a) : lgamma(1 + a);
}

// weft_stirling_error(), for n >= 1. Error 1e-16.
static inline double weft_stirling_rest(double n) {
  double t = 1 / n;
  return t * (WEFT_POLY9(t, 0.08333333333333334, 0.4395178826468986, 1.2855936263206131, 2.1455393072973044,
                         2.2051837444624427, 1.2774932215988604, 0.35835317439993025, 0.019605260484849497,
                         -3.3090398219988875e-05) /
              WEFT_POLY9(t, 1.0, 5.2742145917628545, 15.46045684916852, 25.922278841437638, 26.96802965737835,
                         16.14376460355478, 5.0590644487703225, 0.5642648938605528, 0.01114664642083643));
}

// log(n!) - log(sqrt(2 pi n) (n / e)^n), for real n > 0.
static inline double weft_stirling_error(double n) {
  if (n < 1) return weft_lgamma1p_near(n) - (n + 0.5) * log(n) + (n - WEFT_LOG_SQRT_2PI);
  return weft_stirling_rest(n);
}

static inline bool weft_is_gamma_pole(double x) { return (x <= 0) & (x == rint(x)); }

static inline double lgammafn(double x) { return isnan(x) ? x : lgamma(x); }

static inline double gammafn(double x) {
  double result = weft_is_gamma_pole(x) ? NAN : tgamma(x);
  return isnan(x) ? x : result;
}

// From 1 up, log(y / root) plus a fit in 1 / y that vanishes at the root too. Error 6e-17. Below, recurrence
// and reflection.
static inline double digamma(double x) {
  double y = x < 0 ? 1 - x : x < 1 ? 1 + x : x, t = 1 / y;
  double excess = (y - 1.4616321449683622) - 9.549995429965697e-17;
  double result =
      log1p(excess * (1 / 1.4616321449683622)) +
      excess * t *
          (WEFT_POLY9(t, 0.379553718839518, 2.225354330501598, 7.235715161585574, 13.982607079656395,
                      17.407425922821023, 13.489035495406705, 6.171226154972261, 1.3790580634824825,
                      0.086454947018087) /
           WEFT_POLY9(t, 1.0, 5.7187857912182505, 18.247198284070667, 34.26871398371139, 41.14469357672023,
                      30.104299071328295, 12.614814652454166, 2.403406921034267, 0.1292196118689682));
  if (x < 1) result -= x < 0 ? M_PI / tanpi(x) : 1 / x;
  return weft_is_gamma_pole(x) ? NAN : x <= DBL_MAX ? result : x;
}

// From 1 up, a fit in 1 / y. Error 5e-17. Below, recurrence and reflection.
static inline double trigamma(double x) {
  double t = 1 / (x < 0 ? 1 - x : x < 1 ? 1 + x : x);
  double result =
      t * (WEFT_POLY9(t, 1.0, 8.76914755706265, 37.58527189970176, 97.08010561614324, 161.95497127542308,
                      177.06245341892807, 124.68557121530023, 53.432480420282495, 11.536936282096153) /
           WEFT_POLY9(t, 1.0, 8.26914755706267, 33.28403145449896, 79.05989862979871, 116.91101669997387,
                      105.70593402287567, 53.43308477025485, 11.536827261535613, 9.468642728864762e-06));
  if (x < 1) {
    double pole = x < 0 ? M_PI / sinpi(x) : 1 / x;
    result = pole * pole + (x < 0 ? -result : result);
  }
  return isnan(x) ? x : weft_is_gamma_pole(x) ? INFINITY : result;
}

// For larger arguments, the leading terms of three Stirling's formulas are cancelled beforehand.
static inline double lbeta(double a, double b) {
  double small = a < b ? a : b, large = a < b ? b : a;
  if (isnan(a) | isnan(b)) return a + b;
  if (small <= 0) return small == 0 ? INFINITY : NAN;
  if (large == INFINITY) return -INFINITY;
  if (large < 8) return lgamma(small) + (lgamma(large) - lgamma(a + b));
  double growth = log1p(small / large);
  double errors = weft_stirling_error(small) + (weft_stirling_rest(large) - weft_stirling_rest(a + b));
  return (small - 0.5) * (weft_log_ratio(small, large) - growth) - large * growth +
         (errors + WEFT_LOG_SQRT_2PI - 0.5 * log(large));
}

// R's beta(). Programs have too many variables of that name.
static inline double betafn(double a, double b) { return exp(lbeta(a, b)); }

// A top that is not negative, and gives the same size: choose(-n, k) = +-choose(n + k - 1, k).
static inline double weft_choose_top(double n, double k) {
  double top = n < 0 ? (k - 1) - n : n;
  return weft_is_whole(top) ? rint(top) : top;
}

// The logarithm of the absolute value. k is rounded.
static inline double lchoose(double n, double k) {
  if (isnan(n) | isnan(k)) return n + k;
  k = rint(k);
  if (k < 2) return k < 0 ? -INFINITY : k == 0 ? 0 : log(fabs(n));
  double top = weft_choose_top(n, k), rest = top - k;
  if (rest == 0) return 0;
  // Past the top, 1 / gamma(rest + 1) is reflected. The sine is 0 for a whole number.
  bool is_past = rest <= -1;
  double next = (n < 0) & (top != rint(top)) ? -n : rest + 1; // The top has lost digits of a small n.
  double log_beta = lbeta(is_past ? top + 1 : k + 1, is_past ? -rest : next);
  if (is_past) return log_beta + log(fabs(sinpi(top)) * M_1_PI);
  return -log1p(top) - log_beta;
}

static inline bool weft_is_odd(double whole) { return 2 * floor(0.5 * whole) != whole; }

// Every whole result below 2^53 has a product of fewer than 30 factors.
static inline double choose(double n, double k) {
  if (isnan(n) | isnan(k)) return n + k;
  k = rint(k);
  bool is_whole = weft_is_whole(n);
  double top = is_whole ? weft_choose_top(n, k) : n, count = is_whole & (top - k < k) ? top - k : k;
  if (count < 0) return 0;
  if (k == 0) return 1;
  double result = 1;
  if (count < 30) {
    for (double j = 1; j <= count; j++) {
      // A quotient and a remainder keep whole numbers exact, with no step larger than its result.
      double factor = is_whole ? top - count + j : top - (j - 1), share = floor(result / j);
      bool is_exact = is_whole & (result * factor < 0x1p60);
      result = is_exact ? share * factor + (result - share * j) * factor / j : result * (factor / j);
    }
    return is_whole & (n < 0) & weft_is_odd(k) ? -result : result;
  }
  result = exp(lchoose(n, k));
  double negative_factors = n < 0 ? k : is_whole ? 0 : fmax(k - 1 - floor(n), 0.0);
  return weft_is_odd(negative_factors) ? -result : result;
}
