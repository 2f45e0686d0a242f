// Host work on all cores, for data of the GPU's sizes.
#ifndef WEFT_BENCH_PARALLEL_H
#define WEFT_BENCH_PARALLEL_H

#include <stddef.h>

// Calls work() once for each block of [0, count), on any thread.
enum { PARALLEL_BLOCK = 1 << 20 }; // Suits most work.
void in_parallel(size_t count, size_t block, void (*work)(void *context, size_t first, size_t end),
                 void *context);

#endif
