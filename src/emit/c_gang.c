// How many items run at once. Several registers for each value hide the latency of long chains, until they no
// longer fit, or the source grows too slow to compile.
#include "emit/c_printer.h"
#include "ir/passes.h"

enum {
  MOST_REGISTERS_A_VALUE = 4,
  MOST_PRINTED = 1400,            // Operations, counting each register.
  MOST_PRIVATE_BYTES = 256 * 1024 // For one item in a gang.
};

// Lanes in step cannot wait for one another, which a loop around an exchange may be doing: it may be a lock.
static bool may_spin(const ir_function *function) {
  IR_WALK (instr, function) {
    if (instr->op != IR_EXCHANGE && instr->op != IR_COMPARE_EXCHANGE) continue;
    for (const ir_instr *outer = instr->parent->owner; outer; outer = outer->parent->owner)
      if (outer->op == IR_LOOP) return true;
  }
  return false;
}

// Sizes are in bytes for each lane.
typedef struct {
  uint64_t by_size[2]; // Varying operations on 4-byte and on 8-byte elements.
  uint64_t carried; // The most that varying variables hold around an innermost loop, plus 1; 0 with no loop.
} workload;

static uint64_t carried_by(const ir_function *function, const ir_uniformity *shapes, const ir_instr *loop) {
  IR_WALK_INSIDE (instr, loop) {
    if (instr->op == IR_LOOP) return 0;
  }
  uint64_t bytes = 1;
  BITSET_EACH (id, shapes->live.at_start[loop->id], shapes->live.words) {
    if (shapes->variables[id].varies) bytes += ir_type_size(function->variables.items[id]->type);
  }
  return bytes;
}

static void weigh(const ir_program *program, const ir_function *function, workload *work) {
  arena *scratch = arena_scratch(program->module->pool);
  bool is_entry = function == program->kernel->entry;
  ir_uniformity shapes =
      ir_find_uniformity(scratch, function, is_entry ? IR_ACROSS_GANG : IR_ACROSS_CALL, NULL);
  IR_WALK (instr, function) {
    if (shapes.values[instr->id].varies && instr->op > IR_PARAM && instr->op != IR_GET &&
        instr->type > IR_BOOL)
      work->by_size[ir_type_size(instr->type) == 8]++;
    uint64_t carried = instr->op == IR_LOOP ? carried_by(function, &shapes, instr) : 0;
    if (work->carried < carried) work->carried = carried;
  }
  arena_free(scratch);
}

static bool must_run_alone(const ir_program *program) {
  uint64_t bytes = 0;
  for (size_t k = 0; k < program->memories.count; k++) {
    const ir_memory *memory = program->memories.items[k];
    if (memory->space == IR_PRIVATE || memory->space == IR_STATIC) bytes += memory->size;
  }
  for (size_t k = 0; k < program->module->functions.count; k++)
    if (may_spin(program->module->functions.items[k])) return true;
  return bytes > MOST_PRIVATE_BYTES || (program->variant.group[0] && ir_group_items(&program->variant) == 1);
}

uint32_t c_choose_gang(const ir_program *program, uint32_t register_bytes, uint32_t *mask_size) {
  workload work = {0};
  for (size_t k = 0; k < program->module->functions.count; k++)
    weigh(program, program->module->functions.items[k], &work);
  *mask_size = work.by_size[1] > work.by_size[0] ? 8 : 4;
  if (must_run_alone(program)) return 1;

  uint64_t register_file = (register_bytes == 64 ? 32 : 16) * (uint64_t)register_bytes;
  uint32_t fewest = register_bytes / 4, gang = MOST_REGISTERS_A_VALUE * register_bytes / *mask_size;
  if (gang > 32 && !work.carried) gang = 32;
  for (; gang > fewest; gang /= 2) {
    uint64_t printed = (4 * work.by_size[0] + 8 * work.by_size[1]) * gang / register_bytes;
    if (printed <= MOST_PRINTED && 2 * work.carried * gang <= register_file &&
        program->variant.group[0] % gang == 0)
      break;
  }
  return gang;
}
