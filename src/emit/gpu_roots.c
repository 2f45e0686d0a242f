// NVIDIA's rsqrt of a float is one instruction, and three more that scale a subnormal argument. A softened
// distance, such as x * x + y * y + 0.01f, is never subnormal, so it can do without them.
#include "emit/gpu_printer.h"

#include <float.h>

enum { DEPTH = 6 };

typedef enum { ANY, NOT_NEGATIVE, NORMAL_OR_MORE } floor_kind;

static floor_kind floor_of_sum(floor_kind x, floor_kind y) {
  if (x == ANY || y == ANY) return ANY;
  return x > y ? x : y;
}

// What is known of a float, unless it is NaN.
static floor_kind floor_of(const ir_instr *value, int depth) {
  if (value->op == IR_CONST) {
    if (ir_float_value(value) >= FLT_MIN) return NORMAL_OR_MORE;
    return ir_float_value(value) >= 0 ? NOT_NEGATIVE : ANY;
  }
  if (depth == 0) return ANY;
  ir_instr *const *args = value->args;
  switch (value->op) {
  case IR_FABS: return NOT_NEGATIVE;
  case IR_FMUL: return args[0] == args[1] ? NOT_NEGATIVE : ANY;
  case IR_FADD: return floor_of_sum(floor_of(args[0], depth - 1), floor_of(args[1], depth - 1));
  case IR_FMA:
  case IR_MAD: return args[0] == args[1] ? floor_of(args[2], depth - 1) : ANY;
  default: return ANY;
  }
}

bool gpu_is_plain_root(const ir_instr *instr) {
  return instr->op == IR_MATH && instr->math == IR_MATH_RSQRT && instr->type == IR_F32 &&
         floor_of(instr->args[0], DEPTH) == NORMAL_OR_MORE;
}
