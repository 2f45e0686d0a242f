// Random kernels that are smooth almost everywhere, with results of modest size.
#ifndef WEFT_TESTS_GRADIENT_PROGRAMS_H
#define WEFT_TESTS_GRADIENT_PROGRAMS_H

#include "base/arena.h"

// The kernel is the last of the source, and takes these in order:
//   out, io, note   doubles, PROGRAM_SLOTS for each item; `note` is written only
//   total           PROGRAM_TABLE doubles, to accumulate in
//   x, w            PROGRAM_TABLE doubles, to read
//   index           PROGRAM_TABLE ints below that
//   visits          an int for each item
//   s, t            doubles
//   n               the int PROGRAM_ARRAY
//   scratch         if it cooperates and is bold, local memory for PROGRAM_GROUP doubles
enum { PROGRAM_SLOTS = 3, PROGRAM_TABLE = 16, PROGRAM_ARRAY = 4, PROGRAM_GROUP = 4 };

typedef struct {
  const char *source; // One statement to a line; a line that opens a block ends with its brace.
  const char *active;
  size_t items; // At most PROGRAM_TABLE.
  bool cooperates;
  // It may go past the limits of reverse mode: loops may update buffers in place, local memory may be an
  // argument, and groups may be ragged.
  bool is_bold;
} random_program;

// Inside arena_run(pool).
random_program program_of_seed(arena *pool, uint64_t seed);

#endif
