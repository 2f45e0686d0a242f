// Pure instructions as expressions. Integers are held signed, and made unsigned where they may wrap.
#include "emit/gpu_printer.h"

#include <inttypes.h>
#include <math.h>

// $0 to $2 are the operands, $T is the type of the result and $W its width, $U is the unsigned type of
// operand 0, and $f is the suffix of a maths function.
static const char *const patterns[IR_LAST_PURE + 1] = {
    [IR_ADD] = "($T)(($U)$0 + ($U)$1)",
    [IR_SUB] = "($T)(($U)$0 - ($U)$1)",
    [IR_MUL] = "($T)(($U)$0 * ($U)$1)",
    [IR_SDIV] = "$1 == 0 ? 0 : $1 == -1 ? ($T)-($U)$0 : $0 / $1",
    [IR_UDIV] = "$1 == 0 ? 0 : ($T)(($U)$0 / ($U)$1)",
    [IR_SREM] = "$1 == 0 || $1 == -1 ? 0 : $0 % $1",
    [IR_UREM] = "$1 == 0 ? 0 : ($T)(($U)$0 % ($U)$1)",
    [IR_SHL] = "($T)(($U)$0 << ($1 & ($W - 1)))",
    [IR_LSHR] = "($T)(($U)$0 >> ($1 & ($W - 1)))",
    [IR_ASHR] = "$0 >> ($1 & ($W - 1))",
    [IR_SMIN] = "$0 < $1 ? $0 : $1",
    [IR_SMAX] = "$0 > $1 ? $0 : $1",
    [IR_UMIN] = "($U)$0 < ($U)$1 ? $0 : $1",
    [IR_UMAX] = "($U)$0 > ($U)$1 ? $0 : $1",
    [IR_CLZ] = "clz($0)",
    [IR_POPCOUNT] = "popcount($0)",
    [IR_AND] = "$0 & $1",
    [IR_OR] = "$0 | $1",
    [IR_XOR] = "$0 ^ $1",
    [IR_NOT] = "~$0",
    [IR_FADD] = "$0 + $1",
    [IR_FSUB] = "$0 - $1",
    [IR_FMUL] = "$0 * $1",
    [IR_FDIV] = "$0 / $1",
    [IR_FNEG] = "-$0",
    [IR_FABS] = "fabs$f($0)",
    [IR_SQRT] = "sqrt$f($0)",
    [IR_FMA] = "fma$f($0, $1, $2)",
    [IR_MAD] = "fma$f($0, $1, $2)",
    [IR_FMIN] = "fmin$f($0, $1)",
    [IR_FMAX] = "fmax$f($0, $1)",
    [IR_COPYSIGN] = "copysign$f($0, $1)",
    [IR_FLOOR] = "floor$f($0)",
    [IR_CEIL] = "ceil$f($0)",
    [IR_TRUNC] = "trunc$f($0)",
    [IR_RINT] = "rint$f($0)",
    [IR_EQ] = "$0 == $1",
    [IR_NE] = "$0 != $1",
    [IR_SLT] = "$0 < $1",
    [IR_SLE] = "$0 <= $1",
    [IR_ULT] = "($U)$0 < ($U)$1",
    [IR_ULE] = "($U)$0 <= ($U)$1",
    [IR_FEQ] = "$0 == $1",
    [IR_FNE] = "$0 != $1",
    [IR_FLT] = "$0 < $1",
    [IR_FLE] = "$0 <= $1",
    [IR_SEXT] = "$0",
    [IR_ZEXT] = "($T)($U)$0",
    [IR_NARROW] = "(i32)$0",
    [IR_S_TO_F] = "($T)$0",
    [IR_U_TO_F] = "($T)($U)$0",
    [IR_F_TO_S] = "SATURATE_I$W($0)",
    [IR_F_TO_U] = "($T)SATURATE_U$W($0)",
    [IR_F_TO_F] = "($T)$0",
    [IR_BITCAST] = "as_$T($0)",
    [IR_SELECT] = "$0 ? $1 : $2",
};

static const char *maths_pattern(gpu_printer *p, const ir_instr *instr) {
  const char *name = ir_math_table[instr->math].name;
  if (p->dialect->takes_ptx && gpu_optimises(p, IR_OPT_PLAIN_ROOTS) && gpu_is_plain_root(instr))
    return "plain_rsqrt($0)";
  bool is_tabled = instr->math == IR_MATH_EXP || instr->math == IR_MATH_LOG || instr->math == IR_MATH_LOG1P;
  if (is_tabled && instr->type == IR_F64 && p->dialect->has_tables && gpu_optimises(p, IR_OPT_CUDA_TABLES)) {
    p->needs.tables = true;
    return arena_format(p->pool, "table_%s($0)", name);
  }
  return arena_format(p->pool, "%s$f($0%s)", name, instr->count == 2 ? ", $1" : "");
}

static const char *pattern_for(gpu_printer *p, const ir_instr *instr) {
  static const char *const signed_patterns[] = {"$0 + $1", "$0 - $1", "$0 * $1"};
  if (instr->op >= IR_ADD && instr->op <= IR_MUL && (instr->flags & IR_NO_WRAP))
    return signed_patterns[instr->op - IR_ADD];
  if (instr->op == IR_NOT && instr->type == IR_BOOL) return "!$0";
  if (instr->op == IR_MAD && !p->dialect->target.has_fma) return "$0 * $1 + $2";
  if (instr->op == IR_MATH) return maths_pattern(p, instr);
  return patterns[instr->op];
}

static const char *expand(gpu_printer *p, const char *pattern, ir_type result, ir_type first,
                          const char *const *operands) {
  text out = {.pool = p->pool};
  for (const char *at = pattern; *at; at++) {
    if (*at != '$') {
      text_append(&out, at, 1);
      continue;
    }
    switch (*++at) {
    case 'T': text_add(&out, ir_type_name(result)); break;
    case 'W': text_format(&out, "%" PRIu32, 8 * ir_type_size(result)); break;
    case 'U': text_add(&out, first == IR_I64 ? "u64" : "u32"); break;
    case 'f': text_add(&out, result == IR_F32 ? p->dialect->single_suffix : ""); break;
    default: text_add(&out, operands[*at - '0']);
    }
  }
  return text_string(&out);
}

static const char *float_literal(gpu_printer *p, const ir_instr *constant) {
  double value = ir_float_value(constant);
  if (!isfinite(value))
    return arena_format(p->pool, "as_%s((i%" PRIu32 ")0x%" PRIx64 ")", ir_type_name(constant->type),
                        8 * ir_type_size(constant->type), constant->bits);
  text out = {.pool = p->pool};
  text_hex_float(&out, value);
  if (constant->type == IR_F32) text_add(&out, "f");
  return signbit(value) ? arena_format(p->pool, "(%s)", text_string(&out)) : text_string(&out);
}

static const char *literal(gpu_printer *p, const ir_instr *constant) {
  if (constant->type == IR_BOOL) return constant->bits ? "true" : "false";
  if (ir_is_float(constant->type)) return float_literal(p, constant);
  int64_t value = ir_signed_value(constant);
  const char *type = ir_type_name(constant->type);
  // The least integer is not the negation of a literal of its own type.
  if (value <= INT32_MIN) return arena_format(p->pool, "(%s)0x%" PRIx64, type, constant->bits);
  if (constant->type == IR_I32 && value >= 0) return arena_format(p->pool, "%" PRId64, value);
  return arena_format(p->pool, "(%s)%" PRId64, type, value);
}

const char *gpu_operand(gpu_printer *p, const ir_instr *value) {
  if (value->type == IR_F64) p->needs.doubles = true;
  if (value->op == IR_CONST) return literal(p, value);
  if (value->op == IR_EXTRACT)
    return arena_format(p->pool, "v%" PRIu32 "_%" PRIu32, value->args[0]->id, value->index);
  return arena_format(p->pool, "v%" PRIu32, value->id);
}

// In the type `index`, which is as narrow as the variant allows.
static const char *query(gpu_printer *p, ir_query what, uint32_t axis) {
  const ir_variant *variant = &p->program->variant;
  char name = "xyz"[axis];
  const char *group = arena_format(p->pool, "GROUP_%c", name);
  const char *thread = p->threads[axis] == 1 ? "0" : arena_format(p->pool, "THREAD_ID(%c)", name);
  // Only a wide range needs several pieces along axis 0.
  bool is_whole = axis == 0 && !variant->wide;
  switch (what) {
  case IR_GLOBAL_ID:
    if (is_whole && !variant->has_offset)
      return arena_format(p->pool, "BLOCK_ID(x) * %s + %s", group, thread);
    return arena_format(p->pool, "(index)launch.first_item[%" PRIu32 "] + BLOCK_ID(%c) * %s + %s", axis, name,
                        group, thread);
  case IR_GROUP_ID:
    if (is_whole) return "BLOCK_ID(x)";
    return arena_format(p->pool, "(index)launch.first_group[%" PRIu32 "] + BLOCK_ID(%c)", axis, name);
  case IR_LOCAL_ID: return thread;
  case IR_LOCAL_SIZE: return group;
  case IR_GLOBAL_SIZE: return arena_format(p->pool, "launch.size[%" PRIu32 "]", axis);
  case IR_GROUP_COUNT: return arena_format(p->pool, "launch.group_count[%" PRIu32 "]", axis);
  case IR_GLOBAL_OFFSET: return arena_format(p->pool, "launch.offset[%" PRIu32 "]", axis);
  case IR_LANE: return "item->lane";
  default: return "launch.rank";
  }
}

const char *gpu_expression(gpu_printer *p, const ir_instr *instr) {
  if (instr->op == IR_QUERY)
    return arena_format(p->pool, "(index)(%s)", query(p, instr->query.what, instr->query.axis));
  if (instr->op == IR_MEMORY_SIZE) {
    const ir_memory *memory = instr->memory;
    if (!ir_has_fixed_size(memory)) return arena_format(p->pool, "launch.p%d", memory->parameter);
    return arena_format(p->pool, "%" PRIu64, memory->size);
  }
  const char *pattern = gpu_shared_operation(p, instr);
  if (!pattern) pattern = pattern_for(p, instr);
  if (!pattern)
    arena_fail(p->pool, WEFT_ERROR_INTERNAL, "`%s` was left in a lowered program",
               ir_op_table[instr->op].name);
  const char *operands[3] = {0};
  for (uint32_t k = 0; k < instr->count; k++) operands[k] = gpu_operand(p, instr->args[k]);
  return expand(p, pattern, instr->type, instr->args[0]->type, operands);
}

const char *gpu_combine(gpu_printer *p, ir_op op, ir_type type, const char *a, const char *b) {
  return expand(p, patterns[op], type, type, (const char *[]){a, b});
}

void gpu_print_shared_operations(gpu_printer *p, text *out) {
  for (size_t k = 0; k < p->shared.count; k++) {
    const ir_instr *model = p->shared.items[k];
    text_format(out, "FUNCTION_APART f64 shared%zu(f64 a%s) { return %s; }\n", k,
                model->count == 2 ? ", f64 b" : "",
                expand(p, pattern_for(p, model), IR_F64, IR_F64, (const char *[]){"a", "b", NULL}));
  }
}
