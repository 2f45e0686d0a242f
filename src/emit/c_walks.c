// Kernels that do little but walk along a run of memory of the item's own, such as a row of a sparse matrix.
// A gang would gather each element, and wait for its longest run. An item alone reads plain neighbours.
#include "emit/c_printer.h"
#include "ir/passes.h"

enum {
  MOST_OPERATIONS_A_GATHER = 5, // In the loop. With more arithmetic, a gang wins its losses back.
  MOST_OTHER_OPERATIONS = 80,
  LONGEST_STEP = 4,
  DEEPEST_INDEX = 6
};

static bool takes_short_steps(const ir_instr *loop, const ir_variable *counter) {
  IR_EACH (set, &loop->body) {
    if (set->op != IR_SET || set->variable != counter) continue;
    const ir_instr *sum = set->args[0];
    return sum->op == IR_ADD && sum->args[0]->op == IR_GET && sum->args[0]->variable == counter &&
           sum->args[1]->op == IR_CONST && sum->args[1]->bits <= LONGEST_STEP;
  }
  return false;
}

static bool advances(const ir_instr *loop, const ir_instr *index, int depth) {
  if (!depth || !ir_within(index, loop)) return false;
  if (index->op == IR_GET) return takes_short_steps(loop, index->variable);
  if (index->op == IR_ADD && advances(loop, index->args[1], depth - 1)) return true;
  bool follows =
      index->op == IR_ADD || index->op == IR_SEXT || index->op == IR_ZEXT || index->op == IR_NARROW;
  return follows && advances(loop, index->args[0], depth - 1);
}

// What a gang does for many lanes at once. Comparisons are left out, so that checks do not sway the choice.
static bool is_vector_work(const ir_uniformity *shapes, const ir_instr *instr) {
  return ir_is_pure(instr) && instr->type != IR_BOOL && shapes->values[instr->id].varies;
}

// The operations of a loop that is a walk; or -1.
static int walk_size(const ir_uniformity *shapes, const ir_instr *loop) {
  int gathers = 0, operations = 0;
  bool walks = false;
  IR_WALK_INSIDE (instr, loop) {
    if (instr->op == IR_LOOP) return -1;
    operations += is_vector_work(shapes, instr);
    if (instr->op != IR_LOAD || instr->access.memory->space != IR_GLOBAL) continue;
    if (!shapes->values[instr->args[0]->id].varies) continue;
    gathers++;
    walks |= advances(loop, instr->args[0], DEEPEST_INDEX);
  }
  return walks && shapes->parks[loop->id] && operations <= MOST_OPERATIONS_A_GATHER * gathers ? operations
                                                                                              : -1;
}

// Sums, atomics and estimates may round differently in a gang, so their kernels keep it.
static bool only_walks(const ir_function *entry, const ir_uniformity *shapes) {
  int others = 0;
  bool walks = false;
  IR_WALK (instr, entry) {
    if (instr->op == IR_CALL || instr->op == IR_MATH || (ir_is_access(instr) && instr->op >= IR_ATOMIC))
      return false;
    others += is_vector_work(shapes, instr);
    if (instr->op != IR_LOOP) continue;
    int size = walk_size(shapes, instr);
    if (size < 0) return false;
    others -= size;
    walks = true;
  }
  return walks && others <= MOST_OTHER_OPERATIONS;
}

bool c_walks_alone(const ir_program *program) {
  const ir_kernel *kernel = program->kernel;
  if (kernel->cooperates || kernel->is_chunked || !ir_optimises(program->module, IR_OPT_LONE_WALKS))
    return false;
  arena *scratch = arena_scratch(program->module->pool);
  ir_uniformity shapes = ir_find_uniformity(scratch, kernel->entry, IR_ACROSS_GANG, NULL);
  bool walks = only_walks(kernel->entry, &shapes);
  arena_free(scratch);
  return walks;
}
