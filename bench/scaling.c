// Compares the throughput of `cpu` launches on all cores with that of as many independent processes, each
// with one thread. Those share the caches, the memory and the power budget too, so they are what threads can
// reach.
#define _DEFAULT_SOURCE
#include "record.h"
#include "trial.h"

#include "base/clock.h"
#include "runtime/settings.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] = "usage: weft_scaling [KERNEL...]    (WEFT_THREADS sets the number of cores)\n";

enum { ROUNDS = 7, TARGET_PERCENT = 90, EXIT_USAGE = 2 };
static const double window = 0.2; // In seconds.

static const char *const default_names[] = {"kde",    "glm_grid", "escape", "nbody",
                                            "option", "collatz",  "pairs"};

// Its first items are far longer than its last.
static const bench_case pairs = {
    .name = "pairs",
    .source = "kernel void pairs(global double *sum, global const double *x, int n) {\n"
              "  int i = get_global_id(0);\n"
              "  double total = 0;\n"
              "  for (int j = 0; j < (n - i) / (1 + i / 1024); j++) total += exp(-fabs(x[i] - x[j]));\n"
              "  sum[i] = total;\n"
              "}\n",
    .range = {.rank = 1, .size = {16384}},
    .argument_count = 3,
    .arguments = {{.dtype = WEFT_F64, .count = 16384},
                  {.dtype = WEFT_F64, .count = 16384},
                  {.dtype = WEFT_I32, .value = 16384}}};

// In memory that the processes share.
typedef struct {
  atomic_int warm, measured;
  atomic_bool has_failed;
  double rates[SETTINGS_MAX_THREADS];
} meeting;

static weft_status start(trial *t, const bench_case *of) {
  weft_device *cpu = NULL;
  weft_status status = trial_start(t, of, NULL);
  if (status == WEFT_OK) status = weft_device_open("cpu", &cpu);
  return status == WEFT_OK ? trial_enter(t, cpu, NULL) : status;
}

static weft_status launches_a_second(trial *t, double *out) {
  weft_status status = WEFT_OK;
  int count = 0;
  double since = clock_now();
  for (; status == WEFT_OK && clock_now() - since < window; count++) status = trial_launch_entry(t->entries);
  *out = count / (clock_now() - since);
  return status;
}

// The number of threads changes no bit.
static weft_status compare(const trial *found, const trial *expected) {
  for (size_t i = 0; i < found->of->argument_count; i++) {
    if (!found->of->arguments[i].count) continue;
    void *ours = NULL;
    void *theirs = NULL;
    weft_status status = weft_buffer_data(found->entries->args[i].as.buffer, &ours);
    if (status == WEFT_OK) status = weft_buffer_data(expected->entries->args[i].as.buffer, &theirs);
    if (status != WEFT_OK) return status;
    if (memcmp(ours, theirs, case_data_bytes(&found->of->arguments[i])) != 0)
      return fail(WEFT_ERROR_FAULT, "argument %zu differs between one thread and several", i + 1);
  }
  return WEFT_OK;
}

// A process keeps its core busy while it waits, so that none is measured on a quieter machine.
static weft_status meet(meeting *all, atomic_int *arrived, int count, trial *t) {
  weft_status status = WEFT_OK;
  for (++*arrived; *arrived < count && !all->has_failed && status == WEFT_OK;)
    status = trial_launch_entry(t->entries);
  return status;
}

static _Noreturn void be_process(meeting *all, int index, int count, const trial *threaded) {
  setenv("WEFT_THREADS", "1", true);
  trial t;
  weft_status status = start(&t, threaded->of);
  if (status == WEFT_OK && index == 0) status = compare(&t, threaded);
  if (status == WEFT_OK) status = meet(all, &all->warm, count, &t);
  if (status == WEFT_OK) status = launches_a_second(&t, &all->rates[index]);
  if (status == WEFT_OK) status = meet(all, &all->measured, count, &t);
  if (status != WEFT_OK) fprintf(stderr, "%s\n", weft_last_error());
  _exit(status != WEFT_OK);
}

// *slowest is that process's rate over the mean. It bounds a launch with too few gangs to help a slow core.
static weft_status run_processes(const trial *threaded, int count, double *rate, double *slowest) {
  meeting *all = mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED) return fail_out_of_memory();
  for (int i = 0; i < count && !all->has_failed; i++) {
    pid_t child = fork();
    if (child == 0) be_process(all, i, count, threaded);
    if (child < 0) all->has_failed = true;
  }
  for (int outcome = 0; wait(&outcome) > 0;)
    if (outcome) all->has_failed = true;
  *rate = 0;
  for (int i = 0; i < count; i++) *rate += all->rates[i];
  *slowest = 1;
  for (int i = 0; i < count; i++) *slowest = fmin(*slowest, all->rates[i] * count / *rate);
  weft_status status = all->has_failed ? fail(WEFT_ERROR_SYSTEM, "a process failed") : WEFT_OK;
  munmap(all, sizeof *all);
  return status;
}

static int compare_rates(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double rates[ROUNDS]) {
  qsort(rates, ROUNDS, sizeof *rates, compare_rates);
  return rates[ROUNDS / 2];
}

static weft_status run_case(const bench_case *of, int cores) {
  double threads[ROUNDS];
  double processes[ROUNDS];
  double slowest[ROUNDS];
  trial t;
  weft_status status = start(&t, of);
  for (int round = 0; round < ROUNDS && status == WEFT_OK; round++) {
    status = run_processes(&t, cores, &processes[round], &slowest[round]);
    // A fork leaves each page to be faulted in again.
    if (status == WEFT_OK) status = trial_launch_entry(t.entries);
    if (status == WEFT_OK) status = launches_a_second(&t, &threads[round]);
  }
  trial_end(&t);
  if (status != WEFT_OK) return fail(status, "%s: %s", of->name, weft_last_error());

  double percent = 100 * median(threads) / median(processes);
  printf("%-10s %9.1f %10.1f %12.0f%% %7.0f%%  %s %d%%\n", of->name, median(threads), median(processes),
         100 * median(slowest), percent, percent >= TARGET_PERCENT ? "meets" : "MISSES", TARGET_PERCENT);
  fflush(stdout);
  record("scaling", of->name, "threads", median(threads));
  record("scaling", of->name, "processes", median(processes));
  return WEFT_OK;
}

static weft_status run_named(arena *pool, const char *name, int cores) {
  static const char *const tables[] = {BENCH_KERNELS "/cases.tsv", BENCH_KERNELS "/more_cases.tsv"};
  if (!strcmp(name, pairs.name)) return run_case(&pairs, cores);
  for (size_t k = 0; k < COUNT_OF(tables); k++) {
    case_list cases = {0};
    weft_status status = cases_read(pool, tables[k], false, &cases);
    if (status != WEFT_OK) return status;
    for (size_t i = 0; i < cases.count; i++)
      if (!strcmp(cases.items[i].name, name)) return run_case(&cases.items[i], cores);
  }
  return fail(WEFT_ERROR_ARGUMENT, "the benchmark has no kernel `%s`", name);
}

int main(int argc, char **argv) {
  if (argc > 1 && argv[1][0] == '-') {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  const char *const *names = argc > 1 ? (const char *const *)argv + 1 : default_names;
  size_t count = argc > 1 ? (size_t)argc - 1 : COUNT_OF(default_names);
  arena pool = {0};
  int cores = 0;
  weft_status status = settings_threads(&cores);
  if (status == WEFT_OK)
    printf("Launches a second on %d cores, each launch with its wait.\n\n%-10s %9s %10s %13s %8s\n", cores,
           "kernel", "threads", "processes", "slowest core", "share");
  for (size_t i = 0; i < count && status == WEFT_OK; i++) status = run_named(&pool, names[i], cores);
  if (status == WEFT_OK) puts("\nAll results are the same on one thread and on several.");
  if (status != WEFT_OK) fprintf(stderr, "weft_scaling: %s\n", weft_last_error());
  arena_free(&pool);
  return status == WEFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
