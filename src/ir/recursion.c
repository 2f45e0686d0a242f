#include "ir/calls.h"
#include "ir/passes.h"

void ir_remove_recursion(ir_program *program) {
  ir_module *module = program->module;
  ir_call_order order = ir_order_calls(module->pool, module, program->kernel->entry);
  for (size_t k = 0; k < order.functions.count; k++) {
    const ir_function *function = order.functions.items[k];
    if (order.cycle[function->id])
      source_fail(module->pool, WEFT_ERROR_UNSUPPORTED, function->at, "`%s` is recursive", function->name);
  }
}
