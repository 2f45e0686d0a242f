// weft_require() faults with its own message, and is proved away and hoisted as a bounds check is.
#include "support/support.h"

#include <string.h>

#define HEADER "#include <weft/internal/require.h>\n"

static const char source[] =
    HEADER "#include <weft/reduce.h>\n"
           "double root(double x) { weft_require(x >= 0, \"no root of %d\", (long)x); return sqrt(x); }\n"
           "kernel void mixed(global double *out, int which, long n) {\n"
           "  if (get_global_id(0) != 37 || get_global_id(1) != get_global_size(1) - 1) return;\n"
           "  weft_require(which != 1, \"`a %%%% b %*% %%d` is %d\", n);\n"
           "  weft_require(which != 2, \"an int is %d\", (int)n);\n"
           "  *out = root(n);\n"
           "}\n"
           "kernel void sweep(global double *total, int first, int end, int step, int length) {\n"
           "  for (int j = first; j < end; j++) {\n"
           "    int index = j * step + (int)get_global_id(0);\n"
           "    weft_require((uint)(index - 1) < (uint)length, \"index %d\", (long)index);\n"
           "    weft_require(step != 13 && step != 17, \"unlucky at %d\", j);\n"
           "  }\n"
           "  accumulate(total, 1.0);\n"
           "}\n";

static weft_status mixed(weft_device *device, weft_kernel *kernel, weft_range range, int which, int64_t n) {
  return LAUNCH(kernel, range, weft_arg_buffer(BUFFER(device, double, 0)), weft_arg_int(which),
                weft_arg_int(n));
}

static void the_fault_is_the_message_and_the_item(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, "--unchecked"), "mixed");
  weft_range line = range_1d(100, 0);
  assert_int_equal(mixed(*state, kernel, line, 1, INT64_C(1) << 40), WEFT_ERROR_FAULT);
  assert_string_equal(weft_last_error(), "`a %% b %*% %d` is 1099511627776\nThis happened at item 38.");
  ASSERT_FAILS(mixed(*state, kernel, range_2d(40, 3, 0, 0), 2, -5), WEFT_ERROR_FAULT,
               "an int is -5\nThis happened at item (38, 3).");
  ASSERT_FAILS(mixed(*state, kernel, line, 2, INT32_MIN), WEFT_ERROR_FAULT, "an int is NA");
  ASSERT_FAILS(mixed(*state, kernel, line, 0, -4), WEFT_ERROR_FAULT, "no root of -4");
  ASSERT_OK(mixed(*state, kernel, line, 0, 4));
}

static weft_status sweep(weft_device *device, weft_kernel *kernel, size_t items, int first, int end,
                         int step) {
  return LAUNCH(kernel, range_1d(items, 0), weft_arg_buffer(BUFFER(device, double, 0)), weft_arg_int(first),
                weft_arg_int(end), weft_arg_int(step), weft_arg_int(1000));
}

static void a_loop_reports_its_first_bad_value(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "sweep");
  ASSERT_FAILS(sweep(*state, kernel, 1, 1, 5000, 7), WEFT_ERROR_FAULT, "index 1001\n");
  ASSERT_FAILS(sweep(*state, kernel, 1, -30, 5, -3), WEFT_ERROR_FAULT, "index 0\n");
  ASSERT_FAILS(sweep(*state, kernel, 1, -2, 5, 1), WEFT_ERROR_FAULT, "index -2\n");
  ASSERT_FAILS(sweep(*state, kernel, 1, 3, 5, 13), WEFT_ERROR_FAULT, "unlucky at 3\n");
  ASSERT_FAILS(sweep(*state, kernel, 992, 1, 11, 1), WEFT_ERROR_FAULT,
               "index 1001\nThis happened at item 992.");
  ASSERT_OK(sweep(*state, kernel, 991, 1, 11, 1));
  ASSERT_OK(sweep(*state, kernel, 1, 5000, 5000, 13));
}

static const char *emitted(const char *body) {
  static const char frame[] = HEADER "kernel void k(global int *x, int n, int length) { int i = *x; ";
  char *text = test_memory(sizeof frame + strlen(body), 1), *out = NULL;
  stpcpy(stpcpy(text, frame), body);
  ASSERT_OK(weft_module_emit(module_of(text, "--unchecked"), NULL, "cuda", NULL, &out));
  at_test_end(weft_free, out);
  return strstr(out, "item_context context");
}

static void needless_tests_go(void **state) {
  (void)state;
  assert_non_null(strstr(emitted("weft_require((i & 7) < 7, \"\", i); }"), "CHECK("));
  assert_null(strstr(emitted("weft_require((i & 7) < 8, \"\", i); }"), "CHECK("));
  assert_non_null(strstr(emitted("weft_require(i < 12, \"\", i); *x = i < 11 ? 1 : 12345; }"), "12345"));
  assert_null(strstr(emitted("weft_require(i < 10, \"\", i); *x = i < 11 ? 1 : 12345; }"), "12345"));
}

static void tests_leave_counted_loops(void **state) {
  (void)state;
  const char *hoisted = emitted("for (int j = 0; j < n; j++) {\n"
                                "  weft_require((uint)(i + j) < (uint)length, \"\", i + j + 1L);\n"
                                "  weft_require(i != 5, \"\", i);\n"
                                "  x[j] = 12345;\n"
                                "} }");
  const char *kept = emitted("for (int j = 0; j < n; j++) { weft_require(x[j], \"\", j); x[j] = 1; } }");
  assert_non_null(strstr(hoisted, "CHECK("));
  assert_null(strstr(strstr(hoisted, "for (;;)"), "CHECK("));
  assert_non_null(strstr(strstr(kept, "for (;;)"), "CHECK("));
}

static void wrong_uses_are_refused(void **state) {
  (void)state;
  weft_module *module = NULL;
  ASSERT_FAILS(weft_module_compile("kernel void k() { weft_require(1, \"\", 0); }", NULL, &module),
               WEFT_ERROR_COMPILE, "`weft_require` is not declared");
  ASSERT_FAILS(
      weft_module_compile(HEADER "kernel void k(global char *s) { weft_require(1, s, 0); }", NULL, &module),
      WEFT_ERROR_COMPILE, "must be a string literal");
  ASSERT_FAILS(weft_module_compile(HEADER "kernel void k() { weft_require(1, \"\"); }", NULL, &module),
               WEFT_ERROR_COMPILE, "takes 3 arguments");
}

int main(void) {
  const struct CMUnitTest on_devices[] = {cmocka_unit_test(the_fault_is_the_message_and_the_item),
                                          cmocka_unit_test(a_loop_reports_its_first_bad_value)};
  const struct CMUnitTest once[] = {cmocka_unit_test(needless_tests_go),
                                    cmocka_unit_test(tests_leave_counted_loops),
                                    cmocka_unit_test(wrong_uses_are_refused)};
  return RUN_ON_DEVICES(on_devices) | RUN_ONCE(once);
}
