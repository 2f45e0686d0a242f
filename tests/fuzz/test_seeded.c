// Each target on its past findings, and on seeded changes to its seeds. `./dev fuzz` is the long run.
#define _POSIX_C_SOURCE 200809L
#include "fuzz.h"

#include "base/file.h"
#include "support/support.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  arena pool;
  const fuzz_target *target;
  size_t runs, accepted;
} campaign;

static sample at_hand;

static void show_input(int signal_number) {
  static const char heading[] = "The input was:\n";
  if (write(STDOUT_FILENO, heading, sizeof heading - 1) > 0 &&
      write(STDOUT_FILENO, at_hand.bytes, at_hand.size) > 0)
    raise(signal_number);
}

static bool try_input(const campaign *job, sample input) {
  at_hand = input;
  return fuzz_run(job->target, input);
}

static void replay_findings(campaign *job) {
  arena *pool = &job->pool;
  const char *folder = arena_format(pool, PROJECT_ROOT "/tests/fuzz/findings/%s", job->target->name);
  for (const char **name = folder_list(pool, folder); *name; name++) {
    sample input = {0};
    input.bytes = file_read(pool, path_join(pool, folder, *name), SIZE_MAX, &input.size);
    assert_non_null(input.bytes);
    try_input(job, input);
  }
}

static void run_campaign(void *context) {
  campaign *job = context;
  replay_findings(job);
  samples seeds = {.pool = &job->pool};
  job->target->add_seeds(&seeds);
  size_t capacity = job->target->longest_input;
  char *bytes = arena_alloc(&job->pool, capacity, 1);
  uint64_t random = 1;
  for (size_t run = 0; run < job->runs; run++) {
    sample seed = seeds.all.items[random_below(&random, seeds.all.count)];
    size_t size = seed.size < capacity ? seed.size : capacity;
    memcpy(bytes, seed.bytes, size);
    for (size_t changes = 1 + random_below(&random, 2); changes > 0; changes--) {
      sample other = seeds.all.items[random_below(&random, seeds.all.count)];
      size = random_below(&random, 3) ? mutate_words(bytes, size, capacity, other, &random)
                                      : mutate_bytes(bytes, size, &random);
    }
    job->accepted += try_input(job, (sample){bytes, size});
  }
}

static void leave_folder(void *unused) {
  (void)unused;
  assert_int_equal(chdir("/"), 0);
}

static void fuzz(const fuzz_target *target, size_t runs) {
  assert_int_equal(chdir(test_folder()), 0);
  at_test_end(leave_folder, NULL);
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = show_input, .sa_flags = SA_RESETHAND}, NULL);
  campaign job = {.target = target, .runs = runs};
  ASSERT_OK(arena_run(&job.pool, run_campaign, &job));
  arena_free(&job.pool);
  // Otherwise the changes say little about what lies past the first check.
  assert_true(job.accepted >= runs / 50);
}

static void source(void **state) {
  (void)state;
  fuzz(&source_target, 500);
}

static void annotations(void **state) {
  (void)state;
  fuzz(&annotations_target, 300);
}

static void indexes(void **state) {
  (void)state;
  fuzz(&indexes_target, 1000);
}

static void npy(void **state) {
  (void)state;
  fuzz(&npy_target, 500);
}

static void saved(void **state) {
  (void)state;
  fuzz(&saved_target, 500);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(source), cmocka_unit_test(annotations),
                                     cmocka_unit_test(indexes), cmocka_unit_test(npy),
                                     cmocka_unit_test(saved)};
  return RUN_ONCE(tests);
}
