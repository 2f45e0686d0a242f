// A sparse map from the bytes of one memory to an access that touched them.
#ifndef WEFT_DRIVERS_CHECK_SHADOW_H
#define WEFT_DRIVERS_CHECK_SHADOW_H

#include "base/arena.h"

typedef struct {
  uint64_t item;      // Its group's number times the group size, plus its linear local id.
  uint32_t phase;     // One more than the barriers that its group had passed. 0: there was no access.
  uint32_t step : 31; // The step to cite.
  uint32_t lenient : 1;
} shadow_mark;

// Start one as (shadow){.size = bytes}.
typedef struct {
  uint64_t size;
  struct shadow_page *pages;
} shadow;

typedef struct {
  shadow_mark *first;
  uint32_t count;
} shadow_marks;

// A cell is 1, 2, 4 or 8 bytes, at a multiple of its size. These are the marks that cover it, to be read.
shadow_marks shadow_read(const shadow *map, uint64_t offset, uint32_t bytes);
// Marks that cover the cell and nothing else, to be changed. Inside arena_run(pool).
shadow_marks shadow_write(arena *pool, shadow *map, uint64_t offset, uint32_t bytes);

#endif
