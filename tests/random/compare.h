// Runs a random kernel somewhere, and compares the outcome with that of `check`.
#ifndef WEFT_TESTS_RANDOM_COMPARE_H
#define WEFT_TESTS_RANDOM_COMPARE_H

#include "random/generate.h"

typedef struct {
  const char *device;         // One of weft's, or "peer": the untranslated source on opencl:0's driver.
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
