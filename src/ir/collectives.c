// Spells out reductions, scans and broadcasts with local memory and barriers. It runs after ir_converge(), so
// every thread of the group takes part.
#include "ir/passes.h"

typedef struct {
  ir_builder b;
  ir_memory *slots; // 8 bytes for each item.
  ir_type type;
  ir_op combine;
  ir_instr *me;
  int64_t items;
} expansion;

static ir_instr *load_slot(const expansion *e, ir_builder *b, ir_instr *slot) {
  ir_instr *offset = ir_binary_int(b, IR_MUL, slot, ir_type_size(e->type));
  return ir_load(b, ir_cell_access(e->slots, ir_type_cell(e->type)), offset);
}

static void store_slot(const expansion *e, ir_builder *b, ir_instr *slot, ir_instr *value) {
  ir_instr *offset = ir_binary_int(b, IR_MUL, slot, ir_type_size(e->type));
  ir_store(b, ir_cell_access(e->slots, ir_type_cell(e->type)), offset, &value);
}

static ir_builder when(ir_builder *b, ir_instr *condition) {
  return ir_builder_inside(b, &ir_if(b, condition)->body);
}

// Each expansion ends with a barrier, so that the next may use the slots.
static ir_instr *read_first_slot(expansion *e) {
  ir_statement(&e->b, IR_BARRIER);
  ir_instr *result = load_slot(e, &e->b, ir_int(&e->b, IR_I64, 0));
  ir_statement(&e->b, IR_BARRIER);
  return result;
}

// The items for which `condition` holds all store the same value. If there are none, the result is zero.
static ir_instr *announce(expansion *e, ir_instr *condition, ir_instr *value) {
  ir_instr *first = ir_int(&e->b, IR_I64, 0);
  ir_builder leader = when(&e->b, ir_binary_int(&e->b, IR_EQ, e->me, 0));
  store_slot(e, &leader, first, ir_const(&leader, e->type, 0));
  ir_statement(&e->b, IR_BARRIER);
  ir_builder speaker = when(&e->b, condition);
  store_slot(e, &speaker, first, value);
  return read_first_slot(e);
}

// Opens a loop in which *step runs over the powers of two below the group's size, up or down.
static ir_builder over_powers(expansion *e, bool rising, ir_instr **step) {
  int64_t greatest = 1;
  while (2 * greatest < e->items) greatest *= 2;
  ir_variable *power = ir_new_variable(e->b.module, e->b.function, IR_I64, "step");
  ir_set(&e->b, power, ir_int(&e->b, IR_I64, rising ? 1 : greatest));
  ir_instr *loop = ir_statement(&e->b, IR_LOOP);
  ir_builder b = ir_builder_inside(&e->b, &loop->body);
  *step = ir_get(&b, power);
  ir_break_if(&b, ir_binary_int(&b, IR_EQ, *step, rising ? 2 * greatest : 0), loop);
  ir_set(&b, power, ir_binary_int(&b, rising ? IR_SHL : IR_LSHR, *step, 1));
  ir_statement(&b, IR_BARRIER);
  return b;
}

static ir_instr *reduce(expansion *e, ir_instr *value) {
  store_slot(e, &e->b, e->me, value);
  ir_instr *step = NULL;
  ir_builder b = over_powers(e, false, &step);
  ir_instr *partner = ir_binary(&b, IR_ADD, e->me, step), *is_low = ir_binary(&b, IR_SLT, e->me, step);
  b = when(&b, ir_binary(&b, IR_AND, is_low, ir_binary_int(&b, IR_SLT, partner, e->items)));
  ir_instr *own = load_slot(e, &b, e->me);
  store_slot(e, &b, e->me, ir_binary(&b, e->combine, own, load_slot(e, &b, partner)));
  return read_first_slot(e);
}

// The slot `distance` before this item's, or the identity.
static ir_instr *earlier_slot(const expansion *e, ir_builder *b, ir_instr *distance) {
  ir_variable *result = ir_new_variable(b->module, b->function, e->type, NULL);
  ir_set(b, result, ir_const(b, e->type, ir_identity(e->combine, e->type)));
  ir_builder has_one = when(b, ir_binary(b, IR_SLE, distance, e->me));
  ir_set(&has_one, result, load_slot(e, &has_one, ir_binary(&has_one, IR_SUB, e->me, distance)));
  return ir_get(b, result);
}

// Hillis and Steele's scan.
static ir_instr *scan(expansion *e, ir_instr *value, bool exclusive) {
  store_slot(e, &e->b, e->me, value);
  ir_instr *step = NULL;
  ir_builder b = over_powers(e, true, &step);
  ir_instr *earlier = earlier_slot(e, &b, step);
  ir_statement(&b, IR_BARRIER);
  store_slot(e, &b, e->me, ir_binary(&b, e->combine, earlier, load_slot(e, &b, e->me)));

  ir_statement(&e->b, IR_BARRIER);
  ir_instr *result = earlier_slot(e, &e->b, ir_int(&e->b, IR_I64, exclusive));
  ir_statement(&e->b, IR_BARRIER);
  return result;
}

static bool is_vote(const ir_instr *instr) {
  return instr->collective.what == IR_REDUCE && instr->collective.combine == IR_OR;
}

static ir_instr *expand(expansion *e, const ir_instr *instr) {
  ir_instr *value = instr->args[0];
  if (instr->collective.what == IR_BROADCAST)
    return announce(e, ir_binary(&e->b, IR_EQ, e->me, instr->args[1]), value);
  if (is_vote(instr)) return announce(e, ir_binary_int(&e->b, IR_NE, value, 0), value);

  e->slots->size = 8 * (uint64_t)e->items;
  if (instr->collective.what == IR_REDUCE) return reduce(e, value);
  return scan(e, value, instr->collective.what == IR_SCAN_EXCLUSIVE);
}

ir_instr *ir_linear_local_id(ir_builder *b, const ir_variant *variant) {
  ir_instr *id = ir_ask(b, IR_LOCAL_ID, 2);
  for (uint32_t axis = 2; axis-- > 0;) {
    ir_instr *rows = ir_binary_int(b, IR_MUL, id, variant->group[axis]);
    id = ir_binary(b, IR_ADD, rows, ir_ask(b, IR_LOCAL_ID, axis));
  }
  return id;
}

void ir_expand_collectives(ir_program *program) {
  ir_function *function = program->kernel->entry;
  expansion e = {.items = ir_group_items(&program->variant)};
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_COLLECTIVE) continue;
    if (!e.slots) e.slots = ir_new_memory(program->module, IR_LOCAL, "collective", 8, instr->at);
    e.b = ir_builder_before(program->module, function, instr);
    e.type = instr->type;
    e.combine = instr->collective.combine;
    e.me = ir_linear_local_id(&e.b, &program->variant);
    ir_replace(instr, expand(&e, instr));
  }
  ir_update_function(function);
}
