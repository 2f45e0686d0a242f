// Compiled code on disk, for drivers. A key is the digest of all that the code depends on: the driver's name,
// the emitted source, the flags, the compiler's identity and the hardware.
//
// The cache is only ever a saving: whatever goes wrong with it counts as a miss.
#ifndef WEFT_RUNTIME_CACHE_H
#define WEFT_RUNTIME_CACHE_H

#include "base/arena.h"
#include "base/sha256.h"

// Past either, the entries that have gone unused the longest are removed.
enum { CACHE_MAX_BYTES = 256 << 20, CACHE_MAX_ENTRIES = 4096 };

// Both work inside arena_run(pool). The entry's bytes, followed by a zero; or NULL.
const void *cache_load(arena *pool, const digest *key, size_t *size);
void cache_store(arena *pool, const digest *key, const void *bytes, size_t size);

#endif
