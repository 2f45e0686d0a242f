// The runtime's threads: crews, the shares of a launch, large copies on the host, and staging for a GPU.
#define _GNU_SOURCE
#include "base/clock.h"
#include "base/crew.h"
#include "drivers/cpu/pool.h"
#include "runtime/child.h"
#include "runtime/drivers.h"
#include "runtime/mock_driver.h"
#include "runtime/staging.h"
#include "support/support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, LARGE = STAGING_LEAST_BYTES + 4321, THREADS = 5 };

static uint8_t *noise(size_t size, uint64_t seed) {
  uint64_t *words = test_memory(size / 8 + 1, 8);
  for (size_t i = 0; i <= size / 8; i++) words[i] = (i + seed * size) * 0x9e3779b97f4a7c15U;
  return (uint8_t *)words;
}

static void skip_under_tsan(const char *why) {
  if (!dlsym(RTLD_DEFAULT, "__tsan_init")) return;
  print_message("TSan %s.\n", why);
  skip();
}

#define ASSERT_SAME(a, b, size) assert_true(memcmp(a, b, size) == 0)

// ---- Crews and shares ----

enum { GROUPS = 301, CREW_ROUNDS = 300, LARGEST_CREW = 7 };

static crew shared_crew;

typedef struct {
  cpu_share shares[LARGEST_CREW];
  cpu_division division;
  int visits[GROUPS]; // Not atomic, so that TSan sees any missing order.
  atomic_bool had_stranger;
} tally;

static void visit_groups(void *context, int member) {
  tally *it = context;
  if ((uint64_t)member >= it->division.count) it->had_stranger = true;
  for (uint64_t passed = 0, first = 0, end = 0;
       cpu_take_chunk(&it->division, member, &passed, &first, &end);) {
    while (first < end) it->visits[first++]++;
    if (end % 16 == 0) thread_yield();
  }
}

static void *run_rounds(void *failed) {
  for (int round = 0; round < CREW_ROUNDS; round++) {
    int size = 1 + round % LARGEST_CREW;
    tally it = {.division = {it.shares, (uint64_t)size, 1 + (uint64_t)round % 9, 20}};
    cpu_divide(&it.division, (uint64_t)round, GROUPS);
    bool is_right = crew_run(&shared_crew, visit_groups, &it, size, &(int){0}) && !it.had_stranger;
    for (int i = 0; i < GROUPS; i++) is_right &= it.visits[i] == (i >= round);
    if (!is_right) *(atomic_bool *)failed = true;
    if (round % 50 == 0) clock_sleep(2e-3); // The helpers fall asleep.
  }
  return NULL;
}

static void callers_take_turns_and_each_group_runs_once(void **state) {
  (void)state;
  crew_init(&shared_crew);
  atomic_bool failed = false;
  thread other;
  ASSERT_OK(thread_start(&other, run_rounds, &failed));
  run_rounds(&failed);
  thread_join(other);
  crew_stop(&shared_crew);
  assert_false(failed);
}

typedef struct {
  atomic_int present;
  atomic_bool was_refused;
} roll_call;

static void answer(void *context, int member) {
  roll_call *it = context;
  if (member == 0) it->was_refused = !crew_run(&shared_crew, answer, NULL, 2, &(int){1});
  it->present |= 1 << member;
  for (double since = clock_now(); it->present != (1 << LARGEST_CREW) - 1 && clock_now() - since < 30;)
    thread_yield();
}

static void every_member_wakes_and_a_second_caller_may_give_up(void **state) {
  (void)state;
  crew_init(&shared_crew);
  for (int round = 0; round < 2; round++) {
    roll_call it = {0};
    assert_true(crew_run(&shared_crew, answer, &it, LARGEST_CREW, &(int){0}));
    assert_int_equal(it.present, (1 << LARGEST_CREW) - 1);
    assert_true(it.was_refused);
    clock_sleep(0.01);
  }
  crew_stop(&shared_crew);
}

// After the brief launches, a long one begins alone and must hand on what is left.
static void launches_of_changing_length_run_each_item_once(void **state) {
  (void)state;
  enum { ITEMS = 333 };
  static const uint32_t turns[] = {1, 1, 1, 3000, 1, 1, 3000, 3000};
  weft_kernel *k = kernel_of("kernel void k(global uint *x, uint n) {\n"
                             "  uint i = get_global_id(0), h = x[i];\n"
                             "  for (uint j = 0; j <= n / (1 + i / 64); j++) h = h * 31 + i + j;\n"
                             "  x[i] = h;\n"
                             "}",
                             NULL);
  test_variable("WEFT_THREADS", "5");
  uint32_t expected[ITEMS] = {0};
  weft_buffer *x = buffer_of(device_named("cpu"), WEFT_U32, ITEMS, NULL);
  for (const char *const *off = (const char *[]){"", "shares", "brief-launches", NULL}; *off; off++) {
    test_variable("WEFT_WITHOUT", *off);
    for (const uint32_t *n = turns; n < turns + COUNT_OF(turns); n++) {
      ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(x), weft_arg_uint(*n)));
      for (uint32_t i = 0; i < ITEMS; i++)
        for (uint32_t j = 0; j <= *n / (1 + i / 64); j++) expected[i] = expected[i] * 31 + i + j;
      ASSERT_ELEMENTS(x, expected, ITEMS, 0);
    }
  }
}

// ---- The host's memory ----

static void large_copies_and_fills_keep_to_their_range(void **state) {
  (void)state;
  enum { COUNT = LARGE / 2, EDGE = 3 };
  test_variable("WEFT_THREADS", "5");
  for (const char *const *off = (const char *[]){"", "shared-copies", NULL}; *off; off++) {
    test_variable("WEFT_WITHOUT", *off);
    uint16_t *expected = (uint16_t *)noise(LARGE, 1);
    weft_buffer *x = buffer_of(device_named("cpu"), WEFT_U16, COUNT, expected);
    ASSERT_SAME(contents_of(x), expected, sizeof(uint16_t[COUNT]));
    ASSERT_OK(weft_enqueue_fill(NULL, x, EDGE, COUNT - 2 * EDGE, weft_arg_int(0x1234), NULL, NULL));
    for (size_t i = EDGE; i < COUNT - EDGE; i++) expected[i] = 0x1234;
    ASSERT_SAME(contents_of(x), expected, sizeof(uint16_t[COUNT]));
  }
}

static void a_large_copy_may_overlap_itself(void **state) {
  (void)state;
  test_variable("WEFT_THREADS", "5");
  const uint8_t *before = noise(LARGE, 2);
  weft_buffer *x = buffer_of(device_named("cpu"), WEFT_U8, LARGE, before);
  void *memory = NULL;
  ASSERT_OK(weft_buffer_data(x, &memory));
  ASSERT_OK(weft_buffer_write(x, 1000, LARGE - 1000, memory));
  ASSERT_SAME((char *)memory + 1000, before, LARGE - 1000);
}

static void streaming_copies_any_range(void **state) {
  (void)state;
  enum { ROOM = 3000 };
  const uint8_t *from = noise(ROOM, 0);
  for (size_t lead = 0; lead < 70; lead += 3) {
    for (size_t size = 0; size < ROOM - 100; size += 1 + size / 4) {
      uint8_t found[ROOM] = {0}, expected[ROOM] = {0};
      memory_stream(found + lead, from + 9, size);
      memcpy(expected + lead, from + 9, size);
      ASSERT_SAME(found, expected, ROOM);
    }
  }
}

static void large_buffers_start_in_a_huge_page_of_their_own(void **state) {
  (void)state;
  for (size_t size = LARGE; size < LARGE + MIB; size += MIB / 3) {
    char *memory = memory_allocate(size, true);
    assert_true((uintptr_t)memory % (2 << 20) < 4096 && (uintptr_t)memory % MEMORY_ALIGNMENT == 0);
    assert_int_equal(memory[0] | memory[size - 1], 0);
    memory_free(memory, size);
  }
}

// ---- Staging ----

// The mock, with pinned memory and room for large buffers.
static driver roomy_driver;
const driver *const all_drivers[] = {&cpu_driver, &cuda_driver, &opencl_driver, &roomy_driver, NULL};

static struct {
  void *blocks[4];
  atomic_int count;
  atomic_bool is_refused;
  const void *foreign; // What the user has pinned without weft.
} pinned;

static weft_status describe(size_t index, weft_device_info *out) {
  weft_status status = mock_driver.describe(index, out);
  out->max_buffer_bytes = UINT32_MAX;
  return status;
}

static weft_status allocate(driver_device *device, size_t size, bool unified, driver_memory *out) {
  (void)device, (void)unified;
  mock.bytes += size;
  out->handle = (uintptr_t)calloc(size, 1);
  return WEFT_OK;
}

static weft_status allocate_pinned(driver_device *device, size_t size, void **out) {
  (void)device;
  if (pinned.is_refused) return (fail)(WEFT_ERROR_MEMORY, "the mock pins nothing");
  *out = pinned.blocks[pinned.count++] = malloc(size);
  return WEFT_OK;
}

static bool is_pinned(driver_device *device, const void *host) { return !device && host == pinned.foreign; }

// As if all but one large copy of what repays the pinning had been made.
static weft_device *seasoned(const char *name) {
  test_variable("WEFT_THREADS", "5");
  weft_device *device = device_named(name);
  device->unstaged_bytes = STAGING_REPAID_BYTES - LARGE;
  return device;
}

static int pieces_of_write(weft_buffer *to, size_t count, const void *from) {
  int before = mock.submitted;
  ASSERT_OK(weft_buffer_write(to, 0, count, from));
  return mock.submitted - before;
}

static void staging_waits_until_it_pays(void **state) {
  (void)state;
  const uint8_t *data = noise(LARGE, 3);
  weft_buffer *x = buffer_of(device_named("mock:2"), WEFT_U8, LARGE, data);
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
  assert_int_equal(pieces_of_write(buffer_of(seasoned("mock:0"), WEFT_U8, LARGE, data), LARGE, data), 1);

  int streams = mock.streams;
  pinned.is_refused = true;
  seasoned("mock:2");
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
  assert_int_equal(mock.streams, streams);
  pinned.is_refused = false;
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
  assert_int_equal(pinned.count, 0);

  seasoned("mock:2");
  assert_true(pieces_of_write(x, LARGE, data) > THREADS);
  assert_true(pieces_of_write(x, LARGE, data) > THREADS);
  assert_int_equal(pinned.count, 1);
  assert_int_equal(pieces_of_write(x, STAGING_LEAST_BYTES - 1, data), 1);
  pinned.foreign = data;
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
  pinned.foreign = NULL;
  test_variable("WEFT_WITHOUT", "staging");
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
  test_variable("WEFT_WITHOUT", NULL);
  test_variable("WEFT_THREADS", "1");
  assert_int_equal(pieces_of_write(x, LARGE, data), 1);
}

static void a_failed_piece_fails_the_copy_and_leaves_nothing_running(void **state) {
  (void)state;
  const uint8_t *data = noise(LARGE, 4);
  uint8_t *back = test_memory(LARGE, 1);
  weft_buffer *x = buffer_of(seasoned("mock:1"), WEFT_U8, LARGE, data);
  int fences = mock.fences;
  mock.failing_submit = 7;
  ASSERT_FAILS(weft_buffer_read(x, 0, LARGE, back), WEFT_ERROR_SYSTEM, "the mock refused");
  mock.failing_poll = 3;
  ASSERT_FAILS(weft_buffer_write(x, 0, LARGE, data), WEFT_ERROR_SYSTEM, "the mock broke");
  ASSERT_FAILS(weft_buffer_read(x, 0, LARGE, back), WEFT_ERROR_SYSTEM, "poisoned");
  assert_int_equal(mock.pending, 0);
  assert_int_equal(mock.fences, fences);
  ASSERT_OK(weft_buffer_write(x, 0, LARGE, data));
  ASSERT_SAME(contents_of(x), data, LARGE);
}

static void a_vast_copy_comes_back(void **state) {
  (void)state;
  skip_under_tsan("does not see streaming stores");
  enum { SIZE = MEMORY_VAST + 77 };
  const uint8_t *data = noise(SIZE, 12);
  ASSERT_SAME(contents_of(buffer_of(seasoned("mock:1"), WEFT_U8, SIZE, data)), data, SIZE);
}

static bool lets_device_go_on(void *context) {
  mock.is_paused = false;
  return !context;
}

static void stop_interrupting(void *unused) { weft_set_interrupt_handler(NULL, unused); }

static void an_interrupted_wait_leaves_the_bays_usable(void **state) {
  (void)state;
  const uint8_t *data = noise(LARGE, 5);
  weft_buffer *on_host = buffer_of(device_named("cpu"), WEFT_U8, LARGE, data);
  weft_buffer *x = buffer_of(seasoned("mock:1"), WEFT_U8, LARGE, data);
  mock.is_paused = true;
  ASSERT_OK(weft_enqueue_copy(NULL, x, 0, on_host, 0, LARGE, NULL, NULL));
  while (!mock.pending) thread_yield();
  weft_set_interrupt_handler(lets_device_go_on, NULL);
  at_test_end(stop_interrupting, NULL);
  ASSERT_FAILS(weft_buffer_wait(x), WEFT_ERROR_CANCELLED, "interrupted");
  stop_interrupting(NULL);
  ASSERT_SAME(contents_of(x), data, LARGE);
}

// ---- On any discrete GPU ----

static void staged_copies_keep_their_order_and_range(void **state) {
  enum { FIRST = 7, COUNT = LARGE - 100 };
  weft_device *device = seasoned(weft_device_describe(*state)->name);
  uint8_t *expected = noise(LARGE, 6);
  const uint8_t *data = noise(LARGE, 7);
  weft_buffer *x = buffer_of(device, WEFT_U8, LARGE, expected);
  assert_non_null(device->staging);
  weft_buffer *from = buffer_of(device_named("cpu"), WEFT_U8, LARGE, data);
  weft_buffer *to = buffer_of(device_named("cpu"), WEFT_U8, LARGE, NULL);
  ASSERT_OK(weft_enqueue_fill(NULL, x, 0, 1000, weft_arg_int(1), NULL, NULL));
  ASSERT_OK(weft_enqueue_copy(NULL, x, FIRST, from, 3, COUNT, NULL, NULL));
  ASSERT_OK(weft_enqueue_fill(NULL, x, MIB, 1000, weft_arg_int(2), NULL, NULL));
  ASSERT_OK(weft_enqueue_copy(NULL, to, 5, x, 1, COUNT, NULL, NULL));
  memset(expected, 1, 1000);
  memcpy(expected + FIRST, data + 3, COUNT);
  memset(expected + MIB, 2, 1000);
  const uint8_t *found = contents_of(to);
  ASSERT_SAME(found + 5, expected + 1, COUNT);
  assert_int_equal(found[4] | found[5 + COUNT], 0);
  ASSERT_SAME(contents_of(x), expected, LARGE);
}

typedef struct {
  weft_buffer *buffer;
  const uint8_t *data;
  uint8_t *back;
  weft_status status;
} errand;

static void *go_and_return(void *context) {
  errand *it = context;
  it->status = weft_buffer_write(it->buffer, 0, LARGE, it->data);
  if (it->status == WEFT_OK) it->status = weft_buffer_read(it->buffer, 0, LARGE, it->back);
  return NULL;
}

static void several_threads_share_the_bays(void **state) {
  weft_device *device = seasoned(weft_device_describe(*state)->name);
  errand errands[3];
  thread threads[COUNT_OF(errands)];
  for (size_t i = 0; i < COUNT_OF(errands); i++) {
    errands[i] = (errand){.data = noise(LARGE, 8 + i), .back = test_memory(LARGE, 1)};
    errands[i].buffer = buffer_of(device, WEFT_U8, LARGE, errands[i].back);
  }
  for (size_t i = 0; i < COUNT_OF(errands); i++)
    ASSERT_OK(thread_start(&threads[i], go_and_return, &errands[i]));
  for (size_t i = 0; i < COUNT_OF(errands); i++) thread_join(threads[i]);
  for (size_t i = 0; i < COUNT_OF(errands); i++) {
    ASSERT_OK(errands[i].status);
    ASSERT_SAME(errands[i].back, errands[i].data, LARGE);
  }
}

// ---- Forks ----

static bool copies_with_threads(void *context) {
  errand *it = context;
  go_and_return(it);
  return it->status == WEFT_OK && memcmp(it->back, it->data, LARGE) == 0 &&
         count_files("/proc/self/task") == 3;
}

static bool is_refused(void *context) {
  go_and_return(context);
  return ((errand *)context)->status == WEFT_ERROR_UNAVAILABLE;
}

static void a_forked_child_starts_its_own_threads_and_has_no_gpu(void **state) {
  (void)state;
  child_needs_threads();
  skip_under_tsan("lets no child of a threaded process start threads");
  errand it = {.data = noise(LARGE, 11), .back = test_memory(LARGE, 1)};
  it.buffer = buffer_of(seasoned("mock:1"), WEFT_U8, LARGE, it.back);
  child_finish(child_start(is_refused, &it));
  it.buffer = buffer_of(device_named("cpu"), WEFT_U8, LARGE, it.back);
  child_finish(child_start(copies_with_threads, &it));
}

int main(void) {
  roomy_driver = mock_driver;
  roomy_driver.describe = describe;
  roomy_driver.allocate = allocate;
  roomy_driver.allocate_pinned = allocate_pinned;
  roomy_driver.is_pinned = is_pinned;
  const struct CMUnitTest once[] = {
      cmocka_unit_test(callers_take_turns_and_each_group_runs_once),
      cmocka_unit_test(every_member_wakes_and_a_second_caller_may_give_up),
      cmocka_unit_test(launches_of_changing_length_run_each_item_once),
      cmocka_unit_test(large_copies_and_fills_keep_to_their_range),
      cmocka_unit_test(a_large_copy_may_overlap_itself),
      cmocka_unit_test(streaming_copies_any_range),
      cmocka_unit_test(large_buffers_start_in_a_huge_page_of_their_own),
      cmocka_unit_test(staging_waits_until_it_pays),
      cmocka_unit_test(a_failed_piece_fails_the_copy_and_leaves_nothing_running),
      cmocka_unit_test(a_vast_copy_comes_back),
      cmocka_unit_test(an_interrupted_wait_leaves_the_bays_usable),
      cmocka_unit_test(a_forked_child_starts_its_own_threads_and_has_no_gpu)};
  const struct CMUnitTest on_gpus[] = {cmocka_unit_test(staged_copies_keep_their_order_and_range),
                                       cmocka_unit_test(several_threads_share_the_bays)};
  int failures = RUN_ONCE(once);
  for (const char *const *name = (const char *[]){"mock:1", "cuda", "opencl", NULL}; *name; name++) {
    weft_device *device = NULL;
    if (weft_device_open(*name, &device) != WEFT_OK) {
      print_message("Skipping %s: %s\n", *name, weft_last_error());
      continue;
    }
    // PoCL has all the calls that staging makes.
    device->info.kind = WEFT_DEVICE_DISCRETE_GPU;
    failures += run_on_device(device, on_gpus, COUNT_OF(on_gpus));
  }
  return failures != 0;
}
