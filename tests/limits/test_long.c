// Long kernels take paths of their own through the compiler, and give the same results.
#include "limits/sources.h"

#include <stdlib.h>

enum { ITEMS = 100 };

static void run_and_compare(weft_device *device, const kernel_shape *shape, const int32_t expected[ITEMS]) {
  weft_buffer *out = buffer_of(device, WEFT_I32, ITEMS, NULL);
  weft_kernel *kernel = kernel_of(source_of(shape, shape->count), NULL);
  ASSERT_OK(LAUNCH(kernel, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_int(2)));
  ASSERT_ELEMENTS(out, expected, ITEMS, 0);
}

#define BEGIN "kernel void k(global int *out, int two) { int i = get_global_id(0), s = 0;\n"
#define END "out[i] = s; }"

// Its arms end in each way that they can, and some share labels.
static void long_switch(void **state) {
  static const kernel_shape shape = {.count = 11,
                                     .parts = {BEGIN "for (int turn = 0; turn < two; turn++) { switch (i) {",
                                               "case 8 * @: s += 3; break;\n"
                                               "case 8 * @ + 1: s += 5;\n"
                                               "case 8 * @ + 2: s += 7; break;\n"
                                               "case 8 * @ + 3: case 8 * @ + 4: s += @; break;\n"
                                               "case 8 * @ + 5: s++; continue;\n"
                                               "case 8 * @ + 6: out[i] = -@; return;\n"
                                               "case 8 * @ + 7: if (turn) goto done; s = 9; goto late;\n",
                                               "default: s = 1; late: s++; } s *= 2; } done:" END}};
  int32_t expected[ITEMS];
  for (int i = 0; i < ITEMS; i++) {
    const int32_t by_arm[] = {6 * 3, 6 * 12, 6 * 7, 6 * (i / 8), 6 * (i / 8), 2, -(i / 8), 20};
    expected[i] = i < 88 ? by_arm[i % 8] : 4;
  }
  run_and_compare(*state, &shape, expected);
}

static void long_table(void **state) {
  static const kernel_shape shape = {.count = 1500,
                                     .parts = {BEGIN "for (int turn = 0; turn < two; turn++) { short t[] = {",
                                               "-@.5, ",
                                               "}; s += t[15 * i]; t[15 * i] = 1; s += t[15 * i]; }" END}};
  int32_t expected[ITEMS];
  for (int i = 0; i < ITEMS; i++) expected[i] = 2 * (1 - 15 * i);
  run_and_compare(*state, &shape, expected);
}

// Their sets have several words, with gaps between them.
static void many_variables(void **state) {
  enum { COUNT = 70 };
  static const kernel_shape shape = {
      .count = COUNT,
      .parts = {BEGIN, "int v@ = @;", "for (int turn = 0; turn < i % 3; turn++) {",
                "int t@ = v? + 1; if (turn) v@ = t@;", "}", "s += v@ * $;", END}};
  int32_t expected[ITEMS] = {0};
  for (int i = 0; i < ITEMS; i++) {
    int v[COUNT];
    for (int k = 0; k < COUNT; k++) v[k] = k;
    for (int k = 0; i % 3 == 2 && k < COUNT; k++) v[k] = v[k * 7919 % COUNT] + 1;
    for (int k = 0; k < COUNT; k++) expected[i] += v[k] * (k + 1);
  }
  run_and_compare(*state, &shape, expected);
}

// A state machine: each state may jump to another, forward or back, or else runs on into the next.
static void tangled_gotos(void **state) {
  enum { STATES = 90, JUMPS = 20 };
  static const kernel_shape shape = {
      .count = STATES,
      .parts = {BEGIN "int left = 20;", "l@: s += @; if ((s + i) % 3 == 0 && left-- > 0) goto l?;\n", END}};
  int32_t expected[ITEMS] = {0};
  for (int i = 0; i < ITEMS; i++) {
    for (int at = 0, left = JUMPS; at < STATES;) {
      expected[i] += at;
      at = (expected[i] + i) % 3 == 0 && left-- > 0 ? at * 7919 % STATES : at + 1;
    }
  }
  run_and_compare(*state, &shape, expected);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(long_switch), cmocka_unit_test(long_table),
                                     cmocka_unit_test(many_variables), cmocka_unit_test(tangled_gotos)};
  // The passes are the same for every device.
  return getenv("WEFT_TEST_WIDE") ? RUN_ON_DEVICES(tests)
                                  : run_on_device(device_named("cpu"), tests, COUNT_OF(tests));
}
