#ifndef WEFT_TESTS_LIMITS_SOURCES_H
#define WEFT_TESTS_LIMITS_SOURCES_H

#include "bench/shapes.h"
#include "support/support.h"

// It lasts until the test ends.
const char *source_of(const kernel_shape *shape, size_t count);

#endif
