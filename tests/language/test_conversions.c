// Conversions between numbers, where processors and compilers differ most. The oracle is C, a number at a
// time.
#include "support/support.h"

#include "base/process.h"

#include <math.h>

// Through a double, the first of these would land between two floats, and be rounded the wrong way.
static const int64_t integers[] = {0x4000004000000001,
                                   -0x4000004000000001,
                                   0x400000bfffffffff,
                                   INT64_MIN + 0x8000000001,
                                   INT64_MIN,
                                   INT64_MAX,
                                   0x20000000000001,
                                   0x1000001,
                                   0x80000000,
                                   0x7fffffff,
                                   0,
                                   -1};
static const double reals[] = {0,           -0.75,         1.5,          -2.5,   0x1p31,        0x1p31 - 0.5,
                               -0x1p31 - 1, 0x1p32,        0x1p32 - 0.5, 0x1p63, 0x1p63 - 1024, -0x1p63,
                               0x1p64,      0x1p64 - 2048, 1e30,         -1e30,  NAN,           -NAN,
                               INFINITY,    -INFINITY};
// Whole gangs of any width, and part of another.
enum { ITEMS = 131 };

static void from_integers(void **state) {
  int64_t in[ITEMS];
  float singles[4][ITEMS];
  double doubles[4][ITEMS];
  for (size_t i = 0; i < ITEMS; i++) {
    volatile int64_t x = in[i] = integers[i % COUNT_OF(integers)];
    singles[0][i] = (float)x, doubles[0][i] = (double)x;
    singles[1][i] = (float)(uint64_t)x, doubles[1][i] = (double)(uint64_t)x;
    singles[2][i] = (float)(int32_t)x, doubles[2][i] = (int32_t)x;
    singles[3][i] = (float)(uint32_t)x, doubles[3][i] = (uint32_t)x;
  }
  weft_kernel *k =
      kernel_of("kernel void k(global const long *in, global float *s, global double *d) {\n"
                "  int i = get_global_id(0), n = get_global_size(0);\n"
                "  long x = in[i];\n"
                "  s[i] = x, s[n + i] = (ulong)x, s[2 * n + i] = (int)x, s[3 * n + i] = (uint)x;\n"
                "  d[i] = x, d[n + i] = (ulong)x, d[2 * n + i] = (int)x, d[3 * n + i] = (uint)x;\n"
                "}",
                NULL);
  const size_t count = sizeof singles / sizeof(float);
  weft_buffer *s = buffer_of(*state, WEFT_F32, count, NULL), *d = buffer_of(*state, WEFT_F64, count, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(buffer_of(*state, WEFT_I64, ITEMS, in)),
                   weft_arg_buffer(s), weft_arg_buffer(d)));
  assert_memory_equal(contents_of(s), singles, sizeof singles);
  assert_memory_equal(contents_of(d), doubles, sizeof doubles);
}

static uint64_t saturated(double x, int64_t least, uint64_t most) {
  if (isnan(x)) return 0;
  if (x <= (double)least) return (uint64_t)least;
  if (x >= (double)most) return most;
  return x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
}

static void to_integers(void **state) {
  double in[ITEMS];
  uint64_t expected[ITEMS][2][4];
  for (size_t i = 0; i < ITEMS; i++) {
    in[i] = reals[i % COUNT_OF(reals)];
    for (int is_single = 0; is_single < 2; is_single++) {
      double x = is_single ? (float)in[i] : in[i];
      uint64_t *row = expected[i][is_single];
      row[0] = saturated(x, INT64_MIN, INT64_MAX), row[1] = saturated(x, 0, UINT64_MAX);
      row[2] = saturated(x, INT32_MIN, INT32_MAX), row[3] = saturated(x, 0, UINT32_MAX);
    }
  }
  weft_kernel *k = kernel_of("#define ALL(x) (ulong4)((long)x, (ulong)x, (int)x, (uint)x)\n"
                             "kernel void k(global const double *in, global ulong4 *out) {\n"
                             "  int i = get_global_id(0);\n"
                             "  out[2 * i] = ALL(in[i]), out[2 * i + 1] = ALL((float)in[i]);\n"
                             "}",
                             NULL);
  weft_buffer *out = buffer_of(*state, WEFT_U64, sizeof expected / sizeof(uint64_t), NULL);
  ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(buffer_of(*state, WEFT_F64, ITEMS, in)),
                   weft_arg_buffer(out)));
  assert_memory_equal(contents_of(out), expected, sizeof expected);
}

static void with_clang(void **state) {
  if (!device_is(*state, "cpu")) return;
  arena pool = {0};
  bool has_clang = process_find(&pool, "clang");
  arena_free(&pool);
  if (!has_clang) {
    print_message("There is no Clang.\n");
    skip();
  }
  test_variable("WEFT_CC", "clang");
  from_integers(state);
  to_integers(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(from_integers), cmocka_unit_test(to_integers),
                                     cmocka_unit_test(with_clang)};
  return RUN_ON_DEVICES(tests);
}
