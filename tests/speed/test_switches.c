// The switches themselves, and the optimisations that every target shares.
#include "compare.h"

enum { ITEMS = 37, TURNS = 5 };

static const char source[] = "kernel void k(global int *out, global const int *x, int n) {\n"
                             "  int i = get_global_id(0), near[4], sum = 0;\n"
                             "  for (int k = 0; k < 4; k++) near[k] = i + k;\n"
                             "  for (int j = 0; j < n; j++) sum += x[j];\n"
                             "  if (i % 3 == 0) sum -= near[1]; else sum += near[3];\n"
                             "  int table[2] = {x[0], x[1]};\n"
                             "  out[i] = sum + table[i & 1];\n"
                             "}";

static void each_shared_optimisation_has_a_part(void **state) {
  (void)state;
  static const char *const names[] = {"selects", "unrolling", "promotion", "ranges", "hoisting", "all"};
  for (size_t k = 0; k < COUNT_OF(names); k++)
    if (!optimisation_fires(names[k], source, NULL, "c")) fail_msg("%s changes nothing", names[k]);
  assert_false(optimisation_fires("hoisting", source, "--unchecked", "c"));
}

static void the_variable_applies_to_every_module(void **state) {
  (void)state;
  test_variable("WEFT_WITHOUT", "selects,unrolling");
  assert_false(optimisation_fires("unrolling", source, NULL, "c"));
  assert_true(optimisation_fires("hoisting", source, NULL, "c"));
}

static void an_unknown_name_warns_and_lists_the_known(void **state) {
  (void)state;
  const char *warnings = weft_module_describe(module_of(source, "--without=ranges,unrol,selects"))->warnings;
  ASSERT_CONTAINS(warnings, "no optimisation is called `unrol`");
  ASSERT_CONTAINS(warnings, "unrolling");
}

static void results_and_faults_do_not_need_them(void **state) {
  int32_t expected[ITEMS];
  for (int i = 0; i < ITEMS; i++) expected[i] = 15 + (i % 3 ? i + 3 : -(i + 1)) + 1 + i % 2;
  weft_kernel *k = kernel_of(source, "--without=all");
  weft_arg x = weft_arg_buffer(BUFFER(*state, int32_t, 1, 2, 3, 4, 5));
  weft_buffer *out = buffer_of(*state, WEFT_I32, ITEMS, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out), x, weft_arg_int(TURNS)));
  ASSERT_ELEMENTS(out, expected, ITEMS, 0);
  ASSERT_FAILS(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out), x, weft_arg_int(TURNS + 1)),
               WEFT_ERROR_FAULT, "read of `x` at element 5");
}

int main(void) {
  const struct CMUnitTest once[] = {cmocka_unit_test(each_shared_optimisation_has_a_part),
                                    cmocka_unit_test(the_variable_applies_to_every_module),
                                    cmocka_unit_test(an_unknown_name_warns_and_lists_the_known)};
  const struct CMUnitTest tests[] = {cmocka_unit_test(results_and_faults_do_not_need_them)};
  return RUN_ONCE(once) | RUN_ON_DEVICES(tests);
}
