// Every allocation and every call of a driver fails in turn, in a process that has used its devices before.
#include "faults/card.h"
#include "faults/steps.h"
#include "runtime/objects.h"

#include <string.h>

static void sweep_job(weft_device *device, fault_job job) {
  const char *name = weft_device_describe(device)->name;
  sweep_both_ways(name, &job, CALL_ALLOCATION);
  if (job.stride > 17) job.stride = 17; // A driver has far fewer calls.
  if (!device_is_host(device)) sweep_both_ways(name, &job, CALL_DRIVER);
}

// ---- Compiling, and all that follows ----

static void compile_upload_launch_and_read(void **state) {
  sweep_job(*state,
            (fault_job){.before = STEPS(open_device), STEPS(compile_square, make_buffers, run_square)});
}

static void each_piece_of_an_arena(void **state) {
  fault_job job = {
      .before = STEPS(open_device, make_buffers), STEPS(compile_square, run_square), .stride = 211};
  sweep(weft_device_describe(*state)->name, &job, (fault_plan){.kind = CALL_ARENA});
}

static bool never_interrupt(void *unused) { return unused; }

// As in R, where a worker compiles.
static void compile_aside(void **state) {
  weft_set_interrupt_handler(never_interrupt, NULL);
  sweep_job(*state, (fault_job){.before = STEPS(open_device, make_buffers),
                                STEPS(compile_square, run_square),
                                .stride = 19});
}

static void compile_sums_and_folds(void **state) {
  sweep_job(
      *state,
      (fault_job){.before = STEPS(open_device, make_buffers), STEPS(compile_sums, run_sums), .stride = 151});
}

static void compile_a_gradient(void **state) {
  sweep_job(*state, (fault_job){.before = STEPS(open_device, compile_square, make_buffers),
                                STEPS(differentiate, run_gradient),
                                .stride = 59});
}

// ---- Running what is compiled ----

static void sums(void **state) {
  sweep_job(
      *state,
      (fault_job){.before = STEPS(open_device, compile_sums), STEPS(make_buffers, run_sums), .stride = 3});
}

static void gradients(void **state) {
  sweep_job(*state, (fault_job){.before = STEPS(open_device, compile_square, differentiate, make_buffers),
                                STEPS(run_gradient)});
}

static void printing(void **state) {
  sweep_job(*state,
            (fault_job){.before = STEPS(open_device, compile_printer, make_buffers), STEPS(run_printer)});
}

static void queues_events_and_callbacks(void **state) {
  sweep_job(*state,
            (fault_job){.before = STEPS(open_device, compile_square, make_buffers), STEPS(run_queued)});
}

static void copies_between_devices(void **state) {
  fault_job job = {.before = STEPS(open_device), STEPS(make_buffers, copy_abroad)};
  sweep_both_ways(weft_device_describe(*state)->name, &job, CALL_ALLOCATION);
  sweep_both_ways(weft_device_describe(*state)->name, &job, CALL_DRIVER);
}

static void large_copies(void **state) {
  weft_device *device = *state;
  sweep_job(device, (fault_job){.before = STEPS(open_device), STEPS(copy_much), .stride = 3});
  assert_true(device_is_host(device) || device->staging);
}

// ---- On the host ----

static void reporting_a_kernels_fault(void **state) {
  (void)state;
  fault_job job = {.before = STEPS(open_device, compile_square, make_buffers), STEPS(run_out_of_bounds)};
  sweep_both_ways("cpu", &job, CALL_ALLOCATION);
  sweep_both_ways("check", &job, CALL_ALLOCATION);
}

static weft_status compile_groups(bench *it) {
  if (!it->module)
    TRY(weft_module_compile("kernel void k(global double *x, int turns) {\n"
                            "  local double tile[4];\n"
                            "  double sum = 0;\n"
                            "  for (int j = 0; j < turns; j++) sum += get_global_id(0);\n"
                            "  tile[get_local_id(0)] = sum;\n"
                            "  barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "  x[get_global_id(0) ^ 1] = tile[get_local_id(0) ^ 1];\n"
                            "}",
                            NULL, &it->module));
  return weft_module_kernel(it->module, "k", &it->kernels[0]);
}

static weft_status run_groups(bench *it) {
  TRY(weft_enqueue_fill(NULL, it->buffers[0], 0, ITEMS, weft_arg_int(-1), NULL, NULL));
  TRY(LAUNCH(it->kernels[0], range_1d(ITEMS, 4), weft_arg_buffer(it->buffers[0]), weft_arg_int(3)));
  return expect(it->buffers[0], 0, 3, 0);
}

// Each thread of the launch needs scratch memory, and the interpreter its shadows.
static void groups_with_local_memory(void **state) {
  (void)state;
  fault_job job = {.before = STEPS(open_device, compile_groups, make_buffers), STEPS(run_groups)};
  sweep_both_ways("cpu", &job, CALL_ALLOCATION);
  sweep_both_ways("check", &job, CALL_ALLOCATION);
}

static weft_status save_and_load(bench *it) {
  void *saved = NULL;
  size_t size = 0;
  weft_module *loaded = NULL;
  TRY(weft_module_save(it->module, &saved, &size));
  weft_status status = weft_module_load(saved, size, &loaded);
  weft_free(saved);
  weft_module_release(loaded);
  return status;
}

static weft_status show(bench *it) {
  char *code = NULL, *elements = NULL;
  weft_status status = weft_module_emit(it->module, NULL, "ir", NULL, &code);
  if (status == WEFT_OK) status = weft_buffer_format(it->buffers[0], -1, -1, -1, &elements);
  if (status == WEFT_OK && !strchr(elements, '7'))
    status = (fail)(WEFT_ERROR_INTERNAL, "wrong: %s", elements);
  weft_free(code);
  weft_free(elements);
  return status;
}

static void saving_and_showing(void **state) {
  (void)state;
  sweep_both_ways(
      "cpu",
      &(fault_job){.before = STEPS(open_device, compile_square, make_buffers), STEPS(save_and_load, show)},
      CALL_ALLOCATION);
}

int main(void) {
  const struct CMUnitTest on_devices[] = {
      cmocka_unit_test(compile_upload_launch_and_read),
      cmocka_unit_test(each_piece_of_an_arena),
      cmocka_unit_test(compile_aside),
      cmocka_unit_test(compile_sums_and_folds),
      cmocka_unit_test(compile_a_gradient),
      cmocka_unit_test(sums),
      cmocka_unit_test(gradients),
      cmocka_unit_test(printing),
      cmocka_unit_test(queues_events_and_callbacks),
      cmocka_unit_test(copies_between_devices),
      cmocka_unit_test(large_copies),
  };
  const struct CMUnitTest once[] = {
      cmocka_unit_test(reporting_a_kernels_fault),
      cmocka_unit_test(groups_with_local_memory),
      cmocka_unit_test(saving_and_showing),
  };
  return weft_set_threads(2) != WEFT_OK || RUN_ON_DEVICES(on_devices) + RUN_ONCE(once);
}
