// For targets on which an item cannot simply stop: after a fault it returns, from each function in turn.
#include "ir/passes.h"

typedef struct {
  ir_module *module;
  ir_memory *flag; // A static that tells callers.
  bool *may_fault; // By function.
} unwinder;

static void return_early(ir_builder *b) {
  ir_return(b, b->function->result ? ir_const(b, b->function->result, 0) : NULL);
}

static void set_flag(unwinder *u, ir_builder *b, int64_t value) {
  if (!u->flag) u->flag = ir_new_memory(u->module, IR_STATIC, "faulted", 4, b->at);
  ir_instr *bits = ir_int(b, IR_I32, value);
  ir_store(b, ir_cell_access(u->flag, IR_CELL_I32), ir_int(b, IR_I64, 0), &bits);
}

static void unwind(unwinder *u, ir_function *function, bool is_entry) {
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_CHECK && (instr->op != IR_CALL || !u->may_fault[instr->callee->id])) continue;
    u->may_fault[function->id] = true;
    ir_builder b = ir_builder_after(u->module, function, instr);
    if (instr->op == IR_CALL) {
      ir_instr *flag = ir_load(&b, ir_cell_access(u->flag, IR_CELL_I32), ir_int(&b, IR_I64, 0));
      b = ir_builder_inside(&b, &ir_if(&b, ir_binary_int(&b, IR_NE, flag, 0))->body);
    } else {
      b = ir_builder_inside(&b, &ir_if(&b, ir_unary(&b, IR_NOT, instr->args[0]))->body);
      instr->args[0] = ir_const(&b, IR_BOOL, 0);
      ir_move(&b, instr);
      if (!is_entry) set_flag(u, &b, 1);
    }
    return_early(&b);
  }
  ir_single_exit(u->module, function);
}

void ir_return_at_faults(ir_program *program) {
  ir_module *module = program->module;
  ir_function *entry = program->kernel->entry;
  unwinder u = {module, NULL, ARENA_ARRAY(module->pool, bool, module->functions.count)};
  for (size_t k = 0; k < module->functions.count; k++)
    unwind(&u, module->functions.items[k], module->functions.items[k] == entry);
  ir_builder start = ir_builder_before(module, entry, entry->body.first);
  if (u.flag) set_flag(&u, &start, 0);
}
