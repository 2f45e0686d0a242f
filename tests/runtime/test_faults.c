// What a launch tells the user: faults, the poison that they leave, and printf.
#include "support/support.h"

#include <locale.h>
#include <string.h>

static const char *const shift_source =
    "kernel void shift(global double *out, global const double *x, long from, long to, int by) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i + to] = x[i + from] + 6 / by;\n"
    "}";

static weft_status shift(weft_kernel *k, weft_buffer *out, weft_buffer *x, int64_t from, int64_t to, int by) {
  weft_arg args[] = {weft_arg_buffer(out), weft_arg_buffer(x), weft_arg_int(from), weft_arg_int(to),
                     weft_arg_int(by)};
  return weft_launch(k, NULL, &(weft_range){.rank = 1, .size = {3}}, args, COUNT_OF(args));
}

static const char *fault_of(weft_device *device, weft_kernel *k, int64_t from, int64_t to, int by) {
  weft_buffer *x = BUFFER(device, double, 1, 2, 3);
  ASSERT_OK(shift(k, buffer_of(device, WEFT_F64, 3, NULL), x, from, to, by));
  ASSERT_FAILS(weft_device_sync(device), WEFT_ERROR_FAULT, "");
  ASSERT_HOLDS(x, double, 1, 2, 3);
  return weft_last_error();
}

static void names_argument_element_item_and_line(void **state) {
  weft_kernel *k = kernel_of(shift_source, NULL);
  ASSERT_CONTAINS(fault_of(*state, k, 1, 0, 1),
                  ":3:17: out-of-bounds read of `x` at element 3 (it has 3), by item 2\n"
                  "  out[i + to] = x[i + from] + 6 / by;\n"
                  "                ^");
  ASSERT_CONTAINS(fault_of(*state, k, 0, -1, 1),
                  "out-of-bounds write of `out` at element -1 (it has 3), by item 0");
  ASSERT_CONTAINS(fault_of(*state, k, INT64_C(10000000000), 0, 1), "read of `x` at element 1000000000");
  ASSERT_CONTAINS(fault_of(*state, k, 0, 0, 0), "integer division by zero, by item ");
}

static void names_arrays_and_items_of_any_rank(void **state) {
  weft_kernel *k =
      kernel_of("kernel void k(global int *out, local int *tile, int in_tile, int in_own) {\n"
                "  int own[4] = {1, 2, 3, 4}, is_last = get_global_id(0) == 3 && get_global_id(1) == 1;\n"
                "  if (is_last) { tile[in_tile] = own[in_own]; out[0] = tile[in_tile]; }\n"
                "}",
                NULL);
  weft_range range = range_2d(4, 2, 2, 2);
  ASSERT_FAILS(LAUNCH(k, range, weft_arg_buffer(BUFFER(*state, int32_t, 0)), weft_arg_local(20),
                      weft_arg_int(5), weft_arg_int(0)),
               WEFT_ERROR_FAULT, "write of `tile` at element 5 (it has 5), by item (3, 1)");
  ASSERT_FAILS(LAUNCH(k, range, weft_arg_buffer(BUFFER(*state, int32_t, 0)), weft_arg_local(20),
                      weft_arg_int(0), weft_arg_int(7)),
               WEFT_ERROR_FAULT, "read of `own` at element 7 (it has 4), by item (3, 1)");
  ASSERT_FAILS(LAUNCH(k, range, weft_arg_buffer(buffer_of(*state, WEFT_I32, 0, NULL)), weft_arg_local(20),
                      weft_arg_int(0), weft_arg_int(0)),
               WEFT_ERROR_FAULT, "write of `out` at element 0 (it has 0)");
}

static void poison_spreads_to_queued_work(void **state) {
  weft_kernel *k = kernel_of(shift_source, NULL);
  weft_buffer *x = BUFFER(*state, double, 1, 2, 3), *bad = BUFFER(*state, double, 0, 0, 0),
              *next = BUFFER(*state, double, 0, 0, 0);
  weft_buffer *copy = BUFFER(device_named("cpu"), double, 0, 0, 0), *apart = BUFFER(*state, double, 0, 0, 0);
  ASSERT_OK(shift(k, bad, x, 1, 0, 1));
  ASSERT_OK(shift(k, next, bad, 0, 0, 1));
  ASSERT_OK(weft_enqueue_copy(NULL, copy, 0, next, 0, 3, NULL, NULL));
  ASSERT_OK(weft_buffer_write(bad, 0, 3, (double[]){7, 8, 9}));
  ASSERT_OK(shift(k, apart, bad, 0, 0, 6));

  double untouched = -1;
  ASSERT_FAILS(weft_buffer_read(copy, 0, 1, &untouched), WEFT_ERROR_FAULT, "read of `x` at element 3");
  assert_true(untouched == -1);
  ASSERT_FAILS(weft_buffer_wait(next), WEFT_ERROR_FAULT, "read of `x` at element 3");
  ASSERT_HOLDS(apart, double, 8, 9, 10);
  ASSERT_OK(weft_device_sync(*state));
}

static void poison_lasts_until_wholly_overwritten(void **state) {
  weft_kernel *k = kernel_of(shift_source, NULL);
  weft_buffer *x = BUFFER(*state, double, 1, 2, 3), *bad = BUFFER(*state, double, 0, 0, 0);
  for (int cure = 0; cure < 3; cure++) {
    ASSERT_OK(shift(k, bad, x, 1, 0, 1));
    ASSERT_FAILS(weft_device_sync(*state), WEFT_ERROR_FAULT, "out-of-bounds");
    ASSERT_OK(weft_device_sync(*state));
    ASSERT_FAILS(weft_buffer_write(bad, 0, 2, (double[]){1, 1}), WEFT_ERROR_FAULT,
                 "until it is wholly overwritten");
    ASSERT_FAILS(shift(k, x, bad, 0, 0, 1), WEFT_ERROR_FAULT, "poisoned");
    ASSERT_FAILS(weft_buffer_read(bad, 0, 1, &(double){0}), WEFT_ERROR_FAULT, "out-of-bounds");

    if (cure == 0) ASSERT_OK(weft_buffer_write(bad, 0, 3, (double[]){1, 1, 1}));
    if (cure == 1) ASSERT_OK(weft_enqueue_fill(NULL, bad, 0, 3, weft_arg_int(1), NULL, NULL));
    if (cure == 2) ASSERT_OK(weft_enqueue_copy(NULL, bad, 0, x, 0, 3, NULL, NULL));
    ASSERT_OK(shift(k, bad, x, 0, 0, 3));
    ASSERT_HOLDS(bad, double, 3, 4, 5);
  }
}

static void sync_gives_a_failure_that_reads_have_not(void **state) {
  weft_kernel *k = kernel_of(shift_source, NULL);
  weft_buffer *x = BUFFER(*state, double, 1, 2, 3), *first = BUFFER(*state, double, 0, 0, 0),
              *second = BUFFER(*state, double, 0, 0, 0);
  ASSERT_OK(shift(k, first, x, 1, 0, 1));
  ASSERT_OK(shift(k, second, x, 0, 0, 0));
  ASSERT_FAILS(weft_buffer_wait(first), WEFT_ERROR_FAULT, "out-of-bounds");
  ASSERT_FAILS(weft_device_sync(*state), WEFT_ERROR_FAULT, "division");
}

static void prints_in_launch_order_in_any_locale(void **state) {
  weft_kernel *k = kernel_of("kernel void k(int n, double x) {\n"
                             "  for (int i = 0; i < n; i++) printf(\"%d|%-4u|%#lx|%c|%6.2f|%g|%s|100%%\\n\", "
                             "-n, 7u, 1l << 40, 'w', x, 1e-9, \"s%d\");\n"
                             "}",
                             NULL);
  weft_range range = range_1d(1, 0);
  assert_non_null(setlocale(LC_NUMERIC, "de_DE.UTF-8"));
  ASSERT_OK(weft_launch(k, *state, &range, (weft_arg[]){weft_arg_int(1), weft_arg_float(1.5)}, 2));
  ASSERT_OK(weft_launch(k, *state, &range, (weft_arg[]){weft_arg_int(1), weft_arg_float(-2.25)}, 2));
  ASSERT_OK(weft_device_sync(*state));
  assert_non_null(setlocale(LC_NUMERIC, "C"));
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "-1|7   |0x10000000000|w|  1.50|1e-09|s%d|100%\n"
                                                      "-1|7   |0x10000000000|w| -2.25|1e-09|s%d|100%\n");

  ASSERT_OK(launch_and_wait(k, *state, range, 2, (weft_arg[]){weft_arg_int(20000), weft_arg_float(0)}));
  const char *printed = take_output(WEFT_OUTPUT_PRINT);
  assert_string_equal(strrchr(printed, '|'), "|100%\n");
  ASSERT_CONTAINS(take_output(WEFT_OUTPUT_WARNING), "some output of `k` was lost");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_argument_element_item_and_line),
      cmocka_unit_test(names_arrays_and_items_of_any_rank),
      cmocka_unit_test(poison_spreads_to_queued_work),
      cmocka_unit_test(poison_lasts_until_wholly_overwritten),
      cmocka_unit_test(sync_gives_a_failure_that_reads_have_not),
      cmocka_unit_test(prints_in_launch_order_in_any_locale),
  };
  return RUN_ON_DEVICES(tests);
}
