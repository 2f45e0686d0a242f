// How the indices of accesses relate, after ir_narrow_offsets().
#ifndef WEFT_IR_INDICES_H
#define WEFT_IR_INDICES_H

#include "ir/ir.h"

// Whether, by the way they are built, `index` is `from` plus a small constant; and which.
bool ir_index_distance(const ir_instr *index, const ir_instr *from, int64_t *distance);

// Whether each turn of the loop adds a small constant to the index, 0 included, unless it wraps; and which.
bool ir_index_step(const ir_instr *index, const ir_instr *loop, int64_t *step);
// The same, from one row of the range to the next.
bool ir_index_row_step(const ir_instr *index, int64_t *step);

#endif
