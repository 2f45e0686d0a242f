// Partial groups: their surplus items return at once, and their local memory starts as zeros.
#include "ir/passes.h"

static ir_instr *is_past_the_range(ir_builder *b, uint32_t axis, ir_instr *local_id) {
  ir_instr *group_id = ir_ask(b, IR_GROUP_ID, axis);
  ir_instr *first = ir_binary(b, IR_MUL, group_id, ir_ask(b, IR_LOCAL_SIZE, axis));
  ir_instr *position = ir_binary(b, IR_ADD, first, local_id);
  return ir_binary(b, IR_ULE, ir_ask(b, IR_GLOBAL_SIZE, axis), position);
}

static void clear_memory(const ir_program *program, ir_builder *outer, ir_memory *memory) {
  ir_variable *next = ir_new_variable(outer->module, outer->function, IR_I64, "cleared");
  ir_set(outer, next, ir_linear_local_id(outer, &program->variant));
  ir_instr *loop = ir_statement(outer, IR_LOOP);
  ir_builder b = ir_builder_inside(outer, &loop->body);
  ir_cell cell = memory->element_size % 4 ? IR_CELL_U8 : IR_CELL_I32;
  ir_instr *index = ir_get(&b, next), *offset = ir_binary_int(&b, IR_MUL, index, ir_cell_size(cell));
  ir_instr *end = ir_binary_int(&b, IR_ADD, offset, ir_cell_size(cell)), *zero = ir_int(&b, IR_I32, 0);
  ir_break_if(&b, ir_binary(&b, IR_SLT, ir_memory_size(&b, memory), end), loop);
  ir_store(&b, ir_cell_access(memory, cell), offset, &zero);
  ir_set(&b, next, ir_binary_int(&b, IR_ADD, index, ir_group_items(&program->variant)));
}

static void clear_local_memory(const ir_program *program, ir_builder *b) {
  arena *scratch = arena_scratch(program->module->pool);
  bool *used = ARENA_ARRAY(scratch, bool, program->module->memories.count + 1), any = false;
  IR_WALK (instr, b->function) {
    const ir_memory *memory = ir_memory_of(instr);
    if (memory && memory->space == IR_LOCAL) any = used[memory->id] = true;
  }
  if (any) {
    ir_instr *is_partial = ir_const(b, IR_BOOL, 0);
    for (uint32_t axis = 0; axis < 3; axis++) {
      ir_instr *last = ir_int(b, IR_I64, (int64_t)program->variant.group[axis] - 1);
      is_partial = ir_binary(b, IR_OR, is_partial, is_past_the_range(b, axis, last));
    }
    ir_builder arm = ir_builder_inside(b, &ir_if(b, is_partial)->body);
    for (size_t k = 0; k < program->module->memories.count; k++)
      if (used[k + 1]) clear_memory(program, &arm, program->module->memories.items[k]);
    ir_statement(b, IR_BARRIER);
  }
  arena_free(scratch);
}

void ir_dismiss_surplus_items(ir_program *program) {
  ir_function *entry = program->kernel->entry;
  ir_instr *block = ir_single_exit(program->module, entry);
  ir_builder b = ir_builder_before(program->module, entry, block);
  clear_local_memory(program, &b);

  b = ir_builder_inside(&b, &block->body);
  b.before = block->body.first;
  ir_instr *is_surplus = ir_const(&b, IR_BOOL, 0);
  for (uint32_t axis = 0; axis < 3; axis++) {
    if (program->variant.group[axis] == 1) continue;
    ir_instr *id = ir_ask(&b, IR_GLOBAL_ID, axis),
             *position = ir_binary(&b, IR_SUB, id, ir_ask(&b, IR_GLOBAL_OFFSET, axis));
    is_surplus =
        ir_binary(&b, IR_OR, is_surplus, ir_binary(&b, IR_ULE, ir_ask(&b, IR_GLOBAL_SIZE, axis), position));
  }
  ir_break_if(&b, is_surplus, block);
}
