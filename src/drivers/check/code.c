#include "drivers/check/code.h"

typedef struct {
  arena *pool;
  check_code code;
  LIST(const ir_function *) called;

  // Of the function at hand.
  check_routine *routine;
  uint32_t *places; // By id: where a label is, or the step after a block or loop.
  uint32_t *lanes;  // By id: the first slot of a vector load's lanes.
} flattener;

static uint32_t next_step(const flattener *f) { return (uint32_t)f->code.steps.count; }

static check_step *add_step(flattener *f, ir_op op, const ir_instr *instr) {
  check_step step = {.op = op, .instr = instr};
  if (instr) {
    step.result = instr->id;
    for (uint32_t i = 0; i < instr->count && i < COUNT_OF(step.args); i++) step.args[i] = instr->args[i]->id;
  }
  LIST_PUSH(f->pool, f->code.steps, step);
  return &f->code.steps.items[f->code.steps.count - 1];
}

// Reading or writing a variable, a parameter or a lane is a copy between two slots.
static void add_copy(flattener *f, const ir_instr *instr, uint32_t to, uint32_t from) {
  check_step *step = add_step(f, IR_GET, instr);
  step->result = to;
  step->args[0] = from;
}

static void note_call(flattener *f, const ir_function *callee) {
  check_routine *routine = &f->code.routines[callee->id];
  if (routine->function) return;
  routine->function = callee;
  LIST_PUSH(f->pool, f->called, callee);
}

static void flatten_body(flattener *f, const ir_body *body);

static void flatten_if(flattener *f, const ir_instr *instr) {
  uint32_t jump = next_step(f);
  add_step(f, IR_IF, instr);
  flatten_body(f, &instr->body);
  if (instr->otherwise.first) {
    f->code.steps.items[jump].other = next_step(f) + 1;
    jump = next_step(f);
    add_step(f, IR_GOTO, instr);
    flatten_body(f, &instr->otherwise);
  }
  f->code.steps.items[jump].other = next_step(f);
}

static void flatten_instr(flattener *f, const ir_instr *instr) {
  check_routine *routine = f->routine;
  uint32_t start = next_step(f);
  switch (instr->op) {
  case IR_PARAM: add_copy(f, instr, instr->id, routine->first_parameter + instr->index); break;
  case IR_GET: add_copy(f, instr, instr->id, routine->first_variable + instr->variable->id); break;
  case IR_SET: add_copy(f, instr, routine->first_variable + instr->variable->id, instr->args[0]->id); break;
  case IR_EXTRACT: add_copy(f, instr, instr->id, f->lanes[instr->args[0]->id] + instr->index); break;
  case IR_LOAD:
    f->lanes[instr->id] = instr->access.lanes > 1 ? routine->slots : instr->id;
    if (instr->access.lanes > 1) routine->slots += instr->access.lanes;
    add_step(f, IR_LOAD, instr)->other = f->lanes[instr->id];
    break;
  case IR_CALL:
    note_call(f, instr->callee);
    add_step(f, IR_CALL, instr);
    break;
  case IR_IF: flatten_if(f, instr); break;
  case IR_BLOCK:
  case IR_LOOP:
    flatten_body(f, &instr->body);
    if (instr->op == IR_LOOP) add_step(f, IR_GOTO, instr)->other = start;
    f->places[instr->id] = next_step(f);
    break;
  case IR_LABEL: f->places[instr->id] = start; break;
  case IR_BREAK:
  case IR_GOTO: add_step(f, IR_GOTO, instr); break;
  case IR_FENCE: break; // One item runs at a time.
  default: add_step(f, instr->op, instr); break;
  }
}

static void flatten_body(flattener *f, const ir_body *body) {
  IR_EACH (instr, body) flatten_instr(f, instr);
}

static void flatten_function(flattener *f, const ir_function *function) {
  check_routine *routine = &f->code.routines[function->id];
  routine->first_step = next_step(f);
  routine->first_variable = function->instr_count;
  routine->first_parameter = routine->first_variable + (uint32_t)function->variables.count;
  routine->slots = routine->first_parameter + (uint32_t)function->parameters.count;

  f->routine = routine;
  f->places = ARENA_ARRAY(f->pool, uint32_t, function->instr_count);
  f->lanes = ARENA_ARRAY(f->pool, uint32_t, function->instr_count);
  flatten_body(f, &function->body);

  for (uint32_t i = routine->first_step; i < next_step(f); i++) {
    check_step *step = &f->code.steps.items[i];
    if (step->instr->op == IR_BREAK || step->instr->op == IR_GOTO)
      step->other = f->places[step->instr->target->id];
  }
  add_step(f, IR_RETURN, NULL);
}

check_code check_flatten(arena *pool, const ir_module *module, const ir_function *entry) {
  flattener f = {.pool = pool};
  f.code.routines = ARENA_ARRAY(pool, check_routine, module->functions.count);
  note_call(&f, entry);
  for (size_t i = 0; i < f.called.count; i++) flatten_function(&f, f.called.items[i]);
  return f.code;
}
