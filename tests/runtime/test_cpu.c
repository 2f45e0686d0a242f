// What is particular to the cpu device: its compiler, its threads, forks and very large launches.
#define _GNU_SOURCE
#include "base/processor.h"
#include "runtime/child.h"
#include "runtime/gate.h"

#include <fenv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ITEMS = 1000, PATH_SIZE = 200 };

// Its loop takes it to the pool.
static const char *const triangle_source = "kernel void k(global int *sums) {\n"
                                           "  int i = get_global_id(0), sum = 0;\n"
                                           "  for (int j = 0; j <= i; j++) sum += j;\n"
                                           "  sums[i] = sum;\n"
                                           "}";

// Compiles afresh, so that only the disk cache can save the work. Safe in a child.
static weft_status run_triangle(void) {
  weft_module *module = NULL;
  weft_kernel *k = NULL;
  weft_buffer *sums = NULL;
  int32_t found[ITEMS];
  weft_status status = weft_module_compile(triangle_source, NULL, &module);
  if (status == WEFT_OK) status = weft_module_kernel(module, "k", &k);
  if (status == WEFT_OK) status = weft_buffer_create(NULL, WEFT_I32, 1, (int64_t[]){ITEMS}, NULL, &sums);
  if (status == WEFT_OK) status = LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(sums));
  if (status == WEFT_OK) status = weft_buffer_read(sums, 0, ITEMS, found);
  for (int i = 0; i < ITEMS && status == WEFT_OK; i++)
    if (found[i] != i * (i + 1) / 2) status = (fail)(WEFT_ERROR_INTERNAL, "sum %d is %d", i, found[i]);
  weft_buffer_release(sums);
  weft_kernel_release(k);
  weft_module_release(module);
  return status;
}

// ---- The compiler ----

// A script that leaves a file in `runs` each time, in a folder whose name needs quotes.
typedef struct {
  char path[PATH_SIZE], command[2 * PATH_SIZE];
  const char *runs;
} script;

static void write_script(const script *it, const char *action) {
  FILE *file = fopen(it->path, "w");
  assert_non_null(file);
  assert_true(fprintf(file, "#!/bin/sh\n: > '%s'/$$\n%s\n", it->runs, action) > 0);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(chmod(it->path, 0700), 0);
}

static script new_script(const char *action) {
  script it = {.runs = test_folder()};
  (void)snprintf(it.path, sizeof it.path, "%s/my cc", test_folder());
  (void)snprintf(it.command, sizeof it.command, " \"%s\"  -DEXTRA=1", it.path);
  write_script(&it, action);
  test_variable("WEFT_CACHE_DIR", test_folder());
  return it;
}

static void a_cache_hit_starts_no_compiler(void **state) {
  (void)state;
  script cc = new_script("test \"$1\" = -DEXTRA=1 && exec cc \"$@\"");
  const char *temporaries = test_folder();
  test_variable("TMPDIR", temporaries);
  test_variable("WEFT_CC", NULL);
  ASSERT_OK(weft_set_compiler(cc.command));
  ASSERT_OK(run_triangle());
  ASSERT_OK(run_triangle());
  assert_int_equal(count_files(cc.runs), 1);
  write_script(&cc, "exec cc \"$@\"");
  ASSERT_OK(run_triangle());
  ASSERT_OK(weft_set_compiler(NULL));
  assert_int_equal(count_files(cc.runs), 2);
  assert_int_equal(count_files(temporaries), 0);
}

static void a_failing_compiler_is_quoted(void **state) {
  (void)state;
  script cc = new_script("echo 'no licence' >&2; exit 3");
  test_variable("WEFT_CC", cc.command);
  ASSERT_FAILS(run_triangle(), WEFT_ERROR_SYSTEM, "exited with status 3\nno licence");
  write_script(&cc, "kill -9 $$");
  ASSERT_FAILS(run_triangle(), WEFT_ERROR_SYSTEM, "stopped by signal 9");
  write_script(&cc, "exit 0");
  ASSERT_FAILS(run_triangle(), WEFT_ERROR_SYSTEM, "could not build");
}

static void without_a_compiler_it_interprets_and_warns_once(void **state) {
  (void)state;
  test_variable("WEFT_CC", NULL);
  test_variable("PATH", test_folder());
  ASSERT_OK(run_triangle());
  assert_string_equal(take_output(WEFT_OUTPUT_WARNING),
                      "no C compiler was found (install GCC or Clang, or set WEFT_CC), so kernels for "
                      "`cpu` run in the `check` interpreter, which is far slower\n");
  test_variable("WEFT_CC", "no-such-cc");
  ASSERT_OK(run_triangle());
  assert_string_equal(take_output(WEFT_OUTPUT_WARNING), "");
}

static void each_instruction_set_has_its_own_code(void **state) {
  (void)state;
  const char *cache = test_folder(), *names[] = {"baseline", "avx2", "avx512"};
  int available = 1 + processor_has_avx2() + processor_has_avx512();
  test_variable("WEFT_CACHE_DIR", cache);
  for (int i = 0; i < 3; i++) {
    test_variable("WEFT_ISA", names[i]);
    ASSERT_FAILS(run_triangle(), i < available ? WEFT_OK : WEFT_ERROR_UNSUPPORTED,
                 i < available ? "" : "does not have");
  }
  assert_int_equal(count_files(cache), available);
  test_variable("WEFT_ISA", "sse9");
  ASSERT_FAILS(run_triangle(), WEFT_ERROR_ARGUMENT, "baseline, avx2 or avx512, not `sse9`");
}

static bool triangle_runs(void *unused) {
  (void)unused;
  return run_triangle() == WEFT_OK;
}

static void processes_race_to_fill_the_cache(void **state) {
  (void)state;
  child_needs_threads();
  const char *cache = test_folder();
  test_variable("WEFT_CACHE_DIR", cache);
  pid_t children[3];
  for (size_t i = 0; i < COUNT_OF(children); i++) children[i] = child_start(triangle_runs, NULL);
  for (size_t i = 0; i < COUNT_OF(children); i++) child_finish(children[i]);
  assert_int_equal(count_files(cache), 1);
}

// ---- Threads and forks ----

// A child starts with one thread. A launch that is not quick adds a worker, which the pool's threads help.
static bool uses_threads(void *expected) {
  if (run_triangle() != WEFT_OK) return false;
  int helpers = count_files("/proc/self/task") - 2;
  return helpers + 1 == *(int *)expected || !(fail)(WEFT_ERROR_INTERNAL, "%d helpers", helpers);
}

static bool uses_one_processor(void *unused) {
  (void)unused;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  return sched_setaffinity(0, sizeof one, &one) == 0 && uses_threads(&(int){1});
}

static void threads_follow_the_settings(void **state) {
  (void)state;
  child_needs_threads();
  test_variable("WEFT_THREADS", NULL);
  child_finish(child_start(uses_one_processor, NULL));
  ASSERT_OK(weft_set_threads(3));
  child_finish(child_start(uses_threads, &(int){3}));
  test_variable("WEFT_THREADS", "5");
  child_finish(child_start(uses_threads, &(int){5}));
  ASSERT_OK(weft_set_threads(0));
  ASSERT_FAILS(weft_set_threads(-1), WEFT_ERROR_ARGUMENT, "not -1");
  test_variable("WEFT_THREADS", "many");
  ASSERT_FAILS(run_triangle(), WEFT_ERROR_ARGUMENT,
               "WEFT_THREADS must be a whole number from 1 to 1024, not `many`");
}

typedef struct {
  weft_buffer *launched, *held, *on_gpu;
} inheritance;

static bool inherits(void *context) {
  const inheritance *it = context;
  int32_t last = 0;
  weft_device *device = NULL;
  if (weft_buffer_read(it->launched, 20 * ITEMS - 1, 1, &last) != WEFT_OK ||
      last != 10 * ITEMS * (20 * ITEMS - 1))
    return false;
  if (weft_buffer_wait(it->held) != WEFT_ERROR_CANCELLED || !strstr(weft_last_error(), "forked"))
    return false;
  if (it->on_gpu && (weft_buffer_read(it->on_gpu, 0, 1, &last) != WEFT_ERROR_UNAVAILABLE ||
                     weft_device_open("opencl", &device) != WEFT_ERROR_UNAVAILABLE))
    return false;
  weft_buffer_release(it->on_gpu);
  return run_triangle() == WEFT_OK;
}

static void a_forked_child_goes_on(void **state) {
  child_needs_threads();
  weft_device *opencl = NULL;
  inheritance it = {buffer_of(*state, WEFT_I32, 20 * ITEMS, NULL), BUFFER(*state, int32_t, 0), NULL};
  if (weft_device_open("opencl", &opencl) == WEFT_OK) it.on_gpu = BUFFER(opencl, int32_t, 0);
  test_variable("WEFT_THREADS", "3");
  gate *closed = gate_close(NULL);
  ASSERT_OK(weft_enqueue_fill(NULL, it.held, 0, 1, weft_arg_int(4), closed->events, NULL));
  weft_range range = range_1d(20 * ITEMS, 0);
  ASSERT_OK(weft_launch(kernel_of(triangle_source, NULL), NULL, &range,
                        (weft_arg[]){weft_arg_buffer(it.launched)}, 1));
  child_finish(child_start(inherits, &it));
  gate_open(closed, WEFT_OK);
  ASSERT_HOLDS(it.held, int32_t, 4);
}

static weft_status fork_and_return(void *const *memory, void *stream, void *child) {
  (void)memory, (void)stream;
  *(pid_t *)child = fork();
  return WEFT_OK;
}

// To the child, the call is work that had not finished.
static void a_native_function_may_fork(void **state) {
  child_needs_threads();
  weft_buffer *x = BUFFER(*state, int32_t, 7);
  pid_t child = -1;
  weft_status status =
      weft_call_native(NULL, fork_and_return, &child, &(weft_use){x, WEFT_READS}, 1, NULL, NULL);
  int32_t value = 0;
  if (child == 0)
    _exit(status != WEFT_ERROR_CANCELLED || weft_buffer_read(x, 0, 1, &value) != WEFT_OK || value != 7 ||
          !weft_buffer_is_ready(x));
  ASSERT_OK(status);
  assert_true(child > 0);
  child_finish(child);
}

static bool exits_during_an_endless_kernel(void *kernel) {
  weft_buffer *x = NULL;
  if (weft_buffer_create(NULL, WEFT_U32, 0, NULL, NULL, &x) != WEFT_OK) return false;
  if (weft_launch(kernel, NULL, &(weft_range){.rank = 1, .size = {1}}, (weft_arg[]){weft_arg_buffer(x)}, 1) !=
      WEFT_OK)
    return false;
  weft_buffer_release(x);
  exit(0);
}

static void exit_does_not_wait_for_kernels(void **state) {
  (void)state;
  child_needs_threads();
  child_finish(
      child_start(exits_during_an_endless_kernel,
                  kernel_of("kernel void k(global uint *x) { while (x[0] != 1) x[0] += 2; }", NULL)));
}

// ---- Launches ----

static void a_tiny_launch_runs_at_once_and_rounds_to_nearest(void **state) {
  weft_kernel *k = kernel_of("kernel void k(global float *x) { x[0] = x[1] + x[2]; }", NULL);
  weft_buffer *x = BUFFER(*state, float, 0, 1, 0x1p-30F);
  weft_range range = range_1d(1, 0);
  ASSERT_OK(weft_launch(k, NULL, &range, (weft_arg[]){weft_arg_buffer(x)}, 1));
  assert_true(weft_buffer_is_ready(x));
  assert_int_equal(fesetround(FE_UPWARD), 0);
  weft_status status = LAUNCH(k, range, weft_arg_buffer(x));
  assert_int_equal(fesetround(FE_TONEAREST), 0);
  ASSERT_OK(status);
  ASSERT_HOLDS(x, float, 1, 1, 0x1p-30F);
}

static void wrapped_buffers_may_overlap(void **state) {
  weft_kernel *k = kernel_of(
      "kernel void k(global float4 *a, global float *b) { b[0] = 1; a[0] = (float4)(2); b[3] = b[0]; }",
      NULL);
  _Alignas(16) float memory[6] = {0};
  weft_buffer *a = NULL, *b = NULL;
  ASSERT_OK(weft_buffer_wrap(*state, WEFT_F32, 1, (int64_t[]){4}, memory + 1, 0, NULL, NULL, &a));
  ASSERT_OK(weft_buffer_wrap(*state, WEFT_F32, 1, (int64_t[]){4}, memory + 2, 0, NULL, NULL, &b));
  ASSERT_OK(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(a), weft_arg_buffer(b)));
  weft_buffer_release(a);
  weft_buffer_release(b);
  assert_memory_equal(memory, ((float[]){0, 2, 2, 2, 2, 2}), sizeof memory);
}

// Only the last pages are touched, so the buffer takes little real memory.
static void ranges_and_buffers_pass_2_to_the_32(void **state) {
  const size_t count = ((size_t)1 << 32) + 100;
  if (weft_device_describe(*state)->max_buffer_bytes < count) {
    print_message("This machine has too little memory.\n");
    skip();
  }
  weft_kernel *k = kernel_of("kernel void k(global uchar *x, ulong from) { size_t i = get_global_id(0); if "
                             "(i >= from) x[i] = i - from + 1; }",
                             NULL);
  weft_buffer *x = buffer_of(*state, WEFT_U8, count, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(count, 0), weft_arg_buffer(x), weft_arg_uint(count - 3)));
  uint8_t tail[4];
  ASSERT_OK(weft_buffer_read(x, count - 4, 4, tail));
  assert_memory_equal(tail, ((uint8_t[]){0, 1, 2, 3}), 4);
  ASSERT_FAILS(LAUNCH(k, ((weft_range){1, {2}, {0}, {count - 1}}), weft_arg_buffer(x), weft_arg_uint(0)),
               WEFT_ERROR_FAULT, "at element 4294967396 (it has 4294967396), by item 4294967396");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cache_hit_starts_no_compiler),
      cmocka_unit_test(a_failing_compiler_is_quoted),
      cmocka_unit_test(without_a_compiler_it_interprets_and_warns_once),
      cmocka_unit_test(each_instruction_set_has_its_own_code),
      cmocka_unit_test(processes_race_to_fill_the_cache),
      cmocka_unit_test(threads_follow_the_settings),
      cmocka_unit_test(exit_does_not_wait_for_kernels),
      cmocka_unit_test(a_forked_child_goes_on),
      cmocka_unit_test(a_native_function_may_fork),
      cmocka_unit_test(a_tiny_launch_runs_at_once_and_rounds_to_nearest),
      cmocka_unit_test(wrapped_buffers_may_overlap),
      cmocka_unit_test(ranges_and_buffers_pass_2_to_the_32),
  };
  weft_device *cpu = NULL;
  return unsetenv("WEFT_DEVICE") != 0 || weft_device_open("cpu", &cpu) != WEFT_OK ||
         run_on_device(cpu, tests, COUNT_OF(tests));
}
