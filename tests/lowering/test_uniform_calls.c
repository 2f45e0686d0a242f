// Calls that are not inlined on `cpu`, with arguments that are the same for all items, in all calls or some.
#include "support/support.h"

enum { ITEMS = 75, ROUNDS = 30 };

// The functions are too large to inline as often as they are called.
static const char source[] =
    "#define TEN(s) s s s s s s s s s s\n"
    "#define THRICE(s) s s s\n"
    "#define ROUNDS(s) THRICE(TEN(s))\n"
    "constant uint steps[4] = {3, 5, 7, 11};\n"
    "uint mix(uint x, uint key) { ROUNDS(x = (x ^ x >> 7) * steps[key & 3] + key;) return x; }\n"
    "bool is_odd(uint x, bool flips) { ROUNDS(x = x * x + (x >> 3);) return (mix(x, 1) & 16) != 0 != flips; "
    "}\n"
    "uint checked(uint x, uint count) {\n"
    "  ROUNDS(x = x * x + (x >> 3);)\n"
    "  for (uint k = 0; k < count; k++) x += mix(count, k) + mix(x, 2);\n"
    "  return x / count;\n"
    "}\n"
    "kernel void k(global uint *out, uint n) {\n"
    "  uint i = get_global_id(0);\n"
    "  THRICE(out[i] += mix(n, n) + mix(i, n);\n"
    "         if (i % 3) out[i] += mix(n + 1, 2) + is_odd(n, n > 2);\n"
    "         out[i] += 2 * is_odd(i, n > 9) + checked(n, n) + checked(i, n - 1);)\n"
    "}\n";

static uint32_t mix(uint32_t x, uint32_t key) {
  static const uint32_t steps[] = {3, 5, 7, 11};
  for (int k = 0; k < ROUNDS; k++) x = (x ^ x >> 7) * steps[key & 3] + key;
  return x;
}

static uint32_t stir(uint32_t x) {
  for (int k = 0; k < ROUNDS; k++) x = x * x + (x >> 3);
  return x;
}

static uint32_t is_odd(uint32_t x, bool flips) { return ((mix(stir(x), 1) & 16) != 0) != flips; }

static uint32_t checked(uint32_t x, uint32_t count) {
  x = stir(x);
  for (uint32_t k = 0; k < count; k++) x += mix(count, k) + mix(x, 2);
  return x / count;
}

static void results_are_those_of_c(void **state) {
  (void)state;
  const uint32_t n = 4;
  uint32_t expected[ITEMS];
  for (uint32_t i = 0; i < ITEMS; i++) {
    uint32_t sum = mix(n, n) + mix(i, n) + (i % 3 ? mix(n + 1, 2) + is_odd(n, true) : 0);
    expected[i] = 3 * (sum + 2 * is_odd(i, false) + checked(n, n) + checked(i, n - 1));
  }
  weft_kernel *k = kernel_of(source, NULL);
  weft_buffer *out = buffer_of(device_named("cpu"), WEFT_U32, ITEMS, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_uint(n)));
  ASSERT_ELEMENTS(out, expected, ITEMS, 0);
  ASSERT_FAILS(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_uint(1)), WEFT_ERROR_FAULT,
               "zero");
}

static void uniform_arguments_stay_scalar(void **state) {
  (void)state;
  char *code = NULL;
  ASSERT_OK(weft_module_emit(module_of(source, NULL), "k", "c", NULL, &code));
  at_test_end(weft_free, code);
  ASSERT_CONTAINS(code, "(context *c, const i32 p0, const i32 p1, i32 *returned)");
  ASSERT_CONTAINS(code, "*running, const vi32 *p0, const i32 p1, vi32 *returned)");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(results_are_those_of_c),
                                     cmocka_unit_test(uniform_arguments_stay_scalar)};
  return RUN_ONCE(tests);
}
