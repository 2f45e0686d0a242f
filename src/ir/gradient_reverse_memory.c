// Copying and clearing whole private and local memories.
#include "ir/gradient_reverse.h"

enum { LONGEST_STRIDE = 4096 };

ir_instr *reverse_local_number(ir_builder *b) {
  ir_instr *id = ir_ask(b, IR_LOCAL_ID, 2);
  for (uint32_t axis = 2; axis-- > 0;) {
    ir_instr *rows = ir_binary(b, IR_MUL, id, ir_ask(b, IR_LOCAL_SIZE, axis));
    id = ir_binary(b, IR_ADD, rows, ir_ask(b, IR_LOCAL_ID, axis));
  }
  return id;
}

ir_instr *reverse_group_items(ir_builder *b) {
  ir_instr *items = ir_ask(b, IR_LOCAL_SIZE, 0);
  for (uint32_t axis = 1; axis < 3; axis++)
    items = ir_binary(b, IR_MUL, items, ir_ask(b, IR_LOCAL_SIZE, axis));
  return items;
}

bool reverse_is_own_element(const ir_instr *access) {
  const ir_instr *value = access->args[0];
  uint64_t stride = 1;
  for (; value->op != IR_QUERY; value = value->args[0]) {
    bool has_constant = value->count == 2 && value->args[1]->op == IR_CONST;
    if (value->op == IR_MUL && has_constant && value->args[1]->bits <= LONGEST_STRIDE / stride &&
        value->args[1]->bits)
      stride *= value->args[1]->bits;
    else if (!(value->op == IR_ADD && has_constant) && (value->op < IR_SEXT || value->op > IR_NARROW))
      return false;
  }
  ir_query what = value->query.what;
  bool is_own_id = what == IR_GLOBAL_ID || (what == IR_LOCAL_ID && access->access.memory->space == IR_LOCAL);
  return is_own_id && value->query.axis == 0 && stride >= ir_access_bytes(&access->access);
}

static ir_instr *bytes_of(ir_builder *b, ir_memory *memory) {
  bool is_known = memory->parameter < 0 && memory->count_parameter < 0;
  return is_known ? ir_const(b, IR_I64, memory->size) : ir_memory_size(b, memory);
}

ir_builder reverse_when_inside(ir_builder *b, const ir_access *access, ir_instr *offset) {
  ir_instr *size = bytes_of(b, access->memory),
           *end = ir_binary_int(b, IR_ADD, offset, ir_access_bytes(access));
  ir_instr *starts_inside = ir_binary(b, IR_ULT, offset, size);
  return reverse_when(b, ir_binary(b, IR_AND, starts_inside, ir_binary(b, IR_ULE, end, size)));
}

// Opens a loop over the offsets of the cells; over the item's share of them, if the memory is local. A
// ragged group may lack some items, so there each takes all.
static ir_builder each_cell(ir_builder *b, ir_memory *memory, ir_cell cell, ir_instr **offset) {
  bool is_shared = memory->space == IR_LOCAL && !b->module->ragged;
  ir_instr *first = is_shared ? reverse_local_number(b) : ir_int(b, IR_I64, 0);
  ir_instr *step = is_shared ? reverse_group_items(b) : ir_int(b, IR_I64, 1);
  ir_instr *cells = ir_binary_int(b, IR_UDIV, bytes_of(b, memory), ir_cell_size(cell)), *index = NULL;
  ir_builder inside = reverse_count(b, first, cells, step, &index);
  *offset = ir_binary_int(&inside, IR_MUL, index, ir_cell_size(cell));
  return inside;
}

static ir_access trusted(ir_memory *memory, ir_cell cell) {
  ir_access access = ir_cell_access(memory, cell);
  access.is_unchecked = access.moves_bytes = true;
  return access;
}

// The cell to move a memory by. An array keeps its own type, so that it can be differentiated again.
static uint64_t copied_size(const ir_memory *memory) {
  return memory->parameter < 0 ? memory->size : memory->element_size;
}

void reverse_choose_cells(reverser *r) {
  r->cells = ARENA_ARRAY(r->pool, ir_cell, r->g->memory_count + 1);
  for (size_t k = 0; k < r->g->memory_count; k++)
    r->cells[k + 1] = copied_size(r->g->module->memories.items[k]) % 4 ? IR_CELL_U8 : IR_CELL_I32;
  IR_WALK (instr, r->g->function) {
    if (!ir_is_access(instr) || copied_size(instr->access.memory) % ir_cell_size(instr->access.cell))
      continue;
    ir_cell *cell = &r->cells[instr->access.memory->id];
    if (!ir_is_float(ir_cell_type(*cell))) *cell = instr->access.cell;
  }
}

reverse_snapshot reverse_new_snapshot(reverser *r, ir_memory *memory, uint32_t slots, const ir_instr *where) {
  bool is_together = slots > 1 ? r->meets[where->id] : reverse_is_shared_path(r, where);
  if (memory->space == IR_LOCAL && memory->parameter >= 0)
    ir_refuse_gradient(r->g, where->at,
                       "this overwrites values of `%s` that reverse mode needs again, and a __local argument "
                       "cannot be saved; declare the array in the kernel",
                       memory->name);
  if (memory->space == IR_LOCAL && (!is_together || r->g->module->ragged))
    ir_refuse_gradient(r->g, where->at,
                       "this overwrites values of `%s` that reverse mode needs again, where the whole group "
                       "cannot stop to save them; use a private array, or a second local one",
                       memory->name);

  ir_space space = memory->space == IR_LOCAL ? IR_LOCAL : IR_PRIVATE;
  ir_memory *copies = ir_new_memory(r->g->module, space, memory->name, memory->size * slots, memory->at);
  copies->element_size = memory->element_size;
  copies->keeps_types = memory->keeps_types || memory->floats.count;
  copies->count_parameter = memory->count_parameter;
  if (space == IR_PRIVATE) copies->owner = r->g->function;
  r->is_copied[memory->id] = true;
  return (reverse_snapshot){memory, copies, r->cells[memory->id], NULL, space == IR_LOCAL};
}

reverse_snapshot reverse_new_cell_snapshot(reverser *r, const ir_instr *store, ir_instr *place,
                                           const reverse_plan *plan) {
  ir_memory *memory = store->access.memory;
  uint32_t size = ir_cell_size(store->access.cell);
  ir_memory *copies =
      ir_new_memory(r->g->module, IR_PRIVATE, memory->name, (uint64_t)size * plan->slots, memory->at);
  copies->element_size = size;
  copies->owner = r->g->function;
  r->is_copied[memory->id] = true;
  return (reverse_snapshot){memory, copies, store->access.cell, place, r->meets[plan->loop->id]};
}

static void move_cells(ir_builder *outer, reverse_snapshot snapshot, ir_instr *slot, bool saves) {
  if (snapshot.meets) ir_statement(outer, IR_BARRIER);
  ir_access sides[2] = {trusted(snapshot.original, snapshot.cell), trusted(snapshot.copies, snapshot.cell)};
  ir_instr *length = snapshot.place ? ir_int(outer, IR_I64, ir_cell_size(snapshot.cell))
                                    : bytes_of(outer, snapshot.original);
  ir_instr *start = ir_binary(outer, IR_MUL, ir_convert(outer, IR_SEXT, IR_I64, slot), length);
  ir_instr *offsets[2] = {snapshot.place, start};
  ir_builder b = snapshot.place ? reverse_when_inside(outer, &sides[0], snapshot.place)
                                : each_cell(outer, snapshot.original, snapshot.cell, &offsets[0]);
  if (!snapshot.place) offsets[1] = ir_binary(&b, IR_ADD, start, offsets[0]);
  ir_instr *value = ir_load(&b, sides[!saves], offsets[!saves]);
  ir_store(&b, sides[saves], offsets[saves], &value);
  if (snapshot.meets) ir_statement(outer, IR_BARRIER);
}

void reverse_save(ir_builder *b, reverse_snapshot snapshot, ir_instr *slot) {
  move_cells(b, snapshot, slot, true);
}

void reverse_restore(ir_builder *b, reverse_snapshot snapshot, ir_instr *slot) {
  move_cells(b, snapshot, slot, false);
}

void reverse_write_back(ir_builder *b, const ir_instr *store, ir_instr *offset, ir_instr *load) {
  ir_instr *lanes[16];
  for (uint32_t lane = 0; lane < store->access.lanes; lane++) lanes[lane] = ir_extract(b, load, lane);
  ir_store(b, store->access, offset, lanes);
}

void reverse_restore_place(ir_builder *outer, reverse_snapshot snapshot, const ir_instr *store,
                           ir_instr *offset) {
  ir_builder b = reverse_when_inside(outer, &store->access, offset);
  ir_access source = store->access;
  source.memory = snapshot.copies;
  reverse_write_back(&b, store, offset, ir_load(&b, source, offset));
}

static void clear(ir_builder *outer, ir_memory *memory, ir_cell cell) {
  ir_instr *offset = NULL;
  ir_builder b = each_cell(outer, memory, cell, &offset);
  ir_instr *zero = ir_const(&b, ir_cell_type(cell), 0);
  ir_store(&b, trusted(memory, cell), offset, &zero);
}

void reverse_clear_memories(const reverser *r, ir_builder *b) {
  bool clears_local = false;
  for (size_t k = 0; k < r->g->memory_count; k++) {
    ir_memory *memory = b->module->memories.items[k], *shadow = ir_shadow_memory(r->g, memory);
    bool is_local = memory->space == IR_LOCAL, is_copied = is_local && r->is_copied[memory->id];
    if (is_copied) clear(b, memory, r->cells[memory->id]);
    if (shadow && (is_local || memory->space == IR_PRIVATE || memory->starts_unset))
      clear(b, shadow, r->cells[memory->id]);
    clears_local |= is_copied || (is_local && shadow);
  }
  if (clears_local) ir_statement(b, IR_BARRIER);
}
