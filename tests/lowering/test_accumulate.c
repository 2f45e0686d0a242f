// accumulate(): right sums, the same bits every time, and faults in the user's terms.
#include "support/support.h"

#include <math.h>

enum { ITEMS = 100003 };

static const char source[] =
    "#include <weft/reduce.h>\n"
    "kernel void scatter(global double *sums, global uint *count, global const double *x, int cells) {\n"
    "  size_t i = get_global_id(0) - get_global_offset(0) + get_global_size(0) * get_global_id(1);\n"
    "  accumulate(&sums[2], 0.25);\n"
    "  if (i % 7 == 3) return;\n"
    "  accumulate(&sums[i * 31 % cells], x[i]);\n"
    "  accumulate(count, 1u);\n"
    "  if (i % 1000 < 900) accumulate(&sums[1], x[i] / 2);\n"
    "}\n"
    "kernel void reversed(global float *sum, global const float *x) {\n"
    "  local float slots[32];\n"
    "  slots[get_local_id(0)] = x[get_global_id(0)];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  accumulate(sum, slots[31 - get_local_id(0)] * get_group_id(0));\n"
    "}\n";

static double *wide_ranging_values(void) {
  double *x = test_memory(ITEMS, sizeof *x);
  for (int i = 0; i < ITEMS; i++) x[i] = sin(i) * exp(i % 9);
  return x;
}

static weft_buffer *scatter(weft_device *device, weft_kernel *kernel, weft_range range, size_t cells) {
  const double *x = wide_ranging_values();
  double *expected = test_memory(cells, sizeof *expected);
  for (size_t k = 0; k < cells; k++) expected[k] = (double)k;
  weft_buffer *sums = buffer_of(device, WEFT_F64, cells, expected), *count = BUFFER(device, uint32_t, 5);

  uint32_t counted = 5;
  for (size_t i = 0; i < range.size[0] * (range.rank > 1 ? range.size[1] : 1); i++) {
    expected[i * 31 % cells] += i % 7 == 3 ? 0 : x[i];
    expected[1] += i % 7 == 3 || i % 1000 >= 900 ? 0 : x[i] / 2;
    expected[2] += 0.25;
    counted += i % 7 != 3;
  }
  ASSERT_OK(LAUNCH(kernel, range, weft_arg_buffer(sums), weft_arg_buffer(count),
                   weft_arg_buffer(buffer_of(device, WEFT_F64, ITEMS, x)), weft_arg_uint(cells)));
  ASSERT_ELEMENTS(sums, expected, cells, 1e-8);
  ASSERT_HOLDS(count, uint32_t, counted);
  return sums;
}

static void adds_to_what_is_there(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "scatter");
  scatter(*state, kernel, (weft_range){1, {ITEMS}, {0}, {1000}}, 3);
  if (device_is(*state, "opencl")) scatter(*state, kernel, range_1d(ITEMS, 0), 256); // The most private sums.
  scatter(*state, kernel, range_2d(5, 20000, 0, 0), 1000);
}

static void repeats_its_bits_with_any_number_of_threads(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "scatter");
  // A GPU may use atomics for a large target.
  for (size_t cells = 3; cells <= (device_is(*state, "cpu") ? 3000 : 3); cells *= 1000) {
    test_variable("WEFT_THREADS", "1");
    const void *first = contents_of(scatter(*state, kernel, range_1d(ITEMS, 0), cells));
    test_variable("WEFT_THREADS", "5");
    assert_memory_equal(contents_of(scatter(*state, kernel, range_1d(ITEMS, 0), cells)), first,
                        cells * sizeof(double));
  }
}

static void a_sum_in_a_struct_repeats_on_the_cpu(void **state) {
  weft_kernel *kernel =
      kernel_of("#include <weft/reduce.h>\n"
                "typedef struct { double sum; long unused; } pair;\n"
                "kernel void k(global pair *to, global const double *x) {\n"
                "  for (int j = 0; j < 20; j++) accumulate(&to->sum, x[get_global_id(0)]);\n"
                "}",
                NULL);
  (void)state;
  weft_device *cpu = device_named("cpu");
  const double *x = wide_ranging_values(), *sums[2];
  for (int run = 0; run < 2; run++) {
    test_variable("WEFT_THREADS", run ? "5" : "1");
    weft_buffer *pair = buffer_of(cpu, WEFT_U8, 16, NULL);
    ASSERT_OK(LAUNCH(kernel, range_1d(ITEMS, 0), weft_arg_buffer(pair),
                     weft_arg_buffer(buffer_of(cpu, WEFT_F64, ITEMS, x))));
    sums[run] = contents_of(pair);
  }
  double expected = 0;
  for (int i = 0; i < ITEMS; i++) expected += 20 * x[i];
  assert_true(fabs(*sums[0] - expected) < 1e-4);
  assert_memory_equal(sums[0], sums[1], sizeof(double));
}

static void works_beside_barriers(void **state) {
  enum { GROUPS = 2500 };
  float *x = test_memory(32 * GROUPS, sizeof *x), expected = 0;
  for (int group = 0; group < GROUPS; group++) {
    x[32 * group + group % 32] = 1;
    expected += (float)group;
  }
  weft_buffer *sum = BUFFER(*state, float, 0);
  ASSERT_OK(LAUNCH(kernel_in(module_of(source, NULL), "reversed"), range_1d(32 * GROUPS, 32),
                   weft_arg_buffer(sum), weft_arg_buffer(buffer_of(*state, WEFT_F32, 32 * GROUPS, x))));
  ASSERT_HOLDS(sum, float, expected);
}

static void a_fault_names_the_users_item(void **state) {
  enum { LONG_RANGE = 700000 };
  weft_buffer *sums = BUFFER(*state, double, 0, 0, 0);
  ASSERT_FAILS(LAUNCH(kernel_in(module_of(source, NULL), "scatter"), range_1d(LONG_RANGE, 0),
                      weft_arg_buffer(sums), weft_arg_buffer(BUFFER(*state, uint32_t, 0)),
                      weft_arg_buffer(buffer_of(*state, WEFT_F64, LONG_RANGE - 1, NULL)), weft_arg_int(3)),
               WEFT_ERROR_FAULT, "read of `x` at element 699999 (it has 699999), by item 699999");
  ASSERT_FAILS(weft_buffer_wait(sums), WEFT_ERROR_FAULT, "`x`");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(adds_to_what_is_there), cmocka_unit_test(repeats_its_bits_with_any_number_of_threads),
      cmocka_unit_test(works_beside_barriers), cmocka_unit_test(a_fault_names_the_users_item)};
  const struct CMUnitTest once[] = {cmocka_unit_test(a_sum_in_a_struct_repeats_on_the_cpu)};
  return RUN_ON_DEVICES(tests) | RUN_ONCE(once);
}
