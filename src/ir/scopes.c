#include "ir/passes.h"

typedef struct {
  ir_module *module;
  ir_function *function;
  bool *visible;       // By id, for the instructions that were there at the start.
  ir_variable **homes; // Likewise: where a temporary has been saved.
} repair;

static ir_instr *fetch(repair *r, ir_instr *user, ir_instr *value) {
  ir_builder b = ir_builder_before(r->module, r->function, user);
  if (value->op == IR_CONST) return ir_const(&b, value->type, value->bits);
  if (!r->homes[value->id]) {
    r->homes[value->id] = ir_new_variable(r->module, r->function, value->type, NULL);
    ir_builder after = ir_builder_after(r->module, r->function, value);
    ir_set(&after, r->homes[value->id], value);
  }
  return ir_get(&b, r->homes[value->id]);
}

static void repair_body(repair *r, ir_body *body, uint32_t old_count) {
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    if (instr->op == IR_EXTRACT && !r->visible[instr->args[0]->id]) {
      // A vector load is no value, so its lanes travel instead.
      ir_builder beside = ir_builder_after(r->module, r->function, instr->args[0]);
      ir_move(&beside, instr);
      continue;
    }
    for (uint32_t k = 0; k < instr->count; k++)
      if (!r->visible[instr->args[k]->id]) instr->args[k] = fetch(r, instr, instr->args[k]);
    r->visible[instr->id] = true;
    repair_body(r, &instr->body, old_count);
    repair_body(r, &instr->otherwise, old_count);
  }
  IR_EACH (instr, body) {
    if (instr->id < old_count) r->visible[instr->id] = false;
  }
}

void ir_repair_scopes(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  repair r = {module, function, ARENA_ARRAY(scratch, bool, function->instr_count),
              ARENA_ARRAY(scratch, ir_variable *, function->instr_count)};
  repair_body(&r, &function->body, function->instr_count);
  arena_free(scratch);
}
