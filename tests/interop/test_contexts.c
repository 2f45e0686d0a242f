// Every call leaves the thread's CUDA context as it was: none, or one of the user's. It needs a GPU.
#include "base/library.h"
#include "drivers/cuda/cuda.h"
#include "runtime/dlpack.h"
#include "runtime/gate.h"
#include "xla/programs.h"

#include <stdlib.h>

// The test's own way into CUDA, from before weft loads it.
static struct {
  CUDA_FUNCTIONS(CUDA_POINTER)
  CUresult (*cuCtxCreate_v2)(CUcontext *, unsigned, CUdevice);
} user;
static CUcontext foreign, expected;

static CUcontext current(void) {
  CUcontext context = NULL;
  assert_int_equal(user.cuCtxGetCurrent(&context), CUDA_SUCCESS);
  return context;
}

#define KEEPS(step)                                                                                          \
  do {                                                                                                       \
    step;                                                                                                    \
    assert_ptr_equal(current(), expected);                                                                   \
  } while (0)

static void use_kernels(const char *name) {
  weft_device *device = NULL;
  weft_buffer *x = NULL;
  weft_queue *queue = NULL;
  weft_event **done = event_slot();
  KEEPS(device = device_named(name));
  KEEPS(x = BUFFER(device, double, 1, 2, 3));
  KEEPS(queue = queue_of(device, WEFT_PRIORITY_HIGH, WEFT_TIMED));
  weft_kernel *kernel =
      kernel_of("kernel void k(global double *x) { x[get_global_id(0)] *= 2; printf(\".\"); }", NULL);
  weft_range range = range_1d(3, 0);
  KEEPS(ASSERT_OK(weft_enqueue(queue, kernel, &range, (weft_arg[]){weft_arg_buffer(x)}, 1, NULL, done)));
  KEEPS(ASSERT_OK(weft_event_seconds(*done, &(double){0})));
  KEEPS(ASSERT_HOLDS(x, double, 2, 4, 6));
  KEEPS(ASSERT_FAILS(LAUNCH(kernel, range_1d(4, 0), weft_arg_buffer(x)), WEFT_ERROR_FAULT, "out-of-bounds"));
  KEEPS(ASSERT_OK(weft_enqueue_fill(NULL, x, 0, 3, weft_arg_float(0.1), NULL, NULL)));
  weft_buffer *host = buffer_of(device_named("cpu"), WEFT_F64, 3, NULL);
  KEEPS(ASSERT_OK(weft_buffer_pin(host, device)));
  KEEPS(ASSERT_OK(weft_enqueue_copy(NULL, host, 0, x, 0, 3, NULL, NULL)));
  KEEPS(ASSERT_HOLDS(host, double, 0.1, 0.1, 0.1));
}

static void kernels_and_copies(void **state) {
  (void)state;
  use_kernels("cuda");
}

// NVIDIA's OpenCL is built on CUDA's contexts.
static void opencl(void **state) {
  (void)state;
  use_kernels("opencl");
}

static void linear_algebra(void **state) {
  (void)state;
  weft_buffer *x = BUFFER(device_named("cuda"), double, 3, 4), *product = NULL, *u = NULL, *d = NULL,
              *v = NULL;
  KEEPS(ASSERT_OK(weft_matmul(x, x, 0, &product)));
  KEEPS(ASSERT_HOLDS(released_later(product), double, 25));
  KEEPS(ASSERT_OK(weft_svd(x, &u, &d, &v)));
  released_later(u), released_later(v);
  KEEPS(ASSERT_ELEMENTS(released_later(d), (double[]){5}, 1, 1e-14));
}

static void programs(void **state) {
  (void)state;
  if (!plugins_are_tested() || !getenv("PJRT_PLUGIN_PATH_CUDA")) {
    print_message("PJRT_PLUGIN_PATH_CUDA names no plugin.\n");
    skip();
  }
  weft_device *device = NULL;
  weft_program *add = NULL;
  weft_buffer *sum = NULL;
  KEEPS(device = device_named("xla:cuda"));
  KEEPS(add = program_of(device, add_text));
  weft_buffer *x = BUFFER(device, float, 1, 2, 3, 4);
  KEEPS(sum = RUN(add, x, x)[0]);
  KEEPS(ASSERT_HOLDS(sum, float, 2, 4, 6, 8));
}

static weft_status switch_context(void *const *memory, void *stream, void *context) {
  (void)memory, (void)stream;
  return user.cuCtxGetCurrent(context) || user.cuCtxSetCurrent(foreign) ? WEFT_ERROR_INTERNAL : WEFT_OK;
}

static void a_native_function_may_change_it(void **state) {
  (void)state;
  CUcontext inside = NULL, primary = NULL;
  weft_queue *queue = queue_of(device_named("cuda"), WEFT_PRIORITY_NORMAL, 0);
  KEEPS(ASSERT_OK(weft_call_native(queue, switch_context, (void *)&inside, NULL, 0, NULL, NULL)));
  KEEPS(ASSERT_OK(weft_queue_sync(queue)));
  assert_int_equal(user.cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
  assert_ptr_equal(inside, primary);
}

// The tensor's memory is weft's, and its contents come from a stream of the foreign context.
static void tensors(void **state) {
  (void)state;
  weft_device *device = device_named("cuda");
  struct DLManagedTensorVersioned *tensor = NULL;
  KEEPS(ASSERT_OK(weft_buffer_to_dlpack(buffer_of(device, WEFT_I32, 2, NULL), &tensor)));
  CUstream stream = NULL;
  CUcontext left = NULL;
  assert_int_equal(user.cuCtxPushCurrent_v2(foreign), CUDA_SUCCESS);
  assert_int_equal(user.cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0), CUDA_SUCCESS);
  assert_int_equal(user.cuMemsetD32Async((uintptr_t)tensor->tensor.base, 7, 2, stream), CUDA_SUCCESS);
  assert_int_equal(user.cuCtxPopCurrent_v2(&left), CUDA_SUCCESS);
  weft_buffer *again = NULL;
  KEEPS(ASSERT_OK(weft_buffer_from_dlpack(tensor, stream, &again)));
  KEEPS(ASSERT_HOLDS(again, int32_t, 7, 7));
  KEEPS(weft_buffer_release(again));
  assert_int_equal(user.cuStreamDestroy_v2(stream), CUDA_SUCCESS);
}

static void memory_of_a_foreign_context(void **state) {
  (void)state;
  weft_device *device = device_named("cuda");
  CUdeviceptr address = 0;
  CUcontext left = NULL;
  assert_int_equal(user.cuCtxPushCurrent_v2(foreign), CUDA_SUCCESS);
  assert_int_equal(user.cuMemAlloc_v2(&address, 8), CUDA_SUCCESS);
  assert_int_equal(user.cuCtxPopCurrent_v2(&left), CUDA_SUCCESS);
  weft_buffer *x = NULL;
  void *memory = (void *)(uintptr_t)address;
  KEEPS(ASSERT_FAILS(
      weft_buffer_wrap(device, WEFT_I32, 1, (int64_t[]){INT64_C(1) << 45}, memory, 0, NULL, NULL, &x),
      WEFT_ERROR_UNSUPPORTED, "bytes of `cuda:0`"));
  KEEPS(ASSERT_OK(weft_buffer_wrap(device, WEFT_I32, 1, (int64_t[]){2}, memory, 0, NULL, NULL, &x)));
  weft_kernel *kernel = kernel_of("kernel void k(global int *x) { x[get_global_id(0)] = 5; }", NULL);
  KEEPS(ASSERT_OK(LAUNCH(kernel, range_1d(2, 0), weft_arg_buffer(released_later(x)))));
  KEEPS(ASSERT_HOLDS(x, int32_t, 5, 5));
}

// CUDA cannot use the GPU again afterwards.
static void a_crashed_kernel(void **state) {
  (void)state;
  weft_kernel *kernel = kernel_of("kernel void k(global int *x, long i) { x[i] = 1; }", "--unchecked");
  weft_device *device = device_named("cuda");
  weft_buffer *x = buffer_of(device, WEFT_I32, 1, NULL);
  KEEPS(ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(x), weft_arg_int(-(INT64_C(1) << 28))),
                     WEFT_ERROR_FAULT, "crashed"));
  KEEPS(assert_int_not_equal(weft_buffer_write(x, 0, 1, &(int32_t){0}), WEFT_OK));
}

static bool start_cuda(void) {
#define SYMBOL(name, parameters) {#name, offsetof(__typeof__(user), name)},
  static const library_symbol symbols[] = {CUDA_FUNCTIONS(SYMBOL) SYMBOL(cuCtxCreate_v2, )};
  shared_library *library = NULL;
  return library_open((const char *[]){CUDA_DRIVER_NAME, NULL}, &library) == WEFT_OK &&
         library_bind(library, symbols, COUNT_OF(symbols), &user) == WEFT_OK &&
         user.cuInit(0) == CUDA_SUCCESS && user.cuCtxCreate_v2(&foreign, 0, 0) == CUDA_SUCCESS;
}

int main(void) {
  if (!start_cuda()) {
    print_message("Skipped: there is no NVIDIA GPU.\n");
    return 77;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_and_copies),
                                     cmocka_unit_test(opencl),
                                     cmocka_unit_test(linear_algebra),
                                     cmocka_unit_test(programs),
                                     cmocka_unit_test(a_native_function_may_change_it),
                                     cmocka_unit_test(tensors),
                                     cmocka_unit_test(memory_of_a_foreign_context)};
  expected = foreign;
  int failures = RUN_ONCE(tests);
  // The tests' releases have kept it too, and nothing lies beneath it.
  CUcontext left = NULL;
  if (user.cuCtxPopCurrent_v2(&left) != CUDA_SUCCESS || left != foreign) return 1;
  expected = NULL;
  failures |= RUN_ONCE(tests);

  const struct CMUnitTest last[] = {cmocka_unit_test(a_crashed_kernel)};
  expected = foreign;
  return user.cuCtxPushCurrent_v2(foreign) != CUDA_SUCCESS || RUN_ONCE(last) || failures;
}
