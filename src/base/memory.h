// Host memory for buffers.
#ifndef WEFT_BASE_MEMORY_H
#define WEFT_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMORY_ALIGNMENT = 64 };

// NULL if there is not enough. Free it with the same size.
void *memory_allocate(size_t size, bool zeroed);
void memory_free(void *memory, size_t size);

// The bytes that the machine has.
uint64_t memory_installed(void);

#endif
