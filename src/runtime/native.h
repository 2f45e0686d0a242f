// Work that is a C function, weft's or the user's, ordered and poisoned by its buffers as a launch is.
#ifndef WEFT_RUNTIME_NATIVE_H
#define WEFT_RUNTIME_NATIVE_H

#include "runtime/task.h"

typedef struct {
  weft_queue *queue; // Of a host device, or of CUDA.
  task_manner manner;
  driver_function *function;
  const void *context; // Copied.
  size_t context_size;
  weft_buffer *inputs[2];  // Any may be NULL.
  weft_buffer *outputs[4]; // Likewise. They are wholly overwritten.
} native_call;

weft_status native_submit(const native_call *call);

// Where the function finds a buffer's elements.
void *native_address(const weft_buffer *buffer);

// Fails inside the function of weft_call_native(), which holds its stream and its buffers: work that it
// queued or waited for might never start.
weft_status native_refuse_reentry(void);

#endif
