// The `opencl` driver on GPUs with lower limits than the real device's.
#include "gpu/mock.h"

static const char scale[] = "kernel void scale(global float *x) {"
                            "  size_t i = get_global_id(0); x[i] = x[i] * 0.5f + i; }";

static void check_scale(weft_device *device) {
  enum { N = 1000 };
  float x[N];
  float expected[N];
  for (int i = 0; i < N; i++) x[i] = 4, expected[i] = (float)i + 2;
  weft_buffer *buffer = buffer_of(device, WEFT_F32, N, x);
  ASSERT_OK(LAUNCH(kernel_of(scale, NULL), range_1d(N, 0), weft_arg_buffer(buffer)));
  ASSERT_ELEMENTS(buffer, expected, N, 0);
}

static void chosen_groups_fit_each_device(void **state) {
  (void)state;
  for (mock_model model = 0; model < MOCK_COUNT; model++) check_scale(mock_open(model));
  assert_int_equal(mock.group[0], 16);
}

static void devices_are_described(void **state) {
  (void)state;
  const weft_device_info *amd = weft_device_describe(mock_open(MOCK_AMD));
  assert_true(amd->kind == WEFT_DEVICE_DISCRETE_GPU && amd->has_doubles && amd->has_atomics64);
  assert_int_equal(amd->max_group_items, 256);
  assert_int_equal(amd->local_bytes, 64 << 10);
  const weft_device_info *modest = weft_device_describe(mock_open(MOCK_MODEST));
  assert_true(modest->kind == WEFT_DEVICE_INTEGRATED_GPU && !modest->has_doubles && !modest->has_atomics64);
}

static void what_the_driver_says_comes_back_whole(void **state) {
  (void)state;
  const weft_device_info *intel = weft_device_describe(mock_open(MOCK_INTEL));
  const char *extensions = intel->opencl_device->extensions;
  assert_string_equal(extensions + (size_t)64 * 50, "cl_khr_fp64 cl_khr_int64_base_atomics");
  assert_true(intel->has_doubles);
  assert_string_equal(intel->opencl_device->name, "Mock Iris");
  assert_memory_equal(intel->opencl_platform->version, "OpenCL ", 7);
  assert_ptr_equal(intel->opencl_platform, weft_device_describe(mock_open(MOCK_AMD))->opencl_platform);
  assert_null(weft_device_describe(device_named("cpu"))->opencl_platform);
}

static void missing_features_are_named(void **state) {
  (void)state;
  weft_device *device = mock_open(MOCK_MODEST);
  ASSERT_FAILS(LAUNCH(kernel_of("kernel void k(global float *x) { *x = sin((double)*x); }", NULL),
                      range_1d(1, 0), weft_arg_buffer(BUFFER(device, float, 1))),
               WEFT_ERROR_UNSUPPORTED, "double precision");
  ASSERT_FAILS(LAUNCH(kernel_of("kernel void k(global long *x) { atom_inc(x); }", NULL), range_1d(1, 0),
                      weft_arg_buffer(BUFFER(device, int64_t, 1))),
               WEFT_ERROR_UNSUPPORTED, "64-bit atomics");
}

static void atomics_output_and_faults_need_no_extension(void **state) {
  (void)state;
  weft_arg x = weft_arg_buffer(BUFFER(mock_open(MOCK_MODEST), float, 1.5F));
  weft_kernel *k = kernel_of("kernel void k(global float *x, int at) {"
                             "  atomic_add(x + at, 1.0f); printf(\"%d\\n\", (int)(x[at] * 10)); }",
                             NULL);
  ASSERT_OK(LAUNCH(k, range_1d(1, 0), x, weft_arg_int(0)));
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "25\n");
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), x, weft_arg_int(1)), WEFT_ERROR_FAULT, "element 1");
}

static void groups_past_a_limit_are_refused(void **state) {
  (void)state;
  weft_kernel *k = kernel_of("kernel void k(global int *x, local int *staged) {"
                             "  int i = get_local_id(0); staged[i] = i; barrier(CLK_LOCAL_MEM_FENCE);"
                             "  if (i == 0) *x = staged[get_local_size(0) - 1]; }",
                             NULL);
  weft_arg x = weft_arg_buffer(BUFFER(mock_open(MOCK_AMD), int32_t, 0));
  ASSERT_FAILS(LAUNCH(k, range_1d(512, 512), x, weft_arg_local(2048)), WEFT_ERROR_UNSUPPORTED, "256");
  ASSERT_FAILS(LAUNCH(k, range_1d(256, 256), x, weft_arg_local(65540)), WEFT_ERROR_UNSUPPORTED,
               "local memory");

  weft_buffer *result = BUFFER(mock_open(MOCK_INTEL), int32_t, 0);
  ASSERT_OK(LAUNCH(k, range_1d(256, 256), weft_arg_buffer(result), weft_arg_local(1024)));
  ASSERT_HOLDS(result, int32_t, 255);
  ASSERT_FAILS(LAUNCH(k, range_1d(512, 512), weft_arg_buffer(result), weft_arg_local(2048)),
               WEFT_ERROR_UNSUPPORTED, "more than 256 items");
}

static void memory_past_a_limit_is_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"constant int table[2000] = {1}; kernel void k(global int *x) { *x = table[*x]; }", "constant data"},
      {"kernel void k(global int *x) { local int own[5000]; own[*x] = 1; *x = own[0]; }", "local memory"},
      {"kernel void k(global int *x) { int own[200000]; own[*x] = 1; *x = own[0]; }", "private memory"}};
  weft_device *device = mock_open(MOCK_MODEST);
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    ASSERT_FAILS(
        LAUNCH(kernel_of(cases[i][0], NULL), range_1d(1, 1), weft_arg_buffer(BUFFER(device, int32_t, 0))),
        WEFT_ERROR_UNSUPPORTED, cases[i][1]);

  weft_kernel *k = kernel_of(
      "typedef struct { int a[64]; } big; kernel void k(global int *x, big b) { *x = b.a[*x]; }", NULL);
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(device, int32_t, 0)),
                      weft_arg_bytes((int32_t[64]){0}, 256)),
               WEFT_ERROR_UNSUPPORTED, "bytes of arguments");

  weft_buffer *buffer = NULL;
  ASSERT_FAILS(weft_buffer_create(device, WEFT_U8, 1, (int64_t[]){(1 << 20) + 1}, NULL, &buffer),
               WEFT_ERROR_MEMORY, "");
}

static void binaries_come_from_the_cache_unless_rejected(void **state) {
  (void)state;
  test_variable("WEFT_CACHE_DIR", test_folder());
  weft_device *device = mock_open(MOCK_AMD);
  check_scale(device);
  check_scale(device);
  assert_true(mock.from_source == 1 && mock.from_binary == 1);
  mock.rejects_binaries = true;
  check_scale(device);
  assert_true(mock.from_source == 2 && mock.from_binary == 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(chosen_groups_fit_each_device),
                                     cmocka_unit_test(devices_are_described),
                                     cmocka_unit_test(what_the_driver_says_comes_back_whole),
                                     cmocka_unit_test(missing_features_are_named),
                                     cmocka_unit_test(atomics_output_and_faults_need_no_extension),
                                     cmocka_unit_test(groups_past_a_limit_are_refused),
                                     cmocka_unit_test(memory_past_a_limit_is_refused),
                                     cmocka_unit_test(binaries_come_from_the_cache_unless_rejected)};
  return mock_install() ? RUN_ONCE(tests) : without_opencl("the mock GPUs");
}
