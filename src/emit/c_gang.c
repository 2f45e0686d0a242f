// How many items run at once. Several registers for each value hide the latency of long chains, until they no
// longer fit, or the source grows too slow to compile.
#include "emit/c_printer.h"
#include "ir/optimisations.h"
#include "ir/passes.h"

enum {
  MOST_REGISTERS_A_VALUE = 4,
  LONG_TURN_BYTES = 256, // Of the floats that one turn of a loop computes for a lane.
  WORK_PER_SPILL = 3,
  MOST_PRINTED = 1400,            // Operations, counting each register.
  MOST_PRIVATE_BYTES = 256 * 1024 // For one item in a gang.
};

// Whether it may show what another item has just written. A counter that it advances only hands out work.
static bool polls(const ir_instr *instr) {
  if (instr->op == IR_LOAD) return instr->access.is_volatile;
  if (instr->op != IR_ATOMIC) return false;
  return instr->access.combine != IR_ADD || instr->args[1]->op != IR_CONST || !instr->args[1]->bits;
}

// The tables, by id, hold the last loop in which a value or variable was found to come from a poll.
static bool ends_by_poll(const ir_instr *loop, const ir_instr **values, const ir_instr **variables) {
  for (bool grew = true; grew;) {
    grew = false;
    IR_WALK_INSIDE (instr, loop) {
      bool is_polled = polls(instr) || (instr->op == IR_GET && variables[instr->variable->id] == loop);
      for (uint32_t k = 0; k < instr->count; k++) is_polled |= values[instr->args[k]->id] == loop;
      if (is_polled) values[instr->id] = loop;
      if (is_polled && instr->op == IR_SET && variables[instr->variable->id] != loop) {
        variables[instr->variable->id] = loop;
        grew = true;
      }
      if (instr->op != IR_BREAK || !ir_within(loop, instr->target)) continue;
      for (const ir_instr *outer = instr->parent->owner; outer != loop; outer = outer->parent->owner)
        if (values[outer->id] == loop) return true;
    }
  }
  return false;
}

// Lanes in step cannot wait for one another, as they do in a loop that takes a lock or awaits its turn.
static bool may_spin(arena *pool, const ir_function *function) {
  const ir_instr **values = ARENA_ARRAY(pool, const ir_instr *, function->instr_count);
  const ir_instr **variables = ARENA_ARRAY(pool, const ir_instr *, function->variables.count);
  IR_WALK (loop, function) {
    if (loop->op != IR_LOOP) continue;
    bool has_barrier = false;
    IR_WALK_INSIDE (instr, loop) {
      if (instr->op == IR_EXCHANGE || instr->op == IR_COMPARE_EXCHANGE) return true;
      has_barrier |= instr->op == IR_BARRIER;
    }
    if (!has_barrier && ends_by_poll(loop, values, variables)) return true;
  }
  return false;
}

// Sizes are in bytes for each lane.
typedef struct {
  uint64_t by_size[2]; // Varying operations on 4-byte and on 8-byte elements.
  uint64_t carried; // The most that varying variables hold around an innermost loop, plus 1; 0 with no loop.
  bool loops_gain_by_width;
  bool may_spill;
} workload;

static bool is_varying_work(const ir_uniformity *shapes, const ir_instr *instr) {
  return shapes->values[instr->id].varies && instr->op > IR_PARAM && instr->op != IR_GET &&
         instr->type > IR_BOOL;
}

static uint64_t carried_by(const ir_function *function, const ir_uniformity *shapes, const ir_instr *loop,
                           bool may_spill) {
  uint64_t bytes = 1, computed = 0;
  IR_WALK_INSIDE (instr, loop) {
    if (instr->op == IR_LOOP) return 0;
    if (ir_is_float(instr->type) && is_varying_work(shapes, instr)) computed += ir_type_size(instr->type);
  }
  IR_EACH_LIVE (id, shapes->live.at_start[loop->id]) {
    if (shapes->variables[id].varies) bytes += ir_type_size(function->variables.items[id]->type);
  }
  // In a long turn, going to memory for what is carried costs less than waiting for chains. But where lanes
  // leave one by one, a wider gang idles more.
  bool affords_spills = may_spill && computed >= LONG_TURN_BYTES && computed >= WORK_PER_SPILL * bytes &&
                        !shapes->parks[loop->id];
  return affords_spills ? 1 : bytes;
}

// An operation whose result is ready in a cycle or two.
static bool is_quick(const ir_instr *instr) {
  if (instr->op == IR_MUL)
    return instr->args[1]->op == IR_CONST && __builtin_popcountll(instr->args[1]->bits) <= 2;
  if (ir_is_float(instr->type) || (instr->op >= IR_SDIV && instr->op <= IR_UREM)) return false;
  return !ir_is_access(instr) && instr->op != IR_CALL;
}

// Otherwise more registers hide nothing, and only make more items wait for the last to leave.
static bool gains_by_width(const ir_uniformity *shapes, const ir_instr *loop) {
  IR_WALK_INSIDE (instr, loop) {
    if (!is_quick(instr)) return true;
  }
  return !shapes->parks[loop->id];
}

static void weigh(const ir_program *program, const ir_function *function, workload *work) {
  arena *scratch = arena_scratch(program->module->pool);
  bool is_entry = function == program->kernel->entry;
  ir_uniformity shapes =
      ir_find_uniformity(scratch, function, is_entry ? IR_ACROSS_GANG : IR_ACROSS_CALL, NULL);
  IR_WALK (instr, function) {
    if (is_varying_work(&shapes, instr)) work->by_size[ir_type_size(instr->type) == 8]++;
    uint64_t carried = instr->op == IR_LOOP ? carried_by(function, &shapes, instr, work->may_spill) : 0;
    work->loops_gain_by_width |= carried && gains_by_width(&shapes, instr);
    if (work->carried < carried) work->carried = carried;
  }
  arena_free(scratch);
}

static bool must_run_alone(const ir_program *program) {
  uint64_t bytes = 0;
  for (size_t k = 0; k < program->memories.count; k++) {
    const ir_memory *memory = program->memories.items[k];
    if (ir_is_per_item(memory)) bytes += memory->size;
  }
  for (size_t k = 0; k < program->module->functions.count; k++)
    if (may_spin(program->module->pool, program->module->functions.items[k])) return true;
  return bytes > MOST_PRIVATE_BYTES || (program->variant.group[0] && ir_group_items(&program->variant) == 1);
}

uint32_t c_choose_gang(const ir_program *program, uint32_t register_bytes, uint32_t *mask_size) {
  // With AVX-512 the gain is too small for the longer compile.
  workload work = {.may_spill = register_bytes < 64};
  for (size_t k = 0; k < program->module->functions.count; k++)
    weigh(program, program->module->functions.items[k], &work);
  *mask_size = work.by_size[1] > work.by_size[0] ? 8 : 4;
  if (must_run_alone(program) || c_walks_alone(program)) return 1;

  uint64_t register_file = (register_bytes == 64 ? 32 : 16) * (uint64_t)register_bytes;
  uint32_t fewest = register_bytes / 4, gang = MOST_REGISTERS_A_VALUE * register_bytes / *mask_size;
  if (gang > 32 && !work.carried) gang = 32;
  if (work.carried && !work.loops_gain_by_width && ir_optimises(program->module, IR_OPT_NARROW_GANGS))
    gang /= 2;
  for (; gang > fewest; gang /= 2) {
    uint64_t printed = (4 * work.by_size[0] + 8 * work.by_size[1]) * gang / register_bytes;
    if (ir_optimises(program->module, IR_OPT_WIDE_GANGS) && printed <= MOST_PRINTED &&
        2 * work.carried * gang <= register_file && program->variant.group[0] % gang == 0)
      break;
  }
  return gang;
}
