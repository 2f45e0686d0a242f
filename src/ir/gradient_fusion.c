// Derivatives of compositions with a logarithm. The chain rule would multiply 1 / p by the derivative of p,
// and far in a tail one overflows while the other underflows. So the value is left as it was written, and
// passes through a call that returns it but takes its derivative from an expression for log(p) itself. Only
// that derivative is used, so the expression's own value is dropped as dead code.
#include "ir/gradient_rules.h"
#include "ir/gradient_rules_library.h"

#include <string.h>

enum { DEEPEST = 4, MOST_OPERANDS = 5 };

static bool is_number(const ir_instr *x, double value) {
  return x->op == IR_CONST && (ir_is_float(x->type) ? ir_float_value(x) : (double)x->bits) == value;
}

static bool is_math(const ir_instr *x, ir_math math) { return x->op == IR_MATH && x->math == math; }

static ir_instr *last_operand(const ir_instr *x) { return x->args[x->count - 1]; }

// Whether it calls a d or p function, by `kind`, and not on the log scale.
static bool is_probability(const ir_instr *x, char kind) {
  const ir_rule *rule = x->op == IR_CALL ? ir_rule_of(x->callee) : NULL;
  return rule && rule->file == (kind == 'd' ? IR_RULES_DENSITIES : IR_RULES_TAILS) && rule->name[0] == kind &&
         is_number(last_operand(x), 0);
}

// The a of 1 + exp(a), or NULL.
static ir_instr *exponent_past_one(const ir_instr *x) {
  for (int k = 0; k < 2 && x->op == IR_FADD; k++)
    if (is_number(x->args[k], 1) && is_math(x->args[1 - k], IR_MATH_EXP)) return x->args[1 - k]->args[0];
  return NULL;
}

// Whether it is 1 / (1 + exp(a)) or exp(a) / (1 + exp(a)).
static bool is_logistic(const ir_instr *x) {
  const ir_instr *a = x->op == IR_FDIV ? exponent_past_one(x->args[1]) : NULL;
  return a && (is_number(x->args[0], 1) || (is_math(x->args[0], IR_MATH_EXP) && x->args[0]->args[0] == a));
}

static bool is_tail(const ir_instr *x) { return is_probability(x, 'p') || is_logistic(x); }

static bool is_other_tail(const ir_instr *x) {
  return x->op == IR_FSUB && is_number(x->args[0], 1) && is_tail(x->args[1]);
}

// Whether logarithm() has something better than log(x).
static bool has_logarithm(const ir_instr *x, int depth) {
  if (is_math(x, IR_MATH_EXP) || exponent_past_one(x) || is_probability(x, 'd') || is_tail(x) ||
      is_other_tail(x))
    return true;
  if ((x->op != IR_FMUL && x->op != IR_FDIV && x->op != IR_SELECT) || depth == DEEPEST) return false;
  return has_logarithm(x->args[x->count - 2], depth + 1) || has_logarithm(last_operand(x), depth + 1);
}

static ir_instr *math(ir_builder *b, ir_math function, ir_instr *x) {
  ir_instr *result = ir_unary(b, IR_MATH, x);
  result->math = function;
  return result;
}

static ir_instr *call(ir_builder *b, ir_rule_file file, const char *name, ir_instr *const *operands) {
  return ir_call(b, ir_load_rule(b->module, file, operands[0]->type, name), operands);
}

static ir_instr *softplus(ir_builder *b, ir_instr *x) { return call(b, IR_RULES_MATHS, "weft_softplus", &x); }

// The same call of a d or p function on the log scale; of a p function, with `lower_tail` if that is given.
static ir_instr *on_log_scale(ir_builder *b, const ir_instr *model, ir_instr *lower_tail) {
  ir_instr *operands[MOST_OPERANDS];
  memcpy(operands, model->args, model->count * sizeof(ir_instr *));
  operands[model->count - 1] = ir_int(b, IR_I32, 1);
  if (lower_tail) operands[model->count - 2] = ir_convert(b, IR_ZEXT, IR_I32, lower_tail);
  model->callee->is_pure = true;
  return ir_call(b, model->callee, operands);
}

// For an x that is_tail(): log(1 - x) where `is_other` holds, else log(x).
static ir_instr *log_of_tail(ir_builder *b, const ir_instr *x, ir_instr *is_other) {
  if (x->op == IR_CALL)
    return on_log_scale(b, x,
                        ir_binary(b, IR_XOR, ir_binary_int(b, IR_NE, x->args[x->count - 2], 0), is_other));
  ir_instr *a = exponent_past_one(x->args[1]), *opposite = ir_unary(b, IR_FNEG, a);
  ir_instr *against =
      is_number(x->args[0], 1) ? ir_select(b, is_other, opposite, a) : ir_select(b, is_other, a, opposite);
  return ir_unary(b, IR_FNEG, softplus(b, against));
}

static ir_instr *fuse_density(ir_builder *b, ir_instr *density);

// An expression with the derivatives of log(x).
static ir_instr *logarithm(ir_builder *b, ir_instr *x, int depth) {
  if (!has_logarithm(x, depth)) return math(b, IR_MATH_LOG, x);
  if (is_math(x, IR_MATH_EXP)) return x->args[0];
  if (exponent_past_one(x)) return softplus(b, exponent_past_one(x));
  if (is_probability(x, 'd')) return fuse_density(b, on_log_scale(b, x, NULL));
  if (is_tail(x)) return log_of_tail(b, x, ir_const(b, IR_BOOL, false));
  if (is_other_tail(x)) return log_of_tail(b, x->args[1], ir_const(b, IR_BOOL, true));
  ir_instr *first = logarithm(b, x->args[x->count - 2], depth + 1);
  ir_instr *second = logarithm(b, last_operand(x), depth + 1);
  if (x->op == IR_SELECT) return ir_select(b, x->args[0], first, second);
  return ir_binary(b, x->op == IR_FMUL ? IR_FADD : IR_FSUB, first, second);
}

// The log odds against, in the very operations of plogis(), so that the two share their exp().
static ir_instr *odds_against(ir_builder *b, const ir_instr *plogis) {
  ir_instr *x = plogis->args[0], *location = plogis->args[1];
  ir_instr *below = ir_binary(b, IR_FSUB, location, x), *above = ir_binary(b, IR_FSUB, x, location);
  ir_instr *is_lower = ir_binary_int(b, IR_NE, plogis->args[3], 0);
  return ir_binary(b, IR_FDIV, ir_select(b, is_lower, below, above), plogis->args[2]);
}

static ir_instr *fuse_binomial(ir_builder *b, ir_instr *value) {
  ir_instr *x = value->args[0], *size = value->args[1], *p = value->args[2];
  if (is_probability(p, 'p') && ir_is_ruled(p->callee, "plogis"))
    return call(b, IR_RULES_COMPOSITIONS, "weft_binomial_of_odds",
                (ir_instr *[]){value, x, size, p, odds_against(b, p)});

  ir_instr *is_other = ir_const(b, IR_BOOL, is_other_tail(p)), *log_p = NULL, *log_q = NULL;
  const ir_instr *tail = is_other_tail(p) ? p->args[1] : p;
  if (!is_tail(tail)) return value;
  if (is_number(size, 1)) { // One of the two counts is zero, so one tail serves for both.
    ir_instr *has_failed = ir_binary(b, IR_FLT, x, ir_float(b, x->type, 0.5));
    log_p = log_q = log_of_tail(b, tail, ir_binary(b, IR_XOR, is_other, has_failed));
  } else {
    log_p = log_of_tail(b, tail, is_other);
    log_q = log_of_tail(b, tail, ir_unary(b, IR_NOT, is_other));
  }
  return call(b, IR_RULES_COMPOSITIONS, "weft_binomial_of_logs",
              (ir_instr *[]){value, x, size, log_p, log_q});
}

// What stands for a log density: itself, if nothing is known of its parameter.
static ir_instr *fuse_density(ir_builder *b, ir_instr *density) {
  if (ir_is_ruled(density->callee, "dbinom")) return fuse_binomial(b, density);
  if (!ir_is_ruled(density->callee, "dpois") || !has_logarithm(density->args[1], 0)) return density;
  ir_instr *mean = density->args[1];
  return call(b, IR_RULES_COMPOSITIONS, "weft_poisson_of_log",
              (ir_instr *[]){density, density->args[0], logarithm(b, mean, 0), mean});
}

static ir_instr *sloped_like(ir_builder *b, ir_instr *value, ir_instr *model) {
  return call(b, IR_RULES_MATHS, "weft_sloped_like", (ir_instr *[]){value, model});
}

// What the instruction's users should use.
static ir_instr *fuse(ir_builder *b, ir_instr *instr) {
  ir_instr *x = instr->count ? instr->args[0] : NULL;
  if (!x) return instr;
  if (is_math(instr, IR_MATH_LOG) && has_logarithm(x, 0)) return sloped_like(b, instr, logarithm(b, x, 0));
  if (is_math(instr, IR_MATH_LOG1P) && is_math(x, IR_MATH_EXP))
    return sloped_like(b, instr, softplus(b, x->args[0]));
  if (is_math(instr, IR_MATH_LOG1P) && x->op == IR_FNEG && is_tail(x->args[0]))
    return sloped_like(b, instr, log_of_tail(b, x->args[0], ir_const(b, IR_BOOL, true)));
  if (instr->op != IR_CALL || is_number(last_operand(instr), 0)) return instr;

  ir_instr *fused = fuse_density(b, instr), *give_log = last_operand(instr);
  if (fused == instr || give_log->op == IR_CONST) return fused;
  return ir_select(b, ir_binary_int(b, IR_NE, give_log, 0), fused, instr);
}

void ir_fuse_slopes(ir_module *module, ir_function *function) {
  ir_instr **stand_ins = ARENA_ARRAY(module->pool, ir_instr *, function->instr_count);
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    for (uint32_t k = 0; k < instr->count; k++)
      if (stand_ins[instr->args[k]->id]) instr->args[k] = stand_ins[instr->args[k]->id];
    ir_builder b = ir_builder_after(module, function, instr);
    stand_ins[instr->id] = fuse(&b, instr);
  }
}
