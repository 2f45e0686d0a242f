// Turns a private memory into variables, when it is only loaded and stored, at constant offsets. So too a
// static that no function but the entry touches.
#include "ir/passes.h"

#include <string.h>

enum { LARGEST_PROMOTED = 2048 };

typedef struct {
  uint8_t size, within; // Of the cell that covers this byte, and the byte's place in it.
  ir_variable *variable;
} byte_use;

typedef struct {
  bool refused;
  byte_use *bytes;
} candidate;

static bool claim(arena *scratch, candidate *c, const ir_instr *instr) {
  if (instr->op != IR_LOAD && instr->op != IR_STORE) return false;
  const ir_access *access = &instr->access;
  // A view of a recursion's frames has only some of the accesses to them.
  if (access->memory->count_parameter >= 0 || access->memory->frames) return false;
  uint64_t offset = instr->args[0]->bits, size = access->memory->size;
  if (instr->args[0]->op != IR_CONST || size > LARGEST_PROMOTED || offset > size ||
      size - offset < ir_access_bytes(access) || offset % access->align)
    return false;

  if (!c->bytes) c->bytes = ARENA_ARRAY(scratch, byte_use, size);
  uint8_t cell = (uint8_t)ir_cell_size(access->cell);
  for (uint32_t k = 0; k < ir_access_bytes(access); k++) {
    byte_use *use = &c->bytes[offset + k];
    if (use->size && (use->size != cell || use->within != k % cell)) return false;
    *use = (byte_use){cell, (uint8_t)(k % cell), NULL};
  }
  return true;
}

static ir_instr *reinterpret(ir_builder *b, ir_instr *value, ir_type to) {
  if (value->type == to) return value;
  if (value->type == IR_PTR) return reinterpret(b, ir_convert(b, IR_PTR_TO_INT, IR_I64, value), to);
  if (to == IR_PTR) return ir_convert(b, IR_INT_TO_PTR, to, reinterpret(b, value, IR_I64));
  return ir_convert(b, IR_BITCAST, to, value);
}

static void give_first_value(const ir_builder *user, ir_variable *variable, const uint8_t *bytes,
                             size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, size);
  ir_builder b = ir_builder_before(user->module, user->function, user->function->body.first);
  ir_set(&b, variable, ir_const(&b, variable->type, bits));
}

static ir_variable *variable_for(ir_builder *b, const candidate *c, const ir_instr *access, uint32_t lane) {
  ir_cell cell = access->access.cell;
  const ir_memory *memory = access->access.memory;
  size_t offset = access->args[0]->bits + (size_t)lane * ir_cell_size(cell);
  byte_use *use = &c->bytes[offset];
  if (use->variable) return use->variable;
  use->variable = ir_new_variable(b->module, b->function, ir_cell_type(cell), memory->name);
  if (memory->data) give_first_value(b, use->variable, memory->data + offset, ir_cell_size(cell));
  return use->variable;
}

static ir_instr *read_lane(ir_builder *b, const candidate *c, const ir_instr *load, uint32_t lane) {
  ir_instr *value = reinterpret(b, ir_get(b, variable_for(b, c, load, lane)), load->type);
  ir_cell cell = load->access.cell;
  if (cell >= IR_CELL_I32) return value;
  int64_t spare = 32 - 8 * (int64_t)ir_cell_size(cell);
  if (cell == IR_CELL_U8 || cell == IR_CELL_U16) return ir_binary_int(b, IR_AND, value, UINT32_MAX >> spare);
  return ir_binary_int(b, IR_ASHR, ir_binary_int(b, IR_SHL, value, spare), spare);
}

static void rewrite_access(ir_builder *b, const candidate *c, ir_instr *instr) {
  if (instr->op == IR_LOAD) {
    ir_instr *lanes[16];
    for (uint32_t lane = 0; lane < instr->access.lanes; lane++) lanes[lane] = read_lane(b, c, instr, lane);
    ir_replace_load(b, instr, lanes);
    return;
  }
  for (uint32_t lane = 0; lane < instr->access.lanes; lane++) {
    ir_variable *variable = variable_for(b, c, instr, lane);
    ir_set(b, variable, reinterpret(b, instr->args[lane + 1], variable->type));
  }
  ir_remove(instr);
}

// `candidates` goes by memory.
static bool promote(ir_module *module, ir_function *function, ir_space space, arena *scratch,
                    candidate *candidates) {
  LIST(ir_instr *) uses = {0};
  IR_WALK (instr, function) {
    const ir_memory *memory = ir_memory_of(instr);
    if (!memory || memory->space != space) continue;
    candidate *c = &candidates[memory->id];
    c->refused = c->refused || !claim(scratch, c, instr);
    LIST_PUSH(scratch, uses, instr);
  }

  bool changed = false;
  for (size_t k = 0; k < uses.count; k++) {
    const candidate *c = &candidates[ir_memory_of(uses.items[k])->id];
    if (c->refused) continue;
    ir_builder b = ir_builder_before(module, function, uses.items[k]);
    rewrite_access(&b, c, uses.items[k]);
    changed = true;
  }
  if (changed) ir_update_function(function);
  return changed;
}

bool ir_promote_memories(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  candidate *candidates = ARENA_ARRAY(scratch, candidate, module->memories.count + 1);
  bool changed = promote(module, function, IR_PRIVATE, scratch, candidates);
  arena_free(scratch);
  return changed;
}

bool ir_promote_statics(ir_program *program) {
  ir_module *module = program->module;
  arena *scratch = arena_scratch(module->pool);
  candidate *candidates = ARENA_ARRAY(scratch, candidate, module->memories.count + 1);
  for (size_t k = 0; k < module->functions.count; k++) {
    if (module->functions.items[k] == program->kernel->entry) continue;
    IR_WALK (instr, module->functions.items[k]) {
      if (ir_memory_of(instr)) candidates[ir_memory_of(instr)->id].refused = true;
    }
  }
  bool changed = promote(module, program->kernel->entry, IR_STATIC, scratch, candidates);
  arena_free(scratch);
  return changed;
}
