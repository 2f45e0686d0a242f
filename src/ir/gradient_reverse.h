// Reverse mode. A scope is the function's body or one turn of a loop, so each of its instructions runs at
// most once. It is swept forward, and then backward, where the adjoints use the forward sweep's own
// temporaries. A loop is one statement of its scope. Backward, it replays each turn as a scope, the last turn
// first.
//
// The prepared code is only read: the new body is built from copies, and then takes its place.
#ifndef WEFT_IR_GRADIENT_REVERSE_H
#define WEFT_IR_GRADIENT_REVERSE_H

#include "ir/gradient.h"
#include "ir/liveness.h"

// An integer variable that each turn changes by the same amount, so that it follows from the turn's number.
typedef struct {
  ir_variable *variable;
  const ir_instr *change; // An IR_ADD or IR_SUB of the variable and the step.
} reverse_induction;

typedef LIST(ir_variable *) reverse_variables;
typedef LIST(ir_memory *) reverse_memories;

// How a loop is replayed.
typedef struct {
  const ir_instr *loop;
  bool *replayed; // See reverse_replayed().
  // The only way out, if the turn that takes it does nothing active. That turn is then not counted.
  const ir_instr *header;
  const ir_instr *bound; // The header's comparison of an induction with something fixed, or NULL.

  reverse_variables inputs; // Those whose values on entry the replay needs.
  LIST(reverse_induction) inductions;
  // What one turn hands to the next, which checkpoints must hold.
  reverse_variables carried_variables;
  reverse_memories carried_memories;
  LIST(const ir_instr *) fixed_stores; // For each: the store, if it is local and each item has one cell.
  reverse_memories
      read_memories; // Those that checkpoints do not restore whole: they must be as the loop left them.
  // Stores to private arrays that go to a new place in each turn. Such an array needs no checkpoints: a turn
  // is undone by taking that place from one copy that was made on entry.
  LIST(const ir_instr *) moving_stores;
  bool writes_local;
  uint32_t slots; // How many checkpoints there is room for. 0 if nothing is carried.
} reverse_plan;

// Whether the adjoints depend on an instruction inside the plan's loop. Their ids follow the loop's own.
static inline bool *reverse_replayed(const reverse_plan *plan, const ir_instr *instr) {
  return &plan->replayed[instr->id - plan->loop->id];
}

// Copies of a private or local memory, end to end.
typedef struct {
  ir_memory *original, *copies;
  ir_cell cell;
  ir_instr *place; // If not NULL, each item copies just the one cell at this offset, into private memory.
  bool meets;      // The group stops at barriers around a copy.
} reverse_snapshot;

// What the forward sweep of a scope leaves for the backward one, about one statement.
typedef struct {
  ir_variable *passed;              // Whether control went on to the next statement, if it may not.
  ir_variable *taken;               // An exit from a loop: whether the loop ended here.
  ir_instr *overwritten;            // A store: a load of what it replaced, if a replay needs that.
  LIST(reverse_snapshot) snapshots; // Likewise, memories as they were before the statement.

  // A loop.
  const reverse_plan *plan;
  ir_variable *turns;            // Unless the count follows from the plan's bound.
  ir_instr **inputs;             // As in the plan.
  ir_memory **records;           // For each carried variable: its value at each checkpoint.
  reverse_snapshot *checkpoints; // For each carried memory. The first copy is made on entry.
  reverse_snapshot *originals;   // For each moving store.
} reverse_note;

// The tables go by the ids of the prepared code.
typedef struct {
  ir_gradient *g;
  arena *pool;
  ir_liveness live;
  bool *matters;          // It has an adjoint, or holds something that has.
  bool *meets;            // It is a barrier or a collective, or holds one.
  bool *escapes;          // It is or holds a break that skips the statement after it.
  uint8_t **call_effects; // By function, then by memory. See reverse_effect().

  ir_instr **copies; // The newest copy.
  reverse_note *notes;
  ir_variable **value_adjoints, **variable_adjoints, **parameter_adjoints;
  bool *is_copied; // By memory: its contents are saved, so they must start defined.
  ir_cell *cells;  // By memory: what it is copied and cleared in.
} reverser;

// ---- gradient_reverse_plan.c ----

enum { REVERSE_READS = 1, REVERSE_WRITES = 2 };

// Fills in the tables that describe the code, and moves the extracts of each vector load next to it.
void reverse_survey(reverser *r);
// What the statement, with all that it holds and calls, may do to the memory.
unsigned reverse_effect(const reverser *r, const ir_instr *statement, const ir_memory *memory);
// Refuses a loop that cannot be replayed faithfully.
const reverse_plan *reverse_plan_loop(const reverser *r, const ir_instr *loop);
// Whether this is an if of the loop's own turn whose first arm always leaves the loop.
bool reverse_is_exit(const ir_instr *instr, const ir_instr *loop);
// Whether two accesses are sure to cover the same bytes.
bool reverse_same_place(const ir_instr *a, const ir_instr *b);

// ---- gradient_reverse.c ----

// What a copy of some code leaves out. With no plan it is the first run, which does everything.
typedef struct {
  const reverse_plan *plan;
  ir_instr *is_last_turn; // NULL if it is known not to be.
  // In a sweep, by memory: a loop that was passed will need it again. NULL in a copy that takes no notes.
  bool *wanted;
  const ir_instr *watched; // A loop whose exits note whether they are taken.
} reverse_run;

void reverse_copy_body(reverser *r, ir_builder *b, const ir_body *body, reverse_run run);
// Both sweeps of the function's body, or of one turn of the plan's loop.
void reverse_scope(reverser *r, ir_builder *b, const ir_body *body, reverse_run run);

// ---- gradient_reverse_loops.c ----

// A loop in the forward sweep and in the backward one.
void reverse_enter_loop(reverser *r, ir_builder *outer, const ir_instr *loop, reverse_run run);
void reverse_unwind_loop(reverser *r, ir_builder *outer, const ir_instr *loop);
// Opens a loop in which *index runs from `first` by `step` while it is below `end`.
ir_builder reverse_count(ir_builder *outer, ir_instr *first, ir_instr *end, ir_instr *step, ir_instr **index);

// ---- gradient_reverse_memory.c ----

void reverse_choose_cells(reverser *r);
// `where` is the statement at which the copies are made.
reverse_snapshot reverse_new_snapshot(reverser *r, ir_memory *memory, uint32_t slots, const ir_instr *where);
// For a loop whose stores to a local memory are all like this one, and at `place`.
reverse_snapshot reverse_new_cell_snapshot(reverser *r, const ir_instr *store, ir_instr *place,
                                           const reverse_plan *plan);
// `slot` is an IR_I32.
void reverse_save(ir_builder *b, reverse_snapshot snapshot, ir_instr *slot);
void reverse_restore(ir_builder *b, reverse_snapshot snapshot, ir_instr *slot);
// A store like this one, of what a load of the same shape gave.
void reverse_write_back(ir_builder *b, const ir_instr *store, ir_instr *offset, ir_instr *load);
// Restores just the cells that the store would write at this offset, if they are inside the memory.
void reverse_restore_place(ir_builder *outer, reverse_snapshot snapshot, const ir_instr *store,
                           ir_instr *offset);
// Zeroes the shadows of private and local memory, and the local memory that is copied.
void reverse_clear_memories(const reverser *r, ir_builder *b);
// The item's place in its group, axis 0 fastest.
ir_instr *reverse_local_number(ir_builder *b);
ir_instr *reverse_group_items(ir_builder *b);
// Whether no two items have the same place for this access, as long as the launch has one axis.
bool reverse_is_own_element(const ir_instr *access);
// Opens a branch that is taken if the access fits its memory at this offset.
ir_builder reverse_when_inside(ir_builder *b, const ir_access *access, ir_instr *offset);

// ---- gradient_reverse_adjoints.c ----

bool reverse_has_adjoint(const reverser *r, const ir_instr *instr);
// Bit j for each operand j whose value the adjoint uses, and IR_READS_RESULT.
uint32_t reverse_adjoint_reads(const reverser *r, const ir_instr *instr);
// An item that overwrites what it has just read is the only one to touch it, or there would be a race.
bool reverse_is_part_of_update(const reverser *r, const ir_instr *access);
// Ahead of the adjoints of a value's users.
void reverse_open_adjoint(reverser *r, ir_builder *b, const ir_instr *value);
void reverse_adjoint(reverser *r, ir_builder *b, const ir_instr *instr);
// Around all the code: the adjoints of variables start as zeros, and those of scalar arguments are handed in.
void reverse_start_adjoints(reverser *r, ir_builder *b);
void reverse_finish_adjoints(const reverser *r, ir_builder *b);

// Whether all of a group reach the statement, if any does.
static inline bool reverse_is_shared_path(const reverser *r, const ir_instr *statement) {
  return !statement->parent->owner || r->meets[statement->parent->owner->id];
}
static inline ir_builder reverse_when(ir_builder *b, ir_instr *condition) {
  return ir_builder_inside(b, &ir_if(b, condition)->body);
}
static inline ir_variable *reverse_new_variable(ir_builder *b, ir_instr *first_value, const char *name) {
  ir_variable *variable = ir_new_variable(b->module, b->function, first_value->type, name);
  ir_set(b, variable, first_value);
  return variable;
}

#endif
