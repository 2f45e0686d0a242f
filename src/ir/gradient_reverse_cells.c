// A buffer cannot be rewound, so a loop's replay cannot read one that has been written since. Where the loop
// uses a fixed element, a variable stands in for it. So it does for local memory, which only a whole group
// can rewind.
#include "ir/gradient_reverse.h"

enum { DEPTH = 8 };

static bool is_fixed(const ir_instr *value, const ir_instr *loop, int depth) {
  if (!ir_within(value, loop)) return true;
  if (!ir_is_pure(value) || !depth) return false;
  for (uint32_t k = 0; k < value->count; k++)
    if (!is_fixed(value->args[k], loop, depth - 1)) return false;
  return true;
}

static ir_instr *compute_ahead(ir_builder *b, ir_instr *value, const ir_instr *loop) {
  if (!ir_within(value, loop)) return value;
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = compute_ahead(b, value->args[k], loop);
  return ir_emit_like(b, value, args);
}

static bool is_same_cell(const ir_instr *instr, const ir_instr *load) {
  return (instr->op == IR_LOAD || instr->op == IR_STORE) && instr->access.cell == load->access.cell &&
         !instr->access.is_volatile && reverse_same_place(instr, load);
}

static bool holds_meeting(const ir_instr *loop) {
  IR_WALK_INSIDE (instr, loop) {
    if (instr->op == IR_BARRIER || instr->op == IR_COLLECTIVE) return true;
  }
  return false;
}

// Whether the item is sure to have written the element before the loop.
static bool is_written_ahead(const ir_instr *load, const ir_instr *loop) {
  for (const ir_instr *outer = loop; outer; outer = outer->parent->owner)
    for (const ir_instr *earlier = outer->previous; earlier; earlier = earlier->previous)
      if (earlier->op == IR_STORE && is_same_cell(earlier, load)) return true;
  return false;
}

static bool may_read_ahead(const ir_instr *load, const ir_instr *loop) {
  const ir_memory *memory = load->access.memory;
  if (memory->space == IR_LOCAL) return !holds_meeting(loop) && is_written_ahead(load, loop);
  for (const ir_instr *outer = loop->parent->owner; outer; outer = outer->parent->owner)
    if (outer->op == IR_LOOP) return false;
  // An item that may never touch the element must not read it ahead, unless it is the item's own.
  return memory->space == IR_GLOBAL && (load->parent == &loop->body || reverse_is_own_element(load));
}

static bool can_keep(const ir_instr *load, const ir_instr *loop) {
  const ir_memory *memory = load->access.memory;
  if (!ir_is_writable(memory) || load->access.lanes > 1 || load->access.is_volatile ||
      load->access.cell < IR_CELL_I32 || !is_fixed(load->args[0], loop, DEPTH))
    return false;
  if (!may_read_ahead(load, loop)) return false;
  bool writes = false;
  IR_WALK_INSIDE (instr, loop) {
    if (!ir_is_access(instr) || instr->op == IR_LOAD || instr->access.memory != memory) continue;
    if (!is_same_cell(instr, load)) return false;
    writes = true;
  }
  return !writes || !holds_meeting(loop);
}

// The loop's own accesses stay, for their faults and their effects.
static void keep(ir_builder *ahead, const ir_instr *load, ir_instr *loop, bool *is_kept) {
  ir_variable *cell = reverse_new_variable(ahead, ir_const(ahead, load->type, 0), load->access.memory->name);
  ir_instr *offset = compute_ahead(ahead, load->args[0], loop);
  ir_builder b = reverse_when_inside(ahead, &load->access, offset);
  ir_set(&b, cell, ir_load(&b, load->access, offset));
  IR_WALK_INSIDE (instr, loop) {
    if (!is_same_cell(instr, load)) continue;
    b = ir_builder_after(ahead->module, ahead->function, instr);
    is_kept[instr->id] = true;
    if (instr->op == IR_STORE)
      ir_set(&b, cell, instr->args[1]);
    else
      instr->replacement = ir_get(&b, cell);
  }
}

void ir_keep_cells(const ir_gradient *g) {
  bool *is_kept = ARENA_ARRAY(g->module->pool, bool, g->function->instr_count);
  IR_WALK (loop, g->function) {
    if (loop->op != IR_LOOP) continue;
    IR_WALK_INSIDE (load, loop) {
      if (load->op != IR_LOAD || is_kept[load->id] || !can_keep(load, loop)) continue;
      ir_builder ahead = ir_builder_before(g->module, g->function, loop);
      ahead.at = load->at;
      keep(&ahead, load, loop, is_kept);
    }
  }
  IR_WALK (instr, g->function) ir_update_operands(instr);
  IR_WALK (instr, g->function) instr->replacement = NULL;
}
