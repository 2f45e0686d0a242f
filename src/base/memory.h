// Host memory for buffers.
#ifndef WEFT_BASE_MEMORY_H
#define WEFT_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMORY_ALIGNMENT = 64 };
// A copy of this size overflows the caches, and its target is likely to be untouched: malloc() maps it
// afresh.
enum { MEMORY_VAST = 32 << 20 };

// NULL if there is not enough. Free it with the same size.
void *memory_allocate(size_t size, bool zeroed);
void memory_free(void *memory, size_t size);

// A hint about any memory that will be written in full. Where it is still untouched, that then takes one
// fault for each 2 MiB and not 512.
void memory_prefer_huge_pages(void *memory, size_t size);

// As memcpy(), for one piece of a copy that is too large for the caches. It goes around them, and so does not
// read what it is about to overwrite.
void memory_stream(void *to, const void *from, size_t size);

// The bytes that the machine has.
uint64_t memory_installed(void);

// For each system's allocator. Large blocks get pages of their own, and each starts at another offset within
// the span: arrays that start at the same place in a page compete for cache sets when read side by side.
enum { MEMORY_MAPPED_FROM = 4 << 20, MEMORY_STAGGER_SPAN = 4096 };
size_t memory_stagger(void);

#endif
