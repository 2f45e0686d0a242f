// A struct may hold active floats beside integers. An access must keep to members of its own type, or a
// derivative could slip through as bits. Where its offset does not show that, the kernel checks it.
#include "ir/gradient_prepare.h"
#include "ir/offsets.h"

static bool is_all_of_type(const ir_memory *memory, ir_type type) {
  const ir_float_run *run = memory->floats.items;
  return run->type == type && run->size == memory->element_size;
}

ir_member_fit ir_fit_of_access(const ir_instr *access) {
  const ir_memory *memory = access->access.memory;
  ir_type type = ir_cell_type(access->access.cell);
  if (is_all_of_type(memory, memory->floats.items->type))
    return is_all_of_type(memory, type) ? IR_ON_ITS_TYPE : IR_ON_ANOTHER_TYPE;

  const ir_instr *moving = access->args[0];
  uint64_t fixed = 0;
  for (; moving->op == IR_ADD && moving->args[1]->op == IR_CONST; moving = moving->args[0])
    fixed += moving->args[1]->bits;
  if (moving->op == IR_CONST)
    fixed += moving->bits;
  else if (ir_offset_factor(moving) % memory->element_size)
    return IR_ON_EITHER;

  int64_t size = memory->element_size, start = ((int64_t)fixed % size + size) % size;
  int64_t end = start + ir_access_bytes(&access->access);
  if (end > size) return IR_ON_ANOTHER_TYPE;
  for (size_t k = 0; k < memory->floats.count; k++) {
    const ir_float_run *run = &memory->floats.items[k];
    int64_t run_end = (int64_t)run->offset + run->size;
    if (start >= run_end || end <= run->offset) continue;
    return run->type == type && start >= run->offset && end <= run_end ? IR_ON_ITS_TYPE : IR_ON_ANOTHER_TYPE;
  }
  return ir_is_float(type) ? IR_ON_ANOTHER_TYPE : IR_ON_ITS_TYPE;
}

void ir_check_member(ir_builder *b, const ir_instr *access) {
  const ir_memory *memory = access->access.memory;
  ir_type type = ir_cell_type(access->access.cell);
  ir_instr *start = ir_binary_int(b, IR_UREM, access->args[0], memory->element_size);
  ir_instr *end = ir_binary_int(b, IR_ADD, start, ir_access_bytes(&access->access));
  ir_instr *fits =
      ir_is_float(type) ? ir_const(b, IR_BOOL, 0) : ir_binary_int(b, IR_ULE, end, memory->element_size);
  for (size_t k = 0; k < memory->floats.count; k++) {
    const ir_float_run *run = &memory->floats.items[k];
    ir_instr *low = ir_int(b, IR_I64, run->offset),
             *high = ir_int(b, IR_I64, (int64_t)run->offset + run->size);
    if (run->type == type) {
      ir_instr *from_low = ir_binary(b, IR_ULE, low, start), *to_high = ir_binary(b, IR_ULE, end, high);
      fits = ir_binary(b, IR_OR, fits, ir_binary(b, IR_AND, from_low, to_high));
    } else if (!ir_is_float(type)) {
      ir_instr *before = ir_binary(b, IR_ULE, end, low), *after = ir_binary(b, IR_ULE, high, start);
      fits = ir_binary(b, IR_AND, fits, ir_binary(b, IR_OR, before, after));
    }
  }
  const char *message = arena_format(
      b->module->pool, "`%s` holds active values, and this access strays into a member of another type",
      memory->name);
  ir_check(b, fits, start, (ir_site){.kind = IR_FAULT_REQUIRE, .message = message});
}
