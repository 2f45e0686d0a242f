// Which variables may still be read, at the places where control flow parts or joins.
#ifndef WEFT_IR_LIVENESS_H
#define WEFT_IR_LIVENESS_H

#include "base/bitset.h"
#include "ir/ir.h"

// Sets of variable ids. The tables go by instruction id.
typedef struct {
  size_t words;
  uint64_t *at_entry;
  uint64_t **after;    // A construct.
  uint64_t **at_start; // Of the body of a block or loop, or of the second arm of an if.
  bool *unread;        // An IR_SET whose value nothing reads.
} ir_liveness;

ir_liveness ir_find_liveness(arena *pool, const ir_function *function);

#endif
