// Over 2^31 items, and over 2^31 bytes. The interpreter would take minutes, so it has the small ends alone.
#include "support/support.h"

static const int64_t two_to_31 = INT64_C(1) << 31;

static void ids_pass_32_bits(void **state) {
  weft_kernel *kernel =
      kernel_of("kernel void k(global long *out, long first) {\n"
                "  long at = get_global_id(0) - first;\n"
                "  if (at >= 0) out[at] = get_global_id(0) * 2 + ((int)get_global_id(0) < 0);\n"
                "}",
                NULL);
  int64_t first = two_to_31 - 2;
  size_t offset = device_is(*state, "check") ? (size_t)first - 100 : 0;
  weft_buffer *out = BUFFER(*state, int64_t, 0, 0, 0, 0, 0);
  weft_range range = {1, {(size_t)first + 4 - offset}, {0}, {offset}};
  ASSERT_OK(LAUNCH(kernel, range, weft_arg_buffer(out), weft_arg_int(first)));
  ASSERT_HOLDS(out, int64_t, 2 * first, 2 * first + 2, 2 * first + 5, 2 * first + 7, 0);
}

static void offsets_pass_32_bits(void **state) {
  size_t bytes = 2 * (size_t)two_to_31 + 64;
  if (weft_device_describe(*state)->max_buffer_bytes < bytes) bytes = (size_t)two_to_31 + 64;
  if (device_is(*state, "check") || weft_device_describe(*state)->max_buffer_bytes < bytes) {
    print_message("skipped: the device cannot hold, or shadow, a buffer this large\n");
    skip();
  }
  weft_kernel *kernel = kernel_of("kernel void k(global uchar *x, long first, int first_word) {\n"
                                  "  int i = get_global_id(0);\n"
                                  "  x[first + i] = i + 1;\n"
                                  "  ((global int *)x)[first_word - i] = 0x01010101 * i;\n"
                                  "}",
                                  NULL);
  weft_buffer *x = NULL;
  ASSERT_OK(
      weft_buffer_create_with(*state, WEFT_U8, 1, (int64_t[]){(int64_t)bytes}, NULL, WEFT_UNINITIALIZED, &x));
  size_t first = bytes - 40;
  ASSERT_OK(LAUNCH(kernel, range_1d(40, 0), weft_arg_buffer(x), weft_arg_uint(first),
                   weft_arg_uint(first / 4 - 1)));
  uint8_t found[200];
  ASSERT_OK(weft_buffer_read(x, bytes - sizeof found, sizeof found, found));
  for (int k = 0; k < 200; k++) assert_int_equal(found[k], k < 160 ? 39 - k / 4 : k - 159);

  ASSERT_FAILS(
      LAUNCH(kernel, range_1d(41, 0), weft_arg_buffer(x), weft_arg_uint(first), weft_arg_uint(first / 4 - 1)),
      WEFT_ERROR_FAULT, "by item 40");
  weft_buffer_release(x);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(ids_pass_32_bits),
                                     cmocka_unit_test(offsets_pass_32_bits)};
  return RUN_ON_DEVICES(tests);
}
