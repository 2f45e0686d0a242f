// CUDA C to a loadable image. Needs no GPU. Compute capabilities are written as 90 for 9.0.
#ifndef WEFT_DRIVERS_CUDA_NVRTC_H
#define WEFT_DRIVERS_CUDA_NVRTC_H

#include "base/arena.h"

// Loads the newest NVRTC whose output a driver of this version (13000 for 13.0) runs on a GPU this old. One
// call at a time, until one has succeeded.
weft_status nvrtc_load(int driver_version, int capability);

// Inside arena_run(pool), through the disk cache. Machine code or, for a GPU that NVRTC does not know, PTX.
const void *nvrtc_compile(arena *pool, const char *source, int capability, size_t *size);

#endif
