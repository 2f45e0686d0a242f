// A loop can wait on another item only if it synchronises, and if whether it ends depends on memory that may
// change. Counted loops, the hot ones, are thereby spared from watching for faults.
#include "emit/gpu_printer.h"

typedef struct {
  bool *values;    // By id: it depends on such memory. For an if, its condition does.
  bool *variables; // By id, likewise.
  bool grew;
} dependence;

static void mark(dependence *d, bool *flag) {
  d->grew |= !*flag;
  *flag = true;
}

static bool is_atomic(const ir_instr *instr) {
  return instr->op >= IR_ATOMIC && instr->op <= IR_COMPARE_EXCHANGE;
}

static bool reads_changing_memory(const ir_instr *instr) {
  if (is_atomic(instr) || instr->op == IR_CALL) return true;
  if (instr->op != IR_LOAD) return false;
  return instr->access.is_volatile || ir_is_writable(instr->access.memory);
}

// Whether a construct around the instruction is entered or left on a dependent condition.
static bool is_controlled(const dependence *d, const ir_instr *instr) {
  for (const ir_instr *owner = instr->parent->owner; owner; owner = owner->parent->owner)
    if (d->values[owner->id]) return true;
  return false;
}

// A block or loop is dependent if a dependent jump leaves it.
static void follow_jump(dependence *d, const ir_instr *jump) {
  const ir_instr *outside = jump->op == IR_BREAK ? jump->target->parent->owner : NULL;
  bool is_dependent = false;
  for (const ir_instr *owner = jump->parent->owner; owner != outside; owner = owner->parent->owner) {
    if (is_dependent && owner->op != IR_IF) mark(d, &d->values[owner->id]);
    is_dependent |= d->values[owner->id];
  }
}

static void follow(dependence *d, const ir_instr *instr) {
  bool is_dependent =
      reads_changing_memory(instr) || (instr->op == IR_GET && d->variables[instr->variable->id]);
  for (uint32_t k = 0; k < instr->count; k++) is_dependent |= d->values[instr->args[k]->id];
  if (is_dependent) mark(d, &d->values[instr->id]);
  if (instr->op == IR_SET && (is_dependent || is_controlled(d, instr)))
    mark(d, &d->variables[instr->variable->id]);
  if (instr->op == IR_BREAK || instr->op == IR_RETURN) follow_jump(d, instr);
}

static bool synchronises(const ir_instr *loop) {
  IR_WALK_INSIDE (instr, loop) {
    if (is_atomic(instr) || instr->op == IR_BARRIER || instr->op == IR_FENCE) return true;
    if (instr->op == IR_LOAD && instr->access.is_volatile) return true;
  }
  return false;
}

const bool *gpu_find_waits(arena *pool, const ir_function *entry) {
  dependence d = {ARENA_ARRAY(pool, bool, entry->instr_count),
                  ARENA_ARRAY(pool, bool, entry->variables.count), true};
  while (d.grew) {
    d.grew = false;
    IR_WALK (instr, entry) follow(&d, instr);
  }
  bool *waits = ARENA_ARRAY(pool, bool, entry->instr_count);
  bool has_any = false;
  IR_WALK (instr, entry) {
    waits[instr->id] = instr->op == IR_LOOP && d.values[instr->id] && synchronises(instr);
    has_any |= waits[instr->id];
  }
  return has_any ? waits : NULL;
}
