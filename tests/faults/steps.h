// Steps that jobs are made of. Those that run work check its results.
#ifndef WEFT_TESTS_FAULTS_STEPS_H
#define WEFT_TESTS_FAULTS_STEPS_H

#include "faults/sweep.h"

// Returns from a step at a failure.
#define TRY(call)                                                                                            \
  do {                                                                                                       \
    weft_status tried = call;                                                                                \
    if (tried != WEFT_OK) return tried;                                                                      \
  } while (0)

enum { ITEMS = 8 };

// Also checks that a fault has not spoiled the device's description.
job_step open_device;
// The first three, of ITEMS doubles.
job_step make_buffers;

// Each compiles kernels[0], and its partner runs it over those buffers.
job_step compile_square, run_square;
job_step compile_sums, run_sums;
job_step compile_printer, run_printer;
// After compile_square.
job_step differentiate, run_gradient;
// On a queue of its own, with events, a timing, a fill, a copy and a callback.
job_step run_queued;
// On `cpu` and `check`.
job_step run_out_of_bounds;

// To another device and back. Between two GPUs, that is through the host.
job_step copy_abroad;
// A buffer large enough to be mapped, staged and copied by several threads.
job_step copy_much;

// Makes a buffer of doubles, unless an earlier try has.
weft_status ensure_buffer(weft_device *device, size_t count, const double *data, weft_buffer **out);
// That element i is constant + linear * i + square * i * i.
weft_status expect(weft_buffer *buffer, double constant, double linear, double square);

#endif
