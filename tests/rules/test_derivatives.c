// Each derivative rule, to the second order, against differences in MPFR. derivatives.h has the notation.
// Compiling them takes minutes, so they run on `check` alone unless WEFT_TEST_WIDE=1.
#include "rules/derivatives.h"

#include <stdlib.h>

#define ASSERT_RULES(cases, real) assert_rules(*state, cases, COUNT_OF(cases), real)

static const rule_case builtins[] = {
    {"a * b - c / a + fma(a, b, c) * -c", "1.5 -2 0.25, 2 0 0"},
    {"a * b * c", "0 0 3, 0 2 3"},
    {"sqrt(a) + rsqrt(b) + cbrt(c)", "2 3 -5, 1e-6 1e6 1e-6"},
    {"fabs(a) * copysign(b, c)", "-2 3 -1, 2 -3 2"},
    {"fmin(a, b) * fmax(a, c)", "1 2 3, 3 2 1"},
    {"clamp(a, b, c) * a", "0 1 2, 1.5 1 2, 3 1 2"},
    {"floor(a) * round(b) * trunc(c) * a", "2.25 3.75 -1.5"},
    {"acos(a) + asin(b) + atan(c)", "0.3 -0.6 2, 0 0 0, 0.999 -0.999 -1e4"},
    {"acosh(a) + asinh(b) + atanh(c)", "1.5 -2 0.5, 1e6 0 0, 1.001 1e6 -0.999"},
    {"atan2(a, b)", "1.5 2, -3 -0.5, 0 2, 2 0"},
    {"hypot(a, b)", "3 -4, 0 2"},
    {"cos(a) + sin(b) + tan(c)", "0.7 2 -1.2, 0 0 0"},
    {"cospi(a) + sinpi(b) + tanpi(c)", "0.3 -1.2 0.7, 0 0 0, 0.5 0.5 2, 3 -3 0.25"},
    {"cosh(a) + sinh(b) + tanh(c)", "0.7 -2 1.2, 0 0 0"},
    {"tanh(a)", "15, -15"},
    {"erf(a) + erfc(b)", "0.5 -1.5, 0 0, 4 4"},
    {"exp(a) + exp2(b) + exp10(c)", "0.7 -2 1.2, 0 0 0"},
    {"log(a) + log2(b) + log10(c)", "0.7 2 1e5, 1 1 1"},
    {"expm1(a) + log1p(b)", "0.5 2, 0 0, -30 -0.999"},
    {"pow(a, b)", "2.5 1.5, 2 0, 2 1, 1 3, 0 3, 0.5 -2"},
    {"pow(a, B)", "0 0, 0 1, 0 2, -2 3, -2 -2, -2 0, 1e-10 1"},
    {"pow(A, b)", "0 0.5, 0 1"},
    {"powr(a, B)", "0 1, 2 0.5"},
    {"pown(a, 3) + pown(b, 1) + pown(c, -2)", "0 0 -2, -2 3 0.5"},
    {"rootn(a, 3) + rootn(b, 1) + rootn(c, -2)", "-8 0 2, 2 -3 0.5"},
    {"fmod(a, b) * remainder(a, c)", "7.5 2 2, -7.25 -3 3"},
    {"ldexp(a, 5) * mantissa_of(b) * nextafter(c, 9)", "3 -20 2, 0 0.3 0"},
    {"fraction_of(a) * part_of(b)", "2.25 -3.5, 0 2"},
    {"mix(a, b, c) + smoothstep(a, b, c) + degrees(a)", "1 4 2"},
    {"fdim(a, b) * maxmag(a, c) + asinpi(b)", "2 0.5 -3, 0.25 0.5 0"},
    {"length_of(a, b, c) + direction_of(a, b, c)", "1 -2 3, 0 0 2"},
    {"lgamma(a)", "0.01, 1, 2.5, 30, 1e5, -0.3, -7.6"},
    {"tgamma(a)", "0.01, 1, 2, 12.5, -2.5"},
};

static void builtins_of_doubles(void **state) { ASSERT_RULES(builtins, WEFT_F64); }

static void builtins_of_floats(void **state) { ASSERT_RULES(builtins, WEFT_F32); }

static void special_functions(void **state) {
  static const rule_case cases[] = {
      {"weft_r_power(a, b)", "2 3, 2 1, 5 0, 0.5 -2, 1 2, 0 3, 2.5 1.5"},
      {"weft_r_power(a, B)", "0 0, 0 1, 0 2, -2 3"},
      {"weft_r_gamma(a) + gammafn(b) + lgammafn(c)", "1 2 3, 5 -0.5 0.5"},
      {"weft_r_modulo(a, b)", "7.5 2, -7.5 2, 7.5 -2"},
      {"weft_r_log(a, b)", "3 10, 3 2, 3 5"},
      {"weft_r_tanpi(a)", "0, 0.25, 2.1"},
      {"digamma(a) + trigamma(b)", "0.1 0.1, 1 2, 40 40, -2.3 -2.3"},
      {"log1pexp(a)", "0, 3, -40, 40"},
      {"lbeta(a, b)", "1 1, 0.01 3, 20 30, 1e6 2"},
      {"betafn(a, b)", "2 3.5"},
      {"lchoose(a, B)", "5 2, 5 5, 5 0, 2.5 6, -3 4, 1e9 3"},
      {"choose(a, B)", "5 2, 5 0, 2 5, 0 1, 0 2, 3 4, 2.5 6, -3 3"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

static void densities(void **state) {
  static const rule_case cases[] = {
      {"dnorm(a, b, c, G)", "0.5 -1 2, 0 0 1, 30 0 1, 1e4 1 0.5"},
      {"dlnorm(a, b, c, G)", "2.5 0.3 0.7, 1 0 1, 1e-5 1 2"},
      {"dunif(a, b, c, G)", "0.5 -1 2"},
      {"dexp(a, b, G)", "2 3, 0 1, 500 1"},
      {"dgamma(a, b, c, G)", "2 3 1.5, 0.5 1 1, 0.1 0.3 2, 210 100 2, 1e-9 2 1"},
      {"dgamma(a, B, c, G)", "0 1 2, 0 2 2, 0 3 2"},
      {"dchisq(a, b, G)", "3 4, 0.5 1"},
      {"dbeta(a, b, c, G)", "0.3 2 3, 0.8 0.5 0.7, 0.5 1 1, 0.6 300 200"},
      {"dbeta(a, B, c, G)", "0 1 2.5, 0 2 2.5, 0 3 2.5"},
      {"dbeta(a, b, C, G)", "1 2.5 1, 1 2.5 2"},
      {"dt(a, b, G)", "0.7 3, 0 1, -40 2.5, 2 1e4, 1e30 4"},
      {"df(a, b, c, G)", "1.7 3 8, 0.2 9 2, 1 2 2, 1.1 300 400"},
      {"df(a, B, c, G)", "0 2 5, 0 4 5, 0 6 5"},
      {"dcauchy(a, b, c, G)", "0.5 -1 2, 0 0 1, 1e9 0 1"},
      {"dlogis(a, b, c, G)", "0.5 -1 2, 0 0 1, -30 0 1"},
      {"dweibull(a, b, c, G)", "2 1.5 3, 1 1 1, 0.1 0.5 2, 9 3 1"},
      {"dweibull(a, B, c, G)", "0 1 2, 0 2 2, 0 3 2"},
      {"dpois(A, b, G)", "3 2.5, 0 2, 0 0, 1 0, 2 0, 1 1e-12, 100 90"},
      {"dbinom(A, B, c, G)",
       "3 10 0.4, 0 1 0, 1 1 1, 1 1 0, 0 5 0, 1 5 0, 2 5 0, 5 5 1, 4 5 1, 0 0 0.5, 40 90 0.5"},
      {"dgeom(A, b, G)", "3 0.4, 0 1, 1 1, 2 1, 5 1e-9"},
      {"dnbinom(A, b, c, G)", "3 2.5 0.4, 0 2 1, 1 2 1, 2 1 1, 0 0 0.5, 40 20 0.3"},
      {"dnbinom_mu(A, b, c, G)", "3 2.5 4, 0 2 0, 1 2 0, 0 0.1 500, 40 1 30, 3 1e5 4"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

static void distribution_functions(void **state) {
  static const rule_case cases[] = {
      {"pnorm(a, b, c, L, G)", "0.5 -1 2, 0 0 1, -8 0 1, 17 0 1, -1e4 1 0.5"},
      {"pnorm(A, b, c, L, G)", "inf 1 2, -inf 1 2"},
      {"plnorm(a, b, c, L, G)", "2.5 0.3 0.7, 1e-30 1 2"},
      {"plnorm(A, b, c, L, G)", "0 1 2"},
      {"punif(a, b, c, L, G)", "0.5 -1 3, -0.9 -1 3, 5 -1 3"},
      {"pexp(a, b, L, G)", "2 3, 0 1, 1e-9 2, 900 1"},
      {"pgamma(a, B, c, L, G)", "2 3 1.5, 0.01 0.3 2, 30 2 1, 0 1 2, 0 2 2"},
      {"pchisq(a, B, L, G)", "3 4"},
      {"pbeta(a, B, C, L, G)", "0.3 2 3, 0.01 30 0.5, 0 2 3, 1 2 1"},
      {"pt(a, B, L, G)", "0.7 3, 0 5, -1e6 2.5"},
      {"pf(a, B, C, L, G)", "1.7 3 8"},
      {"pcauchy(a, b, c, L, G)", "0.5 -1 2, 0 0 1, 1e9 0 1"},
      {"plogis(a, b, c, L, G)", "0.5 -1 2, 0 0 1, -30 0 1, 900 1 1"},
      {"pweibull(a, b, c, L, G)", "2 1.5 3, 1 1 1, 1e-9 3 2, 12 3 1"},
      {"pweibull(A, b, c, L, G)", "0 0.5 2, 0 1 2, inf 1.5 2"},
      {"ppois(A, b, L, G)", "3 2.5, 0 0, 1 0, 2 40"},
      {"pbinom(A, B, c, L, G)", "3 10 0.4, 0 5 0, 1 5 0, 4 5 1, 5 5 0.5"},
      {"pgeom(A, b, L, G)", "3 0.4, 0 1, 1 1, 900 0.9"},
      {"pnbinom(A, B, c, L, G)", "3 2.5 0.4, 0 2 1"},
      {"pnbinom_mu(A, B, c, L, G)", "3 2.5 4, 0 2 0, 1 2 0"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

static void quantile_functions(void **state) {
  static const rule_case cases[] = {
      {"qnorm(a, b, c, L, 0)", "0.3 1 2, 0.5 1 1, 1e-20 0 1"},
      {"qnorm(a, b, c, L, 1)", "-0.3 1 2, -1e6 0 1"},
      {"qlnorm(a, b, c, L, 0)", "0.3 1 2"},
      {"qlnorm(a, b, c, L, 1)", "-3 1 2"},
      {"qunif(a, b, c, L, 0)", "0.3 1 2"},
      {"qunif(a, b, c, L, 1)", "-3 1 2"},
      {"qexp(a, b, L, 0)", "0.3 2"},
      {"qexp(a, b, L, 1)", "-3 2, -50 2"},
      {"qweibull(a, b, c, L, 0)", "0.3 1.5 2"},
      {"qweibull(a, b, c, L, 1)", "-30 1 2"},
      {"qlogis(a, b, c, L, 0)", "0.3 1 2, 0.5 1 1"},
      {"qlogis(a, b, c, L, 1)", "-20 1 2"},
      {"qcauchy(a, b, c, L, 0)", "0.3 1 2"},
      {"qcauchy(a, b, c, L, 1)", "-20 1 2"},
      {"qgamma(a, B, c, L, 0)", "0.3 2.5 2"},
      {"qchisq(a, B, L, 1)", "-5 3"},
      {"qbeta(a, B, C, L, 0)", "0.1 2 3"},
      {"qt(a, B, L, 1)", "-9 4"},
      {"qf(a, B, C, L, 0)", "0.1 3 8"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

static void regression_likelihoods(void **state) {
  static const rule_case cases[] = {
      {"dbinom(B, 1, plogis(a, 0, 1, 1, 0), 1)", "0 0, 0 1, 2 0, -2 1, 40 1, 30 0, -40 0, -700 1, -740 1"},
      {"dbinom(B, 1, pnorm(a, 0, 1, 1, 0), 1)", "0 0, 0 1, 1.5 0, 9 1, 8 0, -38 1"},
      {"dpois(B, exp(a), 1)", "0 0, 1.5 3, -700 2, -740 1"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

static void compositions(void **state) {
  static const rule_case cases[] = {
      {"dbinom(2, 5, plogis(a, b, c, L, 0), G)", "0.5 -1 2, 0 0 1"},
      {"dbinom(2, 5, pnorm(a, b, c, L, 0), G)", "0.5 -1 2, 0 0 1"},
      {"dbinom(B, 3, pnorm(a, 0, 1, 1, 0), 1)", "-38 3, -38 1"},
      {"dbinom(B, 1, 1 - pcauchy(a, 0, c, 1, 0), 1)", "2 0 3, 2 1 3"},
      {"dbinom(B, 1, 1 / (1 + exp(-a)), 1)", "0 0, 2 1, -700 1"},
      {"dbinom(B, 4, exp(a) / (1 + exp(a)), 1)", "0 0, 2 1, -700 3, 700 4"},
      {"dpois(B, c * exp(a), 1)", "0.5 3 2, -700 2 3, 0.5 0 0"},
      {"log(dbinom(B, 1, plogis(a, 0, 1, 1, 0), 0))", "2 0, -740 1"},
      {"log(pnorm(a, b, c, L, 0))", "0.5 -1 2"},
      {"log(pnorm(a, 0, 1, 1, 0)) + log(1 - pnorm(b, 0, 1, 1, 0))", "-38 0.5, 0 -3"},
      {"log1p(-plogis(a, 0, 1, 1, 0)) + log(plogis(b, 0, 1, 1, 0))", "2 -740"},
      {"log(choice_of(B, plogis(a, 0, 1, 1, 0)))", "-740 1, 2 0"},
      {"log(c * dnorm(a, 0, 1, 0) / exp(b))", "38 -1 2, 0 0 0.5"},
      {"log(1 + exp(a)) + log1p(exp(b))", "0 0, 700 400, -3 2"},
  };
  ASSERT_RULES(cases, WEFT_F64);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(builtins_of_doubles),    cmocka_unit_test(builtins_of_floats),
      cmocka_unit_test(special_functions),      cmocka_unit_test(densities),
      cmocka_unit_test(distribution_functions), cmocka_unit_test(quantile_functions),
      cmocka_unit_test(regression_likelihoods), cmocka_unit_test(compositions)};
  if (getenv("WEFT_TEST_WIDE")) return RUN_ON_DEVICES(tests);
  return run_on_device(device_named("check"), tests, COUNT_OF(tests));
}
