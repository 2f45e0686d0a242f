// What no real library would hand over, and who deletes a tensor, when and where. exchange.py tests the rest,
// and with it the structs' layout.
#include "base/clock.h"
#include "runtime/dlpack.h"
#include "runtime/gate.h"
#include "runtime/host.h"
#include "xla/programs.h"

typedef struct {
  struct DLManagedTensorVersioned managed;
  int64_t shape[2], strides[2];
  float values[8];
  atomic_int deletions;
  atomic_bool was_on_a_worker;
} source;

static void count_deletion(struct DLManagedTensorVersioned *managed) {
  source *it = managed->owner;
  it->deletions++;
  it->was_on_a_worker = !host_owns_thread();
}

// 2 by 3.
static source *new_source(void) {
  source *it = test_memory(1, sizeof *it);
  *it = (source){.shape = {2, 3}, .strides = {3, 1}, .values = {0, 1, 2, 3, 4, 5, 6, 7}};
  dlpack_tensor tensor = {.base = it->values,
                          .device_kind = DLPACK_CPU,
                          .rank = 2,
                          .type = {DLPACK_FLOAT, 32, 1},
                          .shape = it->shape,
                          .strides = it->strides};
  it->managed = (struct DLManagedTensorVersioned){
      .major = 1, .minor = 9, .owner = it, .deleter = count_deletion, .tensor = tensor};
  return it;
}

static weft_buffer *import(source *it) {
  weft_buffer *buffer = NULL;
  ASSERT_OK(weft_buffer_from_dlpack(&it->managed, NULL, &buffer));
  return buffer;
}

static void takes_an_offset_no_strides_and_no_deleter(void **state) {
  (void)state;
  source *it = new_source();
  it->managed.tensor.offset = 2 * sizeof(float);
  it->managed.tensor.strides = NULL;
  it->managed.tensor.device_kind = DLPACK_CUDA_PINNED;
  it->managed.deleter = NULL;
  ASSERT_HOLDS(released_later(import(it)), float, 2, 3, 4, 5, 6, 7);
}

static void ignores_strides_that_mean_nothing(void **state) {
  (void)state;
  source *row = new_source(), *empty = new_source();
  row->shape[0] = 1;
  row->strides[0] = -99;
  ASSERT_HOLDS(released_later(import(row)), float, 0, 1, 2);
  empty->shape[0] = empty->strides[1] = 0;
  empty->managed.tensor.base = NULL;
  assert_int_equal(weft_buffer_describe(released_later(import(empty)))->count, 0);
}

#define ASSERT_REFUSED(change, status, part)                                                                 \
  do {                                                                                                       \
    source *it = new_source();                                                                               \
    dlpack_tensor *tensor = &it->managed.tensor;                                                             \
    void *stream = NULL;                                                                                     \
    weft_buffer *out = NULL;                                                                                 \
    (void)tensor, (change);                                                                                  \
    ASSERT_FAILS(weft_buffer_from_dlpack(&it->managed, stream, &out), status, part);                         \
    assert_true(!out && it->deletions == 0);                                                                 \
  } while (0)

static void a_refused_tensor_is_still_the_callers(void **state) {
  (void)state;
  ASSERT_REFUSED(it->managed.major = 2, WEFT_ERROR_UNSUPPORTED, "version 2.9");
  ASSERT_REFUSED(tensor->type.lanes = 4, WEFT_ERROR_UNSUPPORTED, "lanes 4");
  ASSERT_REFUSED(tensor->device_kind = 4, WEFT_ERROR_UNSUPPORTED, "neither the host nor CUDA");
  ASSERT_REFUSED(it->strides[0] = 0, WEFT_ERROR_UNSUPPORTED,
                 "axis 0 has size 2 and stride 0, axis 1 has size 3");
  ASSERT_REFUSED((tensor->device_kind = DLPACK_CUDA, tensor->device_index = 999), WEFT_ERROR_UNAVAILABLE,
                 "`cuda:999`");
}

static void a_damaged_tensor_is_refused(void **state) {
  (void)state;
  ASSERT_REFUSED(tensor->rank = -1, WEFT_ERROR_ARGUMENT, "rank");
  ASSERT_REFUSED(tensor->rank = 65, WEFT_ERROR_ARGUMENT, "rank");
  ASSERT_REFUSED(tensor->shape = NULL, WEFT_ERROR_ARGUMENT, "needs a shape");
  ASSERT_REFUSED(it->shape[1] = -3, WEFT_ERROR_ARGUMENT, "negative");
  ASSERT_REFUSED(it->shape[0] = INT64_MAX, WEFT_ERROR_MEMORY, "more bytes than can be addressed");
  ASSERT_REFUSED((tensor->base = NULL, tensor->offset = 8), WEFT_ERROR_ARGUMENT, "is NULL");
  ASSERT_REFUSED(tensor->offset = 2, WEFT_ERROR_ARGUMENT, "not aligned for f32");
  ASSERT_REFUSED(tensor->offset = UINT64_MAX - 3, WEFT_ERROR_ARGUMENT, "byte_offset");
  ASSERT_REFUSED(stream = it, WEFT_ERROR_ARGUMENT, "the stream must be NULL");
}

static void the_last_release_deletes(void **state) {
  (void)state;
  source *it = new_source();
  weft_buffer *buffer = import(it);
  struct DLManagedTensor *again = NULL;
  ASSERT_OK(weft_buffer_to_legacy_dlpack(buffer, &again));
  weft_buffer_release(buffer);
  assert_ptr_equal(again->tensor.base, it->values);
  assert_int_equal(it->deletions, 0);
  again->deleter(again);
  assert_int_equal(it->deletions, 1);
}

static void a_worker_leaves_the_deleter_to_the_user(void **state) {
  (void)state;
  for (int fails = 0; fails < 2; fails++) {
    source *it = new_source();
    weft_buffer *buffer = import(it);
    gate *closed = gate_close(NULL);
    weft_event **done = event_slot();
    ASSERT_OK(weft_enqueue_fill(NULL, buffer, 0, 6, weft_arg_int(9), closed->events, done));
    weft_buffer_release(buffer);
    assert_int_equal(it->deletions, 0);

    weft_status outcome = fails ? WEFT_ERROR_SYSTEM : WEFT_OK;
    gate_open(closed, outcome);
    while (!weft_event_is_ready(*done)) clock_sleep(1e-3);
    assert_int_equal(weft_event_wait(*done), outcome);
    assert_int_equal(it->deletions, 1);
    assert_false(it->was_on_a_worker);
    assert_true(it->values[5] == (fails ? 5 : 9));
  }
}

static void read_only_needs_the_versioned_form(void **state) {
  (void)state;
  source *it = new_source();
  it->managed.flags = DLPACK_READ_ONLY;
  weft_buffer *buffer = released_later(import(it));
  ASSERT_FAILS(weft_buffer_write(buffer, 0, 1, it->values), WEFT_ERROR_ARGUMENT, "read-only");
  struct DLManagedTensor *legacy = NULL;
  ASSERT_FAILS(weft_buffer_to_legacy_dlpack(buffer, &legacy), WEFT_ERROR_UNSUPPORTED, "read-only");
  struct DLManagedTensorVersioned *versioned = NULL;
  ASSERT_OK(weft_buffer_to_dlpack(buffer, &versioned));
  assert_int_equal(versioned->flags, DLPACK_READ_ONLY);
  versioned->deleter(versioned);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(takes_an_offset_no_strides_and_no_deleter),
                                     cmocka_unit_test(ignores_strides_that_mean_nothing),
                                     cmocka_unit_test(a_refused_tensor_is_still_the_callers),
                                     cmocka_unit_test(a_damaged_tensor_is_refused),
                                     cmocka_unit_test(the_last_release_deletes),
                                     cmocka_unit_test(a_worker_leaves_the_deleter_to_the_user),
                                     cmocka_unit_test(read_only_needs_the_versioned_form)};
  return RUN_ONCE(tests);
}
