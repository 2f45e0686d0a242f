// The kernels of examples/, on every device, against plain loops. The sizes fill no tile or group evenly, and
// the values are small whole numbers, so that every result is exact.
#include "support/support.h"

#include <math.h>

enum { ROWS = 37, INNER = 19, COLUMNS = 50, TILE = 16, SCAN_GROUP = 64, LENGTH = 5000 };

#define EXAMPLE(file) module_of("#include \"" PROJECT_ROOT "/examples/" file "\"", NULL)

static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

static weft_range tiles(void) { return range_2d(round_up(COLUMNS, TILE), round_up(ROWS, TILE), 0, 0); }

static void transposes(void **state) {
  float from[ROWS * COLUMNS], expected[COLUMNS * ROWS];
  for (int index = 0; index < ROWS * COLUMNS; index++)
    expected[index % COLUMNS * ROWS + index / COLUMNS] = from[index] = (float)index;

  weft_buffer *to = buffer_of(*state, WEFT_F32, COUNT_OF(expected), NULL);
  ASSERT_OK(LAUNCH(kernel_in(EXAMPLE("transpose.cl"), "transpose"), tiles(), weft_arg_buffer(to),
                   weft_arg_buffer(buffer_of(*state, WEFT_F32, COUNT_OF(from), from)), weft_arg_int(ROWS),
                   weft_arg_int(COLUMNS)));
  ASSERT_ELEMENTS(to, expected, COUNT_OF(expected), 0);
}

static void multiplies(void **state) {
  float a[ROWS * INNER], b[INNER * COLUMNS], expected[ROWS * COLUMNS] = {0};
  for (int index = 0; index < ROWS * INNER; index++) a[index] = (float)(index * index % 17 - 8);
  for (int index = 0; index < INNER * COLUMNS; index++) b[index] = (float)(5 * index % 13 - 6);
  for (int index = 0; index < ROWS * COLUMNS; index++)
    for (int k = 0; k < INNER; k++)
      expected[index] += a[index / COLUMNS * INNER + k] * b[k * COLUMNS + index % COLUMNS];

  weft_buffer *c = buffer_of(*state, WEFT_F32, COUNT_OF(expected), NULL);
  ASSERT_OK(LAUNCH(kernel_in(EXAMPLE("product.cl"), "product"), tiles(), weft_arg_buffer(c),
                   weft_arg_buffer(buffer_of(*state, WEFT_F32, COUNT_OF(a), a)),
                   weft_arg_buffer(buffer_of(*state, WEFT_F32, COUNT_OF(b), b)), weft_arg_int(ROWS),
                   weft_arg_int(INNER), weft_arg_int(COLUMNS)));
  ASSERT_ELEMENTS(c, expected, COUNT_OF(expected), 0);
}

static void counts_by_bin(void **state) {
  enum { BINS = 100 };
  float x[LENGTH] = {NAN};
  int32_t expected[BINS] = {0};
  for (int index = 1; index < LENGTH; index++) {
    int bin = index * index % 107 - 3;
    x[index] = (float)bin + 0.5F;
    if (bin >= 0 && bin < BINS) expected[bin]++;
  }

  weft_buffer *counts = buffer_of(*state, WEFT_I32, BINS, NULL);
  ASSERT_OK(LAUNCH(kernel_in(EXAMPLE("histogram.cl"), "histogram"), range_1d(256, 32),
                   weft_arg_buffer(counts), weft_arg_int(BINS),
                   weft_arg_buffer(buffer_of(*state, WEFT_F32, LENGTH, x)), weft_arg_int(LENGTH),
                   weft_arg_local(sizeof expected)));
  ASSERT_ELEMENTS(counts, expected, BINS, 0);
}

static void scan(weft_module *module, weft_buffer *x) {
  const weft_buffer_info *info = weft_buffer_describe(x);
  weft_range range = range_1d(round_up(info->count, SCAN_GROUP), 0);
  size_t groups = range.size[0] / SCAN_GROUP;
  weft_buffer *totals = buffer_of(info->device, WEFT_I32, groups, NULL);
  weft_arg args[] = {weft_arg_buffer(x), weft_arg_buffer(totals), weft_arg_uint(info->count)};

  ASSERT_OK(weft_launch(kernel_in(module, "scan_groups"), NULL, &range, args, COUNT_OF(args)));
  if (groups == 1) return;
  scan(module, totals);
  ASSERT_OK(weft_launch(kernel_in(module, "add_totals"), NULL, &range, args, COUNT_OF(args)));
}

static void scans(void **state) {
  int32_t x[LENGTH], expected[LENGTH], sum = 0;
  for (int index = 0; index < LENGTH; index++) {
    x[index] = index * index % 23 - 7;
    expected[index] = sum += x[index];
  }

  weft_buffer *buffer = buffer_of(*state, WEFT_I32, LENGTH, x);
  scan(EXAMPLE("scan.cl"), buffer);
  ASSERT_ELEMENTS(buffer, expected, LENGTH, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(transposes), cmocka_unit_test(multiplies),
                                     cmocka_unit_test(counts_by_bin), cmocka_unit_test(scans)};
  return RUN_ON_DEVICES(tests);
}
