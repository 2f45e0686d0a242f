// OpenCL C to IR. These functions work inside arena_run(pool), and their results live in that arena.
#ifndef WEFT_FRONT_FRONT_H
#define WEFT_FRONT_FRONT_H

#include "ir/lower.h"

typedef struct {
  const char *path; // Named in messages, and where #include "..." looks first. NULL for source from memory.
  const char *bytes;
  size_t length;
  const char *const *options; // As the user gave them, NULL-ended; or NULL.
} front_input;

// A verified, fused and analysed module that does not refer to `input`. Appends any warnings, each ending in
// a newline. A bad option is WEFT_ERROR_ARGUMENT, bad source WEFT_ERROR_COMPILE.
ir_module *front_compile(arena *pool, const front_input *input, text *warnings);

// Whether the option is --forward=... or --reverse=...
bool front_is_derivative(const char *option);

// All that a module is made from, apart from weft's own headers.
typedef struct front_sources {
  front_input input;
  LIST(const source_file *) included; // Each named by the path at which #include found it.
  size_t shard_count;                 // So many of `included`, from the first, are compiled before the input.
  bool is_saved;                      // `included` stands for the disk, and no warning is an error.
} front_sources;

// As front_compile(), and adds the files that it reads to `included`. The module refers to those.
ir_module *front_compile_sources(arena *pool, front_sources *sources, text *warnings);

// Compiles stdlib/maths/NAME.cl, with WEFT_HAS_FMA and WEFT_HAS_SCALING as 0 or 1 and WEFT_BITS as 32 or 64,
// and gives its weft_NAME_f32 or weft_NAME_f64.
ir_maths_finder front_find_maths;

#endif
