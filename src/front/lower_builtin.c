// The built-in functions that compute a value from their arguments alone.
#include "front/lowering.h"

#include "front/preprocessor.h"

#include <string.h>

static const char *library_definitions(compiler *c, const type *t) {
  const type *element = type_element(t), *mask = type_mask(element);
  return arena_format(c->scratch,
                      "#define T %s\n#define E %s\n#define I %s\n#define U u%s\n#define LANES %d\n"
                      "#define BITS %u\n#define IS_SIGNED %d\n",
                      type_name(c->scratch, t), type_name(c->scratch, element), type_name(c->scratch, mask),
                      type_name(c->scratch, mask), t->lanes, 8 * type_size(element), type_is_signed(t));
}

// Each has names and macros of its own, and ignores the user's options.
static const translation_unit *library_unit(compiler *c, const char *file, const type *generic) {
  for (size_t k = 0; k < c->libraries.count; k++) {
    const library *known = &c->libraries.items[k];
    if (known->generic == generic && strcmp(known->file, file) == 0) return known->unit;
  }
  const char *path = arena_format(c->scratch, "builtins/%s.cl", file);
  library loaded = {file, generic,
                    parse_unit(c, pp_embedded_file(c, path), path, library_definitions(c, generic))};
  LIST_PUSH(c->scratch, c->libraries, loaded);
  return loaded.unit;
}

value lower_library_call(lowering *l, const char *file, const type *generic, const char *function,
                         const value *arguments, location where) {
  return lower_call(l, unit_function(library_unit(l->c, file, generic), function), arguments, where);
}

// A built-in with a second result, such as frexp, is two functions: frexp and frexp_second.
static value call_library_by_lane(lowering *l, const expr *e, const value *arguments) {
  const builtin *what = &e->call->what;
  const type *last = e->arguments[e->count - 1]->type, *element = type_element(e->call->generic);
  const char *second_name =
      last->kind == TYPE_POINTER ? arena_format(l->c->scratch, "%s_second", what->name) : NULL;
  value first = {0}, second = {0};
  for (unsigned k = 0; k < e->type->lanes; k++) {
    value lanes[3] = {0};
    for (uint32_t n = 0; n < e->count; n++) lanes[n].lane[0] = arguments[n].lane[k];
    first.lane[k] = lower_library_call(l, what->library, element, what->name, lanes, e->where).lane[0];
    if (what->signature[0] == 'R')
      first.lane[k] = lower_truth_value(l, lower_truth(l, first.lane[k]), e->type);
    if (second_name)
      second.lane[k] = lower_library_call(l, what->library, element, second_name, lanes, e->where).lane[0];
  }
  if (second_name) {
    place to = place_at(l, arguments[e->count - 1].lane[0], last->base);
    place_store(l, &to, &second);
  }
  return first;
}

static ir_instr *math(lowering *l, ir_math function, uint32_t count, ir_instr *const *x) {
  ir_instr *call = ir_emit(&l->b, IR_MATH, x[0]->type, count, x);
  call->math = function;
  if (l->function || x[0]->op != IR_CONST || x[count - 1]->op != IR_CONST) return call;
  return ir_const(&l->b, call->type, ir_evaluate(call, (uint64_t[]){x[0]->bits, x[count - 1]->bits}));
}

static ir_instr *operation(lowering *l, ir_op op, const type *t, uint32_t count, ir_instr *const *x) {
  if (t->kind >= TYPE_INT || (op != IR_CLZ && op != IR_POPCOUNT))
    return lower_operation(l, op_for_type(op, t), x[0]->type, count, x);
  const type *bits = type_scalar(type_mask(t)->kind + 1);
  ir_instr *result = lower_unary(l, op, lower_convert(l, x[0], t, bits));
  return op == IR_CLZ ? lower_binary_int(l, IR_SUB, result, 32 - 8 * (int)type_size(bits)) : result;
}

static ir_instr *top_bit(lowering *l, ir_instr *x, const type *t) {
  return lower_binary_int(l, IR_SLT, lower_convert(l, x, t, type_mask(t)), 0);
}

static ir_instr *as_bits(lowering *l, ir_instr *x) {
  return lower_cast(l, IR_BITCAST, ir_type_size(x->type) == 4 ? IR_I32 : IR_I64, x);
}

static ir_instr *select_bits(lowering *l, ir_instr *const *x) {
  ir_instr *a = as_bits(l, x[0]), *b = as_bits(l, x[1]), *mask = as_bits(l, x[2]);
  ir_instr *changes = lower_binary(l, IR_AND, lower_binary(l, IR_XOR, a, b), mask);
  return lower_cast(l, IR_BITCAST, x[0]->type, lower_binary(l, IR_XOR, a, changes));
}

static uint64_t highest(const type *t) {
  return UINT64_MAX >> (64 - 8 * type_size(type_element(t)) + type_is_signed(t));
}

static ir_instr *saturate(lowering *l, ir_instr *x, const type *from, const type *to) {
  if (type_is_signed(from) && (!type_is_signed(to) || highest(to) < highest(from)))
    x = lower_binary_int(l, IR_SMAX, x, type_is_signed(to) ? -(int64_t)highest(to) - 1 : 0);
  if (highest(to) < highest(from))
    x = lower_binary_int(l, op_for_type(IR_SMIN, from), x, (int64_t)highest(to));
  return lower_convert(l, x, from, to);
}

static ir_instr *round_to_float(lowering *l, const expr *e, ir_instr *x) {
  const type *from = e->arguments[0]->type, *to = type_element(e->type);
  uint32_t from_size = type_size(type_element(from));
  bool is_exact = type_is_float(from) ? from_size <= type_size(to) : from_size < type_size(to);
  if (is_exact || e->call->rounding <= ROUND_TO_EVEN) return lower_convert(l, x, from, to);
  if (!l->function) return not_constant(l, e).lane[0];

  const type *wide = type_scalar(type_is_float(from)    ? TYPE_DOUBLE
                                 : type_is_signed(from) ? TYPE_LONG
                                                        : TYPE_ULONG);
  value arguments[2] = {{{lower_convert(l, x, from, wide)}}};
  arguments[1].lane[0] = ir_int(&l->b, IR_I32, e->call->rounding);
  const char *function = arena_format(l->c->scratch, "from_%s", type_name(l->c->scratch, wide));
  return lower_library_call(l, "convert", to, function, arguments, e->where).lane[0];
}

static ir_instr *convert(lowering *l, const expr *e, ir_instr *x) {
  const type *from = e->arguments[0]->type, *to = e->type;
  if (type_is_float(to)) return round_to_float(l, e, x);
  if (type_is_float(from)) {
    rounding_mode mode = e->call->rounding;
    if (mode != ROUND_DEFAULT && mode != ROUND_TO_ZERO)
      x = lower_unary(l, mode == ROUND_TO_EVEN ? IR_RINT : mode == ROUND_UP ? IR_CEIL : IR_FLOOR, x);
    const type *whole = type_promoted(type_element(to)); // The IR's conversions saturate.
    x = lower_convert(l, x, from, whole);
    from = whole;
  }
  return e->call->saturates ? saturate(l, x, from, to) : lower_convert(l, x, from, to);
}

static ir_instr *lower_lane(lowering *l, const expr *e, ir_instr *const *x) {
  const builtin *what = &e->call->what;
  const type *t = e->call->generic, *last = e->arguments[e->count - 1]->type;
  switch (what->action) {
  case DO_OPERATION: return operation(l, (ir_op)what->detail, t, e->count, x);
  case DO_MATH: return math(l, (ir_math)what->detail, e->count, x);
  case DO_ABS:
    if (!type_is_signed(t)) return x[0];
    return lower_binary(l, IR_SMAX, x[0], lower_binary(l, IR_SUB, ir_int(&l->b, x[0]->type, 0), x[0]));
  case DO_CLAMP:
    return lower_binary(l, op_for_type(IR_SMIN, t), lower_binary(l, op_for_type(IR_SMAX, t), x[0], x[1]),
                        x[2]);
  case DO_MULTIPLY_ADD: return lower_binary(l, IR_ADD, lower_binary(l, IR_MUL, x[0], x[1]), x[2]);
  case DO_RECIPROCAL: return lower_binary(l, IR_FDIV, ir_float(&l->b, x[0]->type, 1), x[0]);
  case DO_SELECT:
    return lower_select(l, type_is_vector(t) ? top_bit(l, x[2], last) : lower_truth(l, x[2]), x[1], x[0]);
  case DO_BITSELECT: return select_bits(l, x);
  default: return convert(l, e, x[0]);
  }
}

static value lower_by_lane(lowering *l, const expr *e, const value *arguments) {
  value v = {0};
  for (unsigned k = 0; k < e->type->lanes; k++) {
    ir_instr *operands[3] = {0};
    for (uint32_t n = 0; n < e->count; n++) operands[n] = arguments[n].lane[k];
    v.lane[k] = lower_lane(l, e, operands);
  }
  return v;
}

static ir_instr *dot(lowering *l, const value *arguments, unsigned lanes) {
  ir_instr *sum = NULL;
  for (unsigned k = 0; k < lanes; k++) {
    ir_instr *product = lower_binary(l, IR_FMUL, arguments[0].lane[k], arguments[1].lane[k]);
    sum = sum ? lower_binary(l, IR_FADD, sum, product) : product;
  }
  return sum;
}

static ir_instr *any_or_all(lowering *l, const expr *e, const value *v) {
  const type *t = e->call->generic;
  ir_instr *bits = v->lane[0];
  for (unsigned k = 1; k < t->lanes; k++)
    bits = lower_binary(l, (ir_op)e->call->what.detail, bits, v->lane[k]);
  return lower_truth_value(l, top_bit(l, bits, t), e->type);
}

static value shuffle(lowering *l, const expr *e, const value *arguments) {
  unsigned width = e->arguments[0]->type->lanes, choices = width * (e->count - 1);
  value v = {0};
  for (unsigned k = 0; k < e->type->lanes; k++) {
    ir_instr *index = lower_binary_int(l, IR_AND, arguments[e->count - 1].lane[k], choices - 1);
    v.lane[k] = arguments[0].lane[0];
    for (unsigned n = 1; n < choices; n++)
      v.lane[k] = lower_select(l, lower_binary_int(l, IR_EQ, index, n), arguments[n / width].lane[n % width],
                               v.lane[k]);
  }
  return v;
}

// Lanes are in memory's order, little-endian.
static value reinterpret(lowering *l, const value *x, const type *from, const type *to) {
  const type *from_bits = type_scalar(type_mask(from)->kind + 1),
             *to_bits = type_scalar(type_mask(to)->kind + 1);
  uint32_t from_size = type_size(from_bits), to_size = type_size(to_bits);
  value v = {0};
  for (uint32_t k = 0; k < to->lanes; k++) {
    ir_instr *bits = NULL;
    for (uint32_t at = k * to_size; at < (k + 1) * to_size && at / from_size < from->lanes; at += from_size) {
      ir_instr *piece = lower_convert(l, as_bits(l, x->lane[at / from_size]), type_mask(from), from_bits);
      if (at % from_size) piece = lower_binary_int(l, IR_LSHR, piece, 8 * (at % from_size));
      piece = lower_convert(l, piece, from_bits, to_bits);
      bits =
          bits ? lower_binary(l, IR_OR, bits, lower_binary_int(l, IR_SHL, piece, 8 * (at % to_size))) : piece;
    }
    if (!bits) bits = ir_int(&l->b, lane_type(to_bits), 0);
    v.lane[k] = type_is_float(to) ? lower_cast(l, IR_BITCAST, lane_type(to), bits)
                                  : lower_convert(l, bits, to_bits, to);
  }
  return v;
}

value lower_builtin(lowering *l, expr *e) {
  const builtin *what = &e->call->what;
  if (!l->function && what->action >= DO_LIBRARY) return not_constant(l, e);
  value *arguments = ARENA_ARRAY(l->c->scratch, value, e->count);
  for (uint32_t k = 0; k < e->count; k++) arguments[k] = lower_value(l, e->arguments[k]);
  l->b.at = e->where.at;
  switch (what->action) {
  case DO_DOT: return (value){{dot(l, arguments, e->call->generic->lanes)}};
  case DO_ANY_OR_ALL: return (value){{any_or_all(l, e, arguments)}};
  case DO_SHUFFLE: return shuffle(l, e, arguments);
  case DO_REINTERPRET: return reinterpret(l, arguments, e->arguments[0]->type, e->type);
  case DO_LIBRARY: return call_library_by_lane(l, e, arguments);
  case DO_VECTOR_LIBRARY:
    return lower_library_call(l, what->library, e->call->generic, what->name, arguments, e->where);
  default:
    return what->action < DO_LIBRARY ? lower_by_lane(l, e, arguments)
                                     : lower_effectful_builtin(l, e, arguments);
  }
}
