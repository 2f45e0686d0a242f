// Algebra on one instruction at a time. No rule changes a floating-point result. Constants end up on the
// right, subtraction of a constant becomes addition, and a left shift by one becomes multiplication, so that
// the analyses have few shapes to know.
#include "ir/passes.h"

#include <math.h>
#include <string.h>

static bool is_const(const ir_instr *instr) { return instr->op == IR_CONST; }
static bool is_with_const(const ir_instr *instr, ir_op op) {
  return instr->op == op && is_const(instr->args[1]);
}
static bool is_from_bool(const ir_instr *instr) {
  return instr->op == IR_ZEXT && instr->args[0]->type == IR_BOOL;
}
static bool is_all_ones(const ir_instr *instr) {
  return ir_is_constant(instr, instr->type == IR_BOOL ? 1 : -1);
}

static bool commutes(ir_op op) {
  return op == IR_ADD || op == IR_MUL || (op >= IR_SMIN && op <= IR_UMAX) || (op >= IR_AND && op <= IR_XOR) ||
         op == IR_EQ || op == IR_NE;
}

// Whether the value is one of two constants, picked by a condition.
static ir_instr *as_choice(const ir_instr *value, uint64_t *if_true, uint64_t *if_false) {
  if (is_from_bool(value)) {
    *if_true = 1;
    *if_false = 0;
  } else if (value->op == IR_SELECT && is_const(value->args[1]) && is_const(value->args[2])) {
    *if_true = value->args[1]->bits;
    *if_false = value->args[2]->bits;
  } else {
    return NULL;
  }
  return value->args[0];
}

// Computes an operation on constants, or on constants and one choice between two.
static ir_instr *fold(ir_builder *b, const ir_instr *instr) {
  uint64_t if_true[3] = {0}, if_false[3] = {0};
  ir_instr *condition = NULL;
  for (uint32_t k = 0; k < instr->count; k++) {
    if (is_const(instr->args[k])) {
      if_true[k] = if_false[k] = instr->args[k]->bits;
      continue;
    }
    if (condition) return NULL;
    condition = as_choice(instr->args[k], &if_true[k], &if_false[k]);
    if (!condition) return NULL;
  }
  ir_instr *first = ir_const(b, instr->type, ir_evaluate(instr, if_true));
  return condition ? ir_select(b, condition, first, ir_const(b, instr->type, ir_evaluate(instr, if_false)))
                   : first;
}

static ir_instr *with_constant(ir_builder *b, ir_op op, ir_instr *x, ir_instr *c) {
  bool zero = c->bits == 0, power_of_two = !zero && (c->bits & (c->bits - 1)) == 0;
  uint64_t shift = c->bits % (8 * (uint64_t)ir_type_size(c->type));
  bool associates = op == IR_ADD || op == IR_MUL || op == IR_AND;
  if (associates && is_with_const(x, op))
    return ir_binary(b, op, x->args[0], ir_binary(b, op, x->args[1], c));
  switch (op) {
  case IR_ADD: return zero ? x : NULL;
  case IR_SUB: return ir_binary(b, IR_ADD, x, ir_const(b, c->type, 0 - c->bits));
  case IR_MUL: return zero ? c : c->bits == 1 ? x : NULL;
  case IR_SDIV: return c->bits == 1 ? x : NULL;
  case IR_UDIV: return power_of_two ? ir_binary_int(b, IR_LSHR, x, __builtin_ctzll(c->bits)) : NULL;
  case IR_UREM: return power_of_two ? ir_binary(b, IR_AND, x, ir_const(b, c->type, c->bits - 1)) : NULL;
  case IR_SHL: return ir_binary(b, IR_MUL, x, ir_const(b, c->type, UINT64_C(1) << shift));
  case IR_LSHR:
  case IR_ASHR: return shift == 0 ? x : NULL;
  case IR_AND: return zero ? c : is_all_ones(c) ? x : NULL;
  case IR_OR: return zero ? x : is_all_ones(c) ? c : NULL;
  case IR_XOR: return zero ? x : is_all_ones(c) ? ir_unary(b, IR_NOT, x) : NULL;
  default: return NULL;
  }
}

static ir_instr *with_itself(ir_builder *b, const ir_instr *instr) {
  switch (instr->op) {
  case IR_AND:
  case IR_OR: return instr->args[0];
  case IR_SUB:
  case IR_XOR:
  case IR_NE:
  case IR_SLT:
  case IR_ULT: return ir_const(b, instr->type, 0);
  case IR_EQ:
  case IR_SLE:
  case IR_ULE: return ir_const(b, IR_BOOL, 1);
  default: return NULL;
  }
}

static ir_instr *integer_binary(ir_builder *b, ir_instr *instr) {
  ir_op op = instr->op;
  ir_instr *x = instr->args[0], *y = instr->args[1];
  if (commutes(op) && is_const(x)) return ir_binary(b, op, y, x);
  if (is_const(y)) return with_constant(b, op, x, y);
  if (x == y) return with_itself(b, instr);
  if (op >= IR_AND && op <= IR_XOR && is_from_bool(x) && is_from_bool(y))
    return ir_convert(b, IR_ZEXT, instr->type, ir_binary(b, op, x->args[0], y->args[0]));

  // What is left of the difference of two pointers into one memory.
  if (op == IR_SUB && is_with_const(y, IR_ADD) && is_with_const(x, IR_ADD) && x->args[1] == y->args[1])
    return ir_binary(b, IR_SUB, x->args[0], y->args[0]);
  return NULL;
}

static ir_instr *negation(ir_builder *b, ir_instr *x) {
  switch (x->op) {
  case IR_NOT: return x->args[0];
  case IR_EQ: return ir_binary(b, IR_NE, x->args[0], x->args[1]);
  case IR_NE: return ir_binary(b, IR_EQ, x->args[0], x->args[1]);
  case IR_FEQ: return ir_binary(b, IR_FNE, x->args[0], x->args[1]);
  case IR_FNE: return ir_binary(b, IR_FEQ, x->args[0], x->args[1]);
  default: return NULL;
  }
}

static ir_instr *conversion(ir_builder *b, const ir_instr *instr) {
  ir_instr *x = instr->args[0];
  if (instr->op == IR_NARROW && (x->op == IR_SEXT || x->op == IR_ZEXT)) return x->args[0];
  if (instr->op == x->op && (x->op == IR_BITCAST || x->op == IR_FNEG)) return x->args[0];
  if (instr->op == IR_FABS && (x->op == IR_FNEG || x->op == IR_FABS)) return ir_unary(b, IR_FABS, x->args[0]);
  return NULL;
}

static bool is_zero_or_one(const ir_instr *value) {
  return is_from_bool(value) || (is_const(value) && value->bits <= 1);
}

static ir_instr *select_of_bools(ir_builder *b, ir_instr *condition, ir_instr *x, ir_instr *y) {
  if (y == condition || (is_const(y) && !y->bits)) return ir_binary(b, IR_AND, condition, x);
  if (x == condition || (is_const(x) && x->bits)) return ir_binary(b, IR_OR, condition, y);
  ir_instr *otherwise = ir_unary(b, IR_NOT, condition);
  if (is_const(y)) return ir_binary(b, IR_OR, otherwise, x);
  return ir_binary(b, IR_OR, ir_binary(b, IR_AND, condition, x), ir_binary(b, IR_AND, otherwise, y));
}

static ir_instr *selection(ir_builder *b, const ir_instr *instr) {
  ir_instr *condition = instr->args[0], *x = instr->args[1], *y = instr->args[2];
  if (is_const(condition)) return condition->bits ? x : y;
  if (x == y) return x;
  if (condition->op == IR_NOT) return ir_select(b, condition->args[0], y, x);
  if (x->op == IR_SELECT && x->args[0] == condition) return ir_select(b, condition, x->args[1], y);
  if (y->op == IR_SELECT && y->args[0] == condition) return ir_select(b, condition, x, y->args[2]);
  if (instr->type == IR_BOOL) return select_of_bools(b, condition, x, y);
  if (ir_is_integer(instr->type) && is_zero_or_one(x) && is_zero_or_one(y)) {
    ir_instr *first = ir_binary_int(b, IR_NE, x, 0), *second = ir_binary_int(b, IR_NE, y, 0);
    return ir_convert(b, IR_ZEXT, instr->type, ir_select(b, condition, first, second));
  }
  if (x->op == IR_FDIV && y->op == IR_FDIV) { // One division serves both.
    ir_instr *top = ir_select(b, condition, x->args[0], y->args[0]);
    return ir_binary(b, IR_FDIV, top, ir_select(b, condition, x->args[1], y->args[1]));
  }
  return NULL;
}

// Adding -0 changes no number, not even a zero.
static ir_instr *float_sum(const ir_instr *instr) {
  for (int k = 0; k < 2; k++) {
    const ir_instr *term = instr->args[k];
    if (is_const(term) && ir_float_value(term) == 0 && signbit(ir_float_value(term))) return instr->args[!k];
  }
  return NULL;
}

static ir_instr *float_division(ir_builder *b, const ir_instr *instr) {
  int exponent = 0;
  if (!is_const(instr->args[1])) return NULL;
  double divisor = ir_float_value(instr->args[1]);
  if (fabs(frexp(divisor, &exponent)) != 0.5 || exponent < -100 || exponent > 100) return NULL;
  return ir_binary(b, IR_FMUL, instr->args[0], ir_float(b, instr->type, 1 / divisor));
}

static ir_instr *known_query(const ir_variant *variant, ir_builder *b, const ir_instr *instr) {
  uint32_t group = variant->group[instr->query.axis];
  if (instr->query.what == IR_LOCAL_SIZE && group) return ir_int(b, IR_I64, group);
  if (instr->query.what == IR_LOCAL_ID && group == 1) return ir_int(b, IR_I64, 0);
  if (instr->query.what == IR_GLOBAL_OFFSET && !variant->has_offset) return ir_int(b, IR_I64, 0);
  return NULL;
}

static ir_instr *constant_load(ir_builder *b, const ir_instr *load, uint32_t lane) {
  const ir_access *access = &load->access;
  const ir_memory *memory = access->memory;
  if (!memory || memory->space != IR_CONSTANT || !is_const(load->args[0]) || access->scale) return NULL;
  uint64_t offset = load->args[0]->bits, size = ir_cell_size(access->cell), bits = 0;
  if (offset > memory->size || memory->size - offset < ir_access_bytes(access) || offset % access->align)
    return NULL;
  if (memory->data) memcpy(&bits, memory->data + offset + lane * size, size);
  if (access->cell == IR_CELL_I8) return ir_int(b, IR_I32, (int8_t)bits);
  if (access->cell == IR_CELL_I16) return ir_int(b, IR_I32, (int16_t)bits);
  return ir_const(b, load->type, bits);
}

static ir_instr *direct_access(ir_builder *b, ir_instr *instr) {
  ir_instr *place = instr->args[0], *base = place->op == IR_PTR_ADD ? place->args[0] : place;
  if (base->op != IR_ADDRESS || (instr->op != IR_LOAD && !ir_is_writable(base->memory))) return NULL;
  instr->access.memory = base->memory;
  instr->args[0] = base == place ? ir_int(b, IR_I64, 0) : place->args[1];
  return instr;
}

static ir_instr *pointer_sum(ir_builder *b, ir_instr *pointer, ir_instr *bytes) {
  if (ir_is_constant(bytes, 0)) return pointer;
  if (pointer->op != IR_PTR_ADD) return NULL;
  return ir_binary(b, IR_PTR_ADD, pointer->args[0], ir_binary(b, IR_ADD, pointer->args[1], bytes));
}

ir_instr *ir_rewrite(const ir_program *program, ir_builder *b, ir_instr *instr) {
  ir_op op = instr->op;
  if (ir_is_access(instr) && !instr->access.memory) return direct_access(b, instr);
  if (op >= IR_ADD && op <= IR_MATH && op != IR_SELECT) {
    ir_instr *folded = fold(b, instr);
    if (folded) return folded;
  }
  switch (op) {
  case IR_QUERY: return known_query(&program->variant, b, instr);
  case IR_MEMORY_SIZE:
    return ir_has_fixed_size(instr->memory) ? ir_const(b, IR_I64, instr->memory->size) : NULL;
  case IR_LOAD: return instr->access.lanes == 1 ? constant_load(b, instr, 0) : NULL;
  case IR_EXTRACT: return constant_load(b, instr->args[0], instr->index);
  case IR_NOT: return negation(b, instr->args[0]);
  case IR_SELECT: return selection(b, instr);
  case IR_FADD: return float_sum(instr);
  case IR_FDIV: return float_division(b, instr);
  case IR_PTR_ADD: return pointer_sum(b, instr->args[0], instr->args[1]);
  default:
    if (op < IR_ADD || op > IR_BITCAST) return NULL;
    if (instr->count == 1) return conversion(b, instr);
    return ir_is_float(instr->args[0]->type) ? NULL : integer_binary(b, instr);
  }
}
