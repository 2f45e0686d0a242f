// The adjoints of single instructions. Each active value and variable has a variable for its own, and each
// active memory a shadow.
#include "ir/gradient_reverse.h"
#include "ir/gradient_rules.h"

static bool passes_to(const reverser *r, const ir_instr *instr, uint32_t k) {
  return ir_is_active(r->g, instr->args[k]) && ir_has_slope(instr, k);
}

static bool is_vector_load(const ir_instr *instr) { return instr->op == IR_LOAD && instr->access.lanes > 1; }

bool reverse_has_adjoint(const reverser *r, const ir_instr *instr) {
  if (instr->op == IR_SET) return ir_is_active_variable(r->g, instr->variable);
  if (instr->op == IR_STORE) return ir_shadow_of_access(r->g, instr);
  if (instr->op == IR_ACCUMULATE || instr->op == IR_ATOMIC)
    return ir_shadow_of_access(r->g, instr) && ir_is_active(r->g, instr->args[1]);
  if (is_vector_load(instr)) return ir_shadow_of_access(r->g, instr);
  return ir_is_active(r->g, instr);
}

uint32_t reverse_adjoint_reads(const reverser *r, const ir_instr *instr) {
  if (ir_is_access(instr)) return 1;
  if (instr->op == IR_COLLECTIVE) return instr->collective.what == IR_BROADCAST ? 2 : 0;
  if (instr->op == IR_SET || instr->op == IR_EXTRACT) return 0;
  uint32_t reads = 0;
  for (uint32_t k = 0; k < instr->count; k++)
    if (passes_to(r, instr, k)) reads |= ir_chain_reads(instr, k);
  return reads;
}

// Adding this zero changes no number, so the first term of a sum costs nothing.
static ir_instr *nothing(ir_builder *b, ir_type type) { return ir_float(b, type, -0.0); }

static void add_to(ir_builder *b, ir_variable *sum, ir_instr *term) {
  if (sum) ir_set(b, sum, ir_binary(b, IR_FADD, ir_get(b, sum), term));
}

void reverse_open_adjoint(reverser *r, ir_builder *b, const ir_instr *value) {
  if (ir_is_active(r->g, value) && !is_vector_load(value))
    r->value_adjoints[value->id] = reverse_new_variable(b, nothing(b, value->type), NULL);
}

void reverse_start_adjoints(reverser *r, ir_builder *b) {
  const ir_gradient *g = r->g;
  r->value_adjoints = ARENA_ARRAY(r->pool, ir_variable *, g->value_count);
  r->variable_adjoints = ARENA_ARRAY(r->pool, ir_variable *, g->variable_count);
  r->parameter_adjoints = ARENA_ARRAY(r->pool, ir_variable *, g->function->parameters.count);
  for (size_t k = 0; k < g->variable_count; k++) {
    const ir_variable *variable = g->function->variables.items[k];
    if (ir_is_active_variable(g, variable))
      r->variable_adjoints[k] = reverse_new_variable(b, nothing(b, variable->type), variable->name);
  }
  IR_WALK (instr, g->function) {
    if (instr->op == IR_PARAM && ir_is_active(g, instr) && !r->parameter_adjoints[instr->index])
      r->parameter_adjoints[instr->index] = reverse_new_variable(b, nothing(b, instr->type), NULL);
  }
}

static ir_instr *update(ir_builder *b, ir_op op, ir_access access, ir_instr *place, ir_instr *value) {
  ir_instr *instr =
      ir_emit(b, op, op == IR_ACCUMULATE ? IR_VOID : value->type, 2, (ir_instr *[]){place, value});
  instr->access = access;
  instr->access.combine = IR_FADD;
  return instr;
}

void reverse_finish_adjoints(const reverser *r, ir_builder *b) {
  for (size_t k = 0; k < b->function->parameters.count; k++) {
    ir_variable *sum = r->parameter_adjoints[k];
    if (!sum) continue;
    const ir_parameter *shadow = &r->g->kernel->parameters.items[r->g->shadow_parameters[k]];
    b->at = shadow->at;
    ir_instr *first = ir_int(b, IR_I64, 0);
    update(b, IR_ACCUMULATE, ir_cell_access(shadow->memory, ir_type_cell(sum->type)), first, ir_get(b, sum));
  }
}

// ---- Memory ----

static ir_access shadow_cell(const reverser *r, const ir_instr *access) {
  ir_access cell = ir_cell_access(ir_shadow_of_access(r->g, access), access->access.cell);
  cell.is_unchecked = access->access.is_unchecked;
  return cell;
}

static ir_instr *lane_place(const reverser *r, ir_builder *b, const ir_instr *access, uint32_t lane) {
  ir_instr *place = r->copies[access->args[0]->id];
  return lane ? ir_binary_int(b, IR_ADD, place, (int64_t)lane * ir_cell_size(access->access.cell)) : place;
}

bool reverse_is_part_of_update(const reverser *r, const ir_instr *access) {
  enum { LONGEST_UPDATE = 2000 };
  bool is_load = access->op == IR_LOAD;
  int steps = 0;
  for (const ir_instr *other = access;
       other && steps++ < LONGEST_UPDATE && !r->meets[other->id] && !r->escapes[other->id];
       other = is_load ? other->next : other->previous)
    if (other->op == (is_load ? IR_STORE : IR_LOAD) && reverse_same_place(other, access)) return true;
  return false;
}

static bool is_only_read_in_place(const reverser *r, const ir_instr *load) {
  if (!reverse_is_own_element(load)) return false;
  IR_WALK (instr, r->g->function) {
    if (instr->op == IR_LOAD && instr->access.memory == load->access.memory &&
        !reverse_same_place(instr, load))
      return false;
  }
  return true;
}

// Opens the two arms of a branch on whether the launch has one axis.
static void split_on_rank(ir_builder *b, ir_builder *one_axis, ir_builder *more_axes) {
  ir_instr *branch = ir_if(b, ir_binary_int(b, IR_EQ, ir_ask(b, IR_RANK, 0), 1));
  *one_axis = ir_builder_inside(b, &branch->body);
  *more_axes = ir_builder_inside(b, &branch->otherwise);
}

static void add_plainly(ir_builder *b, ir_access cell, ir_instr *place, ir_instr *term) {
  ir_instr *sum = ir_binary(b, IR_FADD, ir_load(b, cell, place), term);
  ir_store(b, cell, place, &sum);
}

// The shadow of a memory that is written is read before the launch ends, too early for accumulate().
static void unwind_load(const reverser *r, ir_builder *b, const ir_instr *load, uint32_t lane,
                        ir_instr *adjoint) {
  const ir_memory *memory = load->access.memory;
  ir_access cell = shadow_cell(r, load);
  ir_instr *place = lane_place(r, b, load, lane);
  if (ir_is_per_item(memory) || reverse_is_part_of_update(r, load)) {
    add_plainly(b, cell, place, adjoint);
  } else if (is_only_read_in_place(r, load)) {
    ir_builder alone, shared;
    split_on_rank(b, &alone, &shared);
    add_plainly(&alone, cell, place, adjoint);
    update(&shared, IR_ATOMIC, cell, place, adjoint);
  } else {
    update(b, ir_is_writable(memory) ? IR_ATOMIC : IR_ACCUMULATE, cell, place, adjoint);
  }
}

static void take_adjoints(const reverser *r, ir_builder *b, const ir_instr *store, bool is_alone) {
  ir_access cell = shadow_cell(r, store);
  for (uint32_t lane = 0; lane < store->access.lanes; lane++) {
    const ir_instr *value = store->args[lane + 1];
    ir_instr *place = lane_place(r, b, store, lane), *zero = ir_float(b, value->type, 0);
    ir_instr *adjoint = is_alone ? ir_load(b, cell, place) : update(b, IR_EXCHANGE, cell, place, zero);
    if (is_alone) ir_store(b, cell, place, &zero);
    add_to(b, r->value_adjoints[value->id], adjoint);
  }
}

// Several items may store the same value, and then just one of them must get its adjoint.
static void unwind_store(const reverser *r, ir_builder *b, const ir_instr *store) {
  bool is_alone = ir_is_per_item(store->access.memory) || reverse_is_part_of_update(r, store);
  if (is_alone || !reverse_is_own_element(store)) {
    take_adjoints(r, b, store, is_alone);
    return;
  }
  ir_builder alone, shared;
  split_on_rank(b, &alone, &shared);
  take_adjoints(r, &alone, store, true);
  take_adjoints(r, &shared, store, false);
}

// ---- Values ----

static ir_instr *group_sum(ir_builder *b, ir_instr *term) {
  ir_instr *total = ir_unary(b, IR_COLLECTIVE, term);
  total->collective.what = IR_REDUCE;
  total->collective.combine = IR_FADD;
  return total;
}

// An item's adjoint is the sum of those after it. The total less a scan would be quicker, but would cancel.
static void unwind_scan(const reverser *r, ir_builder *outer, const ir_instr *scan, ir_instr *adjoint) {
  ir_instr *own = reverse_local_number(outer), *items = reverse_group_items(outer), *item = NULL;
  ir_instr *first = ir_int(outer, IR_I64, 0), *zero = nothing(outer, scan->type);
  ir_builder b = reverse_count(outer, first, items, ir_int(outer, IR_I64, 1), &item);
  ir_instr *sees_it = ir_binary(&b, scan->collective.what == IR_SCAN_INCLUSIVE ? IR_SLE : IR_SLT, item, own);
  ir_instr *total = group_sum(&b, ir_select(&b, sees_it, adjoint, zero));
  add_to(&b, r->value_adjoints[scan->args[0]->id],
         ir_select(&b, ir_binary(&b, IR_EQ, item, own), total, zero));
}

static void unwind_collective(const reverser *r, ir_builder *b, const ir_instr *instr, ir_instr *adjoint) {
  ir_collective what = instr->collective.what;
  if (what != IR_REDUCE && what != IR_BROADCAST) {
    unwind_scan(r, b, instr, adjoint);
    return;
  }
  ir_instr *total = group_sum(b, adjoint);
  if (what == IR_BROADCAST) {
    ir_instr *is_source = ir_binary(b, IR_EQ, reverse_local_number(b), r->copies[instr->args[1]->id]);
    total = ir_select(b, is_source, total, nothing(b, instr->type));
  }
  add_to(b, r->value_adjoints[instr->args[0]->id], total);
}

static void unwind_operation(const reverser *r, ir_builder *b, const ir_instr *instr, ir_instr *adjoint) {
  uint32_t reads = reverse_adjoint_reads(r, instr);
  ir_instr **operands = ARENA_ARRAY(r->pool, ir_instr *, instr->count);
  for (uint32_t k = 0; k < instr->count; k++)
    if (reads >> k & 1) operands[k] = r->copies[instr->args[k]->id];
  ir_instr *result = reads & IR_READS_RESULT ? r->copies[instr->id] : NULL;
  for (uint32_t k = 0; k < instr->count; k++)
    if (passes_to(r, instr, k))
      add_to(b, r->value_adjoints[instr->args[k]->id], ir_chain(b, instr, operands, result, k, adjoint));
}

static void unwind_value(const reverser *r, ir_builder *b, const ir_instr *instr) {
  ir_instr *adjoint = ir_get(b, r->value_adjoints[instr->id]);
  switch (instr->op) {
  case IR_PARAM: add_to(b, r->parameter_adjoints[instr->index], adjoint); break;
  case IR_GET: add_to(b, r->variable_adjoints[instr->variable->id], adjoint); break;
  case IR_LOAD: unwind_load(r, b, instr, 0, adjoint); break;
  case IR_EXTRACT: break;
  case IR_COLLECTIVE: unwind_collective(r, b, instr, adjoint); break;
  case IR_EXCHANGE:
    ir_refuse_gradient(r->g, instr->at, "reverse mode does not go through an atomic exchange");
  default: unwind_operation(r, b, instr, adjoint); break;
  }
}

void reverse_adjoint(reverser *r, ir_builder *b, const ir_instr *instr) {
  if (instr->op == IR_SET) {
    ir_variable *adjoint = r->variable_adjoints[instr->variable->id];
    add_to(b, r->value_adjoints[instr->args[0]->id], ir_get(b, adjoint));
    ir_set(b, adjoint, nothing(b, adjoint->type));
  } else if (instr->op == IR_STORE) {
    unwind_store(r, b, instr);
  } else if (instr->op == IR_ACCUMULATE || instr->op == IR_ATOMIC) {
    ir_instr *seed = ir_load(b, shadow_cell(r, instr), lane_place(r, b, instr, 0));
    add_to(b, r->value_adjoints[instr->args[1]->id], seed);
  } else if (is_vector_load(instr)) {
    for (const ir_instr *lane = instr->next; lane && lane->op == IR_EXTRACT; lane = lane->next)
      if (r->value_adjoints[lane->id])
        unwind_load(r, b, instr, lane->index, ir_get(b, r->value_adjoints[lane->id]));
  } else {
    unwind_value(r, b, instr);
  }
}
