// Unrolls loops with a short constant count. Beside saving the branches, this lets a private array that the
// loop indexes become variables.
#include "ir/copy.h"
#include "ir/limits.h"
#include "ir/passes.h"

#include <string.h>

// The most operations that a loop may become.
enum { PLAIN_BUDGET = 320, PRIVATE_ARRAY_BUDGET = 1600, ASKED_BUDGET = 16000, MOST_TURNS = 1024 };
enum { BUNDLE_BUDGET = 640 };
// Past so many instructions, a function's other loops stay loops.
enum { ROOMY_FUNCTION = 50000 };

typedef struct {
  bool known;
  uint64_t bits;
} maybe;

// Tables by instruction and by variable.
typedef struct {
  ir_module *module;
  ir_function *function;
  maybe *values, *variables;
  ir_instr **copies;
  size_t plain_budget;
} unroller;

static maybe value_on_entry(const ir_instr *loop, const ir_variable *variable) {
  const ir_instr *set = ir_set_before(loop, variable);
  return set ? (maybe){set->args[0]->op == IR_CONST, set->args[0]->bits} : (maybe){0};
}

static maybe value_of(const unroller *u, const ir_instr *instr) {
  return instr->op == IR_CONST ? (maybe){true, instr->bits} : u->values[instr->id];
}

static maybe compute(const unroller *u, const ir_instr *instr) {
  if (instr->op == IR_GET) return u->variables[instr->variable->id];
  if (instr->op < IR_ADD || instr->op > IR_SELECT) return (maybe){0};
  uint64_t operands[3] = {0};
  for (uint32_t k = 0; k < instr->count; k++) {
    maybe operand = value_of(u, instr->args[k]);
    if (!operand.known || ir_is_float(instr->args[k]->type)) return (maybe){0};
    operands[k] = operand.bits;
  }
  return (maybe){true, ir_evaluate(instr, operands)};
}

// Plays one turn on the integers that are known. Returns the branch that is sure to leave the loop, or NULL.
static ir_instr *play_turn(const unroller *u, const ir_instr *loop) {
  IR_EACH (instr, &loop->body) {
    u->values[instr->id] = compute(u, instr);
    if (instr->op == IR_SET) u->variables[instr->variable->id] = value_of(u, instr->args[0]);
    if (instr->op == IR_IF && !ir_falls_through(&instr->body)) {
      maybe condition = value_of(u, instr->args[0]);
      if (condition.known && condition.bits) return instr;
    }
    if (!ir_is_construct(instr)) continue;
    IR_WALK_INSIDE (inner, instr) {
      if (inner->op == IR_SET) u->variables[inner->variable->id].known = false;
    }
  }
  return NULL;
}

static size_t budget_for(const unroller *u, const ir_instr *loop) {
  if (loop->unroll)
    return loop->unroll == IR_UNROLL_FULLY ? ASKED_BUDGET : loop->unroll == 1 ? 0 : PLAIN_BUDGET;
  size_t budget = u->plain_budget;
  IR_WALK_INSIDE (instr, loop) {
    const ir_memory *memory = ir_memory_of(instr);
    if (memory && memory->space == IR_PRIVATE && ir_is_access(instr) && instr->args[0]->op != IR_CONST)
      budget = PRIVATE_ARRAY_BUDGET;
  }
  return budget;
}

static size_t weight_of(const ir_instr *loop) {
  size_t weight = ir_construct_size(loop) + 1;
  IR_WALK_INSIDE (instr, loop) weight += instr->op == IR_MATH ? 20 : instr->op == IR_LOOP ? 40 : 0;
  return weight;
}

// Turns the loop into a block that holds its turns, the last one up to `exit`.
static void spell_out(const unroller *u, ir_instr *loop, size_t turns, const ir_instr *exit) {
  ir_builder b = ir_builder_before(u->module, u->function, loop);
  ir_instr *block = u->copies[loop->id] = ir_statement(&b, IR_BLOCK);
  b = ir_builder_inside(&b, &block->body);
  ir_copier copier = {.instrs = u->copies};
  for (size_t turn = 0; turn <= turns; turn++)
    ir_copy_range(&b, &copier, loop->body.first, turn < turns ? NULL : exit);
  ir_copy_range(&b, &copier, exit->body.first, NULL);
  ir_remove(loop);
}

static bool unroll(const unroller *u, ir_instr *loop) {
  if (u->function->instr_count > ROOMY_FUNCTION || u->module->made > IR_MAX_MADE / 6) return false;
  size_t most = budget_for(u, loop) / weight_of(loop);
  IR_EACH (instr, &loop->body) {
    if (instr->op != IR_GET) continue;
    u->variables[instr->variable->id] =
        ir_is_float(instr->type) ? (maybe){0} : value_on_entry(loop, instr->variable);
  }
  for (size_t turns = 0; turns <= most && turns <= MOST_TURNS; turns++) {
    const ir_instr *exit = play_turn(u, loop);
    if (!exit) continue;
    spell_out(u, loop, turns, exit);
    return true;
  }
  IR_EACH (instr, &loop->body) u->values[instr->id].known = false;
  return false;
}

// Inner loops first. An outer one waits until they have been simplified, and its true size shows.
static bool unroll_body(const unroller *u, ir_body *body) {
  bool changed = false;
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    bool inner = unroll_body(u, &instr->body);
    inner |= unroll_body(u, &instr->otherwise);
    changed |= inner || (instr->op == IR_LOOP && unroll(u, instr));
  }
  return changed;
}

bool ir_unroll_loops(ir_module *module, ir_function *function, bool may_bundle) {
  arena *scratch = arena_scratch(module->pool);
  unroller u = {module,
                function,
                ARENA_ARRAY(scratch, maybe, function->instr_count),
                ARENA_ARRAY(scratch, maybe, function->variables.count),
                ARENA_ARRAY(scratch, ir_instr *, function->instr_count),
                may_bundle ? BUNDLE_BUDGET : PLAIN_BUDGET};
  bool changed = unroll_body(&u, &function->body);
  arena_free(scratch);
  return changed;
}
