// Order, events, callbacks and interrupts.
#include "base/clock.h"
#include "runtime/gate.h"
#include "runtime/task.h"

#include <string.h>

// Appends a decimal digit, so the result spells the order of the launches.
static const char *const append_source =
    "kernel void append(global long *to, global const long *from, int digit) {\n"
    "  to[0] = from[0] * 10 + digit;\n"
    "}";

static weft_status append(weft_queue *queue, weft_kernel *k, weft_buffer *to, weft_buffer *from, int digit,
                          weft_event *const *after, weft_event **done) {
  weft_arg args[] = {weft_arg_buffer(to), weft_arg_buffer(from), weft_arg_int(digit)};
  return weft_enqueue(queue, k, &(weft_range){.rank = 1, .size = {1}}, args, COUNT_OF(args), after, done);
}

static void buffers_order_work_across_queues(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_buffer *a = BUFFER(*state, int64_t, 0), *b = BUFFER(*state, int64_t, 0),
              *c = BUFFER(*state, int64_t, 9);
  weft_queue *low = queue_of(*state, WEFT_PRIORITY_LOW, 0), *high = queue_of(*state, WEFT_PRIORITY_HIGH, 0);
  gate *first = gate_close(NULL), *second = gate_close(NULL);
  ASSERT_OK(append(low, k, a, a, 1, first->events, NULL));
  ASSERT_OK(append(NULL, k, b, a, 2, second->events, NULL)); // A read after a write,
  ASSERT_OK(append(high, k, a, c, 3, NULL, NULL));           // a write after a read,
  ASSERT_OK(append(NULL, k, a, a, 4, NULL, NULL));           // and a write after a write.
  assert_false(weft_buffer_is_ready(a));
  gate_open(first, WEFT_OK);
  ASSERT_OK(weft_queue_sync(low));
  assert_false(weft_buffer_is_ready(c));
  gate_open(second, WEFT_OK);
  ASSERT_HOLDS(a, int64_t, 934);
  ASSERT_HOLDS(b, int64_t, 12);
}

static void unrelated_work_is_not_held_up(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_buffer *shared = BUFFER(*state, int64_t, 5), *held = BUFFER(*state, int64_t, 0),
              *loose = BUFFER(*state, int64_t, 0);
  gate *closed = gate_close(NULL);
  ASSERT_OK(append(NULL, k, held, shared, 1, closed->events, NULL));
  ASSERT_OK(append(NULL, k, loose, shared, 2, NULL, NULL));
  ASSERT_HOLDS(loose, int64_t, 52);
  ASSERT_HOLDS(shared, int64_t, 5);
  assert_false(weft_buffer_is_ready(held));
  gate_open(closed, WEFT_OK);
  ASSERT_HOLDS(held, int64_t, 51);
}

static void a_queue_keeps_its_order(void **state) {
  weft_queue *queue = queue_of(*state, WEFT_PRIORITY_NORMAL, 0);
  weft_buffer *x = BUFFER(*state, int64_t, 0);
  weft_event **filled = event_slot();
  gate *closed = gate_close(queue);
  ASSERT_OK(weft_enqueue_fill(queue, x, 0, 1, weft_arg_int(1), NULL, filled));
  assert_false(weft_event_is_ready(*filled));
  // Only data and `after` carry a failure.
  gate_open(closed, WEFT_ERROR_SYSTEM);
  ASSERT_OK(weft_event_wait(*filled));
  ASSERT_FAILS(weft_queue_sync(queue), WEFT_ERROR_SYSTEM, "a host callback failed");
  ASSERT_OK(weft_queue_sync(queue));
  ASSERT_HOLDS(x, int64_t, 1);
}

static void events_join_and_empty_launches_wait(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_arg x = weft_arg_buffer(BUFFER(*state, int64_t, 1));
  gate *one = gate_close(NULL), *other = gate_close(NULL);
  weft_event **nothing = event_slot(), **both = event_slot(), **empty = event_slot();
  ASSERT_OK(weft_enqueue_callback(NULL, NULL, NULL, NULL, nothing));
  assert_true(weft_event_is_ready(*nothing));
  ASSERT_OK(weft_enqueue_callback(
      NULL, NULL, NULL, (weft_event *[]){one->events[0], other->events[0], one->events[0], *nothing, NULL},
      both));
  ASSERT_OK(
      weft_enqueue(NULL, k, &(weft_range){.rank = 1}, (weft_arg[]){x, x, weft_arg_int(1)}, 3, both, empty));
  gate_open(one, WEFT_OK);
  ASSERT_OK(weft_event_wait(one->events[0]));
  assert_false(weft_event_is_ready(*empty));
  gate_open(other, WEFT_OK);
  ASSERT_OK(weft_event_wait(*empty));
  assert_true(weft_event_is_ready(*both));
  ASSERT_HOLDS(x.as.buffer, int64_t, 1);
}

typedef struct {
  weft_buffer *buffer;
  int64_t value;
  weft_status given;
  atomic_bool was_called;
} observer;

static weft_status observe(weft_status status, void *context) {
  observer *it = context;
  it->given = status;
  if (status == WEFT_OK) status = weft_buffer_read(it->buffer, 0, 1, &it->value);
  it->was_called = true;
  return status;
}

static void callbacks_run_without_a_wait(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  observer seen = {.buffer = BUFFER(*state, int64_t, 4)};
  weft_event **launched = event_slot();
  ASSERT_OK(append(NULL, k, seen.buffer, seen.buffer, 2, NULL, launched));
  ASSERT_OK(weft_enqueue_callback(NULL, observe, &seen, launched, NULL));
  while (!seen.was_called) clock_sleep(1e-4);
  assert_int_equal(seen.value, 42);
}

static void failure_passes_along_events(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_buffer *empty = buffer_of(*state, WEFT_I64, 0, NULL),
              *elsewhere = BUFFER(device_named("cpu"), int64_t, 0);
  weft_event **faulted = event_slot(), **filled = event_slot(), **called = event_slot();
  observer seen = {0};
  ASSERT_OK(append(NULL, k, empty, empty, 1, NULL, faulted));
  ASSERT_OK(weft_enqueue_fill(NULL, elsewhere, 0, 1, weft_arg_int(1), faulted, filled));
  ASSERT_OK(weft_enqueue_callback(NULL, observe, &seen, filled, called));
  ASSERT_FAILS(weft_event_wait(*called), WEFT_ERROR_FAULT, "out-of-bounds read of `from`");
  assert_int_equal(seen.given, WEFT_ERROR_FAULT);
  ASSERT_FAILS(weft_buffer_wait(elsewhere), WEFT_ERROR_FAULT, "`from`");

  // Work that is skipped for an old failure is news to a sync.
  ASSERT_OK(weft_enqueue_fill(NULL, BUFFER(*state, int64_t, 0), 0, 1, weft_arg_int(1), faulted, NULL));
  ASSERT_FAILS(weft_device_sync(*state), WEFT_ERROR_FAULT, "`from`");
}

// A sum or a copy between GPUs is several tasks, and the first may end before the next is queued.
static void work_in_parts_fails_once(void **state) {
  weft_buffer *empty = buffer_of(*state, WEFT_I64, 0, NULL);
  weft_event **first = event_slot(), **second = event_slot();
  ASSERT_OK(append(NULL, kernel_of(append_source, NULL), empty, empty, 1, NULL, first));
  while (!weft_event_is_ready(*first)) clock_sleep(1e-4);

  task *rest = NULL;
  ASSERT_OK(task_create((*first)->queue, 0, 0, &rest));
  rest->continues = true;
  ASSERT_OK(task_schedule(rest, first, second));
  ASSERT_FAILS(weft_event_wait(*second), WEFT_ERROR_FAULT, "`from`");
  ASSERT_OK(weft_device_sync(*state));
}

static void a_queue_passes_on_no_failure(void **state) {
  weft_queue *queue = queue_of(*state, WEFT_PRIORITY_NORMAL, 0);
  weft_buffer *empty = buffer_of(*state, WEFT_I64, 0, NULL);
  observer seen = {.buffer = BUFFER(*state, int64_t, 4)};
  ASSERT_OK(append(queue, kernel_of(append_source, NULL), empty, empty, 1, NULL, NULL));
  ASSERT_OK(weft_enqueue_callback(queue, observe, &seen, NULL, NULL));
  ASSERT_FAILS(weft_queue_sync(queue), WEFT_ERROR_FAULT, "`from`");
  assert_int_equal(seen.value, 4);
}

static void events_have_timings(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_buffer *x = BUFFER(*state, int64_t, 0);
  weft_event **timed = event_slot(), **untimed = event_slot();
  double seconds = -1, since = clock_now();
  ASSERT_OK(append(queue_of(*state, WEFT_PRIORITY_NORMAL, WEFT_TIMED), k, x, x, 1, NULL, timed));
  ASSERT_OK(weft_event_seconds(*timed, &seconds));
  assert_true(seconds > 0 && seconds <= clock_now() - since);
  ASSERT_OK(append(NULL, k, x, x, 1, NULL, untimed));
  ASSERT_FAILS(weft_event_seconds(*untimed, &seconds), WEFT_ERROR_ARGUMENT, "WEFT_TIMED");
  weft_queue *queue = NULL;
  ASSERT_FAILS(weft_queue_create(*state, (weft_priority)2, 0, &queue), WEFT_ERROR_ARGUMENT, "priority");
}

static void handles_may_go_before_their_work(void **state) {
  weft_module *module = NULL;
  weft_kernel *k = NULL;
  weft_queue *queue = NULL;
  weft_buffer *from = NULL, *to = BUFFER(*state, int64_t, 0);
  ASSERT_OK(weft_module_compile(append_source, NULL, &module));
  ASSERT_OK(weft_module_kernel(module, "append", &k));
  weft_module_release(module);
  ASSERT_OK(weft_queue_create(*state, WEFT_PRIORITY_NORMAL, 0, &queue));
  ASSERT_OK(weft_buffer_create(*state, WEFT_I64, 0, NULL, &(int64_t){6}, &from));
  gate *closed = gate_close(NULL);
  ASSERT_OK(append(queue, k, to, from, 7, closed->events, NULL));
  weft_kernel_release(k);
  weft_queue_release(queue);
  weft_buffer_release(from);
  gate_open(closed, WEFT_OK);
  ASSERT_HOLDS(to, int64_t, 67);
}

static void an_interrupt_cancels_work_that_has_not_begun(void **state) {
  weft_kernel *k = kernel_of(append_source, NULL);
  weft_buffer *x = BUFFER(*state, int64_t, 0);
  gate *closed = gate_close(NULL);
  ASSERT_OK(append(NULL, k, x, x, 1, closed->events, NULL));
  interrupt_after(1);
  int64_t untouched = -1;
  ASSERT_FAILS(weft_buffer_read(x, 0, 1, &untouched), WEFT_ERROR_CANCELLED, "interrupted");
  weft_set_interrupt_handler(NULL, NULL);
  gate_open(closed, WEFT_OK);
  ASSERT_FAILS(weft_buffer_wait(x), WEFT_ERROR_CANCELLED, "poisoned");
  assert_int_equal(untouched, -1);
  ASSERT_OK(weft_device_sync(*state));
}

static void an_interrupt_stops_an_endless_loop(void **state) {
  if (strchr(weft_device_describe(*state)->name, ':')) {
    print_message("A device driver cannot stop a kernel.\n");
    skip();
  }
  weft_kernel *endless = kernel_of(
      "kernel void k(global uint *x) { while (x[get_global_id(0)] != 1) x[get_global_id(0)] += 2; }", NULL);
  weft_kernel *slow = kernel_of("kernel void k(global uint *x) { while (x[0] < 10) x[0]++; }", NULL);
  weft_buffer *x = buffer_of(*state, WEFT_U32, 1000, NULL), *behind = BUFFER(*state, uint32_t, 0);
  ASSERT_OK(weft_launch(endless, NULL, &(weft_range){.rank = 1, .size = {1000}},
                        (weft_arg[]){weft_arg_buffer(x)}, 1));
  ASSERT_OK(weft_launch(slow, NULL, &(weft_range){.rank = 1, .size = {1}},
                        (weft_arg[]){weft_arg_buffer(behind)}, 1));
  interrupt_after(2);
  ASSERT_FAILS(weft_buffer_wait(behind), WEFT_ERROR_CANCELLED, "interrupted");
  weft_set_interrupt_handler(NULL, NULL);
  assert_true(weft_buffer_is_ready(x));
  ASSERT_FAILS(weft_buffer_wait(x), WEFT_ERROR_CANCELLED, "poisoned");

  ASSERT_OK(weft_buffer_write(behind, 0, 1, &(uint32_t){0}));
  ASSERT_OK(LAUNCH(slow, range_1d(1, 0), weft_arg_buffer(behind)));
  ASSERT_HOLDS(behind, uint32_t, 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(buffers_order_work_across_queues),
      cmocka_unit_test(unrelated_work_is_not_held_up),
      cmocka_unit_test(a_queue_keeps_its_order),
      cmocka_unit_test(events_join_and_empty_launches_wait),
      cmocka_unit_test(callbacks_run_without_a_wait),
      cmocka_unit_test(failure_passes_along_events),
      cmocka_unit_test(work_in_parts_fails_once),
      cmocka_unit_test(a_queue_passes_on_no_failure),
      cmocka_unit_test(events_have_timings),
      cmocka_unit_test(handles_may_go_before_their_work),
      cmocka_unit_test(an_interrupt_cancels_work_that_has_not_begun),
      cmocka_unit_test(an_interrupt_stops_an_endless_loop),
  };
  return RUN_ON_DEVICES(tests);
}
