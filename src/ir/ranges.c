// Finds an interval for each integer, and uses it to decide comparisons, which removes checks, and to drop
// needless narrowing and mark arithmetic that cannot wrap. A variable has one interval for the whole
// function. A temporary's is narrowed by the branches and checks that lead to each use.
#include "ir/limits.h"
#include "ir/passes.h"

enum { CONDITION_DEPTH = 6 };

typedef struct {
  int64_t low, high;
} range;

typedef struct {
  range span;
  bool assigned;
  int round; // In which it was first assigned.
} variable_range;

typedef struct {
  uint32_t id;
  range was;
} narrowing;

typedef struct {
  ir_program *program;
  ir_function *function;
  arena *scratch;
  range *values;
  uint32_t count; // Of `values`: later instructions have none.
  variable_range *variables;
  LIST(narrowing) trail;
  int round;
  bool grew, applying;
} ranger;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static range hull(range a, range b) { return (range){least(a.low, b.low), greatest(a.high, b.high)}; }
static bool contains(range outer, range inner) { return outer.low <= inner.low && inner.high <= outer.high; }

static range whole(ir_type type) {
  if (type == IR_BOOL) return (range){0, 1};
  return type == IR_I32 ? (range){INT32_MIN, INT32_MAX} : (range){INT64_MIN, INT64_MAX};
}

static range range_of(const ranger *r, const ir_instr *value) {
  if (value->op == IR_CONST && !ir_is_float(value->type))
    return (range){ir_signed_value(value), ir_signed_value(value)};
  return value->id < r->count ? r->values[value->id] : whole(value->type);
}

// Of an add, subtract or multiply. Returns false if it may wrap.
static bool exact_range(const ranger *r, const ir_instr *instr, range *out) {
  range x = range_of(r, instr->args[0]), y = range_of(r, instr->args[1]);
  for (int corner = 0; corner < 4; corner++) {
    int64_t a = corner & 1 ? x.high : x.low, b = corner & 2 ? y.high : y.low, value = 0;
    bool overflows = instr->op == IR_ADD   ? __builtin_add_overflow(a, b, &value)
                     : instr->op == IR_SUB ? __builtin_sub_overflow(a, b, &value)
                                           : __builtin_mul_overflow(a, b, &value);
    if (overflows) return false;
    *out = corner ? hull(*out, (range){value, value}) : (range){value, value};
  }
  return contains(whole(instr->type), *out);
}

static range query_range(const ir_variant *variant, const ir_instr *instr) {
  int64_t most = variant->wide ? INT64_MAX : INT32_MAX, group = variant->group[instr->query.axis];
  switch (instr->query.what) {
  case IR_GLOBAL_ID:
  case IR_GLOBAL_OFFSET: return variant->wide ? whole(IR_I64) : (range){0, most - 1};
  case IR_LOCAL_ID: return (range){0, (group ? group : most) - 1};
  case IR_GROUP_ID: return (range){0, most / (group ? group : 1) - 1};
  case IR_GROUP_COUNT: return (range){1, most / (group ? group : 1)};
  case IR_RANK: return (range){1, 3};
  default: return (range){1, most};
  }
}

static range comparison_range(ir_op op, range x, range y) {
  if ((op == IR_ULT || op == IR_ULE) && (x.low < 0 || y.low < 0)) return whole(IR_BOOL);
  if (op == IR_EQ || op == IR_NE) {
    bool apart = x.high < y.low || y.high < x.low;
    return apart ? (range){op == IR_NE, op == IR_NE} : whole(IR_BOOL);
  }
  if (op == IR_SLT || op == IR_ULT) return (range){x.high < y.low, x.low < y.high};
  return (range){x.high <= y.low, x.low <= y.high};
}

// Of the operations that cannot wrap.
static range binary_range(const ir_instr *instr, range x, range y) {
  range all = whole(instr->type);
  bool natural = x.low >= 0 && y.low >= 0;
  bool fixed_shift = y.low == y.high && y.low > 0 && y.low < 8 * (int64_t)ir_type_size(instr->type);
  switch (instr->op) {
  case IR_UDIV:
  case IR_SDIV:
    if (y.low == y.high && y.low > 0 && (natural || instr->op == IR_SDIV))
      return (range){x.low / y.low, x.high / y.low};
    return natural ? (range){0, x.high} : all;
  case IR_UREM: return y.low >= 0 ? (range){0, greatest(y.high - 1, 0)} : all;
  case IR_SREM: return y.low > 0 ? (range){x.low >= 0 ? 0 : 1 - y.high, y.high - 1} : all;
  case IR_LSHR:
    if (!fixed_shift) return x.low >= 0 ? (range){0, x.high} : all;
    return x.low >= 0 ? (range){x.low >> y.low, x.high >> y.low} : (range){0, all.high >> (y.low - 1)};
  case IR_ASHR: return fixed_shift ? (range){x.low >> y.low, x.high >> y.low} : hull(x, (range){0, 0});
  case IR_UMIN:
  case IR_AND:
    if (x.low < 0 && y.low < 0) return all;
    return (range){0, natural ? least(x.high, y.high) : x.low >= 0 ? x.high : y.high};
  case IR_OR:
  case IR_XOR:
    return natural ? (range){0, INT64_MAX >> (__builtin_clzll((uint64_t)(x.high | y.high | 1)) - 1)} : all;
  case IR_SMIN: return (range){least(x.low, y.low), least(x.high, y.high)};
  case IR_SMAX: return (range){greatest(x.low, y.low), greatest(x.high, y.high)};
  default: return instr->op >= IR_EQ && instr->op <= IR_ULE ? comparison_range(instr->op, x, y) : all;
  }
}

static range compute(const ranger *r, const ir_instr *instr) {
  static const range cells[] = {
      {INT8_MIN, INT8_MAX}, {0, UINT8_MAX}, {INT16_MIN, INT16_MAX}, {0, UINT16_MAX}};
  range all = whole(instr->type), x = instr->count ? range_of(r, instr->args[0]) : all;
  switch (instr->op) {
  case IR_QUERY: return query_range(&r->program->variant, instr);
  case IR_MEMORY_SIZE: return (range){0, INT64_MAX >> (32 - least(r->program->variant.extra_bits, 32))};
  case IR_GET:
    return r->variables[instr->variable->id].assigned ? r->variables[instr->variable->id].span : all;
  case IR_LOAD: return instr->access.cell < IR_CELL_I32 ? cells[instr->access.cell] : all;
  case IR_ADD:
  case IR_SUB:
  case IR_MUL: return exact_range(r, instr, &x) ? x : all;
  case IR_EXTRACT:
  case IR_SEXT: return x;
  case IR_ZEXT: return x.low >= 0 ? x : (range){0, UINT32_MAX};
  case IR_NARROW: return contains(all, x) ? x : all;
  case IR_CLZ:
  case IR_POPCOUNT: return (range){0, 64};
  case IR_SELECT: return hull(range_of(r, instr->args[1]), range_of(r, instr->args[2]));
  default:
    if (instr->op < IR_ADD || instr->op > IR_ULE || instr->count != 2) return all;
    return binary_range(instr, x, range_of(r, instr->args[1]));
  }
}

static void narrow_to(ranger *r, const ir_instr *value, range limits) {
  range was = range_of(r, value), now = {greatest(was.low, limits.low), least(was.high, limits.high)};
  if (value->op == IR_CONST || value->id >= r->count || now.low > now.high) return;
  LIST_PUSH(r->scratch, r->trail, (narrowing){value->id, was});
  r->values[value->id] = now;
  if (value->op == IR_SEXT ||
      (value->op == IR_NARROW && contains(whole(IR_I32), range_of(r, value->args[0]))))
    narrow_to(r, value->args[0], now);
}

static void assume_order(ranger *r, const ir_instr *small, const ir_instr *large, bool strict,
                         bool is_unsigned) {
  range x = range_of(r, small), y = range_of(r, large);
  if ((is_unsigned && y.low < 0) || y.high == INT64_MIN || x.low == INT64_MAX) return;
  narrow_to(r, small, (range){is_unsigned ? 0 : INT64_MIN, y.high - strict});
  narrow_to(r, large, (range){x.low + strict, INT64_MAX});
}

static void assume(ranger *r, const ir_instr *condition, bool holds, int depth) {
  ir_op op = condition->op;
  ir_instr *const *sides = condition->args;
  if (depth == 0) return;
  if (op == IR_NOT) assume(r, sides[0], !holds, depth - 1);
  if (op == (holds ? IR_AND : IR_OR)) {
    assume(r, sides[0], holds, depth - 1);
    assume(r, sides[1], holds, depth - 1);
  }
  if (op == (holds ? IR_EQ : IR_NE)) narrow_to(r, sides[0], range_of(r, sides[1]));
  if (op >= IR_SLT && op <= IR_ULE)
    assume_order(r, sides[!holds], sides[holds], (op == IR_SLT || op == IR_ULT) == holds, op >= IR_ULT);
}

// A bound that is still moving after the first round goes to the end of the type, so that the search ends.
static void assign(ranger *r, const ir_instr *set) {
  variable_range *variable = &r->variables[set->variable->id];
  range value = range_of(r, set->args[0]), all = whole(set->variable->type), *span = &variable->span;
  if (variable->assigned && contains(*span, value)) return;
  r->grew = true;
  if (!variable->assigned) *variable = (variable_range){value, true, r->round};
  if (value.low < span->low) span->low = variable->round == r->round ? value.low : all.low;
  if (value.high > span->high) span->high = variable->round == r->round ? value.high : all.high;
}

// An equal value that is simpler, or NULL.
static ir_instr *simpler(const ranger *r, ir_builder *b, ir_instr *instr) {
  range own = range_of(r, instr), x = range_of(r, instr->args[0]),
        y = range_of(r, instr->args[instr->count - 1]);
  ir_instr *first = instr->args[0];
  if (own.low == own.high) return ir_int(b, instr->type, own.low);
  switch (instr->op) {
  case IR_ZEXT: return first->type == IR_I32 && x.low >= 0 ? ir_convert(b, IR_SEXT, IR_I64, first) : NULL;
  case IR_SEXT:
    return first->op == IR_NARROW && contains(whole(IR_I32), range_of(r, first->args[0])) ? first->args[0]
                                                                                          : NULL;
  case IR_ULT: // In 32 bits, an unsigned index stays linear.
    if (first->op != IR_ZEXT || first->args[0]->type != IR_I32 || y.low < 0 || y.high > INT32_MAX)
      return NULL;
    return ir_binary(b, IR_ULT, first->args[0], ir_convert(b, IR_NARROW, IR_I32, instr->args[1]));
  case IR_SMIN: return x.high <= y.low ? first : NULL;
  case IR_SMAX: return x.low >= y.high ? first : NULL;
  case IR_SDIV:
  case IR_SREM:
    if (x.low < 0 || y.low != y.high || y.low < 0) return NULL;
    return ir_binary(b, instr->op == IR_SDIV ? IR_UDIV : IR_UREM, first, instr->args[1]);
  default: return NULL;
  }
}

static void apply(const ranger *r, ir_instr *instr) {
  if (instr->op < IR_ADD || instr->op > IR_SELECT) return;
  range exact = {0, 0};
  if (instr->op <= IR_MUL && exact_range(r, instr, &exact)) instr->flags |= IR_NO_WRAP;
  // Users keep the original until the walk is over, since that has the range.
  ir_builder b = ir_builder_before(r->program->module, r->function, instr);
  instr->replacement = simpler(r, &b, instr);
}

static void walk_body(ranger *r, ir_body *body, const ir_instr *condition, bool holds) {
  size_t mark = r->trail.count;
  if (condition) assume(r, condition, holds, CONDITION_DEPTH);
  IR_EACH (instr, body) {
    bool is_whole_number = instr->type != IR_VOID && !ir_is_float(instr->type);
    r->values[instr->id] = is_whole_number ? compute(r, instr) : whole(IR_I64);
    if (r->applying && is_whole_number) apply(r, instr);
    if (instr->op == IR_SET) assign(r, instr);
    if (instr->op == IR_CHECK) assume(r, instr->args[0], true, CONDITION_DEPTH);
    if (!ir_is_construct(instr)) continue;
    const ir_instr *test = instr->op == IR_IF ? instr->args[0] : NULL;
    walk_body(r, &instr->body, test, true);
    walk_body(r, &instr->otherwise, test, false);
    if (test && !ir_falls_through(&instr->body)) assume(r, test, false, CONDITION_DEPTH);
  }
  while (r->trail.count > mark) {
    narrowing last = r->trail.items[--r->trail.count];
    r->values[last.id] = last.was;
  }
}

void ir_apply_ranges(ir_program *program, ir_function *function) {
  ranger r = {.program = program, .function = function, .scratch = arena_scratch(program->module->pool)};
  r.count = function->instr_count;
  r.values = ARENA_ARRAY(r.scratch, range, r.count);
  r.variables = ARENA_ARRAY(r.scratch, variable_range, function->variables.count);
  size_t visits = 0;
  for (r.grew = true; r.grew; r.round++) {
    ir_limit_revisits(r.scratch, function, &visits);
    r.grew = false;
    walk_body(&r, &function->body, NULL, false);
  }
  r.applying = true;
  walk_body(&r, &function->body, NULL, false);
  ir_update_function(function);
  arena_free(r.scratch);
}
