// Takes fixed loads out of the start of a loop, as in `k < start[row + 1]`. What precedes the first branch
// runs at least once, so it may go ahead of the loop with its checks. The loop is then a counted one.
#include "ir/passes.h"

static bool is_fixed(const ir_program *program, const bool *fixed, const ir_instr *loop,
                     const ir_instr *instr) {
  for (uint32_t k = 0; k < instr->count; k++)
    if (instr->args[k]->parent == &loop->body && !fixed[instr->args[k]->id]) return false;
  return instr->op == IR_LOAD ? ir_loads_fixed_value(program, instr)
                              : ir_is_pure(instr) || instr->op == IR_CHECK;
}

void ir_lift_headers(ir_program *program, ir_function *function) {
  arena *scratch = arena_scratch(program->module->pool);
  bool *fixed = ARENA_ARRAY(scratch, bool, function->instr_count);
  IR_WALK (loop, function) {
    if (loop->op != IR_LOOP) continue;
    const ir_instr *end = loop->body.first; // Just past the last fixed load.
    IR_EACH (instr, &loop->body) {
      fixed[instr->id] = is_fixed(program, fixed, loop, instr);
      if (fixed[instr->id] && instr->op == IR_LOAD) end = instr->next;
      if (!fixed[instr->id] && !ir_is_pure(instr) && instr->op != IR_GET) break;
    }
    ir_builder ahead = ir_builder_before(program->module, function, loop);
    for (ir_instr *instr = loop->body.first, *next = NULL; instr != end; instr = next) {
      next = instr->next;
      if (fixed[instr->id]) ir_move(&ahead, instr);
    }
  }
  arena_free(scratch);
}
