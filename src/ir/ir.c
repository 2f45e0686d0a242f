#include "ir/ir.h"

#include <string.h>

#define INFO(name, spelling, operands) {spelling, operands},
const ir_op_info ir_op_table[IR_OP_COUNT] = {IR_OPS(INFO)};
const ir_op_info ir_math_table[IR_MATH_COUNT] = {IR_MATHS(INFO)};

uint32_t ir_type_size(ir_type type) {
  static const uint8_t sizes[] = {0, 1, 4, 8, 4, 8, 8};
  return sizes[type];
}

const char *ir_type_name(ir_type type) {
  static const char *const names[] = {"void", "bool", "i32", "i64", "f32", "f64", "ptr"};
  return names[type];
}

uint32_t ir_cell_size(ir_cell cell) {
  static const uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 4, 8, 8};
  return sizes[cell];
}

ir_type ir_cell_type(ir_cell cell) {
  return cell <= IR_CELL_I32 ? IR_I32 : (ir_type)(IR_I32 + (cell - IR_CELL_I32));
}

ir_cell ir_type_cell(ir_type type) { return (ir_cell)(IR_CELL_I32 + (type - IR_I32)); }

uint32_t ir_access_bytes(const ir_access *access) { return ir_cell_size(access->cell) * access->lanes; }

ir_memory *ir_memory_of(const ir_instr *instr) {
  if (instr->op == IR_ADDRESS || instr->op == IR_MEMORY_SIZE) return instr->memory;
  return ir_is_access(instr) ? instr->access.memory : NULL;
}

int64_t ir_signed_value(const ir_instr *constant) {
  return constant->type == IR_I32 ? (int32_t)constant->bits : (int64_t)constant->bits;
}

double ir_float_value(const ir_instr *constant) {
  if (constant->type == IR_F64) {
    double value = 0;
    memcpy(&value, &constant->bits, sizeof value);
    return value;
  }
  uint32_t bits = (uint32_t)constant->bits;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

ir_instr *ir_walk_past(const ir_instr *instr) {
  while (!instr->next) {
    const ir_instr *owner = instr->parent->owner;
    if (!owner) return NULL;
    if (instr->parent == &owner->body && owner->otherwise.first) return owner->otherwise.first;
    instr = owner;
  }
  return instr->next;
}

ir_instr *ir_walk(const ir_instr *instr) {
  if (instr->body.first) return instr->body.first;
  return instr->otherwise.first ? instr->otherwise.first : ir_walk_past(instr);
}

bool ir_within(const ir_instr *instr, const ir_instr *construct) {
  while (instr && instr != construct) instr = instr->parent->owner;
  return instr != NULL;
}
