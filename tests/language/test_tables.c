// The exact built-in functions on awkward numbers: against a real driver (see table.cl), and against C.
#include "language/sources.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 200 };

static const int64_t integers[] = {0,
                                   1,
                                   -1,
                                   2,
                                   -3,
                                   7,
                                   127,
                                   128,
                                   -129,
                                   255,
                                   32767,
                                   -32768,
                                   65535,
                                   16777217,
                                   -16777219,
                                   INT32_MAX,
                                   INT32_MIN,
                                   UINT32_MAX,
                                   0x20000000000001,
                                   0x123456789abcdef1,
                                   -0x7edcba9876543211,
                                   INT64_MAX,
                                   INT64_MIN};
static const double reals[] = {0.0,
                               -0.0,
                               1,
                               -1,
                               0.5,
                               -0.5,
                               1.5,
                               2.5,
                               -2.5,
                               0.1,
                               -0.1,
                               0.49999999999999994,
                               127.5,
                               -128.5,
                               255.5,
                               1.00048828125,
                               2049.001,
                               65504,
                               65519.9,
                               -65520,
                               6e-8,
                               -2.98e-8,
                               6.1e-5,
                               2147483647.5,
                               -2147483649.0,
                               4294967295.5,
                               0x1p63,
                               -0x1p63,
                               0x1p64,
                               1e-40,
                               -1e-310,
                               FLT_MAX,
                               1e300,
                               -DBL_MAX,
                               INFINITY,
                               -INFINITY,
                               NAN};

// Every pair of the eight-byte values, each with a third.
static void *triples(const void *values, size_t count) {
  char *out = test_memory(3 * count * count, 8);
  for (size_t k = 0; k < count * count; k++) {
    size_t picks[] = {k % count, k / count, (k + 3 * (k / count)) % count};
    for (size_t n = 0; n < 3; n++) memcpy(out + 8 * (3 * k + n), (const char *)values + 8 * picks[n], 8);
  }
  return out;
}

static const uint64_t *run_table(weft_device *device, const char *file, weft_dtype dtype, const void *in,
                                 size_t items, int32_t *lines) {
  size_t cells = ROWS * items;
  weft_buffer *out = buffer_of(device, WEFT_U64, cells, NULL),
              *noted = buffer_of(device, WEFT_I32, cells, NULL);
  ASSERT_OK(LAUNCH(language_kernel(including(file)), range_1d(items, 0), weft_arg_buffer(out),
                   weft_arg_buffer(noted), weft_arg_buffer(buffer_of(device, dtype, 3 * items, in))));
  ASSERT_OK(weft_buffer_read(noted, 0, cells, lines));
  return contents_of(out);
}

// The interpreter must match the peer. Other devices must match the interpreter, and so need no OpenCL.
static void compare_with_oracle(weft_device *device, const char *file, weft_dtype dtype, const void *values,
                                size_t count) {
  size_t items = count * count, cells = ROWS * items;
  void *in = triples(values, count);
  uint64_t *expected = test_memory(cells, sizeof *expected);
  int32_t *lines = test_memory(cells, sizeof *lines);
  peer_arg args[] = {
      {PEER_BUFFER, expected, 8 * cells}, {PEER_BUFFER, lines, 4 * cells}, {PEER_BUFFER, in, 24 * items}};
  if (device_is(device, "check"))
    run_on_peer(including(file), range_1d(items, count), args, COUNT_OF(args));
  else
    memcpy(expected, run_table(device_named("check"), file, dtype, in, items, lines), 8 * cells);
  assert_int_not_equal(lines[0], 0);

  const uint64_t *actual = run_table(device, file, dtype, in, items, lines);
  for (size_t k = 0; k < cells; k++)
    if (actual[k] != expected[k])
      fail_msg("%s:%d: row %zu, on values %zu and %zu, is %#" PRIx64 ", not %#" PRIx64, file, lines[k],
               k / items, k % count, k % items / count, actual[k], expected[k]);
}

static void integer_functions(void **state) {
  compare_with_oracle(*state, "tables/integers.cl", WEFT_I64, integers, COUNT_OF(integers));
}

static void real_functions(void **state) {
  compare_with_oracle(*state, "tables/reals.cl", WEFT_F64, reals, COUNT_OF(reals));
}

static double saturated(double whole, double lowest, double highest) {
  return isnan(whole) ? 0 : fmin(fmax(whole, lowest), highest);
}

enum { CONVERSIONS = 10 };

// Volatile keeps each conversion under the rounding mode.
static void convert_in_c(int mode, volatile double real, volatile int64_t integer, volatile double *out) {
  assert_int_equal(fesetround(mode), 0);
  volatile float singles[] = {(float)real, (float)integer, (float)(uint64_t)integer, (float)(int32_t)integer};
  for (size_t k = 0; k < COUNT_OF(singles); k++) out[k] = singles[k];
  out[4] = (double)integer;
  out[5] = (double)(uint64_t)integer;
  assert_int_equal(fesetround(FE_TONEAREST), 0);

  double whole = mode == FE_TONEAREST    ? rint(real)
                 : mode == FE_TOWARDZERO ? trunc(real)
                 : mode == FE_UPWARD     ? ceil(real)
                                         : floor(real);
  out[6] = saturated(whole, INT8_MIN, INT8_MAX);
  out[7] = saturated(whole, 0, UINT16_MAX);
  out[8] = saturated(whole, INT32_MIN, INT32_MAX);
  out[9] = saturated(whole, 0, 0x1p64);
}

static void rounded_conversions(void **state) {
  static const char source[] =
      "#define ALL(R) *out++ = convert_float##R(x); *out++ = convert_float##R(n); \\\n"
      "  *out++ = convert_float##R((ulong)n); *out++ = convert_float2##R((int2)n).y; \\\n"
      "  *out++ = convert_double##R(n); *out++ = convert_double##R((ulong)n); \\\n"
      "  *out++ = convert_char_sat##R(x); *out++ = convert_ushort3_sat##R((double3)x).z; \\\n"
      "  *out++ = convert_int_sat##R(x); *out++ = convert_ulong_sat##R(x);\n"
      "kernel void k(global double *out, global double *reals, global long *integers, int count) {\n"
      "  int i = get_global_id(0);\n"
      "  double x = reals[i];\n"
      "  long n = integers[i % count];\n"
      "  out += 40 * i;\n"
      "  ALL(_rte) ALL(_rtz) ALL(_rtp) ALL(_rtn)\n"
      "}";
  static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  double expected[COUNT_OF(reals) * COUNT_OF(modes) * CONVERSIONS];
  for (size_t k = 0; k < COUNT_OF(reals) * COUNT_OF(modes); k++)
    convert_in_c(modes[k % 4], reals[k / 4], integers[k / 4 % COUNT_OF(integers)],
                 expected + k * CONVERSIONS);

  weft_buffer *out = buffer_of(*state, WEFT_F64, COUNT_OF(expected), NULL);
  ASSERT_OK(LAUNCH(kernel_of(source, NULL), range_1d(COUNT_OF(reals), 0), weft_arg_buffer(out),
                   weft_arg_buffer(buffer_of(*state, WEFT_F64, COUNT_OF(reals), reals)),
                   weft_arg_buffer(buffer_of(*state, WEFT_I64, COUNT_OF(integers), integers)),
                   weft_arg_int(COUNT_OF(integers))));
  ASSERT_ELEMENTS(out, expected, COUNT_OF(expected), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(integer_functions), cmocka_unit_test(real_functions),
                                     cmocka_unit_test(rounded_conversions)};
  // These kernels take half a minute to compile for each other device, so those run only when they are named.
  if (getenv("WEFT_TEST_DEVICES")) return RUN_ON_DEVICES(tests);
  weft_device *device = NULL;
  if (weft_device_open("check", &device) != WEFT_OK) return 1;
  int failures = run_on_device(device, tests, COUNT_OF(tests));
  weft_device_release(device);
  return failures;
}
