// Turns recursion into a loop over a stack of the item's own. So it runs on SIMD lanes and on every device,
// and running away is a fault like any other.
//
// Each function of a cycle that is called from outside it gets a machine: one function that holds the code of
// the whole cycle, in which a call saves the live variables and jumps.
#include "ir/calls.h"
#include "ir/copy.h"
#include "ir/limits.h"
#include "ir/liveness.h"
#include "ir/passes.h"

enum { DEEPEST = 1000, SHALLOWEST = 4 };
// The deepest array of a view still lies within reach of a stored pointer.
enum { VIEW_SHIFT = IR_POINTER_SHIFT - 11 };

typedef struct {
  ir_function **members;
  size_t count;
  ir_memory *stacks[2]; // For values of up to 4 bytes, and of 8.
  uint64_t frame_bytes[2];
  int64_t deepest;
} cycle;

// A member of the cycle, as it stands in one machine.
typedef struct {
  ir_instr *start, *finish;
  ir_variable **arguments, *result;
} routine;

typedef struct {
  ir_module *module;
  uint64_t stack_bytes;
  const uint32_t *cycle_number; // These tables go by function id.
  cycle **cycles;
  ir_liveness *live;
  ir_function **machines;
  routine *routines;
  size_t original_count, built;
} remover;

static bool is_recursive_call(const remover *r, const ir_function *caller, const ir_instr *instr) {
  return instr->op == IR_CALL && instr->callee->id < r->original_count &&
         r->cycle_number[instr->callee->id] == r->cycle_number[caller->id];
}

// Afterwards only variables are alive across a recursive call, and an empty block follows each, to ask which.
static void isolate_calls(remover *r, ir_function *function) {
  bool *cuts = ARENA_ARRAY(arena_scratch(r->module->pool), bool, function->instr_count);
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op == IR_PARAM && instr != function->body.first) {
      ir_builder top = ir_builder_before(r->module, function, function->body.first);
      ir_move(&top, instr);
    }
    if (!is_recursive_call(r, function, instr)) continue;
    for (const ir_instr *outer = instr; outer; outer = outer->parent->owner)
      cuts[outer->id] |= outer == instr || outer->op == IR_LOOP;
  }
  ir_repair_scopes(r->module, function, cuts);
  IR_WALK (instr, function) {
    ir_builder after = ir_builder_after(r->module, function, instr);
    if (is_recursive_call(r, function, instr)) ir_statement(&after, IR_BLOCK);
  }
  r->live[function->id] = ir_find_liveness(r->module->pool, function);
}

static int stack_for(ir_type type) { return ir_type_size(type) == 8; }

static void measure_frames(const remover *r, cycle *c, const ir_function *function) {
  const ir_liveness *live = &r->live[function->id];
  IR_WALK (call, function) {
    if (!is_recursive_call(r, function, call)) continue;
    uint64_t bytes[2] = {4, 0}; // First, which call it was.
    IR_EACH_LIVE (id, live->after[call->next->id]) {
      int stack = stack_for(function->variables.items[id]->type);
      bytes[stack] += 4 << stack;
    }
    for (int stack = 0; stack < 2; stack++)
      if (c->frame_bytes[stack] < bytes[stack]) c->frame_bytes[stack] = bytes[stack];
  }
}

static uint64_t frame_size(const ir_memory *array) { return (array->size + 15) / 16 * 16; }

static ir_memory *new_stack(ir_module *module, const char *name, uint64_t size, source_position at) {
  ir_memory *memory = ir_new_memory(module, IR_STATIC, name, size, at);
  memory->starts_unset = true;
  return memory;
}

static void prepare_cycle(remover *r, ir_program *program, cycle *c) {
  uint64_t array_bytes = 0;
  for (size_t k = 0; k < c->count; k++) {
    ir_function *member = c->members[k];
    ir_optimise(program, member);
    isolate_calls(r, member);
    measure_frames(r, c, member);
    r->cycles[member->id] = c;

    bool *counted = ARENA_ARRAY(r->module->pool, bool, r->module->memories.count + 1);
    IR_WALK (instr, member) {
      const ir_memory *memory = ir_memory_of(instr);
      if (!memory || memory->space != IR_PRIVATE || counted[memory->id]) continue;
      counted[memory->id] = true;
      array_bytes += frame_size(memory);
    }
  }
  uint64_t fits = r->stack_bytes / (c->frame_bytes[0] + c->frame_bytes[1] + array_bytes + 1);
  c->deepest = fits > DEEPEST ? DEEPEST : fits < SHALLOWEST ? SHALLOWEST : (int64_t)fits;
  for (int stack = 0; stack < 2; stack++) {
    c->stacks[stack] =
        new_stack(r->module, "stack", c->frame_bytes[stack] * (uint64_t)c->deepest, c->members[0]->at);
    c->stacks[stack]->keeps_types = true;
  }
}

typedef struct {
  remover *r;
  const cycle *c;
  ir_variable *depth;
  int64_t calls;
} machine;

static ir_instr *at_depth(const machine *m, ir_builder *b, uint64_t frame_bytes) {
  return ir_binary_int(b, IR_MUL, ir_convert(b, IR_SEXT, IR_I64, ir_get(b, m->depth)), (int64_t)frame_bytes);
}

// Saves `value` in the next place of the frame or, if it is NULL, gives what was saved there.
static ir_instr *use_frame(const machine *m, ir_builder *b, uint64_t *used, ir_type type, ir_instr *value) {
  int stack = stack_for(type);
  ir_instr *offset = ir_binary_int(b, IR_ADD, at_depth(m, b, m->c->frame_bytes[stack]), (int64_t)used[stack]);
  used[stack] += 4 << stack;
  ir_access access = ir_cell_access(m->c->stacks[stack], ir_type_cell(type == IR_BOOL ? IR_I32 : type));
  if (!value)
    return type == IR_BOOL ? ir_binary_int(b, IR_NE, ir_load(b, access, offset), 0)
                           : ir_load(b, access, offset);
  if (type == IR_BOOL) value = ir_convert(b, IR_ZEXT, IR_I32, value);
  return ir_store(b, access, offset, &value);
}

static void move_depth(const machine *m, ir_builder *b, int64_t by) {
  ir_set(b, m->depth, ir_binary_int(b, IR_ADD, ir_get(b, m->depth), by));
}

static void jump_for_call(machine *m, ir_builder *b, ir_instr *call, const ir_live_set *live,
                          ir_variable *const *variables) {
  const routine *callee = &m->r->routines[call->callee->id];
  ir_instr *depth = ir_get(b, m->depth);
  ir_check(b, ir_binary_int(b, IR_ULT, depth, m->c->deepest), depth, (ir_site){.kind = IR_FAULT_RECURSION});
  uint64_t saved[2] = {0}, restored[2] = {4, 0};
  use_frame(m, b, saved, IR_I32, ir_int(b, IR_I32, ++m->calls));
  IR_EACH_LIVE (id, live) use_frame(m, b, saved, variables[id]->type, ir_get(b, variables[id]));
  for (uint32_t k = 0; k < call->count; k++) ir_set(b, callee->arguments[k], call->args[k]);
  move_depth(m, b, 1);
  ir_jump(b, IR_GOTO, callee->start);

  ir_instr *resume = ir_statement(b, IR_LABEL);
  IR_EACH_LIVE (id, live) ir_set(b, variables[id], use_frame(m, b, restored, variables[id]->type, NULL));
  ir_instr *result = callee->result ? ir_get(b, callee->result) : NULL;
  ir_replace(call, result);

  // The callee's `finish` reads which call it was.
  ir_builder dispatch = ir_builder_after(b->module, b->function, callee->finish);
  ir_instr *is_this_call = ir_binary_int(&dispatch, IR_EQ, callee->finish, m->calls);
  dispatch = ir_builder_inside(&dispatch, &ir_if(&dispatch, is_this_call)->body);
  ir_jump(&dispatch, IR_GOTO, resume);
}

static void enter_frame(ir_builder *b, ir_instr *access, ir_memory *view, ir_instr *depth) {
  if (!b->module->unchecked) ir_check_access(b, access);
  access->access.memory = view->frames;
  access->args[0] =
      ir_binary(b, IR_ADD, access->args[0], ir_binary_int(b, IR_MUL, depth, (int64_t)frame_size(view)));
}

// A private array becomes a row of them, one for each depth. Pointers go to a view of the row in which the
// arrays lie far apart, so that an overrun does not pass for an access to the next.
static void use_row(const machine *m, ir_builder *b, ir_instr *instr, ir_memory **views) {
  ir_memory *array = ir_memory_of(instr), *view = views[array->id];
  if (!view) {
    view = views[array->id] = new_stack(b->module, array->name, array->size, array->at);
    view->frames =
        new_stack(b->module, array->name, frame_size(array) * (uint64_t)(m->c->deepest + 1), array->at);
    view->element_size = view->frames->element_size = array->element_size;
  }
  if (instr->op != IR_ADDRESS) {
    enter_frame(b, instr, view, at_depth(m, b, 1));
    return;
  }
  ir_instr *base = at_depth(m, b, UINT64_C(1) << VIEW_SHIFT);
  ir_become(b, instr, IR_PTR_ADD, 2, (ir_instr *[]){ir_address(b, view), base});
}

void ir_check_frames(ir_module *module, ir_function *function) {
  IR_WALK (instr, function) {
    if (!ir_is_access(instr) || !instr->access.memory->frames) continue;
    ir_builder b = ir_builder_before(module, function, instr);
    ir_instr *rounded = ir_binary_int(&b, IR_ADD, instr->args[0], INT64_C(1) << (VIEW_SHIFT - 1));
    ir_instr *depth = ir_binary_int(&b, IR_ASHR, rounded, VIEW_SHIFT);
    instr->args[0] = ir_binary(&b, IR_SUB, instr->args[0], ir_binary_int(&b, IR_SHL, depth, VIEW_SHIFT));
    enter_frame(&b, instr, instr->access.memory, depth);
  }
}

static void lay_out_routine(machine *m, ir_builder *b, const ir_function *member, bool is_head) {
  routine *own = &m->r->routines[member->id];
  *own = (routine){.start = ir_statement(b, IR_LABEL),
                   .arguments = ARENA_ARRAY(b->module->pool, ir_variable *, member->parameters.count)};
  for (size_t k = 0; k < member->parameters.count; k++)
    own->arguments[k] = ir_new_variable(b->module, b->function, member->parameters.items[k], NULL);
  if (member->result) own->result = ir_new_variable(b->module, b->function, member->result, "result");

  // The member's code goes here. Then:
  if (is_head) {
    ir_builder done = ir_builder_inside(b, &ir_if(b, ir_binary_int(b, IR_EQ, ir_get(b, m->depth), 0))->body);
    ir_return(&done, own->result ? ir_get(&done, own->result) : NULL);
  }
  move_depth(m, b, -1);
  own->finish = use_frame(m, b, (uint64_t[2]){0}, IR_I32, NULL);
  ir_return(b, b->function->result ? ir_const(b, b->function->result, 0) : NULL); // Never reached.
}

static void fill_routine(machine *m, ir_function *function, const ir_function *member) {
  ir_module *module = m->r->module;
  arena *scratch = arena_scratch(module->pool);
  const routine *own = &m->r->routines[member->id];
  const ir_liveness *live = &m->r->live[member->id];
  ir_builder b = ir_builder_after(module, function, own->start);
  ir_instr **arguments = ARENA_ARRAY(scratch, ir_instr *, member->parameters.count);
  for (size_t k = 0; k < member->parameters.count; k++) arguments[k] = ir_get(&b, own->arguments[k]);
  ir_copier copier = {.instrs = ARENA_ARRAY(scratch, ir_instr *, member->instr_count),
                      .variables = ir_copy_variables(module, function, member),
                      .arguments = arguments};
  const ir_instr *last = member->body.last, *exit = last && last->op == IR_RETURN ? last : NULL;
  ir_copy_range(&b, &copier, member->body.first, exit);
  if (exit) ir_set(&b, own->result, copier.instrs[exit->args[0]->id]);

  ir_memory **views = ARENA_ARRAY(scratch, ir_memory *, module->memories.count + 1);
  IR_WALK (original, member) {
    if (original == exit) break;
    const ir_memory *memory = ir_memory_of(original);
    b = ir_builder_before(module, function, copier.instrs[original->id]);
    if (memory && memory->space == IR_PRIVATE) use_row(m, &b, b.before, views);
    if (is_recursive_call(m->r, member, original))
      jump_for_call(m, &b, b.before, live->after[original->next->id], copier.variables);
  }
  arena_free(scratch);
}

static ir_function *build_machine(remover *r, const ir_function *head) {
  const cycle *c = r->cycles[head->id];
  ir_function *function = ir_new_function(r->module, head->name, head->result, head->at);
  function->parameters = head->parameters;
  machine m = {r, c, ir_new_variable(r->module, function, IR_I32, "depth"), 0};
  ir_builder b = ir_builder_at_end(r->module, function);
  lay_out_routine(&m, &b, head, true);
  for (size_t k = 0; k < c->count; k++)
    if (c->members[k] != head) lay_out_routine(&m, &b, c->members[k], false);

  b.before = function->body.first;
  for (uint32_t k = 0; k < head->parameters.count; k++)
    ir_set(&b, r->routines[head->id].arguments[k], ir_param(&b, k));
  for (size_t k = 0; k < c->count; k++) fill_routine(&m, function, c->members[k]);
  r->built += function->instr_count;
  ir_limit_operations(r->module->pool, head, r->built, "when its recursion becomes a loop");
  ir_update_function(function);
  ir_remove_gotos(r->module, function);
  ir_single_exit(r->module, function);
  return function;
}

static void call_machines(remover *r, ir_function *caller) {
  IR_WALK (call, caller) {
    if (call->op != IR_CALL || !r->cycle_number[call->callee->id] || is_recursive_call(r, caller, call))
      continue;
    ir_function **machine = &r->machines[call->callee->id];
    if (!*machine) *machine = build_machine(r, call->callee);
    call->callee = *machine;
  }
}

void ir_remove_recursion(ir_program *program, uint64_t stack_bytes) {
  ir_module *module = program->module;
  arena *pool = module->pool;
  ir_call_order order = ir_order_calls(pool, module, program->kernel->entry);
  if (!order.recurses) return;
  size_t count = module->functions.count;
  remover r = {.module = module,
               .stack_bytes = stack_bytes,
               .cycle_number = order.cycle,
               .cycles = ARENA_ARRAY(pool, cycle *, count),
               .live = ARENA_ARRAY(pool, ir_liveness, count),
               .machines = ARENA_ARRAY(pool, ir_function *, count),
               .routines = ARENA_ARRAY(pool, routine, count),
               .original_count = count};
  for (size_t k = 0, first = 0; k < order.functions.count; k++) {
    uint32_t number = order.cycle[order.functions.items[k]->id];
    call_machines(&r, order.functions.items[k]);
    // The entry comes last and is in no cycle.
    if (number && order.cycle[order.functions.items[k + 1]->id] == number) continue;
    cycle *c = ARENA_NEW(pool, cycle);
    *c = (cycle){.members = order.functions.items + first, .count = k + 1 - first};
    if (number) prepare_cycle(&r, program, c);
    first = k + 1;
  }
}
