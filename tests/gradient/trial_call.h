// A kernel with its arguments held on the host, so that it can be launched afresh at nearby points.
#ifndef WEFT_TESTS_GRADIENT_TRIAL_CALL_H
#define WEFT_TESTS_GRADIENT_TRIAL_CALL_H

#include "base/arena.h"
#include "gradient/trial.h"

typedef struct {
  weft_arg arg; // Unless it is a buffer or active.
  bool is_buffer, is_active;
  weft_dtype dtype;
  size_t count;
  void *elements;
} trial_slot;

// What the calls of one trial share. Everything here works inside arena_run(pool).
typedef struct {
  arena *pool;
  const trial *asked;
  LIST(weft_kernel *) kernels; // To release.
} trial_bench;

typedef struct {
  trial_bench *bench;
  weft_kernel *kernel;
  const char *options[4]; // Those that made the kernel.
  size_t slot_count;
  trial_slot *slots;
  size_t size; // The number of active numbers. A vector has them all, in the order of the slots.
} trial_call;

trial_call trial_original(trial_bench *bench);
// The derived kernel, all of whose shadows are active too and hold zeros. So its vectors are twice as long.
trial_call trial_derive(const trial_call *of, bool is_reverse);

double trial_element(const trial_slot *slot, size_t i);
double *trial_vector(const trial_call *call);
// The same call at another point, rounded to its dtypes.
trial_call trial_moved(const trial_call *call, const double *vector);
// The same call with what a launch leaves in its buffers.
trial_call trial_launch(const trial_call *call, weft_device *device);

const char *trial_slot_name(const trial_call *call, size_t slot);
// Of a place in a vector: "x[3]".
const char *trial_number_name(const trial_call *call, size_t place);

#endif
