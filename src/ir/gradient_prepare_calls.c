// Expands calls in the derived kernel. The callees are as the front end left them, and stay so.
#include "ir/calls.h"
#include "ir/copy.h"
#include "ir/gradient_prepare.h"
#include "ir/limits.h"
#include "ir/passes.h"

bool *ir_functions_holding(arena *pool, const ir_module *module, ir_function *root, ir_instr_test *test,
                           const void *context) {
  ir_call_order order = ir_order_calls(pool, module, root);
  bool *holds = ARENA_ARRAY(pool, bool, module->functions.count);
  for (bool again = true; again;) {
    again = false;
    for (size_t k = 0; k < order.functions.count; k++) {
      const ir_function *function = order.functions.items[k];
      if (holds[function->id]) continue;
      IR_WALK (instr, function)
        holds[function->id] |= test(instr, context) || (instr->op == IR_CALL && holds[instr->callee->id]);
      again |= holds[function->id] && order.recurses;
    }
  }
  return holds;
}

static ir_memory **copy_memories(const ir_builder *b, const ir_kernel *kernel, const ir_function *from) {
  ir_module *module = b->module;
  ir_memory **copies = ARENA_ARRAY(arena_scratch(module->pool), ir_memory *, module->memories.count + 1);
  IR_WALK (instr, from) {
    const ir_memory *memory = ir_memory_of(instr);
    if (!memory || copies[memory->id]) continue;
    if (memory->parameter >= 0) copies[memory->id] = kernel->parameters.items[memory->parameter].memory;
    if (memory->space != IR_PRIVATE) continue;
    copies[memory->id] = ir_copy_memory(module, memory);
    copies[memory->id]->owner = b->function;
  }
  return copies;
}

// A block that does what the function does. Returns the variable that it leaves the result in, if any.
static ir_variable *copy_as_block(ir_builder *outer, const ir_kernel *kernel, const ir_function *from,
                                  ir_instr *const *arguments) {
  ir_module *module = outer->module;
  ir_copier copier = {.instrs = ARENA_ARRAY(arena_scratch(module->pool), ir_instr *, from->instr_count),
                      .variables = ir_copy_variables(module, outer->function, from),
                      .memories = copy_memories(outer, kernel, from),
                      .arguments = arguments};
  ir_variable *result = from->result ? ir_new_variable(module, outer->function, from->result, NULL) : NULL;
  if (result) ir_set(outer, result, ir_const(outer, result->type, 0));
  for (size_t k = 0; k < from->variables.count; k++)
    ir_set(outer, copier.variables[k], ir_const(outer, copier.variables[k]->type, 0));

  ir_instr *block = ir_statement(outer, IR_BLOCK);
  ir_builder b = ir_builder_inside(outer, &block->body);
  ir_copy_range(&b, &copier, from->body.first, NULL);
  IR_WALK_INSIDE (instr, block) {
    if (instr->op == IR_GOTO) instr->target = copier.instrs[instr->target->id];
    if (instr->op != IR_RETURN) continue;
    b = ir_builder_before(module, outer->function, instr);
    if (result) ir_set(&b, result, instr->args[0]);
    ir_become(&b, instr, IR_BREAK, 0, NULL);
    instr->target = block;
  }
  arena_free(arena_scratch(module->pool));
  return result;
}

void ir_expand_entry(const ir_gradient *g, const ir_kernel *original) {
  ir_builder b = ir_builder_at_end(g->module, g->function);
  copy_as_block(&b, g->kernel, original->entry, NULL);
}

static ir_function *new_twin(ir_module *module, const ir_function *function) {
  ir_function *twin = ir_new_function(module, function->name, function->result, function->at);
  twin->parameters = function->parameters;
  return twin;
}

static ir_function *copy_with_single_exit(const ir_gradient *g, const ir_function *function) {
  ir_builder b = ir_builder_at_end(g->module, new_twin(g->module, function));
  ir_variable *result = copy_as_block(&b, g->kernel, function, NULL);
  if (result) ir_return(&b, ir_get(&b, result));
  ir_remove_gotos(g->module, b.function);
  return b.function;
}

static bool enters_cycle(const ir_instr *instr, const void *cycles) {
  return instr->op == IR_CALL && ((const uint32_t *)cycles)[instr->callee->id];
}

// A function that does what `head` does by a loop over a stack, to which each mode can give a shadow.
static ir_function *without_recursion(const ir_gradient *g, ir_function *head) {
  ir_module *module = g->module;
  ir_call_order order = ir_order_calls(module->pool, module, head);
  const bool *recurses = ir_functions_holding(module->pool, module, head, enters_cycle, order.cycle);
  ir_function **copies = ARENA_ARRAY(module->pool, ir_function *, module->functions.count);
  size_t first = module->functions.count;
  for (size_t k = 0; k < order.functions.count; k++) {
    const ir_function *function = order.functions.items[k];
    if (recurses[function->id]) copies[function->id] = copy_with_single_exit(g, function);
  }
  for (size_t k = first; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (instr->op == IR_CALL && copies[instr->callee->id]) instr->callee = copies[instr->callee->id];
    }
  }

  ir_builder b = ir_builder_at_end(module, new_twin(module, head));
  ir_instr **arguments = ARENA_ARRAY(module->pool, ir_instr *, head->parameters.count);
  for (uint32_t k = 0; k < head->parameters.count; k++) arguments[k] = ir_param(&b, k);
  const ir_instr *call = ir_call(&b, copies[head->id], arguments);
  ir_program program = {
      .module = module, .kernel = &(ir_kernel){.entry = b.function}, .variant = IR_ANY_LAUNCH};
  ir_remove_recursion(&program, IR_GPU_STACK_BYTES);
  return call->callee;
}

static void refuse_foreign_arrays(const ir_gradient *g, const ir_kernel *original, const ir_instr *call) {
  IR_WALK (own, original->entry) {
    if (own->op == IR_CALL && own->callee == call->callee) return;
  }
  IR_WALK (instr, call->callee) {
    const ir_memory *memory = ir_memory_of(instr);
    if (memory && memory->count_parameter >= 0)
      ir_refuse_gradient(g, memory->at,
                         "`%s` is sized by a kernel argument, so its kernel cannot be called by another",
                         memory->name);
  }
}

void ir_expand_calls(const ir_gradient *g, const ir_kernel *original, const bool *chosen) {
  ir_module *module = g->module;
  const uint32_t *cycles = ir_order_calls(module->pool, module, g->function).cycle;
  ir_function **machines = ARENA_ARRAY(module->pool, ir_function *, module->functions.count);
  for (ir_instr *call = g->function->body.first, *next = NULL; call; call = next) {
    next = ir_walk(call);
    if (call->op != IR_CALL || !chosen[call->id]) continue;
    ir_function *callee = call->callee;
    if (g->function->instr_count > IR_MAX_OPERATIONS)
      ir_refuse_gradient(g, call->at, "it grows past %d operations when its helpers are expanded in it",
                         IR_MAX_OPERATIONS);
    refuse_foreign_arrays(g, original, call);
    if (cycles[callee->id]) {
      if (!machines[callee->id]) machines[callee->id] = without_recursion(g, callee);
      callee = machines[callee->id];
    }
    ir_builder b = ir_builder_before(module, g->function, call);
    ir_variable *result = copy_as_block(&b, g->kernel, callee, call->args);
    ir_become(&b, call, IR_GET, 0, NULL);
    call->variable = result;
    if (!result) ir_remove(call);
  }
  ir_limit_depth(module->pool, g->function);
}
