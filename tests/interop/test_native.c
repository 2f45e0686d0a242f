// weft_call_native(): another library's work, in order with weft's.
#include "base/clock.h"
#include "base/library.h"
#include "base/thread.h"
#include "drivers/cuda/cuda.h"
#include "runtime/gate.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string.h>

enum { COUNT = 3, BYTES = COUNT * sizeof(int32_t) };

typedef struct {
  weft_device *device;
  int calls;
  weft_status outcome;
  void *memory, *stream;
} foreign;

// From the second use to the first, with the device's own library.
static weft_status foreign_copy(void *const *memory, void *stream, void *context) {
  foreign *it = context;
  it->calls++;
  it->memory = memory[0];
  it->stream = stream;
  if (device_is(it->device, "cuda"))
    return cuda.cuMemcpyDtoDAsync_v2((uintptr_t)memory[0], (uintptr_t)memory[1], BYTES, stream)
               ? WEFT_ERROR_INTERNAL
               : it->outcome;
  if (device_is(it->device, "opencl"))
    return clEnqueueCopyBuffer(stream, memory[1], memory[0], 0, 0, BYTES, 0, NULL, NULL) ? WEFT_ERROR_INTERNAL
                                                                                         : it->outcome;
  memcpy(memory[0], memory[1], BYTES);
  return it->outcome;
}

static weft_status copy(weft_queue *queue, foreign *it, weft_buffer *to, weft_buffer *from) {
  return weft_call_native(queue, foreign_copy, it, (weft_use[]){{to, WEFT_REPLACES}, {from, WEFT_READS}}, 2,
                          NULL, NULL);
}

static weft_kernel *times_ten(void) {
  return kernel_of("kernel void k(global int *x) { x[get_global_id(0)] *= 10; }", NULL);
}

static void enqueue(weft_queue *queue, weft_kernel *kernel, size_t items, weft_buffer *x,
                    weft_event *const *after) {
  weft_range range = range_1d(items, 0);
  ASSERT_OK(weft_enqueue(queue, kernel, &range, (weft_arg[]){weft_arg_buffer(x)}, 1, after, NULL));
}

static weft_status dawdle(weft_status status, void *context) {
  (void)context;
  clock_sleep(0.02);
  return status;
}

static void waits_for_work_that_the_device_lacks(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *y = buffer_of(*state, WEFT_I32, COUNT, NULL);
  weft_kernel *kernel = times_ten();
  enqueue(NULL, kernel, COUNT, x, NULL);
  weft_event **late = event_slot();
  ASSERT_OK(weft_enqueue_callback(NULL, dawdle, NULL, NULL, late));
  enqueue(NULL, kernel, COUNT, x, late);

  foreign it = {.device = *state};
  ASSERT_OK(copy(NULL, &it, y, x));
  assert_int_equal(it.calls, 1);
  enqueue(NULL, kernel, COUNT, y, NULL);
  ASSERT_HOLDS(y, int32_t, 1000, 2000, 3000);
}

// Foreign work that lasts until it is let go.
typedef struct {
  weft_device *device;
  atomic_bool is_free;
  cl_event event;
} hold;

static void stand(void *context) {
  while (!((hold *)context)->is_free) clock_sleep(1e-4);
}

static weft_status start_holding(void *const *memory, void *stream, void *context) {
  (void)memory;
  hold *it = context;
  if (device_is(it->device, "opencl")) {
    cl_context owner = NULL;
    clGetCommandQueueInfo(stream, CL_QUEUE_CONTEXT, sizeof owner, (void *)&owner, NULL);
    it->event = clCreateUserEvent(owner, NULL);
    return clEnqueueMarkerWithWaitList(stream, 1, &it->event, NULL) ? WEFT_ERROR_INTERNAL : WEFT_OK;
  }
  shared_library *library = NULL;
  weft_status status = library_open((const char *[]){CUDA_DRIVER_NAME, NULL}, &library);
  if (status != WEFT_OK) return status;
  typedef CUresult host_launch(CUstream, void (*)(void *), void *);
  return ((host_launch *)library_find(library, "cuLaunchHostFunc"))(stream, stand, it) ? WEFT_ERROR_INTERNAL
                                                                                       : WEFT_OK;
}

static void let_go(void *context) {
  hold *it = context;
  if (atomic_exchange(&it->is_free, true) || !it->event) return;
  clSetUserEventStatus(it->event, CL_COMPLETE);
  clReleaseEvent(it->event);
}

// Each step is on a stream of its own, and all are queued before the first may run.
static void a_gpu_orders_both_ways_without_the_host(void **state) {
  if (!strchr(weft_device_describe(*state)->name, ':')) {
    print_message("Only a GPU has streams.\n");
    skip();
  }
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *y = buffer_of(*state, WEFT_I32, COUNT, NULL);
  weft_kernel *kernel = times_ten();
  ASSERT_OK(LAUNCH(kernel, range_1d(COUNT, 0), weft_arg_buffer(x)));
  weft_queue *queues[4];
  for (size_t i = 0; i < COUNT_OF(queues); i++) queues[i] = queue_of(*state, WEFT_PRIORITY_NORMAL, 0);

  hold *held = test_memory(1, sizeof *held);
  held->device = *state;
  at_test_end(let_go, held);
  ASSERT_OK(weft_call_native(queues[0], start_holding, held, &(weft_use){x, WEFT_UPDATES}, 1, NULL, NULL));
  enqueue(queues[1], kernel, COUNT, x, NULL);
  foreign it = {.device = *state};
  ASSERT_OK(copy(NULL, &it, y, x));
  enqueue(queues[2], kernel, COUNT, y, NULL);
  ASSERT_OK(weft_enqueue_fill(queues[3], x, 0, COUNT, weft_arg_int(-1), NULL, NULL));
  clock_sleep(0.02);
  assert_int_equal(it.calls, 1);
  assert_false(weft_buffer_is_ready(y));

  let_go(held);
  ASSERT_HOLDS(y, int32_t, 1000, 2000, 3000);
  ASSERT_HOLDS(x, int32_t, -1, -1, -1);
}

static void memory_and_streams_stay_the_same(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *y = buffer_of(*state, WEFT_I32, COUNT, NULL);
  weft_queue *queue = queue_of(*state, WEFT_PRIORITY_HIGH, WEFT_TIMED);
  foreign first = {.device = *state}, later = first;
  ASSERT_OK(copy(queue, &first, y, x));
  weft_event **done = event_slot();
  weft_use uses[] = {{y, WEFT_UPDATES}, {x, WEFT_READS}};
  // More than a device may have pending.
  for (int i = 0; i < 1100; i++)
    ASSERT_OK(weft_call_native(queue, foreign_copy, &later, uses, 2, NULL, i ? NULL : done));
  assert_ptr_equal(later.memory, first.memory);
  assert_ptr_equal(later.stream, first.stream);
  assert_int_equal(first.stream != NULL, strchr(weft_device_describe(*state)->name, ':') != NULL);
  double seconds = -1;
  ASSERT_OK(weft_event_seconds(*done, &seconds));
  assert_true(seconds >= 0);
  ASSERT_HOLDS(y, int32_t, 1, 2, 3);
}

static void failures_spread_both_ways(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *y = buffer_of(*state, WEFT_I32, COUNT, NULL);
  foreign it = {.device = *state, .outcome = WEFT_ERROR_MEMORY};
  ASSERT_FAILS(copy(NULL, &it, y, x), WEFT_ERROR_MEMORY, "a native function failed");
  ASSERT_FAILS(weft_buffer_wait(y), WEFT_ERROR_MEMORY, "a native function failed");
  it = (foreign){.device = *state};
  ASSERT_FAILS(copy(NULL, &it, x, y), WEFT_ERROR_MEMORY, "a native function failed");
  assert_int_equal(it.calls, 0);
  ASSERT_OK(copy(NULL, &it, y, x));
  ASSERT_HOLDS(y, int32_t, 1, 2, 3);

  // A GPU may not have told of the fault yet.
  enqueue(NULL, times_ten(), COUNT + 1, x, NULL);
  weft_status status = copy(NULL, &it, y, x);
  assert_int_equal(status, it.calls == 1 ? WEFT_ERROR_FAULT : WEFT_OK);
  ASSERT_FAILS(weft_buffer_wait(y), WEFT_ERROR_FAULT, "out-of-bounds");
}

static void an_interrupted_call_never_runs(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *y = buffer_of(*state, WEFT_I32, COUNT, NULL);
  gate *closed = gate_close(NULL);
  foreign it = {.device = *state};
  interrupt_after(1);
  weft_use uses[] = {{y, WEFT_REPLACES}, {x, WEFT_READS}};
  ASSERT_FAILS(weft_call_native(NULL, foreign_copy, &it, uses, 2, closed->events, NULL), WEFT_ERROR_CANCELLED,
               "interrupted");
  weft_set_interrupt_handler(NULL, NULL);
  gate_open(closed, WEFT_OK);
  ASSERT_FAILS(weft_buffer_wait(y), WEFT_ERROR_CANCELLED, "interrupted");
  assert_int_equal(it.calls, 0);
}

typedef struct {
  weft_buffer *buffer;
  atomic_bool has_begun, is_free, has_given_up;
} blockage;

static weft_status block(void *const *memory, void *stream, void *context) {
  (void)memory, (void)stream;
  blockage *it = context;
  it->has_begun = true;
  for (double since = clock_now(); !it->is_free && !it->has_given_up; clock_sleep(1e-3))
    it->has_given_up = clock_now() - since > 60;
  return WEFT_OK;
}

static void *call_and_block(void *context) {
  blockage *it = context;
  weft_call_native(NULL, block, it, &(weft_use){it->buffer, WEFT_UPDATES}, 1, NULL, NULL);
  return NULL;
}

static void an_interrupt_does_not_wait_for_another_threads_function(void **state) {
  blockage it = {.buffer = BUFFER(*state, int32_t, 1, 2, 3)};
  thread other;
  ASSERT_OK(thread_start(&other, call_and_block, &it));
  while (!it.has_begun) clock_sleep(1e-3);
  interrupt_after(1);
  weft_status status = weft_buffer_wait(it.buffer);
  weft_set_interrupt_handler(NULL, NULL);
  it.is_free = true;
  thread_join(other);
  assert_int_equal(status, WEFT_ERROR_CANCELLED);
  assert_false(it.has_given_up);
  ASSERT_HOLDS(it.buffer, int32_t, 1, 2, 3);
}

typedef struct {
  weft_buffer *buffer;
  weft_status filled, waited;
  void *empty;
} reentry;

static weft_status reenter(void *const *memory, void *stream, void *context) {
  (void)stream;
  reentry *it = context;
  it->empty = memory[1];
  it->filled = weft_enqueue_fill(NULL, it->buffer, 0, COUNT, weft_arg_int(0), NULL, NULL);
  it->waited = weft_buffer_wait(it->buffer);
  return WEFT_OK;
}

static void calls_that_would_hang_are_refused(void **state) {
  reentry it = {.buffer = BUFFER(*state, int32_t, 1, 2, 3), .empty = &it};
  weft_use uses[] = {{it.buffer, WEFT_UPDATES}, {buffer_of(*state, WEFT_I32, 0, NULL), WEFT_READS}};
  ASSERT_OK(weft_call_native(NULL, reenter, &it, uses, 2, NULL, NULL));
  assert_int_equal(it.filled, WEFT_ERROR_ARGUMENT);
  assert_int_equal(it.waited, WEFT_ERROR_ARGUMENT);
  assert_null(it.empty);
  ASSERT_HOLDS(it.buffer, int32_t, 1, 2, 3);
}

static void release_buffer(void *buffer) { weft_buffer_release(buffer); }

static void wrong_uses_are_refused(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3), *fixed = NULL;
  ASSERT_OK(weft_buffer_create_with(*state, WEFT_I32, 1, (int64_t[]){COUNT}, NULL, WEFT_READ_ONLY, &fixed));
  at_test_end(release_buffer, fixed);
  weft_buffer *elsewhere = BUFFER(device_named(device_is(*state, "cpu") ? "check" : "cpu"), int32_t, 1, 2, 3);
  foreign it = {.device = *state};
  ASSERT_FAILS(copy(NULL, &it, fixed, x), WEFT_ERROR_ARGUMENT, "use 0 writes a buffer that is read-only");
  ASSERT_FAILS(copy(NULL, &it, x, NULL), WEFT_ERROR_ARGUMENT, "use 1 has a NULL buffer");
  ASSERT_FAILS(copy(NULL, &it, x, elsewhere), WEFT_ERROR_ARGUMENT, "use 1 is of a buffer on");
  ASSERT_FAILS(weft_call_native(NULL, foreign_copy, &it, &(weft_use){.buffer = x}, 1, NULL, NULL),
               WEFT_ERROR_ARGUMENT, "must be WEFT_READS");
  ASSERT_FAILS(weft_call_native(NULL, NULL, NULL, NULL, 0, NULL, NULL), WEFT_ERROR_ARGUMENT,
               "`function` is NULL");
  ASSERT_FAILS(weft_call_native(NULL, foreign_copy, &it, NULL, 1, NULL, NULL), WEFT_ERROR_ARGUMENT,
               "`uses` is NULL");
  assert_int_equal(it.calls, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(waits_for_work_that_the_device_lacks),
      cmocka_unit_test(a_gpu_orders_both_ways_without_the_host),
      cmocka_unit_test(memory_and_streams_stay_the_same),
      cmocka_unit_test(failures_spread_both_ways),
      cmocka_unit_test(an_interrupted_call_never_runs),
      cmocka_unit_test(an_interrupt_does_not_wait_for_another_threads_function),
      cmocka_unit_test(calls_that_would_hang_are_refused),
      cmocka_unit_test(wrong_uses_are_refused)};
  return RUN_ON_DEVICES(tests);
}
