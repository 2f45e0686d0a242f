// Buffers, and moving their contents.
#include "runtime/gate.h"

#include <string.h>

static void starts_as_zeros_or_data(void **state) {
  ASSERT_HOLDS(buffer_of(*state, WEFT_F64, 3, NULL), double, 0, 0, 0);
  int16_t data[] = {1, -2, 3};
  weft_buffer *x = buffer_of(*state, WEFT_I16, 3, data);
  data[0] = 9;
  ASSERT_HOLDS(x, int16_t, 1, -2, 3);
}

static void knows_its_layout(void **state) {
  weft_buffer *x = NULL;
  ASSERT_OK(weft_buffer_create_with(*state, WEFT_F32, 3, (int64_t[]){2, 3, 4}, NULL, WEFT_COLUMN_MAJOR, &x));
  const weft_buffer_info *info = weft_buffer_describe(x);
  assert_ptr_equal(info->device, *state);
  assert_int_equal(info->dtype, WEFT_F32);
  assert_int_equal(info->rank, 3);
  assert_memory_equal(info->shape, ((int64_t[]){2, 3, 4}), 3 * sizeof(int64_t));
  assert_int_equal(info->count, 24);
  assert_int_equal(info->bytes, 96);
  assert_int_equal(info->flags, WEFT_COLUMN_MAJOR);
  weft_buffer_release(x);

  ASSERT_OK(weft_buffer_create(*state, WEFT_I32, 0, NULL, &(int32_t){7}, &x));
  ASSERT_HOLDS(x, int32_t, 7);
  weft_buffer_release(x);
}

static void refuses_bad_shapes(void **state) {
  weft_buffer *x = NULL;
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_F32, 2, (int64_t[]){2, -1}, NULL, &x), WEFT_ERROR_ARGUMENT,
               "axis 1 is -1");
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_F32, -1, NULL, NULL, &x), WEFT_ERROR_ARGUMENT, "rank");
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_F32, 1, NULL, NULL, &x), WEFT_ERROR_ARGUMENT, "needs a shape");
  ASSERT_FAILS(weft_buffer_create(*state, (weft_dtype)99, 0, NULL, NULL, &x), WEFT_ERROR_ARGUMENT,
               "99 is not a dtype");
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_F32, 0, NULL, NULL, NULL), WEFT_ERROR_ARGUMENT,
               "`out` is NULL");
  ASSERT_FAILS(weft_buffer_create_with(*state, WEFT_F32, 0, NULL, NULL, 64, &x), WEFT_ERROR_ARGUMENT,
               "flags 0x40");
  ASSERT_FAILS(
      weft_buffer_create(*state, WEFT_U8, 2, (int64_t[]){INT64_C(1) << 32, INT64_C(1) << 32}, NULL, &x),
      WEFT_ERROR_MEMORY, "addressed");
  ASSERT_FAILS(weft_buffer_create(*state, WEFT_F64, 1, (int64_t[]){INT64_C(1) << 50}, NULL, &x),
               WEFT_ERROR_MEMORY, "a buffer of 9007199254740992 bytes");
  assert_null(x);
}

static void may_be_empty(void **state) {
  weft_buffer *x = buffer_of(*state, WEFT_F32, 0, NULL), *y = NULL;
  ASSERT_OK(weft_buffer_create(*state, WEFT_F32, 3, (int64_t[]){INT64_MAX, INT64_MAX, 0}, NULL, &y));
  assert_int_equal(weft_buffer_describe(y)->count, 0);
  ASSERT_OK(weft_buffer_write(x, 0, 0, NULL));
  ASSERT_OK(weft_enqueue_fill(NULL, x, 0, 0, weft_arg_int(1), NULL, NULL));
  ASSERT_OK(weft_enqueue_copy(NULL, y, 0, x, 0, 0, NULL, NULL));
  ASSERT_OK(weft_buffer_read(y, 0, 0, NULL));
  ASSERT_FAILS(weft_buffer_read(x, 0, 1, &(float){0}), WEFT_ERROR_ARGUMENT, "that has 0");
  weft_buffer_release(y);
}

static void moves_parts(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 0, 1, 2, 3, 4, 5), *y = buffer_of(*state, WEFT_I32, 4, NULL);
  ASSERT_OK(weft_buffer_write(x, 1, 2, (int32_t[]){10, 20}));
  ASSERT_OK(weft_enqueue_copy(NULL, y, 1, x, 2, 3, NULL, NULL));
  ASSERT_OK(weft_enqueue_copy(NULL, x, 4, x, 1, 2, NULL, NULL));
  ASSERT_HOLDS(y, int32_t, 0, 20, 3, 4);
  int32_t tail[3] = {0, 0, -1};
  ASSERT_OK(weft_buffer_read(x, 4, 2, tail));
  assert_memory_equal(tail, ((int32_t[]){10, 20, -1}), sizeof tail);

  ASSERT_FAILS(weft_buffer_read(x, 5, 2, tail), WEFT_ERROR_ARGUMENT,
               "cannot read 2 elements from element 5 of a buffer that has 6");
  ASSERT_FAILS(weft_buffer_write(x, SIZE_MAX, 2, tail), WEFT_ERROR_ARGUMENT, "cannot write");
  ASSERT_FAILS(weft_buffer_write(x, 2, SIZE_MAX, tail), WEFT_ERROR_ARGUMENT, "cannot write");
  ASSERT_FAILS(weft_buffer_read(x, 0, 1, NULL), WEFT_ERROR_ARGUMENT, "`to` is NULL");
  ASSERT_FAILS(weft_enqueue_copy(NULL, x, 1, x, 0, 2, NULL, NULL), WEFT_ERROR_ARGUMENT, "overlapping");
  ASSERT_FAILS(weft_enqueue_copy(NULL, x, 0, BUFFER(*state, float, 1), 0, 1, NULL, NULL), WEFT_ERROR_ARGUMENT,
               "of f32 to one of i32");
}

#define ASSERT_FILLS(device, type, arg, value)                                                               \
  do {                                                                                                       \
    weft_buffer *filled = buffer_of(device, DTYPE_OF(type), 7, NULL);                                        \
    ASSERT_OK(weft_enqueue_fill(NULL, filled, 1, 5, arg, NULL, NULL));                                       \
    ASSERT_HOLDS(filled, type, 0, value, value, value, value, value, 0);                                     \
  } while (0)

static void fills_each_width(void **state) {
  ASSERT_FILLS(*state, bool, weft_arg_int(1), true);
  ASSERT_FILLS(*state, int8_t, weft_arg_int(-3), -3);
  ASSERT_FILLS(*state, int16_t, weft_arg_bytes(&(int16_t){-300}, 2), -300);
  ASSERT_FILLS(*state, float, weft_arg_float(0.1), 0.1F);
  ASSERT_FILLS(*state, uint64_t, weft_arg_uint(UINT64_MAX - 1), UINT64_MAX - 1);
  ASSERT_FILLS(*state, double, weft_arg_int(1), 1);
  ASSERT_FAILS(weft_enqueue_fill(NULL, BUFFER(*state, uint8_t, 0), 0, 1, weft_arg_int(256), NULL, NULL),
               WEFT_ERROR_ARGUMENT, "the value to fill with is 256, which does not fit in u8 (0 to 255)");
}

static void copies_between_any_devices(void **state) {
  enum { COUNT = 1 << 20 };
  double *values = test_memory(COUNT, sizeof *values);
  for (int i = 0; i < COUNT; i++) values[i] = i;
  weft_buffer *from = buffer_of(*state, WEFT_F64, COUNT, values),
              *back = buffer_of(*state, WEFT_F64, COUNT, NULL);
  for (size_t i = 0; weft_device_list(i); i++) {
    weft_buffer *there = buffer_of(device_named(weft_device_list(i)->name), WEFT_F64, COUNT, NULL);
    ASSERT_OK(weft_enqueue_fill(NULL, back, 0, COUNT, weft_arg_int(-1), NULL, NULL));
    ASSERT_OK(weft_enqueue_copy(NULL, there, 0, from, 0, COUNT, NULL, NULL));
    ASSERT_OK(weft_enqueue_copy(NULL, back, 0, there, 0, COUNT, NULL, NULL));
    ASSERT_ELEMENTS(back, values, COUNT, 0);
  }
}

static void write_copies_its_source_at_once(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2), *before = buffer_of(*state, WEFT_I32, 2, NULL);
  gate *held = gate_close(NULL);
  ASSERT_OK(weft_enqueue_copy(NULL, before, 0, x, 0, 2, held->events, NULL));
  int32_t source[] = {3, 4};
  ASSERT_OK(weft_buffer_write(x, 0, 2, source));
  source[0] = source[1] = -1;
  assert_false(weft_buffer_is_ready(x));
  gate_open(held, WEFT_OK);
  ASSERT_HOLDS(before, int32_t, 1, 2);
  ASSERT_HOLDS(x, int32_t, 3, 4);
  assert_true(weft_buffer_is_ready(x));
}

static void count_release(void *count) { ++*(atomic_int *)count; }

static void copies_pinned_memory_asynchronously(void **state) {
  float *host = test_memory(4, sizeof *host);
  atomic_int releases = 0;
  weft_buffer *x = buffer_of(*state, WEFT_F32, 2, NULL), *wrapped = NULL;
  ASSERT_OK(weft_buffer_wrap(device_named("cpu"), WEFT_F32, 1, (int64_t[]){4}, host, 0, count_release,
                             &releases, &wrapped));
  ASSERT_OK(weft_buffer_pin(wrapped, *state));
  gate *held = gate_close(NULL);
  ASSERT_OK(weft_enqueue_copy(NULL, x, 0, wrapped, 0, 2, held->events, NULL));
  ASSERT_OK(weft_enqueue_copy(NULL, wrapped, 2, x, 0, 2, NULL, NULL));
  host[0] = 5, host[1] = 6;
  gate_open(held, WEFT_OK);
  ASSERT_OK(weft_buffer_wait(wrapped));
  assert_memory_equal(host, ((float[]){5, 6, 5, 6}), 4 * sizeof *host);
  assert_int_equal(releases, 0);
  weft_buffer_release(wrapped);
  assert_int_equal(releases, 1);
}

static void wraps_only_what_it_can(void **state) {
  const weft_device_info *info = weft_device_describe(*state);
  double memory[2] = {1, 2};
  weft_buffer *x = NULL;
  weft_status status =
      weft_buffer_wrap(*state, WEFT_F64, 1, (int64_t[]){2}, memory, WEFT_READ_ONLY, NULL, NULL, &x);
  if (strchr(info->name, ':')) {
    ASSERT_FAILS(status, WEFT_ERROR_UNSUPPORTED, "wrap it on `cpu`");
    return;
  }
  void *address = NULL;
  ASSERT_OK(weft_buffer_data(x, &address));
  assert_ptr_equal(address, memory);
  ASSERT_FAILS(weft_buffer_write(x, 0, 1, memory), WEFT_ERROR_ARGUMENT, "read-only");
  weft_buffer_release(x);
  ASSERT_FAILS(weft_buffer_wrap(*state, WEFT_F64, 0, NULL, (char *)memory + 1, 0, NULL, NULL, &x),
               WEFT_ERROR_ARGUMENT, "not aligned");
  ASSERT_FAILS(weft_buffer_wrap(*state, WEFT_F64, 0, NULL, NULL, 0, NULL, NULL, &x), WEFT_ERROR_ARGUMENT,
               "NULL");
}

static void unified_memory_has_an_address(void **state) {
  weft_buffer *x = NULL;
  weft_status status =
      weft_buffer_create_with(*state, WEFT_I32, 0, NULL, &(int32_t){3}, WEFT_UNIFIED | WEFT_READ_ONLY, &x);
  if (status != WEFT_OK) {
    assert_false(weft_device_describe(*state)->has_unified_memory);
    ASSERT_FAILS(status, WEFT_ERROR_UNSUPPORTED, "no unified memory");
    return;
  }
  void *address = NULL;
  ASSERT_OK(weft_buffer_data(x, &address));
  assert_int_equal((uintptr_t)address % 64, 0);
  assert_int_equal(*(int32_t *)address, 3);
  weft_buffer_release(x);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(starts_as_zeros_or_data),
      cmocka_unit_test(knows_its_layout),
      cmocka_unit_test(refuses_bad_shapes),
      cmocka_unit_test(may_be_empty),
      cmocka_unit_test(moves_parts),
      cmocka_unit_test(fills_each_width),
      cmocka_unit_test(copies_between_any_devices),
      cmocka_unit_test(write_copies_its_source_at_once),
      cmocka_unit_test(copies_pinned_memory_asynchronously),
      cmocka_unit_test(wraps_only_what_it_can),
      cmocka_unit_test(unified_memory_has_an_address),
  };
  return RUN_ON_DEVICES(tests);
}
