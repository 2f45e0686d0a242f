// Random kernels must give the same bits on every device as on `check`. Odd seeds also use what only weft
// defines, and so do not go to the peer. A failure names its seed, and saves its source as random-SEED.cl.
//
//   WEFT_RANDOM_SEED     the first seed
//   WEFT_RANDOM_COUNT    how many; if unset, a few fixed seeds run on all devices
//   WEFT_RANDOM_JOBS     processes at once
//   WEFT_RANDOM_DEVICES  between commas; `peer` is the untranslated source on the driver of opencl:0, and
//                        `lowered` the interpreter on the lowered program
//   WEFT_RANDOM_CPUS     how many of the pairs of instruction set and compiler each kernel gets, in turn
//   WEFT_RANDOM_SHRINK   if 1, a failure is cut down before it is saved
//   WEFT_RANDOM_FILE     a source to run in place of the seed's own, with its range and data
#define _DEFAULT_SOURCE
#include "base/file.h"
#include "base/process.h"
#include "random/compare.h"
#include "runtime/settings.h"
#include "support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_JOBS = 256, SECONDS_FOR_A_RUN = 200, NAME_BYTES = 64 };

// Workers are processes, so that a crash or a hang is reported with its seed and the rest still run.
typedef struct {
  uint64_t next_seed, end_seed;
  uint64_t kernels, comparisons, faults, failures, kept_from_peer;
  struct job {
    pid_t process;
    uint64_t seed;
    char target[NAME_BYTES];
  } jobs[MAX_JOBS];
} progress;

typedef struct {
  arena *pool;
  progress *all;
  struct job *job;
  const char *devices; // NULL: all that there are.
  c_isa best_isa;
  random_case c;
  random_outcome expected;
} worker;

static uint64_t setting(const char *name, uint64_t otherwise) {
  const char *stated = settings_variable(name);
  return stated ? strtoull(stated, NULL, 10) : otherwise;
}

static uint64_t take(uint64_t *counter) { return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

static void make_case(worker *w) {
  w->c = (random_case){.seed = w->job->seed, .extended = w->job->seed % 2};
  w->c.kernel = random_generate(w->pool, w->c.seed, w->c.extended);
  const char *path = settings_variable("WEFT_RANDOM_FILE");
  size_t length = 0;
  if (path) w->c.kernel.source = file_read(w->pool, path, SIZE_MAX / 2, &length);
  if (!w->c.kernel.source) arena_abandon(w->pool, WEFT_ERROR_SYSTEM);
}

static void report(const worker *w, const char *source, const char *problem) {
  const weft_range *r = &w->c.kernel.range;
  const char *path = arena_format(w->pool, "random-%" PRIu64 ".cl", w->c.seed);
  if (!settings_variable("WEFT_RANDOM_FILE")) file_write(w->pool, path, source, strlen(source));
  print_error("seed %" PRIu64 " on %s (%s, range %zux%zux%zu, group %zux%zux%zu): %s\n", w->c.seed,
              w->job->target, path, r->size[0], r->size[1], r->size[2], r->group[0], r->group[1], r->group[2],
              problem);
  take(&w->all->failures);
}

static void begin(const worker *w, random_target target) {
  const char *name =
      target.isa ? arena_format(w->pool, "cpu/%s/%s", target.isa, target.compiler) : target.device;
  memcpy(w->job->target, name, strnlen(name, NAME_BYTES - 1) + 1);
  alarm(SECONDS_FOR_A_RUN);
}

static void compare_on(const worker *w, random_target target) {
  begin(w, target);
  random_outcome actual = random_run(w->pool, &w->c, target);
  if (w->c.kernel.recurses && actual.status == WEFT_ERROR_UNSUPPORTED && strstr(target.device, "opencl"))
    return;
  take(&w->all->comparisons);
  const char *difference = random_difference(w->pool, &w->expected, &actual);
  if (!difference) return;
  alarm(0);
  bool shrinks = setting("WEFT_RANDOM_SHRINK", 0);
  report(w, shrinks ? random_shrink(w->pool, &w->c, target) : w->c.kernel.source, difference);
}

static void compare_on_cpus(const worker *w) {
  static const char *const compilers[] = {"gcc", "clang"};
  uint64_t isas = w->best_isa + 1, pairs = isas * COUNT_OF(compilers),
           wanted = setting("WEFT_RANDOM_CPUS", 2);
  for (uint64_t i = 0; i < wanted && i < pairs; i++) {
    uint64_t pair = ((w->c.seed + w->c.seed / pairs) * wanted + i) % pairs;
    const char *compiler = compilers[pair % COUNT_OF(compilers)];
    if (process_find(w->pool, compiler))
      compare_on(w, (random_target){"cpu", settings_isa_names[pair / COUNT_OF(compilers)], compiler});
  }
}

static const char *all_devices(void) {
  weft_device *device = NULL;
  if (weft_device_open("opencl", &device) != WEFT_OK && !without_opencl("`opencl` and the peer"))
    return "lowered,cpu";
  return weft_device_open("cuda", &device) == WEFT_OK ? "lowered,cpu,opencl,cuda,peer"
                                                      : "lowered,cpu,opencl,peer";
}

// PoCL crashes on, or miscompiles, many kernels with branches near barriers.
static bool suits_peer(const worker *w) {
  weft_device *device = NULL;
  if (w->c.extended) return false;
  if (!w->c.kernel.has_barriers || weft_device_open("opencl", &device) != WEFT_OK) return true;
  bool is_pocl = strcmp(weft_device_describe(device)->detail, "Portable Computing Language") == 0;
  if (is_pocl) take(&w->all->kept_from_peer);
  return !is_pocl;
}

static void try_seed(void *context) {
  worker *w = context;
  make_case(w);
  begin(w, (random_target){.device = "check"});
  w->expected = random_expected(w->pool, &w->c);
  uint64_t begun = take(&w->all->kernels) + 1;
  if (begun % 100 == 0) print_error("%" PRIu64 " kernels so far\n", begun);
  if (!random_is_defined(&w->c, &w->expected)) {
    report(w, w->c.kernel.source, w->expected.message);
    return;
  }
  if (w->expected.status != WEFT_OK) take(&w->all->faults);

  char *names = arena_format(w->pool, "%s", w->devices ? w->devices : all_devices());
  for (char *name = strsep(&names, ","); name; name = strsep(&names, ",")) {
    if (strcmp(name, "cpu") == 0)
      compare_on_cpus(w);
    else if (strcmp(name, "peer") != 0 || suits_peer(w))
      compare_on(w, (random_target){.device = name});
  }
}

static void in_arena(worker w, void (*work)(void *context)) {
  arena pool = {0};
  w.pool = &pool;
  if (arena_run(&pool, work, &w) != WEFT_OK) {
    print_error("%s\n", weft_last_error());
    take(&w.all->failures);
  }
  arena_free(&pool);
}

static void start_worker(worker w) {
  pid_t process = fork();
  assert_true(process >= 0);
  if (process) {
    w.job->process = process;
    return;
  }
  // A crash must end this process, not go on with cmocka's next test.
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  for (size_t i = 0; i < COUNT_OF(crashes); i++) (void)signal(crashes[i], SIG_DFL);
  while ((w.job->seed = take(&w.all->next_seed)) < w.all->end_seed) in_arena(w, try_seed);
  _exit(0);
}

static void report_crash(void *context) {
  worker *w = context;
  make_case(w);
  report(w, w->c.kernel.source, "the process crashed or hung");
}

static void compare_seeds(uint64_t first, uint64_t count, const char *devices) {
  progress *all = mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(all != MAP_FAILED);
  uint64_t running = setting("WEFT_RANDOM_JOBS", 2);
  assert_in_range(running, 1, MAX_JOBS);
  all->next_seed = first;
  all->end_seed = all->next_seed + count;
  worker w = {.all = all, .devices = devices};
  ASSERT_OK(settings_isa(&w.best_isa));
  for (w.job = all->jobs; w.job < all->jobs + running; w.job++) start_worker(w);

  while (running) {
    int status = 0;
    pid_t ended = wait(&status);
    assert_true(ended > 0);
    for (w.job = all->jobs; w.job->process != ended;) w.job++;
    if (status == 0) {
      running--;
      continue;
    }
    in_arena(w, report_crash);
    start_worker(w);
  }
  print_message("%" PRIu64 " kernels, of which %" PRIu64 " must fault; %" PRIu64 " comparisons\n",
                all->kernels, all->faults, all->comparisons);
  if (all->kept_from_peer)
    print_message("%" PRIu64 " with barriers were kept from the peer, since it is PoCL\n",
                  all->kept_from_peer);
  assert_int_equal(all->failures, 0);
  assert_int_equal(all->kernels, count);
}

static void passes_keep_results(void **state) {
  (void)state;
  compare_seeds(100, 40, "lowered");
}

static void devices_agree(void **state) {
  (void)state;
  compare_seeds(2, 3, NULL);
}

static void chosen_seeds_agree(void **state) {
  (void)state;
  compare_seeds(setting("WEFT_RANDOM_SEED", 0), setting("WEFT_RANDOM_COUNT", 0),
                settings_variable("WEFT_RANDOM_DEVICES"));
}

int main(void) {
  const struct CMUnitTest quick[] = {cmocka_unit_test(passes_keep_results), cmocka_unit_test(devices_agree)};
  const struct CMUnitTest chosen[] = {cmocka_unit_test(chosen_seeds_agree)};
  return settings_variable("WEFT_RANDOM_COUNT") ? RUN_ONCE(chosen) : RUN_ONCE(quick);
}
