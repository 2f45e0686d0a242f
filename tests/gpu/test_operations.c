// The kernels of operations.cl, against plain C. These also run under Oclgrind.
#include "gpu/sources.h"

#include <math.h>

static weft_kernel *operation(const char *name) {
  return kernel_in(module_of(source_at("tests/gpu/operations.cl"), NULL), name);
}

static void saturated(double x, int64_t out[4]) {
  if (isnan(x)) x = 0;
  out[0] = (int64_t)fmin(fmax(x, INT32_MIN), INT32_MAX);
  out[1] = (int64_t)fmin(fmax(x, 0), UINT32_MAX);
  out[2] = x >= 0x1p63 ? INT64_MAX : (int64_t)fmax(x, -0x1p63);
  out[3] = (int64_t)(x >= 0x1p64 ? UINT64_MAX : (uint64_t)fmax(x, 0));
}

static void conversions_saturate(void **state) {
  const double x[] = {NAN,    INFINITY,     -INFINITY, -0.9,        -1,     2.9,
                      0x1p31, 0x1p31 - 0.5, -0x1p31,   -0x1p31 - 1, 0x1p32, 0x1p32 - 1,
                      0x1p63, -0x1p63,      0x1.8p63,  0x1p64,      -1e30};
  int64_t expected[8 * COUNT_OF(x)];
  for (size_t i = 0; i < COUNT_OF(x); i++) {
    saturated(x[i], &expected[8 * i]);
    saturated((float)x[i], &expected[8 * i + 4]);
  }
  weft_buffer *out = buffer_of(*state, WEFT_I64, COUNT_OF(expected), NULL);
  ASSERT_OK(LAUNCH(operation("saturate"), range_1d(COUNT_OF(x), 0), weft_arg_buffer(out),
                   weft_arg_buffer(buffer_of(*state, WEFT_F64, COUNT_OF(x), x))));
  ASSERT_ELEMENTS(out, expected, COUNT_OF(expected), 0);
}

static void arithmetic_is_rounded_at_each_step(void **state) {
  enum { N = 200 };
  float x[N + 1];
  float expected[4 * N];
  double expected_wide[N];
  for (int i = 0; i <= N; i++) x[i] = 1 + sinf((float)i) / 3;
  for (int i = 0; i < N; i++) {
    volatile float product = x[i] * x[i + 1];
    volatile double wide_product = (double)x[i] / 3 * x[i + 1];
    expected[4 * i] = product - x[i];
    expected[4 * i + 1] = x[i] / x[i + 1];
    expected[4 * i + 2] = sqrtf(x[i]);
    expected[4 * i + 3] = x[i] * 0x1p-130F;
    expected_wide[i] = wide_product - x[i];
  }
  weft_buffer *out = buffer_of(*state, WEFT_F32, 4 * N, NULL);
  weft_buffer *wide = buffer_of(*state, WEFT_F64, N, NULL);
  ASSERT_OK(LAUNCH(operation("round_once"), range_1d(N, 0), weft_arg_buffer(out), weft_arg_buffer(wide),
                   weft_arg_buffer(buffer_of(*state, WEFT_F32, N + 1, x))));
  ASSERT_ELEMENTS(out, expected, 4 * N, 0);
  ASSERT_ELEMENTS(wide, expected_wide, N, 0);
}

static void one_memory_may_be_seen_as_several_types(void **state) {
  weft_buffer *out = BUFFER(*state, float, 0, 0);
  ASSERT_OK(LAUNCH(operation("pun"), range_1d(1, 0), weft_arg_buffer(BUFFER(*state, uint64_t, 0)),
                   weft_arg_buffer(out), weft_arg_int(0)));
  ASSERT_HOLDS(out, float, 3, 4);
}

static void atomics_of_every_width_lose_nothing(void **state) {
  enum { N = 256 };
  int64_t flipped = 0;
  for (int i = 0; i < N; i++) flipped ^= (int64_t)1 << i % 43;
  weft_buffer *f = BUFFER(*state, float, 0, 0, -1000, 0);
  weft_buffer *d = BUFFER(*state, double, 0, NAN);
  weft_buffer *l = BUFFER(*state, int64_t, 0, 0, 5, 0);
  weft_buffer *u = BUFFER(*state, uint32_t, 5, 0);
  ASSERT_OK(LAUNCH(operation("contend"), range_1d(N, 64), weft_arg_buffer(f), weft_arg_buffer(d),
                   weft_arg_buffer(l), weft_arg_buffer(u)));
  ASSERT_HOLDS(f, float, N * 0x1p-149F, N / 2.0F, N - 501, N * 0x1p-149F);
  ASSERT_HOLDS(d, double, N / 4.0, 8 - N);
  ASSERT_HOLDS(l, int64_t, (int64_t)(N * (N - 1) / 2) << 32, -((int64_t)(N - 1) << 33), -1, flipped);
  ASSERT_HOLDS(u, uint32_t, UINT32_MAX, 9);
}

static void every_kind_of_memory_is_reached(void **state) {
  struct {
    int8_t tag;
    _Alignas(16) float weights[4];
    int16_t picks[3];
  } recipe = {-2, {0.5F, 1, 1.5F, 2}, {6, 0, 4}};
  uint8_t bytes[64];
  for (int i = 0; i < 64; i++) bytes[i] = (uint8_t)(4 * i);
  weft_kernel *gather = operation("gather");
  weft_buffer *out = buffer_of(*state, WEFT_F32, 4, NULL);
  weft_arg in = weft_arg_buffer(buffer_of(*state, WEFT_U8, 64, bytes));
  ASSERT_OK(LAUNCH(gather, range_1d(4, 4), weft_arg_buffer(out), weft_arg_bytes(&recipe, sizeof recipe),
                   weft_arg_local(64), weft_arg_local(16), in));
  ASSERT_HOLDS(out, float, 248 - 2 + 119, 184 - 3 + 105, 120 - 4 + 116, 56 - 1 + 124);
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "item 2 has 232.0\n");

  recipe.picks[1] = 7;
  ASSERT_FAILS(LAUNCH(gather, range_1d(4, 4), weft_arg_buffer(out), weft_arg_bytes(&recipe, sizeof recipe),
                      weft_arg_local(64), weft_arg_local(16), in),
               WEFT_ERROR_FAULT, "`primes` at element 7 (it has 7), by item 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(conversions_saturate),
                                     cmocka_unit_test(arithmetic_is_rounded_at_each_step),
                                     cmocka_unit_test(one_memory_may_be_seen_as_several_types),
                                     cmocka_unit_test(atomics_of_every_width_lose_nothing),
                                     cmocka_unit_test(every_kind_of_memory_is_reached)};
  return RUN_ON_DEVICES(tests);
}
