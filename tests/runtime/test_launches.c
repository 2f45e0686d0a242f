// Arguments, ranges and groups.
#include "support/support.h"

#include <math.h>
#include <string.h>

static void converts_scalars(void **state) {
  weft_kernel *k = kernel_of(
      "kernel void k(global long *whole, global double *real, char a, ushort b, int c, uint d, ulong e, "
      "float f, double g) {\n"
      "  whole[0] = a; whole[1] = b; whole[2] = c; whole[3] = d; whole[4] = e; real[0] = f; real[1] = g;\n"
      "}",
      NULL);
  weft_buffer *whole = buffer_of(*state, WEFT_I64, 5, NULL), *real = buffer_of(*state, WEFT_F64, 2, NULL);
  weft_arg args[] = {weft_arg_buffer(whole),    weft_arg_buffer(real),   weft_arg_bytes(&(int8_t){-128}, 1),
                     weft_arg_float(65535),     weft_arg_int(INT32_MIN), weft_arg_uint(UINT32_MAX),
                     weft_arg_uint(UINT64_MAX), weft_arg_float(0.1),     weft_arg_int(-7)};
  ASSERT_OK(launch_and_wait(k, NULL, range_1d(1, 0), COUNT_OF(args), args));
  ASSERT_HOLDS(whole, int64_t, -128, 65535, INT32_MIN, UINT32_MAX, -1);
  ASSERT_HOLDS(real, double, 0.1F, -7);

  const struct {
    int at;
    weft_arg value;
    const char *message;
  } misfits[] = {
      {2, weft_arg_int(128),
       "k: argument `a` is 128, which does not fit in i8 (-128 to 127)\nin k(__global long *whole, "},
      {3, weft_arg_int(-1), "`b` is -1, which does not fit in u16"},
      {4, weft_arg_float(2.5), "`c` is 2.5, which is not a whole number"},
      {4, weft_arg_float(NAN), "not a whole number"},
      {4, weft_arg_uint(UINT64_MAX), "`c` is 18446744073709551615, which does not fit"},
      {4, weft_arg_bytes("ab", 2), "`c` has 2 bytes, but i32 has 4"},
      {6, weft_arg_float(0x1p64), "does not fit in u64"},
      {6, weft_arg_float(INFINITY), "does not fit in u64"},
      {7, weft_arg_float(1e39), "does not fit in f32"},
      {8, weft_arg_buffer(real), "`g` must be a number, not a buffer"},
      {8, (weft_arg){0}, "`g` must be a number, not an unset weft_arg"},
      {1, weft_arg_float(1), "`real` must be a buffer, not a number"},
      {1, weft_arg_buffer(whole), "`real` must be a buffer of f64, not of i64"},
      {1, weft_arg_buffer(NULL), "`real` is a NULL buffer"},
  };
  for (size_t i = 0; i < COUNT_OF(misfits); i++) {
    weft_arg wrong[COUNT_OF(args)];
    memcpy(wrong, args, sizeof args);
    wrong[misfits[i].at] = misfits[i].value;
    ASSERT_FAILS(launch_and_wait(k, NULL, range_1d(1, 0), COUNT_OF(args), wrong), WEFT_ERROR_ARGUMENT,
                 misfits[i].message);
  }
  ASSERT_FAILS(launch_and_wait(k, NULL, range_1d(1, 0), 8, args), WEFT_ERROR_ARGUMENT,
               "expected 9 arguments, not 8: `g` is missing");
}

static void takes_vectors_and_structs(void **state) {
  weft_kernel *k = kernel_of(
      "typedef struct { int n; float scale; } rule;\n"
      "kernel void k(global float4 *v, global const rule *rules, rule own, float2 shift, global const void "
      "*any) {\n"
      "  v[0] = v[0] * rules[1].scale * own.scale + (float4)(shift, own.n, *(global const short *)any);\n"
      "}",
      NULL);
  struct {
    int32_t n;
    float scale;
  } rules[] = {{0, 0}, {1, 2}}, own = {100, 5};
  weft_buffer *v = BUFFER(*state, float, 1, 2, 3, 4);
  weft_arg args[] = {weft_arg_buffer(v), weft_arg_buffer(buffer_of(*state, WEFT_U8, sizeof rules, rules)),
                     weft_arg_bytes(&own, sizeof own), weft_arg_bytes((float[]){0.5F, 0.25F}, 8),
                     weft_arg_buffer(BUFFER(*state, int16_t, -1))};
  ASSERT_OK(weft_launch(k, NULL, &(weft_range){.rank = 1, .size = {1}}, args, COUNT_OF(args)));
  own.n = 0;
  ASSERT_HOLDS(v, float, 10.5F, 20.25F, 130, 39);

  args[2] = weft_arg_bytes(&own, 4);
  ASSERT_FAILS(launch_and_wait(k, NULL, range_1d(1, 0), 5, args), WEFT_ERROR_ARGUMENT,
               "`own` has 4 bytes, but");
  args[1] = weft_arg_buffer(v);
  ASSERT_FAILS(launch_and_wait(k, NULL, range_1d(1, 0), 5, args), WEFT_ERROR_ARGUMENT,
               "`rules` must be a buffer of u8");
  args[0] = weft_arg_buffer(BUFFER(*state, float, 1, 2, 3, 4, 5));
  ASSERT_FAILS(launch_and_wait(k, NULL, range_1d(1, 0), 5, args), WEFT_ERROR_ARGUMENT,
               "`v` has 20 bytes, which is not a whole number of its 16-byte");
}

static const char *const twice_source = "kernel void k(global int *a, global int *b, global int *seen) {\n"
                                        "  size_t i = get_global_id(0);\n"
                                        "  a[i] = 1; b[i] = 2; seen[i] = a[i];\n"
                                        "}";

static void one_buffer_may_be_passed_twice(void **state) {
  weft_kernel *k = kernel_of(twice_source, NULL);
  weft_arg a = weft_arg_buffer(BUFFER(*state, int32_t, 0, 0)),
           b = weft_arg_buffer(BUFFER(*state, int32_t, 0, 0));
  weft_buffer *seen = BUFFER(*state, int32_t, 0, 0);
  ASSERT_OK(LAUNCH(k, range_1d(2, 0), a, b, weft_arg_buffer(seen)));
  ASSERT_HOLDS(seen, int32_t, 1, 1);
  ASSERT_OK(LAUNCH(k, range_1d(2, 0), a, a, weft_arg_buffer(seen)));
  ASSERT_HOLDS(seen, int32_t, 2, 2);
}

static void buffers_must_suit_the_launch(void **state) {
  weft_kernel *k = kernel_of(twice_source, NULL);
  weft_device *other = device_named(device_is(*state, "cpu") ? "check" : "cpu");
  weft_arg here = weft_arg_buffer(BUFFER(*state, int32_t, 0)),
           there = weft_arg_buffer(BUFFER(other, int32_t, 0));
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), here, there, here), WEFT_ERROR_ARGUMENT, "`b` is a buffer on `c");
  ASSERT_FAILS(launch_and_wait(k, other, range_1d(1, 0), 3, (weft_arg[]){here, here, here}),
               WEFT_ERROR_ARGUMENT, "but the launch is on `c");
  weft_buffer *fixed = NULL;
  ASSERT_OK(weft_buffer_create_with(*state, WEFT_I32, 0, NULL, NULL, WEFT_READ_ONLY, &fixed));
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), here, weft_arg_buffer(fixed), here), WEFT_ERROR_ARGUMENT,
               "`b` is a read-only buffer");
  weft_buffer_release(fixed);
}

static const char *const count_source =
    "kernel void k(global long *ids) {\n"
    "  size_t at = 0;\n"
    "  for (int axis = 2; axis >= 0; axis--)\n"
    "    at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);\n"
    "  ids[at] += get_global_id(0) + 1000 * get_global_id(1) + 1000000 * get_global_id(2) + get_work_dim();\n"
    "}";

static void each_item_runs_once(void **state) {
  weft_kernel *k = kernel_of(count_source, NULL);
  const weft_range ranges[] = {
      {1, {1, 9, 9}, {0, 9, 9}, {0, 9, 9}},
      {1, {10007}, {0}, {0}},
      {1, {100}, {64}, {0}},
      {2, {33, 17}, {8}, {0}},
      {2, {3, 100}, {0}, {0}},
      {3, {17, 5, 3}, {0}, {7, 8, 9}},
      {3, {1, 2, 70}, {0}, {0}},
      {1, {40}, {0}, {(size_t)INT32_MAX - 20}},
      {2, {0, 5}, {0}, {0}},
  };
  for (const weft_range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
    size_t size[3] = {1, 1, 1}, offset[3] = {0};
    for (int axis = 0; axis < range->rank; axis++)
      size[axis] = range->size[axis], offset[axis] = range->offset[axis];
    size_t count = size[0] * size[1] * size[2];
    int64_t *expected = test_memory(count + 1, sizeof *expected);
    for (size_t i = 0; i < count; i++)
      expected[i] = (int64_t)(offset[0] + i % size[0] + 1000 * (offset[1] + i / size[0] % size[1]) +
                              1000000 * (offset[2] + i / size[0] / size[1])) +
                    range->rank;
    weft_buffer *ids = buffer_of(*state, WEFT_I64, count + 1, NULL);
    ASSERT_OK(LAUNCH(k, *range, weft_arg_buffer(ids)));
    ASSERT_ELEMENTS(ids, expected, count + 1, 0);
  }
}

static void refuses_bad_ranges(void **state) {
  weft_kernel *k = kernel_of(count_source, NULL);
  weft_arg ids = weft_arg_buffer(BUFFER(*state, int64_t, 0));
  size_t most = weft_device_describe(*state)->max_group_items;
  ASSERT_FAILS(LAUNCH(k, ((weft_range){.rank = 0}), ids), WEFT_ERROR_ARGUMENT, "1, 2 or 3, not 0");
  ASSERT_FAILS(LAUNCH(k, ((weft_range){.rank = 4}), ids), WEFT_ERROR_ARGUMENT, "1, 2 or 3, not 4");
  ASSERT_FAILS(LAUNCH(k, range_1d((size_t)-1, 0), ids), WEFT_ERROR_ARGUMENT, "2^62");
  ASSERT_FAILS(LAUNCH(k, range_2d((size_t)1 << 32, (size_t)1 << 32, 0, 0), ids), WEFT_ERROR_ARGUMENT, "2^62");
  ASSERT_FAILS(LAUNCH(k, ((weft_range){1, {2}, {0}, {SIZE_MAX}}), ids), WEFT_ERROR_ARGUMENT, "2^62");
  ASSERT_FAILS(LAUNCH(k, range_2d(4, 4, 0, 2), ids), WEFT_ERROR_ARGUMENT, "the group 0x2 has a size of 0");
  ASSERT_FAILS(LAUNCH(k, range_1d(4, most + 1), ids), WEFT_ERROR_UNSUPPORTED, "too large");
  ASSERT_FAILS(LAUNCH(k, range_2d(4, 4, most / 2, 4), ids), WEFT_ERROR_UNSUPPORTED, "too large");
  ASSERT_FAILS(weft_launch(k, NULL, NULL, &ids, 1), WEFT_ERROR_ARGUMENT, "the range to launch is NULL");
}

static void chosen_groups_divide_the_range(void **state) {
  weft_kernel *k =
      kernel_of("kernel void k(global int *out) {\n"
                "  if (get_global_id(0) + get_global_id(1)) return;\n"
                "  out[0] = get_local_size(0); out[1] = get_local_size(1); out[2] = get_num_groups(0);\n"
                "}",
                NULL);
  weft_buffer *out = buffer_of(*state, WEFT_I32, 3, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(1000, 0), weft_arg_buffer(out)));
  ASSERT_HOLDS(out, int32_t, 250, 1, 4);
  ASSERT_OK(LAUNCH(k, range_1d(1009, 0), weft_arg_buffer(out)));
  ASSERT_HOLDS(out, int32_t, 1, 1, 1009);
  ASSERT_OK(LAUNCH(k, range_2d(20, 30, 0, 0), weft_arg_buffer(out)));
  ASSERT_HOLDS(out, int32_t, 20, 10, 1);
  ASSERT_OK(LAUNCH(k, range_1d(100, 32), weft_arg_buffer(out)));
  ASSERT_HOLDS(out, int32_t, 32, 1, 4);
}

#define GROUP_SUM_SOURCE(attribute)                                                                          \
  "kernel " attribute " void k(global int *sums, local int *a, local int *b) {\n"                            \
  "  a[get_local_id(0)] = get_global_id(0); b[get_local_id(0)] = 100;\n"                                     \
  "  barrier(CLK_LOCAL_MEM_FENCE);\n"                                                                        \
  "  if (get_local_id(0) == 0)\n"                                                                            \
  "    for (int i = 0; i < get_local_size(0); i++) sums[get_group_id(0)] += a[i] + b[i];\n"                  \
  "}"

static void cooperation_needs_whole_groups(void **state) {
  weft_kernel *k = kernel_of(GROUP_SUM_SOURCE(""), NULL);
  weft_buffer *sums = buffer_of(*state, WEFT_I32, 2, NULL);
  weft_arg out = weft_arg_buffer(sums), four = weft_arg_local(16);
  size_t most = weft_device_describe(*state)->local_bytes;
  ASSERT_FAILS(LAUNCH(k, range_1d(8, 0), out, four, four), WEFT_ERROR_ARGUMENT,
               "its group size must be stated");
  ASSERT_FAILS(LAUNCH(k, range_1d(6, 4), out, four, four), WEFT_ERROR_ARGUMENT,
               "the group 4 does not divide the range 6");
  ASSERT_FAILS(LAUNCH(k, range_1d(8, 4), out, four, weft_arg_int(16)), WEFT_ERROR_ARGUMENT,
               "`b` must be local memory");
  ASSERT_FAILS(LAUNCH(k, range_1d(8, 4), out, four, weft_arg_local(SIZE_MAX)), WEFT_ERROR_UNSUPPORTED,
               "local memory");
  ASSERT_FAILS(LAUNCH(k, range_1d(8, 4), out, four, weft_arg_local(most)), WEFT_ERROR_UNSUPPORTED,
               "a group needs");
  ASSERT_OK(LAUNCH(k, range_1d(8, 4), out, four, four));
  ASSERT_HOLDS(sums, int32_t, 406, 422);
}

static void required_and_ragged_groups(void **state) {
  weft_kernel *k = kernel_of(GROUP_SUM_SOURCE("__attribute__((reqd_work_group_size(4, 1, 1)))"), "--ragged");
  weft_buffer *sums = buffer_of(*state, WEFT_I32, 2, NULL);
  weft_arg out = weft_arg_buffer(sums), four = weft_arg_local(16);
  ASSERT_FAILS(LAUNCH(k, range_1d(8, 2), out, four, four), WEFT_ERROR_ARGUMENT,
               "the group is 2, but the kernel requires 4");
  ASSERT_OK(LAUNCH(k, range_1d(6, 0), out, four, four));
  ASSERT_HOLDS(sums, int32_t, 406, 209);
}

static void preparing_runs_nothing(void **state) {
  weft_kernel *k = kernel_of(count_source, NULL);
  weft_buffer *ids = BUFFER(*state, int64_t, 0);
  weft_range range = range_1d(1, 0);
  ASSERT_OK(weft_prepare(k, NULL, &range, (weft_arg[]){weft_arg_buffer(ids)}, 1));
  ASSERT_FAILS(weft_prepare(k, NULL, &range, NULL, 0), WEFT_ERROR_ARGUMENT, "`ids` is missing");
  ASSERT_HOLDS(ids, int64_t, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(converts_scalars),
      cmocka_unit_test(takes_vectors_and_structs),
      cmocka_unit_test(one_buffer_may_be_passed_twice),
      cmocka_unit_test(buffers_must_suit_the_launch),
      cmocka_unit_test(each_item_runs_once),
      cmocka_unit_test(refuses_bad_ranges),
      cmocka_unit_test(chosen_groups_divide_the_range),
      cmocka_unit_test(cooperation_needs_whole_groups),
      cmocka_unit_test(required_and_ragged_groups),
      cmocka_unit_test(preparing_runs_nothing),
  };
  return RUN_ON_DEVICES(tests);
}
