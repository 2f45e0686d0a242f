#include "rules/formula.h"

#include "support/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 5, MOST_STEPS = 12 };

#define MPFR(name)                                                                                           \
  { #name, mpfr_##name }

static const struct {
  const char *name;
  int (*compute)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
} unary[] = {MPFR(acos),
             MPFR(acosh),
             MPFR(asin),
             MPFR(asinh),
             MPFR(atan),
             MPFR(atanh),
             MPFR(cbrt),
             MPFR(cos),
             MPFR(cosh),
             MPFR(erf),
             MPFR(erfc),
             MPFR(exp),
             MPFR(exp2),
             MPFR(exp10),
             MPFR(expm1),
             MPFR(log),
             MPFR(log2),
             MPFR(log10),
             MPFR(log1p),
             MPFR(sin),
             MPFR(sinh),
             MPFR(sqrt),
             MPFR(tan),
             MPFR(tanh),
             MPFR(digamma),
             {"fabs", mpfr_abs},
             {"floor", mpfr_rint_floor},
             {"trunc", mpfr_rint_trunc},
             {"tgamma", mpfr_gamma}};

// Arguments are x, y and z.
static const char *const definitions[][2] = {
    {"pi", "acos(-1)"},
    {"pow", "x^y"},
    {"powr", "x^y"},
    {"pown", "x^y"},
    {"weft_r_power", "x^y"},
    {"rootn", "x < 0 ? -(-x)^(1/y) : x^(1/y)"},
    {"rsqrt", "1/sqrt(x)"},
    {"hypot", "sqrt(x*x + y*y)"},
    {"atan2", "2*atan(x/(hypot(x, y) + y))"},
    {"fma", "x*y + z"},
    {"fmin", "x < y ? x : y"},
    {"fmax", "x < y ? y : x"},
    {"clamp", "fmin(fmax(x, y), z)"},
    {"fdim", "fmax(x - y, 0)"},
    {"maxmag", "fabs(x) < fabs(y) ? y : x"},
    {"copysign", "y < 0 ? -fabs(x) : fabs(x)"},
    {"mix", "x + (y - x)*z"},
    {"smoothstep", "3*((z - x)/(y - x))^2 - 2*((z - x)/(y - x))^3"},
    {"degrees", "x*180/pi()"},
    {"round", "floor(x + 0.5)"},
    {"fmod", "x - y*trunc(x/y)"},
    {"remainder", "x - y*round(x/y)"},
    {"weft_r_modulo", "x - y*floor(x/y)"},
    {"weft_r_log", "log(x)/log(y)"},
    {"ldexp", "x*2^y"},
    {"nextafter", "x"},
    {"fraction_of", "x - floor(x)"},
    {"part_of", "x - trunc(x)"},
    {"mantissa_of", "x/2^(floor(log2(fabs(x))) + 1)"},
    {"choice_of", "0 < x ? y : 1 - y"},
    {"length_of", "hypot(hypot(x, y), z)"},
    {"direction_of", "x/length_of(x, y, z)"},
    {"sinpi", "sin(pi()*x)"},
    {"cospi", "cos(pi()*x)"},
    {"tanpi", "tan(pi()*x)"},
    {"weft_r_tanpi", "tanpi(x)"},
    {"asinpi", "asin(x)/pi()"},
    {"gammafn", "tgamma(x)"},
    {"weft_r_gamma", "tgamma(x)"},
    {"lgamma", "log(fabs(tgamma(x)))"},
    {"lgammafn", "lgamma(x)"},
    {"trigamma", "(digamma(x + 2^-60) - digamma(x - 2^-60))*2^59"},
    {"betafn", "tgamma(x)*tgamma(y)/tgamma(x + y)"},
    {"lbeta", "log(betafn(x, y))"},
    {"choose", "y < 1 ? 1 : x/y*choose(x - 1, y - 1)"},
    {"lchoose", "log(fabs(choose(x, y)))"},
    {"log1pexp", "log1p(exp(x))"},
    {"lower_gamma", "x^y*exp(-x)/tgamma(y + 1)*series(x, y + 1)"},
    {"lower_beta",
     "0.5 < x ? 1 - lower_beta(1 - x, z, y) : x^y*(1 - x)^z/y/betafn(y, z)*series(x, y + 1, y + z)"},
};

// The variate is x, and the parameters are y and z. An upper tail that is NULL is 1 less the lower.
static const struct family {
  const char *name, *density, *lower, *upper;
} families[] = {
    {"norm", "exp(-((x - y)/z)^2/2)/z/sqrt(2*pi())", "erfc((y - x)/z/sqrt(2))/2", "pnorm(y, x, z, 1, 0)"},
    {"lnorm", "dnorm(log(x), y, z, 0)/x", "pnorm(log(x), y, z, 1, 0)", "pnorm(log(x), y, z, 0, 0)"},
    {"unif", "1/(z - y)", "clamp((x - y)/(z - y), 0, 1)", NULL},
    {"exp", "exp(-x/y)/y", "-expm1(-x/y)", "exp(-x/y)"},
    {"gamma", "(x/z)^(y - 1)*exp(-x/z)/z/tgamma(y)", "lower_gamma(x/z, y)", NULL},
    {"chisq", "dgamma(x, y/2, 2, 0)", "lower_gamma(x/2, y/2)", NULL},
    {"beta", "x^(y - 1)*(1 - x)^(z - 1)/betafn(y, z)", "lower_beta(x, y, z)", "lower_beta(1 - x, z, y)"},
    {"t", "(1 + x*x/y)^(-(y + 1)/2)/sqrt(y)/betafn(y/2, 0.5)",
     "0 < x ? 1 - pt(-x, y, 1, 0) : lower_beta(y/(y + x*x), y/2, 0.5)/2", "pt(-x, y, 1, 0)"},
    {"f", "(y/z)^(y/2)*x^(y/2 - 1)*(1 + y/z*x)^(-(y + z)/2)/betafn(y/2, z/2)",
     "lower_beta(x*y/(x*y + z), y/2, z/2)", NULL},
    {"cauchy", "1/(1 + ((x - y)/z)^2)/z/pi()", "0.5 + atan((x - y)/z)/pi()", NULL},
    {"logis", "0.25/cosh((x - y)/z/2)^2/z", "1/(1 + exp((y - x)/z))", "plogis(y, x, z, 1, 0)"},
    {"weibull", "y/z*(x/z)^(y - 1)*exp(-(x/z)^y)", "-expm1(-(x/z)^y)", "exp(-(x/z)^y)"},
    {"binom", "choose(y, x)*z^x*(1 - z)^(y - x)", "x < y ? lower_beta(1 - z, y - x, x + 1) : 1",
     "x < y ? lower_beta(z, x + 1, y - x) : 0"},
    {"pois", "y^x*exp(-y)/tgamma(x + 1)", "1 - lower_gamma(y, x + 1)", "lower_gamma(y, x + 1)"},
    {"geom", "y*(1 - y)^x", "1 - (1 - y)^(x + 1)", "(1 - y)^(x + 1)"},
    {"nbinom", "choose(x + y - 1, x)*z^y*(1 - z)^x", "lower_beta(z, y, x + 1)",
     "lower_beta(1 - z, x + 1, y)"},
    {"nbinom_mu", "dnbinom(x, y, y/(y + z), 0)", "pnbinom(x, y, y/(y + z), 1, 0)",
     "pnbinom(x, y, y/(y + z), 0, 0)"},
};

static big applied(const char *formula, const big *arguments) {
  return formula_value(formula, &(formula_scope){"xyz", arguments, 0});
}

static bool is_true(big x) { return big_double(x) != 0; }

// The sum over n of x^n / (y)_n, each times (z)_n if there is a z.
static big series(const big *a, int count) {
  big sum = big_of(1), term = sum;
  for (int n = 0; mpfr_regular_p(big_mpfr(&term)) && mpfr_get_exp(term.head) > -big_bits(); n++) {
    term = DIV(MUL(term, a[0]), ADD(a[1], n));
    if (count == 3) term = MUL(term, ADD(a[2], n));
    sum = ADD(sum, term);
  }
  return sum;
}

static big tail(const struct family *family, const big *a, int count) {
  bool is_lower = is_true(a[count - 2]);
  big p = applied(is_lower || !family->upper ? family->lower : family->upper, a);
  if (!is_lower && !family->upper) p = SUB(1, p);
  return is_true(a[count - 1]) ? FN(log, p) : p;
}

// By the secant method.
static big quantile(const struct family *family, big *a, int count, double guess) {
  big p = a[0], before = big_of(guess ? guess * (1 - 0x1p-50) : 0x1p-50);
  a[0] = before;
  big miss_before = SUB(tail(family, a, count), p);
  a[0] = big_of(guess);
  for (int step = 0; step < MOST_STEPS; step++) {
    big miss = SUB(tail(family, a, count), p), change = SUB(miss, miss_before);
    if (!is_true(DIV(change, p))) break;
    big move = DIV(MUL(miss, SUB(a[0], before)), change);
    before = a[0];
    miss_before = miss;
    a[0] = SUB(a[0], move);
    if (!LESS(MUL(FN(abs, a[0]), 0x1p-230), FN(abs, move))) break;
  }
  return a[0];
}

static big call(const char *name, big *a, int count, double guess) {
  for (size_t k = 0; k < COUNT_OF(unary); k++)
    if (strcmp(unary[k].name, name) == 0) return big_unary(unary[k].compute, a[0]);
  for (size_t k = 0; k < COUNT_OF(definitions); k++)
    if (strcmp(definitions[k][0], name) == 0) return applied(definitions[k][1], a);
  if (strcmp(name, "series") == 0) return series(a, count);
  for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
    if (count < 3 || strcmp(family->name, name + 1) != 0) continue;
    if (name[0] == 'p') return tail(family, a, count);
    if (name[0] == 'q') return quantile(family, a, count, guess);
    big density = applied(family->density, a);
    return is_true(a[count - 1]) ? FN(log, density) : density;
  }
  fail_msg("`%s` has no definition", name);
  return a[0];
}

typedef struct {
  const char *next;
  const formula_scope *scope;
  int skipping; // The depth of choices that were not taken, where nothing is called.
} reader;

static bool accept(reader *r, char c) {
  r->next += strspn(r->next, " ");
  if (*r->next != c) return false;
  r->next++;
  return true;
}

static big choice(reader *r);

// primary: ( choice ) | number | variable | name ( arguments )
static big primary(reader *r) {
  if (accept(r, '(')) {
    big value = choice(r);
    assert_true(accept(r, ')'));
    return value;
  }
  char *end = NULL, name[32] = {0};
  if (isdigit(*r->next)) {
    double number = strtod(r->next, &end);
    r->next = end;
    return big_of(number);
  }
  for (size_t length = 0; isalnum(*r->next) || *r->next == '_';) name[length++] = *r->next++;
  if (!accept(r, '(')) return r->scope->values[strchr(r->scope->names, name[0]) - r->scope->names];
  big arguments[MOST_ARGUMENTS] = {big_of(0)};
  int count = 0;
  for (; !accept(r, ')'); accept(r, ',')) arguments[count++] = choice(r);
  return r->skipping ? arguments[0] : call(name, arguments, count, r->scope->guess);
}

// factor: - factor | primary [^ factor]
static big factor(reader *r) {
  if (accept(r, '-')) return FN(neg, factor(r));
  big base = primary(r);
  return accept(r, '^') ? big_binary(mpfr_pow, base, factor(r)) : base;
}

static big term(reader *r) {
  big value = factor(r);
  while (accept(r, '*') || accept(r, '/')) {
    bool is_product = r->next[-1] == '*';
    value = big_binary(is_product ? mpfr_mul : mpfr_div, value, factor(r));
  }
  return value;
}

static big sum(reader *r) {
  big value = term(r);
  while (accept(r, '+') || accept(r, '-')) {
    bool is_sum = r->next[-1] == '+';
    value = big_binary(is_sum ? mpfr_add : mpfr_sub, value, term(r));
  }
  return value;
}

static big arm(reader *r, bool is_taken) {
  r->skipping += !is_taken;
  big value = choice(r);
  r->skipping -= !is_taken;
  return value;
}

// choice: sum [< sum ? choice : choice]
static big choice(reader *r) {
  big left = sum(r);
  if (!accept(r, '<')) return left;
  bool holds = big_is_less(left, sum(r));
  assert_true(accept(r, '?'));
  big first = arm(r, holds);
  assert_true(accept(r, ':'));
  big second = arm(r, !holds);
  return holds ? first : second;
}

big formula_value(const char *formula, const formula_scope *scope) {
  reader r = {formula, scope, 0};
  big value = choice(&r);
  assert_string_equal(r.next, "");
  return value;
}
