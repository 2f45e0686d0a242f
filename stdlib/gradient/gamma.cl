// The derivatives of the gamma function and its relatives.
#include "product.h"

// The sum of (x + k)^-s over whole k from 0, for x >= 0, by Euler and Maclaurin's formula. For s = 1, where
// it diverges, -digamma(x).
static T hurwitz_zeta(T x, int s) {
  T sum = 0;
  for (; x < 12 + 2 * s; x++) sum += pown(x, -s);
  T t = 1 / x, power = pown(x, -s), series = 0;
  // The ratios of consecutive Bernoulli numbers over their factorials, from the innermost term.
#define TERM(k, ratio) series = (T)(ratio) * ((s + 2 * k - 1) * t) * ((s + 2 * k) * t) * (1 + series)
  TERM(6, -35.0 / 1382);
  TERM(5, -691.0 / 27300);
  TERM(4, -5.0 / 198);
  TERM(3, -1.0 / 40);
  TERM(2, -1.0 / 42);
  TERM(1, -1.0 / 60);
  return sum + (s == 1 ? -log(x) : pown(x, 1 - s) / (s - 1)) + power * (0.5f + s * t * (1 + series) / 12);
}

// The same for any x but the poles. Below zero, it is the sum over all whole k less that over the negative.
T weft_zeta(T x, int s) {
  if (!(x <= 0)) return hurwitz_zeta(x, s);
  if (x == floor(x)) return NAN;
  T behind = hurwitz_zeta(ceil(x) - x, s) - hurwitz_zeta(1 - x, s);
  return hurwitz_zeta(x - floor(x), s) + (s & 1 ? -behind : behind);
}
T weft_zeta_in_x(T x, int s) { return -s * weft_zeta(x, s + 1); }

#if BITS == 32
// A device may have no doubles.
T lgamma_in_x(T x) { return -weft_zeta(x, 1); }
#else
#include "digamma.h"

T lgamma_in_x(T x) { return digamma(x); }
T digamma_in_x(T x) { return trigamma(x); }
T trigamma_in_x(T x) { return -2 * weft_zeta(x, 3); }

// trigamma(x) - 1 / x, for x > 0.
T weft_trigamma_rest(T x) {
  if (x < ASYMPTOTIC_FROM) return trigamma(x) - 1 / x;
  T t = 1 / x, square = t * t;
  return square *
         (0.5 + t * WEFT_POLY6(square, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730));
}
T weft_digamma_rest_in_x(T x) { return weft_trigamma_rest(x); }
T weft_trigamma_rest_in_x(T x) { return trigamma_in_x(x) + 1 / (x * x); }

T weft_log1pmx_in_x(T x) { return -x / (1 + x); }

T lbeta_in_a(T a, T b) { return -digamma_rise(a, b); }
T lbeta_in_b(T a, T b) { return -digamma_rise(b, a); }

// The sum of 1 / (n - j), over j from 0 to k - 1.
T lchoose_in_n(T n, T k) {
  k = rint(k);
  if (k <= 0) return 0;
  if (n < 0) return -digamma_rise(-n, k);
  return n > k - 1 ? digamma_rise(n - (k - 1), k) : digamma(n + 1) - digamma(n - (k - 1));
}

// Among its zeros, choose(n, k) is beta(n + 1, k - n) sin(pi (n - k + 1)) / pi.
T choose_in_n(T n, T k, T result) {
  k = rint(k);
  if (!((n > -0.5) & (n < k - 0.5))) return result * lchoose_in_n(n, k);
  T wave = cospi(n) + sinpi(n) * M_1_PI * (digamma(n + 1) - digamma(k - n));
  return betafn(n + 1, k - n) * (weft_is_odd(k) ? wave : -wave);
}
#endif

T tgamma_in_x(T x, T result) { return result * lgamma_in_x(x); }
