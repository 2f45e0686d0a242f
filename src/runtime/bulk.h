// Copies and fills of the host's memory. Large ones are shared among threads: one core can neither use all of
// the memory's bandwidth, nor take the faults of fresh pages quickly.
#ifndef WEFT_RUNTIME_BULK_H
#define WEFT_RUNTIME_BULK_H

#include <stddef.h>
#include <stdint.h>

// As memmove().
void bulk_move(void *to, const void *from, size_t size);
// With the low `pattern_size` bytes of `pattern`: 1, 2, 4 or 8, which divides `size`.
void bulk_fill(void *to, size_t size, uint64_t pattern, size_t pattern_size);

// Ends the threads, at exit.
void bulk_stop(void);

#endif
