// How addresses move from one item to its neighbour. Wrapping is ignored, so the answer is fit only for
// hints.
#include "emit/gpu_printer.h"

enum { LARGEST_RECORD_BYTES = 128 };

static const ir_shape fixed = {false, 0}, unknown = {true, 0};

static ir_shape moving_by(uint64_t stride) { return (ir_shape){false, (int64_t)stride}; }

static ir_shape stride_of(const ir_uniformity *group, const ir_shape *strides, const ir_instr *instr,
                          uint32_t axis) {
  if (ir_is_uniform(group->values[instr->id])) return fixed;
  if (instr->op == IR_QUERY) return moving_by(instr->query.axis == axis);
  if (!ir_is_pure(instr)) return unknown;
  bool moves = false;
  for (uint32_t k = 0; k < instr->count; k++) {
    if (strides[instr->args[k]->id].varies) return unknown;
    moves |= strides[instr->args[k]->id].stride != 0;
  }
  if (!moves) return fixed;
  const ir_instr *last = instr->args[instr->count - 1];
  uint64_t x = (uint64_t)strides[instr->args[0]->id].stride, y = (uint64_t)strides[last->id].stride;
  switch (instr->op) {
  case IR_ADD: return moving_by(x + y);
  case IR_SUB: return moving_by(x - y);
  case IR_MUL: return last->op == IR_CONST ? moving_by(x * (uint64_t)ir_signed_value(last)) : unknown;
  case IR_SEXT:
  case IR_ZEXT:
  case IR_NARROW: return moving_by(x);
  default: return unknown;
  }
}

const ir_shape *gpu_find_strides(arena *pool, const ir_function *entry, const ir_uniformity *group,
                                 uint32_t axis) {
  ir_shape *strides = ARENA_ARRAY(pool, ir_shape, entry->instr_count);
  IR_WALK (instr, entry) {
    if (instr->type != IR_VOID) strides[instr->id] = stride_of(group, strides, instr, axis);
  }
  return strides;
}

gpu_pattern gpu_pattern_of(const ir_shape *strides, const ir_instr *instr) {
  if (!ir_is_access(instr) || instr->access.memory->space != IR_GLOBAL) return GPU_STAYS;
  ir_shape shape = strides[instr->args[0]->id];
  int64_t bytes = ir_access_bytes(&instr->access);
  if (shape.varies || shape.stride < 0) return GPU_JUMPS;
  if (shape.stride <= bytes) return shape.stride ? GPU_STREAMS : GPU_STAYS;
  return shape.stride <= LARGEST_RECORD_BYTES ? GPU_PICKS_MEMBER : GPU_JUMPS;
}
