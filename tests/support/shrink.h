// Cuts down a generated source that shows a fault.
#ifndef WEFT_TESTS_SUPPORT_SHRINK_H
#define WEFT_TESTS_SUPPORT_SHRINK_H

#include "base/arena.h"

typedef struct {
  arena *pool;
  bool (*still_fails)(const char *source, void *context);
  void *context;
  size_t kept;                  // So many bytes at the start stay as they are. They end a line.
  const char *const *stand_ins; // NULL, or a NULL-ended list of what to try within each pair of brackets.
} shrinker;

// The source has one statement to a line, and a line that opens a block ends with its brace. Works inside
// arena_run(pool).
const char *shrink_source(const shrinker *s, const char *source);

#endif
