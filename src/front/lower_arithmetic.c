#include "front/lowering.h"

ir_type lane_type(const type *t) {
  switch (t->kind) {
  case TYPE_VOID: return IR_VOID;
  case TYPE_LONG:
  case TYPE_ULONG: return IR_I64;
  case TYPE_FLOAT: return IR_F32;
  case TYPE_DOUBLE: return IR_F64;
  default: return t->kind >= TYPE_POINTER ? IR_PTR : IR_I32;
  }
}

ir_cell lane_cell(const type *t) {
  switch (t->kind) {
  case TYPE_CHAR: return IR_CELL_I8;
  case TYPE_BOOL:
  case TYPE_UCHAR: return IR_CELL_U8;
  case TYPE_SHORT: return IR_CELL_I16;
  case TYPE_HALF:
  case TYPE_USHORT: return IR_CELL_U16;
  default: return ir_type_cell(lane_type(t));
  }
}

// A constant pointer is as it would be stored, so its arithmetic is that of integers.
static uint64_t fold(const ir_instr *instr, const uint64_t *operands) {
  if (instr->op == IR_PTR_ADD) return operands[0] + operands[1];
  return instr->op > IR_MATH ? operands[0] : ir_evaluate(instr, operands);
}

ir_instr *lower_operation(lowering *l, ir_op op, ir_type result, uint32_t count, ir_instr *const *operands) {
  ir_instr *instr = ir_emit(&l->b, op, result, count, operands);
  if (l->mode.may_fuse && (op == IR_FADD || op == IR_FSUB || op == IR_FMUL)) instr->flags = IR_MAY_FUSE;

  uint64_t bits[3] = {0};
  for (uint32_t k = 0; k < count; k++) {
    if (operands[k]->op != IR_CONST) return instr;
    bits[k] = operands[k]->bits;
  }
  if (op > IR_MATH && l->function) return instr; // In code, the only constant pointer is null.
  uint64_t folded = fold(instr, bits);
  instr->op = IR_CONST;
  instr->count = instr->flags = 0;
  instr->bits = folded;
  return instr;
}

ir_instr *lower_unary(lowering *l, ir_op op, ir_instr *x) { return lower_operation(l, op, x->type, 1, &x); }

ir_instr *lower_binary(lowering *l, ir_op op, ir_instr *x, ir_instr *y) {
  return lower_operation(l, op, op >= IR_EQ && op <= IR_FLE ? IR_BOOL : x->type, 2, (ir_instr *[]){x, y});
}

ir_instr *lower_binary_int(lowering *l, ir_op op, ir_instr *x, int64_t y) {
  return lower_binary(l, op, x, ir_int(&l->b, x->type == IR_PTR ? IR_I64 : x->type, y));
}

ir_instr *lower_cast(lowering *l, ir_op op, ir_type to, ir_instr *x) {
  return x->type == to ? x : lower_operation(l, op, to, 1, &x);
}

ir_instr *lower_select(lowering *l, ir_instr *condition, ir_instr *if_true, ir_instr *if_false) {
  if (condition->op == IR_CONST) return condition->bits ? if_true : if_false;
  return ir_select(&l->b, condition, if_true, if_false);
}

ir_op op_for_type(ir_op op, const type *t) {
  static const struct {
    ir_op if_signed, if_unsigned, if_float;
  } kin[] = {{IR_ADD, IR_ADD, IR_FADD},   {IR_SUB, IR_SUB, IR_FSUB},   {IR_MUL, IR_MUL, IR_FMUL},
             {IR_SDIV, IR_UDIV, IR_FDIV}, {IR_SREM, IR_UREM, IR_SREM}, {IR_ASHR, IR_LSHR, IR_ASHR},
             {IR_SMIN, IR_UMIN, IR_FMIN}, {IR_SMAX, IR_UMAX, IR_FMAX}, {IR_EQ, IR_EQ, IR_FEQ},
             {IR_NE, IR_NE, IR_FNE},      {IR_SLT, IR_ULT, IR_FLT},    {IR_SLE, IR_ULE, IR_FLE}};
  for (size_t k = 0; k < COUNT_OF(kin) && !type_is_signed(t); k++)
    if (kin[k].if_signed == op) return type_is_float(t) ? kin[k].if_float : kin[k].if_unsigned;
  return op;
}

static int lane_bits(const type *t) { return 8 * (int)type_size(type_element(t)); }

ir_instr *lower_wrap(lowering *l, ir_instr *x, const type *t) {
  if (t->kind >= TYPE_INT) return x;
  int bits = lane_bits(t);
  if (!type_is_signed(t)) return lower_binary_int(l, IR_AND, x, (1 << bits) - 1);
  return lower_binary_int(l, IR_ASHR, lower_binary_int(l, IR_SHL, x, 32 - bits), 32 - bits);
}

ir_instr *lower_truth(lowering *l, ir_instr *x) {
  if (x->op == IR_ZEXT && x->args[0]->type == IR_BOOL) return x->args[0];
  if (x->type == IR_PTR) x = lower_cast(l, IR_PTR_TO_INT, IR_I64, x);
  return lower_binary_int(l, ir_is_float(x->type) ? IR_FNE : IR_NE, x, 0);
}

ir_instr *lower_truth_value(lowering *l, ir_instr *holds, const type *t) {
  if (!type_is_vector(t)) return lower_cast(l, IR_ZEXT, lane_type(t), holds);
  ir_instr *ones = ir_int(&l->b, lane_type(t), -1);
  return lower_select(l, holds, ones, ir_int(&l->b, lane_type(t), 0));
}

static ir_instr *resize(lowering *l, ir_instr *x, const type *from, ir_type to) {
  return lower_cast(l, to == IR_I32 ? IR_NARROW : type_is_signed(from) ? IR_SEXT : IR_ZEXT, to, x);
}

static ir_instr *to_pointer(lowering *l, ir_instr *x, const type *from) {
  if (x->type == IR_PTR) return x;
  if (x->op == IR_CONST && x->bits == 0) return ir_const(&l->b, IR_PTR, 0);
  return lower_cast(l, IR_INT_TO_PTR, IR_PTR, resize(l, x, from, IR_I64));
}

ir_instr *lower_convert(lowering *l, ir_instr *x, const type *from, const type *to) {
  if (from->kind == to->kind) return x;
  if (to->kind == TYPE_BOOL) return lower_cast(l, IR_ZEXT, IR_I32, lower_truth(l, x));
  if (to->kind == TYPE_POINTER) return to_pointer(l, x, from);
  if (from->kind == TYPE_POINTER) {
    if (!l->function) note_pointer_in_data(l->c, x->bits);
    return lower_convert(l, lower_cast(l, IR_PTR_TO_INT, IR_I64, x), type_scalar(TYPE_LONG), to);
  }
  ir_type result = lane_type(to);
  if (type_is_float(to)) {
    bool is_unsigned = from->kind == TYPE_UINT || from->kind == TYPE_ULONG;
    return lower_cast(l, type_is_float(from) ? IR_F_TO_F : is_unsigned ? IR_U_TO_F : IR_S_TO_F, result, x);
  }
  if (type_is_float(from))
    return lower_wrap(
        l, lower_cast(l, to->kind == TYPE_UINT || to->kind == TYPE_ULONG ? IR_F_TO_U : IR_F_TO_S, result, x),
        to);

  bool keeps_value = from->kind == TYPE_BOOL ||
                     (lane_bits(from) < lane_bits(to) && (type_is_signed(to) || !type_is_signed(from)));
  x = resize(l, x, from, result);
  return keeps_value ? x : lower_wrap(l, x, to);
}

static ir_instr *divide(lowering *l, ir_op op, ir_instr *x, ir_instr *y, const type *t) {
  bool is_safe = type_is_float(t) || (y->op == IR_CONST && y->bits != 0);
  if (!is_safe && !l->function) return ir_binary(&l->b, op, x, y); // Not a constant.
  if (!is_safe && !l->c->module->unchecked)
    ir_check(&l->b, ir_binary_int(&l->b, IR_NE, y, 0), y, (ir_site){.kind = IR_FAULT_DIVISION});
  return lower_binary(l, op_for_type(op, t), x, y);
}

static ir_instr *shift(lowering *l, ir_op op, ir_instr *x, ir_instr *count, const type *t) {
  if (t->kind < TYPE_INT) count = lower_binary_int(l, IR_AND, count, lane_bits(t) - 1);
  return lower_binary(l, op_for_type(op, t), x, count);
}

static ir_instr *test(lowering *l, int op, ir_instr *x, ir_instr *y, const type *t) {
  switch (op) {
  case TOKEN_EQUAL: return lower_binary(l, op_for_type(IR_EQ, t), x, y);
  case TOKEN_NOT_EQUAL: return lower_binary(l, op_for_type(IR_NE, t), x, y);
  case '<': return lower_binary(l, op_for_type(IR_SLT, t), x, y);
  case '>': return lower_binary(l, op_for_type(IR_SLT, t), y, x);
  case TOKEN_LESS_EQUAL: return lower_binary(l, op_for_type(IR_SLE, t), x, y);
  case TOKEN_GREATER_EQUAL: return lower_binary(l, op_for_type(IR_SLE, t), y, x);
  default: break;
  }
  ir_instr *first = lower_truth(l, x);
  return lower_binary(l, op == TOKEN_AND ? IR_AND : IR_OR, first, lower_truth(l, y));
}

ir_instr *lower_operator(lowering *l, int op, ir_instr *x, ir_instr *y, const type *t, const type *result) {
  switch (op) {
  case '+': return lower_wrap(l, lower_binary(l, op_for_type(IR_ADD, t), x, y), t);
  case '-': return lower_wrap(l, lower_binary(l, op_for_type(IR_SUB, t), x, y), t);
  case '*': return lower_wrap(l, lower_binary(l, op_for_type(IR_MUL, t), x, y), t);
  case '/': return lower_wrap(l, divide(l, IR_SDIV, x, y, t), t);
  case '%': return divide(l, IR_SREM, x, y, t);
  case '&': return lower_binary(l, IR_AND, x, y);
  case '|': return lower_binary(l, IR_OR, x, y);
  case '^': return lower_binary(l, IR_XOR, x, y);
  case TOKEN_SHIFT_LEFT: return lower_wrap(l, shift(l, IR_SHL, x, y, t), t);
  case TOKEN_SHIFT_RIGHT: return shift(l, IR_ASHR, x, y, t);
  default: return lower_truth_value(l, test(l, op, x, y, t), result);
  }
}

ir_instr *lower_offset(lowering *l, ir_instr *pointer, ir_instr *index, const type *index_type,
                       int64_t size) {
  index = resize(l, index, index_type, IR_I64);
  return lower_binary(l, IR_PTR_ADD, pointer, size == 1 ? index : lower_binary_int(l, IR_MUL, index, size));
}
