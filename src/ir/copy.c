#include "ir/copy.h"

#include "ir/calls.h"

static ir_instr *copied(const ir_copier *copier, ir_instr *instr) {
  return copier->instrs[instr->id] ? copier->instrs[instr->id] : instr;
}

static ir_memory *copied_memory(const ir_copier *copier, ir_memory *memory) {
  return memory && copier->memories && copier->memories[memory->id] ? copier->memories[memory->id] : memory;
}

static void copy_references(const ir_builder *b, const ir_copier *copier, ir_instr *copy) {
  for (uint32_t k = 0; k < copy->count; k++) copy->args[k] = copied(copier, copy->args[k]);
  switch (copy->op) {
  case IR_GET:
  case IR_SET:
    if (copier->variables) copy->variable = copier->variables[copy->variable->id];
    break;
  case IR_ADDRESS:
  case IR_MEMORY_SIZE: copy->memory = copied_memory(copier, copy->memory); break;
  case IR_CALL:
    if (copier->functions) copy->callee = copier->functions[copy->callee->id];
    break;
  case IR_BREAK: copy->target = copied(copier, copy->target); break;
  case IR_CHECK:
    copy->check.site = arena_copy(b->module->pool, copy->check.site, sizeof(ir_site));
    if (!copy->check.site->at.file || copy->check.site->at.file->is_library) copy->check.site->at = copy->at;
    break;
  default:
    if (ir_is_access(copy)) copy->access.memory = copied_memory(copier, copy->access.memory);
  }
}

void ir_copy_range(ir_builder *b, const ir_copier *copier, const ir_instr *first, const ir_instr *end) {
  for (const ir_instr *instr = first; instr != end; instr = instr->next) {
    if (instr->op == IR_PARAM && copier->arguments) {
      copier->instrs[instr->id] = copier->arguments[instr->index];
      continue;
    }
    ir_instr *copy = ir_emit_like(b, instr, instr->args);
    copy->flags = instr->flags;
    if (instr->at.file && !instr->at.file->is_library) copy->at = instr->at;
    copy_references(b, copier, copy);
    copier->instrs[instr->id] = copy;

    ir_builder body = ir_builder_inside(b, &copy->body), otherwise = ir_builder_inside(b, &copy->otherwise);
    ir_copy_range(&body, copier, instr->body.first, NULL);
    ir_copy_range(&otherwise, copier, instr->otherwise.first, NULL);
  }
}

ir_variable **ir_copy_variables(ir_module *module, ir_function *to, const ir_function *from) {
  size_t count = from->variables.count;
  ir_variable **copies = ARENA_ARRAY(arena_scratch(module->pool), ir_variable *, count);
  for (size_t k = 0; k < count; k++)
    copies[k] = ir_new_variable(module, to, from->variables.items[k]->type, from->variables.items[k]->name);
  return copies;
}

ir_memory *ir_copy_memory(ir_module *module, const ir_memory *memory) {
  ir_memory *copy = ir_new_memory(module, memory->space, memory->name, memory->size, memory->at);
  uint32_t id = copy->id;
  *copy = *memory;
  copy->id = id;
  return copy;
}

static void copy_function(ir_module *module, ir_copier copier, const ir_function *from) {
  ir_function *to = copier.functions[from->id];
  copier.instrs = ARENA_ARRAY(arena_scratch(module->pool), ir_instr *, from->instr_count);
  copier.variables = ir_copy_variables(module, to, from);
  ir_builder b = ir_builder_at_end(module, to);
  ir_copy_range(&b, &copier, from->body.first, NULL);
  IR_WALK (instr, to) {
    if (instr->op == IR_GOTO) instr->target = copier.instrs[instr->target->id];
  }
}

ir_function *ir_import(ir_module *to, const ir_module *from, const ir_function *root) {
  arena *scratch = arena_scratch(to->pool);
  ir_call_order order = ir_order_calls(scratch, from, from->functions.items[root->id]);
  ir_copier copier = {.memories = ARENA_ARRAY(scratch, ir_memory *, from->memories.count + 1),
                      .functions = ARENA_ARRAY(scratch, ir_function *, from->functions.count)};

  for (size_t k = 0; k < order.functions.count; k++) {
    const ir_function *function = order.functions.items[k];
    ir_function *copy = ir_new_function(to, function->name, function->result, function->at);
    for (size_t p = 0; p < function->parameters.count; p++)
      LIST_PUSH(to->pool, copy->parameters, function->parameters.items[p]);
    copy->is_pure = function->is_pure;
    copier.functions[function->id] = copy;
  }
  for (size_t k = 0; k < from->memories.count; k++) {
    ir_memory *copy = copier.memories[k + 1] = ir_copy_memory(to, from->memories.items[k]);
    if (copy->owner) copy->owner = copier.functions[copy->owner->id];
  }
  for (size_t k = 0; k < order.functions.count; k++) copy_function(to, copier, order.functions.items[k]);

  ir_function *result = copier.functions[root->id];
  arena_free(scratch);
  return result;
}
