// A static that is never written becomes a constant. The others get their first values as the entry starts.
#include "ir/passes.h"

static void initialise(ir_builder *outer, ir_memory *memory) {
  ir_memory *first = ir_new_memory(outer->module, IR_CONSTANT, memory->name, memory->size, memory->at);
  first->data = memory->data;
  uint32_t size = memory->element_size | (uint32_t)memory->size;
  ir_cell cell = size % 8 == 0 ? IR_CELL_I64 : size % 4 == 0 ? IR_CELL_I32 : IR_CELL_U8;

  ir_variable *next = ir_new_variable(outer->module, outer->function, IR_I64, "copied");
  ir_set(outer, next, ir_int(outer, IR_I64, 0));
  ir_instr *loop = ir_statement(outer, IR_LOOP);
  ir_builder b = ir_builder_inside(outer, &loop->body);
  ir_instr *index = ir_get(&b, next), *offset = ir_binary_int(&b, IR_MUL, index, ir_cell_size(cell));
  ir_break_if(&b, ir_binary_int(&b, IR_EQ, offset, (int64_t)memory->size), loop);
  ir_instr *value =
      memory->data ? ir_load(&b, ir_cell_access(first, cell), offset) : ir_const(&b, ir_cell_type(cell), 0);
  ir_store(&b, ir_cell_access(memory, cell), offset, &value);
  ir_set(&b, next, ir_binary_int(&b, IR_ADD, index, 1));
}

void ir_settle_statics(ir_program *program) {
  ir_module *module = program->module;
  arena *scratch = arena_scratch(module->pool);
  size_t count = module->memories.count;
  bool *written = ARENA_ARRAY(scratch, bool, count + 1);
  for (size_t k = 0; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (ir_is_access(instr) && instr->op != IR_LOAD) written[instr->access.memory->id] = true;
    }
  }

  ir_builder b = ir_builder_at_end(module, program->kernel->entry);
  b.before = b.body->first;
  for (size_t k = 0; k < count; k++) {
    ir_memory *memory = module->memories.items[k];
    if (memory->space == IR_STATIC && !written[memory->id]) memory->space = IR_CONSTANT;
    if (memory->space == IR_STATIC && !memory->starts_unset) initialise(&b, memory);
  }
  arena_free(scratch);
}
