// Kernels and programs on the same buffers.
#include "xla/programs.h"

#include "runtime/objects.h"

#include <stdalign.h>
#include <string.h>

static weft_kernel *doubler(void) {
  return kernel_of("kernel void twice(global float *to, global const float *from) {\n"
                   "  to[get_global_id(0)] = 2 * from[get_global_id(0)];\n"
                   "}",
                   NULL);
}

static void queue_doubling(weft_kernel *kernel, weft_buffer *to, weft_buffer *from, size_t count) {
  weft_range range = range_1d(count, 0);
  ASSERT_OK(weft_launch(kernel, NULL, &range, (weft_arg[]){weft_arg_buffer(to), weft_arg_buffer(from)}, 2));
}

// Counts what the twin's driver is asked to copy, to or from anywhere.
static const driver *real_driver;
static atomic_size_t bytes_copied;

static weft_status submit_and_count(driver_stream *stream, const driver_command *command,
                                    driver_fence *const *after, size_t after_count, driver_fence **out) {
  bytes_copied += command->size;
  return real_driver->submit(stream, command, after, after_count, out);
}

static void restore_driver(void *device) { ((weft_device *)device)->driver = real_driver; }

static void count_copies(weft_device *device) {
  static driver counting;
  real_driver = device->driver;
  counting = *real_driver;
  counting.submit = submit_and_count;
  device->driver = &counting;
  bytes_copied = 0;
  at_test_end(restore_driver, device);
}

static void chains_with_no_copy(void **state) {
  weft_device *twin = twin_of(*state);
  weft_kernel *twice = doubler();
  weft_program *add = program_of(twin, add_text);
  weft_buffer *x = BUFFER(twin, float, 1, 2, 3, 4), *y = buffer_of(twin, WEFT_F32, 4, NULL);
  queue_doubling(twice, y, x, 4);
  ASSERT_OK(weft_device_sync(twin));

  count_copies(twin);
  weft_buffer *sum = NULL;
  for (int i = 0; i < 5; i++) {
    queue_doubling(twice, y, x, 4);
    sum = RUN(add, x, y)[0];
    queue_doubling(twice, x, sum, 4);
  }
  ASSERT_OK(weft_device_sync(*state));
  assert_int_equal(bytes_copied, 0);
  assert_ptr_equal(weft_buffer_describe(sum)->device, twin);

  // The kernel read XLA's own memory, and XLA read weft's.
  void *in_xla = NULL;
  ASSERT_OK(xla_address(sum->origin, sum->result, &in_xla));
  assert_ptr_equal(buffer_address(sum), in_xla);
  assert_non_null(x->views);
  ASSERT_HOLDS(x, float, 7776, 2 * 7776, 3 * 7776, 4 * 7776);
  if (device_is(twin, "cuda")) assert_int_equal(bytes_copied, 16);
}

static void mixes_the_two_devices(void **state) {
  weft_device *twin = twin_of(*state);
  weft_kernel *twice = doubler();
  weft_buffer *native = BUFFER(twin, float, 1, 2, 3, 4), *ours = buffer_of(*state, WEFT_F32, 4, NULL);
  queue_doubling(twice, ours, native, 4);
  weft_buffer *sum = RUN(program_of(*state, add_text), native, ours)[0];
  queue_doubling(twice, sum, sum, 4);
  ASSERT_HOLDS(RUN(program_of(twin, add_text), sum, ours)[0], float, 8, 16, 24, 32);

  weft_queue *queue = NULL;
  weft_range range = range_1d(4, 0);
  ASSERT_OK(weft_queue_create(*state, WEFT_PRIORITY_NORMAL, 0, &queue));
  ASSERT_OK(weft_enqueue(queue, twice, &range, (weft_arg[]){weft_arg_buffer(native), weft_arg_buffer(sum)}, 2,
                         NULL, NULL));
  ASSERT_OK(weft_queue_sync(queue));
  weft_queue_release(queue);
  ASSERT_HOLDS(native, float, 12, 24, 36, 48);
}

// Large enough that neither side has finished when the next is queued.
static void orders_reads_and_writes(void **state) {
  enum { COUNT = 1 << 20, ROUNDS = 8 };
  weft_kernel *twice = doubler();
  weft_program *add =
      program_of(*state, "!t = tensor<1048576xf32>\n"
                         "func.func @main(%sum: !t {tf.aliasing_output = 0 : i32}, %x: !t) -> !t {\n"
                         "  %0 = stablehlo.add %sum, %x : !t  return %0 : !t }");
  weft_buffer *x = buffer_of(twin_of(*state), WEFT_F32, COUNT, NULL),
              *sum = buffer_of(*state, WEFT_F32, COUNT, NULL);
  weft_buffer *seen[ROUNDS];
  ASSERT_OK(weft_enqueue_fill(NULL, x, 0, COUNT, weft_arg_int(1), NULL, NULL));
  for (int i = 0; i < ROUNDS; i++) {
    sum = RUN(add, RUN(add, sum, x)[0], x)[0];
    queue_doubling(twice, x, x, COUNT);
    queue_doubling(twice, seen[i] = buffer_of(*state, WEFT_F32, COUNT, NULL), sum, COUNT);
  }
  for (int i = 0; i < ROUNDS; i++) {
    const float *values = contents_of(seen[i]);
    for (size_t k = 0; k < COUNT; k++)
      if (values[k] != (float)(4 * ((2 << i) - 1))) fail_msg("round %d has %g at %zu", i, values[k], k);
  }
}

static void donates_xlas_own_memory_in_place(void **state) {
  weft_program *add = program_of(*state, add_in_place_text);
  weft_buffer *x = BUFFER(*state, float, 1, 2, 3, 4),
              *first = RUN(add, BUFFER(*state, float, 0, 0, 0, 0), x)[0];
  ASSERT_HOLDS(first, float, 1, 2, 3, 4);
  const void *address = buffer_address(first);
  weft_buffer *second = RUN(add, first, x)[0];
  ASSERT_HOLDS(second, float, 2, 4, 6, 8);
  assert_ptr_equal(buffer_address(second), address);
}

static void passes_a_fault_through_a_program(void **state) {
  weft_kernel *twice = doubler();
  weft_program *add = program_of(*state, add_text);
  weft_buffer *x = BUFFER(*state, float, 1, 2, 3, 4), *y = buffer_of(*state, WEFT_F32, 4, NULL);
  queue_doubling(twice, y, x, 5);
  weft_buffer *sum = RUN(add, RUN(add, x, y)[0], x)[0];
  queue_doubling(twice, x, sum, 4);
  ASSERT_FAILS(weft_buffer_wait(x), WEFT_ERROR_FAULT, "out-of-bounds");
}

static void uses_wrapped_memory_and_never_changes_it(void **state) {
  if (!device_is(twin_of(*state), "cpu")) return;
  weft_program *add = program_of(*state, add_in_place_text);
  alignas(64) float memory[] = {1, 2, 3, 4, 5, 6, 7, 8};
  for (size_t first = 0; first <= 4; first++) {
    weft_buffer *x = NULL, *y = NULL;
    ASSERT_OK(
        weft_buffer_wrap(twin_of(*state), WEFT_F32, 1, &(int64_t){4}, memory + first, 0, NULL, NULL, &x));
    ASSERT_OK(weft_buffer_wrap(*state, WEFT_F32, 1, &(int64_t){4}, memory, WEFT_READ_ONLY, NULL, NULL, &y));
    weft_buffer *sum = RUN(add, released_later(x), released_later(y))[0];
    float *in_place = NULL;
    ASSERT_OK(weft_buffer_data(sum, (void **)&in_place));
    for (size_t i = 0; i < 4; i++) assert_true(in_place[i] == (float)(first + 2 * i + 2));
    assert_memory_equal(memory, ((float[]){1, 2, 3, 4, 5, 6, 7, 8}), sizeof memory);
  }
}

static void copies_results_to_any_device(void **state) {
  weft_buffer *x = BUFFER(*state, float, 1, 2, 3, 4), *sum = RUN(program_of(*state, add_text), x, x)[0];
  weft_buffer *checked = buffer_of(device_named("check"), WEFT_F32, 4, NULL);
  ASSERT_OK(weft_enqueue_copy(NULL, checked, 0, sum, 0, 4, NULL, NULL));
  ASSERT_HOLDS(checked, float, 2, 4, 6, 8);
  ASSERT_FAILS(LAUNCH(doubler(), range_1d(4, 0), weft_arg_buffer(checked), weft_arg_buffer(sum)),
               WEFT_ERROR_ARGUMENT, "is a buffer on `xla:");
  ASSERT_FAILS(try_program(device_named("check"), add_text), WEFT_ERROR_UNSUPPORTED, "not on `check`");
}

static void reports_that_memory_ran_out(void **state) {
  weft_program *huge = program_of(*state, "!t = tensor<4xf32> !huge = tensor<68719476736000x4xf32>\n"
                                          "func.func @main(%x: !t) -> !huge {\n"
                                          "  %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (!t) -> !huge\n"
                                          "  return %0 : !huge }");
  weft_buffer *x = BUFFER(*state, float, 1, 2, 3, 4), *result = NULL;
  weft_status status = weft_program_run(huge, &x, 1, NULL, &result, NULL);
  ASSERT_FAILS(status == WEFT_OK ? weft_buffer_wait(released_later(result)) : status, WEFT_ERROR_MEMORY,
               "ran out of memory");
  ASSERT_HOLDS(RUN(program_of(*state, add_text), x, x)[0], float, 2, 4, 6, 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(chains_with_no_copy),
      cmocka_unit_test(mixes_the_two_devices),
      cmocka_unit_test(orders_reads_and_writes),
      cmocka_unit_test(donates_xlas_own_memory_in_place),
      cmocka_unit_test(passes_a_fault_through_a_program),
      cmocka_unit_test(uses_wrapped_memory_and_never_changes_it),
      cmocka_unit_test(copies_results_to_any_device),
      cmocka_unit_test(reports_that_memory_ran_out),
  };
  return RUN_ON_PLUGINS(tests);
}
