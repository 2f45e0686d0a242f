// Arithmetic on counts and sizes.
#ifndef WEFT_BASE_COUNTS_H
#define WEFT_BASE_COUNTS_H

#include <stdint.h>

static inline uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t greatest(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

#endif
