#ifndef WEFT_TESTS_GPU_SOURCES_H
#define WEFT_TESTS_GPU_SOURCES_H

#include "base/arena.h"
#include "support/support.h"

// An arena that lasts until the test ends, for work inside arena_run().
arena *test_arena(void);

// The text of a file, named from the project's root. It lasts until the test ends.
const char *source_at(const char *path);

#endif
