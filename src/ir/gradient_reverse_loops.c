// Loops, backward. A turn that needs nothing from earlier ones is replayed from its number alone. Otherwise
// it starts from a checkpoint, of which there is room for a fixed number c. They are placed as in Griewank's
// binomial scheme, which reverses (c + t)! / (c! t!) turns and runs none of them more than t times over.
#include "ir/gradient_reverse.h"
#include "ir/passes.h"

ir_builder reverse_count(ir_builder *outer, ir_instr *first, ir_instr *end, ir_instr *step,
                         ir_instr **index) {
  ir_variable *next = reverse_new_variable(outer, first, NULL);
  ir_instr *loop = ir_statement(outer, IR_LOOP);
  ir_builder b = ir_builder_inside(outer, &loop->body);
  *index = ir_get(&b, next);
  ir_break_if(&b, ir_unary(&b, IR_NOT, ir_binary(&b, IR_SLT, *index, end)), loop);
  ir_instr *work = ir_statement(&b, IR_BLOCK);
  ir_set(&b, next, ir_binary(&b, IR_ADD, *index, step));
  return ir_builder_inside(&b, &work->body);
}

static ir_instr *resize(ir_builder *b, ir_instr *value, ir_type to) {
  return value->type == to ? value : ir_convert(b, to == IR_I64 ? IR_SEXT : IR_NARROW, to, value);
}

// Of a value that depends on nothing that changes in the loop, but for inductions.
static ir_instr *recompute(const reverser *r, const ir_instr *loop, ir_builder *b, const ir_instr *value) {
  if (!ir_within(value, loop)) return r->copies[value->id];
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = recompute(r, loop, b, value->args[k]);
  return ir_emit_like(b, value, args);
}

// ---- Records: a variable's value at each checkpoint ----

static ir_cell record_cell(ir_type type) { return ir_type_cell(type == IR_BOOL ? IR_I32 : type); }

static ir_memory *new_record(ir_builder *b, ir_type type, uint32_t slots) {
  uint32_t size = ir_cell_size(record_cell(type));
  ir_memory *record = ir_new_memory(b->module, IR_PRIVATE, "checkpoints", (uint64_t)size * slots, b->at);
  record->element_size = size;
  record->owner = b->function;
  return record;
}

static ir_instr *slot_place(ir_builder *b, const ir_memory *record, ir_instr *slot) {
  return ir_binary_int(b, IR_MUL, resize(b, slot, IR_I64), record->element_size);
}

static void write_slot(ir_builder *b, ir_memory *record, ir_instr *slot, ir_instr *value) {
  if (value->type == IR_BOOL) value = ir_convert(b, IR_ZEXT, IR_I32, value);
  ir_store(b, ir_cell_access(record, record_cell(value->type)), slot_place(b, record, slot), &value);
}

static ir_instr *read_slot(ir_builder *b, ir_memory *record, ir_instr *slot, ir_type type) {
  ir_instr *value = ir_load(b, ir_cell_access(record, record_cell(type)), slot_place(b, record, slot));
  return type == IR_BOOL ? ir_binary_int(b, IR_NE, value, 0) : value;
}

static void save_variables(const reverse_note *note, ir_builder *b, ir_instr *slot) {
  for (size_t k = 0; k < note->plan->carried_variables.count; k++)
    write_slot(b, note->records[k], slot, ir_get(b, note->plan->carried_variables.items[k]));
}

// Then the first run records its early turns, and a short loop needs no other checkpoints.
static bool records_early_turns(const reverse_plan *plan) {
  return plan->slots && !plan->carried_memories.count;
}

// ---- The first run ----

// A constant stays one, so that the loops' indices stay uniform.
static ir_instr *value_on_entry(ir_builder *b, const ir_variable *variable) {
  for (const ir_instr *earlier = b->body->last; earlier && !ir_is_construct(earlier);
       earlier = earlier->previous)
    if (earlier->op == IR_SET && earlier->variable == variable) return earlier->args[0];
  return ir_get(b, b->function->variables.items[variable->id]);
}

// Of a loop that counts up by one to its bound.
static bool count_is_known(const reverse_plan *plan) {
  if (!plan->bound) return false;
  for (size_t k = 0; k < plan->inductions.count; k++) {
    const reverse_induction *induction = &plan->inductions.items[k];
    if (induction->variable == plan->bound->args[0]->variable)
      return induction->change->op == IR_ADD && ir_is_constant(induction->change->args[1], 1);
  }
  return false;
}

static void note_entry(reverser *r, ir_builder *b, const reverse_plan *plan, bool *wanted) {
  reverse_note *note = &r->notes[plan->loop->id];
  note->plan = plan;
  note->inputs = ARENA_ARRAY(r->pool, ir_instr *, plan->inputs.count);
  for (size_t k = 0; k < plan->inputs.count; k++) note->inputs[k] = value_on_entry(b, plan->inputs.items[k]);
  note->records = ARENA_ARRAY(r->pool, ir_memory *, plan->carried_variables.count);
  for (size_t k = 0; k < plan->carried_variables.count; k++)
    note->records[k] = new_record(b, plan->carried_variables.items[k]->type, plan->slots);
  note->checkpoints = ARENA_ARRAY(r->pool, reverse_snapshot, plan->carried_memories.count);
  for (size_t k = 0; k < plan->carried_memories.count; k++) {
    const ir_instr *store = plan->fixed_stores.items[k];
    note->checkpoints[k] =
        store ? reverse_new_cell_snapshot(r, store, recompute(r, plan->loop, b, store->args[0]), plan)
              : reverse_new_snapshot(r, plan->carried_memories.items[k], plan->slots, plan->loop);
    reverse_save(b, note->checkpoints[k], ir_int(b, IR_I32, 0));
  }
  note->originals = ARENA_ARRAY(r->pool, reverse_snapshot, plan->moving_stores.count);
  for (size_t k = 0; k < plan->moving_stores.count; k++) {
    note->originals[k] = reverse_new_snapshot(r, plan->moving_stores.items[k]->access.memory, 1, plan->loop);
    reverse_save(b, note->originals[k], ir_int(b, IR_I32, 0));
  }
  for (size_t k = 0; k < plan->read_memories.count; k++) wanted[plan->read_memories.items[k]->id] = true;
  IR_WALK_INSIDE (instr, plan->loop) {
    if (reverse_is_exit(instr, plan->loop))
      r->notes[instr->id].taken = reverse_new_variable(b, ir_const(b, IR_BOOL, 0), "taken");
  }
  if (!count_is_known(plan))
    note->turns =
        reverse_new_variable(b, ir_int(b, plan->bound ? plan->bound->args[0]->type : IR_I64, 0), "turns");
}

// The slot has a counter of its own, which stays uniform even if items leave the loop at different turns.
static void record_turn(const reverse_note *note, ir_builder *b, ir_variable *next_slot) {
  ir_instr *slot = ir_get(b, next_slot);
  ir_builder early = reverse_when(b, ir_binary_int(b, IR_SLT, slot, note->plan->slots));
  save_variables(note, &early, slot);
  ir_set(&early, next_slot, ir_binary_int(&early, IR_ADD, slot, 1));
}

void reverse_enter_loop(reverser *r, ir_builder *outer, const ir_instr *loop, reverse_run run) {
  const reverse_plan *plan = reverse_plan_loop(r, loop);
  note_entry(r, outer, plan, run.wanted);
  ir_variable *next_slot =
      records_early_turns(plan) ? reverse_new_variable(outer, ir_int(outer, IR_I32, 0), "slot") : NULL;
  ir_instr *copy = r->copies[loop->id] = ir_emit_like(outer, loop, NULL);
  ir_builder b = ir_builder_inside(outer, &copy->body);
  run.wanted = NULL;
  run.watched = loop;
  reverse_copy_body(r, &b, &loop->body, run);

  if (next_slot) {
    // After a header that changes nothing, so that the loop keeps the form that other passes know.
    bool is_plain = plan->header != NULL;
    for (const ir_instr *instr = loop->body.first; is_plain && instr != plan->header; instr = instr->next)
      is_plain = ir_is_pure(instr) || instr->op == IR_GET;
    ir_builder top = b;
    top.before = is_plain ? r->copies[plan->header->id]->next : copy->body.first;
    record_turn(&r->notes[loop->id], &top, next_slot);
  }
  ir_variable *turns = r->notes[loop->id].turns;
  if (!turns) return;
  if (!plan->header) b.before = copy->body.first;
  ir_set(&b, turns, ir_binary_int(&b, IR_ADD, ir_get(&b, turns), 1));
}

// ---- Replay ----

typedef struct {
  reverser *r;
  const reverse_plan *plan;
  const reverse_note *note;
  ir_memory *turns_at; // The turn that each checkpoint stands before.
} unwinder;

static ir_instr *input_of(const unwinder *u, const ir_variable *variable) {
  size_t k = 0;
  while (u->plan->inputs.items[k] != variable) k++;
  return u->note->inputs[k];
}

static ir_instr *count_turns(const unwinder *u, ir_builder *b) {
  const ir_instr *bound = u->plan->bound;
  ir_instr *turns = u->note->turns ? ir_get(b, u->note->turns) : NULL;
  if (!turns) {
    ir_instr *first = input_of(u, bound->args[0]->variable),
             *limit = recompute(u->r, u->plan->loop, b, bound->args[1]);
    ir_instr *span = ir_binary_int(b, IR_ADD, ir_binary(b, IR_SUB, limit, first),
                                   bound->op == IR_SLE || bound->op == IR_ULE);
    turns = ir_select(b, ir_binary(b, bound->op, first, limit), span, ir_int(b, first->type, 0));
    if (bound->op <= IR_SLE && first->op == IR_CONST && ir_signed_value(first) >= 0) return turns;
  }
  if (turns->type == IR_I32) {
    ir_site site = {.kind = IR_FAULT_REQUIRE,
                    .message =
                        "reverse mode cannot count 2^31 turns of this loop; give it a counter of 64 bits"};
    ir_check(b, ir_binary(b, IR_SLE, ir_int(b, IR_I32, 0), turns), turns, site);
  }
  return turns;
}

static void set_inductions(const unwinder *u, ir_builder *b, ir_instr *turn) {
  for (size_t k = 0; k < u->plan->inductions.count; k++) {
    const reverse_induction *induction = &u->plan->inductions.items[k];
    ir_instr *step = recompute(u->r, u->plan->loop, b, induction->change->args[1]);
    ir_instr *distance = ir_binary(b, IR_MUL, resize(b, turn, step->type), step);
    ir_set(b, induction->variable,
           ir_binary(b, induction->change->op, input_of(u, induction->variable), distance));
  }
}

static void start_turn(const unwinder *u, ir_builder *b, ir_instr *turn) {
  set_inductions(u, b, turn);
  // Items may still be in the backward sweep of the turn after.
  if (u->plan->writes_local && u->r->meets[u->plan->loop->id]) ir_statement(b, IR_BARRIER);
}

// Takes back the moving stores of the turns from `first` on. The turn after `wanted` is the last that has
// run.
static void rewind_arrays(const unwinder *u, ir_builder *outer, ir_instr *first, ir_instr *wanted) {
  if (!u->plan->moving_stores.count) return;
  ir_instr *turn = NULL, *end = ir_binary_int(outer, IR_ADD, wanted, 2);
  ir_builder b = reverse_count(outer, first, end, ir_int(outer, first->type, 1), &turn);
  set_inductions(u, &b, turn);
  for (size_t k = 0; k < u->plan->moving_stores.count; k++) {
    const ir_instr *store = u->plan->moving_stores.items[k];
    reverse_restore_place(&b, u->note->originals[k], store,
                          recompute(u->r, u->plan->loop, &b, store->args[0]));
  }
}

// ---- Checkpoints ----

static void restore_variables(const unwinder *u, ir_builder *b, ir_instr *slot) {
  for (size_t k = 0; k < u->plan->carried_variables.count; k++) {
    ir_variable *variable = u->plan->carried_variables.items[k];
    ir_set(b, variable, read_slot(b, u->note->records[k], slot, variable->type));
  }
}

// How many turns to run before the next checkpoint, with `spare` slots free and `gap` turns up to the one
// that is wanted. Any answer from 1 to `gap` is right, so floats will do; with no slot free it must be `gap`.
static ir_instr *choose_stride(ir_builder *outer, ir_instr *gap, ir_instr *spare) {
  ir_instr *one = ir_float(outer, IR_F32, 1), *is_full = ir_binary_int(outer, IR_EQ, spare, 0);
  ir_instr *length = ir_binary(outer, IR_FADD, ir_convert(outer, IR_S_TO_F, IR_F32, gap), one);
  ir_instr *slots = ir_binary(outer, IR_FADD, ir_convert(outer, IR_S_TO_F, IR_F32, spare), one);
  // The most turns that those slots reverse with t - 2, t - 1 and t repeats.
  ir_variable *older = reverse_new_variable(outer, one, NULL), *old = reverse_new_variable(outer, one, NULL);
  ir_variable *reach = reverse_new_variable(outer, ir_binary(outer, IR_FADD, slots, one), NULL);
  ir_variable *repeats = reverse_new_variable(outer, one, NULL);

  ir_instr *loop = ir_statement(outer, IR_LOOP);
  ir_builder b = ir_builder_inside(outer, &loop->body);
  ir_instr *reached = ir_get(&b, reach);
  ir_break_if(&b, ir_binary(&b, IR_OR, is_full, ir_binary(&b, IR_FLE, length, reached)), loop);
  ir_instr *t = ir_binary(&b, IR_FADD, ir_get(&b, repeats), one);
  ir_set(&b, repeats, t);
  ir_set(&b, older, ir_get(&b, old));
  ir_set(&b, old, reached);
  ir_set(&b, reach,
         ir_binary(&b, IR_FDIV, ir_binary(&b, IR_FMUL, reached, ir_binary(&b, IR_FADD, slots, t)), t));

  ir_instr *most = ir_get(outer, reach), *beyond = ir_binary(outer, IR_FSUB, most, ir_get(outer, old));
  ir_instr *least = ir_binary(outer, IR_FSUB, length, beyond);
  ir_instr *stride =
      ir_convert(outer, IR_F_TO_S, gap->type, ir_binary(outer, IR_FMAX, least, ir_get(outer, older)));
  return ir_select(outer, is_full, gap, ir_binary(outer, IR_SMIN, stride, gap));
}

static void advance(const unwinder *u, ir_builder *outer, ir_instr *from, ir_instr *to) {
  ir_instr *turn = NULL;
  ir_builder b = reverse_count(outer, from, to, ir_int(outer, from->type, 1), &turn);
  start_turn(u, &b, turn);
  ir_instr *block = u->r->copies[u->plan->loop->id] = ir_statement(&b, IR_BLOCK);
  b = ir_builder_inside(&b, &block->body);
  reverse_copy_body(u->r, &b, &u->plan->loop->body, (reverse_run){.plan = u->plan});
}

// Brings what is carried to the start of the turn `wanted`. The checkpoints are a stack, in the order of
// turns.
static void seek(const unwinder *u, ir_builder *outer, ir_variable *top, ir_instr *wanted) {
  ir_instr *newest = ir_get(outer, top), *start = read_slot(outer, u->turns_at, newest, wanted->type);
  restore_variables(u, outer, newest);
  for (size_t k = 0; k < u->plan->carried_memories.count; k++)
    reverse_restore(outer, u->note->checkpoints[k], newest);
  rewind_arrays(u, outer, start, wanted);
  ir_instr *is_used_up = ir_binary(outer, IR_EQ, start, wanted);
  ir_set(outer, top, ir_binary(outer, IR_SUB, newest, ir_convert(outer, IR_ZEXT, IR_I32, is_used_up)));

  ir_builder b = reverse_when(outer, ir_unary(outer, IR_NOT, is_used_up));
  ir_variable *reached = reverse_new_variable(&b, start, NULL);
  ir_instr *loop = ir_statement(&b, IR_LOOP);
  b = ir_builder_inside(&b, &loop->body);
  ir_instr *from = ir_get(&b, reached), *slot = ir_binary_int(&b, IR_ADD, ir_get(&b, top), 1);
  ir_instr *spare = ir_binary(&b, IR_SUB, ir_int(&b, IR_I32, u->plan->slots), slot);
  ir_instr *to = ir_binary(&b, IR_ADD, from, choose_stride(&b, ir_binary(&b, IR_SUB, wanted, from), spare));
  advance(u, &b, from, to);
  ir_break_if(&b, ir_binary(&b, IR_EQ, to, wanted), loop);
  write_slot(&b, u->turns_at, slot, to);
  save_variables(u->note, &b, slot);
  for (size_t k = 0; k < u->plan->carried_memories.count; k++)
    reverse_save(&b, u->note->checkpoints[k], slot);
  ir_set(&b, top, slot);
  ir_set(&b, reached, to);
}

static void bring_back(const unwinder *u, ir_builder *b, ir_variable *top, ir_instr *turn, ir_instr *turns) {
  if (!top) {
    rewind_arrays(u, b, turn, turn);
  } else if (!records_early_turns(u->plan)) {
    seek(u, b, top, turn);
  } else {
    ir_instr *branch = ir_if(b, ir_binary_int(b, IR_SLE, turns, u->plan->slots));
    ir_builder recorded = ir_builder_inside(b, &branch->body),
               sought = ir_builder_inside(b, &branch->otherwise);
    restore_variables(u, &recorded, resize(&recorded, turn, IR_I32));
    rewind_arrays(u, &recorded, turn, turn);
    seek(u, &sought, top, turn);
  }
}

void reverse_unwind_loop(reverser *r, ir_builder *outer, const ir_instr *loop) {
  const reverse_note *note = &r->notes[loop->id];
  const reverse_plan *plan = note->plan;
  unwinder u = {r, plan, note, NULL};
  for (size_t k = 0; k < plan->inputs.count; k++) ir_set(outer, plan->inputs.items[k], note->inputs[k]);
  ir_instr *turns = count_turns(&u, outer), *zero = ir_int(outer, turns->type, 0), *done = NULL;
  ir_instr *last = ir_binary_int(outer, IR_SUB, turns, 1);
  ir_variable *top = NULL;
  if (plan->slots) {
    ir_instr *first = ir_int(outer, IR_I32, 0);
    u.turns_at = new_record(outer, turns->type, plan->slots);
    write_slot(outer, u.turns_at, first, zero);
    save_variables(note, outer, first);
    top = reverse_new_variable(outer, first, "checkpoint");
  }
  // A replay may leave out the loop's barriers, while other items still undo what followed the loop.
  if (r->meets[loop->id]) ir_statement(outer, IR_BARRIER);

  ir_builder b = reverse_count(outer, zero, turns, ir_int(outer, turns->type, 1), &done);
  b.body->owner->parent->owner->unroll = top ? 1 : loop->unroll;
  ir_instr *turn = ir_binary(&b, IR_SUB, last, done);
  bring_back(&u, &b, top, turn, turns);
  start_turn(&u, &b, turn);
  reverse_scope(r, &b, &loop->body, (reverse_run){plan, ir_binary_int(&b, IR_EQ, done, 0), NULL, NULL});
}
