// A counter that is read after a loop which items leave at different times differs between them. But those
// still in the loop agree on it, so there they read a twin, which stays uniform or linear.
#include "ir/passes.h"
#include "ir/uniformity.h"

enum { LOOK_BACK = 400, LOOK_INSIDE = 4000 };

static bool is_use(const ir_instr *instr, ir_op get_or_set, const ir_variable *variable) {
  return instr->op == get_or_set && instr->variable == variable;
}

static size_t count_sets(const ir_instr *construct, const ir_variable *variable) {
  size_t count = 0;
  IR_WALK_INSIDE (instr, construct) count += is_use(instr, IR_SET, variable);
  return count;
}

ir_instr *ir_set_before(const ir_instr *loop, const ir_variable *variable) {
  const ir_instr *place = loop;
  for (int steps = 0, inner_steps = 0; steps < LOOK_BACK; steps++) {
    ir_instr *instr = place->previous;
    place = instr ? instr : place->parent->owner;
    if (!instr && (!place || place->op == IR_LOOP)) break;
    if (instr && is_use(instr, IR_SET, variable)) return instr;
    if (!instr || !ir_is_construct(instr)) continue;
    IR_WALK_INSIDE (inner, instr) {
      if (is_use(inner, IR_SET, variable) || ++inner_steps > LOOK_INSIDE) return NULL;
    }
  }
  return NULL;
}

// Whether the loop does more with the counter than advance it.
static bool is_consulted(const ir_instr *loop, const ir_instr *advance) {
  IR_WALK_INSIDE (instr, loop) {
    for (uint32_t k = 0; k < instr->count && instr != advance->args[0]; k++) {
      const ir_instr *operand = instr->args[k];
      if (is_use(operand, IR_GET, advance->variable) || (operand == advance->args[0] && instr != advance))
        return true;
    }
  }
  return false;
}

static bool is_shared_counter(const ir_uniformity *shapes, const ir_instr *loop, const ir_instr *set) {
  const ir_instr *sum = set->args[0];
  return shapes->spares[set->id] && (sum->op == IR_ADD || sum->op == IR_SUB) &&
         is_use(sum->args[0], IR_GET, set->variable) && ir_within(sum->args[0], loop) &&
         ir_is_uniform(shapes->values[sum->args[1]->id]) && count_sets(loop, set->variable) == 1 &&
         is_consulted(loop, set);
}

static void add_twin(ir_module *module, ir_function *function, ir_instr *loop, ir_instr *start,
                     ir_instr *advance) {
  const ir_variable *counter = advance->variable;
  ir_variable *twin = ir_new_variable(module, function, counter->type, counter->name);
  IR_WALK_INSIDE (instr, loop) {
    if (is_use(instr, IR_GET, counter)) instr->variable = twin;
  }
  ir_builder b = ir_builder_before(module, function, loop);
  ir_set(&b, twin, start->args[0]);
  b = ir_builder_before(module, function, advance);
  ir_set(&b, twin, advance->args[0]);
}

void ir_twin_counters(ir_program *program, ir_function *function) {
  ir_module *module = program->module;
  arena *scratch = arena_scratch(module->pool);
  ir_across across = function == program->kernel->entry ? IR_ACROSS_GANG : IR_ACROSS_CALL;
  ir_uniformity shapes = ir_find_uniformity(scratch, function, across, NULL);
  uint32_t analysed = function->instr_count;
  IR_WALK (loop, function) {
    if (loop->op != IR_LOOP) continue;
    IR_EACH (set, &loop->body) {
      if (set->op != IR_SET || set->id >= analysed || !is_shared_counter(&shapes, loop, set)) continue;
      ir_instr *start = ir_set_before(loop, set->variable);
      if (start && !shapes.values[start->args[0]->id].varies) add_twin(module, function, loop, start, set);
    }
  }
  arena_free(scratch);
}
