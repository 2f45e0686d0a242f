// Keeping a thread's CUDA context across a call into a library that changes it. It needs no device, so it
// serves before the `cuda` driver has loaded.
#ifndef WEFT_DRIVERS_CUDA_CONTEXT_H
#define WEFT_DRIVERS_CUDA_CONTEXT_H

#include "base/library.h"

// One that is all zeros does nothing.
typedef struct {
  library_function *get, *set;
} cuda_keeper;

// Leaves it zeroed if NVIDIA's driver is not installed.
void cuda_keeper_load(cuda_keeper *keeper);
void *cuda_keeper_save(const cuda_keeper *keeper);
void cuda_keeper_restore(const cuda_keeper *keeper, void *context);

#endif
