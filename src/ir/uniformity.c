#include "ir/uniformity.h"

#include "ir/limits.h"
#include "ir/passes.h"

static const ir_shape uniform = {false, 0}, varying = {true, 0};

typedef struct {
  ir_uniformity result;
  const ir_function *function;
  ir_across across;
  const bool *forced;
  bool *assigned; // By variable.
  bool grew;
} finder;

static ir_shape linear(ir_type type, uint64_t stride) {
  return (ir_shape){false, type == IR_I32 ? (int32_t)stride : (int64_t)stride};
}

static ir_shape query_shape(ir_across across, const ir_instr *instr) {
  ir_query what = instr->query.what;
  if (what != IR_GLOBAL_ID && what != IR_LOCAL_ID && what != IR_LANE) return uniform;
  return across == IR_ACROSS_GROUP ? varying : linear(IR_I64, instr->query.axis == 0);
}

// Extension is not linear, since the lanes may wrap: ir_narrow_offsets() takes it out of addresses.
static ir_shape arithmetic_shape(const ir_shape *shapes, const ir_instr *instr) {
  bool all_uniform = true;
  for (uint32_t k = 0; k < instr->count; k++) {
    if (shapes[instr->args[k]->id].varies) return varying;
    all_uniform &= ir_is_uniform(shapes[instr->args[k]->id]);
  }
  if (all_uniform) return uniform;
  const ir_instr *last = instr->args[instr->count - 1];
  uint64_t x = (uint64_t)shapes[instr->args[0]->id].stride, y = (uint64_t)shapes[last->id].stride;
  switch (instr->op) {
  case IR_ADD: return linear(instr->type, x + y);
  case IR_SUB: return linear(instr->type, x - y);
  case IR_MUL: return last->op == IR_CONST ? linear(instr->type, x * last->bits) : varying;
  case IR_NARROW: return linear(IR_I32, x);
  case IR_SELECT: return (uint64_t)shapes[instr->args[1]->id].stride == y ? shapes[last->id] : varying;
  default: return varying;
  }
}

// Of a load from one place. A group's items do not load at the same moment, and a flag may be raised
// meanwhile.
static bool reads_alike(ir_across across, const ir_access *access) {
  const ir_memory *memory = access->memory;
  if (ir_is_per_item(memory)) return false;
  bool may_change = access->is_volatile || (memory->space == IR_GLOBAL && ir_is_writable(memory));
  return across != IR_ACROSS_GROUP || !may_change;
}

static ir_shape call_shape(const finder *f, const ir_instr *call) {
  bool is_uniform = call->callee->only_computes && f->across != IR_ACROSS_GROUP;
  for (uint32_t k = 0; k < call->count; k++) is_uniform &= ir_is_uniform(f->result.values[call->args[k]->id]);
  return is_uniform ? uniform : varying;
}

static ir_shape value_shape(const finder *f, const ir_instr *instr) {
  const ir_shape *shapes = f->result.values;
  switch (instr->op) {
  case IR_PARAM:
    return f->across != IR_ACROSS_CALL || ir_is_uniform_parameter(f->function, instr->index) ? uniform
                                                                                             : varying;
  case IR_CALL: return call_shape(f, instr);
  case IR_QUERY: return query_shape(f->across, instr);
  case IR_GET: return f->result.variables[instr->variable->id];
  case IR_LOAD:
    return ir_is_uniform(shapes[instr->args[0]->id]) && reads_alike(f->across, &instr->access) ? uniform
                                                                                               : varying;
  case IR_COLLECTIVE:
    return instr->collective.what == IR_REDUCE || instr->collective.what == IR_BROADCAST ? uniform : varying;
  default: return ir_is_pure(instr) ? arithmetic_shape(shapes, instr) : varying;
  }
}

static bool is_forced(const finder *f, const ir_instr *instr) { return f->forced && f->forced[instr->id]; }

static void mark(finder *f, bool *flag) {
  f->grew |= !*flag;
  *flag = true;
}

static bool parked_items_read(const ir_uniformity *u, const ir_instr *set) {
  for (const ir_body *body = set->parent; body->owner; body = body->owner->parent) {
    const ir_instr *construct = body->owner;
    if (!u->parks[construct->id]) continue;
    bool in_first_arm = construct->op == IR_IF && body == &construct->body;
    if (construct->op == IR_IF && !in_first_arm && !ir_falls_through(&construct->body)) continue;
    const ir_live_set *live = in_first_arm ? u->live.at_start[construct->id] : u->live.after[construct->id];
    if (ir_is_live(live, set->variable->id)) return true;
  }
  return false;
}

static void follow_set(finder *f, const ir_instr *set) {
  ir_uniformity *u = &f->result;
  ir_shape *shape = &u->variables[set->variable->id], value = u->values[set->args[0]->id];
  u->spares[set->id] = parked_items_read(u, set);
  if (!f->assigned[set->variable->id]) {
    mark(f, &f->assigned[set->variable->id]);
    *shape = value;
  }
  if (u->spares[set->id] || is_forced(f, set) || value.varies || value.stride != shape->stride) {
    mark(f, &shape->varies);
    shape->stride = 0;
  }
}

static void follow_break(finder *f, const ir_instr *jump) {
  ir_uniformity *u = &f->result;
  bool diverges = is_forced(f, jump);
  for (const ir_instr *left = jump->parent->owner; left != jump->target; left = left->parent->owner)
    diverges |= u->parks[left->id];
  if (!diverges) return;
  u->diverges[jump->id] = true;
  mark(f, &u->parks[jump->target->id]);
  for (const ir_instr *left = jump->parent->owner; left != jump->target; left = left->parent->owner)
    u->leaks[left->id] = true;
}

static void follow(finder *f, const ir_instr *instr) {
  ir_uniformity *u = &f->result;
  if (instr->type != IR_VOID) u->values[instr->id] = is_forced(f, instr) ? varying : value_shape(f, instr);
  if (instr->op == IR_SET) follow_set(f, instr);
  if (instr->op == IR_BREAK) follow_break(f, instr);
  if (instr->op == IR_IF && !ir_is_uniform(u->values[instr->args[0]->id])) mark(f, &u->parks[instr->id]);
}

ir_uniformity ir_find_uniformity(arena *pool, const ir_function *function, ir_across across,
                                 const bool *forced) {
  size_t count = function->instr_count;
  finder f = {.result = {.values = ARENA_ARRAY(pool, ir_shape, count),
                         .variables = ARENA_ARRAY(pool, ir_shape, function->variables.count),
                         .parks = ARENA_ARRAY(pool, bool, count),
                         .diverges = ARENA_ARRAY(pool, bool, count),
                         .leaks = ARENA_ARRAY(pool, bool, count),
                         .spares = ARENA_ARRAY(pool, bool, count),
                         .live = ir_find_liveness(pool, function)},
              .function = function,
              .across = across,
              .forced = forced,
              .assigned = ARENA_ARRAY(pool, bool, function->variables.count),
              .grew = across != IR_ACROSS_ONE};
  for (size_t visits = 0; f.grew;) {
    ir_limit_revisits(pool, function, &visits);
    f.grew = false;
    IR_WALK (instr, function) follow(&f, instr);
  }
  return f.result;
}
