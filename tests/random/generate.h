// Random kernels whose every result is defined, so that any two devices must agree to the bit.
#ifndef WEFT_TESTS_RANDOM_GENERATE_H
#define WEFT_TESTS_RANDOM_GENERATE_H

#include "base/text.h"

// Every kernel is called `random_kernel`. It takes these buffers in this order, then a uint, then local
// memory for RANDOM_MAX_GROUP uints if `takes_local`.
typedef struct {
  const char *name;
  weft_dtype dtype;
  size_t count;
  bool is_input; // Never written.
} random_buffer;

enum { RANDOM_BUFFERS = 12, RANDOM_MAX_ITEMS = 512, RANDOM_MAX_GROUP = 128 };
extern const random_buffer random_buffers[RANDOM_BUFFERS];

typedef struct {
  const char *source; // One statement to a line; a line that opens a block ends with its brace.
  weft_range range;
  bool has_barriers, takes_local;
  bool recurses;
  bool may_fault; // At one place in the source.
} random_kernel;

// Inside arena_run(pool). Without `extended` the kernel is standard OpenCL C 1.2. With it, it also uses what
// only weft defines, and needs --ragged.
random_kernel random_generate(arena *pool, uint64_t seed, bool extended);

// The next of a sequence (SplitMix64: Steele, Lea and Flood, 2014).
uint64_t random_next(uint64_t *state);

#endif
