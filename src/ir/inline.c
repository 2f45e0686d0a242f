// Inlining. A function that handles pointers or belongs to its group always goes into its caller, so that
// every access can be tied to a memory. One on numbers alone stays a call if it is large and used often.
#include "ir/calls.h"
#include "ir/copy.h"
#include "ir/limits.h"
#include "ir/passes.h"

enum {
  ALWAYS_SMALL = 24,
  LARGE = 300,
  GROWTH_BUDGET = 400, // Operations that the copies of one function may add.
  ROOMY_CALLER = 1500  // Compilers take more than linear time over a function.
};

typedef struct {
  size_t calls, size;
  bool must_inline;
} callee_facts;

static bool needs_its_caller(const ir_function *function) {
  for (size_t k = 0; k < function->parameters.count; k++)
    if (function->parameters.items[k] == IR_PTR) return true;
  IR_WALK (instr, function) {
    const ir_memory *memory = ir_memory_of(instr);
    if (memory && (memory->space == IR_LOCAL || memory->parameter >= 0)) return true;
    if (instr->op == IR_QUERY || instr->op == IR_BARRIER || instr->op == IR_COLLECTIVE) return true;
    if (instr->op == IR_INT_TO_PTR || (instr->op == IR_LOAD && instr->type == IR_PTR)) return true;
    if (instr->op == IR_CONST && instr->type == IR_PTR && instr->bits) return true;
  }
  return function->result == IR_PTR;
}

// The callee has a single exit: it returns only at its end.
static void inline_call(ir_module *module, ir_function *caller, ir_instr *call) {
  arena *scratch = arena_scratch(module->pool);
  const ir_function *callee = call->callee;
  ir_update_operands(call);
  ir_copier copier = {.instrs = ARENA_ARRAY(scratch, ir_instr *, callee->instr_count),
                      .variables = ir_copy_variables(module, caller, callee),
                      .arguments = call->args};
  IR_WALK (instr, callee) {
    const ir_memory *memory = ir_memory_of(instr);
    if (!memory || memory->space != IR_PRIVATE) continue;
    if (!copier.memories) copier.memories = ARENA_ARRAY(scratch, ir_memory *, module->memories.count + 1);
    if (copier.memories[memory->id]) continue;
    copier.memories[memory->id] = ir_copy_memory(module, memory);
    copier.memories[memory->id]->owner = caller;
  }

  ir_builder b = ir_builder_before(module, caller, call);
  const ir_instr *last = callee->body.last, *exit = last && last->op == IR_RETURN ? last : NULL;
  ir_copy_range(&b, &copier, callee->body.first, exit);
  ir_replace(call, exit ? copier.instrs[exit->args[0]->id] : NULL);
  arena_free(scratch);
}

// Gives the instructions of the callees that must go into the caller.
static size_t forced_growth(const ir_function *caller, const callee_facts *facts) {
  size_t growth = 0;
  IR_WALK (instr, caller) {
    if (instr->op == IR_CALL && facts[instr->callee->id].must_inline) growth += instr->callee->instr_count;
  }
  return growth;
}

// `copied` counts instructions, over all the callers.
static void inline_into(ir_module *module, ir_function *caller, const callee_facts *facts, size_t *copied) {
  size_t forced = forced_growth(caller, facts);
  if (forced)
    ir_limit_operations(module->pool, caller, caller->instr_count + forced,
                        "when the helpers that take pointers are expanded in it");
  if (*copied + forced > IR_MAX_INLINED)
    ir_refuse_size(module->pool, caller, IR_MAX_INLINED, "operations copied from helpers into their callers");

  size_t size = ir_function_size(caller);
  // A long chain of small callers would copy its end again and again.
  size_t largest = needs_its_caller(caller) ? ROOMY_CALLER : LARGE + 4 * size;
  for (ir_instr *instr = caller->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_CALL) continue;
    const callee_facts *callee = &facts[instr->callee->id];
    bool is_worth_it = callee->size * (callee->calls - 1) <= GROWTH_BUDGET &&
                       size + callee->size <= ROOMY_CALLER && callee->size <= largest;
    bool has_room = caller->instr_count < IR_MAX_OPERATIONS / 2 && *copied < IR_MAX_INLINED / 2;
    if (!callee->must_inline && !(has_room && (callee->size <= ALWAYS_SMALL || is_worth_it))) continue;
    *copied += instr->callee->instr_count;
    size += callee->size;
    inline_call(module, caller, instr);
  }
  ir_update_function(caller);
  ir_limit_depth(module->pool, caller);
}

void ir_inline_calls(ir_program *program) {
  ir_module *module = program->module;
  ir_call_order order = ir_order_calls(module->pool, module, program->kernel->entry);
  callee_facts *facts = ARENA_ARRAY(module->pool, callee_facts, module->functions.count);
  for (size_t k = 0; k < order.functions.count; k++) {
    IR_WALK (instr, order.functions.items[k]) {
      if (instr->op == IR_CALL) facts[instr->callee->id].calls++;
    }
  }
  for (size_t k = 0, copied = 0; k < order.functions.count; k++) {
    ir_function *function = order.functions.items[k];
    inline_into(module, function, facts, &copied);
    ir_optimise(program, function);
    facts[function->id].size = ir_function_size(function);
    facts[function->id].must_inline = needs_its_caller(function);
  }
}
