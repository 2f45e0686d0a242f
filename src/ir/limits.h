// What keeps the passes' time and memory in proportion to a kernel's size. docs/limits.md states these. Each
// function abandons the arena's work with WEFT_ERROR_UNSUPPORTED, and is called before the work that it
// saves.
#ifndef WEFT_IR_LIMITS_H
#define WEFT_IR_LIMITS_H

#include "ir/ir.h"

enum {
  IR_MAX_OPERATIONS = 250000,    // Of a kernel with all that it calls, and of a function as it grows.
  IR_MAX_LOWERED = 750000,       // Of a function with its checks, printing and collectives spelled out.
  IR_MAX_INLINED = 750000,       // Copied into callers, in all.
  IR_MAX_MADE = 3000000,         // In one module, with those that passes have since removed.
  IR_MAX_DEPTH = 1500,           // Of constructs. Passes recurse over them.
  IR_MAX_LOOP_DEPTH = 256,       // An analysis may take a round for each.
  IR_MAX_TABLE_BYTES = 16 << 20, // Of a kernel's constant data, which is printed as source.
  IR_MAX_LIVE_WORDS = 4000000,
  IR_MAX_REVISITS = 25000000 // Instructions that one analysis goes over again, until it settles.
};

_Noreturn void ir_refuse_size(arena *pool, const ir_function *function, int limit, const char *what);

// `cause` ends the sentence "... passes the limit of N operations".
void ir_limit_operations(arena *pool, const ir_function *function, size_t count, const char *cause);
void ir_limit_depth(arena *pool, const ir_function *function);
// Once for each walk of an analysis over the function. *visits starts at zero.
void ir_limit_revisits(arena *pool, const ir_function *function, size_t *visits);

#endif
