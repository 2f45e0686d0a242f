// Launches large enough that a GPU thread takes several items: on a mock GPU, and on any real one.
#include "gpu/mock.h"

static weft_device *mock_gpu;

static size_t large_count(weft_device *device) {
  const weft_device_info *info = weft_device_describe(device);
  if (info->kind != WEFT_DEVICE_CPU) return (size_t)info->units << 15;
  print_message("Only GPUs bundle items.\n");
  skip();
  return 0;
}

static int32_t *scrambled(size_t count) {
  int32_t *x = test_memory(count, sizeof *x);
  for (size_t i = 0; i < count; i++) x[i] = (int32_t)(i * 2654435761U % 1009);
  return x;
}

static void assert_bundled(weft_device *device, size_t items) {
  if (device == mock_gpu) assert_true(mock.threads[0] * mock.threads[1] < items / 2);
}

static const char sift[] =
    "kernel void sift(global int *y, global const int *x, global int *count, int low) {\n"
    "  size_t i = get_global_id(0) - get_global_offset(0);\n"
    "  int value = x[i];\n"
    "  if (value < low) { y[i] = -1; return; }\n"
    "  y[i] = 7;\n"
    "  if (value == 1000) return;\n"
    "  if (i % 3000 < 1500) value += x[value]; else value -= x[i / 2];\n"
    "  y[i] += value;\n"
    "  if (value == 500) atomic_inc(count);\n"
    "}\n";

static void items_take_their_own_paths(void **state) {
  size_t n = large_count(*state) + 777;
  int32_t *x = scrambled(n);
  int32_t *expected = test_memory(n, sizeof *expected);
  int32_t count = 0;
  for (size_t i = 0; i < n; i++) {
    int32_t value = i % 3000 < 1500 ? x[i] + x[x[i]] : x[i] - x[i / 2];
    expected[i] = x[i] < 40 ? -1 : x[i] == 1000 ? 7 : 7 + value;
    count += x[i] >= 40 && x[i] != 1000 && value == 500;
  }
  weft_range range = {.rank = 1, .size = {n}, .offset = {12345}};
  for (int unchecked = 0; unchecked < 2; unchecked++) {
    weft_buffer *y = buffer_of(*state, WEFT_I32, n, NULL);
    weft_buffer *counter = BUFFER(*state, int32_t, 0);
    ASSERT_OK(LAUNCH(kernel_of(sift, unchecked ? "--unchecked" : NULL), range, weft_arg_buffer(y),
                     weft_arg_buffer(buffer_of(*state, WEFT_I32, n, x)), weft_arg_buffer(counter),
                     weft_arg_int(40)));
    assert_bundled(*state, n);
    ASSERT_ELEMENTS(y, expected, n, 0);
    ASSERT_HOLDS(counter, int32_t, count);
  }
}

static void rows_are_bundled_and_faults_name_their_item(void **state) {
  size_t width = 301;
  size_t height = large_count(*state) / width + 2;
  size_t n = width * height;
  int32_t *x = scrambled(n);
  int32_t *expected = test_memory(n, sizeof *expected);
  for (size_t i = 0; i < n; i++) expected[i] = x[x[i]] + (int32_t)(i / width);
  weft_kernel *k =
      kernel_of("kernel void k(global int *y, global const int *x) {"
                "  size_t row = get_global_id(1), i = row * get_global_size(0) + get_global_id(0);"
                "  y[i] = x[x[i]] + row; }",
                NULL);
  weft_buffer *y = buffer_of(*state, WEFT_I32, n, NULL);
  weft_buffer *indices = buffer_of(*state, WEFT_I32, n, x);
  ASSERT_OK(LAUNCH(k, range_2d(width, height, 0, 0), weft_arg_buffer(y), weft_arg_buffer(indices)));
  assert_bundled(*state, n);
  ASSERT_ELEMENTS(y, expected, n, 0);

  ASSERT_OK(weft_buffer_write(indices, 45 * width + 70, 1, (int32_t[]){-5}));
  ASSERT_FAILS(LAUNCH(k, range_2d(width, height, 0, 0), weft_arg_buffer(y), weft_arg_buffer(indices)),
               WEFT_ERROR_FAULT, "item (70, 45)");
}

static size_t nearest_inside(size_t at, int step, size_t size) {
  int64_t moved = (int64_t)at + step;
  return moved < 0 ? 0 : (size_t)moved < size ? (size_t)moved : size - 1;
}

static void a_filter_shares_its_weights_and_keeps_every_check(void **state) {
  enum { TAPS = 25 };
  weft_kernel *k =
      kernel_of("kernel void k(global int *y, global const int *x, global const int *tap, int w, int h) {"
                "  int col = get_global_id(0), row = get_global_id(1), sum = 0;"
                "  for (int a = -2; a <= 2; a++) for (int b = -2; b <= 2; b++)"
                "    sum += tap[a * 5 + b + 12] * x[clamp(row + a, 0, h - 1) * w + clamp(col + b, 0, w - 1)];"
                "  y[row * w + col] = sum; }",
                NULL);
  // Ragged rows take the compiler of the mock GPU many seconds.
  for (size_t width = 256; width <= (*state == mock_gpu ? 256 : 257); width++) {
    size_t height = (large_count(*state) / width + 63) / 64 * 64, n = width * height;
    int32_t *x = scrambled(n), *expected = test_memory(n, sizeof *expected);
    for (size_t i = 0; i < n; i++)
      for (int t = 0; t < TAPS; t++)
        expected[i] += x[t + 1] * x[nearest_inside(i / width, t / 5 - 2, height) * width +
                                    nearest_inside(i % width, t % 5 - 2, width)];
    weft_range range = range_2d(width, height, 0, 0);
    weft_buffer *y = buffer_of(*state, WEFT_I32, n, NULL);
    weft_arg out = weft_arg_buffer(y), w = weft_arg_int((int64_t)width), h = weft_arg_int((int64_t)height);
    weft_arg image = weft_arg_buffer(buffer_of(*state, WEFT_I32, n, x));
    weft_arg taps = weft_arg_buffer(buffer_of(*state, WEFT_I32, TAPS, x + 1));
    ASSERT_OK(LAUNCH(k, range, out, image, taps, w, h));
    assert_bundled(*state, n);
    ASSERT_ELEMENTS(y, expected, n, 0);
    ASSERT_FAILS(
        LAUNCH(k, range, out, image, weft_arg_buffer(buffer_of(*state, WEFT_I32, TAPS - 1, x)), w, h),
        WEFT_ERROR_FAULT, "`tap` at element 24");
    out = weft_arg_buffer(buffer_of(*state, WEFT_I32, n, NULL));
    ASSERT_FAILS(LAUNCH(k, range, out, weft_arg_buffer(buffer_of(*state, WEFT_I32, n - 1, x)), taps, w, h),
                 WEFT_ERROR_FAULT, "read of `x`");
  }
}

static void tiles_cover_a_ragged_transpose(void **state) {
  size_t width = 301;
  size_t height = large_count(*state) / width + 2;
  size_t n = width * height;
  int32_t *x = scrambled(n);
  int32_t *expected = test_memory(n, sizeof *expected);
  for (size_t i = 0; i < n; i++) expected[i % width * height + i / width] = x[i];
  weft_kernel *k = kernel_of("kernel void k(global int *y, global const int *x) {"
                             "  size_t col = get_global_id(0), row = get_global_id(1);"
                             "  y[col * get_global_size(1) + row] = x[row * get_global_size(0) + col]; }",
                             NULL);
  weft_range range = range_2d(width, height, 0, 0);
  weft_buffer *y = buffer_of(*state, WEFT_I32, n, NULL);
  ASSERT_OK(LAUNCH(k, range, weft_arg_buffer(y), weft_arg_buffer(buffer_of(*state, WEFT_I32, n, x))));
  if (*state == mock_gpu) assert_true(mock.group[0] < mock.group[1]);
  ASSERT_ELEMENTS(y, expected, n, 0);
  ASSERT_FAILS(LAUNCH(k, range, weft_arg_buffer(y), weft_arg_buffer(buffer_of(*state, WEFT_I32, n - 1, x))),
               WEFT_ERROR_FAULT, "item (300, ");
}

static const char scan[] = "kernel void scan(global int *x) {\n"
                           "  local int sums[256];\n"
                           "  int me = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
                           "  int place = get_group_id(0) * 256 + me, sum = x[place];\n"
                           "  for (int step = 1; step < get_local_size(0) * get_local_size(1); step *= 2) {\n"
                           "    sums[me] = sum;\n"
                           "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                           "    if (me >= step) sum += sums[me - step];\n"
                           "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                           "  }\n"
                           "  x[place] = sum;\n"
                           "}\n";

static void bundled_items_meet_at_barriers(void **state) {
  size_t n = large_count(*state);
  int32_t *x = scrambled(n);
  int32_t *expected = test_memory(n, sizeof *expected);
  for (size_t i = 0; i < n; i++) expected[i] = x[i] + (i % 256 ? expected[i - 1] : 0);
  weft_range ranges[] = {range_1d(n, 256), range_2d(n / 16, 16, 16, 16)};
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    weft_buffer *sums = buffer_of(*state, WEFT_I32, n, x);
    ASSERT_OK(LAUNCH(kernel_of(scan, i ? "--unchecked" : NULL), ranges[i], weft_arg_buffer(sums)));
    assert_bundled(*state, n);
    ASSERT_ELEMENTS(sums, expected, n, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(items_take_their_own_paths),
                                     cmocka_unit_test(rows_are_bundled_and_faults_name_their_item),
                                     cmocka_unit_test(a_filter_shares_its_weights_and_keeps_every_check),
                                     cmocka_unit_test(tiles_cover_a_ragged_transpose),
                                     cmocka_unit_test(bundled_items_meet_at_barriers)};
  bool has_mocks = mock_install();
  int result = RUN_ON_DEVICES(tests);
  if (!has_mocks) return result | without_opencl("the mock GPU");
  mock_gpu = mock_open(MOCK_AMD);
  return result | run_on_device(mock_gpu, tests, COUNT_OF(tests));
}
