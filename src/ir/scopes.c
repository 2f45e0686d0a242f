#include "ir/passes.h"

// The tables go by id, for the instructions that were there at the start.
typedef struct {
  ir_module *module;
  ir_function *function;
  uint32_t count;
  const bool *cuts;
  uint32_t stretch;     // Counts cuts, from 1.
  uint32_t *visible_in; // The stretch in which a temporary was defined; 0 once its body has ended.
  ir_variable **homes;  // Where it has been saved.
} repair;

static bool is_visible(const repair *r, const ir_instr *value) {
  return r->visible_in[value->id] == r->stretch;
}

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

static void repair_body(repair *r, ir_body *body) {
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    if (instr->op == IR_EXTRACT && !is_visible(r, instr->args[0])) {
      // A vector load is no value, so its lanes travel instead.
      ir_builder beside = ir_builder_after(r->module, r->function, instr->args[0]);
      ir_move(&beside, instr);
      continue;
    }
    for (uint32_t k = 0; k < instr->count; k++)
      if (!is_visible(r, instr->args[k])) instr->args[k] = fetch(r, instr, instr->args[k]);
    r->stretch += r->cuts && r->cuts[instr->id];
    r->visible_in[instr->id] = r->stretch;
    repair_body(r, &instr->body);
    repair_body(r, &instr->otherwise);
  }
  IR_EACH (instr, body) {
    if (instr->id < r->count) r->visible_in[instr->id] = 0;
  }
}

void ir_repair_scopes(ir_module *module, ir_function *function, const bool *cuts) {
  arena *scratch = arena_scratch(module->pool);
  uint32_t count = function->instr_count;
  repair r = {module,
              function,
              count,
              cuts,
              1,
              ARENA_ARRAY(scratch, uint32_t, count),
              ARENA_ARRAY(scratch, ir_variable *, count)};
  repair_body(&r, &function->body);
  arena_free(scratch);
}
