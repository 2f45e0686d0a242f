// MPFR's numbers as plain values, so that a reference reads like its formula.
#ifndef WEFT_TESTS_STATS_BIG_H
#define WEFT_TESTS_STATS_BIG_H

#include <stdbool.h>

#include <mpfr.h>

enum { BIG_MOST_BITS = 1280 };

typedef struct {
  mpfr_t head;
  mp_limb_t limbs[BIG_MOST_BITS / GMP_NUMB_BITS];
} big;

// The precision of the numbers that are made from now on.
void big_set_bits(int bits);
int big_bits(void);

big big_of(double x);
big big_pi(void);
double big_double(big x);
// For MPFR's own functions, as an argument or a result. It holds until x moves.
mpfr_ptr big_mpfr(big *x);

big big_unary(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), big x);
big big_binary(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), big x, big y);

// These take doubles and ints too.
#define BIG(x) _Generic(x, big : big_same, default : big_of)(x)
#define FN(name, x) big_unary(mpfr_##name, BIG(x))
#define ADD(x, y) big_binary(mpfr_add, BIG(x), BIG(y))
#define SUB(x, y) big_binary(mpfr_sub, BIG(x), BIG(y))
#define MUL(x, y) big_binary(mpfr_mul, BIG(x), BIG(y))
#define DIV(x, y) big_binary(mpfr_div, BIG(x), BIG(y))
#define LESS(x, y) big_is_less(BIG(x), BIG(y))
big big_same(big x);
bool big_is_less(big x, big y);

// log |gamma(x)|.
big big_lgamma(big x);
big big_lbeta(big a, big b);
// log(1 - exp(x)).
big big_log1mexp(big x);

#endif
