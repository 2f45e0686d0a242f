// Runs a random kernel somewhere, and compares the outcome with that of `check`.
#ifndef WEFT_TESTS_RANDOM_COMPARE_H
#define WEFT_TESTS_RANDOM_COMPARE_H

#include "random/generate.h"

typedef struct {
  // One of weft's; "peer", the untranslated source on the driver of opencl:0; or "lowered".
  const char *device;
  const char *isa, *compiler; // For `cpu`.
} random_target;

typedef struct {
  uint64_t seed;
  bool extended;
  random_kernel kernel;
} random_case;

typedef struct {
  weft_status status;
  const char *message;
  uint8_t *contents[RANDOM_BUFFERS];
} random_outcome;

enum {
  RANDOM_ARGUMENTS = RANDOM_BUFFERS + 2,
  RANDOM_LOCAL_BYTES = RANDOM_MAX_GROUP * sizeof(uint32_t),
  RANDOM_MAX_OPTIONS = 3
};

size_t random_bytes(const random_buffer *buffer);
uint32_t random_knob(const random_case *c);
// Fills in a zeroed list.
void random_options(const random_case *c, const char **out);
weft_status random_run_lowered(const random_case *c, uint8_t *const *contents);

// All of these work inside arena_run(pool).
random_outcome random_run(arena *pool, const random_case *c, random_target target);
random_outcome random_expected(arena *pool, const random_case *c);
// Whether the generator may give such an outcome on `check`.
bool random_is_defined(const random_case *c, const random_outcome *expected);
// NULL if they agree.
const char *random_difference(arena *pool, const random_outcome *expected, const random_outcome *actual);

// The source without the statements and blocks that the difference does not need.
const char *random_shrink(arena *pool, const random_case *c, random_target target);

#endif
