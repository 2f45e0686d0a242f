// Makes one plain function of a kernel. Calls are expanded from the outside in, since which of them carry a
// derivative shows only in the code around them.
#include "ir/gradient_prepare.h"

#include "ir/gradient_rules.h"
#include "ir/passes.h"

enum { DEEPEST_CALLS = 200 };

typedef struct {
  ir_gradient *g;
  const ir_kernel *original;
  ir_program program;
  int depth;
} preparer;

static bool moves_pointers(const ir_instr *instr, const void *unused) {
  (void)unused;
  if (instr->op == IR_CONST) return instr->type == IR_PTR && instr->bits;
  if (ir_is_access(instr)) return instr->access.cell == IR_CELL_PTR;
  return instr->op == IR_INT_TO_PTR || instr->op == IR_PTR_TO_INT;
}

static bool belongs_in_entry(const ir_instr *instr, const void *unused) {
  const ir_memory *memory = ir_memory_of(instr);
  if (memory && (memory->space == IR_LOCAL || memory->starts_unset)) return true;
  return instr->op == IR_QUERY || instr->op == IR_BARRIER || instr->op == IR_COLLECTIVE ||
         moves_pointers(instr, unused);
}

static bool passes_pointers(const ir_instr *call) {
  bool passes = call->type == IR_PTR;
  for (uint32_t k = 0; k < call->count; k++) passes |= call->args[k]->type == IR_PTR;
  return passes;
}

static bool is_expandable(const ir_instr *instr) {
  return instr->op == IR_CALL && !ir_has_rule(instr->callee) && !ir_rounds_to_half(instr);
}

// Returns whether any was chosen.
static bool expand(preparer *p, const bool *chosen) {
  IR_WALK (instr, p->g->function) {
    if (!chosen[instr->id]) continue;
    if (++p->depth > DEEPEST_CALLS)
      ir_refuse_gradient(p->g, instr->at, "its helpers call each other more than %d deep", DEEPEST_CALLS);
    ir_expand_calls(p->g, p->original, chosen);
    return true;
  }
  return false;
}

static bool expand_for_memory(preparer *p) {
  ir_module *module = p->g->module;
  ir_function *function = p->g->function;
  const bool *belongs = ir_functions_holding(module->pool, module, function, belongs_in_entry, NULL);
  bool *chosen = ARENA_ARRAY(module->pool, bool, function->instr_count);
  IR_WALK (instr, function)
    chosen[instr->id] = is_expandable(instr) && (belongs[instr->callee->id] || passes_pointers(instr));
  return expand(p, chosen);
}

// Loops are not unrolled while they may hold calls, whose size does not show yet.
static void tidy(preparer *p) {
  do ir_clean(&p->program, p->g->function);
  while (ir_promote_memories(p->g->module, p->g->function));
}

static void resolve_pointers(preparer *p) {
  ir_module *module = p->g->module;
  ir_function *function = p->g->function;
  bool stores_pointers = false;
  IR_WALK (instr, function) stores_pointers |= ir_is_access(instr) && moves_pointers(instr, NULL);
  if (stores_pointers) ir_optimise(&p->program, function);

  // What this kernel does with pointers is no concern of the module's other kernels.
  size_t count = module->memories.count;
  bool *was_named = ARENA_ARRAY(module->pool, bool, count);
  for (size_t k = 0; k < count; k++) was_named[k] = module->memories.items[k]->named_in_data;
  ir_resolve_pointers(module, function);
  for (size_t k = 0; k < count; k++) module->memories.items[k]->named_in_data = was_named[k];
  ir_check_frames(module, function);
}

static void make_plain(preparer *p) {
  while (expand_for_memory(p)) {
  }
  ir_remove_gotos(p->g->module, p->g->function);
  tidy(p);
  resolve_pointers(p);
  tidy(p);
}

static ir_activity *find_activity(preparer *p) {
  ir_split_variables(p->g->module, p->g->function);
  ir_clean(&p->program, p->g->function);
  return ir_find_activity(p->g->module->pool, p->g);
}

static bool expand_for_derivatives(preparer *p) {
  const ir_activity *activity = find_activity(p);
  bool *chosen = ARENA_ARRAY(p->g->module->pool, bool, p->g->function->instr_count);
  IR_WALK (instr, p->g->function)
    chosen[instr->id] = is_expandable(instr) && ir_carries_derivative(activity, instr);
  return expand(p, chosen);
}

static ir_instr *linear_local_id(ir_builder *b) {
  ir_instr *id = ir_ask(b, IR_LOCAL_ID, 2);
  for (uint32_t axis = 2; axis-- > 0;) {
    id = ir_binary(b, IR_MUL, id, ir_ask(b, IR_LOCAL_SIZE, axis));
    id = ir_binary(b, IR_ADD, id, ir_ask(b, IR_LOCAL_ID, axis));
  }
  return id;
}

// The least or greatest value of a group is that of the first item that has it.
static void broadcast_extreme(ir_builder *b, ir_instr *reduce) {
  ir_instr *own = reduce->args[0], *extreme = ir_emit_like(b, reduce, reduce->args);
  ir_instr *has_it = ir_binary(b, IR_FEQ, own, extreme);
  // If all are NaN, none has it, and the first that still runs will do.
  ir_instr *handicap = ir_select(b, has_it, ir_int(b, IR_I32, 0), ir_int(b, IR_I32, 1 << 30));
  ir_instr *id = ir_convert(b, IR_NARROW, IR_I32, linear_local_id(b));
  ir_instr *winner = ir_unary(b, IR_COLLECTIVE, ir_binary(b, IR_OR, handicap, id));
  winner->collective.what = IR_REDUCE;
  winner->collective.combine = IR_SMIN;
  winner = ir_convert(b, IR_ZEXT, IR_I64, ir_binary_int(b, IR_AND, winner, (1 << 30) - 1));
  ir_become(b, reduce, IR_COLLECTIVE, 2, (ir_instr *[]){own, winner});
  reduce->collective.what = IR_BROADCAST;
}

static void replace_extremes(const ir_gradient *g, const ir_activity *activity) {
  IR_WALK (instr, g->function) {
    if (instr->op != IR_COLLECTIVE || instr->collective.what != IR_REDUCE || !ir_is_float(instr->type) ||
        instr->collective.combine == IR_FADD || !ir_carries_derivative(activity, instr))
      continue;
    ir_builder b = ir_builder_before(g->module, g->function, instr);
    broadcast_extreme(&b, instr);
  }
}

void ir_prepare_gradient(ir_gradient *g, const ir_kernel *original) {
  preparer p = {g, original, {.module = g->module, .kernel = g->kernel, .variant = IR_ANY_LAUNCH}, 0};
  ir_expand_entry(g, original);
  make_plain(&p);
  while (expand_for_derivatives(&p)) make_plain(&p);
  ir_optimise(&p.program, g->function);
  if (g->mode == IR_REVERSE) {
    ir_keep_cells(g);
    ir_remove_dead_code(g->module, g->function);
  }
  ir_fuse_slopes(g->module, g->function);
  ir_clean(&p.program, g->function);
  while (expand_for_derivatives(&p)) make_plain(&p);

  if (original->cooperates) {
    replace_extremes(g, find_activity(&p));
    ir_clean(&p.program, g->function);
  }
  if (original->cooperates && g->mode == IR_REVERSE) {
    ir_converge(&p.program);
    ir_clean(&p.program, g->function);
  }
  ir_settle_activity(find_activity(&p), g);
}
