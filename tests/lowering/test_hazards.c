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
                          {"tickets", range_1d(256, 64)},     {"collectives", range_2d(40, 9, 20, 3)}};
  compare(*state, module_from("groups.cl", ""), trials, COUNT_OF(trials));
}

static void partial_groups(void **state) {
  const trial trials[] = {{"neighbours", range_2d(45, 10, 32, 4)},
                          {"neighbours", range_2d(7, 19, 4, 8)},
                          {"collectives", range_2d(21, 7, 16, 4)}};
  compare(*state, module_from("groups.cl", "--ragged"), trials, COUNT_OF(trials));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(divergent_control_flow),
                                     cmocka_unit_test(idle_lanes_without_checks), cmocka_unit_test(barriers),
                                     cmocka_unit_test(partial_groups)};
  return RUN_ON_DEVICES(tests);
}
