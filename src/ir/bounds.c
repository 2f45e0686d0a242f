// Puts a check before each access. It compares an index with a length, in 32 bits if the user's index has
// them, rather than bytes with bytes: that is the form that the later passes can prove or hoist.
#include "ir/offsets.h"
#include "ir/passes.h"

static void check_alignment(ir_builder *b, const ir_instr *instr, ir_site site) {
  uint32_t align = instr->access.align;
  ir_instr *offset = instr->args[0];
  if (ir_offset_alignment(offset, align) == align) return;
  site.kind = IR_FAULT_ALIGNMENT;
  ir_check(b, ir_binary_int(b, IR_EQ, ir_binary_int(b, IR_AND, offset, align - 1), 0), offset, site);
}

static void check_bounds(ir_builder *b, const ir_instr *instr, ir_site site) {
  // The offset is index * scale + bias, with the bias less than the scale.
  ir_instr *moving = instr->args[0];
  int64_t fixed = 0;
  if (moving->op == IR_ADD && moving->args[1]->op == IR_CONST) {
    fixed = ir_signed_value(moving->args[1]);
    moving = moving->args[0];
  }
  site.scale = moving->op == IR_CONST ? 1 : (int64_t)ir_offset_factor(moving);
  if (site.scale == 0) site.scale = 1;
  site.bias = fixed % site.scale;
  int64_t whole = fixed / site.scale - (site.bias < 0);
  if (site.bias < 0) site.bias += site.scale;
  ir_instr *index = ir_divide_offset(b, moving, (uint64_t)site.scale);
  if (index->op == IR_MUL && ir_is_constant(index->args[1], 1)) index = index->args[0];
  if (whole) index = ir_binary_int(b, IR_ADD, index, whole);

  int64_t slack = site.scale - site.bias - site.bytes;
  ir_memory *memory = instr->access.memory;
  ir_instr *size = ir_has_fixed_size(memory) ? ir_const(b, IR_I64, memory->size) : ir_memory_size(b, memory);
  ir_instr *room = ir_binary_int(b, IR_ADD, size, slack);
  ir_instr *length = ir_binary_int(b, IR_UDIV, ir_binary_int(b, IR_SMAX, room, 0), site.scale);
  if (index->op == IR_SEXT) {
    index = index->args[0];
    length = ir_convert(b, IR_NARROW, IR_I32, ir_binary_int(b, IR_SMIN, length, INT64_C(1) << 31));
  }
  ir_check(b, ir_binary(b, IR_ULT, index, length), index, site);
}

void ir_check_access(ir_builder *b, const ir_instr *direct_access) {
  if (direct_access->access.is_unchecked) return;
  // The site keeps the memory as the user knows it, since later passes may resize it.
  ir_site site = {.kind = IR_FAULT_BOUNDS,
                  .memory = arena_copy(b->module->pool, direct_access->access.memory, sizeof(ir_memory)),
                  .is_write = direct_access->op != IR_LOAD,
                  .bytes = ir_access_bytes(&direct_access->access),
                  .scale = 1};
  check_bounds(b, direct_access, site);
  check_alignment(b, direct_access, site);
}

void ir_check_accesses(ir_module *module, ir_function *function) {
  IR_WALK (instr, function) {
    ir_builder b = ir_builder_before(module, function, instr);
    if (ir_is_access(instr)) ir_check_access(&b, instr);
  }
}
