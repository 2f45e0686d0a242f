// A GPU crashes for good, as CUDA does at an illegal address, while a thread is in each kind of wait.
#include "base/clock.h"
#include "base/thread.h"
#include "faults/card.h"
#include "faults/steps.h"
#include "runtime/child.h"

#include <stdlib.h>
#include <string.h>

enum { ORPHANS = 10, ORPHAN_COUNT = 2 << 20 };

typedef struct {
  bench it;
  weft_event *launched[2], *called;
  weft_buffer *on_host;
} scene;

static weft_status enqueue(scene *s, weft_queue *queue, weft_buffer *out, weft_event **done) {
  weft_arg args[] = {weft_arg_buffer(s->it.buffers[0]), weft_arg_buffer(out)};
  return weft_enqueue(queue, s->it.kernels[0], &(weft_range){.rank = 1, .size = {ITEMS}}, args, 2, NULL,
                      done);
}

static weft_status on_result(scene *s) { return weft_buffer_wait(s->it.buffers[1]); }
static weft_status on_input(scene *s) { return weft_buffer_wait(s->it.buffers[0]); }
static weft_status on_read(scene *s) { return expect(s->it.buffers[1], 0, 0, 1); }
static weft_status on_event(scene *s) { return weft_event_wait(s->launched[0]); }
static weft_status on_timing(scene *s) { return weft_event_seconds(s->launched[0], &(double){0}); }
static weft_status on_callback(scene *s) { return weft_event_wait(s->called); }
static weft_status on_queue(scene *s) { return weft_queue_sync(s->it.queue); }
static weft_status on_device(scene *s) { return weft_device_sync(s->it.device); }
static weft_status on_copy_to_host(scene *s) { return weft_buffer_wait(s->on_host); }

static weft_status on_large_copy(scene *s) { return copy_much(&s->it); }

static weft_status on_backlog(scene *s) { return enqueue(s, NULL, s->it.buffers[2], NULL); }

static weft_status on_released_memory(scene *s) {
  weft_buffer *another = NULL;
  weft_status status = ensure_buffer(s->it.device, ITEMS, NULL, &another);
  weft_buffer_release(another);
  return status;
}

// Syncs come twice, since one thread's must not take the news from another's.
static weft_status (*const waits[])(scene *) = {
    on_result, on_input,  on_read,   on_event,        on_timing,     on_callback, on_queue,
    on_queue,  on_device, on_device, on_copy_to_host, on_large_copy, on_backlog,  on_released_memory};

typedef struct {
  scene *scene;
  size_t index;
  weft_status status;
  bool is_explained;
} waiter;

static atomic_size_t waiting;

// It is polled only by a thread that waits.
static bool note_waiting(void *unused) {
  static _Thread_local bool is_noted;
  waiting += !is_noted;
  is_noted = true;
  return unused;
}

static void *wait_for_crash(void *context) {
  waiter *it = context;
  it->status = waits[it->index](it->scene);
  it->is_explained = strstr(weft_last_error(), "crashed");
  return NULL;
}

static weft_status pass_on(weft_status status, void *unused) { return unused ? WEFT_OK : status; }

static weft_status queue_work(scene *s) {
  weft_device *cpu = NULL;
  TRY(weft_device_open("cpu", &cpu));
  TRY(ensure_buffer(cpu, ITEMS, NULL, &s->on_host));
  TRY(weft_queue_create(s->it.device, WEFT_PRIORITY_NORMAL, WEFT_TIMED, &s->it.queue));
  weft_buffer *orphans[ORPHANS] = {NULL};
  for (size_t i = 0; i < ORPHANS; i++)
    TRY(weft_buffer_create_with(s->it.device, WEFT_F64, 1, (int64_t[]){ORPHAN_COUNT}, NULL,
                                WEFT_UNINITIALIZED, &orphans[i]));

  card.is_paused = true;
  TRY(enqueue(s, s->it.queue, s->it.buffers[1], s->launched));
  TRY(weft_enqueue_callback(NULL, pass_on, NULL, s->launched, &s->called));
  TRY(weft_enqueue_copy(NULL, s->on_host, 0, s->it.buffers[1], 0, ITEMS, NULL, NULL));
  TRY(weft_enqueue_fill(NULL, s->it.buffers[3], 0, 1, weft_arg_int(0), NULL, NULL));
  for (size_t i = 0; i < ORPHANS; i++) {
    TRY(weft_enqueue_fill(NULL, orphans[i], 0, 1, weft_arg_int(0), NULL, NULL));
    weft_buffer_release(orphans[i]);
  }
  for (size_t queued = 3 + ORPHANS; queued < DRIVER_MAX_PENDING; queued++)
    TRY(enqueue(s, NULL, s->it.buffers[2], NULL));
  return WEFT_OK;
}

static bool wakes_all(scene *s) {
  waiter waiters[COUNT_OF(waits)];
  thread threads[COUNT_OF(waits)];
  weft_set_interrupt_handler(note_waiting, NULL);
  for (size_t i = 0; i < COUNT_OF(waits); i++) {
    waiters[i] = (waiter){.scene = s, .index = i};
    if (thread_start(&threads[i], wait_for_crash, &waiters[i]) != WEFT_OK) return false;
  }
  while (waiting < COUNT_OF(waits)) clock_sleep(0.01);
  card.has_crashed = true;

  bool all_know = true;
  for (size_t i = 0; i < COUNT_OF(waits); i++) {
    thread_join(threads[i]);
    if (waiters[i].status != WEFT_OK && waiters[i].is_explained) continue;
    print_error("wait %zu gave status %d, or did not say why\n", i, (int)waiters[i].status);
    all_know = false;
  }
  return all_know;
}

// A hang ends in the child's alarm.
static bool crash(void *device_name) {
  static job_step *const steps[] = {open_device, compile_square, make_buffers, run_square, copy_much};
  scene s = {.it.device_name = device_name};
  for (size_t i = 0; i < COUNT_OF(steps); i++)
    if (steps[i](&s.it) != WEFT_OK) return false;
  if (queue_work(&s) != WEFT_OK || !wakes_all(&s)) return false;

  // Later calls fail too, and other devices go on.
  return on_device(&s) != WEFT_OK && on_queue(&s) != WEFT_OK && on_backlog(&s) != WEFT_OK &&
         run_job("check", STEPS(open_device, compile_square, make_buffers, run_square)) == WEFT_OK;
}

static void every_waiter_wakes_with_an_error(void **state) {
  (void)state;
  child_finish(child_start(crash, "cuda"));
  child_finish(child_start(crash, "opencl"));
}

static bool crash_for_real(void *device_name) {
  card.is_absent = true;
  scene s = {.it.device_name = device_name};
  if (weft_device_open(device_name, &s.it.device) != WEFT_OK || make_buffers(&s.it) != WEFT_OK ||
      weft_queue_create(s.it.device, WEFT_PRIORITY_NORMAL, 0, &s.it.queue) != WEFT_OK ||
      weft_module_compile(
          "kernel void k(global const double *x, global double *y) { y[(long)x[1] << 42] = 1; }",
          (const char *[]){"--unchecked", NULL}, &s.it.module) != WEFT_OK ||
      weft_module_kernel(s.it.module, "k", &s.it.kernels[0]) != WEFT_OK ||
      enqueue(&s, s.it.queue, s.it.buffers[1], s.launched) != WEFT_OK)
    return false;
  return on_event(&s) == WEFT_ERROR_FAULT && on_device(&s) == WEFT_ERROR_FAULT &&
         on_device(&s) == WEFT_ERROR_FAULT && on_queue(&s) == WEFT_ERROR_FAULT &&
         on_input(&s) == WEFT_ERROR_FAULT && on_backlog(&s) == WEFT_ERROR_FAULT;
}

static void cuda_crashes_as_its_fake_does(void **state) {
  (void)state;
  const char *setting = getenv("WEFT_TEST_REAL_DRIVERS");
  if (!setting || strcmp(setting, "1") != 0) {
    print_message("It needs a CUDA GPU, and WEFT_TEST_REAL_DRIVERS=1.\n");
    skip();
  }
  child_finish(child_start(crash_for_real, "cuda"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_waiter_wakes_with_an_error),
                                     cmocka_unit_test(cuda_crashes_as_its_fake_does)};
  return weft_set_threads(2) != WEFT_OK || RUN_ONCE(tests);
}
