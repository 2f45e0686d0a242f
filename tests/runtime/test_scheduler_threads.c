// The scheduler against a mock GPU, from one thread and from many.
#include "base/clock.h"
#include "base/thread.h"
#include "runtime/drivers.h"
#include "runtime/gate.h"
#include "runtime/mock_driver.h"

#include <string.h>

// Takes the place of the library's list.
const driver *const all_drivers[] = {&cpu_driver, &check_driver, &mock_driver, NULL};

// The loop keeps it off the caller's thread on cpu.
static const char *const mix_source =
    "kernel void mix(global uint *to, global const uint *from, uint salt, int rounds) {\n"
    "  size_t i = get_global_id(0);\n"
    "  for (int r = 0; r < rounds; r++) to[i] = to[i] * 31 + from[i] + salt;\n"
    "}";

static weft_status mix(weft_queue *queue, weft_kernel *k, weft_buffer *to, weft_buffer *from, uint32_t salt,
                       size_t count) {
  weft_arg args[] = {weft_arg_buffer(to), weft_arg_buffer(from), weft_arg_uint(salt), weft_arg_int(1)};
  return weft_enqueue(queue, k, &(weft_range){.rank = 1, .size = {count}}, args, COUNT_OF(args), NULL, NULL);
}

// Another thread may still be freeing what has ended.
static void await_value(const atomic_int *count, int value) {
  for (double since = clock_now(); *count != value && clock_now() - since < 30;) clock_sleep(1e-4);
  assert_int_equal(*count, value);
}

static void chooses_the_best_gpu(void **state) {
  (void)state;
  assert_ptr_equal(device_named("gpu"), device_named("mock:2"));
  assert_ptr_equal(device_named("auto"), device_named("mock:2"));
  weft_kernel *k = kernel_of("kernel void k(global float *x) { x[0] = (double)x[0] / 3.3; }", NULL);
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(device_named("mock:3"), float, 1))),
               WEFT_ERROR_UNSUPPORTED, "double precision, which `mock:3` does not have");
}

static void a_refused_sum_names_the_users_kernel(void **state) {
  (void)state;
  weft_kernel *k = kernel_of(
      "#include <weft/reduce.h>\nkernel void total(global double *s) { accumulate(s, 1.0); }", NULL);
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(device_named("mock:3"), double, 0))),
               WEFT_ERROR_UNSUPPORTED, "total: the kernel uses double precision");
}

static void hands_over_dependent_work_at_once(void **state) {
  weft_kernel *k = kernel_of(mix_source, NULL);
  weft_queue *other = queue_of(*state, WEFT_PRIORITY_NORMAL, 0);
  weft_buffer *a = BUFFER(*state, uint32_t, 1), *b = BUFFER(*state, uint32_t, 2),
              *pinned = BUFFER(device_named("cpu"), uint32_t, 0);
  ASSERT_OK(weft_buffer_pin(pinned, *state));
  int before = mock.submitted;
  mock.is_paused = true;
  ASSERT_OK(mix(NULL, k, a, b, 0, 1));
  ASSERT_OK(mix(other, k, b, a, 0, 1));
  ASSERT_OK(weft_enqueue_copy(NULL, pinned, 0, b, 0, 1, NULL, NULL));
  assert_int_equal(mock.submitted, before + 3);
  assert_int_equal(mock.pins, 1);

  // What a GPU has been handed cannot be stopped, so it is not spoilt either.
  interrupt_after(1);
  ASSERT_FAILS(weft_device_sync(*state), WEFT_ERROR_CANCELLED, "interrupted");
  weft_set_interrupt_handler(NULL, NULL);
  mock.is_paused = false;
  ASSERT_HOLDS(pinned, uint32_t, 2 * 31 + 33);
}

static void each_driver_failure_reaches_the_result(void **state) {
  weft_kernel *k = kernel_of(mix_source, NULL);
  weft_buffer *a = BUFFER(*state, uint32_t, 0), *b = BUFFER(device_named("mock:1"), uint32_t, 0);
  enum { COMMANDS = 6 };
  for (int n = 0; n <= 2 * COMMANDS; n++) {
    if (n) *(n % 2 ? &mock.failing_submit : &mock.failing_poll) = (n + 1) / 2;
    uint32_t result = 0;
    weft_status status = weft_buffer_write(a, 0, 1, &(uint32_t){1});
    if (status == WEFT_OK) status = mix(NULL, k, a, a, 0, 1);
    if (status == WEFT_OK) status = weft_enqueue_copy(NULL, b, 0, a, 0, 1, NULL, NULL);
    if (status == WEFT_OK) status = mix(NULL, k, b, b, 1, 1);
    if (status == WEFT_OK) status = weft_buffer_read(b, 0, 1, &result);
    ASSERT_FAILS(status, n ? WEFT_ERROR_SYSTEM : WEFT_OK, n ? "the mock" : "");
    if (!n) assert_int_equal(result, 32 * 32 + 1);
  }
  ASSERT_OK(weft_buffer_write(b, 0, 1, &(uint32_t){5}));
  ASSERT_HOLDS(b, uint32_t, 5);
  await_value(&mock.fences, 0);
  assert_int_equal(mock.pins, 0);
}

static void a_copy_between_gpus_times_both_halves(void **state) {
  weft_event **copied = event_slot();
  weft_buffer *to = BUFFER(device_named("mock:1"), uint32_t, 0);
  gate *closed = gate_close(NULL);
  ASSERT_OK(weft_enqueue_copy(queue_of(*state, WEFT_PRIORITY_NORMAL, WEFT_TIMED), to, 0,
                              BUFFER(*state, uint32_t, 8), 0, 1, closed->events, copied));
  int before = mock.submitted;
  mock.is_paused = true;
  gate_open(closed, WEFT_OK);
  await_value(&mock.submitted, before + 1);
  clock_sleep(0.02);
  mock.is_paused = false;
  double seconds = 0;
  ASSERT_OK(weft_event_seconds(*copied, &seconds));
  assert_true(seconds >= 0.015 && seconds < 60);
  ASSERT_HOLDS(to, uint32_t, 8);
}

static void pending_work_is_bounded(void **state) {
  weft_buffer *x = BUFFER(*state, uint32_t, 0);
  weft_status status = WEFT_OK;
  int accepted = 0;
  mock.is_paused = true;
  interrupt_after(1);
  for (; accepted < 3 * DRIVER_MAX_PENDING && status == WEFT_OK; accepted += status == WEFT_OK)
    status = weft_enqueue_fill(NULL, x, 0, 1, weft_arg_int(accepted), NULL, NULL);
  weft_set_interrupt_handler(NULL, NULL);
  mock.is_paused = false;
  assert_int_equal(status, WEFT_ERROR_CANCELLED);
  assert_int_equal(accepted, DRIVER_MAX_PENDING);
  ASSERT_HOLDS(x, uint32_t, DRIVER_MAX_PENDING - 1);

  mock.most_pending = 0;
  for (int i = 0; i < 3 * DRIVER_MAX_PENDING; i++)
    ASSERT_OK(weft_enqueue_fill(NULL, x, 0, 1, weft_arg_int(i), NULL, NULL));
  assert_in_range(mock.most_pending, 1, DRIVER_MAX_PENDING / 4);
}

static void allocation_waits_for_released_buffers(void **state) {
  for (int i = 0; i < 10; i++) {
    weft_buffer *x = NULL;
    ASSERT_OK(weft_buffer_create(*state, WEFT_U64, 1, (int64_t[]){MOCK_MEMORY_BYTES / 12}, NULL, &x));
    weft_buffer_release(x);
  }
  buffer_of(*state, WEFT_U64, MOCK_MEMORY_BYTES / 12, NULL);
  weft_buffer *x = NULL;
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_U64, 1, (int64_t[]){MOCK_MEMORY_BYTES / 12}, NULL, &x),
               WEFT_ERROR_MEMORY, "the mock is full");
}

// The pages are never touched.
static void released_buffers_do_not_pile_up(void **state) {
  (void)state;
  gate *closed = gate_close(NULL);
  weft_status status = WEFT_OK;
  int made = 0;
  interrupt_after(1);
  for (; made < 100 && status == WEFT_OK; made += status == WEFT_OK) {
    weft_buffer *x = NULL;
    status = weft_buffer_create(device_named("cpu"), WEFT_U8, 1, (int64_t[]){8 << 20}, NULL, &x);
    if (x) ASSERT_OK(weft_enqueue_fill(NULL, x, 0, 1, weft_arg_int(1), closed->events, NULL));
    weft_buffer_release(x);
  }
  weft_set_interrupt_handler(NULL, NULL);
  assert_int_equal(status, WEFT_ERROR_CANCELLED);
  assert_int_equal(made, 128 / 8 + 1);
}

static bool use_weft_and_open(void *closed) {
  ASSERT_HOLDS(BUFFER(device_named("mock"), int32_t, 3), int32_t, 3);
  gate_open(closed, WEFT_OK);
  return false;
}

static void the_interrupt_handler_may_call_weft(void **state) {
  (void)state;
  gate *closed = gate_close(NULL);
  weft_set_interrupt_handler(use_weft_and_open, closed);
  ASSERT_OK(weft_event_wait(closed->events[0]));
}

static void higher_priority_goes_first(void **state) {
  (void)state;
  weft_device *cpu = device_named("cpu");
  // Each takes the next ticket. Its buffers are separate wrappers, so only priority orders them.
  weft_kernel *k = kernel_of(
      "kernel void k(global int *log, int id) { int at = 0; while (log[at]) at++; log[at] = id; }", NULL);
  int32_t *log = test_memory(4, sizeof *log);
  gate *closed = gate_close(NULL);
  for (int priority = WEFT_PRIORITY_LOW; priority <= WEFT_PRIORITY_HIGH; priority++) {
    weft_buffer *view = NULL;
    ASSERT_OK(weft_buffer_wrap(cpu, WEFT_I32, 1, (int64_t[]){4}, log, 0, NULL, NULL, &view));
    weft_arg args[] = {weft_arg_buffer(view), weft_arg_int(priority + 2)};
    ASSERT_OK(weft_enqueue(queue_of(cpu, priority, 0), k, &(weft_range){.rank = 1, .size = {1}}, args, 2,
                           closed->events, NULL));
    weft_buffer_release(view);
  }
  gate_open(closed, WEFT_OK);
  ASSERT_OK(weft_device_sync(cpu));
  assert_memory_equal(log, ((int32_t[]){3, 2, 1, 0}), 4 * sizeof *log);
}

// ---- Random programs, against the same steps done in order in plain C ----

enum { THREADS = 4, STEPS = 1500, DEVICES = 4, BUFFERS = 2 * DEVICES, LENGTH = 40 };

typedef struct {
  weft_kernel *kernel;
  weft_queue *queues[DEVICES];
  weft_buffer *tally; // Every thread adds to it.
  weft_kernel *add_one;
} commons;

typedef struct {
  const commons *shared;
  uint64_t seed;
  weft_buffer *buffers[BUFFERS];
  uint32_t model[BUFFERS][LENGTH];
  const char *problem;
} player;

static uint32_t draw(player *it, uint32_t below) {
  it->seed = it->seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(it->seed >> 33) % below;
}

static weft_status take_step(player *it) {
  uint32_t to = draw(it, BUFFERS), from = draw(it, BUFFERS), count = draw(it, LENGTH + 1),
           value = draw(it, 1000), read[LENGTH];
  weft_queue *queue = draw(it, 2) ? it->shared->queues[to / 2] : NULL;
  uint32_t *model = it->model[to];
  switch (draw(it, 8)) {
  case 0:
    for (uint32_t i = 0; i < count; i++) model[i] = value;
    return weft_enqueue_fill(queue, it->buffers[to], 0, count, weft_arg_uint(value), NULL, NULL);
  case 1:
    for (uint32_t i = 0; i < count; i++) model[i] = value + i;
    return weft_buffer_write(it->buffers[to], 0, count, model);
  case 2:
    if (weft_buffer_read(it->buffers[to], 0, LENGTH, read) != WEFT_OK) return WEFT_ERROR_INTERNAL;
    return memcmp(read, model, sizeof read) == 0 ? WEFT_OK : (fail)(WEFT_ERROR_INTERNAL, "a buffer differs");
  case 3:
  case 4:
    if (to == from) return WEFT_OK;
    memcpy(model, it->model[from], count * sizeof *model);
    return weft_enqueue_copy(queue, it->buffers[to], 0, it->buffers[from], 0, count, NULL, NULL);
  default:
    from = to / 2 * 2 + from % 2;
    for (uint32_t i = 0; i < count; i++) model[i] = model[i] * 31 + it->model[from][i] + value;
    return mix(queue, it->shared->kernel, it->buffers[to], it->buffers[from], value, count);
  }
}

static void *play(void *context) {
  player *it = context;
  weft_arg tally = weft_arg_buffer(it->shared->tally);
  for (int step = 0; step < STEPS && !it->problem; step++) {
    weft_buffer_retain(it->shared->tally);
    if (take_step(it) != WEFT_OK ||
        weft_launch(it->shared->add_one, NULL, &(weft_range){.rank = 1, .size = {1}}, &tally, 1) != WEFT_OK)
      it->problem = strcmp(weft_last_error(), "a buffer differs") == 0 ? "a buffer differs" : "a call failed";
    weft_buffer_release(it->shared->tally);
  }
  return NULL;
}

static void threads_run_random_programs(void **state) {
  (void)state;
  static const char *const names[DEVICES] = {"cpu", "check", "mock:0", "mock:1"};
  test_variable("WEFT_THREADS", "3");
  commons shared = {.kernel = kernel_of(mix_source, NULL),
                    .tally = BUFFER(device_named("cpu"), int32_t, 0),
                    .add_one = kernel_of("kernel void k(global int *tally) { tally[0]++; }", NULL)};
  for (int d = 0; d < DEVICES; d++)
    shared.queues[d] = queue_of(device_named(names[d]), WEFT_PRIORITY_HIGH, 0);
  player *players = test_memory(THREADS, sizeof *players);
  thread threads[THREADS];
  for (int t = 0; t < THREADS; t++) {
    players[t] = (player){.shared = &shared, .seed = (uint64_t)t + 1};
    for (int b = 0; b < BUFFERS; b++)
      players[t].buffers[b] = buffer_of(device_named(names[b / 2]), WEFT_U32, LENGTH, NULL);
  }
  for (int t = 0; t < THREADS; t++) ASSERT_OK(thread_start(&threads[t], play, &players[t]));
  for (int t = 0; t < THREADS; t++) thread_join(threads[t]);

  for (int t = 0; t < THREADS; t++) {
    if (players[t].problem) fail_msg("thread %d: %s", t, players[t].problem);
    for (int b = 0; b < BUFFERS; b++) ASSERT_ELEMENTS(players[t].buffers[b], players[t].model[b], LENGTH, 0);
  }
  ASSERT_HOLDS(shared.tally, int32_t, THREADS * STEPS);
}

static void nothing_is_left_behind(void **state) {
  ASSERT_OK(weft_device_sync(*state));
  await_value(&mock.fences, 0);
  await_value(&mock.streams, 2 * 4); // The two of each device's own.
  assert_int_equal(mock.bytes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(chooses_the_best_gpu),
      cmocka_unit_test(a_refused_sum_names_the_users_kernel),
      cmocka_unit_test(hands_over_dependent_work_at_once),
      cmocka_unit_test(each_driver_failure_reaches_the_result),
      cmocka_unit_test(a_copy_between_gpus_times_both_halves),
      cmocka_unit_test(pending_work_is_bounded),
      cmocka_unit_test(allocation_waits_for_released_buffers),
      cmocka_unit_test(released_buffers_do_not_pile_up),
      cmocka_unit_test(the_interrupt_handler_may_call_weft),
      cmocka_unit_test(higher_priority_goes_first),
      cmocka_unit_test(threads_run_random_programs),
      cmocka_unit_test(nothing_is_left_behind),
  };
  weft_device *device = NULL;
  return weft_device_open("mock", &device) != WEFT_OK || run_on_device(device, tests, COUNT_OF(tests));
}
