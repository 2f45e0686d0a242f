// Which variables may still be read, at the places where control flow parts or joins.
#ifndef WEFT_IR_LIVENESS_H
#define WEFT_IR_LIVENESS_H

#include "ir/ir.h"

// A set of variable ids: the words of a bit set that are not zero, in order. A long function has many
// variables and many constructs, but few variables are alive at each.
typedef struct {
  struct ir_live_word *words;
  uint32_t count, capacity;
} ir_live_set;

// The tables go by instruction id.
typedef struct {
  ir_live_set *at_entry;
  ir_live_set **after;    // A construct.
  ir_live_set **at_start; // Of the body of a block or loop, or of the second arm of an if.
  bool *unread;           // An IR_SET whose value nothing reads.
} ir_liveness;

ir_liveness ir_find_liveness(arena *pool, const ir_function *function);

bool ir_is_live(const ir_live_set *set, size_t id);

typedef struct {
  uint32_t next_word;
  uint64_t bits; // That are left of the word before.
} ir_live_cursor;

// The members in order, and then SIZE_MAX. The cursor starts zeroed.
size_t ir_next_live(const ir_live_set *set, ir_live_cursor *cursor);

#define IR_EACH_LIVE(id, set)                                                                                \
  for (ir_live_cursor id##_cursor = {0}; !id##_cursor.next_word; id##_cursor.next_word = 1)                  \
    for (size_t id; ((id) = ir_next_live(set, &id##_cursor)) != SIZE_MAX;)

#endif
