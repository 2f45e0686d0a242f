// Which values depend on an active parameter (are varied), and which of those may reach one (are useful).
//
// An integer is varied in those of its bits that may come from the fraction of a varied float. So taking a
// sign or an exponent, comparing and indexing lose nothing, while bits that become a float again are refused.
#include "ir/copy.h"
#include "ir/gradient_prepare.h"
#include "ir/gradient_rules.h"
#include "ir/limits.h"

#include <string.h>

#define ALL_BITS UINT64_MAX

typedef struct {
  uint64_t varied;
  bool useful;
} node;

typedef struct {
  node floats, integers;
  ir_type own_type;    // Of its floats, unless it is a struct.
  uint32_t first_seen; // The id from which on a load may see a varied store.
} memory_state;

struct ir_activity {
  const ir_gradient *g;
  node *values, *variables;
  memory_state *memories;
  const bool *uses_statics, *uses_varied_statics; // By function.
  bool grew;
};

static bool is_active(const node *n) { return n->varied && n->useful; }

bool ir_rounds_to_half(const ir_instr *instr) {
  const source_file *file = instr->op == IR_CALL ? instr->callee->at.file : NULL;
  return file && file->is_library && strcmp(instr->callee->name, "to_half") == 0;
}

static bool is_named(const ir_gradient *g, int parameter) {
  return parameter >= 0 && g->shadow_parameters[parameter] >= 0;
}

static bool is_constant_argument(const ir_gradient *g, const ir_memory *memory) {
  return memory->parameter >= 0 && !is_named(g, memory->parameter);
}

static memory_state *state_of(const ir_activity *a, const ir_instr *access) {
  return &a->memories[access->access.memory->id];
}

static bool reinterprets(const ir_activity *a, const ir_instr *access) {
  const ir_memory *memory = access->access.memory;
  if (memory->keeps_types || access->access.moves_bytes) return false;
  if (memory->floats.count) return ir_fit_of_access(access) == IR_ON_ANOTHER_TYPE;
  ir_type own_type = state_of(a, access)->own_type;
  return own_type && own_type != ir_cell_type(access->access.cell);
}

// Gives the one or two parts of its memory that an access may touch, and returns how many.
static int parts_touched(const ir_activity *a, const ir_instr *access, node **parts) {
  memory_state *state = state_of(a, access);
  bool is_float = ir_is_float(ir_cell_type(access->access.cell));
  parts[0] = is_float ? &state->floats : &state->integers;
  parts[1] = is_float ? &state->integers : &state->floats;
  return reinterprets(a, access) ? 2 : 1;
}

static bool passes_through(const ir_instr *instr, uint32_t k) {
  if (instr->type == IR_VOID || instr->type == IR_BOOL || ir_is_access(instr)) return false;
  if (instr->op == IR_CALL) return !ir_has_rule(instr->callee) || ir_has_slope(instr, k);
  if (instr->op == IR_COLLECTIVE) return k == 0;
  if (instr->op == IR_BITCAST || instr->op == IR_EXTRACT || instr->op == IR_SELECT || instr->op == IR_F_TO_F)
    return true;
  return !ir_is_float(instr->args[k]->type) || ir_has_slope(instr, k);
}

// The bits of the result that depend on these bits of operand 0, where operand 1 is a constant.
static uint64_t moved_bits(const ir_instr *instr, uint64_t bits) {
  switch (instr->op) {
  case IR_AND:
  case IR_SHL:
  case IR_LSHR:
  case IR_ASHR: return ir_evaluate(instr, (uint64_t[]){bits, instr->args[1]->bits});
  default: return ALL_BITS;
  }
}

static uint64_t varied_result(const ir_instr *instr, uint32_t k, uint64_t bits) {
  if (ir_is_float(instr->type)) return ALL_BITS;
  switch (instr->op) {
  case IR_BITCAST: return (UINT64_C(1) << (instr->type == IR_I64 ? 52 : 23)) - 1;
  case IR_SELECT:
  case IR_OR:
  case IR_XOR:
  case IR_NOT: return bits;
  case IR_SEXT:
  case IR_ZEXT:
  case IR_NARROW: return ir_evaluate(instr, &bits);
  default:
    return k == 0 && instr->count == 2 && instr->args[1]->op == IR_CONST ? moved_bits(instr, bits) : ALL_BITS;
  }
}

static void vary(ir_activity *a, node *n, uint64_t bits) {
  a->grew |= (bits & ~n->varied) != 0;
  n->varied |= bits;
}

static void vary_value(ir_activity *a, const ir_instr *instr, uint64_t bits) {
  vary(a, &a->values[instr->id], instr->type == IR_I32 ? (uint32_t)bits : bits);
}

// Another item's store shows only after a barrier, but its atomic one at any time.
static void note_varied_store(ir_activity *a, const ir_instr *store) {
  uint32_t from = store->op == IR_STORE ? store->id : 0;
  for (const ir_instr *outer = store; outer; outer = outer->parent->owner)
    if (outer->op == IR_LOOP && outer->id < from) from = outer->id;
  memory_state *state = state_of(a, store);
  a->grew |= from < state->first_seen;
  if (from < state->first_seen) state->first_seen = from;
}

static void spread_through_memory(ir_activity *a, const ir_instr *access) {
  node *parts[2];
  for (int part = parts_touched(a, access, parts); part-- > 0;) {
    if (access->type != IR_VOID && parts[part]->varied && access->id >= state_of(a, access)->first_seen)
      vary_value(a, access, ALL_BITS);
    for (uint32_t k = 1; k < access->count; k++) {
      if (!a->values[access->args[k]->id].varied) continue;
      vary(a, parts[part], ALL_BITS);
      note_varied_store(a, access);
    }
  }
}

static void spread_variation(ir_activity *a, const ir_instr *instr) {
  if (instr->op == IR_PARAM && is_named(a->g, (int)instr->index)) vary_value(a, instr, ALL_BITS);
  if (instr->op == IR_GET) vary_value(a, instr, a->variables[instr->variable->id].varied);
  if (instr->op == IR_SET) vary(a, &a->variables[instr->variable->id], a->values[instr->args[0]->id].varied);
  if (ir_is_access(instr)) spread_through_memory(a, instr);
  for (uint32_t k = 0; k < instr->count; k++) {
    uint64_t bits = a->values[instr->args[k]->id].varied;
    if (bits && passes_through(instr, k)) vary_value(a, instr, varied_result(instr, k, bits));
  }
}

static void use(ir_activity *a, node *n) {
  a->grew |= n->varied && !n->useful;
  n->useful |= n->varied != 0;
}

static void spread_use(ir_activity *a, const ir_instr *instr) {
  bool is_useful = a->values[instr->id].useful;
  if (instr->op == IR_GET && is_useful) use(a, &a->variables[instr->variable->id]);
  if (instr->op == IR_SET && a->variables[instr->variable->id].useful) use(a, &a->values[instr->args[0]->id]);
  node *parts[2];
  for (int part = ir_is_access(instr) ? parts_touched(a, instr, parts) : 0; part-- > 0;) {
    if (is_useful) use(a, parts[part]);
    for (uint32_t k = 1; parts[part]->useful && k < instr->count; k++) use(a, &a->values[instr->args[k]->id]);
  }
  for (uint32_t k = 0; is_useful && k < instr->count; k++)
    if (passes_through(instr, k)) use(a, &a->values[instr->args[k]->id]);
}

static void describe_memories(const ir_activity *a) {
  const ir_gradient *g = a->g;
  for (size_t k = 0; k < g->original_count; k++) {
    const ir_parameter *parameter = &g->kernel->parameters.items[k];
    if (!parameter->memory) continue;
    memory_state *state = &a->memories[parameter->memory->id];
    if (is_named(g, (int)k))
      *state = (memory_state){.floats = {ALL_BITS, true},
                              .own_type = parameter->dtype == WEFT_F32 ? IR_F32 : IR_F64};
    else
      state->first_seen = UINT32_MAX;
  }
  IR_WALK (instr, g->function) {
    if (!ir_is_access(instr) || state_of(a, instr)->own_type) continue;
    ir_type type = ir_cell_type(instr->access.cell);
    if (ir_is_float(type)) state_of(a, instr)->own_type = type;
  }
}

static bool touches_static(const ir_instr *instr, const void *unused) {
  (void)unused;
  const ir_memory *memory = ir_memory_of(instr);
  return memory && memory->space == IR_STATIC;
}

static bool touches_varied_static(const ir_instr *instr, const void *activity) {
  if (!touches_static(instr, NULL)) return false;
  const memory_state *state = &((const ir_activity *)activity)->memories[ir_memory_of(instr)->id];
  return state->floats.varied || state->integers.varied;
}

ir_activity *ir_find_activity(arena *pool, const ir_gradient *g) {
  ir_function *function = g->function;
  ir_activity *a = ARENA_NEW(pool, ir_activity);
  *a = (ir_activity){.g = g,
                     .values = ARENA_ARRAY(pool, node, function->instr_count),
                     .variables = ARENA_ARRAY(pool, node, function->variables.count),
                     .memories = ARENA_ARRAY(pool, memory_state, g->module->memories.count + 1)};
  const ir_instr **in_order = ARENA_ARRAY(pool, const ir_instr *, function->instr_count);
  IR_WALK (instr, function) in_order[instr->id] = instr;
  describe_memories(a);
  size_t visits = 0;
  do {
    ir_limit_revisits(pool, function, &visits);
    a->grew = false;
    IR_WALK (instr, function) spread_variation(a, instr);
  } while (a->grew);
  do {
    ir_limit_revisits(pool, function, &visits);
    a->grew = false;
    for (size_t id = function->instr_count; id-- > 0;) spread_use(a, in_order[id]);
  } while (a->grew);

  a->uses_statics = ir_functions_holding(pool, g->module, function, touches_static, NULL);
  a->uses_varied_statics = ir_functions_holding(pool, g->module, function, touches_varied_static, a);
  return a;
}

bool ir_carries_derivative(const ir_activity *a, const ir_instr *instr) {
  if (is_active(&a->values[instr->id])) return true;
  if (instr->op != IR_CALL || !a->uses_statics[instr->callee->id]) return false;
  bool may_carry = a->uses_varied_statics[instr->callee->id];
  for (uint32_t k = 0; k < instr->count; k++) may_carry |= a->values[instr->args[k]->id].varied != 0;
  return may_carry;
}

static void judge_access(const ir_activity *a, const ir_instr *access) {
  const ir_memory *memory = access->access.memory;
  bool gives_active = is_active(&a->values[access->id]);
  if (gives_active && is_constant_argument(a->g, memory))
    ir_refuse_gradient(a->g, access->at,
                       "this reads back from `%s` what may depend on an active parameter, so `%s` must be "
                       "active too",
                       memory->name, memory->name);
  bool changes_active =
      access->op != IR_LOAD && is_active(&state_of(a, access)->floats) && !is_constant_argument(a->g, memory);
  if ((gives_active || changes_active) && reinterprets(a, access))
    ir_refuse_gradient(a->g, access->at, "`%s` holds active values, and this %s it as another type",
                       memory->name, access->op == IR_LOAD ? "reads" : "writes");
  if (!changes_active || !ir_is_float(ir_cell_type(access->access.cell))) return;
  // Items that stored one value take its adjoint so, and it does not matter which of them gets it.
  if (access->op == IR_EXCHANGE && memory->holds_adjoints) return;
  if (access->op != IR_STORE && access->op != IR_ACCUMULATE &&
      (access->op != IR_ATOMIC || access->access.combine != IR_FADD))
    ir_refuse_gradient(
        a->g, access->at,
        "`%s` holds active values, and of the atomic operations only addition has a derivative",
        memory->name);
  if (gives_active)
    ir_refuse_gradient(a->g, access->at,
                       "the old value that an atomic addition to `%s` returns depends on the order of the "
                       "items, and has no derivative",
                       memory->name);
}

static void judge(const ir_activity *a, const ir_instr *instr) {
  if (ir_is_access(instr)) judge_access(a, instr);
  if (!is_active(&a->values[instr->id])) return;
  if (instr->op == IR_BITCAST && !ir_is_float(instr->type))
    ir_refuse_gradient(a->g, instr->at,
                       "this takes the bits of an active value, and they become a number again without its "
                       "derivative");
  if (ir_rounds_to_half(instr))
    ir_refuse_gradient(a->g, instr->at, "an active value is stored as a `half`, which holds no derivative");
  if (instr->op == IR_COLLECTIVE && ir_is_float(instr->type) && instr->collective.what != IR_BROADCAST &&
      instr->collective.combine != IR_FADD)
    ir_refuse_gradient(a->g, instr->at, "a scan of minima or maxima over the group has no derivative");
}

static ir_memory *new_shadow(const ir_gradient *g, const ir_memory *memory) {
  if (memory->parameter >= 0)
    return g->kernel->parameters.items[g->shadow_parameters[memory->parameter]].memory;
  ir_memory *shadow = ir_copy_memory(g->module, memory);
  shadow->name = arena_format(g->module->pool, "d_%s", memory->name);
  shadow->data = NULL;
  shadow->starts_unset &= g->mode == IR_FORWARD;
  shadow->named_in_data = false;
  return shadow;
}

static void check_members(const ir_activity *a) {
  IR_WALK (instr, a->g->function) {
    if (!ir_is_access(instr) || !instr->access.memory->floats.count || !state_of(a, instr)->floats.varied)
      continue;
    ir_builder b = ir_builder_after(a->g->module, a->g->function, instr);
    if (!instr->access.moves_bytes && ir_fit_of_access(instr) == IR_ON_EITHER) ir_check_member(&b, instr);
  }
}

void ir_settle_activity(const ir_activity *a, ir_gradient *g) {
  arena *pool = g->module->pool;
  ir_function *function = g->function;
  IR_WALK (instr, function) judge(a, instr);

  size_t judged = function->instr_count;
  check_members(a);
  g->value_count = 0;
  g->active_values = ARENA_ARRAY(pool, bool, function->instr_count);
  IR_WALK (instr, function)
    g->active_values[g->value_count++] = instr->id < judged && a->values[instr->id].useful;
  ir_renumber(function);

  g->variable_count = function->variables.count;
  g->active_variables = ARENA_ARRAY(pool, bool, g->variable_count);
  for (size_t k = 0; k < g->variable_count; k++) g->active_variables[k] = a->variables[k].useful;

  g->memory_count = g->module->memories.count;
  g->shadows = ARENA_ARRAY(pool, ir_memory *, g->memory_count + 1);
  for (size_t id = 1; id <= g->memory_count; id++) {
    if (!is_active(&a->memories[id].floats)) continue;
    g->shadows[id] = new_shadow(g, g->module->memories.items[id - 1]);
    g->shadows[id]->holds_adjoints |= g->mode == IR_REVERSE;
  }
}
