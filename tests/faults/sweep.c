#define _GNU_SOURCE
#include "faults/sweep.h"

#include "base/clock.h"
#include "faults/card.h"
#include "runtime/blocks.h"
#include "runtime/child.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A pool may grow in one run, as threads happen to meet. A leak grows in each.
enum { RUNS_TO_PROVE_A_LEAK = 8 };

// ---- What is held ----

typedef enum { BLOCKS, MAPPED, LIBRARIES, OBJECTS, EVENTS, DESCRIPTORS, TEMPORARIES, HELD_KINDS } held_kind;

static const char *const held_names[] = {"blocks of the heap", "mapped bytes", "libraries",
                                         "driver objects",     "CUDA events",  "descriptors",
                                         "temporary files"};

typedef struct {
  long counts[HELD_KINDS];
} census;

// A CUDA stream keeps its spare fences, each a block with an event. A failed submit may leave one with none,
// which a new process cannot tell from a leak by repeating the run.
static census take_census(const fault_job *job) {
  holdings held = holdings_now();
  long fences = card.events + (job->is_first_use ? card.failed_submits : 0);
  return (census){{held.blocks - fences, held.mapped_bytes, held.libraries,
                   card.objects + (job->count_objects ? job->count_objects() : 0), card.events,
                   count_files("/proc/self/fd"), count_files(getenv("TMPDIR"))}};
}

// HELD_KINDS if none has.
static held_kind first_grown(const census *before, const census *after) {
  held_kind kind = 0;
  while (kind < HELD_KINDS && after->counts[kind] <= before->counts[kind]) kind++;
  return kind;
}

// A worker may still be freeing what the caller has stopped waiting for.
static census settle(const fault_job *job, weft_device *device, const census *expected) {
  for (int tries = 0;; tries++) {
    if (device) blocks_give_back_all(device->home);
    census now = take_census(job);
    if (tries == 10 || first_grown(expected, &now) == HELD_KINDS) return now;
    clock_sleep(1e-3);
  }
}

// ---- One run ----

#define RELEASE_NEW(release, field)                                                                          \
  if (it->field != kept->field) release(it->field)

static void release_bench(const bench *it, const bench *kept) {
  for (size_t i = 0; i < COUNT_OF(it->buffers); i++) RELEASE_NEW(weft_buffer_release, buffers[i]);
  for (size_t i = 0; i < COUNT_OF(it->kernels); i++) RELEASE_NEW(weft_kernel_release, kernels[i]);
  RELEASE_NEW(weft_module_release, module);
  RELEASE_NEW(weft_queue_release, queue);
  RELEASE_NEW(weft_program_release, program);
}

// Work that no step waited for may have failed too, which a sync gives once.
static weft_status drain(weft_device *device) {
  if (!device) return WEFT_OK;
  weft_device_sync(device);
  weft_queue_sync(device->default_queue); // It keeps its last few failures.
  return weft_device_sync(device);
}

static weft_status drain_bench(const bench *it) {
  weft_status status = drain(it->device);
  return status == WEFT_OK ? drain(it->other) : status;
}

static weft_status run_steps(bench *it, job_step *const *steps) {
  weft_status status = WEFT_OK;
  for (; steps && *steps && status == WEFT_OK; steps++) status = (*steps)(it);
  return status;
}

weft_status run_job(const char *device_name, job_step *const *steps) {
  bench it = {.device_name = device_name};
  weft_status status = run_steps(&it, steps);
  release_bench(&it, &(bench){0});
  return status;
}

typedef struct {
  const fault_job *job;
  fault_plan plan;
  bench prepared;
  long nth;
  bool has_struck, has_failed;
  census held; // Afterwards.
} trial;

static bool is_fitting(weft_status status, const fault_plan *plan) {
  // Starting a thread or a program counts as an allocation.
  if (plan->kind == CALL_ALLOCATION && status == WEFT_ERROR_SYSTEM)
    return strstr(weft_last_error(), "cannot start");
  if (plan->kind == CALL_ALLOCATION || plan->kind == CALL_ARENA) return status == WEFT_ERROR_MEMORY;
  return status == WEFT_ERROR_MEMORY || status == WEFT_ERROR_SYSTEM || status == WEFT_ERROR_UNAVAILABLE;
}

static weft_status run_step(trial *run, bench *it, job_step *step) {
  (fail)(WEFT_ERROR_INTERNAL, "%s", "");
  weft_status status = step(it);
  if (status == WEFT_OK) return WEFT_OK;
  run->has_failed = true;
  if (!faults_disarm()) return (fail)(status, "it failed before the fault: %s", weft_last_error());
  if (run->job->must_not_fail || !is_fitting(status, &run->plan) || !weft_last_error()[0])
    return (fail)(status, "it gave status %d and `%s`", (int)status, weft_last_error());
  if (it->queue) weft_queue_sync(it->queue);
  status = drain_bench(it);
  if (status == WEFT_OK) status = step(it);
  return status == WEFT_OK ? WEFT_OK : (fail)(status, "the next try failed: %s", weft_last_error());
}

static bool run_trial(trial *run) {
  bench it = run->prepared;
  weft_status status = WEFT_OK;
  faults_arm(&run->plan, run->nth);
  for (job_step *const *step = run->job->steps; *step && status == WEFT_OK; step++)
    status = run_step(run, &it, *step);
  release_bench(&it, &run->prepared);
  run->has_struck = faults_disarm();
  if (status == WEFT_OK) status = drain_bench(&it);
  // What weft keeps for good, and did without during the fault, is made now.
  if (status == WEFT_OK && run->job->is_first_use) status = run_job(it.device_name, run->job->steps);
  if (status == WEFT_OK) status = drain_bench(&it);
  if (status == WEFT_OK) run->held = settle(run->job, it.device, &run->held);
  return status == WEFT_OK;
}

static bool run_in_child(void *context) {
  trial *run = context;
  if (run_trial(run)) return true;
  print_error("at call %ld:\n", run->nth);
  return false;
}

static void run_once(trial *run) {
  if (run->job->is_first_use) {
    child_finish(child_start(run_in_child, run));
    run->held.counts[EVENTS] = 0; // Their number depends on which threads took part.
  } else if (!run_trial(run)) {
    fail_msg("at call %ld on %s: %s", run->nth, run->prepared.device_name, weft_last_error());
  }
}

// ---- All runs ----

// Leaves in run->held the most that the next run may hold.
static void try_call(trial *run, long nth) {
  for (int runs = 1;; runs++) {
    census before = run->held;
    run->nth = nth;
    run_once(run);
    held_kind kind = first_grown(&before, &run->held);
    if (kind != HELD_KINDS && runs == RUNS_TO_PROVE_A_LEAK)
      fail_msg("a fault at call %ld on %s leaks %ld %s", nth, run->prepared.device_name,
               run->held.counts[kind] - before.counts[kind], held_names[kind]);
    if (run->job->is_first_use) run->held = before;
    if (kind == HELD_KINDS) return;
  }
}

static void end_sweep(void *context) {
  trial *run = context;
  release_bench(&run->prepared, &(bench){0});
  munmap(run, sizeof *run);
}

void sweep(const char *device_name, const fault_job *job, fault_plan plan) {
  test_variable("TMPDIR", test_folder());
  // Shared with children.
  trial *run = mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(run != MAP_FAILED);
  *run = (trial){.job = job, .plan = plan, .prepared = {.device_name = device_name}, .nth = LONG_MAX};
  at_test_end(end_sweep, run);
  ASSERT_OK(run_steps(&run->prepared, job->before));
  run_once(run);

  const char *wide = getenv("WEFT_TEST_WIDE");
  long stride = job->stride && !(wide && strcmp(wide, "1") == 0) ? job->stride : 1, nth = 1;
  for (try_call(run, nth); run->has_struck; try_call(run, nth)) nth += stride;
  assert_true(nth > 1);
  assert_true(run->has_failed || job->must_not_fail || stride > 1);
  if (wide) print_message("%ld calls on %s\n", nth - 1, device_name);
}

void sweep_both_ways(const char *device_name, const fault_job *job, call_kind kind) {
  sweep(device_name, job, (fault_plan){.kind = kind});
  enum { SPARSER = 7 };
  fault_job sparse = *job;
  sparse.stride = SPARSER * (job->stride ? job->stride : 1);
  sweep(device_name, &sparse, (fault_plan){.kind = kind, .lasts = true});
}
