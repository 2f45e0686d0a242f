// The derivatives that differences cannot tell, and those that are refused. derivatives.h has the notation.
#include "rules/derivatives.h"

#include <math.h>

static const derivatives *at_points(const char *expression, const char *points) {
  return derivatives_of(device_named("check"), &(rule_case){expression, points}, 1, WEFT_F64);
}

static void assert_near(double found, double expected) {
  if (found == expected || fabs(found - expected) <= 1e-12 * fabs(expected)) return;
  if (!isnan(found) || !isnan(expected)) fail_msg("%.17g is not %.17g", found, expected);
}

static void assert_gradient(const derivatives *point, double in_a, double in_b, double in_c) {
  const double expected[VARIABLES] = {in_a, in_b, in_c};
  for (int k = 0; k < VARIABLES; k++) {
    assert_near(point->forward[k], expected[k]);
    assert_near(point->reverse[k], expected[k]);
  }
}

static void a_corner_has_the_mean_of_its_sides(void **state) {
  (void)state;
  assert_gradient(at_points("fabs(a) + hypot(b, c)", "0 0 0"), 0, 0, 0);
  const derivatives *points = at_points("fmin(a, b) + 4 * fmax(a, c)", "1 1 1, 1 nan nan");
  assert_gradient(&points[0], 2.5, 0.5, 2);
  assert_gradient(&points[1], 5, 0, 0);
}

static void corners_that_cancel_keep_their_curvature(void **state) {
  (void)state;
  const derivatives *point =
      at_points("fmax(a, b) + log1p(exp(-fabs(b - a))) + fabs(c) * copysign(c, -1.0)", "1 1 0");
  assert_gradient(point, 0.5, 0.5, 0);
  const double expected[VARIABLES][VARIABLES] = {{0.25, -0.25, 0}, {-0.25, 0.25, 0}, {0, 0, -2}};
  for (int k = 0; k < VARIABLES; k++)
    for (int j = 0; j < VARIABLES; j++) assert_near(point->hessian[k][j], expected[k][j]);
}

static void steps_are_flat(void **state) {
  (void)state;
  assert_gradient(at_points("sign(a) + logb(b) + weft_r_sign(a) + weft_r_round(a, 2) + weft_r_signif(a, 2) +"
                            "weft_r_quotient(a, b) + ppois(a, 2, 1, 0) + qpois(c, 2, 1, 0) + choose(5, b)",
                            "0 2 0.5"),
                  0, 0, 0);
}

static void a_branch_not_taken_leaks_nothing(void **state) {
  (void)state;
  const derivatives *point =
      at_points("select(log(a) * sqrt(b) / c + dnorm(a, b, c, 1), a * b, (long)(a < 0))", "-2 -3 0");
  assert_gradient(point, -3, -2, 0);
  for (int k = 0; k < VARIABLES; k++)
    for (int j = 0; j < VARIABLES; j++) assert_near(point->hessian[k][j], k + j == 1);
}

static void a_value_that_is_nan_has_no_slope(void **state) {
  (void)state;
  assert_gradient(at_points("dnorm(1, 0, a, 1) + pnorm(1, 0, b, 1, 0) + dpois(0, c, 1)", "-1 -1 -1"), NAN,
                  NAN, NAN);
  assert_gradient(at_points("pow(a, b)", "-2 3"), 12, NAN, 0);
}

static void far_tails_keep_their_second_derivatives(void **state) {
  (void)state;
  const derivatives *point =
      at_points("dbinom(B, 1, plogis(a, 0, 1, 1, 0), 1)", "40 1, -700 1, -740 1, -700 0");
  for (; point->expression; point++) {
    double odds = exp(-fabs(point->at[0]));
    assert_gradient(point, point->at[1] == 0 ? -odds : point->at[0] > 0 ? odds : 1, 0, 0);
    assert_near(point->hessian[0][0], -odds);
  }
}

static void a_draw_moves_with_its_location_and_scale(void **state) {
  (void)state;
  static const rule_case cases[] = {
      {"(set_seed(1, 0), rexp(c))", "0 0 3"},        {"(set_seed(1, 0), rgamma(0.5, c))", "0 0 3"},
      {"(set_seed(1, 0), rweibull(2, c))", "0 0 3"}, {"(set_seed(1, 0), runif(a, a + c))", "0 0 3"},
      {"(set_seed(1, 0), rcauchy(a, c))", "0 0 3"},  {"(set_seed(1, 0), rlogis(a, c))", "0 0 3"},
      {"(set_seed(1, 0), rnorm(a, c))", "0 0 3"},    {"(set_seed(1, 0), log(rlnorm(a, c)))", "0 0 3"}};
  const derivatives *points = derivatives_of(device_named("check"), cases, COUNT_OF(cases), WEFT_F64);
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    assert_true(points[k].value != 0);
    assert_gradient(&points[k], k >= 3, 0, points[k].value / 3);
  }
}

static void a_users_function_is_not_the_librarys(void **state) {
  (void)state;
  weft_kernel *k =
      kernel_of("double dnorm(double x, double mu, double sigma, int give_log) { return x * x; }\n"
                "double sinpi(double x) { return 10 * x; }\n"
                "kernel void k(global double *y, double x) { *y = dnorm(x, 0, 1, 1) + sinpi(x); }",
                "--forward=k:y,x");
  weft_buffer *y = BUFFER(device_named("check"), double, 0),
              *slope = BUFFER(device_named("check"), double, 0);
  ASSERT_OK(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(y), weft_arg_float(3), weft_arg_buffer(slope),
                   weft_arg_float(1)));
  ASSERT_HOLDS(slope, double, 16);
}

static void shapes_counts_and_rejection_draws_are_refused(void **state) {
  (void)state;
  static const char *const refusals[][2] = {
      {"pgamma(1, a, 1, 1, 0)", "`pgamma` in its argument `shape`"},
      {"qt(0.3, a, 1, 0)", "`qt` in its argument `df`"},
      {"pnbinom_mu(1, a, 1, 1, 0)", "`pnbinom_mu` in its argument `size`"},
      {"dbinom(1, a, 0.5, 1)", "`dbinom` in its argument `size`"},
      {"dpois(a, exp(b), 1)", "`dpois` in its argument `x`"},
      {"rpois(a)", "`rpois` in its argument `lambda`"},
      {"rgamma(a, 1)", "`rgamma` in its argument `shape`"},
      {"weft_erfcx(a)", "`weft_erfcx`, which is internal"}};
  for (size_t k = 0; k < COUNT_OF(refusals); k++) {
    const char *source = source_of_cases(&(rule_case){refusals[k][0], ""}, 1, WEFT_F64);
    const char *options[] = {k % 2 ? "--forward=k:y,x" : "--reverse=k:y,x", NULL};
    weft_module *module = NULL;
    ASSERT_FAILS(weft_module_compile(source, options, &module), WEFT_ERROR_UNSUPPORTED, refusals[k][1]);
    ASSERT_CONTAINS(weft_last_error(), refusals[k][0]); // The user's line.
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_corner_has_the_mean_of_its_sides),
                                     cmocka_unit_test(corners_that_cancel_keep_their_curvature),
                                     cmocka_unit_test(steps_are_flat),
                                     cmocka_unit_test(a_branch_not_taken_leaks_nothing),
                                     cmocka_unit_test(a_value_that_is_nan_has_no_slope),
                                     cmocka_unit_test(far_tails_keep_their_second_derivatives),
                                     cmocka_unit_test(a_draw_moves_with_its_location_and_scale),
                                     cmocka_unit_test(a_users_function_is_not_the_librarys),
                                     cmocka_unit_test(shapes_counts_and_rejection_draws_are_refused)};
  return RUN_ONCE(tests);
}
