// Brings control flow into its plainest form.
#include "ir/passes.h"

// An early exit this close to the end becomes an if with two arms, which may then become selects.
enum { SHORT_REST = 24 };

typedef struct {
  ir_module *module;
  ir_function *function;
  uint32_t *breaks; // By the id of their target.
  bool changed;
} tidier;

static bool is_jump(const ir_instr *instr) { return instr->op == IR_BREAK || instr->op == IR_RETURN; }

static bool passes_on(const ir_instr *instr) {
  if (instr->op == IR_IF) return ir_falls_through(&instr->body) || ir_falls_through(&instr->otherwise);
  return !is_jump(instr);
}

bool ir_falls_through(const ir_body *body) { return !body->last || passes_on(body->last); }

static bool is_free(const ir_instr *instr) {
  return instr->op <= IR_MEMORY_SIZE || (instr->op >= IR_EXTRACT && instr->op <= IR_SET) ||
         instr->op == IR_BITCAST;
}

size_t ir_construct_size(const ir_instr *construct) {
  size_t size = 0;
  IR_WALK_INSIDE (instr, construct) size += !is_free(instr);
  return size;
}

size_t ir_function_size(const ir_function *function) {
  size_t size = 0;
  IR_WALK (instr, function) size += !is_free(instr);
  return size;
}

ir_instr *ir_single_exit(ir_module *module, ir_function *function) {
  ir_builder b = ir_builder_at_end(module, function);
  ir_instr *block = ir_statement(&b, IR_BLOCK);
  ir_builder inside = ir_builder_inside(&b, &block->body);
  ir_move_range(&inside, function->body.first, block);

  ir_variable *result =
      function->result ? ir_new_variable(module, function, function->result, "result") : NULL;
  IR_WALK_INSIDE (instr, block) {
    if (instr->op != IR_RETURN) continue;
    ir_builder here = ir_builder_before(module, function, instr);
    if (result) ir_set(&here, result, instr->args[0]);
    ir_become(&here, instr, IR_BREAK, 0, NULL);
    instr->target = block;
  }
  if (result) ir_return(&b, ir_get(&b, result));
  return block;
}

static void discard(tidier *t, ir_instr *instr) {
  if (instr->op == IR_BREAK) t->breaks[instr->target->id]--;
  IR_WALK_INSIDE (inner, instr) {
    if (inner->op == IR_BREAK) t->breaks[inner->target->id]--;
  }
  ir_remove(instr);
  t->changed = true;
}

// Moves the statements of one of its bodies to just after the construct.
static void spill(tidier *t, ir_instr *construct, ir_body *body) {
  ir_builder after = ir_builder_after(t->module, t->function, construct);
  ir_move_range(&after, body->first, NULL);
  t->changed = true;
}

// The last `if (...) { ...; break block }` of the body, if little follows it.
static ir_instr *late_exit(const ir_body *body, const ir_instr *block) {
  size_t rest = 0;
  for (ir_instr *instr = body->last; instr && rest <= SHORT_REST; instr = instr->previous) {
    const ir_instr *last = instr->body.last;
    if (instr->op == IR_IF && !instr->otherwise.first && last && last->op == IR_BREAK &&
        last->target == block)
      return instr;
    if (instr->op == IR_LOOP) break;
    rest += !is_free(instr);
    if (!ir_is_construct(instr)) continue;
    IR_WALK_INSIDE (inner, instr) {
      rest += !is_free(inner);
      if (rest > SHORT_REST) break;
    }
  }
  return NULL;
}

// `body` ends where `block` does, so a break at its end says nothing.
static void drop_final_breaks(tidier *t, ir_body *body, const ir_instr *block) {
  if (body->last && body->last->op == IR_BREAK && body->last->target == block) discard(t, body->last);
  for (ir_instr *branch = NULL; t->breaks[block->id] && (branch = late_exit(body, block));) {
    ir_builder b = ir_builder_before(t->module, t->function, branch);
    b = ir_builder_inside(&b, &branch->otherwise);
    ir_move_range(&b, branch->next, NULL);
    discard(t, branch->body.last);
  }
  ir_instr *last = body->last;
  if (!last || !t->breaks[block->id] || (last->op != IR_IF && last->op != IR_BLOCK)) return;
  drop_final_breaks(t, &last->body, block);
  drop_final_breaks(t, &last->otherwise, block);
}

static void swap_arms(tidier *t, ir_instr *branch) {
  ir_builder b = ir_builder_before(t->module, t->function, branch);
  branch->args[0] = ir_unary(&b, IR_NOT, branch->args[0]);
  ir_instr *was_first = branch->body.first;
  ir_builder first = ir_builder_inside(&b, &branch->body), second = ir_builder_inside(&b, &branch->otherwise);
  first.before = was_first;
  ir_move_range(&first, branch->otherwise.first, NULL);
  ir_move_range(&second, was_first, NULL);
  t->changed = true;
}

static void tidy_if(tidier *t, ir_instr *branch) {
  if (branch->args[0]->op == IR_CONST) {
    spill(t, branch, branch->args[0]->bits ? &branch->body : &branch->otherwise);
    discard(t, branch);
  } else if (!branch->otherwise.first) {
    if (!branch->body.first) discard(t, branch);
  } else if (!ir_falls_through(&branch->body)) {
    spill(t, branch, &branch->otherwise);
  } else if (!branch->body.first || !ir_falls_through(&branch->otherwise)) {
    swap_arms(t, branch);
  }
}

static void tidy_construct(tidier *t, ir_instr *construct) {
  if (construct->op == IR_LOOP && !ir_falls_through(&construct->body)) construct->op = IR_BLOCK;
  if (construct->op == IR_IF) tidy_if(t, construct);
  if (construct->op != IR_BLOCK) return;
  drop_final_breaks(t, &construct->body, construct);
  if (t->breaks[construct->id]) return;
  spill(t, construct, &construct->body);
  discard(t, construct);
}

static void tidy_body(tidier *t, ir_body *body) {
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    if (ir_is_construct(instr)) {
      tidy_body(t, &instr->body);
      tidy_body(t, &instr->otherwise);
      tidy_construct(t, instr);
    }
    if (next && next->previous && !passes_on(next->previous)) {
      while (next->next) discard(t, next->next);
      discard(t, next);
      return;
    }
  }
}

bool ir_tidy_control(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  tidier t = {module, function, ARENA_ARRAY(scratch, uint32_t, function->instr_count), false};
  IR_WALK (instr, function) {
    if (instr->op == IR_BREAK) t.breaks[instr->target->id]++;
  }
  tidy_body(&t, &function->body);
  arena_free(scratch);
  return t.changed;
}
