// One case, run on the peer and then on weft's devices from the same inputs.
#ifndef WEFT_BENCH_TRIAL_H
#define WEFT_BENCH_TRIAL_H

#include "cases.h"
#include "peer/peer.h"

typedef struct {
  const bench_case *of;
  bool is_timed;
  weft_kernel *kernels[2]; // With checks, and without.
  void *inputs[CASE_MAX_ARGUMENTS];
  void *expected[CASE_MAX_ARGUMENTS]; // The peer's results, for the buffers that the kernel writes.
  void *scratch;
} trial;

// A time is that of one launch and its wait: the median of five, after the launch whose results are compared.
// Unless `is_timed`, only that launch is made. End the trial even if it could not be started.
weft_status trial_start(trial *t, const bench_case *of, bool is_timed, peer_device *peer,
                        double *peer_seconds);
// WEFT_ERROR_FAULT, saying where, if the results are not the peer's.
weft_status trial_run(trial *t, weft_device *device, bool unchecked, double *seconds);
void trial_end(trial *t);

// Floats agree to rounding, relative to their own size or to that of their neighbours, since sums cancel. A
// few integers in a thousand may differ, since a count that depends on rounding differs between any two
// compilers.
weft_status results_agree(weft_dtype dtype, const void *found, const void *expected, size_t count);

#endif
