// Makes every hardware thread of a group reach every barrier, whatever its item does.
//
// If the control flow around a barrier may differ between items, the whole group walks through all of it.
// Each item has a variable that says where it is parked, if anywhere, and effects run under a guard that
// tests it. Parked items go on computing what is the same for all and needs no memory, so that an ordinary
// loop stays one; any other loop runs until a vote finds nobody left in it.
#include "ir/passes.h"
#include "ir/spine.h"
#include "ir/uniformity.h"

typedef struct {
  ir_module *module;
  ir_function *function;
  const bool *spine;
  bool *guarded; // By id: runs only for items that are not parked.
  ir_uniformity shapes;
  ir_variable *parked_at; // 0, or a place: see end_of() and second_arm_of().
  ir_instr **guard_of;    // By id of a value or variable: the guard that last defined or set it.
  ir_instr **guard_setting;
} converger;

static int64_t end_of(const ir_instr *construct) { return 2 * (int64_t)construct->id + 1; }
static int64_t second_arm_of(const ir_instr *branch) { return 2 * (int64_t)branch->id + 2; }

static bool spine_diverges(const converger *c) {
  IR_WALK (instr, c->function) {
    if (c->spine[instr->id] && c->shapes.parks[instr->id]) return true;
  }
  return false;
}

// Whether a parked item may run this as well, and come to no harm.
static bool is_harmless(const converger *c, const ir_instr *instr) {
  switch (instr->op) {
  case IR_GET:
  case IR_BLOCK: return true;
  case IR_SET: return !c->shapes.spares[instr->id];
  case IR_BREAK: return !c->shapes.diverges[instr->id];
  case IR_IF: return !c->shapes.parks[instr->id];
  default: return ir_is_pure(instr);
  }
}

// Returns whether it guarded anything new.
static bool choose_guarded(const converger *c, const ir_body *body) {
  bool grew = false;
  IR_EACH (statement, body) {
    if (c->spine[statement->id]) {
      grew |= choose_guarded(c, &statement->body);
      grew |= choose_guarded(c, &statement->otherwise);
      continue;
    }
    bool harmless = is_harmless(c, statement);
    IR_WALK_INSIDE (instr, statement) harmless &= is_harmless(c, instr);
    if (harmless || c->guarded[statement->id]) continue;
    grew = c->guarded[statement->id] = true;
    IR_WALK_INSIDE (instr, statement) c->guarded[instr->id] = true;
  }
  return grew;
}

static ir_instr *is_parked_at(const converger *c, ir_builder *b, int64_t place) {
  return ir_binary_int(b, IR_EQ, ir_get(b, c->parked_at), place);
}

static void repark(const converger *c, ir_builder *b, ir_instr *condition, int64_t place) {
  ir_instr *there = ir_int(b, IR_I32, place);
  ir_set(b, c->parked_at, ir_select(b, condition, there, ir_get(b, c->parked_at)));
}

static ir_instr *anyone_runs(const converger *c, ir_builder *b) {
  ir_instr *runs = ir_convert(b, IR_ZEXT, IR_I32, is_parked_at(c, b, 0));
  ir_instr *vote = ir_unary(b, IR_COLLECTIVE, runs);
  vote->collective.what = IR_REDUCE;
  vote->collective.combine = IR_OR;
  return ir_binary_int(b, IR_NE, vote, 0);
}

static ir_instr *open_guard(const converger *c, ir_instr *before) {
  ir_builder b = ir_builder_before(c->module, c->function, before);
  ir_instr *guard = ir_if(&b, is_parked_at(c, &b, 0));
  b = ir_builder_inside(&b, &guard->body);
  ir_statement(&b, IR_BLOCK);
  return guard;
}

static void put_under_guard(const converger *c, ir_instr *guard, ir_instr *statement) {
  ir_instr *block = guard->body.first;
  ir_builder b = ir_builder_before(c->module, c->function, statement);
  b = ir_builder_inside(&b, &block->body);
  ir_move(&b, statement);
  c->guard_of[statement->id] = guard;
  for (ir_instr *instr = statement, *end = ir_walk_past(statement); instr != end; instr = ir_walk(instr)) {
    if (instr->op == IR_SET) c->guard_setting[instr->variable->id] = guard;
    if (instr->op != IR_BREAK || !c->spine[instr->target->id]) continue;
    b = ir_builder_before(c->module, c->function, instr);
    ir_set(&b, c->parked_at, ir_int(&b, IR_I32, end_of(instr->target)));
    instr->target = block;
  }
}

static bool depends_on_guard(const converger *c, const ir_instr *guard, const ir_instr *instr) {
  if (instr->op == IR_GET) return c->guard_setting[instr->variable->id] == guard;
  for (uint32_t k = 0; k < instr->count; k++)
    if (c->guard_of[instr->args[k]->id] == guard) return true;
  return false;
}

static void converge_body(const converger *c, ir_body *body, bool anyone_parked);

static void run_both_arms(const converger *c, ir_instr *branch) {
  converge_body(c, &branch->body, true);
  converge_body(c, &branch->otherwise, true);
  ir_builder b = ir_builder_before(c->module, c->function, branch);
  ir_instr *skips = ir_unary(&b, IR_NOT, branch->args[0]);
  repark(c, &b, ir_binary(&b, IR_AND, is_parked_at(c, &b, 0), skips), second_arm_of(branch));
  ir_move_range(&b, branch->body.first, NULL);
  repark(c, &b, is_parked_at(c, &b, 0), end_of(branch));
  repark(c, &b, is_parked_at(c, &b, second_arm_of(branch)), 0);
  ir_move_range(&b, branch->otherwise.first, NULL);
  repark(c, &b, is_parked_at(c, &b, end_of(branch)), 0);
  ir_remove(branch);
}

static void end_loop_when_empty(const converger *c, ir_instr *loop, bool anyone_parked) {
  if (c->shapes.parks[loop->id] || c->shapes.leaks[loop->id]) {
    ir_builder b = ir_builder_before(c->module, c->function, loop->body.first);
    ir_break_if(&b, ir_unary(&b, IR_NOT, anyone_runs(c, &b)), loop);
  } else if (anyone_parked) {
    ir_builder b = ir_builder_before(c->module, c->function, loop);
    b = ir_builder_inside(&b, &ir_if(&b, anyone_runs(c, &b))->body);
    ir_move(&b, loop);
  }
}

static void leave_out_parked(const converger *c, ir_instr *collective) {
  ir_builder b = ir_builder_before(c->module, c->function, collective);
  ir_instr **operand = &collective->args[collective->count - 1];
  bool is_broadcast = collective->collective.what == IR_BROADCAST;
  uint64_t nothing =
      is_broadcast ? UINT64_MAX : ir_identity(collective->collective.combine, collective->type);
  ir_instr *runs = is_parked_at(c, &b, 0);
  *operand = ir_select(&b, runs, *operand, ir_const(&b, (*operand)->type, nothing));
}

static void converge_spine(const converger *c, ir_instr *instr, bool anyone_parked) {
  bool parks = c->shapes.parks[instr->id];
  if (instr->op == IR_COLLECTIVE) leave_out_parked(c, instr);
  if (instr->op == IR_IF && parks) {
    run_both_arms(c, instr);
    return;
  }
  converge_body(c, &instr->body, anyone_parked || parks);
  converge_body(c, &instr->otherwise, anyone_parked);
  ir_builder after = ir_builder_after(c->module, c->function, instr);
  if (parks) repark(c, &after, is_parked_at(c, &after, end_of(instr)), 0);
  if (instr->op == IR_LOOP) end_loop_when_empty(c, instr, anyone_parked);
}

static void converge_body(const converger *c, ir_body *body, bool anyone_parked) {
  ir_instr *guard = NULL;
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    if (c->spine[instr->id]) {
      converge_spine(c, instr, anyone_parked);
      guard = NULL;
    } else if (anyone_parked &&
               (c->guarded[instr->id] || (guard && instr->type && depends_on_guard(c, guard, instr)))) {
      if (!guard) guard = open_guard(c, instr);
      put_under_guard(c, guard, instr);
    } else if (guard && instr->type) {
      ir_builder ahead = ir_builder_before(c->module, c->function, guard);
      ir_move(&ahead, instr);
    } else {
      guard = NULL;
    }
  }
}

void ir_converge(ir_program *program) {
  ir_function *function = program->kernel->entry;
  arena *scratch = arena_scratch(program->module->pool);
  converger c = {.module = program->module, .function = function};
  c.spine = ir_find_spine(scratch, c.module, function);
  c.shapes = ir_find_uniformity(scratch, function, IR_ACROSS_GROUP, NULL);
  if (spine_diverges(&c)) {
    // What runs under a guard is lost to parked items, so it is no longer the same for all.
    c.guarded = ARENA_ARRAY(scratch, bool, function->instr_count);
    while (choose_guarded(&c, &function->body))
      c.shapes = ir_find_uniformity(scratch, function, IR_ACROSS_GROUP, c.guarded);

    IR_WALK (instr, function) {
      if (!c.guarded[instr->id]) instr->flags &= ~IR_NO_WRAP;
    }
    c.parked_at = ir_new_variable(c.module, function, IR_I32, "parked_at");
    c.guard_of = ARENA_ARRAY(scratch, ir_instr *, function->instr_count);
    c.guard_setting = ARENA_ARRAY(scratch, ir_instr *, function->variables.count);
    converge_body(&c, &function->body, false);
    ir_repair_scopes(c.module, function, NULL);
  }
  arena_free(scratch);
}
