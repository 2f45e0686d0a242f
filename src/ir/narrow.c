// Addresses for SIMD: one cell at a time, by an index, in 32 bits where the memory is small enough.
//
// The index of a valid access then fits in 32 bits, so it may be computed modulo 2^32, where extension does
// nothing. That keeps `x[row * n + col]` linear in the item although the user's arithmetic may wrap.
#include "ir/offsets.h"
#include "ir/passes.h"

enum { DEPTH = 8 };

static bool wraps_alike(const ir_instr *value) { return value->op >= IR_ADD && value->op <= IR_MUL; }

static bool has_extension(const ir_instr *value, int depth) {
  if (value->op == IR_SEXT || value->op == IR_ZEXT) return true;
  return depth && wraps_alike(value) &&
         (has_extension(value->args[0], depth - 1) || has_extension(value->args[1], depth - 1));
}

static ir_instr *narrowed(ir_builder *b, ir_instr *value, int depth) {
  if (!depth || !wraps_alike(value)) return ir_convert(b, IR_NARROW, IR_I32, value);
  ir_instr *x = narrowed(b, value->args[0], depth - 1);
  return ir_binary(b, value->op, x, narrowed(b, value->args[1], depth - 1));
}

static void use_index(const ir_variant *variant, ir_builder *b, ir_instr *instr) {
  ir_access *access = &instr->access;
  uint32_t cell = ir_cell_size(access->cell);
  access->scale = (uint8_t)ir_offset_alignment(instr->args[0], cell);
  if (!b->module->unchecked) access->scale = (uint8_t)cell; // Its alignment has been checked.
  ir_instr *index = ir_divide_offset(b, instr->args[0], access->scale);

  uint64_t reach = (uint64_t)access->scale << 31;
  bool fits = ir_has_fixed_size(access->memory)
                  ? access->memory->size < reach
                  : variant->extra_bits < 4 && (UINT64_C(1) << (31 + variant->extra_bits)) <= reach;
  bool gains = cell < 8 || ir_is_per_item(access->memory) || has_extension(index, DEPTH);
  gains &= ir_optimises(b->module, IR_OPT_NARROWING) || ir_is_per_item(access->memory);
  instr->args[0] = fits && gains ? narrowed(b, index, DEPTH) : index;
}

static void split_lanes(const ir_variant *variant, ir_builder *b, ir_instr *instr) {
  ir_access single = ir_cell_access(instr->access.memory, instr->access.cell);
  single.is_volatile = instr->access.is_volatile;
  ir_instr *lanes[16] = {0};
  for (uint32_t k = 0; k < instr->access.lanes; k++) {
    ir_instr *offset = ir_binary_int(b, IR_ADD, instr->args[0], (int64_t)k * single.align);
    lanes[k] =
        instr->op == IR_LOAD ? ir_load(b, single, offset) : ir_store(b, single, offset, &instr->args[k + 1]);
    ir_builder ahead = ir_builder_before(b->module, b->function, lanes[k]);
    use_index(variant, &ahead, lanes[k]);
  }
  ir_replace_load(b, instr, lanes);
}

void ir_narrow_offsets(ir_program *program, ir_function *function) {
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (!ir_is_access(instr)) continue;
    ir_builder b = ir_builder_before(program->module, function, instr);
    if (instr->access.lanes > 1)
      split_lanes(&program->variant, &b, instr);
    else
      use_index(&program->variant, &b, instr);
  }
  ir_update_function(function);
}

// A memory whose cells all have one size is interleaved, so that lanes which use the same index are
// neighbours. Any other is laid out lane after lane.
void ir_spread_private_memory(ir_program *program, uint32_t lanes) {
  ir_module *module = program->module;
  arena *scratch = arena_scratch(module->pool);
  uint8_t *sizes =
      ARENA_ARRAY(scratch, uint8_t, module->memories.count + 1); // The cell sizes and scales met.
  for (size_t k = 0; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (ir_is_access(instr))
        sizes[instr->access.memory->id] |= instr->access.scale | ir_cell_size(instr->access.cell);
    }
  }
  for (size_t k = 0; k < module->memories.count; k++) {
    ir_memory *memory = module->memories.items[k];
    if (ir_is_per_item(memory)) memory->size = (memory->size + 7) / 8 * 8 * lanes;
  }
  for (size_t k = 0; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (!ir_is_access(instr) || !ir_is_per_item(instr->access.memory)) continue;
      ir_builder b = ir_builder_before(module, module->functions.items[k], instr);
      ir_instr *index = instr->args[0], *lane = ir_convert(&b, IR_NARROW, IR_I32, ir_ask(&b, IR_LANE, 0));
      if (sizes[instr->access.memory->id] == instr->access.scale)
        index = ir_binary_int(&b, IR_MUL, index, lanes);
      else
        lane = ir_binary_int(&b, IR_MUL, lane,
                             (int64_t)(instr->access.memory->size / lanes / instr->access.scale));
      instr->args[0] = ir_binary(&b, IR_ADD, index, lane);
    }
  }
  arena_free(scratch);
}
