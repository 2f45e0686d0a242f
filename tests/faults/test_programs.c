// Faults in compiling and running XLA's programs, through the mock around the real plugin for CPUs.
#include "faults/steps.h"
#include "xla/mock/mock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static mock_plugin *mock;

static bool plugin_call_fails(void) { return fault_strikes(CALL_DRIVER); }
static long count_plugin_objects(void) {
  return mock->errors + mock->events + mock->buffers + mock->executables;
}

static weft_status compile_program(bench *it) {
  static const char text[] = "func.func @main(%x: tensor<8xf64> {tf.aliasing_output = 0 : i32}, %y: "
                             "tensor<8xf64>) -> tensor<8xf64> {\n"
                             "  %0 = stablehlo.add %x, %y : tensor<8xf64>\n"
                             "  return %0 : tensor<8xf64>\n"
                             "}";
  return weft_program_compile(text, strlen(text), WEFT_PROGRAM_MLIR, it->device, &it->program);
}

// A kernel's result feeds a run, whose own is donated to another.
static weft_status run_program(bench *it) {
  weft_buffer *first = NULL, *second = NULL, *x = it->buffers[0], *square = it->buffers[1];
  TRY(run_square(it));
  weft_run_options keep_square = {.kept = (size_t[]){0}, .kept_count = 1};
  TRY(weft_program_run(it->program, (weft_buffer *[]){square, x}, 2, &keep_square, &first, NULL));
  weft_status status = weft_program_run(it->program, (weft_buffer *[]){first, x}, 2, NULL, &second, NULL);
  if (status == WEFT_OK) status = expect(second, 0, 2, 1);
  weft_buffer_release(first);
  weft_buffer_release(second);
  return status;
}

static void running(void **state) {
  (void)state;
  fault_job job = {.before = STEPS(open_device, compile_square, compile_program),
                   STEPS(make_buffers, run_program),
                   .count_objects = count_plugin_objects};
  sweep_both_ways("xla:cpu", &job, CALL_ALLOCATION);
  sweep_both_ways("xla:cpu", &job, CALL_DRIVER);
}

static void compiling(void **state) {
  (void)state;
  fault_job job = {.before = STEPS(open_device, compile_square, make_buffers),
                   STEPS(compile_program, run_program),
                   .stride = 7,
                   .count_objects = count_plugin_objects};
  sweep("xla:cpu", &job, (fault_plan){.kind = CALL_ALLOCATION});
  sweep("xla:cpu", &job, (fault_plan){.kind = CALL_DRIVER});
}

int main(void) {
  char *path = NULL;
  if (!plugins_are_tested()) return 0;
  if (weft_plugin_find("cpu", &path) != WEFT_OK) {
    print_message("These tests need the plugin for CPUs: %s\n", weft_last_error());
    return !getenv("PJRT_PLUGIN_PATH_CUDA");
  }
  mock = dlsym(dlopen(MOCK_PATH, RTLD_NOW), "mock");
  mock->real_path = path;
  mock->fails = plugin_call_fails;
  const struct CMUnitTest tests[] = {cmocka_unit_test(running), cmocka_unit_test(compiling)};
  return weft_plugin_load("cpu", MOCK_PATH, &(const weft_plugin_info *){NULL}) != WEFT_OK || RUN_ONCE(tests);
}
