// The two sweeps of a scope.
#include "ir/gradient_reverse.h"

#include "ir/limits.h"
#include "ir/passes.h"

// ---- Forward ----

// Without what it holds.
static ir_instr *copy_instr(const reverser *r, ir_builder *b, const ir_instr *instr) {
  ir_instr *copy = r->copies[instr->id] = ir_emit_like(b, instr, instr->args);
  copy->at = instr->at;
  for (uint32_t k = 0; k < copy->count; k++) copy->args[k] = r->copies[instr->args[k]->id];
  return copy;
}

// A replayed turn is a block, which stands for the loop and for all that is around it.
static void copy_break(const reverser *r, ir_builder *b, const ir_instr *jump, reverse_run run) {
  const ir_instr *target =
      run.plan && !ir_within(jump->target, run.plan->loop) ? run.plan->loop : jump->target;
  ir_jump(b, IR_BREAK, r->copies[target->id]);
}

// A replay knows where the loop ended, so it need not compute the conditions of its exits.
static ir_instr *copy_construct_head(const reverser *r, ir_builder *b, const ir_instr *instr,
                                     reverse_run run) {
  if (!run.plan || !reverse_is_exit(instr, run.plan->loop)) return copy_instr(r, b, instr);
  ir_instr *leaves = run.is_last_turn
                         ? ir_binary(b, IR_AND, run.is_last_turn, ir_get(b, r->notes[instr->id].taken))
                         : ir_const(b, IR_BOOL, 0);
  return r->copies[instr->id] = ir_if(b, leaves);
}

static void copy_construct(reverser *r, ir_builder *b, const ir_instr *instr, reverse_run run) {
  if (!r->matters[instr->id]) run.wanted = NULL;
  if (run.wanted && instr->op == IR_LOOP) {
    reverse_enter_loop(r, b, instr, run);
    return;
  }
  ir_instr *copy = copy_construct_head(r, b, instr, run);
  ir_builder first = ir_builder_inside(b, &copy->body), second = ir_builder_inside(b, &copy->otherwise);
  if (run.watched && reverse_is_exit(instr, run.watched))
    ir_set(&first, r->notes[instr->id].taken, ir_const(&first, IR_BOOL, 1));
  reverse_copy_body(r, &first, &instr->body, run);
  reverse_copy_body(r, &second, &instr->otherwise, run);
}

// Several items may store the same value at once. Barriers let all of them see the old one.
static void fence_undo(const reverser *r, ir_builder *b, const ir_instr *store) {
  if (store->access.memory->space == IR_LOCAL && reverse_is_shared_path(r, store))
    ir_statement(b, IR_BARRIER);
}

// Off the group's shared path there can be no barrier, so the place must be the item's own.
static bool can_undo(const reverser *r, const ir_instr *instr) {
  return instr->op == IR_STORE && (ir_is_per_item(instr->access.memory) || reverse_is_shared_path(r, instr) ||
                                   reverse_is_own_element(instr) || reverse_is_part_of_update(r, instr));
}

// Whether the statements of an if or a block can see to the memory one by one.
static bool protects_inside(const reverser *r, const ir_instr *construct, const ir_memory *memory) {
  if (!r->matters[construct->id] || (construct->op != IR_IF && construct->op != IR_BLOCK)) return false;
  if (memory->space != IR_LOCAL || r->meets[construct->id]) return true;
  IR_WALK_INSIDE (instr, construct) {
    bool is_whole = instr->op == IR_LOOP || !ir_is_construct(instr) || !r->matters[instr->id];
    if (is_whole && !can_undo(r, instr) && reverse_effect(r, instr, memory) & REVERSE_WRITES) return false;
  }
  return true;
}

// The statement lies in one that has saved the memory, and no replay in there comes before it.
static bool is_saved_around(const reverser *r, const ir_instr *instr, const ir_memory *memory,
                            const ir_instr *loop) {
  for (const ir_instr *around = instr->parent->owner; around != loop; around = around->parent->owner) {
    const reverse_note *note = &r->notes[around->id];
    for (size_t k = 0; k < note->snapshots.count; k++) {
      if (note->snapshots.items[k].original != memory) continue;
      for (const ir_instr *earlier = around; earlier != instr; earlier = ir_walk(earlier))
        if (r->notes[earlier->id].plan && reverse_effect(r, earlier, memory) & REVERSE_READS) return false;
      return true;
    }
  }
  return false;
}

// Saves what the statement is about to overwrite, if an earlier loop's replay will read it.
static void protect_memories(reverser *r, ir_builder *b, const ir_instr *instr, reverse_run run) {
  if (!ir_is_access(instr) && !ir_is_construct(instr) && instr->op != IR_CALL) return;
  reverse_note *note = &r->notes[instr->id];
  size_t first = ir_is_access(instr) ? instr->access.memory->id - 1 : 0;
  for (size_t k = first; k < (ir_is_access(instr) ? first + 1 : r->g->memory_count); k++) {
    ir_memory *memory = b->module->memories.items[k];
    if (!run.wanted[memory->id] || !(reverse_effect(r, instr, memory) & REVERSE_WRITES) ||
        protects_inside(r, instr, memory) ||
        is_saved_around(r, instr, memory, run.plan ? run.plan->loop : NULL))
      continue;
    if (can_undo(r, instr)) {
      r->is_copied[memory->id] = true;
      note->overwritten = ir_load(b, instr->access, r->copies[instr->args[0]->id]);
      fence_undo(r, b, instr);
      continue;
    }
    reverse_snapshot snapshot = reverse_new_snapshot(r, memory, 1, instr);
    reverse_save(b, snapshot, ir_int(b, IR_I32, 0));
    LIST_PUSH(r->pool, note->snapshots, snapshot);
  }
}

void reverse_copy_body(reverser *r, ir_builder *b, const ir_body *body, reverse_run run) {
  IR_EACH (instr, body) {
    if (run.plan && !*reverse_replayed(run.plan, instr)) continue;
    b->at = instr->at;
    if (run.wanted) protect_memories(r, b, instr, run);
    ir_variable *passed = NULL;
    if (run.wanted && r->escapes[instr->id] && instr->next)
      passed = r->notes[instr->id].passed = reverse_new_variable(b, ir_const(b, IR_BOOL, 0), "passed");

    if (ir_is_construct(instr))
      copy_construct(r, b, instr, run);
    else if (instr->op == IR_BREAK)
      copy_break(r, b, instr, run);
    else
      copy_instr(r, b, instr);
    if (passed) ir_set(b, passed, ir_const(b, IR_BOOL, 1));
  }
}

// ---- Backward ----

static void unwind_body(reverser *r, ir_builder *b, const ir_body *body, const reverse_plan *plan);

static void undo_writes(const reverser *r, ir_builder *b, const ir_instr *instr) {
  const reverse_note *note = &r->notes[instr->id];
  for (size_t k = 0; k < note->snapshots.count; k++)
    reverse_restore(b, note->snapshots.items[k], ir_int(b, IR_I32, 0));
  if (!note->overwritten) return;
  fence_undo(r, b, instr);
  reverse_write_back(b, instr, r->copies[instr->args[0]->id], note->overwritten);
}

static void unwind_statement(reverser *r, ir_builder *b, const ir_instr *instr, const reverse_plan *plan) {
  b->at = instr->at;
  if (!r->matters[instr->id]) {
    if (r->meets[instr->id]) ir_statement(b, IR_BARRIER);
  } else if (instr->op == IR_LOOP) {
    reverse_unwind_loop(r, b, instr);
  } else if (instr->op == IR_BLOCK) {
    unwind_body(r, b, &instr->body, plan);
  } else if (instr->op == IR_IF) {
    bool is_exit = plan && reverse_is_exit(instr, plan->loop);
    ir_instr *branch = ir_if(b, is_exit ? r->copies[instr->id]->args[0] : r->copies[instr->args[0]->id]);
    ir_builder first = ir_builder_inside(b, &branch->body), second = ir_builder_inside(b, &branch->otherwise);
    unwind_body(r, &first, &instr->body, plan);
    unwind_body(r, &second, &instr->otherwise, plan);
  } else {
    reverse_adjoint(r, b, instr);
  }
  undo_writes(r, b, instr);
}

// Indices are computed again. Handed over through variables, they would no longer look uniform or linear.
static bool is_worth_repeating(const ir_instr *instr) {
  if (!ir_is_pure(instr) || instr->op == IR_EXTRACT) return false;
  for (uint32_t k = 0; k < instr->count; k++)
    if (ir_is_float(instr->args[k]->type)) return false;
  return true;
}

static void unwind_body(reverser *r, ir_builder *b, const ir_body *body, const reverse_plan *plan) {
  IR_EACH (instr, body) {
    if (is_worth_repeating(instr) && (!plan || *reverse_replayed(plan, instr))) copy_instr(r, b, instr);
    reverse_open_adjoint(r, b, instr);
  }

  // What follows a statement that may be left is nested under a test that it was passed.
  ir_builder here = *b;
  IR_EACH (instr, body) {
    ir_variable *passed = r->notes[instr->id].passed;
    if (passed) here = reverse_when(&here, ir_get(&here, passed));
  }
  for (const ir_instr *instr = body->last; instr; instr = instr->previous) {
    if (r->notes[instr->id].passed) here = ir_builder_inside(b, here.body->owner->parent);
    if (!plan || instr != plan->header) unwind_statement(r, &here, instr, plan);
  }
}

void reverse_scope(reverser *r, ir_builder *b, const ir_body *body, reverse_run run) {
  run.wanted = ARENA_ARRAY(r->pool, bool, r->g->memory_count + 1);
  ir_instr *sweep = ir_statement(b, IR_BLOCK);
  if (run.plan) r->copies[run.plan->loop->id] = sweep;
  ir_builder inside = ir_builder_inside(b, &sweep->body);
  reverse_copy_body(r, &inside, body, run);
  unwind_body(r, b, body, run.plan);
}

void ir_reverse_mode(ir_gradient *g) {
  arena *pool = g->module->pool;
  ir_function *function = g->function;
  reverser r = {.g = g,
                .pool = pool,
                .live = ir_find_liveness(pool, function),
                .copies = ARENA_ARRAY(pool, ir_instr *, g->value_count),
                .notes = ARENA_ARRAY(pool, reverse_note, g->value_count),
                .is_copied = ARENA_ARRAY(pool, bool, g->memory_count + 1)};
  reverse_survey(&r);
  reverse_choose_cells(&r);

  // Walks of the prepared code must end where it does, so the new body is built apart.
  ir_body built = {0};
  ir_builder b = {g->module, function, &built, NULL, function->at};
  reverse_start_adjoints(&r, &b);
  reverse_scope(&r, &b, &function->body, (reverse_run){0});
  reverse_finish_adjoints(&r, &b);

  b.before = built.first;
  reverse_clear_memories(&r, &b);

  function->body = (ir_body){0};
  b = ir_builder_at_end(g->module, function);
  ir_move_range(&b, built.first, NULL);
  ir_limit_depth(pool, function);
  ir_repair_scopes(g->module, function, NULL);
  ir_renumber(function);
}
