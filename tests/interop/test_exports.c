// Which buffers can be DLPack tensors, and what that means for programs.
#include "runtime/dlpack.h"
#include "xla/programs.h"

static void only_an_address_is_exported(void **state) {
  struct DLManagedTensorVersioned *tensor = NULL;
  weft_status status = weft_buffer_to_dlpack(buffer_of(*state, WEFT_BOOL, 0, NULL), &tensor);
  if (device_is(*state, "opencl")) {
    ASSERT_FAILS(status, WEFT_ERROR_UNSUPPORTED, "copy it to `cpu` or `cuda`");
    return;
  }
  ASSERT_OK(status);
  assert_int_equal(tensor->tensor.device_kind, device_is(*state, "cuda") ? DLPACK_CUDA : DLPACK_CPU);
  assert_null(tensor->tensor.base);
  tensor->deleter(tensor);
}

static void an_exported_result_is_not_donated(void **state) {
  weft_program *add = program_of(*state, add_in_place_text);
  weft_buffer *ones = BUFFER(*state, float, 1, 1, 1, 1),
              *result = RUN(add, BUFFER(*state, float, 1, 2, 3, 4), ones)[0];
  struct DLManagedTensorVersioned *tensor = NULL;
  ASSERT_OK(weft_buffer_to_dlpack(result, &tensor));
  ASSERT_HOLDS(RUN(add, result, ones)[0], float, 3, 4, 5, 6);

  // Its last three elements, where XLA cannot use them in place.
  tensor->tensor.offset = sizeof(float);
  tensor->tensor.shape[0] = 3;
  weft_buffer *tail = NULL;
  ASSERT_OK(weft_buffer_from_dlpack(tensor, NULL, &tail));
  weft_program *twice =
      program_of(*state, "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {\n"
                         "  %0 = stablehlo.add %x, %x : tensor<3xf32>  return %0 : tensor<3xf32> }");
  ASSERT_HOLDS(RUN(twice, tail)[0], float, 6, 8, 10);
  weft_buffer_release(tail);

  ASSERT_HOLDS(RUN(add, result, ones)[0], float, 3, 4, 5, 6);
  ASSERT_FAILS(weft_buffer_to_dlpack(result, &tensor), WEFT_ERROR_ARGUMENT, "donated");
}

static void a_result_and_its_import_are_seen_to_overlap(void **state) {
  weft_buffer *ones = BUFFER(*state, float, 1, 1, 1, 1),
              *result =
                  RUN(program_of(*state, add_in_place_text), BUFFER(*state, float, 1, 2, 3, 4), ones)[0];
  // A derived kernel refuses any overlap with what it writes.
  weft_kernel *kernel = kernel_of("kernel void k(global float *y, float a) { y[0] = a; }", "--forward=k:y,a");
  weft_arg own = weft_arg_buffer(result), one = weft_arg_float(1);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), own, one, own, one), WEFT_ERROR_ARGUMENT, "share memory");

  struct DLManagedTensorVersioned *tensor = NULL;
  weft_buffer *alias = NULL;
  ASSERT_OK(weft_buffer_to_dlpack(result, &tensor));
  bool is_on_gpu = tensor->tensor.device_kind == DLPACK_CUDA;
  ASSERT_OK(weft_buffer_from_dlpack(tensor, NULL, &alias));
  released_later(alias);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), own, one, weft_arg_buffer(alias), one), WEFT_ERROR_ARGUMENT,
               "share memory");
  weft_status status = weft_enqueue_copy(NULL, result, 1, alias, 0, 3, NULL, NULL);
  if (is_on_gpu) {
    ASSERT_FAILS(status, WEFT_ERROR_ARGUMENT, "overlapping");
    return;
  }
  ASSERT_OK(status);
  ASSERT_HOLDS(result, float, 2, 2, 3, 4);
}

int main(void) {
  const struct CMUnitTest on_devices[] = {cmocka_unit_test(only_an_address_is_exported)};
  const struct CMUnitTest on_plugins[] = {cmocka_unit_test(an_exported_result_is_not_donated),
                                          cmocka_unit_test(a_result_and_its_import_are_seen_to_overlap)};
  return RUN_ON_DEVICES(on_devices) | RUN_ON_PLUGINS(on_plugins);
}
