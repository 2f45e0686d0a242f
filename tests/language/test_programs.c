// Runs the self-checking kernels: see check.cl.
#include "language/sources.h"

enum { GROUP = 8, ITEMS = 2 * GROUP, SHARED = 64, PASSED = -1 };

static void assert_passed(const char *file, const int32_t *report) {
  for (int item = 0; item < ITEMS; item++)
    if (report[item] != PASSED) fail_msg("%s:%d: the check fails for item %d", file, report[item], item);
}

static const int32_t *run(weft_device *device, const char *source) {
  weft_buffer *report = buffer_of(device, WEFT_I32, ITEMS, NULL);
  ASSERT_OK(LAUNCH(language_kernel(source), range_1d(ITEMS, GROUP), weft_arg_buffer(report),
                   weft_arg_buffer(buffer_of(device, WEFT_I32, SHARED, NULL)), weft_arg_int(0)));
  return contents_of(report);
}

// The second launch shows that static data starts afresh.
static void run_file(weft_device *device, const char *file) {
  for (int launch = 0; launch < 2; launch++) assert_passed(file, run(device, including(file)));
}

#define PROGRAM(folder, name)                                                                                \
  static void name(void **state) { run_file(*state, #folder "/" #name ".cl"); }
PROGRAM(standard, scalars)
PROGRAM(standard, control)
PROGRAM(standard, aggregates)
PROGRAM(standard, vectors)
PROGRAM(standard, groups)
PROGRAM(extended, ported)
PROGRAM(extended, defined)
PROGRAM(extended, collectives)

static void a_failed_check_gives_its_line(void **state) {
  const int32_t *report = run(*state, "#include \"check.cl\"\nBEGIN\nCHECK(id != 1);\nCHECK(id > 2);\nEND");
  assert_memory_equal(report, ((int32_t[]){4, 3, 4, PASSED}), 4 * sizeof(int32_t));
}

static void a_real_driver_passes_the_standard_programs(void **state) {
  (void)state;
  static const char *const files[] = {"standard/scalars.cl", "standard/control.cl", "standard/aggregates.cl",
                                      "standard/vectors.cl", "standard/groups.cl"};
  for (size_t k = 0; k < COUNT_OF(files); k++) {
    int32_t report[ITEMS] = {0}, shared[SHARED] = {0}, zero = 0;
    peer_arg args[] = {{PEER_BUFFER, report, sizeof report},
                       {PEER_BUFFER, shared, sizeof shared},
                       {PEER_VALUE, &zero, sizeof zero}};
    run_on_peer(including(files[k]), range_1d(ITEMS, GROUP), args, COUNT_OF(args));
    assert_passed(files[k], report);
  }
}

int main(void) {
  const struct CMUnitTest once[] = {cmocka_unit_test(a_real_driver_passes_the_standard_programs)};
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_check_gives_its_line),
                                     cmocka_unit_test(scalars),
                                     cmocka_unit_test(control),
                                     cmocka_unit_test(aggregates),
                                     cmocka_unit_test(vectors),
                                     cmocka_unit_test(groups),
                                     cmocka_unit_test(ported),
                                     cmocka_unit_test(defined),
                                     cmocka_unit_test(collectives)};
  return RUN_ONCE(once) | RUN_ON_DEVICES(tests);
}
