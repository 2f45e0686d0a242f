// Keeps uniform values uniform across the calls that were not inlined. A function that only computes gets a
// scalar twin, for calls whose arguments are all uniform: lgamma(shape), say. In any other function, a
// parameter is uniform if it is so in every call. So no function is printed as vector code twice.
#include "ir/calls.h"
#include "ir/copy.h"
#include "ir/passes.h"
#include "ir/uniformity.h"

// Its callees have been looked at.
static bool only_computes(const ir_function *function) {
  IR_WALK (instr, function) {
    if (instr->op == IR_QUERY) return false;
    if (ir_is_pure(instr) || ir_is_construct(instr)) continue;
    if (instr->op == IR_GET || instr->op == IR_SET || instr->op == IR_BREAK || instr->op == IR_RETURN)
      continue;
    if (instr->op == IR_LOAD && instr->access.memory->space == IR_CONSTANT) continue;
    if (instr->op != IR_CALL || !instr->callee->only_computes) return false;
  }
  return function->result != IR_VOID;
}

static void start_all_uniform(arena *pool, ir_function *function) {
  function->is_uniform_parameter = ARENA_ARRAY(pool, bool, function->parameters.count + 1);
  for (size_t k = 0; k < function->parameters.count; k++) function->is_uniform_parameter[k] = true;
}

// It calls the twins of the original's callees. Those that go unused are dropped later.
static ir_function *scalar_twin(ir_module *module, ir_function **twins, const ir_function *original) {
  ir_function *twin = ir_new_function(module, original->name, original->result, original->at);
  twin->parameters = original->parameters;
  twin->only_computes = twin->is_scalar = true;
  start_all_uniform(module->pool, twin);
  ir_copier copier = {.instrs = ARENA_ARRAY(module->pool, ir_instr *, original->instr_count),
                      .variables = ir_copy_variables(module, twin, original),
                      .functions = twins};
  ir_builder b = ir_builder_at_end(module, twin);
  ir_copy_range(&b, &copier, original->body.first, NULL);
  return twin;
}

static void follow_calls(ir_program *program, ir_function *const *twins, const ir_function *caller) {
  arena *pool = program->module->pool, *scratch = arena_scratch(pool);
  ir_across across = caller == program->kernel->entry ? IR_ACROSS_GANG : IR_ACROSS_CALL;
  const ir_shape *shapes = ir_find_uniformity(scratch, caller, across, NULL).values;
  IR_WALK (call, caller) {
    if (call->op != IR_CALL) continue;
    ir_function *callee = call->callee;
    if (callee->only_computes && !shapes[call->id].varies) {
      call->callee = twins[callee->id];
      continue;
    }
    if (!callee->is_uniform_parameter) start_all_uniform(pool, callee);
    for (uint32_t k = 0; k < call->count; k++)
      callee->is_uniform_parameter[k] &= ir_is_uniform(shapes[call->args[k]->id]);
  }
  arena_free(scratch);
}

void ir_find_uniform_calls(ir_program *program) {
  ir_module *module = program->module;
  ir_call_order order = ir_order_calls(module->pool, module, program->kernel->entry);
  ir_function **twins = ARENA_ARRAY(module->pool, ir_function *, module->functions.count);
  for (size_t k = 0; k < order.functions.count; k++) {
    ir_function *function = order.functions.items[k];
    function->only_computes = only_computes(function);
    if (function->only_computes) twins[function->id] = scalar_twin(module, twins, function);
  }
  // Callers first. A function that no vector code calls any more has no say.
  for (size_t k = order.functions.count; k-- > 0;) {
    const ir_function *function = order.functions.items[k];
    if (function == program->kernel->entry || function->is_uniform_parameter)
      follow_calls(program, twins, function);
  }
}
