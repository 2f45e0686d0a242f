#include "stats/big.h"

static int precision = BIG_MOST_BITS;

void big_set_bits(int bits) { precision = bits < BIG_MOST_BITS ? bits : BIG_MOST_BITS; }
int big_bits(void) { return precision; }

mpfr_ptr big_mpfr(big *x) {
  mpfr_custom_move(x->head, x->limbs);
  return x->head;
}

static void initialise(big *x) { (mpfr_custom_init_set)(x->head, MPFR_NAN_KIND, 0, precision, x->limbs); }

big big_of(double x) {
  big result;
  initialise(&result);
  mpfr_set_d(result.head, x, MPFR_RNDN);
  return result;
}

big big_pi(void) {
  big result;
  initialise(&result);
  mpfr_const_pi(result.head, MPFR_RNDN);
  return result;
}

big big_unary(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), big x) {
  big result;
  initialise(&result);
  f(result.head, big_mpfr(&x), MPFR_RNDN);
  return result;
}

big big_binary(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), big x, big y) {
  big result;
  initialise(&result);
  f(result.head, big_mpfr(&x), big_mpfr(&y), MPFR_RNDN);
  return result;
}

big big_same(big x) { return x; }
double big_double(big x) { return mpfr_get_d(big_mpfr(&x), MPFR_RNDN); }
bool big_is_less(big x, big y) { return mpfr_less_p(big_mpfr(&x), big_mpfr(&y)); }

static int log_of_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

big big_lgamma(big x) { return big_unary(log_of_gamma, x); }
big big_lbeta(big a, big b) { return SUB(ADD(big_lgamma(a), big_lgamma(b)), big_lgamma(ADD(a, b))); }

big big_log1mexp(big x) {
  if (LESS(x, -1)) return FN(log1p, FN(neg, FN(exp, x)));
  return FN(log, FN(neg, FN(expm1, x)));
}
