// The checks of a launch. A failure's message does not yet name the kernel.
#ifndef WEFT_RUNTIME_LAUNCH_H
#define WEFT_RUNTIME_LAUNCH_H

#include "runtime/objects.h"

// As for weft_enqueue().
typedef struct {
  weft_queue *queue;
  weft_kernel *kernel;
  const weft_range *range;
  const weft_arg *args;
  size_t count;
  weft_event *const *after;
  weft_event **done;
  bool only_prepares;
  bool continues; // As a task's.
} launch_call;

// The queue must be given.
weft_status launch_submit(const launch_call *call);

// The room that arguments_bind() needs.
size_t arguments_size(const ir_kernel *kernel);
// Checks and converts one argument for each parameter, into zeroed room that is aligned to 16, and says what
// the variant must know of them.
weft_status arguments_bind(const weft_kernel *kernel, const weft_device *device, const weft_arg *args,
                           driver_argument *out, ir_variant *variant);

// Checks the range, settles its group, and says what the variant must know of it.
weft_status range_plan(const weft_kernel *kernel, const weft_device *device, const weft_range *range,
                       driver_range *out, ir_variant *variant);

static inline bool range_is_empty(const driver_range *range) {
  return !range->size[0] || !range->size[1] || !range->size[2];
}

#endif
