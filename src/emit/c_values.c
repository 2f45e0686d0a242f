// Values and arithmetic. Operations that C does not spell alike for scalars and vectors are the prelude's
// s_OP_TYPE and v_OP_TYPE; conversions name the type that they come from too.
#include "emit/c_printer.h"
#include "ir/optimisations.h"

#include <inttypes.h>
#include <math.h>

static void start_line(c_printer *p, const char *format, va_list arguments) {
  for (int level = 0; level < p->indent && level < 40; level++) text_append(&p->out, "  ", 2);
  text_format_with(&p->out, format, arguments);
}

void c_line(c_printer *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  start_line(p, format, arguments);
  va_end(arguments);
  text_add(&p->out, "\n");
}

void c_open(c_printer *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  start_line(p, format, arguments);
  va_end(arguments);
  text_add(&p->out, "{\n");
  p->indent++;
}

void c_close(c_printer *p) {
  p->indent--;
  c_line(p, "}");
}

const char *c_vector_type(c_printer *p, ir_type type) {
  return type == IR_BOOL ? C_TEXT(p, "mask%u", p->mask_size) : C_TEXT(p, "v%s", ir_type_name(type));
}

static const char *constant(c_printer *p, const ir_instr *value) {
  if (value->type == IR_BOOL) return value->bits ? "1" : "0";
  if (ir_is_integer(value->type)) {
    int64_t number = ir_signed_value(value);
    if (number >= 0 && value->type == IR_I32) return C_TEXT(p, "%" PRId64, number);
    if (number == INT64_MIN) return "(i64)0x8000000000000000";
    return C_TEXT(p, "(%s)%" PRId64, ir_type_name(value->type), number);
  }
  uint32_t width = 8 * ir_type_size(value->type);
  if (!isfinite(ir_float_value(value)))
    return C_TEXT(p, "s_bitcast_f%u_i%u(0x%" PRIx64 ")", width, width, value->bits);
  text literal = {.pool = p->pool};
  text_hex_float(&literal, ir_float_value(value));
  return C_TEXT(p, "(%s%s)", text_string(&literal), value->type == IR_F32 ? "f" : "");
}

const char *c_scalar(c_printer *p, const ir_instr *value) {
  return value->op == IR_CONST ? constant(p, value) : C_TEXT(p, "t%u", value->id);
}

static const char *resized_mask(c_printer *p, const char *name, uint32_t from, uint32_t to, uint32_t r) {
  if (from == to) return C_TEXT(p, "%s_%u", name, r);
  if (from < to) return C_TEXT(p, "mask_half(%s_%u, %u)", name, r / 2, r % 2);
  return C_TEXT(p, "mask_join(%s_%u, %s_%u)", name, 2 * r, name, 2 * r + 1);
}

static const char *c_mask(c_printer *p, const ir_instr *condition, uint32_t size, uint32_t r) {
  if (!c_shape(p, condition).varies) return C_TEXT(p, "mask%u_splat(%s)", size, c_scalar(p, condition));
  return resized_mask(p, c_scalar(p, condition), p->mask_sizes[condition->id], size, r);
}

const char *c_running(c_printer *p, uint32_t size, uint32_t r) {
  return resized_mask(p, "m", p->mask_size, size, r);
}

const char *c_vector(c_printer *p, const ir_instr *value, uint32_t r) {
  if (value->type == IR_BOOL) return c_mask(p, value, p->mask_size, r);
  ir_shape shape = c_shape(p, value);
  const char *type = ir_type_name(value->type);
  if (shape.varies) return C_TEXT(p, "t%u_%u", value->id, r);
  if (!shape.stride) return C_TEXT(p, "splat_%s(%s)", type, c_scalar(p, value));
  return C_TEXT(p, "ramp_%s(t%u, 0x%" PRIx64 ", %u)", type, value->id, (uint64_t)shape.stride, r);
}

const char *c_any(c_printer *p, const char *name) {
  text all = {.pool = p->pool};
  C_EACH_REGISTER (r, p, p->mask_size) text_format(&all, "%s%s_%u", r ? " | " : "", name, r);
  return C_TEXT(p, "mask%u_bits(%s)", p->mask_size, text_string(&all));
}

const char *c_bits(c_printer *p, const char *name) {
  text all = {.pool = p->pool};
  C_EACH_REGISTER (r, p, p->mask_size) {
    text_format(&all, "%s(u64)mask%u_bits(%s_%u) << %u", r ? " | " : "", p->mask_size, name, r,
                r * p->register_bytes / p->mask_size);
  }
  return text_string(&all);
}

const char *c_lane(c_printer *p, const ir_instr *value, const char *name) {
  ir_shape shape = c_shape(p, value);
  const char *type = ir_type_name(value->type);
  if (ir_is_uniform(shape)) return c_scalar(p, value);
  if (!shape.varies)
    return C_TEXT(p, "(%s)(t%u + lane * (u64)0x%" PRIx64 ")", type, value->id, (uint64_t)shape.stride);
  text registers = {.pool = p->pool};
  C_EACH_REGISTER (r, p, ir_type_size(value->type))
    text_format(&registers, "%st%u_%u", r ? ", " : "", value->id, r);
  c_line(p, "const v%s %s[] = {%s};", type, name, text_string(&registers));
  return C_TEXT(p, "((const %s *)%s)[lane]", type, name);
}

void c_begin_lanes(c_printer *p, const ir_instr *instr) {
  if (instr->type != IR_VOID)
    c_line(p, "v%s r%u[%u] = {0};", ir_type_name(instr->type), instr->id,
           c_registers(p, ir_type_size(instr->type)));
  c_open(p, "%s", "");
  if (instr->type != IR_VOID)
    c_line(p, "%s *const result = (void *)r%u;", ir_type_name(instr->type), instr->id);
}

void c_loop_lanes(c_printer *p) { c_line(p, "EACH_LANE(%s)", c_bits(p, "m")); }

void c_end_lanes(c_printer *p, const ir_instr *instr) {
  c_close(p);
  if (instr->type == IR_VOID) return;
  C_EACH_REGISTER (r, p, ir_type_size(instr->type))
    c_line(p, "const v%s t%u_%u = r%u[%u];", ir_type_name(instr->type), instr->id, r, instr->id, r);
}

static const char *query(c_printer *p, const ir_instr *instr) {
  static const char *const names[] = {
      [IR_LOCAL_ID] = "local_id", [IR_GROUP_ID] = "group_id",       [IR_GLOBAL_SIZE] = "size",
      [IR_LOCAL_SIZE] = "group",  [IR_GROUP_COUNT] = "group_count", [IR_GLOBAL_OFFSET] = "offset"};
  uint32_t axis = instr->query.axis;
  if (instr->query.what == IR_GLOBAL_ID) return C_TEXT(p, "first_id[%u] + local_id[%u]", axis, axis);
  if (instr->query.what == IR_LANE) return "0";
  return instr->query.what == IR_RANK ? "launch->rank" : C_TEXT(p, "%s[%u]", names[instr->query.what], axis);
}

static const char *infix_of(ir_op op) {
  switch (op) {
  case IR_ADD:
  case IR_FADD: return "+";
  case IR_SUB:
  case IR_FSUB: return "-";
  case IR_MUL:
  case IR_FMUL: return "*";
  case IR_FDIV: return "/";
  case IR_AND: return "&";
  case IR_OR: return "|";
  case IR_XOR: return "^";
  default: return NULL;
  }
}

static bool divides_by_safe_constant(const ir_instr *instr) {
  if (instr->op < IR_SDIV || instr->op > IR_UREM || instr->args[1]->op != IR_CONST) return false;
  return ir_signed_value(instr->args[1]) != 0 && ir_signed_value(instr->args[1]) != -1;
}

// `form` is "s" or "v".
static const char *operation(c_printer *p, const ir_instr *instr, const char *form, const char *const *args,
                             uint32_t count) {
  const char *infix = infix_of(instr->op), *vector = *form == 'v' ? "v" : "";
  ir_type from = instr->args[instr->count - 1]->type;
  if (infix) return C_TEXT(p, "%s %s %s", args[0], infix, args[1]);
  if (instr->op == IR_FNEG) return C_TEXT(p, "-%s", args[0]);
  if (instr->op == IR_NOT) return C_TEXT(p, "%s%s", from == IR_BOOL && !*vector ? "!" : "~", args[0]);
  if (divides_by_safe_constant(instr)) { // The compiler multiplies instead.
    const char *type =
        C_TEXT(p, "%c%u", instr->op == IR_SDIV || instr->op == IR_SREM ? 'i' : 'u', 8 * ir_type_size(from));
    return C_TEXT(p, "(%s%s)((%s%s)%s %c (%s)%s)", vector, ir_type_name(from), vector, type, args[0],
                  instr->op <= IR_UDIV ? '/' : '%', type, c_scalar(p, instr->args[1]));
  }

  text call = {.pool = p->pool};
  text_format(&call, "%s_%s", form,
              instr->op == IR_MATH ? ir_math_table[instr->math].name : ir_op_table[instr->op].name);
  if (instr->op >= IR_SEXT && instr->op <= IR_BITCAST) text_format(&call, "_%s", ir_type_name(instr->type));
  text_format(&call, "_%s(", ir_type_name(from));
  for (uint32_t k = 0; k < count; k++) text_format(&call, "%s%s", k ? ", " : "", args[k]);
  text_add(&call, ")");
  return text_string(&call);
}

static const char *scalar_value(c_printer *p, const ir_instr *instr) {
  const char *args[3] = {0};
  for (uint32_t k = 0; k < instr->count; k++) args[k] = c_scalar(p, instr->args[k]);
  switch (instr->op) {
  case IR_PARAM: return C_TEXT(p, "p%u", instr->index);
  case IR_QUERY: return query(p, instr);
  case IR_MEMORY_SIZE: return C_TEXT(p, "bytes%u", instr->memory->id);
  case IR_SELECT: return C_TEXT(p, "%s ? %s : %s", args[0], args[1], args[2]);
  default:
    return instr->args[0]->type == IR_BOOL && instr->op == IR_ZEXT
               ? args[0]
               : operation(p, instr, "s", args, instr->count);
  }
}

const char *c_comparison(c_printer *p, const ir_instr *instr, uint32_t r) {
  const char *bit_test = c_bit_test(p, instr, r);
  if (bit_test) return bit_test;
  return operation(p, instr, "v",
                   (const char *[]){c_vector(p, instr->args[0], r), c_vector(p, instr->args[1], r)}, 2);
}

static void print_mask(c_printer *p, const ir_instr *instr) {
  const ir_instr *leader =
      instr->count == 2 && !c_shape(p, instr->args[0]).varies ? instr->args[1] : instr->args[0];
  uint32_t size = leader->type == IR_BOOL ? p->mask_sizes[leader->id] : ir_type_size(leader->type);
  if (!size) size = p->mask_size;
  p->mask_sizes[instr->id] = (uint8_t)size;
  C_EACH_REGISTER (r, p, size) {
    const char *args[3] = {0}, *value = NULL;
    for (uint32_t k = 0; k < instr->count && leader->type == IR_BOOL; k++)
      args[k] = c_mask(p, instr->args[k], size, r);
    if (leader->type != IR_BOOL)
      value = c_comparison(p, instr, r);
    else if (instr->op == IR_SELECT)
      value = C_TEXT(p, "(%s & %s) | (~%s & %s)", args[0], args[1], args[0], args[2]);
    else
      value = operation(p, instr, "v", args, instr->count);
    c_line(p, "const mask%u t%u_%u = %s;", size, instr->id, r, value);
  }
}

// If the 64-bit value is below 2^32, one whose low half equals it. Otherwise NULL.
static const ir_instr *as_low_half(const ir_instr *value) {
  if (value->op == IR_CONST) return value->bits <= UINT32_MAX ? value : NULL;
  if (value->op == IR_ZEXT) return value;
  if ((value->op != IR_AND && value->op != IR_LSHR) || value->args[1]->op != IR_CONST) return NULL;
  uint64_t bits = value->args[1]->bits;
  if (value->op == IR_LSHR) return bits % 64 >= 32 ? value : NULL;
  return bits == UINT32_MAX ? value->args[0] : bits < UINT32_MAX ? value : NULL;
}

// Processors have one instruction for the whole product of two halves, but GCC does not find it.
static const char *product_of_halves(c_printer *p, const ir_instr *instr, uint32_t r) {
  if (instr->op != IR_MUL || instr->type != IR_I64) return NULL;
  const ir_instr *x = as_low_half(instr->args[0]), *y = as_low_half(instr->args[1]);
  if (!x || !y || (y->op == IR_CONST && __builtin_popcountll(y->bits) == 1)) return NULL;
  return C_TEXT(p, "v_mul_halves(%s, %s)", c_vector(p, x, r), c_vector(p, y, r));
}

// v_lesser(a, b) is a < b ? a : b, so it gives b for NaN and for two zeros. v_greater() is its mirror.
static const char *extreme(c_printer *p, const ir_instr *instr, uint32_t r) {
  if (!ir_optimises(p->program->module, IR_OPT_EXTREMES)) return NULL;
  const ir_instr *a = NULL, *b = NULL;
  bool is_lesser = instr->op == IR_FMIN;
  if (instr->op == IR_FMIN || instr->op == IR_FMAX) {
    a = instr->args[0], b = instr->args[1];
    if (b->op != IR_CONST || isnan(ir_float_value(b))) return NULL;
  } else if (instr->op == IR_SELECT && instr->args[0]->op == IR_FLT) {
    ir_instr *const *compared = instr->args[0]->args;
    a = instr->args[1], b = instr->args[2];
    is_lesser = compared[0] == a && compared[1] == b;
    if (!is_lesser && (compared[0] != b || compared[1] != a)) return NULL;
  } else {
    return NULL;
  }
  return C_TEXT(p, "v_%s_%s(%s, %s)", is_lesser ? "lesser" : "greater", ir_type_name(instr->type),
                c_vector(p, a, r), c_vector(p, b, r));
}

static const char *vector_value(c_printer *p, const ir_instr *instr, uint32_t r) {
  const char *type = ir_type_name(instr->type);
  const ir_instr *first = instr->args[0];
  uint32_t size = ir_type_size(instr->type), from = ir_type_size(first->type);
  const char *chosen = extreme(p, instr, r);
  if (chosen) return chosen;
  if (instr->op == IR_SELECT) {
    const char *x = c_vector(p, instr->args[1], r), *y = c_vector(p, instr->args[2], r);
    if (!c_shape(p, first).varies) return C_TEXT(p, "%s ? %s : %s", c_scalar(p, first), x, y);
    return C_TEXT(p, "v_select_%s(%s, %s, %s)", type, c_mask(p, first, size, r), x, y);
  }
  if (first->type == IR_BOOL)
    return C_TEXT(p, "v_select_%s(%s, splat_%s(1), splat_%s(0))", type, c_mask(p, first, size, r), type,
                  type);
  if (from < size)
    return operation(p, instr, "v", (const char *[]){c_vector(p, first, r / 2), r % 2 ? "1" : "0"}, 2);
  if (from > size)
    return operation(p, instr, "v",
                     (const char *[]){c_vector(p, first, 2 * r), c_vector(p, first, 2 * r + 1)}, 2);
  if (instr->op >= IR_SDIV && instr->op <= IR_UREM && size == 4 && !divides_by_safe_constant(instr) &&
      ir_is_uniform(c_shape(p, instr->args[1])) && ir_optimises(p->program->module, IR_OPT_RECIPROCALS))
    return C_TEXT(p, "v_%s_by_uniform(%s, %s)", ir_op_table[instr->op].name, c_vector(p, first, r),
                  c_scalar(p, instr->args[1]));
  const char *product = product_of_halves(p, instr, r), *args[3] = {0};
  if (product) return product;
  for (uint32_t k = 0; k < instr->count; k++) args[k] = c_vector(p, instr->args[k], r);
  return operation(p, instr, "v", args, instr->count);
}

static void print_library_maths(c_printer *p, const ir_instr *instr) {
  c_begin_lanes(p, instr);
  const char *args[2] = {c_lane(p, instr->args[0], "x"),
                         instr->count > 1 ? c_lane(p, instr->args[1], "y") : NULL};
  c_loop_lanes(p);
  c_line(p, "  result[lane] = %s;", operation(p, instr, "s", args, instr->count));
  c_end_lanes(p, instr);
}

void c_print_value(c_printer *p, const ir_instr *instr) {
  const char *type = ir_type_name(instr->type);
  if (instr->op == IR_CONST) return;
  if (!c_shape(p, instr).varies) {
    c_line(p, "const %s t%u = %s;", instr->type == IR_BOOL ? "_Bool" : type, instr->id,
           scalar_value(p, instr));
  } else if (instr->op == IR_PARAM) {
    p->mask_sizes[instr->id] = (uint8_t)p->mask_size;
    C_EACH_REGISTER (r, p, c_element_size(p, instr->type))
      c_line(p, "const %s t%u_%u = p%u[%u];", c_vector_type(p, instr->type), instr->id, r, instr->index, r);
  } else if (instr->type == IR_BOOL) {
    print_mask(p, instr);
  } else if (instr->op == IR_MATH && instr->math != IR_MATH_RSQRT) {
    print_library_maths(p, instr);
  } else {
    C_EACH_REGISTER (r, p, ir_type_size(instr->type))
      c_line(p, "const v%s t%u_%u = %s;", type, instr->id, r, vector_value(p, instr, r));
  }
}
