// accumulate() is several launches, which the user must see as one.
#include "runtime/gate.h"

static const char source[] =
    "#include <weft/reduce.h>\n"
    "kernel void tally(global double *ones, global double *tens, global const int *bin) {\n"
    "  accumulate(ones + bin[get_global_id(0)], 1.0);\n"
    "  accumulate(tens + bin[get_global_id(0)], 10.0);\n"
    "}";

// Too many cells for an item to keep sums of its own.
enum { CELLS = 300, ITEMS = 5000 };

static weft_status tally(weft_queue *queue, weft_buffer *ones, weft_buffer *tens, weft_buffer *bins,
                         size_t items, weft_event *const *after, weft_event **done) {
  weft_arg args[] = {weft_arg_buffer(ones), weft_arg_buffer(tens), weft_arg_buffer(bins)};
  return weft_enqueue(queue, kernel_of(source, NULL), &(weft_range){.rank = 1, .size = {items}}, args,
                      COUNT_OF(args), after, done);
}

static void one_buffer_may_be_both_targets(void **state) {
  int32_t *bins = test_memory(ITEMS, sizeof *bins);
  double *expected = test_memory(CELLS, sizeof *expected);
  for (int i = 0; i < ITEMS; i++) {
    bins[i] = i / 5 * 7 % CELLS; // Neighbouring lanes collide.
    expected[bins[i]] += 11;
  }
  weft_buffer *sums = buffer_of(*state, WEFT_F64, CELLS, NULL);
  ASSERT_OK(tally(NULL, sums, sums, buffer_of(*state, WEFT_I32, ITEMS, bins), ITEMS, NULL, NULL));
  ASSERT_ELEMENTS(sums, expected, CELLS, 0);
}

static void its_event_ends_with_the_sums(void **state) {
  weft_buffer *ones = BUFFER(*state, double, 0, 0), *tens = BUFFER(*state, double, 0, 0);
  weft_event **summed = event_slot();
  gate *closed = gate_close(NULL);
  ASSERT_OK(tally(queue_of(*state, WEFT_PRIORITY_NORMAL, WEFT_TIMED), ones, tens,
                  BUFFER(*state, int32_t, 1, 0, 1), 3, closed->events, summed));
  assert_false(weft_event_is_ready(*summed));
  gate_open(closed, WEFT_OK);
  double seconds = -1;
  ASSERT_OK(weft_event_seconds(*summed, &seconds));
  assert_true(seconds >= 0 && weft_buffer_is_ready(ones) && weft_buffer_is_ready(tens));
  ASSERT_HOLDS(ones, double, 1, 2);
  ASSERT_HOLDS(tens, double, 10, 20);
}

static void a_fault_poisons_every_target(void **state) {
  weft_buffer *ones = BUFFER(*state, double, 0, 0), *tens = BUFFER(*state, double, 0, 0);
  ASSERT_OK(tally(NULL, ones, tens, BUFFER(*state, int32_t, 1, 2), 2, NULL, NULL));
  ASSERT_FAILS(weft_buffer_wait(tens), WEFT_ERROR_FAULT, "`ones` at element 2 (it has 2), by item 1");
  ASSERT_FAILS(weft_buffer_wait(ones), WEFT_ERROR_FAULT, "poisoned");
  ASSERT_OK(weft_device_sync(*state));
}

static void an_empty_target_takes_nothing(void **state) {
  weft_buffer *ones = BUFFER(*state, double, 5, 6), *empty = buffer_of(*state, WEFT_F64, 0, NULL),
              *bins = BUFFER(*state, int32_t, 0);
  ASSERT_OK(tally(NULL, ones, empty, bins, 0, NULL, NULL));
  ASSERT_HOLDS(ones, double, 5, 6);
  ASSERT_OK(tally(NULL, ones, empty, bins, 1, NULL, NULL));
  ASSERT_FAILS(weft_buffer_wait(ones), WEFT_ERROR_FAULT, "`tens` at element 0 (it has 0)");
}

// The interpreter then runs the chunked twin, which `check` itself never does.
static void it_needs_no_compiler(void **state) {
  test_variable("WEFT_CC", "no-such-cc");
  one_buffer_may_be_both_targets(state);
  its_event_ends_with_the_sums(state);
  a_fault_poisons_every_target(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_buffer_may_be_both_targets), cmocka_unit_test(its_event_ends_with_the_sums),
      cmocka_unit_test(a_fault_poisons_every_target), cmocka_unit_test(an_empty_target_takes_nothing)};
  const struct CMUnitTest cpu_tests[] = {cmocka_unit_test(it_needs_no_compiler)};
  return RUN_ON_DEVICES(tests) | run_on_device(device_named("cpu"), cpu_tests, COUNT_OF(cpu_tests));
}
