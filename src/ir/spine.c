#include "ir/spine.h"

static bool *mark_spine(arena *pool, const ir_function *function) {
  bool *spine = ARENA_ARRAY(pool, bool, function->instr_count);
  IR_WALK (instr, function) {
    if (instr->op != IR_BARRIER && instr->op != IR_COLLECTIVE) continue;
    for (const ir_instr *holder = instr; holder && !spine[holder->id]; holder = holder->parent->owner)
      spine[holder->id] = true;
  }
  return spine;
}

static void separate_tail(ir_module *module, ir_function *function, ir_instr *block, const bool *spine) {
  ir_instr *last_of_spine = block->body.last;
  while (!spine[last_of_spine->id]) last_of_spine = last_of_spine->previous;
  ir_builder b = ir_builder_after(module, function, last_of_spine);
  ir_instr *tail = ir_statement(&b, IR_BLOCK);
  ir_builder inside = ir_builder_inside(&b, &tail->body);
  ir_move_range(&inside, tail->next, NULL);

  bool is_left = false;
  IR_WALK_INSIDE (instr, tail) {
    if (instr->op != IR_BREAK || instr->target != block) continue;
    instr->target = tail;
    is_left = true;
  }
  if (is_left) return;
  b = ir_builder_before(module, function, tail);
  ir_move_range(&b, tail->body.first, NULL);
  ir_remove(tail);
}

bool *ir_find_spine(arena *pool, ir_module *module, ir_function *function) {
  uint32_t count = function->instr_count;
  const bool *spine = mark_spine(pool, function);
  IR_WALK (instr, function) {
    if (instr->op == IR_BLOCK && instr->id < count && spine[instr->id])
      separate_tail(module, function, instr, spine);
  }
  return mark_spine(pool, function);
}
