// The derivatives of arithmetic, and the calls of the rules that are written in the kernel language.
#include "ir/gradient_rules.h"

#include "ir/gradient_rules_library.h"

#include <math.h>
#include <string.h>

enum { MOST_OPERANDS = 8 };

bool ir_has_rule(const ir_function *function) { return ir_rule_of(function) != NULL; }

// The start of the name of parameter k, or NULL if the derivative in it is zero.
static const char *parameter_of(const ir_rule *rule, uint32_t k) {
  const char *word = rule->parameters;
  for (; k && word; k--) {
    word = strchr(word, ' ');
    if (word) word++;
  }
  return word && *word && *word != '_' ? word : NULL;
}

bool ir_has_slope(const ir_instr *instr, uint32_t k) {
  if (!ir_is_float(instr->type) || !ir_is_float(instr->args[k]->type)) return false;
  if (instr->op == IR_CALL) {
    const ir_rule *rule = ir_rule_of(instr->callee);
    return !rule || !rule->parameters || parameter_of(rule, k);
  }
  if (instr->op == IR_COPYSIGN) return k == 0;
  return instr->op < IR_FLOOR || instr->op > IR_RINT;
}

static bool is_call_of(const ir_instr *instr, const char *name) {
  return instr->op == IR_CALL && ir_is_ruled(instr->callee, name);
}

// Some calls have the derivatives of an operation.
static ir_op operation_of(const ir_instr *instr) {
  if (is_call_of(instr, "weft_product")) return IR_FMUL;
  if (is_call_of(instr, "weft_sloped_like")) return IR_FADD;
  if (is_call_of(instr, "weft_r_min")) return IR_FMIN;
  if (is_call_of(instr, "weft_r_max")) return IR_FMAX;
  return is_call_of(instr, "from_double") ? IR_F_TO_F : instr->op;
}

// A rule in stdlib/gradient/ gets zero for a value that this leaves out.
static uint32_t math_reads(const ir_instr *instr) {
  switch (instr->math) {
  case IR_MATH_CBRT:
  case IR_MATH_EXP:
  case IR_MATH_EXP10:
  case IR_MATH_EXP2:
  case IR_MATH_RSQRT:
  case IR_MATH_TAN: return IR_READS_RESULT;
  case IR_MATH_TGAMMA: return 1 | IR_READS_RESULT;
  default: return instr->count == 1 ? 1 : 3 | IR_READS_RESULT;
  }
}

uint32_t ir_chain_reads(const ir_instr *instr, uint32_t k) {
  switch (operation_of(instr)) {
  case IR_FMUL:
  case IR_FMA:
  case IR_MAD: return k == 2 ? 0 : 1U << (1 - k);
  case IR_FDIV: return k == 0 ? 2 : 2 | IR_READS_RESULT;
  case IR_SQRT: return IR_READS_RESULT;
  case IR_FABS:
  case IR_SELECT: return 1;
  case IR_FMIN:
  case IR_FMAX:
  case IR_COPYSIGN: return 3;
  case IR_MATH: return math_reads(instr);
  case IR_CALL: return ((1U << instr->count) - 1) | IR_READS_RESULT;
  default: return 0;
  }
}

static ir_instr *number(ir_builder *b, const ir_instr *like, double value) {
  return ir_float(b, like->type, value);
}

static bool is_finite_constant(const ir_instr *x) { return x->op == IR_CONST && isfinite(ir_float_value(x)); }

// It is a call, and not a select, so that its own derivative is a product's where a factor is zero.
static ir_instr *product(ir_builder *b, ir_instr *x, ir_instr *y) {
  if (is_finite_constant(x) && !is_finite_constant(y)) return product(b, y, x);
  if (!is_finite_constant(y))
    return ir_call(b, ir_load_rule(b->module, IR_RULES_MATHS, x->type, "weft_product"), (ir_instr *[]){x, y});
  double factor = ir_float_value(y);
  return factor == 0 ? y : factor == 1 ? x : ir_binary(b, IR_FMUL, x, y);
}

static ir_instr *reciprocal(ir_builder *b, ir_instr *x) {
  if (x->op == IR_CONST) return number(b, x, 1 / ir_float_value(x));
  return ir_binary(b, IR_FDIV, number(b, x, 1), x);
}

// Zero, as the mean of `weight` and its negative. See ir_past_corner() for its own derivative.
static ir_instr *corner_mark(ir_builder *b, ir_instr *gap, ir_instr *weight) {
  return ir_call(b, ir_load_rule(b->module, IR_RULES_MATHS, gap->type, "weft_corner"),
                 (ir_instr *[]){gap, weight});
}

bool ir_is_corner_mark(const ir_instr *instr) { return is_call_of(instr, "weft_corner"); }

// At a corner, here and in the next, the derivative is the mean of those on its two sides.
static ir_instr *through_fabs(ir_builder *b, ir_instr *x, ir_instr *weight) {
  ir_instr *zero = number(b, x, 0), *is_negative = ir_binary(b, IR_FLT, x, zero);
  ir_instr *sloped = ir_select(b, is_negative, ir_unary(b, IR_FNEG, weight), weight);
  ir_instr *mean = corner_mark(b, x, weight);
  return ir_select(b, ir_binary(b, IR_FEQ, x, zero), mean, sloped);
}

static ir_instr *through_extreme(ir_builder *b, ir_op op, ir_instr *own, ir_instr *other, ir_instr *weight) {
  ir_instr *wins = op == IR_FMIN ? ir_binary(b, IR_FLT, own, other) : ir_binary(b, IR_FLT, other, own);
  wins = ir_binary(b, IR_OR, wins, ir_binary(b, IR_FNE, other, other));
  ir_instr *whole = ir_select(b, wins, weight, number(b, own, 0));
  ir_instr *lead = op == IR_FMIN ? ir_binary(b, IR_FSUB, other, own) : ir_binary(b, IR_FSUB, own, other);
  ir_instr *both = ir_binary(b, IR_FADD, weight, corner_mark(b, lead, weight));
  ir_instr *half = product(b, both, number(b, own, 0.5));
  return ir_select(b, ir_binary(b, IR_FEQ, own, other), half, whole);
}

ir_instr *ir_past_corner(ir_builder *b, const ir_instr *instr, ir_instr *const *tangents, ir_instr *mean) {
  if (ir_is_corner_mark(instr)) return through_fabs(b, tangents[0], tangents[1]);
  ir_op op = operation_of(instr);
  bool is_extreme = op == IR_FMIN || op == IR_FMAX;
  if (!is_extreme && op != IR_FABS && op != IR_COPYSIGN) return mean;
  ir_instr *sided = op == IR_FABS ? ir_unary(b, op, tangents[0])
                                  : ir_binary(b, op, tangents[0], is_extreme ? tangents[1] : instr->args[1]);
  ir_instr *corner = is_extreme ? instr->args[1] : number(b, instr, 0);
  return ir_select(b, ir_binary(b, IR_FEQ, instr->args[0], corner), sided, mean);
}

static ir_instr *call_rule(ir_builder *b, const ir_instr *instr, const ir_rule *rule,
                           ir_instr *const *operands, ir_instr *result, uint32_t k) {
  arena *pool = b->module->pool;
  if (!rule->parameters)
    source_fail(pool, WEFT_ERROR_UNSUPPORTED, instr->at,
                "cannot differentiate `%s`, which is internal to weft", instr->callee->name);
  const char *name = rule->alias ? rule->alias : rule->name, *parameter = parameter_of(rule, k);
  int length = (int)strcspn(parameter, " ");
  ir_function *partial = ir_load_rule(b->module, rule->file, instr->type,
                                      arena_format(pool, "%s_in_%.*s", name, length, parameter));
  if (!partial)
    source_fail(pool, WEFT_ERROR_UNSUPPORTED, instr->at,
                "cannot differentiate `%s` in its argument `%.*s`, which depends on an active value", name,
                length, parameter);

  uint32_t reads = ir_chain_reads(instr, k);
  ir_instr *arguments[MOST_OPERANDS + 1];
  for (uint32_t j = 0; j < instr->count; j++)
    arguments[j] = reads >> j & 1 ? operands[j] : number(b, instr, 0);
  arguments[instr->count] = reads & IR_READS_RESULT ? result : NULL;
  return ir_call(b, partial, arguments);
}

static ir_instr *math_partial(ir_builder *b, const ir_instr *instr, ir_instr *const *operands,
                              ir_instr *result, uint32_t k) {
  if (instr->math == IR_MATH_EXP) return result;
  if (instr->math == IR_MATH_LOG) return reciprocal(b, operands[0]);
  ir_rule rule = ir_rule_of_math(instr->math);
  return call_rule(b, instr, &rule, operands, result, k);
}

ir_instr *ir_chain(ir_builder *b, const ir_instr *instr, ir_instr *const *operands, ir_instr *result,
                   uint32_t k, ir_instr *weight) {
  if (!ir_has_slope(instr, k)) return NULL;
  if (ir_is_corner_mark(instr)) return number(b, instr, 0);
  ir_op op = operation_of(instr);
  switch (op) {
  case IR_FADD: return weight;
  case IR_FSUB: return k == 0 ? weight : ir_unary(b, IR_FNEG, weight);
  case IR_FNEG: return ir_unary(b, IR_FNEG, weight);
  case IR_FMUL:
  case IR_FMA:
  case IR_MAD: return k == 2 ? weight : product(b, weight, operands[1 - k]);
  case IR_FDIV: {
    ir_instr *scaled = product(b, weight, reciprocal(b, operands[1]));
    return k == 0 ? scaled : ir_unary(b, IR_FNEG, product(b, scaled, result));
  }
  case IR_SQRT: return product(b, weight, ir_binary(b, IR_FDIV, number(b, instr, 0.5), result));
  case IR_FABS: return through_fabs(b, operands[0], weight);
  case IR_COPYSIGN: {
    ir_instr *sign = ir_binary(b, IR_COPYSIGN, number(b, instr, 1), operands[1]);
    return through_fabs(b, operands[0], ir_binary(b, IR_FMUL, weight, sign));
  }
  case IR_FMIN:
  case IR_FMAX: return through_extreme(b, op, operands[k], operands[1 - k], weight);
  case IR_F_TO_F: return ir_convert(b, IR_F_TO_F, weight->type == IR_F32 ? IR_F64 : IR_F32, weight);
  case IR_SELECT: {
    ir_instr *zero = number(b, instr, 0);
    return ir_select(b, operands[0], k == 1 ? weight : zero, k == 1 ? zero : weight);
  }
  case IR_MATH: return product(b, weight, math_partial(b, instr, operands, result, k));
  case IR_CALL:
    return product(b, weight, call_rule(b, instr, ir_rule_of(instr->callee), operands, result, k));
  default:
    source_fail(b->module->pool, WEFT_ERROR_INTERNAL, instr->at, "`%s` has no derivative rule",
                ir_op_table[op].name);
  }
}
