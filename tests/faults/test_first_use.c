// Faults in what happens once in a process: loading a driver, opening a device, starting threads and setting
// pinned memory aside. This process never uses weft, so each child meets all that afresh.
#include "faults/steps.h"

static const char *const gpus[] = {"cuda", "opencl"};

static void opening_a_device(void **state) {
  (void)state;
  fault_job job = {.steps = STEPS(open_device), .is_first_use = true};
  sweep_both_ways("check", &job, CALL_ALLOCATION);
  for (size_t i = 0; i < COUNT_OF(gpus); i++) {
    sweep_both_ways(gpus[i], &job, CALL_ALLOCATION);
    sweep_both_ways(gpus[i], &job, CALL_DRIVER);
  }
}

static void the_first_large_copy(void **state) {
  (void)state;
  fault_job job = {.steps = STEPS(open_device, copy_much), .is_first_use = true};
  sweep_both_ways("cpu", &job, CALL_ALLOCATION);
  for (size_t i = 0; i < COUNT_OF(gpus); i++) {
    job.stride = 19;
    sweep_both_ways(gpus[i], &job, CALL_ALLOCATION);
    sweep_both_ways(gpus[i], &job, CALL_DRIVER);
  }
}

static weft_status read_in_callback(weft_status status, void *context) {
  const bench *it = context;
  if (status == WEFT_OK)
    status = weft_enqueue_fill(NULL, it->buffers[3], 0, 1 << 16, weft_arg_int(2), NULL, NULL);
  if (status == WEFT_OK) status = expect(it->buffers[3], 2, 0, 0);
  return status;
}

// The fill is too large for the thread that queues it, and the only worker is in the callback.
static weft_status wait_in_callback(bench *it) {
  TRY(ensure_buffer(it->device, 1 << 16, NULL, &it->buffers[3]));
  TRY(weft_enqueue_callback(NULL, read_in_callback, it, NULL, NULL));
  return weft_device_sync(it->device);
}

static void a_callback_that_waits_for_a_second_worker(void **state) {
  (void)state;
  fault_job job = {.steps = STEPS(open_device, wait_in_callback), .is_first_use = true};
  sweep("cpu", &job, (fault_plan){.kind = CALL_THREAD, .lasts = true});
  sweep_both_ways("cpu", &job, CALL_ALLOCATION);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(opening_a_device),
      cmocka_unit_test(the_first_large_copy),
      cmocka_unit_test(a_callback_that_waits_for_a_second_worker),
  };
  return weft_set_threads(2) != WEFT_OK || RUN_ONCE(tests);
}
