// DLPack and native calls on the fake card, with and without faults. The program plays the other library.
#include "drivers/cuda/cuda.h"
#include "faults/card.h"
#include "faults/steps.h"
#include "runtime/dlpack.h"

#include <string.h>

enum { UNKNOWN = 999 };

// The other library's memory on the card.
static _Alignas(16) double theirs[ITEMS + 1];
static struct {
  CUstream stream, recorded;
  int finishes;
} other;

static cuda_api fake;
static _Thread_local int depth;

static CUresult push(CUcontext context) { return depth++, fake.cuCtxPushCurrent_v2(context); }
static CUresult pop(CUcontext *context) { return depth--, fake.cuCtxPopCurrent_v2(context); }
static CUresult finish(void) { return other.finishes++, CUDA_SUCCESS; }

static CUresult record(CUevent event, CUstream stream) {
  if (stream == other.stream) other.recorded = stream;
  return fake.cuEventRecord(event, stream);
}

static CUresult context_of(CUstream stream, CUcontext *out) {
  *out = (CUcontext)stream;
  return fault_strikes(CALL_DRIVER) ? UNKNOWN : CUDA_SUCCESS;
}

static CUresult attributes(unsigned count, CUpointer_attribute *which, void **out, CUdeviceptr address) {
  for (unsigned i = 0; i < count && address - (uintptr_t)theirs < sizeof theirs; i++) {
    if (which[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)out[i] = CU_MEMORYTYPE_DEVICE;
    if (which[i] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) *(CUdeviceptr *)out[i] = address;
  }
  return fake.cuPointerGetAttributes(count, which, out, address);
}

static bool join_the_card(void) {
  weft_device *device = NULL;
  if (weft_device_open("cuda", &device) != WEFT_OK) return false;
  fake = cuda;
  cuda.cuCtxPushCurrent_v2 = push;
  cuda.cuCtxPopCurrent_v2 = pop;
  cuda.cuCtxSynchronize = finish;
  cuda.cuEventRecord = record;
  cuda.cuStreamGetCtx = context_of;
  cuda.cuPointerGetAttributes = attributes;
  push(NULL);
  CUresult result = cuda.cuStreamCreateWithPriority(&other.stream, 0, 0);
  pop(&(CUcontext){NULL});
  return result == CUDA_SUCCESS;
}

static weft_status wrong(const char *what) { return (fail)(WEFT_ERROR_INTERNAL, "wrong: %s", what); }

static void count_deletion(struct DLManagedTensor *tensor) { ++*(int *)tensor->owner; }

static weft_status copy_natively(void *const *memory, void *stream, void *device) {
  if (!device_is(device, "cuda")) return memcpy(memory[0], memory[1], ITEMS * sizeof(double)), WEFT_OK;
  return cuda_status(
      cuda.cuMemcpyDtoDAsync_v2((uintptr_t)memory[0], (uintptr_t)memory[1], ITEMS * sizeof(double), stream),
      "copying");
}

static weft_status use_import(bench *it, weft_buffer *imported) {
  weft_use uses[] = {{it->buffers[0], WEFT_REPLACES}, {imported, WEFT_READS}};
  TRY(weft_call_native(NULL, copy_natively, it->device, uses, 2, NULL, NULL));
  return expect(it->buffers[0], 5, 1, 0);
}

static weft_status import_and_copy(bench *it) {
  bool is_cuda = device_is(it->device, "cuda");
  int deletions = 0;
  struct DLManagedTensor tensor = {.tensor = {.base = theirs,
                                              .offset = sizeof(double),
                                              .device_kind = is_cuda ? DLPACK_CUDA : DLPACK_CPU,
                                              .rank = 1,
                                              .type = {DLPACK_FLOAT, 64, 1},
                                              .shape = (int64_t[]){ITEMS}},
                                   .owner = &deletions,
                                   .deleter = count_deletion};
  for (int i = 0; i <= ITEMS; i++) theirs[i] = 4 + i;
  other.recorded = NULL;
  weft_buffer *imported = NULL;
  weft_status status = weft_buffer_from_legacy_dlpack(&tensor, is_cuda ? other.stream : NULL, &imported);
  if (status == WEFT_OK) status = use_import(it, imported);
  weft_buffer_release(imported);
  weft_status synced = weft_device_sync(it->device);
  if (deletions != (imported != NULL)) return wrong("the number of deletions");
  if (imported && is_cuda && !other.recorded) return wrong("the producer's stream was not followed");
  if (depth) return wrong("a context is left current");
  return status == WEFT_OK ? synced : status;
}

static weft_status export_and_delete(bench *it) {
  struct DLManagedTensorVersioned *tensor = NULL;
  TRY(weft_enqueue_fill(NULL, it->buffers[0], 0, ITEMS, weft_arg_float(0.1), NULL, NULL));
  TRY(weft_buffer_to_dlpack(it->buffers[0], &tensor));
  bool is_filled = ((const double *)tensor->tensor.base)[ITEMS - 1] == 0.1;
  other.finishes = 0;
  tensor->deleter(tensor);
  if (other.finishes != device_is(it->device, "cuda")) return wrong("the deleter's wait for the GPU");
  return is_filled && !depth ? WEFT_OK : wrong("the tensor, or the current context");
}

static void each_call_fails_in_turn(void **state) {
  (void)state;
  fault_job job = {.before = STEPS(open_device), STEPS(make_buffers, import_and_copy, export_and_delete)};
  sweep_both_ways("cpu", &job, CALL_ALLOCATION);
  sweep_both_ways("cuda", &job, CALL_ALLOCATION);
  sweep_both_ways("cuda", &job, CALL_DRIVER);
}

static void release_buffer(void *buffer) { weft_buffer_release(buffer); }

static weft_buffer *slice(weft_dtype dtype, size_t first_byte, int64_t count) {
  weft_buffer *buffer = NULL;
  ASSERT_OK(weft_buffer_wrap(device_named("cuda"), dtype, 1, &count, (char *)theirs + first_byte, 0, NULL,
                             NULL, &buffer));
  at_test_end(release_buffer, buffer);
  return buffer;
}

static void only_the_cards_memory_is_wrapped(void **state) {
  (void)state;
  weft_buffer *buffer = NULL;
  ASSERT_FAILS(weft_buffer_wrap(device_named("cuda"), WEFT_F64, 1, (int64_t[]){ITEMS + 2}, theirs, 0, NULL,
                                NULL, &buffer),
               WEFT_ERROR_UNSUPPORTED, "is not 80 bytes of `cuda:0`");
}

static void a_misaligned_access_is_refused(void **state) {
  (void)state;
  weft_kernel *kernel = kernel_of("kernel void k(global uchar *x) { *(global double *)x = 3; }", NULL);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(slice(WEFT_U8, 4, 8))), WEFT_ERROR_ARGUMENT,
               "`x` is used 8 bytes at a time");
  ASSERT_OK(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(slice(WEFT_U8, 8, 8))));
  assert_true(theirs[1] == 3);
}

static void slices_that_overlap_are_seen(void **state) {
  (void)state;
  weft_buffer *head = slice(WEFT_F64, 0, 4), *middle = slice(WEFT_F64, 24, 4), *tail = slice(WEFT_F64, 32, 4);
  ASSERT_FAILS(weft_enqueue_copy(NULL, head, 0, middle, 0, 4, NULL, NULL), WEFT_ERROR_ARGUMENT,
               "overlapping");
  ASSERT_OK(weft_enqueue_copy(NULL, head, 0, middle, 0, 3, NULL, NULL));

  // A derived kernel refuses any overlap with what it writes.
  weft_kernel *kernel =
      kernel_of("kernel void k(global double *y, double a) { y[0] = a; }", "--forward=k:y,a");
  weft_arg one = weft_arg_float(1);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(head), one, weft_arg_buffer(middle), one),
               WEFT_ERROR_ARGUMENT, "share memory");
  ASSERT_OK(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(head), one, weft_arg_buffer(tail), one));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_call_fails_in_turn), cmocka_unit_test(only_the_cards_memory_is_wrapped),
      cmocka_unit_test(a_misaligned_access_is_refused), cmocka_unit_test(slices_that_overlap_are_seen)};
  return !join_the_card() || RUN_ONCE(tests);
}
