// Indices that are linear in most gangs: those that are clamped, wrapped or mirrored at a border, or split
// into a row and a column. Each gets a stand-in that is linear or uniform, and a uniform test of whether the
// two agree in every lane. An access then uses the stand-in if it can, and gathers only if it must.
#include "ir/passes.h"
#include "ir/uniformity.h"

#include <stdlib.h>

enum {
  LONGEST_STRIDE = 1 << 16,
  FEWEST_GANGS_A_PERIOD = 4, // With a shorter known period, too many gangs would straddle a border.
  DEEPEST_INDEX = 16,
  MOST_REPEATED = 32, // Operations of an index that move to the rare path.
  MOST_ACCESSES = 128 // Each is printed twice.
};

typedef struct {
  bool exists;
  int64_t stride;
  int depth;
  ir_instr *value; // Once it is built.
  ir_instr *holds; // The test; NULL if the value is its own stand-in.
} stand_in;

typedef struct {
  ir_module *module;
  ir_function *function;
  uint32_t lanes;
  const ir_shape *shapes;
  stand_in *stand_ins; // By instruction id.
} straightener;

// ---- Which values have one ----

// Of two candidates with these strides, the one (0 or 1) that is usual away from the border.
static int usual_of(int64_t first, int64_t second) { return !first || (second && second > first); }

static bool has_long_period(const straightener *s, const ir_instr *instr, int64_t stride) {
  const ir_instr *by = instr->args[1];
  bool shifts = instr->op == IR_LSHR || instr->op == IR_ASHR;
  if (by->op != IR_CONST) return !shifts;
  uint64_t period = shifts ? UINT64_C(1) << by->bits % (8 * (uint64_t)ir_type_size(by->type)) : by->bits;
  if (instr->op == IR_AND && (period & (period + 1))) return false;
  return period + 1 >= FEWEST_GANGS_A_PERIOD * (uint64_t)s->lanes * (uint64_t)llabs(stride);
}

// `x` and `y` are the strides of the last two operands; with one operand, both are its stride.
static bool find_stride(const straightener *s, const ir_instr *instr, int64_t x, int64_t y, int64_t *out) {
  *out = 0;
  if (!x && !y) return true;
  switch (instr->op) {
  case IR_ADD: *out = x + y; return true;
  case IR_SUB: *out = x - y; return true;
  case IR_MUL:
    return instr->args[1]->op == IR_CONST && !__builtin_mul_overflow(x, ir_signed_value(instr->args[1]), out);
  case IR_NARROW:
  case IR_SEXT:
  case IR_ZEXT: *out = x; return true;
  case IR_SMIN:
  case IR_SMAX:
  case IR_UMIN:
  case IR_UMAX:
  case IR_SELECT: *out = usual_of(x, y) ? y : x; return true;
  case IR_SREM:
  case IR_UREM:
  case IR_AND: *out = x; return !y && has_long_period(s, instr, x);
  case IR_SDIV:
  case IR_UDIV:
  case IR_LSHR:
  case IR_ASHR: return !y && has_long_period(s, instr, x);
  default: return instr->op >= IR_EQ && instr->op <= IR_ULE;
  }
}

static stand_in plan(const straightener *s, ir_instr *instr) {
  stand_in found = {.stride = s->shapes[instr->id].stride, .value = instr};
  if (s->shapes[instr->id].varies) {
    if (instr->op < IR_ADD || instr->op > IR_SELECT || ir_is_float(instr->type)) return (stand_in){0};
    found.value = NULL;
    for (uint32_t k = 0; k < instr->count; k++) {
      const stand_in *operand = &s->stand_ins[instr->args[k]->id];
      if (!operand->exists) return (stand_in){0};
      if (found.depth <= operand->depth) found.depth = operand->depth + 1;
    }
    int64_t x = s->stand_ins[instr->args[instr->count == 3]->id].stride;
    if (!find_stride(s, instr, x, s->stand_ins[instr->args[instr->count - 1]->id].stride, &found.stride))
      return (stand_in){0};
  }
  found.exists =
      found.stride > -LONGEST_STRIDE && found.stride < LONGEST_STRIDE && found.depth <= DEEPEST_INDEX;
  return found;
}

// ---- Building them ----

typedef struct {
  ir_instr *low, *high;
} extremes;

static void require(ir_builder *b, stand_in *out, ir_instr *condition) {
  if (condition) out->holds = out->holds ? ir_binary(b, IR_AND, out->holds, condition) : condition;
}

// What a linear value has gained since lane 0.
static ir_instr *ramp(ir_builder *b, ir_type type, int64_t stride) {
  ir_instr *lane = ir_ask(b, IR_LANE, 0);
  return ir_binary_int(b, IR_MUL, type == IR_I32 ? ir_convert(b, IR_NARROW, IR_I32, lane) : lane, stride);
}

// They bound all lanes in the order of `at_most`, since `out` now requires that the lanes do not wrap.
static extremes extremes_of(const straightener *s, ir_builder *b, const stand_in *x, ir_op at_most,
                            stand_in *out) {
  if (!x->stride) return (extremes){x->value, x->value};
  ir_instr *first = ir_binary(b, IR_SUB, x->value, ramp(b, x->value->type, x->stride));
  ir_instr *last = ir_binary_int(b, IR_ADD, first, x->stride * (s->lanes - 1));
  extremes ends = x->stride > 0 ? (extremes){first, last} : (extremes){last, first};
  require(b, out, ir_binary(b, at_most, ends.low, ends.high));
  return ends;
}

static ir_instr *extension(const straightener *s, ir_builder *b, ir_op op, const stand_in *x, stand_in *out) {
  extremes ends = extremes_of(s, b, x, op == IR_SEXT ? IR_SLE : IR_ULE, out);
  ir_instr *first = ir_convert(b, op, IR_I64, x->stride > 0 ? ends.low : ends.high);
  return ir_binary(b, IR_ADD, first, ramp(b, IR_I64, x->stride));
}

static ir_instr *limit(const straightener *s, ir_builder *b, ir_op op, const stand_in *const *pair,
                       stand_in *out) {
  ir_op at_most = op == IR_SMIN || op == IR_SMAX ? IR_SLE : IR_ULE;
  int usual = usual_of(pair[0]->stride, pair[1]->stride);
  int lesser = op == IR_SMIN || op == IR_UMIN ? usual : !usual;
  ir_instr *below = extremes_of(s, b, pair[lesser], at_most, out).high;
  require(b, out, ir_binary(b, at_most, below, extremes_of(s, b, pair[!lesser], at_most, out).low));
  return pair[usual]->value;
}

static ir_instr *comparison(const straightener *s, ir_builder *b, ir_op op, const stand_in *const *pair,
                            stand_in *out) {
  ir_op at_most = op == IR_ULT || op == IR_ULE ? IR_ULE : IR_SLE;
  extremes x = extremes_of(s, b, pair[0], at_most, out), y = extremes_of(s, b, pair[1], at_most, out);
  if (op == IR_EQ || op == IR_NE) {
    ir_instr *is_below = ir_binary(b, IR_SLT, x.high, y.low);
    require(b, out, ir_binary(b, IR_OR, is_below, ir_binary(b, IR_SLT, y.high, x.low)));
    return ir_const(b, IR_BOOL, op == IR_NE);
  }
  ir_instr *always = ir_binary(b, op, x.high, y.low);
  require(b, out, ir_binary(b, IR_OR, always, ir_unary(b, IR_NOT, ir_binary(b, op, x.low, y.high))));
  return always;
}

static ir_instr *choice(ir_builder *b, ir_instr *condition, const stand_in *const *pair, stand_in *out) {
  if (pair[0]->stride == pair[1]->stride) return ir_select(b, condition, pair[0]->value, pair[1]->value);
  int usual = usual_of(pair[0]->stride, pair[1]->stride);
  require(b, out, usual ? ir_unary(b, IR_NOT, condition) : condition);
  return pair[usual]->value;
}

// A quotient or remainder, of lanes that all lie in one period.
static ir_instr *division(const straightener *s, ir_builder *b, ir_op op, const stand_in *const *pair,
                          stand_in *out) {
  extremes x = extremes_of(s, b, pair[0], IR_ULE, out);
  ir_instr *by = pair[1]->value;
  if (op == IR_SDIV || op == IR_SREM)
    require(b, out, ir_binary(b, IR_SLE, ir_int(b, by->type, 0), ir_binary(b, IR_OR, x.high, by)));
  ir_instr *quotient = ir_binary(b, IR_UDIV, x.low, by), *start = ir_binary(b, IR_MUL, quotient, by);
  require(b, out, ir_binary(b, IR_ULT, ir_binary(b, IR_SUB, x.high, start), by));
  return op == IR_SDIV || op == IR_UDIV ? quotient : ir_binary(b, IR_SUB, pair[0]->value, start);
}

// The same by shifts and masks.
static ir_instr *bit_field(const straightener *s, ir_builder *b, ir_op op, const stand_in *const *pair,
                           stand_in *out) {
  extremes x = extremes_of(s, b, pair[0], IR_ULE, out);
  ir_instr *by = pair[1]->value, *upper = op == IR_AND ? ir_unary(b, IR_NOT, by) : by;
  ir_instr *shared = ir_binary(b, op, x.low, upper);
  require(b, out, ir_binary(b, IR_EQ, shared, ir_binary(b, op, x.high, upper)));
  if (op != IR_AND) return shared;
  require(b, out, ir_binary_int(b, IR_EQ, ir_binary(b, IR_AND, by, ir_binary_int(b, IR_ADD, by, 1)), 0));
  return ir_binary(b, IR_SUB, pair[0]->value, shared);
}

static const stand_in *build(const straightener *s, ir_instr *instr) {
  stand_in *out = &s->stand_ins[instr->id];
  if (out->value) return out;
  const stand_in *operands[3] = {0};
  ir_instr *values[3] = {0};
  bool moves = false;
  for (uint32_t k = 0; k < instr->count; k++) operands[k] = build(s, instr->args[k]);
  ir_builder b = ir_builder_before(s->module, s->function, instr);
  for (uint32_t k = 0; k < instr->count; k++) {
    values[k] = operands[k]->value;
    moves |= operands[k]->stride != 0;
    require(&b, out, operands[k]->holds);
  }
  ir_op op = instr->op;
  if (!moves || op <= IR_MUL || op == IR_NARROW)
    out->value = ir_emit_like(&b, instr, values);
  else if (op == IR_SELECT)
    out->value = choice(&b, values[0], operands + 1, out);
  else if (op == IR_SEXT || op == IR_ZEXT)
    out->value = extension(s, &b, op, operands[0], out);
  else if (op >= IR_EQ && op <= IR_ULE)
    out->value = comparison(s, &b, op, operands, out);
  else if (op >= IR_SMIN && op <= IR_UMAX)
    out->value = limit(s, &b, op, operands, out);
  else if (op >= IR_SDIV && op <= IR_UREM)
    out->value = division(s, &b, op, operands, out);
  else
    out->value = bit_field(s, &b, op, operands, out);
  return out;
}

// ---- Using them ----

// A copy for the rare path, so that the common one need not compute the value.
static ir_instr *repeated(const straightener *s, ir_builder *b, ir_instr *value, int *budget) {
  if (!s->shapes[value->id].varies || !s->stand_ins[value->id].exists || --*budget < 0) return value;
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = repeated(s, b, value->args[k], budget);
  return ir_emit_like(b, value, args);
}

// Whether the check is sure to pass in every lane.
static ir_instr *passes(const straightener *s, ir_builder *b, const ir_instr *check) {
  ir_instr *const *sides = check->args[0]->args;
  const stand_in *index = build(s, sides[0]);
  stand_in wrapping = {0};
  extremes ends = extremes_of(s, b, index, IR_ULE, &wrapping);
  ir_instr *length = sides[1];
  if (length->type == IR_I32) { // In 64 bits one comparison does.
    ir_instr *low = ir_convert(b, IR_ZEXT, IR_I64, ends.low);
    ends.high = ir_binary_int(b, IR_ADD, low, llabs(index->stride) * (s->lanes - 1));
    length = ir_convert(b, IR_ZEXT, IR_I64, length);
    wrapping.holds = NULL;
  }
  require(b, &wrapping, ir_binary(b, IR_ULT, ends.high, length));
  return ir_binary(b, IR_AND, index->holds, wrapping.holds);
}

static void move_to_rare_path(const straightener *s, ir_builder *b, ir_instr *check) {
  ir_instr *test = check->args[0], *index = repeated(s, b, test->args[0], &(int){MOST_REPEATED});
  check->args[0] = ir_binary(b, IR_ULT, index, test->args[1]);
  if (check->args[1] == test->args[0]) check->args[1] = index;
  ir_move(b, check);
}

static void guard_check(const straightener *s, ir_instr *check) {
  ir_builder b = ir_builder_before(s->module, s->function, check);
  b = ir_builder_inside(&b, &ir_if(&b, ir_unary(&b, IR_NOT, passes(s, &b, check)))->body);
  move_to_rare_path(s, &b, check);
}

// `check` may be NULL.
static void split_access(const straightener *s, ir_instr *access, ir_instr *check) {
  const stand_in *index = build(s, access->args[0]);
  ir_builder b = ir_builder_before(s->module, s->function, access);
  ir_instr *branch =
      ir_if(&b, check ? ir_binary(&b, IR_AND, index->holds, passes(s, &b, check)) : index->holds);
  ir_variable *loaded = access->type ? ir_new_variable(s->module, s->function, access->type, NULL) : NULL;
  for (int is_rare = 0; is_rare < 2; is_rare++) {
    ir_builder arm = ir_builder_inside(&b, is_rare ? &branch->otherwise : &branch->body);
    if (is_rare && check) move_to_rare_path(s, &arm, check);
    ir_instr *place = is_rare ? repeated(s, &arm, access->args[0], &(int){MOST_REPEATED}) : index->value;
    ir_instr *copy = ir_emit_like(&arm, access, (ir_instr *[]){place, access->args[access->count - 1]});
    if (loaded) ir_set(&arm, loaded, copy);
  }
  if (loaded)
    ir_replace(access, ir_get(&b, loaded));
  else
    ir_remove(access);
}

static bool comes_next(const ir_instr *instr, const ir_instr *after) {
  do after = after->next;
  while (after && ir_is_pure(after));
  return after == instr;
}

static bool is_bent(const straightener *s, const ir_instr *value) {
  return s->shapes[value->id].varies && s->stand_ins[value->id].exists;
}

static bool gains(const straightener *s, const ir_instr *instr) {
  if (instr->op == IR_CHECK) {
    const ir_instr *test = instr->args[0];
    return test->op == IR_ULT && is_bent(s, test->args[0]) && ir_is_uniform(s->shapes[test->args[1]->id]);
  }
  if (instr->op != IR_LOAD && instr->op != IR_STORE) return false;
  const ir_access *access = &instr->access;
  if (access->is_volatile || ir_is_per_item(access->memory) || !is_bent(s, instr->args[0])) return false;
  int64_t stride = s->stand_ins[instr->args[0]->id].stride;
  return stride * access->scale == ir_cell_size(access->cell) || (!stride && instr->op == IR_LOAD);
}

void ir_straighten_indices(ir_program *program, uint32_t lanes) {
  ir_function *entry = program->kernel->entry;
  arena *scratch = arena_scratch(program->module->pool);
  straightener s = {program->module, entry, lanes,
                    ir_find_uniformity(scratch, entry, IR_ACROSS_GANG, NULL).values,
                    ARENA_ARRAY(scratch, stand_in, entry->instr_count)};
  LIST(ir_instr *) chosen = {0};
  IR_WALK (instr, entry) {
    if (instr->type != IR_VOID) s.stand_ins[instr->id] = plan(&s, instr);
    if (chosen.count < MOST_ACCESSES && gains(&s, instr)) LIST_PUSH(scratch, chosen, instr);
  }
  for (size_t k = 0; k < chosen.count; k++) {
    ir_instr *instr = chosen.items[k], *next = k + 1 < chosen.count ? chosen.items[k + 1] : NULL;
    if (instr->op != IR_CHECK)
      split_access(&s, instr, NULL);
    else if (next && next->op != IR_CHECK && comes_next(next, instr))
      split_access(&s, chosen.items[++k], instr);
    else
      guard_check(&s, instr);
  }
  bool changed = chosen.count;
  arena_free(scratch);
  if (!changed) return;
  ir_update_function(entry);
  // Dead code goes first, or the copies would be found to equal their originals.
  ir_remove_dead_code(program->module, entry);
  ir_clean(program, entry);
}
