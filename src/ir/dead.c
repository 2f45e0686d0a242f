// Removes values, assignments and variables that no effect depends on.
#include "ir/liveness.h"
#include "ir/passes.h"

typedef struct {
  arena *scratch;
  bool *needed;        // By instruction.
  ir_instr **sets;     // By variable: one of its assignments that is not yet needed.
  ir_instr **next_set; // By instruction: another.
  LIST(ir_instr *) pending;
} marker;

static bool has_effect(const ir_module *module, const ir_instr *instr) {
  if (instr->op == IR_LOAD) return instr->access.is_volatile || module->awaits_checks;
  if (instr->op == IR_CALL) return !instr->callee->is_pure;
  return !ir_is_pure(instr) && instr->op != IR_GET && instr->op != IR_SET;
}

static void need(marker *m, ir_instr *instr) {
  if (m->needed[instr->id]) return;
  m->needed[instr->id] = true;
  LIST_PUSH(m->scratch, m->pending, instr);
}

static void mark(marker *m, const ir_module *module, const ir_function *function, const ir_liveness *live) {
  IR_WALK (instr, function) {
    if (has_effect(module, instr)) need(m, instr);
    if (instr->op != IR_SET || live->unread[instr->id]) continue;
    m->next_set[instr->id] = m->sets[instr->variable->id];
    m->sets[instr->variable->id] = instr;
  }
  while (m->pending.count) {
    ir_instr *instr = m->pending.items[--m->pending.count];
    for (uint32_t k = 0; k < instr->count; k++) need(m, instr->args[k]);
    if (instr->op != IR_GET) continue;
    for (ir_instr **set = &m->sets[instr->variable->id]; *set; *set = m->next_set[(*set)->id]) need(m, *set);
  }
}

// Drops the variables that are not used, and spells out the first value of those that are read before set.
static void settle_variables(ir_module *module, ir_function *function, const bool *used,
                             const ir_liveness *live) {
  ir_builder start = ir_builder_at_end(module, function);
  start.before = function->body.first;
  uint32_t kept = 0;
  for (size_t k = 0; k < function->variables.count; k++) {
    ir_variable *variable = function->variables.items[k];
    if (!used[k]) continue;
    if (ir_is_live(live->at_entry, k)) ir_set(&start, variable, ir_const(&start, variable->type, 0));
    variable->id = kept;
    function->variables.items[kept++] = variable;
  }
  function->variables.count = kept;
}

bool ir_remove_dead_code(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  ir_liveness live = ir_find_liveness(scratch, function);
  marker m = {.scratch = scratch,
              .needed = ARENA_ARRAY(scratch, bool, function->instr_count),
              .sets = ARENA_ARRAY(scratch, ir_instr *, function->variables.count),
              .next_set = ARENA_ARRAY(scratch, ir_instr *, function->instr_count)};
  mark(&m, module, function, &live);

  bool changed = false, *used = ARENA_ARRAY(scratch, bool, function->variables.count);
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (!m.needed[instr->id]) {
      ir_remove(instr);
      changed = true;
    } else if (instr->op == IR_GET) {
      used[instr->variable->id] = true;
    }
  }
  settle_variables(module, function, used, &live);
  ir_renumber(function);
  arena_free(scratch);
  return changed;
}
