// Eight threads launch on one device, and the live heap and the driver's objects stay flat. With
// WEFT_TEST_WIDE=1 there are a million launches on each device. With WEFT_TEST_REAL_DRIVERS=1, `cuda` and
// `opencl` are the machine's own.
#include "faults/card.h"
#include "faults/steps.h"
#include "runtime/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  THREADS = 8,
  ROUNDS = 10,
  WAIT_SPACING = 2500, // Enough to reach the limit on pending work.
  CHURN_SPACING = 50,
  // The most that can be kept by pending work, and by pools that it has filled.
  MOST_PEAK_BYTES = 2 << 20,
  MOST_KEPT_BLOCKS = 1500,
  MOST_KEPT_BYTES = 256 << 10
};

static bool is_set(const char *name) { return getenv(name) && strcmp(getenv(name), "1") == 0; }

static long count_launches(const weft_device *device) {
  if (is_set("WEFT_TEST_WIDE")) return 1000000;
#if defined(__SANITIZE_THREAD__)
  return 4000;
#endif
  return device_is(device, "cpu") ? 1000000 : 20000;
}

typedef struct {
  weft_device *device;
  weft_kernel *kernel;
  weft_queue *queue;
  weft_buffer *counter, *step; // All threads read one step.
  long launches;
  weft_status status;
} player;

// Now and then with an event, or with a buffer that only the launch keeps.
static weft_status launch_one(const player *it, long number) {
  weft_buffer *fresh = NULL;
  weft_event *done = NULL;
  if (number % CHURN_SPACING == 0) TRY(ensure_buffer(it->device, 1, &(double){1}, &fresh));
  weft_arg args[] = {weft_arg_buffer(it->counter), weft_arg_buffer(fresh ? fresh : it->step)};
  weft_status status = weft_enqueue(it->queue, it->kernel, &(weft_range){.rank = 1, .size = {1}}, args, 2,
                                    NULL, number % 3 ? NULL : &done);
  weft_buffer_release(fresh);
  weft_event_release(done);
  return status == WEFT_OK && (number + 1) % WAIT_SPACING == 0 ? weft_buffer_wait(it->counter) : status;
}

static void *play(void *context) {
  player *it = context;
  for (long i = 0; i < it->launches && it->status == WEFT_OK; i++) it->status = launch_one(it, i);
  return NULL;
}

static void play_round(player *players) {
  thread threads[THREADS];
  for (int i = 0; i < THREADS; i++) ASSERT_OK(thread_start(&threads[i], play, &players[i]));
  for (int i = 0; i < THREADS; i++) thread_join(threads[i]);
  for (int i = 0; i < THREADS; i++) assert_int_equal(players[i].status, WEFT_OK);
  ASSERT_OK(weft_device_sync(players->device));
}

static long resident_kibibytes(void) {
  char line[128] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  assert_true(file && fgets(line, sizeof line, file) && fclose(file) == 0);
  return strtol(strchr(line, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) >> 10);
}

static void release_queue(void *queue) { weft_queue_release(queue); }

static void launches_leave_memory_flat(void **state) {
  weft_device *device = *state;
  card.skips_kernels = true;
  card.launches = 0;
  long launches = count_launches(device);
  weft_kernel *k = kernel_of("kernel void k(global double *counter, global const double *step) {\n"
                             "  counter[get_global_id(0)] += step[0];\n"
                             "}",
                             NULL);
  weft_buffer *step = BUFFER(device, double, 1);
  player players[THREADS];
  for (int i = 0; i < THREADS; i++) {
    players[i] =
        (player){device, k, NULL, BUFFER(device, double, 0), step, launches / ROUNDS / THREADS, WEFT_OK};
    if (i % 2)
      ASSERT_OK(weft_queue_create(device, WEFT_PRIORITY_NORMAL, i == 1 ? WEFT_TIMED : 0, &players[i].queue));
    at_test_end(release_queue, players[i].queue);
  }

  play_round(players);
  holdings early = holdings_now();
  long early_objects = card.objects + card.events, early_resident = resident_kibibytes();
  holdings_take_peak();
  for (int round = 1; round < ROUNDS; round++) play_round(players);
  holdings late = holdings_now();
  long peak = holdings_take_peak() - early.bytes, objects = card.objects + card.events - early_objects;
  print_message("Over the last nine tenths of %ld launches: heap %+ld blocks, %+ld bytes (peak %+ld); "
                "driver objects %+ld; resident %+ld KiB\n",
                launches, late.blocks - early.blocks, late.bytes - early.bytes, peak, objects,
                resident_kibibytes() - early_resident);

  // Each of a CUDA device's streams keeps a fence for all the work that it has had pending at once.
  long pools = device_is(device, "cuda") ? 1 + THREADS / 2 : 1;
  assert_true(peak <= MOST_PEAK_BYTES);
  assert_true(late.blocks - early.blocks <= pools * MOST_KEPT_BLOCKS && objects <= pools * MOST_KEPT_BLOCKS);
  assert_true(late.bytes - early.bytes <= pools * MOST_KEPT_BYTES && late.mapped_bytes == early.mapped_bytes);
  if (!device_is_host(device) && !card.is_absent)
    assert_int_equal(card.launches, launches);
  else
    for (int i = 0; i < THREADS; i++) ASSERT_HOLDS(players[i].counter, double, (double)launches / THREADS);
}

int main(void) {
  card.is_absent = is_set("WEFT_TEST_REAL_DRIVERS");
  const struct CMUnitTest tests[] = {cmocka_unit_test(launches_leave_memory_flat)};
  return RUN_ON_DEVICES(tests);
}
