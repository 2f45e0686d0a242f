// The distributions that rest on the incomplete beta function, against MPFR. accuracy.h has the settings.
#include "base/error.h"
#include "stats/accuracy.h"

#include <math.h>

// ---- Tails, as logarithms ----

// The incomplete beta function's fraction 1 + d1 / (1 + d2 / ...), term by term as it stands, by Lentz's
// method.
static big plain_fraction(big x, big a, big b) {
  big value = big_of(1), c = value, d = big_of(0);
  for (int j = 1, settled = 0; settled < 2; j++) {
    if (j > 1000000) return big_of(NAN);
    int m = j / 2;
    big top = j % 2 ? MUL(SUB(-m, a), ADD(ADD(a, b), m)) : MUL(m, SUB(b, m));
    big term = DIV(MUL(top, x), MUL(ADD(a, j - 1), ADD(a, j)));
    d = DIV(1, ADD(1, MUL(term, d)));
    c = ADD(1, DIV(term, c));
    big change = MUL(c, d);
    value = MUL(value, change);
    settled = LESS(FN(abs, SUB(change, 1)), 0x1p-140) ? settled + 1 : 0;
  }
  return value;
}

// The tail of a beta variable at u / (u + v).
static big beta_tail(big u, big v, big a, big b, bool lower_tail) {
  if (!LESS(0, u) || !LESS(0, v)) return big_of(LESS(0, u) == lower_tail ? 0 : -INFINITY);
  if (LESS(MUL(v, ADD(a, 1)), MUL(u, ADD(b, 1)))) return beta_tail(v, u, b, a, !lower_tail);
  big powers = ADD(MUL(a, FN(log1p, DIV(v, u))), MUL(b, FN(log1p, DIV(u, v))));
  big fraction = plain_fraction(DIV(u, ADD(u, v)), a, b);
  big lower = FN(neg, ADD(ADD(powers, big_lbeta(a, b)), FN(log, MUL(a, fraction))));
  return lower_tail ? lower : big_log1mexp(lower);
}

static big pbeta(const big *a, bool lower_tail) {
  return beta_tail(a[0], SUB(1, a[0]), a[1], a[2], lower_tail);
}

static big pt(const big *a, bool lower_tail) {
  big both = beta_tail(a[1], FN(sqr, a[0]), DIV(a[1], 2), big_of(0.5), true);
  big outer = SUB(both, FN(log, 2));
  return LESS(a[0], 0) == lower_tail ? outer : big_log1mexp(outer);
}

static big pf(const big *a, bool lower_tail) {
  return beta_tail(MUL(a[0], a[1]), a[2], DIV(a[1], 2), DIV(a[2], 2), lower_tail);
}

static big pbinom(const big *a, bool lower_tail) {
  if (!LESS(a[0], a[1])) return big_of(lower_tail ? 0 : -INFINITY);
  return beta_tail(SUB(1, a[2]), a[2], SUB(a[1], a[0]), ADD(a[0], 1), lower_tail);
}

static big pnbinom(const big *a, bool lower_tail) {
  return beta_tail(a[2], SUB(1, a[2]), a[1], ADD(a[0], 1), lower_tail);
}

static big pnbinom_mu(const big *a, bool lower_tail) {
  return beta_tail(a[1], a[2], a[1], ADD(a[0], 1), lower_tail);
}

// ---- Points ----

// Only one of a pair may be huge: the reference's work grows with the smaller.
static double draw_any_shape(void) {
  if (draw_chance(0.9)) return draw_shape();
  return draw_chance(0.7) ? draw_size(1e-12, 1e20) : draw_size(1e20, 1e300);
}

static void draw_shapes(double *a) {
  int either = draw_chance(0.5);
  a[1 + either] = draw_shape();
  a[2 - either] = draw_any_shape();
}

// The odds of a beta variable: where it has its weight, where the methods meet, or anywhere.
static double draw_odds(double a, double b) {
  if (draw_chance(0.1)) return draw_size(1e-300, 1e300);
  if (draw_chance(0.2)) return (a + 2) / (b + 2) * draw_size(0.5, 2);
  return a / b * exp(draw_deviation() * fmin(sqrt(1 / a + 1 / b), 3));
}

static double within(double x, double low, double high) { return fmin(fmax(x, low), high); }

static void beta_point(double *a) {
  draw_shapes(a);
  a[0] = within(1 / (1 + 1 / draw_odds(a[1], a[2])), 0x1p-1070, 1 - 0x1p-53);
}

static void t_point(double *a) {
  a[1] = draw_any_shape();
  a[0] = draw_deviation() * (draw_chance(0.7)   ? 1
                             : draw_chance(0.5) ? draw_size(1e-6, 1e6)
                                                : draw_size(1e-300, 1e300));
}

static void f_point(double *a) {
  draw_shapes(a);
  a[0] = within(draw_odds(a[1] / 2, a[2] / 2) / a[1] * a[2], 1e-305, 1e305);
}

static double draw_count(double mean, double variance) {
  double count = draw_chance(0.15) ? draw_size(0.5, 1e7) : mean + draw_deviation() * sqrt(variance + 0.1);
  return floor(within(fabs(count), 0, 1e300));
}

static void binomial_point(double *a) {
  a[1] = ceil(draw_size(0.5, 1e7));
  a[2] = draw_probability();
  if (draw_chance(0.1)) {
    a[1] = ceil(draw_size(1e7, 1e18));
    a[2] = draw_shape() / a[1];
  }
  a[0] = fmin(draw_count(a[1] * a[2], a[1] * a[2] * (1 - a[2])), a[1] - 1);
}

static void negative_binomial_point(double *a) {
  a[1] = draw_shape();
  a[2] = draw_probability();
  double mean = a[1] * (1 - a[2]) / a[2];
  a[0] = draw_count(mean, mean / a[2]);
}

static void mean_point(double *a) {
  a[1] = draw_any_shape();
  a[2] = draw_shape();
  a[0] = draw_count(a[2], a[2] + a[2] * a[2] / a[1]);
}

// qbeta() holds nearly all the code, so it stands for the rest on the devices that compile.
static const stats_function functions[] = {
    {"pbeta", STATS_TAIL, 3, pbeta, beta_point, 0, true},
    {"qbeta", STATS_QUANTILE, 3, pbeta, beta_point, 0, false},
    {"pt", STATS_TAIL, 2, pt, t_point, 0, true},
    {"qt", STATS_QUANTILE, 2, pt, t_point, 0, true},
    {"pf", STATS_TAIL, 3, pf, f_point, 0, true},
    {"qf", STATS_QUANTILE, 3, pf, f_point, 0, true},
    {"pbinom", STATS_TAIL, 3, pbinom, binomial_point, 3, true},
    {"qbinom", STATS_COUNT_QUANTILE, 3, pbinom, binomial_point, 3, true},
    {"pnbinom", STATS_TAIL, 3, pnbinom, negative_binomial_point, 1, true},
    {"qnbinom", STATS_COUNT_QUANTILE, 3, pnbinom, negative_binomial_point, 1, true},
    {"pnbinom_mu", STATS_TAIL, 3, pnbinom_mu, mean_point, 1, true},
    {"qnbinom_mu", STATS_COUNT_QUANTILE, 3, pnbinom_mu, mean_point, 1, true},
};

int main(void) { return test_accuracy(functions, COUNT_OF(functions), 72, 4000); }
