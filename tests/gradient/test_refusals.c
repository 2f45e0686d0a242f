// Whatever would lose a derivative is refused, at the user's line and in both modes.
#include "support/support.h"

#include <stdio.h>

enum { SOURCE_BYTES = 32768 };

static weft_status derive(const char *source, const char *option) {
  weft_module *module = NULL;
  weft_status status = weft_module_compile(source, (const char *[]){option, NULL}, &module);
  weft_module_release(module);
  return status;
}

// The body starts on line 2.
static weft_status derive_body(const char *helpers, const char *body, const char *option) {
  char *source = test_memory(SOURCE_BYTES, 1);
  int length =
      snprintf(source, SOURCE_BYTES,
               "%s kernel void k(global double *y, global double *x, global double *t, global long *w,"
               " local double *l, int n) {\n%s }",
               helpers, body);
  assert_true(length < SOURCE_BYTES);
  return derive(source, option);
}

static const char *const options[] = {"--forward=k:y,x", "--reverse=k:y,x"};

static void lost_derivatives(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"*y = as_double(as_long(*x) & LONG_MAX);", "the bits of an active value"},
      {"*y = as_long(*x) * 0x1p-52;", "the bits of an active value"},
      {"*y = as_int2(*x).y;", "the bits of an active value"},
      {"long b[9]; b[n] = as_long(*x); *y = as_double(b[n / 2]);", "the bits of an active value"},
      {"union { double d; long l; } u; u.d = *x; u.l ^= n; *y = u.d;", "the bits of an active value"},
      {"*y = as_double(((global long *)x)[n] + 1);", "`x` holds active values, and this reads it as another"},
      {"*y = ((global float *)x)[n];", "`x` holds active values, and this reads it as another"},
      {"((global char *)y)[n] = 0;", "`y` holds active values, and this writes it as another"},
      {"union { double d[4]; long l[4]; } u; u.d[n] = *x; *y = u.l[1];", "`u` holds active values"},
      {"struct { int n; double v; } p[4]; p[n].v = *x; *y = *(long *)&p[1].v;", "`p` holds active values"},
      {"atomic_xchg(y, *x);", "only addition has a derivative"},
      {"atomic_max(y, *x);", "only addition has a derivative"},
      {"atomic_cmpxchg((global long *)y, 0, n);", "`y` holds active values, and this writes it as another"},
      {"y[1] = atomic_add(y, *x);", "the old value that an atomic addition to `y` returns"},
      {"*t = *x; *y = t[n];", "so `t` must be active too"},
      {"for (int j = 0; j < n; j++) { y[j] = t[j]; t[j + 1] = x[j]; }", "so `t` must be active too"},
      {"l[n] = *x; barrier(CLK_LOCAL_MEM_FENCE); *y = *l;", "so `l` must be active too"},
      {"*y = work_group_scan_inclusive_max(*x);", "a scan of minima or maxima"},
      {"vstore_half(*x, n, (global half *)w); *y = vload_half(0, (global half *)w);", "stored as a `half`"},
  };
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    for (size_t mode = 0; mode < COUNT_OF(options); mode++) {
      if (derive_body("", cases[k][0], options[mode]) != WEFT_ERROR_UNSUPPORTED) fail_msg("%s", cases[k][0]);
      ASSERT_CONTAINS(weft_last_error(), cases[k][1]);
      ASSERT_CONTAINS(weft_last_error(), "<source>:2:");
    }
  }
}

static void bits_are_followed_through_helpers(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"long bits(double v) { return as_long(v); }", "*y = as_double(bits(*x) + n);"},
      {"long kept; void keep(double v) { kept = as_long(v); } double back(void) { return kept; }",
       "keep(*x); *y = back();"},
  };
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    ASSERT_FAILS(derive_body(cases[k][0], cases[k][1], options[0]), WEFT_ERROR_UNSUPPORTED, "the bits of");
    ASSERT_CONTAINS(weft_last_error(), "<source>:1:");
  }
}

static void headers_cite_their_caller(void **state) {
  (void)state;
  const char *source = "#include <weft/stats.h>\n"
                       "double draw(double shape) {\n"
                       "  return rgamma(shape, 2); }\n"
                       "kernel void k(global double *y, global double *x) { *y = draw(*x); }";
  for (size_t mode = 0; mode < COUNT_OF(options); mode++) {
    ASSERT_FAILS(derive(source, options[mode]), WEFT_ERROR_UNSUPPORTED, "<source>:3:");
    ASSERT_CONTAINS(weft_last_error(), "`rgamma`");
  }
}

static void what_loses_nothing_is_allowed(void **state) {
  (void)state;
  static const char *const bodies[] = {
      "",
      "*w = as_long(*x) * 31; *y = *x;",
      "*y = *t; *t += *x;",
      "*t = *x; if (*t > 0) *y = *x;",
      "atomic_max(t, *x); *y = *x;",
      "*y = ((global int *)x)[1] < 0 ? *x : 0;",
      "*t = work_group_scan_inclusive_max(*x);",
  };
  for (size_t k = 0; k < COUNT_OF(bodies); k++) ASSERT_OK(derive_body("", bodies[k], options[0]));
}

static void names(void **state) {
  (void)state;
  ASSERT_FAILS(derive_body("", "", "--forward=k:y,z"), WEFT_ERROR_ARGUMENT,
               "it has no parameter `z`; these can be active: `y`, `x`, `t`, `l`");
  ASSERT_FAILS(derive_body("", "", "--forward=k:"), WEFT_ERROR_ARGUMENT, "no parameter is named");
  ASSERT_FAILS(derive_body("", "", "--forward=k:y,y"), WEFT_ERROR_ARGUMENT, "`y` is named twice");
  ASSERT_FAILS(derive_body("", "", "--forward=k:y,n"), WEFT_ERROR_ARGUMENT, "`n` is `int`, and only floats");
  ASSERT_FAILS(derive("typedef struct { double v; } s; kernel void k(global s *p) {}", "--forward=k:p"),
               WEFT_ERROR_ARGUMENT, "only floats");
}

static void sizes_are_bounded(void **state) {
  (void)state;
  char *helpers = test_memory(SOURCE_BYTES, 1);
  int length = snprintf(helpers, SOURCE_BYTES, "void f0(global double *v) { *v *= *v; }");
  for (int k = 1; k <= 250; k++)
    length += snprintf(helpers + length, (size_t)(SOURCE_BYTES - length),
                       "void f%d(global double *v) { f%d(v); }", k, k - 1);
  ASSERT_FAILS(derive_body(helpers, "f250(y);", options[0]), WEFT_ERROR_UNSUPPORTED, "more than 200 deep");

  length = snprintf(helpers, SOURCE_BYTES, "void f0(global double *v) { *v *= *v; }");
  for (int k = 1; k <= 30; k++)
    length += snprintf(helpers + length, (size_t)(SOURCE_BYTES - length),
                       "void f%d(global double *v) { f%d(v); f%d(v + 1); }", k, k - 1, k - 1);
  ASSERT_FAILS(derive_body(helpers, "f30(y);", options[0]), WEFT_ERROR_UNSUPPORTED, "grows past");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(lost_derivatives),
                                     cmocka_unit_test(bits_are_followed_through_helpers),
                                     cmocka_unit_test(what_loses_nothing_is_allowed),
                                     cmocka_unit_test(headers_cite_their_caller),
                                     cmocka_unit_test(names),
                                     cmocka_unit_test(sizes_are_bounded)};
  return RUN_ONCE(tests);
}
