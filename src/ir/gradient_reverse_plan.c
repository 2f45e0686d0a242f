// What a loop's replay must compute, and what it needs for that.
#include "ir/calls.h"
#include "ir/gradient_reverse.h"
#include "ir/gradient_rules.h"
#include "ir/passes.h"

enum { DEPTH = 8, LONGEST_STRIDE = 4096 };
// A loop's checkpoints aim at these sizes. The length of a launch-sized array is a guess.
enum { PRIVATE_BYTES = 1536, LOCAL_BYTES = 8192, USUAL_LENGTH = 16 };
enum { FEWEST_LOCAL_SLOTS = 3, FEWEST_SLOTS = 8, MOST_SLOTS = 64 };

// ---- The whole function ----

static unsigned access_effect(const ir_instr *access) {
  return access->op == IR_LOAD    ? REVERSE_READS
         : access->op == IR_STORE ? REVERSE_WRITES
                                  : REVERSE_READS | REVERSE_WRITES;
}

// Callees touch statics alone, and through pointers. Entry 0 says whether they print.
static uint8_t *summarise_call(const reverser *r, ir_function *callee) {
  const ir_module *module = r->g->module;
  uint8_t *effects = ARENA_ARRAY(r->pool, uint8_t, module->memories.count + 1);
  ir_call_order order = ir_order_calls(r->pool, module, callee);
  bool has_statics = false;
  for (size_t k = 0; k < order.functions.count; k++) {
    IR_WALK (instr, order.functions.items[k]) {
      const ir_memory *memory = ir_memory_of(instr);
      if (instr->op == IR_PRINT) effects[0] = REVERSE_WRITES;
      if (memory && memory->space == IR_STATIC) effects[memory->id] = REVERSE_READS | REVERSE_WRITES;
      has_statics |= memory && memory->space != IR_PRIVATE && memory->data;
    }
  }
  for (size_t k = 0; has_statics && k < module->memories.count; k++) {
    const ir_memory *memory = module->memories.items[k];
    if (memory->space == IR_STATIC && memory->named_in_data) effects[k + 1] = REVERSE_READS | REVERSE_WRITES;
  }
  return effects;
}

static unsigned own_effect(const reverser *r, const ir_instr *instr, const ir_memory *memory) {
  if (instr->op == IR_CALL) return r->call_effects[instr->callee->id][memory->id];
  return ir_is_access(instr) && instr->access.memory == memory ? access_effect(instr) : 0;
}

unsigned reverse_effect(const reverser *r, const ir_instr *statement, const ir_memory *memory) {
  unsigned effect = own_effect(r, statement, memory);
  IR_WALK_INSIDE (instr, statement) effect |= own_effect(r, instr, memory);
  return effect;
}

static void mark_upward(bool *marks, const ir_instr *instr, const ir_instr *end) {
  for (; instr != end; instr = instr->parent->owner) marks[instr->id] = true;
}

void reverse_survey(reverser *r) {
  const ir_gradient *g = r->g;
  r->matters = ARENA_ARRAY(r->pool, bool, g->value_count);
  r->meets = ARENA_ARRAY(r->pool, bool, g->value_count);
  r->escapes = ARENA_ARRAY(r->pool, bool, g->value_count);
  r->call_effects = ARENA_ARRAY(r->pool, uint8_t *, g->module->functions.count);
  for (ir_instr *instr = g->function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_EXTRACT) continue;
    ir_builder beside = ir_builder_after(g->module, g->function, instr->args[0]);
    if (beside.before != instr) ir_move(&beside, instr);
  }
  IR_WALK (instr, g->function) {
    if (reverse_has_adjoint(r, instr)) mark_upward(r->matters, instr, NULL);
    if (instr->op == IR_BARRIER || instr->op == IR_COLLECTIVE) mark_upward(r->meets, instr, NULL);
    if (instr->op == IR_BREAK) mark_upward(r->escapes, instr, instr->target);
    if (instr->op == IR_CALL && !r->call_effects[instr->callee->id])
      r->call_effects[instr->callee->id] = summarise_call(r, instr->callee);
  }
}

static bool same_within(const ir_instr *a, const ir_instr *b, int depth) {
  if (a == b) return true;
  if (!depth || a->op != b->op || a->type != b->type) return false;
  if (a->op == IR_CONST) return a->bits == b->bits;
  if (a->op < IR_ADD || a->op > IR_SELECT) return false;
  for (uint32_t k = 0; k < a->count; k++)
    if (!same_within(a->args[k], b->args[k], depth - 1)) return false;
  return true;
}

bool reverse_same_place(const ir_instr *a, const ir_instr *b) {
  return a->access.memory == b->access.memory && ir_access_bytes(&a->access) == ir_access_bytes(&b->access) &&
         same_within(a->args[0], b->args[0], DEPTH);
}

// ---- Exits and inductions ----

// The tables go by instruction, by variable and by memory.
typedef struct {
  const reverser *r;
  arena *scratch;
  const ir_instr *loop;
  reverse_plan *plan;
  uint32_t *sets; // How many the loop has.
  bool *reads_variable, *reads_memory;
  bool grew;
} planner;

static bool is_inside(const ir_instr *instr, const ir_instr *loop) {
  return instr != loop && ir_within(instr, loop);
}

static bool leaves(const ir_instr *instr, const ir_instr *loop) {
  return instr->op == IR_BREAK && !is_inside(instr->target, loop);
}

static const ir_instr *loop_around(const ir_instr *instr) {
  do instr = instr->parent->owner;
  while (instr && instr->op != IR_LOOP);
  return instr;
}

bool reverse_is_exit(const ir_instr *instr, const ir_instr *loop) {
  if (instr->op != IR_IF || instr->otherwise.first || !instr->body.last || !leaves(instr->body.last, loop) ||
      loop_around(instr) != loop)
    return false;
  IR_WALK_INSIDE (inner, instr) {
    if (inner->op == IR_BREAK && !leaves(inner, loop) && !ir_within(inner->target, instr)) return false;
  }
  return true;
}

static const ir_instr *find_header(const reverser *r, const ir_instr *loop) {
  const ir_instr *header = loop->body.first;
  while (header && !r->escapes[header->id] &&
         (!r->matters[header->id] || ir_is_pure(header) || header->op == IR_GET || header->op == IR_LOAD))
    header = header->next;
  if (!header || r->matters[header->id] || !reverse_is_exit(header, loop)) return NULL;
  IR_WALK_INSIDE (instr, loop) {
    if (leaves(instr, loop) && !ir_within(instr, header)) return NULL;
  }
  return header;
}

static bool is_fixed(const planner *p, const ir_instr *value, int depth) {
  if (!ir_within(value, p->loop)) return true;
  if (value->op == IR_GET) return !p->sets[value->variable->id];
  if (!ir_is_pure(value) || !depth) return false;
  for (uint32_t k = 0; k < value->count; k++)
    if (!is_fixed(p, value->args[k], depth - 1)) return false;
  return true;
}

static bool is_induction_step(const planner *p, const ir_instr *set) {
  if (set->op != IR_SET || set->parent != &p->loop->body || p->sets[set->variable->id] != 1) return false;
  const ir_instr *change = set->args[0];
  if (change->op != IR_ADD && change->op != IR_SUB) return false;
  const ir_instr *old = change->args[0];
  return old->op == IR_GET && old->variable == set->variable && ir_within(old, p->loop) &&
         is_fixed(p, change->args[1], DEPTH);
}

static const ir_instr *step_of(const planner *p, const ir_variable *variable) {
  IR_EACH (instr, &p->loop->body) {
    if (is_induction_step(p, instr) && instr->variable == variable) return instr;
  }
  return NULL;
}

static const ir_instr *find_bound(const planner *p) {
  const ir_instr *header = p->plan->header;
  if (!header || header->args[0]->op != IR_NOT) return NULL;
  const ir_instr *test = header->args[0]->args[0];
  if (test->op < IR_SLT || test->op > IR_ULE || !is_fixed(p, test->args[1], DEPTH)) return NULL;
  const ir_instr *counter = test->args[0];
  const ir_instr *step = counter->op == IR_GET ? step_of(p, counter->variable) : NULL;
  return step && step->args[0]->args[0] == counter ? test : NULL;
}

// ---- What is replayed ----

static void raise_flag(planner *p, bool *flag) {
  p->grew |= !*flag;
  *flag = true;
}

static void need(planner *p, const ir_instr *instr) {
  if (is_inside(instr, p->loop)) raise_flag(p, reverse_replayed(p->plan, instr));
}

static void need_for_adjoint(planner *p, const ir_instr *instr) {
  if (ir_is_construct(instr)) {
    need(p, instr);
    return;
  }
  uint32_t reads = reverse_adjoint_reads(p->r, instr);
  if (reads & IR_READS_RESULT) need(p, instr);
  for (uint32_t k = 0; k < instr->count && k < 16; k++)
    if (reads >> k & 1) need(p, instr->args[k]);
}

static bool feeds_replay(const planner *p, const ir_instr *instr) {
  const reverser *r = p->r;
  if (instr->op == IR_SET) return p->reads_variable[instr->variable->id];
  if (instr->op == IR_BREAK) return leaves(instr, p->loop) || *reverse_replayed(p->plan, instr->target);
  if (instr->op == IR_BARRIER) return p->plan->writes_local;
  if (ir_is_access(instr)) return instr->op != IR_LOAD && p->reads_memory[instr->access.memory->id];
  for (size_t id = 1; instr->op == IR_CALL && id <= r->g->memory_count; id++)
    if (p->reads_memory[id] && r->call_effects[instr->callee->id][id]) return true;
  return false;
}

static void need_sources(planner *p, const ir_instr *instr) {
  const reverser *r = p->r;
  need(p, instr->parent->owner);
  for (uint32_t k = 0; k < instr->count && !reverse_is_exit(instr, p->loop); k++) need(p, instr->args[k]);
  if (instr->op == IR_GET) raise_flag(p, &p->reads_variable[instr->variable->id]);
  if (instr->op == IR_LOAD) raise_flag(p, &p->reads_memory[instr->access.memory->id]);
  if (instr->op == IR_STORE && instr->access.memory->space == IR_LOCAL) raise_flag(p, &p->plan->writes_local);
  for (size_t id = 1; instr->op == IR_CALL && id <= r->g->memory_count; id++)
    if (r->call_effects[instr->callee->id][id]) raise_flag(p, &p->reads_memory[id]);
}

// Backward, so that a use is met before its operands and few rounds are needed.
static void spread(planner *p, const ir_body *body) {
  for (const ir_instr *instr = body->last; instr; instr = instr->previous) {
    if (instr == p->plan->header) continue;
    spread(p, &instr->otherwise);
    spread(p, &instr->body);
    if (!*reverse_replayed(p->plan, instr) && feeds_replay(p, instr)) need(p, instr);
    if (*reverse_replayed(p->plan, instr)) need_sources(p, instr);
  }
}

static void slice(planner *p) {
  reverse_plan *plan = p->plan;
  if (plan->bound) need(p, plan->bound);
  IR_WALK_INSIDE (instr, p->loop) {
    if (p->r->matters[instr->id]) need_for_adjoint(p, instr);
  }
  do {
    p->grew = false;
    spread(p, &p->loop->body);
  } while (p->grew);
}

static bool is_written_from(const reverser *r, const ir_instr *first, const ir_memory *memory) {
  for (const ir_instr *instr = first; instr; instr = ir_walk(instr))
    if (own_effect(r, instr, memory) & REVERSE_WRITES) return true;
  return false;
}

static void refuse_unrepeatable(const planner *p) {
  const reverser *r = p->r;
  IR_WALK_INSIDE (instr, p->loop) {
    if (!*reverse_replayed(p->plan, instr) || instr->op != IR_LOAD) continue;
    const ir_memory *memory = instr->access.memory;
    if (instr->access.is_volatile && ir_is_writable(memory) && !ir_is_per_item(memory))
      ir_refuse_gradient(r->g, instr->at,
                         "reverse mode would have to repeat this volatile read of `%s`, since the loop's "
                         "derivative depends on it",
                         memory->name);
    if (memory->space == IR_GLOBAL && is_written_from(r, p->loop, memory))
      ir_refuse_gradient(
          r->g, instr->at,
          "reverse mode needs this value of `%s` again, but the buffer is written in or after "
          "the loop; keep the value in a variable or a private array, or write to another buffer",
          memory->name);
  }
  IR_WALK_INSIDE (instr, p->loop) {
    if (!*reverse_replayed(p->plan, instr)) continue;
    if (instr->op >= IR_ATOMIC && instr->op <= IR_ACCUMULATE)
      ir_refuse_gradient(r->g, instr->at,
                         "reverse mode would have to repeat this atomic operation on `%s`, since the loop's "
                         "derivative depends on it",
                         instr->access.memory->name);
    if (instr->op == IR_CALL && r->call_effects[instr->callee->id][0])
      ir_refuse_gradient(
          r->g, instr->at,
          "reverse mode would have to repeat this call of `%s`, which prints; print outside it",
          instr->callee->name);
  }
}

// ---- Arrays that each turn fills afresh ----

// By instruction: its value, or for a construct which of its statements run, may differ from turn to turn.
static bool *find_moving(planner *p) {
  const reverser *r = p->r;
  bool *moving = ARENA_ARRAY(p->scratch, bool, r->g->value_count);
  bool *variables = ARENA_ARRAY(p->scratch, bool, r->g->variable_count);
  IR_EACH_LIVE (id, r->live.at_start[p->loop->id]) variables[id] = p->sets[id];
  IR_WALK_INSIDE (instr, p->loop) {
    moving[instr->id] = instr->op == IR_LOAD
                            ? reverse_effect(r, p->loop, instr->access.memory) & REVERSE_WRITES
                            : instr->type && !ir_is_pure(instr) && instr->op != IR_GET;
  }
  do {
    p->grew = false;
    IR_WALK_INSIDE (instr, p->loop) {
      bool moves = instr->op == IR_GET ? variables[instr->variable->id]
                                       : !instr->type && moving[instr->parent->owner->id];
      for (uint32_t k = 0; k < instr->count; k++) moves |= moving[instr->args[k]->id];
      if (!moves) continue;
      raise_flag(p, &moving[instr->id]);
      if (instr->op == IR_SET) raise_flag(p, &variables[instr->variable->id]);
      if (instr->op == IR_BREAK && !leaves(instr, p->loop)) raise_flag(p, &moving[instr->target->id]);
    }
  } while (p->grew);
  return moving;
}

// Among `last` and the statements before it.
static bool has_twin_store(const ir_instr *last, const ir_instr *store) {
  for (const ir_instr *instr = last; instr; instr = instr->previous)
    if (instr->op == IR_STORE && reverse_same_place(instr, store)) return true;
  return false;
}

static bool writes_same_cells(const reverser *r, const bool *moving, const ir_instr *store) {
  const ir_instr *around = store->parent->owner;
  if (store->op != IR_STORE || moving[store->args[0]->id]) return false;
  if (!moving[around->id]) return true;
  if (around->op != IR_IF || r->escapes[around->id] || moving[around->parent->owner->id]) return false;
  const ir_body *other_arm = store->parent == &around->body ? &around->otherwise : &around->body;
  return has_twin_store(other_arm->last, store) || has_twin_store(around, store);
}

// Whether every turn writes the same cells, and all of them before it reads any. Then none hands any on.
static bool is_refilled(const planner *p, const bool *moving, const ir_memory *memory) {
  const ir_instr *reader = NULL;
  IR_WALK_INSIDE (instr, p->loop) {
    unsigned effect = *reverse_replayed(p->plan, instr) ? own_effect(p->r, instr, memory) : 0;
    if (effect & REVERSE_WRITES && (reader || !writes_same_cells(p->r, moving, instr))) return false;
    if (effect != REVERSE_READS || reader) continue;
    for (reader = instr; loop_around(reader) != p->loop;) reader = loop_around(reader);
    if (reverse_effect(p->r, reader, memory) & REVERSE_WRITES) return false;
  }
  return true;
}

// ---- Arrays that are written a place at a time ----

// Whether the integer is something fixed, plus *stride for each turn.
static bool find_stride(const planner *p, const ir_instr *value, int depth, uint64_t *stride) {
  *stride = 0;
  if (is_fixed(p, value, DEPTH)) return true;
  if (value->op == IR_GET) {
    const ir_instr *step = step_of(p, value->variable), *change = step ? step->args[0] : NULL;
    if (!step || step->id < value->id || change->args[1]->op != IR_CONST) return false;
    *stride = (uint64_t)ir_signed_value(change->args[1]);
    if (change->op == IR_SUB) *stride = -*stride;
    return true;
  }
  if (!depth || !value->count || !find_stride(p, value->args[0], depth - 1, stride)) return false;
  if (value->op >= IR_SEXT && value->op <= IR_NARROW) return true;
  uint64_t other = 0;
  if (value->op == IR_MUL && value->args[1]->op == IR_CONST)
    *stride *= (uint64_t)ir_signed_value(value->args[1]);
  else if ((value->op == IR_ADD || value->op == IR_SUB) && find_stride(p, value->args[1], depth - 1, &other))
    *stride += value->op == IR_ADD ? other : -other;
  else
    return false;
  return true;
}

// A store that stands for all of the loop's writes to the memory, or NULL.
static const ir_instr *find_only_store(const planner *p, const ir_memory *memory) {
  const ir_instr *store = NULL;
  IR_WALK_INSIDE (instr, p->loop) {
    if (!(own_effect(p->r, instr, memory) & REVERSE_WRITES)) continue;
    if (!store) store = instr;
    if (instr->op != IR_STORE || !reverse_same_place(instr, store)) return NULL;
  }
  return store;
}

// Without barriers, an item may save only a cell that it is sure to write.
static bool is_fixed_store(const planner *p, const ir_instr *store) {
  return store->access.memory->space == IR_LOCAL && store->access.lanes == 1 &&
         is_fixed(p, store->args[0], DEPTH) && (p->r->meets[p->loop->id] || store->parent == &p->loop->body);
}

// No two turns write the same cell.
static bool is_moving_store(const planner *p, const ir_instr *store) {
  uint64_t stride = 0;
  if (!ir_is_per_item(store->access.memory) || !find_stride(p, store->args[0], DEPTH, &stride)) return false;
  if ((int64_t)stride < 0) stride = -stride;
  return stride >= ir_access_bytes(&store->access) && stride <= LONGEST_STRIDE;
}

// ---- What is carried ----

static void sort_variables(const planner *p) {
  const reverser *r = p->r;
  reverse_plan *plan = p->plan;
  IR_EACH_LIVE (id, r->live.at_start[p->loop->id]) {
    if (!p->reads_variable[id]) continue;
    ir_variable *variable = r->g->function->variables.items[id];
    LIST_PUSH(r->pool, plan->inputs, variable);
    const ir_instr *step = step_of(p, variable);
    if (step)
      LIST_PUSH(r->pool, plan->inductions, (reverse_induction){variable, step->args[0]});
    else if (p->sets[id])
      LIST_PUSH(r->pool, plan->carried_variables, variable);
  }
}

static void sort_memories(planner *p) {
  const reverser *r = p->r;
  const bool *moving = NULL;
  for (size_t k = 0; k < r->g->memory_count; k++) {
    ir_memory *memory = r->g->module->memories.items[k];
    if (!p->reads_memory[memory->id]) continue;
    bool is_written = reverse_effect(r, p->loop, memory) & REVERSE_WRITES;
    if (is_written && !moving) moving = find_moving(p);
    bool hands_on = is_written && !is_refilled(p, moving, memory);
    const ir_instr *store = hands_on ? find_only_store(p, memory) : NULL;
    bool moves = store && is_moving_store(p, store);
    bool stays = store && is_fixed_store(p, store);
    if (moves) LIST_PUSH(r->pool, p->plan->moving_stores, store);
    if (!hands_on || moves || stays) LIST_PUSH(r->pool, p->plan->read_memories, memory);
    if (!hands_on || moves) continue;
    LIST_PUSH(r->pool, p->plan->carried_memories, memory);
    LIST_PUSH(r->pool, p->plan->fixed_stores, stays ? store : NULL);
  }
}

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high) {
  return value < low ? low : value > high ? high : value;
}

static uint32_t count_slots(const reverse_plan *plan) {
  if (!plan->carried_variables.count && !plan->carried_memories.count) return 0;
  uint64_t own = sizeof(int64_t) * (plan->carried_variables.count + 1), shared = 1;
  for (size_t k = 0; k < plan->carried_memories.count; k++) {
    const ir_memory *memory = plan->carried_memories.items[k];
    if (plan->fixed_stores.items[k]) continue;
    *(memory->space == IR_LOCAL ? &shared : &own) +=
        memory->size * (memory->count_parameter < 0 ? 1 : USUAL_LENGTH);
  }
  return (uint32_t)clamp(LOCAL_BYTES / shared, FEWEST_LOCAL_SLOTS,
                         clamp(PRIVATE_BYTES / own, FEWEST_SLOTS, MOST_SLOTS));
}

const reverse_plan *reverse_plan_loop(const reverser *r, const ir_instr *loop) {
  const ir_gradient *g = r->g;
  reverse_plan *plan = ARENA_NEW(r->pool, reverse_plan);
  arena *scratch = arena_scratch(r->pool);
  planner p = {.r = r,
               .scratch = scratch,
               .loop = loop,
               .plan = plan,
               .sets = ARENA_ARRAY(scratch, uint32_t, g->variable_count),
               .reads_variable = ARENA_ARRAY(scratch, bool, g->variable_count),
               .reads_memory = ARENA_ARRAY(scratch, bool, g->memory_count + 1)};
  uint32_t last_id = loop->id;
  IR_WALK_INSIDE (instr, loop) {
    if (instr->id > last_id) last_id = instr->id;
    if (instr->op == IR_SET) p.sets[instr->variable->id]++;
  }
  plan->loop = loop;
  plan->replayed = ARENA_ARRAY(r->pool, bool, last_id - loop->id + 1);
  plan->header = find_header(r, loop);
  plan->bound = find_bound(&p);
  slice(&p);
  refuse_unrepeatable(&p);
  sort_variables(&p);
  sort_memories(&p);
  plan->slots = count_slots(plan);
  arena_free(scratch);
  return plan;
}
