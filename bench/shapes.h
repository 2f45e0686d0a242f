// Kernels of any length: some of ordinary kinds, and some that pass a limit. The tests use them too.
#ifndef WEFT_BENCH_SHAPES_H
#define WEFT_BENCH_SHAPES_H

#include "base/text.h"

typedef struct {
  const char *name;
  size_t count; // The usual length, or one that is refused.
  // Parts 1, 3 and 5 are repeated. In them @ is the number of the repeat, $ the next, and ? one far from it.
  // In the others @ is the length.
  const char *parts[7];
  const char *option;
  const char *refusal; // Part of the message.
  bool is_slow;        // To refuse, under the sanitisers.
} kernel_shape;

// Each ends with a NULL name.
extern const kernel_shape usual_shapes[], excessive_shapes[];

// Inside arena_run(pool).
const char *shape_source(arena *pool, const kernel_shape *shape, size_t count);

#endif
