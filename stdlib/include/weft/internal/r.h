// R's rules for single numbers, for the kernels that weft translates from R. Integers and logicals are ints.
//
// The caller deals with missing integers, and with warnings: it knows which values can be missing.
#ifndef WEFT_INTERNAL_R_H
#define WEFT_INTERNAL_R_H

// R's NA is the NaN whose low word is 1954.
static inline bool weft_r_is_nan(double x) { return (x != x) & ((uint)as_ulong(x) != 1954); }

// Whether R takes it for no whole number. False for NaN and the infinities.
static inline bool weft_r_is_fraction(double x) { return fabs(x - rint(x)) > 1e-9 * fmax(1.0, fabs(x)); }

// Unlike fmin() and fmax(), they keep a NaN. Like them, they share the derivative at a tie.
static inline double weft_r_min(double x, double y) { return (y < x) | (y != y) ? y : x; }
static inline double weft_r_max(double x, double y) { return (y > x) | (y != y) ? y : x; }

// Whether a sum, which wrapped, is outside R's integers.
static inline bool weft_r_sum_overflows(int x, int y, int sum) {
  return (((x ^ sum) & (y ^ sum)) < 0) | (sum == INT_MIN);
}

// y is not zero.
static inline int weft_r_modulo_int(int x, int y) {
  int rest = x % y;
  return (rest != 0) & ((rest ^ y) < 0) ? rest + y : rest;
}

static inline int weft_r_quotient_int(int x, int y) {
  int quotient = x / y;
  return quotient - ((quotient * y != x) & ((x ^ y) < 0));
}

static inline bool weft_r_signs_differ(double x, double y) {
  return ((x < 0) & (y > 0)) | ((x > 0) & (y < 0));
}

// The remainder is exact before its sign is put right.
static inline double weft_r_modulo(double x, double y) {
  double ratio = x / y, rest = fma(-trunc(ratio), y, x);
  if (!((fabs(ratio) < 0x1p53) & (fabs(y) < INFINITY))) rest = fmod(x, y);
  // R lets a negligible remainder vanish, unless y is huge.
  double wrapped = (fabs(rest) <= 0x1p-65 * fabs(y)) & (fabs(y) <= 0x1p63) ? 0 : rest + y;
  return weft_r_signs_differ(rest, y) ? wrapped : rest + 0.0;
}

// The ratio may have been rounded up to a whole number, which the remainder's sign shows.
static inline double weft_r_quotient(double x, double y) {
  double whole = floor(x / y), rest = whole == 0 ? x : fma(-whole, y, x);
  return weft_r_signs_differ(rest, y) & (fabs(whole) <= 0x1p53) ? whole - 1 : whole + 0.0;
}

// Unlike C, R has no negative zero here, and no limits for negative bases. Adding zero also makes NA a quiet
// NaN, without which pow(1, NA) need not be 1.
static inline double weft_r_power(double x, double y) {
  double result = pow(x + 0.0, y + 0.0);
  if (x < 0) {
    bool is_endless = x == -INFINITY;
    if ((fabs(y) == INFINITY) | (is_endless & (y != floor(y)))) result = NAN;
    if (is_endless) result += 0.0;
  }
  // A GPU's pow() may be an ulp off where the answer is exact, and R code tests 5^2 == 25 or indexes by 2^k.
  double size = fabs(result), base = fabs(x);
  bool is_exact = (base == 2) | (base == 0.5) | ((x == rint(x)) & (size < 0x1p53) & (size > 0x1p-53));
  if (is_exact & (y == rint(y)) & (fabs(y) < 1024)) {
    double product = 1, square = x + 0.0;
    for (int bits = (int)fabs(y); bits; bits >>= 1, square *= square) product *= bits & 1 ? square : 1;
    result = y < 0 ? 1 / product : product;
  }
  return y == 1 ? x + 0.0 : result;
}

static inline double weft_r_sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x; }

// Exact at powers of 10 and of 2.
static inline double weft_r_log(double x, double base) {
  return base == 10 ? log10(x) / log10(base) : base == 2 ? log2(x) / log2(base) : log(x) / log(base);
}

// Small factorials are exact, whoever wrote tgamma(). The ratio is 1, but has gamma's slope.
static inline double weft_r_gamma(double x) {
  double result = tgamma(x), whole = rint(x);
  if ((x == whole) & (x <= 23)) {
    double exact = 1;
    for (int k = 2; k < (int)whole; k++) exact *= k;
    result = x > 0 ? exact * (result / tgamma(whole)) : NAN;
  }
  return result;
}

static inline double weft_r_sinpi(double x) { return sinpi(x) + 0.0; }
static inline double weft_r_cospi(double x) { return cospi(x) + 0.0; }

// Exactly 1 at a quarter, and NaN at the poles.
static inline double weft_r_tanpi(double x) {
  double part = x - rint(x);
  return fabs(part) == 0.5 ? NAN : sinpi(part) / sinpi(0.5 - fabs(part));
}

// 10^n, for n from 0 to 511: exact up to 22. There is no loop, so that a constant n folds away.
static inline double weft_r_power_of_ten(int n) {
  double e32 = 1e16 * 1e16, e64 = e32 * e32, e128 = e64 * e64;
  return (n & 1 ? 1e1 : 1) * (n & 2 ? 1e2 : 1) * (n & 4 ? 1e4 : 1) * (n & 8 ? 1e8 : 1) * (n & 16 ? 1e16 : 1) *
         (n & 32 ? e32 : 1) * (n & 64 ? e64 : 1) * (n & 128 ? e128 : 1) * (n & 256 ? e128 * e128 : 1);
}

// The nearer of the two doubles that stand for x's neighbours with that many decimals, or else the even one.
static inline double weft_r_round(double x, double digits) {
  double size = fabs(x), places = floor(digits + 0.5);
  int n = (int)clamp(places, -308.0, 323.0), excess = max(n - 308, 0);
  double power = weft_r_power_of_ten(abs(n) - excess), scale = n < 0 ? 1 / power : power;
  double extra = weft_r_power_of_ten(excess), scaled = size * scale * extra, below = floor(scaled);
  double down = below / scale / extra, up = ceil(scaled) / scale / extra;
  double fall = size - down, rise = up - size;
  bool is_even = below == 2 * floor(0.5 * below);
  double result = copysign((fall < rise) | ((fall == rise) & is_even) ? down : up, x);

  // A number that has no more than 15 digits to give is left alone.
  int exponent = (int)(as_ulong(size) >> 52) - 1023;
  if (size < DBL_MIN) exponent = ilogb(size);
  if (n + (exponent + 0.5) * (M_LN2 / M_LN10) > 15) result = x;
  if (n == 0) result = rint(x);
  if (digits < -308) result = 0;
  if ((digits > 323) | !(size < INFINITY)) result = x;
  return digits != digits ? digits : result;
}

static inline double weft_r_signif(double x, double digits) {
  double size = fabs(x), wanted = round(digits);
  if (!((size > 0) & (size < INFINITY) & (wanted <= 22))) return digits != digits ? digits : x;
  int n = (int)fmax(wanted, 1) - 1 - (int)floor(log10(size)), excess = max(n - 308, 0);
  double power = weft_r_power_of_ten(abs(n) - excess), extra = weft_r_power_of_ten(excess);
  if (n > 0) return rint(x * power * extra) / power / extra;
  double result = rint(x / power) * power;
  return fabs(result) < INFINITY ? result : trunc(x / power) * power;
}

#endif
