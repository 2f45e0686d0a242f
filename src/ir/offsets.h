// Byte offsets as multiples of a unit.
#ifndef WEFT_IR_OFFSETS_H
#define WEFT_IR_OFFSETS_H

#include "ir/build.h"

// A number that the IR_I64 value is a multiple of, by the way it is built; 0 if the value is zero.
uint64_t ir_offset_factor(const ir_instr *offset);
// The greatest power of two, up to `most`, that divides that factor.
uint32_t ir_offset_alignment(const ir_instr *offset, uint32_t most);
// The value divided by `unit`, which either divides its factor or is a power of two that divides the value.
ir_instr *ir_divide_offset(ir_builder *b, ir_instr *offset, uint64_t unit);

#endif
