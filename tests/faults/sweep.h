// Runs a job again and again, with a fault at its first call of some kind, then at its second, and so on to
// its last. Each time, a step that fails must give a fitting error and then work when it is tried again, and
// nothing may be left behind.
#ifndef WEFT_TESTS_FAULTS_SWEEP_H
#define WEFT_TESTS_FAULTS_SWEEP_H

#include "faults/inject.h"
#include "support/support.h"

// What the steps of a job share. All its handles are released after each run.
typedef struct {
  const char *device_name;
  weft_device *device, *other;
  weft_module *module;
  weft_kernel *kernels[2];
  weft_buffer *buffers[4];
  weft_queue *queue;
  weft_program *program;
} bench;

// It must be fit to try again, and use no assertions. It gives WEFT_ERROR_INTERNAL for a wrong result.
typedef weft_status job_step(bench *it);

// The lists are NULL-ended.
typedef struct {
  job_step *const *before; // Once, with no faults. Its handles last through the sweep.
  job_step *const *steps;
  bool is_first_use;           // Each run has a process of its own, in which weft has done nothing else.
  bool must_not_fail;          // The faults are ones that weft works around.
  long stride;                 // Unless it is 0 or WEFT_TEST_WIDE is 1, only calls this far apart fail.
  long (*count_objects)(void); // Unless NULL: those of a driver other than the fakes.
} fault_job;

#define STEPS(...) ((job_step *const[]){__VA_ARGS__, NULL})

void sweep(const char *device_name, const fault_job *job, fault_plan plan);
// With a fault that passes, and with one that lasts until a step has failed. Unless WEFT_TEST_WIDE is 1, the
// second begins at only some of the calls.
void sweep_both_ways(const char *device_name, const fault_job *job, call_kind kind);

// With no faults.
weft_status run_job(const char *device_name, job_step *const *steps);

#endif
