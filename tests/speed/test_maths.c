// The optimisations of maths on cpu, against the interpreter and the C library.
#include "compare.h"
#include "runtime/settings.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static bool fires(const char *name, const char *body) {
  char source[1024];
  snprintf(source, sizeof source,
           "constant double table[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};\n"
           "kernel void k(global double *out, global const double *x, global const long *at, int n) {\n"
           "  int i = get_global_id(0);\n"
           "  double a = x[i], b = x[i + 1];\n"
           "  %s\n"
           "}",
           body);
  return optimisation_fires(name, source, NULL, "c");
}

static void each_fires_only_where_it_may(void **state) {
  (void)state;
  assert_true(fires("shared-arms", "if (a < b) out[i] = x[n]; else out[i + 1] = x[n];"));
  assert_false(fires("shared-arms", "if (a < b) out[i] = x[n];"));
  assert_true(fires("signs", "out[i] = -a * 3, out[i + n] = -a * 5;"));
  assert_false(fires("signs", "out[i] = -a * b;"));
  assert_true(fires("extremes", "out[i] = a < b ? a : b;"));
  assert_true(fires("extremes", "out[i] = fmax(a, 2);"));
  assert_false(fires("extremes", "out[i] = a <= b ? a : b;"));
  assert_false(fires("extremes", "out[i] = fmin(a, b);"));
  assert_true(fires("lookups", "out[i] = table[at[i] & 15];"));
  assert_false(fires("lookups", "out[i] = table[at[i] & 7];"));
  assert_true(fires("rare-cases", "out[i] = sin(a);"));
  assert_false(fires("rare-cases", "if (a > 1e9) out[i] = b;"));
  assert_true(fires("wide-gangs", "out[i] = a * b;"));
}

static void kernels_cannot_use_the_librarys_own_operations(void **state) {
  (void)state;
  weft_module *module = NULL;
  ASSERT_FAILS(weft_module_compile("#pragma weft enable weft_exponent\n"
                                   "kernel void k(global double *x) { *x = weft_exponent(*x); }",
                                   NULL, &module),
               WEFT_ERROR_COMPILE, "`weft_exponent` is not declared");
}

enum { SPECIALS = 7, PAIRS = SPECIALS * SPECIALS, COLUMNS = 8 };

static const char exact_source[] =
    "constant double table[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};\n"
    "kernel void k(global double *out, global const double *x, int n, int first) {\n"
    "  int i = get_global_id(0);\n"
    "  double a = x[i / 7], b = x[i % 7];\n"
    "  global double *row = out + 8 * i;\n"
    "  row[0] = 1 / (a < b ? a : b), row[1] = 1 / (a > b ? a : b), row[2] = fmin(a, 1) + fmax(b, -1);\n"
    "  row[3] = 1 / (-a * 4) - -a * 2, row[4] = table[i * -11L & 15];\n"
    "  if (i >= first) row[5] = x[n] + a;\n"
    "  else row[5] = x[n] * b;\n"
    "  if (i % 3) { row[6] = b; row[7] = row[6]; } else row[7] = row[6];\n"
    "}";

static weft_status run_exact(weft_kernel *k, const char *name, int n, int first, weft_buffer **out) {
  weft_device *device = device_named(name);
  *out = buffer_of(device, WEFT_F64, (size_t)COLUMNS * PAIRS, NULL);
  return LAUNCH(k, range_1d(PAIRS, 0), weft_arg_buffer(*out),
                weft_arg_buffer(BUFFER(device, double, 0, -0.0, 2, -4, NAN, INFINITY, -INFINITY)),
                weft_arg_int(n), weft_arg_int(first));
}

static void results_and_faults_are_the_interpreters(void **state) {
  (void)state;
  weft_kernel *k = kernel_of(exact_source, NULL);
  weft_buffer *found = NULL, *expected = NULL;
  ASSERT_OK(run_exact(k, "cpu", 2, 21, &found));
  ASSERT_OK(run_exact(k, "check", 2, 21, &expected));
  ASSERT_ELEMENTS(found, (const double *)contents_of(expected), (size_t)COLUMNS * PAIRS, 0);
  ASSERT_FAILS(run_exact(k, "cpu", SPECIALS, 0, &found), WEFT_ERROR_FAULT, ":8:");
  ASSERT_FAILS(run_exact(k, "cpu", SPECIALS, PAIRS, &found), WEFT_ERROR_FAULT, ":9:");
}

// Each item gives each function once on a varying argument, and once on a uniform one, under a mask.
static const char edge_source[] = "void all(global double *row, double x) {\n"
                                  "  row[0] = exp(x), row[1] = log1p(x), row[2] = rsqrt(x);\n"
                                  "  row[3] = rsqrt((float)x);\n"
                                  "}\n"
                                  "kernel void k(global double *out, global const double *x, int n) {\n"
                                  "  int i = get_global_id(0);\n"
                                  "  all(out + 8 * i, x[i]);\n"
                                  "  for (int j = 0; j < n; j++) if (j == i) all(out + 8 * i + 4, x[j]);\n"
                                  "}";

static void assert_near(double found, double expected, double epsilon) {
  if (found == expected || (isnan(found) && isnan(expected))) return;
  if (!isfinite(expected) || !(fabs(found - expected) <= 2 * epsilon * fabs(expected) + DBL_TRUE_MIN))
    fail_msg("%a is not %a", found, expected);
}

static void edges_are_right_and_the_same_in_any_lane(void **state) {
  (void)state;
  // Where exp leaves the normal numbers, vanishes and overflows; and where log1p changes its reduction.
  static const double centres[] = {-708.39641853226408,
                                   -745.13321910194111,
                                   709.78271289338397,
                                   -700,
                                   700,
                                   -746,
                                   746,
                                   -730,
                                   1e15,
                                   -1e15,
                                   1e300,
                                   -1e300,
                                   DBL_MAX,
                                   -1,
                                   0.5,
                                   -0.25,
                                   1.0 / 30,
                                   DBL_MIN,
                                   3};
  enum { STEPS = 9, COUNT = STEPS * COUNT_OF(centres) };
  double x[COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = centres[i / STEPS] * (1 + (i % STEPS - 4) * DBL_EPSILON / 2);

  c_isa best = C_ISA_BASELINE;
  ASSERT_OK(settings_isa(&best));
  weft_device *cpu = device_named("cpu");
  // The baseline shares these cases' code with AVX2.
  for (c_isa isa = best == C_ISA_AVX512 ? C_ISA_AVX2 : best; isa <= best; isa++) {
    test_variable("WEFT_ISA", settings_isa_names[isa]);
    weft_buffer *out = buffer_of(cpu, WEFT_F64, (size_t)COLUMNS * COUNT, NULL);
    ASSERT_OK(LAUNCH(kernel_of(edge_source, "--unchecked"), range_1d(COUNT, 0), weft_arg_buffer(out),
                     weft_arg_buffer(buffer_of(cpu, WEFT_F64, COUNT, x)), weft_arg_int(COUNT)));
    const double *row = contents_of(out);
    for (int i = 0; i < COUNT; i++, row += COLUMNS) {
      assert_near(row[0], exp(x[i]), DBL_EPSILON);
      assert_near(row[1], log1p(x[i]), DBL_EPSILON);
      assert_near(row[2], 1 / sqrt(x[i]), DBL_EPSILON);
      assert_near(row[3], 1 / sqrt((double)(float)x[i]), FLT_EPSILON);
      for (int k = 0; k < 4; k++) assert_true(row[k] == row[4 + k] || (isnan(row[k]) && isnan(row[4 + k])));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_fires_only_where_it_may),
                                     cmocka_unit_test(kernels_cannot_use_the_librarys_own_operations),
                                     cmocka_unit_test(results_and_faults_are_the_interpreters),
                                     cmocka_unit_test(edges_are_right_and_the_same_in_any_lane)};
  return RUN_ONCE(tests);
}
