// Reverse mode: what it must replay, keep, or refuse.
#include "gradient/trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ITEMS = 8, GROUP = 4, CELLS = 32 };

// Each case is the body of this kernel.
static const char frame[] = "#include <weft/reduce.h>\n"
                            "#include <weft/random.h>\n"
                            "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
                            "#define FOR(k, n) for (int k = 0; k < (n); k++)\n"
                            "double noisy(double v) { printf(\"%%g\\n\", v); return v + 1; }\n"
                            "double power(double v, int n) { return n ? sin(v) * power(v * v, n - 1) : v; }\n"
                            "kernel void k(global double *y, global const double *x, double s, int p) {\n"
                            "  int i = get_global_id(0), me = get_local_id(0); double a = x[i], b = s;\n"
                            "  %s\n"
                            "}\n";

static const char *source_of(const char *body) {
  enum { ROOM = 4096 };
  char *source = test_memory(ROOM, 1);
  assert_in_range(snprintf(source, ROOM, frame, body), 1, ROOM - 1);
  return source;
}

static weft_buffer *numbers(weft_device *device, size_t count, double phase) {
  double *values = test_memory(count, sizeof *values);
  for (size_t k = 0; k < count; k++) values[k] = 0.7 + 0.45 * sin(phase + 1.7 * (double)k);
  return buffer_of(device, WEFT_F64, count, values);
}

static void try_each(weft_device *device, const char *const *bodies, size_t count) {
  trial_skip_unless_thorough(device);
  for (size_t k = 0; k < count; k++) {
    bool recurses = strstr(bodies[k], "power(") != NULL;
    trial t = {.modes = recurses ? trial_modes_for_recursion(device, TRIAL_ALL) : TRIAL_ALL,
               .source = source_of(bodies[k]),
               .active = "y,x,s",
               .range = range_1d(ITEMS, GROUP),
               TRIAL_ARGS(weft_arg_buffer(numbers(device, CELLS, 0)),
                          weft_arg_buffer(numbers(device, CELLS, 1)), weft_arg_float(0.8), weft_arg_int(5))};
    if (trial_check(&t) != WEFT_OK) fail_msg("%s\n%s", bodies[k], weft_last_error());
  }
}

static void straight_code_and_branches(void **state) {
  static const char *const bodies[] = {
      "y[i] = a * a * s + exp(a) / s;",
      "a *= s; a = sin(a) * a; y[i] = a; y[i] = a * a; y[i + 8] = 3;",
      "if (a > 0.7) { b = log(a) * s; if (i & 1) return; } else b = exp(a * s); y[i] = b * a;",
      "y[i] = x[i * 5 % 3] * x[(i + 1) % 4] * a;",
      "accumulate(&y[i % 3], a * a * s); accumulate(y + 5, s);",
      "y[i] = y[i] * y[i] * a + y[20]; y[i] *= y[i];",
      "double4 v = vload4(i, x); vstore2(v.xy * v.wz * s, i, y);",
      "y[0] = s * x[1] * x[2];",
      "switch (i % 3) { case 0: a = exp(a); case 1: a *= sin(s); break; default: return; } y[i] = a * a;"};
  try_each(*state, bodies, COUNT_OF(bodies));
}

static void loops(void **state) {
  static const char *const bodies[] = {
      "FOR (k, p) b += x[i + k] * x[k]; y[i] = exp(b / 9);",
      "FOR (k, p - i) b = sin(b * x[k]) + a; y[i] = b;",
      "for (int k = p + i; k > 0; k -= 2) b *= x[k]; y[i] = b;",
      "for (uint k = i; k <= p; k++) b *= x[k]; y[i] = b;",
      "double term = 1; for (int k = 1;; k++) { term *= a / k; b += term; if (term < 1e-17) break; } y[i] = "
      "b;",
      "y[i] = power(a * s, me);",
      "FOR (k, p) if (k != me) y[i] *= sin(y[i] + x[k]);",
      "FOR (k, p) b += sin(y[i] * x[k]); y[i] = b;",
      "do b = b * a + s; while (++me < p); y[i] = b;",
      "FOR (k, 56 + p + i * i * i / 4) b = b + 0.01 * sin(b * a); y[i] = b;",
      "FOR (k, p) { if (k == me) continue; b *= x[k]; if (k + i == 8) { y[i] = b * b; return; } } y[i] = b;",
      "FOR (j, p) FOR (k, p + j) { b = cos(b * x[k]); if (j * k == i + 3) goto end; a += b * s; } end: y[i] "
      "= a * b;",
      "FOR (j, p) { double t = 0; FOR (k, p) t += x[j + k] * x[k] * s; b += log(t); } y[i] = b;",
      "FOR (k, p - 1) y[4 * i + k] += a * x[k];",
      "bool odd = false; int j = i; FOR (k, p) { odd = !odd; j = j * 3 % 7; b = odd ? b * x[j] : sin(b); } "
      "y[i] = b;",
      "set_seed(7, i); b *= unif_rand(); FOR (k, 60 + p) b += sin(b) * a * unif_rand() / 9; y[i] = b * "
      "norm_rand();"};
  try_each(*state, bodies, COUNT_OF(bodies));
}

static void private_arrays(void **state) {
  static const char *const bodies[] = {
      "double v[8]; FOR (k, p) v[k] = x[k] * a; FOR (k, p) b *= v[k]; v[me] = s; y[i] = b * v[1];",
      "double v[8]; FOR (k, p) v[k] = x[k]; FOR (k, p) b *= v[k]; FOR (k, p) v[k] = sin(v[k] * b); y[i] = "
      "v[me];",
      "double v[p]; v[0] = a; FOR (k, p - 1) v[k + 1] = v[k] * sin(v[k] + s); y[i] = v[me] * v[p - 1];",
      "double v[p]; FOR (j, p) { FOR (k, p) v[k] = x[j + k] * a; FOR (k, p) b += v[k] * v[p - 1 - k]; } y[i] "
      "= b;",
      "double v[p]; FOR (k, p) v[k] = a; FOR (j, p) { v[j] = x[j] * s; FOR (k, p) b += v[k] * v[k]; } y[i] = "
      "b;",
      "double v[p], w[p]; FOR (k, p) v[k] = x[k];"
      "FOR (t, 12 + i) { FOR (k, p) w[k] = sin(v[k] * a) + v[(k + 1) % p] * s / 2; FOR (k, p) v[k] = w[k]; }"
      "y[i] = v[me];",
      "double v[70]; FOR (k, 70) v[k] = a; FOR (k, 56 + p + i) { b = sin(b * v[k]); if (k != i) v[k + 1] += "
      "b * "
      "v[k + 2]; }"
      "y[i] = v[60] * b;",
      "int at[8]; FOR (k, p) at[k] = k * i % 7; FOR (k, p) b *= x[at[k]]; FOR (k, p) at[k] = 0; y[i] = b + "
      "at[me];"};
  try_each(*state, bodies, COUNT_OF(bodies));
}

static void groups(void **state) {
  static const char *const bodies[] = {
      "local double t[4]; t[me] = a * s; SYNC; y[i] = t[0] * t[3 - me];",
      "local double t[4]; t[me] = a * a;"
      "for (int h = get_local_size(0) / 2; h; h /= 2) { SYNC; if (me < h) t[me] *= t[me + h]; }"
      "if (!me) y[i] = t[0];",
      "local double t[4]; t[me] = a; FOR (k, p + 9) { SYNC; b = t[(me + 1) % 4]; SYNC; t[me] = sin(t[me] + b "
      "* s); }"
      "y[i] = t[me];",
      "local double t[4]; t[me] = a * s; SYNC; FOR (k, p - 1) b *= t[k]; SYNC; t[me] = b; SYNC; y[i] = t[0] "
      "* b;",
      "local double t[4]; t[me] = a * s; if (me == 3) return; SYNC; y[i] = t[3] * t[me];",
      "local double t[4]; t[me] = a; FOR (k, p) t[me] *= sin(t[me] + s); SYNC; y[i] = t[3 - me];",
      "local double t[4]; t[me] = a; FOR (k, p + 9) { SYNC; b = t[me]; SYNC; t[(me + k) % 4] = sin(b * a + "
      "s); }"
      "SYNC; y[i] = t[me];",
      "local double t[5]; t[me] = a; t[4] = s; SYNC; FOR (k, p) t[me] *= t[4] * t[me]; SYNC; t[4] = 0; y[i] "
      "= t[me];",
      "local double t[4]; t[me] = a; SYNC; FOR (k, p) b = sin(b * t[k % 4]); SYNC; if (me < 2) t[0] = s * s; "
      "SYNC;"
      "y[i] = b * t[me];",
      "y[i] = work_group_reduce_add(a * s) * work_group_broadcast(a * a, 2);",
      "FOR (k, p) b = sin(work_group_reduce_add(a * b)); y[i] = b * work_group_reduce_max(a);"};
  try_each(*state, bodies, COUNT_OF(bodies));
}

static void tiled_matrix_product(void **state) {
  static const char source[] =
      "kernel void k(global double *c, global const double *a, global const double *b, int n) {\n"
      "  local double ta[2][2], tb[2][2];\n"
      "  int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);\n"
      "  double sum = 0;\n"
      "  for (int t = 0; t < n; t += 2) {\n"
      "    if (row < n && t + x < n) ta[y][x] = a[row * n + t + x]; else ta[y][x] = 0;\n"
      "    tb[y][x] = col < n && t + y < n ? b[(t + y) * n + col] : 0;\n"
      "    barrier(CLK_LOCAL_MEM_FENCE);\n"
      "    for (int k = 0; k < 2; k++) sum += ta[y][k] * tb[k][x];\n"
      "    barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  }\n"
      "  if (row < n && col < n) c[row * n + col] = sum;\n"
      "}\n";
  if (device_is(*state, "opencl")) trial_skip_unless_thorough(*state);
  ASSERT_DERIVATIVES(trial_modes_on(*state, TRIAL_ALL, TRIAL_REVERSE), source, "c,a,b", range_2d(6, 6, 2, 2),
                     weft_arg_buffer(numbers(*state, 25, 0)), weft_arg_buffer(numbers(*state, 25, 1)),
                     weft_arg_buffer(numbers(*state, 25, 2)), weft_arg_int(5));
}

static void items_may_store_the_same_value(void **state) {
  trial_skip_unless_thorough(*state);
  ASSERT_DERIVATIVES(TRIAL_ALL, source_of("y[i] = a * a * s;"), "y,x,s", range_2d(4, 3, 2, 1),
                     weft_arg_buffer(numbers(*state, 4, 0)), weft_arg_buffer(numbers(*state, 4, 1)),
                     weft_arg_float(0.8), weft_arg_int(0));
}

static weft_kernel *reversed(const char *body) {
  return kernel_in(module_of(source_of(body), "--reverse=k:y,s"), "k_reverse");
}

// Quadratic time would never end.
static void a_long_loop_is_not_cut(void **state) {
  weft_device *device = *state;
  int turns = device_is(device, "check") ? 3000 : 1000000;
  double value = 0.8, slope = 1;
  for (int k = 0; k < turns; k++) {
    slope *= 1 - 2e-6 * value;
    value -= 1e-6 * value * value;
  }
  weft_buffer *y = BUFFER(device, double, 0), *d_s = BUFFER(device, double, 0);
  ASSERT_OK(LAUNCH(reversed("FOR (k, p) b -= 1e-6 * b * b; y[i] = b;"), range_1d(1, 1), weft_arg_buffer(y),
                   weft_arg_buffer(BUFFER(device, double, 0)), weft_arg_float(0.8), weft_arg_int(turns),
                   weft_arg_buffer(BUFFER(device, double, 1)), weft_arg_buffer(d_s)));
  ASSERT_ELEMENTS(y, &value, 1, 1e-9);
  ASSERT_ELEMENTS(d_s, &slope, 1, 1e-9);
}

static void effects_happen_once(void **state) {
  (void)state;
  weft_device *check = device_named("check");
  weft_buffer *y = BUFFER(check, double, 0), *d_s = BUFFER(check, double, 0);
  ASSERT_OK(LAUNCH(reversed("FOR (k, p) { b *= b; printf(\"%g \", b); accumulate(y, b); }"), range_1d(1, 1),
                   weft_arg_buffer(y), weft_arg_buffer(BUFFER(check, double, 0)), weft_arg_float(2),
                   weft_arg_int(3), weft_arg_buffer(BUFFER(check, double, 1)), weft_arg_buffer(d_s)));
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "4 16 256 ");
  ASSERT_HOLDS(y, double, 4 + 16 + 256);
  ASSERT_HOLDS(d_s, double, 2 * 2 + 4 * 8 + 8 * 128);
}

static void what_cannot_be_replayed_is_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"FOR (k, p) y[k] *= s;", "needs this value of `y` again"},
      {"FOR (k, p) b *= y[k + 8]; y[i] = b;", "needs this value of `y` again"},
      {"local int n; FOR (k, p) b *= atomic_inc(&n); y[i] = b;", "repeat this atomic operation on `n`"},
      {"volatile local int n; n = 2; FOR (k, p) b *= n; y[i] = b;", "repeat this volatile read of `n`"},
      {"FOR (k, p) b *= noisy(k); y[i] = b;", "`noisy`, which prints"},
      {"local double t[4]; t[me] = s; FOR (k, p) t[k] *= t[k]; y[i] = t[me];", "values of `t`"}};
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    weft_module *module = NULL;
    ASSERT_FAILS(
        weft_module_compile(source_of(cases[k][0]), (const char *[]){"--reverse=k:y,s", NULL}, &module),
        WEFT_ERROR_UNSUPPORTED, cases[k][1]);
    ASSERT_CONTAINS(weft_last_error(), ":9:");
  }
}

int main(void) {
  const struct CMUnitTest everywhere[] = {cmocka_unit_test(straight_code_and_branches),
                                          cmocka_unit_test(loops),
                                          cmocka_unit_test(private_arrays),
                                          cmocka_unit_test(groups),
                                          cmocka_unit_test(tiled_matrix_product),
                                          cmocka_unit_test(items_may_store_the_same_value),
                                          cmocka_unit_test(a_long_loop_is_not_cut)};
  const struct CMUnitTest once[] = {cmocka_unit_test(effects_happen_once),
                                    cmocka_unit_test(what_cannot_be_replayed_is_refused)};
  return RUN_ON_DEVICES(everywhere) | RUN_ONCE(once);
}
