// Random programs must pass the trial of their derivatives. A failure names its seed, and with a count saves
// its source as gradient-SEED.cl.
//
//   WEFT_RANDOM_SEED     the first seed
//   WEFT_RANDOM_COUNT    how many; if unset, a few fixed seeds run on the devices of WEFT_TEST_DEVICES
//   WEFT_RANDOM_JOBS     processes at once
//   WEFT_RANDOM_DEVICES  between commas; by default `check`
//   WEFT_RANDOM_MODES    the sum of 1 for forward, 2 for reverse and 4 for forward over reverse; by default 7
//   WEFT_RANDOM_SHRINK   if 1, a failure is cut down before it is saved
//   WEFT_RANDOM_FILE     a source to run in place of the seed's own, with its range and data
#define _DEFAULT_SOURCE
#include "base/file.h"
#include "gradient/programs.h"
#include "gradient/trial.h"
#include "runtime/settings.h"
#include "support/shrink.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_TRIAL = 200, SECONDS_WHILE_SHRINKING = 5 };

// Irregular, with some exact zeros and ones.
static weft_arg doubles_for(weft_device *device, uint64_t seed, size_t count) {
  double *values = test_memory(count, sizeof *values);
  for (size_t i = 0; i < count; i++) {
    double wave = sin((double)(seed % 100003 * 64 + i) * (double)(i + 1));
    int digit = (int)(fabs(wave) * 1e6) % 10;
    values[i] = digit < 2 ? digit : 1.5 * wave;
  }
  return weft_arg_buffer(buffer_of(device, WEFT_F64, count, values));
}

// A program that meets a stated limit of reverse mode has passed in forward mode by then, and is counted.
static weft_status try_program(const random_program *p, uint64_t seed, weft_device *device, unsigned modes,
                               trial_tally *tally, bool *is_refused) {
  int32_t index[PROGRAM_TABLE];
  for (size_t i = 0; i < PROGRAM_TABLE; i++) index[i] = (int32_t)((seed + 3 * i * i + i / 5) % PROGRAM_TABLE);
  size_t slots = p->items * PROGRAM_SLOTS;
  trial t = {
      .modes = modes,
      .source = p->source,
      .option = p->items % PROGRAM_GROUP ? "--ragged" : NULL,
      .active = p->active,
      .range = range_1d(p->items, p->cooperates ? PROGRAM_GROUP : 0),
      TRIAL_ARGS(doubles_for(device, seed, slots), doubles_for(device, seed + 1, slots),
                 doubles_for(device, seed + 2, slots), doubles_for(device, seed + 3, PROGRAM_TABLE),
                 doubles_for(device, seed + 4, PROGRAM_TABLE), doubles_for(device, seed + 5, PROGRAM_TABLE),
                 weft_arg_buffer(buffer_of(device, WEFT_I32, PROGRAM_TABLE, index)),
                 weft_arg_buffer(buffer_of(device, WEFT_I32, p->items, NULL)),
                 weft_arg_float(seed % 4 ? sin((double)seed) : 0), weft_arg_float(cos(0.5 + (double)seed)),
                 weft_arg_int(PROGRAM_ARRAY), weft_arg_local(PROGRAM_GROUP * sizeof(double)))};
  t.arg_count -= !(p->cooperates && p->is_bold);
  weft_status status = trial_run(&t, tally);
  const char *limit = p->is_bold ? "reverse mode needs" : "the whole group cannot stop";
  *is_refused = status == WEFT_ERROR_UNSUPPORTED && strstr(weft_last_error(), limit);
  return *is_refused ? WEFT_OK : status;
}

// ---- Many seeds, each in a process of its own, so that a crash is one more failure to shrink ----

typedef struct {
  weft_status status;
  trial_tally tally;
  bool is_refused;
  char message[1024];
} outcome;

typedef struct {
  uint64_t next_seed, passed, refused, failed, compared, set_aside;
} totals;

typedef struct {
  arena *pool;
  totals *all;
  outcome *returned; // Shared with the child.
  const char *device;
  uint64_t seed;
  random_program program;
  outcome first;
} attempt;

static uint64_t number_set(const char *name, uint64_t otherwise) {
  return settings_variable(name) ? strtoull(settings_variable(name), NULL, 10) : otherwise;
}

static uint64_t add(uint64_t *total, uint64_t more) {
  return __atomic_fetch_add(total, more, __ATOMIC_RELAXED);
}

static void *shared_memory(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(memory != MAP_FAILED);
  return memory;
}

static outcome try_in_child(const attempt *a, const char *source, unsigned seconds) {
  *a->returned = (outcome){.status = WEFT_ERROR_SYSTEM, .message = "the process crashed or hung"};
  pid_t child = fork();
  if (child == 0) {
    alarm(seconds);
    random_program program = a->program;
    program.source = source;
    weft_device *device = NULL;
    outcome o = {.status = weft_device_open(a->device, &device)};
    if (o.status == WEFT_OK)
      o.status = try_program(&program, a->seed, device, number_set("WEFT_RANDOM_MODES", TRIAL_ALL), &o.tally,
                             &o.is_refused);
    (void)snprintf(o.message, sizeof o.message, "%s", weft_last_error());
    *a->returned = o;
    _exit(0);
  }
  waitpid(child, NULL, 0);
  return *a->returned;
}

// One fault must not turn into another, so the messages must start alike, but for their numbers.
static bool fails_alike(const char *source, void *context) {
  const attempt *a = context;
  outcome now =
      try_in_child(a, source, strcmp(a->device, "check") ? SECONDS_FOR_A_TRIAL : SECONDS_WHILE_SHRINKING);
  const char *was = a->first.message, *is = now.message;
  for (int letters = 0; letters < 28 && *was; letters++) {
    while (isdigit((unsigned char)*was)) was++;
    while (isdigit((unsigned char)*is)) is++;
    if (!*was || *was++ != *is++) return false;
  }
  return now.status == a->first.status;
}

static void try_seed(void *context) {
  attempt *a = context;
  a->program = program_of_seed(a->pool, a->seed);
  const char *given = settings_variable("WEFT_RANDOM_FILE");
  const char *source = given ? file_read(a->pool, given, SIZE_MAX / 2, &(size_t){0}) : a->program.source;
  if (!source) arena_abandon(a->pool, WEFT_ERROR_SYSTEM);
  a->first = try_in_child(a, source, SECONDS_FOR_A_TRIAL);
  add(a->first.status == WEFT_OK ? &a->all->passed : &a->all->failed, 1);
  add(&a->all->refused, a->first.is_refused);
  add(&a->all->compared, a->first.tally.compared);
  add(&a->all->set_aside, a->first.tally.set_aside);
  if (a->first.status == WEFT_OK) return;

  print_error("seed %" PRIu64 " on %s (%zu items, %s): %s\n", a->seed, a->device, a->program.items,
              a->program.active, a->first.message);
  static const char *const stand_ins[] = {"0", "1", "a", "b", NULL};
  shrinker s = {a->pool, fails_alike, a, strcspn(source, "\n") + 1, stand_ins};
  if (number_set("WEFT_RANDOM_SHRINK", 0)) source = shrink_source(&s, source);
  file_write(a->pool, arena_format(a->pool, "gradient-%" PRIu64 ".cl", a->seed), source, strlen(source));
}

static _Noreturn void work_through_seeds(attempt a, uint64_t end) {
  static const int caught_by_cmocka[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  for (size_t i = 0; i < COUNT_OF(caught_by_cmocka); i++) (void)signal(caught_by_cmocka[i], SIG_DFL);
  a.returned = shared_memory(sizeof *a.returned);
  while ((a.seed = add(&a.all->next_seed, 1)) < end) {
    a.pool = &(arena){0};
    if (arena_run(a.pool, try_seed, &a) != WEFT_OK) print_error("%s\n", weft_last_error());
    arena_free(a.pool);
  }
  _exit(0);
}

static void chosen_seeds_pass(void **state) {
  (void)state;
  uint64_t first = number_set("WEFT_RANDOM_SEED", 0), count = number_set("WEFT_RANDOM_COUNT", 0), wanted = 0;
  const char *stated = settings_variable("WEFT_RANDOM_DEVICES");
  char *names = strdup(stated ? stated : "check");
  at_test_end(free, names);
  attempt a = {.all = shared_memory(sizeof *a.all)};
  while ((a.device = strsep(&names, ","))) {
    a.all->next_seed = first;
    wanted += count;
    for (uint64_t jobs = number_set("WEFT_RANDOM_JOBS", 2); jobs > 0; jobs--)
      if (fork() == 0) work_through_seeds(a, first + count);
    while (wait(NULL) > 0) continue;
  }
  print_message("%" PRIu64 " trials passed (%" PRIu64 " in forward mode alone) and %" PRIu64
                " failed; %" PRIu64 " derivatives were compared with differences, and %" PRIu64
                " set aside\n",
                a.all->passed, a.all->refused, a.all->failed, a.all->compared, a.all->set_aside);
  assert_int_equal(a.all->passed, wanted);
  assert_in_range(a.all->refused, 0, 3 + wanted / 5);
  ASSERT_OK(trial_tally_check((trial_tally){a.all->compared, a.all->set_aside}));
}

// ---- A few seeds, in this process ----

// Its program has a loop, and compiles quickly.
enum { SHORT_SEED = 30 };

static void generate(void *context) {
  attempt *a = context;
  a->program = program_of_seed(a->pool, a->seed);
}

static void release_arena(void *pool) { arena_free(pool); }

static void fixed_seeds_pass(void **state) {
  unsigned modes = trial_modes_on(*state, TRIAL_ALL, TRIAL_REVERSE);
  attempt a = {.pool = test_memory(1, sizeof(arena))};
  at_test_end(release_arena, a.pool);
  trial_tally tally = {0};
  uint64_t count = trial_is_wide() ? 20 : modes == TRIAL_ALL ? 8 : 1;
  for (a.seed = SHORT_SEED; a.seed < SHORT_SEED + count; a.seed++) {
    ASSERT_OK(arena_run(a.pool, generate, &a));
    if (try_program(&a.program, a.seed, *state, modes, &tally, &(bool){false}) != WEFT_OK)
      fail_msg("seed %" PRIu64 ": %s", a.seed, weft_last_error());
  }
  ASSERT_OK(trial_tally_check(tally));
}

// With __syncthreads() for its barriers, this program had a wrong adjoint on CUDA.
static void barriers_follow_a_divergent_loop(void **state) {
  if (!device_is(*state, "cuda")) trial_skip_unless_thorough(*state);
  attempt a = {.pool = test_memory(1, sizeof(arena)), .seed = 50051};
  at_test_end(release_arena, a.pool);
  ASSERT_OK(arena_run(a.pool, generate, &a));
  ASSERT_OK(try_program(&a.program, a.seed, *state, TRIAL_FIRST, &(trial_tally){0}, &(bool){false}));
}

int main(void) {
  const struct CMUnitTest fixed[] = {cmocka_unit_test(fixed_seeds_pass),
                                     cmocka_unit_test(barriers_follow_a_divergent_loop)};
  const struct CMUnitTest chosen[] = {cmocka_unit_test(chosen_seeds_pass)};
  return settings_variable("WEFT_RANDOM_COUNT") ? RUN_ONCE(chosen) : RUN_ON_DEVICES(fixed);
}
