// What each kernel may do to its arguments, and what it needs of a launch. Each function gets a summary in
// terms of its own parameters, so a helper that serves an input and an output does not confuse the two.
#include "ir/calls.h"
#include "ir/limits.h"
#include "ir/lower.h"

#include <string.h>

enum { READS = 1, WRITES = 2, ACCUMULATES = 4, ESCAPES = 8, RETURNED = 16 };
enum {
  COOPERATES = 1,
  SEES_GROUPS = 2,
  DOUBLES = 4,
  ATOMICS64 = 8,
  PRINTS = 16,
  SEES_RANGE = 32,
  LOCAL = 64
};

typedef struct {
  const ir_module *module;
  // By function, then by origin: what may happen to pointers from there. An origin is a parameter or, after
  // the last one, any pointer that was loaded from memory or made from an integer.
  uint8_t **fates;
  uint8_t *needs;          // By function.
  bool *carries, *holding; // By instruction and by variable: may be a pointer from the origin at hand.
} analysis;

static size_t stray_origin(const ir_function *function) { return function->parameters.count; }

static uint8_t follow_call(analysis *a, const ir_instr *call, bool is_stray) {
  const uint8_t *fates = a->fates[call->callee->id];
  uint8_t fate = is_stray ? fates[stray_origin(call->callee)] : 0;
  for (uint32_t k = 0; k < call->count; k++)
    if (a->carries[call->args[k]->id]) fate |= fates[k];
  a->carries[call->id] = fate & RETURNED;
  return fate & ~RETURNED;
}

static uint8_t follow_access(const analysis *a, const ir_instr *instr, size_t origin) {
  uint8_t fate = 0;
  for (uint32_t k = 1; k < instr->count; k++)
    if (a->carries[instr->args[k]->id]) fate |= ESCAPES;
  const ir_memory *direct = instr->access.memory;
  if (direct ? direct->parameter != (int)origin : !a->carries[instr->args[0]->id]) return fate;
  if (instr->op == IR_ACCUMULATE) fate |= ACCUMULATES;
  return fate | (instr->op == IR_LOAD ? READS : instr->op == IR_STORE ? WRITES : READS | WRITES);
}

static bool comes_from(const analysis *a, const ir_instr *pointer, size_t origin, bool is_stray) {
  switch (pointer->op) {
  case IR_PARAM: return pointer->index == origin;
  case IR_ADDRESS: return pointer->memory->parameter == (int)origin && !is_stray;
  case IR_GET: return a->holding[pointer->variable->id];
  case IR_PTR_ADD: return a->carries[pointer->args[0]->id];
  case IR_SELECT: return a->carries[pointer->args[1]->id] || a->carries[pointer->args[2]->id];
  case IR_LOAD:
  case IR_INT_TO_PTR: return is_stray;
  default: return false;
  }
}

static uint8_t follow_origin(analysis *a, const ir_function *function, size_t origin) {
  bool is_stray = origin == stray_origin(function);
  uint8_t fate = 0;
  memset(a->holding, 0, function->variables.count);
  size_t visits = 0;
  for (bool changed = true; changed;) {
    ir_limit_revisits(a->module->pool, function, &visits);
    changed = false;
    IR_WALK (instr, function) {
      bool takes_it = instr->count && a->carries[instr->args[0]->id];
      a->carries[instr->id] = instr->type == IR_PTR && comes_from(a, instr, origin, is_stray);
      if (ir_is_access(instr)) fate |= follow_access(a, instr, origin);
      if (instr->op == IR_CALL) fate |= follow_call(a, instr, is_stray);
      if (instr->op == IR_PTR_TO_INT && takes_it) fate |= ESCAPES;
      if (instr->op == IR_RETURN && takes_it) fate |= RETURNED;
      if (instr->op == IR_SET && takes_it && !a->holding[instr->variable->id])
        changed = a->holding[instr->variable->id] = true;
    }
  }
  return fate;
}

static const ir_memory *local_memory_of(const ir_instr *instr) {
  const ir_memory *memory = ir_memory_of(instr);
  return memory && memory->space == IR_LOCAL ? memory : NULL;
}

static uint8_t needs_of(const analysis *a, const ir_instr *instr) {
  uint8_t needs = instr->type == IR_F64 ? DOUBLES : 0;
  if (instr->op == IR_CALL) needs |= a->needs[instr->callee->id];
  if (instr->op == IR_PRINT) needs |= PRINTS;
  if (instr->op == IR_BARRIER || instr->op == IR_COLLECTIVE) needs |= COOPERATES;
  if (local_memory_of(instr)) needs |= COOPERATES | LOCAL;
  if (instr->op >= IR_ATOMIC && instr->op <= IR_ACCUMULATE && ir_cell_size(instr->access.cell) == 8)
    needs |= ATOMICS64;
  if (instr->op == IR_QUERY) {
    ir_query what = instr->query.what;
    if (what == IR_LOCAL_ID || what == IR_GROUP_ID || what == IR_LOCAL_SIZE || what == IR_GROUP_COUNT)
      needs |= SEES_GROUPS;
    if (what == IR_GLOBAL_SIZE || what == IR_GLOBAL_OFFSET || what == IR_GROUP_ID || what == IR_GROUP_COUNT)
      needs |= SEES_RANGE;
  }
  return needs;
}

// Returns whether the summary grew.
static bool summarise(analysis *a, const ir_function *function) {
  uint8_t needs = 0;
  IR_WALK (instr, function) needs |= needs_of(a, instr);
  bool grew = needs != a->needs[function->id];
  a->needs[function->id] = needs;

  for (size_t origin = 0; origin <= stray_origin(function); origin++) {
    ir_type type = origin < stray_origin(function) ? function->parameters.items[origin] : IR_PTR;
    if (type != IR_PTR && type != IR_VOID) continue;
    uint8_t fate = follow_origin(a, function, origin);
    grew |= fate != a->fates[function->id][origin];
    a->fates[function->id][origin] = fate;
  }
  return grew;
}

// Of the function at `first` in the order, with any others of its recursion. Gives the place after them.
static size_t summarise_cycle(analysis *a, const ir_call_order *order, size_t first) {
  ir_function *const *functions = order->functions.items;
  uint32_t cycle = order->cycle[functions[first]->id];
  size_t end = first + 1, visits = 0;
  while (cycle && end < order->functions.count && order->cycle[functions[end]->id] == cycle) end++;
  for (bool again = true; again;) {
    again = false;
    for (size_t k = first; k < end; k++) {
      ir_limit_revisits(a->module->pool, functions[k], &visits);
      again |= summarise(a, functions[k]) && cycle;
    }
  }
  return end;
}

static uint64_t declared_local_bytes(arena *scratch, const ir_module *module, const ir_kernel *kernel) {
  ir_call_order order = ir_order_calls(scratch, module, kernel->entry);
  bool *counted = ARENA_ARRAY(scratch, bool, module->memories.count + 1);
  uint64_t bytes = 0;
  for (size_t k = 0; k < order.functions.count; k++) {
    IR_WALK (instr, order.functions.items[k]) {
      const ir_memory *memory = local_memory_of(instr);
      if (!memory || counted[memory->id]) continue;
      counted[memory->id] = true;
      bytes += memory->size;
    }
  }
  arena_free(scratch);
  return bytes;
}

static void describe_kernel(const analysis *a, ir_kernel *kernel) {
  const uint8_t *fates = a->fates[kernel->entry->id];
  uint8_t needs = a->needs[kernel->entry->id], stray = fates[stray_origin(kernel->entry)];
  kernel->cooperates = needs & COOPERATES;
  kernel->sees_groups = needs & (SEES_GROUPS | COOPERATES);
  kernel->sees_range = needs & SEES_RANGE;
  kernel->uses_doubles = needs & DOUBLES;
  kernel->uses_atomics64 = needs & ATOMICS64;
  kernel->prints = needs & PRINTS;

  for (size_t k = 0; k < kernel->parameters.count; k++) {
    ir_parameter *parameter = &kernel->parameters.items[k];
    if (!parameter->memory) continue;
    // Once a pointer is in memory it could be any other that is, so there `const` is taken at its word.
    uint8_t fate = fates[k];
    if (fate & ESCAPES) fate |= parameter->is_const ? stray & READS : stray;
    parameter->reads = fate & READS;
    parameter->writes = (fate & WRITES) && parameter->kind != IR_PARAMETER_BYTES;
    parameter->accumulates = fate & ACCUMULATES;
    parameter->memory->read_only = !parameter->writes;
  }
}

void ir_analyse_kernels(ir_module *module) {
  arena *scratch = arena_scratch(module->pool);
  analysis a = {.module = module};
  a.fates = ARENA_ARRAY(scratch, uint8_t *, module->functions.count);
  a.needs = ARENA_ARRAY(scratch, uint8_t, module->functions.count);
  size_t most = 0;
  for (size_t k = 0; k < module->functions.count; k++) {
    const ir_function *function = module->functions.items[k];
    a.fates[k] = ARENA_ARRAY(scratch, uint8_t, stray_origin(function) + 1);
    if (most < function->instr_count) most = function->instr_count;
    if (most < function->variables.count) most = function->variables.count;
  }
  a.carries = ARENA_ARRAY(scratch, bool, most);
  a.holding = ARENA_ARRAY(scratch, bool, most);

  ir_call_order order = ir_order_calls(scratch, module, NULL);
  for (size_t first = 0; first < order.functions.count;) first = summarise_cycle(&a, &order, first);
  for (size_t k = 0; k < module->kernels.count; k++) {
    ir_kernel *kernel = module->kernels.items[k];
    describe_kernel(&a, kernel);
    bool has_local = a.needs[kernel->entry->id] & LOCAL;
    kernel->local_bytes = has_local ? declared_local_bytes(arena_scratch(scratch), module, kernel) : 0;
  }
  arena_free(scratch);
}
