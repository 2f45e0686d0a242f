#include "ir/build.h"

#include "ir/limits.h"

#include <string.h>

ir_module *ir_new_module(arena *pool) {
  ir_module *module = ARENA_NEW(pool, ir_module);
  module->pool = pool;
  return module;
}

ir_function *ir_new_function(ir_module *module, const char *name, ir_type result, source_position at) {
  ir_function *function = ARENA_NEW(module->pool, ir_function);
  *function =
      (ir_function){.id = (uint32_t)module->functions.count, .name = name, .at = at, .result = result};
  LIST_PUSH(module->pool, module->functions, function);
  return function;
}

ir_variable *ir_new_variable(ir_module *module, ir_function *function, ir_type type, const char *name) {
  ir_variable *variable = ARENA_NEW(module->pool, ir_variable);
  *variable = (ir_variable){.id = (uint32_t)function->variables.count, .type = type, .name = name};
  LIST_PUSH(module->pool, function->variables, variable);
  return variable;
}

ir_memory *ir_new_memory(ir_module *module, ir_space space, const char *name, uint64_t size,
                         source_position at) {
  if (module->memories.count == IR_MAX_MEMORIES)
    source_fail(module->pool, WEFT_ERROR_UNSUPPORTED, at, "the program has more than %d arrays and structs",
                IR_MAX_MEMORIES);
  ir_memory *memory = ARENA_NEW(module->pool, ir_memory);
  *memory = (ir_memory){.id = (uint32_t)module->memories.count + 1,
                        .space = space,
                        .name = name,
                        .at = at,
                        .size = size,
                        .align = 16,
                        .element_size = 1,
                        .parameter = -1,
                        .count_parameter = -1};
  LIST_PUSH(module->pool, module->memories, memory);
  return memory;
}

ir_builder ir_builder_at_end(ir_module *module, ir_function *function) {
  return (ir_builder){module, function, &function->body, NULL, function->at};
}

ir_builder ir_builder_before(ir_module *module, ir_function *function, ir_instr *instr) {
  return (ir_builder){module, function, instr->parent, instr, instr->at};
}

ir_builder ir_builder_after(ir_module *module, ir_function *function, ir_instr *instr) {
  return (ir_builder){module, function, instr->parent, instr->next, instr->at};
}

ir_builder ir_builder_inside(const ir_builder *outer, ir_body *body) {
  return (ir_builder){outer->module, outer->function, body, NULL, outer->at};
}

void ir_remove(ir_instr *instr) {
  ir_body *body = instr->parent;
  if (!body) return;
  *(instr->previous ? &instr->previous->next : &body->first) = instr->next;
  *(instr->next ? &instr->next->previous : &body->last) = instr->previous;
  instr->parent = NULL;
  instr->previous = instr->next = NULL;
}

void ir_move(ir_builder *b, ir_instr *instr) {
  ir_remove(instr);
  instr->parent = b->body;
  instr->next = b->before;
  instr->previous = b->before ? b->before->previous : b->body->last;
  *(instr->previous ? &instr->previous->next : &b->body->first) = instr;
  *(instr->next ? &instr->next->previous : &b->body->last) = instr;
}

void ir_move_range(ir_builder *b, ir_instr *first, ir_instr *end) {
  while (first != end) {
    ir_instr *next = first->next;
    ir_move(b, first);
    first = next;
  }
}

ir_instr *ir_emit(ir_builder *b, ir_op op, ir_type type, uint32_t count, ir_instr *const *args) {
  if (++b->module->made > IR_MAX_MADE)
    ir_refuse_size(b->module->pool, b->function, IR_MAX_MADE, "operations made in one compilation");
  ir_instr *instr = ARENA_NEW(b->module->pool, ir_instr);
  instr->op = op;
  instr->type = type;
  instr->id = b->function->instr_count++;
  instr->at = b->at;
  instr->count = count;
  instr->args = arena_copy(b->module->pool, args, count * sizeof(ir_instr *));
  instr->body.owner = instr->otherwise.owner = instr;
  ir_move(b, instr);
  return instr;
}

ir_instr *ir_emit_like(ir_builder *b, const ir_instr *model, ir_instr *const *args) {
  ir_instr *instr = ir_emit(b, model->op, model->type, model->count, args);
  instr->access = model->access; // The largest attribute, so all of them.
  return instr;
}

void ir_become(ir_builder *b, ir_instr *instr, ir_op op, uint32_t count, ir_instr *const *args) {
  instr->op = op;
  instr->flags = 0;
  instr->count = count;
  instr->args = arena_copy(b->module->pool, args, count * sizeof(ir_instr *));
}

ir_instr *ir_statement(ir_builder *b, ir_op op) { return ir_emit(b, op, IR_VOID, 0, NULL); }

ir_instr *ir_const(ir_builder *b, ir_type type, uint64_t bits) {
  ir_instr *instr = ir_emit(b, IR_CONST, type, 0, NULL);
  instr->bits = type == IR_BOOL ? bits & 1 : ir_type_size(type) == 4 ? (uint32_t)bits : bits;
  return instr;
}

ir_instr *ir_int(ir_builder *b, ir_type type, int64_t value) { return ir_const(b, type, (uint64_t)value); }

ir_instr *ir_float(ir_builder *b, ir_type type, double value) {
  if (type == IR_F64) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return ir_const(b, type, bits);
  }
  float single = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  return ir_const(b, type, bits);
}

ir_instr *ir_param(ir_builder *b, uint32_t index) {
  ir_instr *instr = ir_emit(b, IR_PARAM, b->function->parameters.items[index], 0, NULL);
  instr->index = index;
  return instr;
}

ir_instr *ir_ask(ir_builder *b, ir_query what, uint32_t axis) {
  ir_instr *instr = ir_emit(b, IR_QUERY, IR_I64, 0, NULL);
  instr->query.what = what;
  instr->query.axis = axis;
  return instr;
}

ir_instr *ir_unary(ir_builder *b, ir_op op, ir_instr *x) { return ir_emit(b, op, x->type, 1, &x); }

ir_instr *ir_binary(ir_builder *b, ir_op op, ir_instr *x, ir_instr *y) {
  return ir_emit(b, op, op >= IR_EQ && op <= IR_FLE ? IR_BOOL : x->type, 2, (ir_instr *[]){x, y});
}

ir_instr *ir_binary_int(ir_builder *b, ir_op op, ir_instr *x, int64_t y) {
  return ir_binary(b, op, x, ir_int(b, x->type == IR_PTR ? IR_I64 : x->type, y));
}

ir_instr *ir_convert(ir_builder *b, ir_op op, ir_type to, ir_instr *x) { return ir_emit(b, op, to, 1, &x); }

ir_instr *ir_select(ir_builder *b, ir_instr *condition, ir_instr *if_true, ir_instr *if_false) {
  return ir_emit(b, IR_SELECT, if_true->type, 3, (ir_instr *[]){condition, if_true, if_false});
}

ir_instr *ir_get(ir_builder *b, ir_variable *variable) {
  ir_instr *instr = ir_emit(b, IR_GET, variable->type, 0, NULL);
  instr->variable = variable;
  return instr;
}

ir_instr *ir_set(ir_builder *b, ir_variable *variable, ir_instr *value) {
  ir_instr *instr = ir_emit(b, IR_SET, IR_VOID, 1, &value);
  instr->variable = variable;
  return instr;
}

ir_instr *ir_address(ir_builder *b, ir_memory *memory) {
  ir_instr *instr = ir_emit(b, IR_ADDRESS, IR_PTR, 0, NULL);
  instr->memory = memory;
  return instr;
}

ir_instr *ir_memory_size(ir_builder *b, ir_memory *memory) {
  ir_instr *instr = ir_emit(b, IR_MEMORY_SIZE, IR_I64, 0, NULL);
  instr->memory = memory;
  return instr;
}

ir_access ir_cell_access(ir_memory *memory, ir_cell cell) {
  return (ir_access){.memory = memory, .cell = cell, .lanes = 1, .align = (uint8_t)ir_cell_size(cell)};
}

ir_instr *ir_load(ir_builder *b, ir_access access, ir_instr *place) {
  ir_instr *instr = ir_emit(b, IR_LOAD, ir_cell_type(access.cell), 1, &place);
  instr->access = access;
  return instr;
}

ir_instr *ir_extract(ir_builder *b, ir_instr *load, uint32_t lane) {
  if (load->access.lanes == 1) return load;
  ir_instr *instr = ir_unary(b, IR_EXTRACT, load);
  instr->index = lane;
  return instr;
}

ir_instr *ir_store(ir_builder *b, ir_access access, ir_instr *place, ir_instr *const *values) {
  ir_instr *args[17] = {place};
  memcpy(args + 1, values, access.lanes * sizeof(ir_instr *));
  ir_instr *instr = ir_emit(b, IR_STORE, IR_VOID, access.lanes + 1U, args);
  instr->access = access;
  return instr;
}

ir_instr *ir_check(ir_builder *b, ir_instr *holds, ir_instr *value, ir_site site) {
  if (!site.at.file) site.at = b->at;
  ir_instr *instr = ir_emit(b, IR_CHECK, IR_VOID, 2, (ir_instr *[]){holds, value});
  instr->check.site = arena_copy(b->module->pool, &site, sizeof site);
  return instr;
}

ir_instr *ir_call(ir_builder *b, ir_function *callee, ir_instr *const *args) {
  ir_instr *instr = ir_emit(b, IR_CALL, callee->result, (uint32_t)callee->parameters.count, args);
  instr->callee = callee;
  return instr;
}

ir_instr *ir_if(ir_builder *b, ir_instr *condition) { return ir_emit(b, IR_IF, IR_VOID, 1, &condition); }

ir_instr *ir_jump(ir_builder *b, ir_op break_or_goto, ir_instr *target) {
  ir_instr *instr = ir_statement(b, break_or_goto);
  instr->target = target;
  return instr;
}

ir_instr *ir_break_if(ir_builder *b, ir_instr *condition, ir_instr *target) {
  ir_instr *branch = ir_if(b, condition);
  ir_builder inside = ir_builder_inside(b, &branch->body);
  ir_jump(&inside, IR_BREAK, target);
  return branch;
}

ir_instr *ir_return(ir_builder *b, ir_instr *value_or_null) {
  return ir_emit(b, IR_RETURN, IR_VOID, value_or_null ? 1 : 0, &value_or_null);
}

void ir_replace(ir_instr *instr, ir_instr *with) {
  instr->replacement = with;
  ir_remove(instr);
}

void ir_replace_load(ir_builder *b, ir_instr *load, ir_instr *const *lanes) {
  // The load keeps its lanes as operands, where its extracts find them.
  bool is_vector = load->op == IR_LOAD && load->access.lanes > 1;
  if (is_vector) ir_become(b, load, IR_LOAD, load->access.lanes, lanes);
  ir_replace(load, is_vector ? NULL : lanes[0]);
}

static ir_instr *current(ir_instr *value) {
  for (;;) {
    if (value->replacement)
      value = value->replacement;
    else if (value->op == IR_EXTRACT && value->args[0]->count > 1)
      value = value->args[0]->args[value->index];
    else
      return value;
  }
}

void ir_update_operands(ir_instr *instr) {
  for (uint32_t k = 0; k < instr->count; k++) instr->args[k] = current(instr->args[k]);
}

void ir_update_function(ir_function *function) {
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    ir_update_operands(instr);
    if (current(instr) != instr) ir_remove(instr);
  }
}

void ir_renumber(ir_function *function) {
  function->instr_count = 0;
  IR_WALK (instr, function) instr->id = function->instr_count++;
}
