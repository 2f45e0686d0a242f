#include "ir/offsets.h"

// How far into an expression to look, and the largest multiplier that is taken for a stride.
enum { DEPTH = 6, LARGEST_FACTOR = 1 << 30 };

static uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b) {
    uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static uint64_t constant_factor(const ir_instr *constant) {
  uint64_t size = (int64_t)constant->bits < 0 ? 0 - constant->bits : constant->bits;
  return size > LARGEST_FACTOR ? common_divisor(size, LARGEST_FACTOR) : size;
}

static uint64_t factor_of(const ir_instr *value, int depth) {
  if (value->op == IR_CONST) return constant_factor(value);
  if (value->op == IR_MUL && value->args[1]->op == IR_CONST) return constant_factor(value->args[1]);
  if (depth == 0 || (value->op != IR_ADD && value->op != IR_SUB && value->op != IR_SELECT)) return 1;
  ir_instr *const *terms = value->args + value->count - 2;
  return common_divisor(factor_of(terms[0], depth - 1), factor_of(terms[1], depth - 1));
}

uint64_t ir_offset_factor(const ir_instr *offset) { return factor_of(offset, DEPTH); }

uint32_t ir_offset_alignment(const ir_instr *offset, uint32_t most) {
  return (uint32_t)common_divisor(ir_offset_factor(offset), most);
}

ir_instr *ir_divide_offset(ir_builder *b, ir_instr *offset, uint64_t unit) {
  if (unit == 1) return offset;
  if (ir_offset_factor(offset) % unit) return ir_binary_int(b, IR_ASHR, offset, __builtin_ctzll(unit));
  if (offset->op == IR_CONST) return ir_int(b, IR_I64, (int64_t)offset->bits / (int64_t)unit);
  if (offset->op == IR_MUL)
    return ir_binary(b, IR_MUL, offset->args[0], ir_divide_offset(b, offset->args[1], unit));
  ir_instr *x = ir_divide_offset(b, offset->args[offset->count - 2], unit);
  ir_instr *y = ir_divide_offset(b, offset->args[offset->count - 1], unit);
  return offset->op == IR_SELECT ? ir_select(b, offset->args[0], x, y) : ir_binary(b, offset->op, x, y);
}
