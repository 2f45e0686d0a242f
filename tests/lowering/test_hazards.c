// The kinds of kernel that SIMD and GPU runtimes get wrong, against the interpreter.
#include "support/support.h"

#include <stdio.h>

enum { CELLS = 1024 };

typedef struct {
  const char *kernel;
  weft_range range;
} trial;

static weft_module *module_from(const char *file, const char *options) {
  char source[200], flags[sizeof PROJECT_ROOT + 100];
  (void)snprintf(source, sizeof source, "#include \"%s\"", file);
  (void)snprintf(flags, sizeof flags, "-I%s/tests/lowering %s", PROJECT_ROOT, options);
  return module_of(source, flags);
}

static weft_buffer *run(weft_device *device, weft_kernel *kernel, weft_range range) {
  int32_t in[CELLS];
  for (uint32_t k = 0, state = 7; k < CELLS; k++)
    in[k] = (int32_t)((state = state * 1664525 + 1013904223) >> 16) % 100;
  weft_buffer *out = buffer_of(device, WEFT_I32, CELLS, NULL);
  ASSERT_OK(
      LAUNCH(kernel, range, weft_arg_buffer(out), weft_arg_buffer(buffer_of(device, WEFT_I32, CELLS, in))));
  return out;
}

static void compare(weft_device *device, weft_module *module, const trial *trials, size_t count) {
  if (device_is(device, "check")) {
    print_message("skipped: it is the oracle here\n");
    skip();
  }
  for (const trial *t = trials; t < trials + count; t++) {
    print_message("%s\n", t->kernel);
    weft_kernel *kernel = kernel_in(module, t->kernel);
    const int32_t *expected = contents_of(run(device_named("check"), kernel, t->range));
    ASSERT_ELEMENTS(run(device, kernel, t->range), expected, CELLS, 0);
  }
}

static void divergent_control_flow(void **state) {
  const trial trials[] = {{"exits", range_1d(333, 0)},     {"exits", {3, {3, 50, 2}, {0}, {0}}},
                          {"jumps", range_1d(333, 0)},     {"guards", range_1d(333, 0)},
                          {"arrays", range_1d(77, 0)},     {"recursion", range_1d(77, 0)},
                          {"calls", range_2d(37, 3, 0, 0)}};
  compare(*state, module_from("control.cl", ""), trials, COUNT_OF(trials));
}

static void idle_lanes_without_checks(void **state) {
  const trial trials[] = {{"guards", range_1d(333, 0)}};
  compare(*state, module_from("control.cl", "--unchecked"), trials, COUNT_OF(trials));
}

static void barriers(void **state) {
  const trial trials[] = {{"alive", range_2d(120, 4, 40, 2)}, {"alive", range_2d(9, 14, 3, 7)},
                          {"disguised", range_1d(512, 64)},   {"returns", range_1d(200, 50)},
                          {"tickets", range_1d(256, 64)},     {"collectives", range_2d(40, 9, 20, 3)},
                          {"alone", range_1d(16, 8)}};
  compare(*state, module_from("groups.cl", ""), trials, COUNT_OF(trials));
}

static void partial_groups(void **state) {
  const trial trials[] = {{"neighbours", range_2d(45, 10, 32, 4)},
                          {"neighbours", range_2d(7, 19, 4, 8)},
                          {"collectives", range_2d(21, 7, 16, 4)}};
  compare(*state, module_from("groups.cl", "--ragged"), trials, COUNT_OF(trials));
}

// Only `cpu` promises that an item which waits for an earlier one lets it go on.
static void items_wait_for_one_another(void **state) {
  if (!device_is(*state, "cpu")) {
    print_message("skipped: the device need not run a group's items independently\n");
    skip();
  }
  weft_module *module = module_of(
      "kernel void turns(volatile global int *x) {\n"
      "  int ticket = atomic_inc(x), serving = x[1];\n"
      "  while (serving != ticket) serving = x[1];\n"
      "  x[2] += ticket;\n"
      "  atomic_inc(x + 1);\n"
      "}\n"
      "kernel void lock(volatile global int *x) { while (atomic_or(x, 1)); x[2]++; atomic_and(x, 0); }\n",
      NULL);
  weft_buffer *x = BUFFER(*state, int32_t, 0, 0, 0), *y = BUFFER(*state, int32_t, 0, 0, 0);
  ASSERT_OK(LAUNCH(kernel_in(module, "turns"), range_1d(10, 10), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 10, 10, 45);
  ASSERT_OK(LAUNCH(kernel_in(module, "lock"), range_1d(10, 10), weft_arg_buffer(y)));
  ASSERT_HOLDS(y, int32_t, 0, 0, 10);
}

// Which items see the flag is a race. Those that do not must still finish.
static void a_flag_stops_only_the_items_that_see_it(void **state) {
  if (device_is(*state, "check")) {
    print_message("skipped: it reports the race\n");
    skip();
  }
  weft_kernel *kernel = kernel_of("kernel void search(global int *x) {\n"
                                  "  if (x[0]) return;\n"
                                  "  x[0] = 1;\n"
                                  "  atomic_inc(x + 1);\n"
                                  "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                  "  atomic_inc(x + 2);\n"
                                  "}\n",
                                  NULL);
  weft_buffer *x = BUFFER(*state, int32_t, 0, 0, 0);
  ASSERT_OK(LAUNCH(kernel, range_1d(128, 128), weft_arg_buffer(x)));
  const int32_t *counts = contents_of(x);
  assert_true(counts[1] > 0);
  assert_int_equal(counts[2], counts[1]);
}

// Once the call is found never to happen, every place in the function's frame is a constant.
static void recursion_that_is_optimised_away(void **state) {
  weft_kernel *kernel =
      kernel_of("struct record { float first, middle[4]; int last; };\n"
                "struct record ended(struct record r) { r.last = 9; return r; }\n"
                "int f(int n) {\n"
                "  float z = n;\n"
                "  if (convert_int_sat(z) != convert_int_sat(z)) return f(n - 1);\n"
                "  struct record r[2] = {0};\n"
                "  r[n & 1] = ended(r[0]);\n"
                "  return r[1].last;\n"
                "}\n"
                "kernel void k(global int *x) { x[get_global_id(0)] = f(get_global_id(0)); }",
                NULL);
  weft_buffer *x = BUFFER(*state, int32_t, -1, -1);
  ASSERT_OK(LAUNCH(kernel, range_1d(2, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 0, 9);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(divergent_control_flow),
                                     cmocka_unit_test(idle_lanes_without_checks),
                                     cmocka_unit_test(recursion_that_is_optimised_away),
                                     cmocka_unit_test(barriers),
                                     cmocka_unit_test(partial_groups),
                                     cmocka_unit_test(items_wait_for_one_another),
                                     cmocka_unit_test(a_flag_stops_only_the_items_that_see_it)};
  return RUN_ON_DEVICES(tests);
}
