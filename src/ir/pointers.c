// Removes the pointers that simplifying has left. Each becomes two integers, a memory's id and an offset, and
// an access through it becomes a choice among direct accesses to the memories that it may point into.
#include "base/bitset.h"
#include "ir/limits.h"
#include "ir/offsets.h"
#include "ir/passes.h"

enum { WIDEST_UNIT = 16 };

typedef struct {
  uint64_t *memories; // That it may point into, by id.
  uint32_t unit;      // Its offset is a multiple of this.
} reach;

typedef struct {
  ir_instr *id, *offset;
} pointer_parts;

typedef struct {
  ir_variable *id, *units;
} variable_parts;

typedef struct {
  ir_module *module;
  ir_function *function;
  arena *scratch;
  size_t words;
  reach *of_value, *of_variable;
  reach stray; // Of any pointer that comes from memory or from an integer.
  pointer_parts *values;
  variable_parts *variables;
  bool grew;
} resolver;

static reach *prepared(const resolver *r, reach *slot) {
  if (!slot->memories) *slot = (reach){ARENA_ARRAY(r->scratch, uint64_t, r->words), WIDEST_UNIT};
  return slot;
}

static void widen(resolver *r, reach *to, reach *from, uint32_t unit) {
  r->grew |= bitset_merge(prepared(r, to)->memories, prepared(r, from)->memories, r->words);
  if (unit > from->unit) unit = from->unit;
  r->grew |= unit < to->unit;
  if (unit < to->unit) to->unit = unit;
}

static void follow(resolver *r, const ir_instr *instr) {
  reach *own = &r->of_value[instr->id];
  for (uint32_t k = 0; k < instr->count; k++) {
    if (instr->args[k]->type != IR_PTR) continue;
    reach *operand = &r->of_value[instr->args[k]->id];
    if (instr->op == IR_PTR_ADD) widen(r, own, operand, ir_offset_alignment(instr->args[1], WIDEST_UNIT));
    if (instr->op == IR_SELECT) widen(r, own, operand, WIDEST_UNIT);
    if (instr->op == IR_SET) widen(r, &r->of_variable[instr->variable->id], operand, WIDEST_UNIT);
    if (instr->op == IR_PTR_TO_INT || (instr->op == IR_STORE && k > 0)) widen(r, &r->stray, operand, 1);
  }
  if (instr->type != IR_PTR) return;
  prepared(r, own);
  if (instr->op == IR_ADDRESS) bitset_add(own->memories, instr->memory->id);
  if (instr->op == IR_GET) widen(r, own, &r->of_variable[instr->variable->id], WIDEST_UNIT);
  if (instr->op == IR_LOAD || instr->op == IR_INT_TO_PTR || (instr->op == IR_CONST && instr->bits))
    widen(r, own, &r->stray, 1);
}

static void find_reach(resolver *r) {
  ir_memory *const *memories = r->module->memories.items;
  prepared(r, &r->stray);
  for (size_t k = 0; k < r->module->memories.count; k++)
    if (memories[k]->named_in_data) bitset_add(r->stray.memories, k + 1);
  size_t visits = 0;
  do {
    ir_limit_revisits(r->scratch, r->function, &visits);
    r->grew = false;
    IR_WALK (instr, r->function) follow(r, instr);
  } while (r->grew);

  // The entry, which comes last, may meet pointers that this function left in static data.
  BITSET_EACH (id, r->stray.memories, r->words)
    memories[id - 1]->named_in_data |= memories[id - 1]->space != IR_PRIVATE;
}

static ir_instr *pack(ir_builder *b, pointer_parts parts) {
  ir_instr *high = ir_binary_int(b, IR_SHL, ir_convert(b, IR_ZEXT, IR_I64, parts.id), IR_POINTER_SHIFT);
  return ir_binary(b, IR_ADD, high, parts.offset);
}

static pointer_parts unpack(ir_builder *b, ir_instr *bits) {
  ir_instr *rounded = ir_binary_int(b, IR_ADD, bits, INT64_C(1) << (IR_POINTER_SHIFT - 1));
  ir_instr *id = ir_binary_int(b, IR_LSHR, rounded, IR_POINTER_SHIFT);
  ir_instr *offset = ir_binary(b, IR_SUB, bits, ir_binary_int(b, IR_SHL, id, IR_POINTER_SHIFT));
  return (pointer_parts){ir_convert(b, IR_NARROW, IR_I32, id), offset};
}

static variable_parts parts_of_variable(const resolver *r, const ir_variable *variable) {
  variable_parts *parts = &r->variables[variable->id];
  if (!parts->id) {
    parts->id = ir_new_variable(r->module, r->function, IR_I32, variable->name);
    parts->units = ir_new_variable(r->module, r->function, IR_I64, variable->name);
  }
  return *parts;
}

static pointer_parts split_value(const resolver *r, ir_builder *b, ir_instr *instr) {
  switch (instr->op) {
  case IR_ADDRESS: return (pointer_parts){ir_int(b, IR_I32, instr->memory->id), ir_int(b, IR_I64, 0)};
  case IR_CONST: return unpack(b, ir_const(b, IR_I64, instr->bits));
  case IR_INT_TO_PTR: return unpack(b, instr->args[0]);
  case IR_PTR_ADD: {
    pointer_parts base = r->values[instr->args[0]->id];
    return (pointer_parts){base.id, ir_binary(b, IR_ADD, base.offset, instr->args[1])};
  }
  case IR_SELECT: {
    pointer_parts x = r->values[instr->args[1]->id], y = r->values[instr->args[2]->id];
    ir_instr *id = ir_select(b, instr->args[0], x.id, y.id);
    return (pointer_parts){id, ir_select(b, instr->args[0], x.offset, y.offset)};
  }
  default: {
    variable_parts parts = parts_of_variable(r, instr->variable);
    ir_instr *id = ir_get(b, parts.id);
    uint32_t unit = r->of_variable[instr->variable->id].unit;
    return (pointer_parts){id, ir_binary_int(b, IR_MUL, ir_get(b, parts.units), unit)};
  }
  }
}

// A twin of the access that goes to one memory, and leaves what it reads in `results`.
static void access_memory(ir_builder *b, const ir_instr *instr, ir_memory *memory, ir_instr *offset,
                          ir_variable *const *results) {
  ir_instr *twin = ir_emit_like(b, instr, instr->args);
  twin->access.memory = memory;
  twin->args[0] = offset;
  for (uint32_t lane = 0; instr->type != IR_VOID && lane < instr->access.lanes; lane++)
    ir_set(b, results[lane], ir_extract(b, twin, lane));
}

// Replaces the access. Returns its first result, if it has one.
static ir_instr *dispatch_access(const resolver *r, ir_builder *b, ir_instr *instr) {
  pointer_parts place = r->values[instr->args[0]->id];
  const uint64_t *reached = r->of_value[instr->args[0]->id].memories;
  uint32_t lanes = instr->type == IR_VOID ? 0 : instr->access.lanes;
  ir_variable *results[16] = {0};
  for (uint32_t lane = 0; lane < lanes; lane++) {
    results[lane] = ir_new_variable(r->module, r->function, instr->type, NULL);
    ir_set(b, results[lane], ir_const(b, instr->type, 0));
  }

  ir_instr *block = ir_statement(b, IR_BLOCK);
  ir_builder choice = ir_builder_inside(b, &block->body);
  BITSET_EACH (id, reached, r->words) {
    ir_memory *memory = r->module->memories.items[id - 1];
    ir_instr *is_this_one = ir_binary_int(&choice, IR_EQ, place.id, (int64_t)id);
    if (instr->op != IR_LOAD && !ir_is_writable(memory)) {
      ir_check(&choice, ir_unary(&choice, IR_NOT, is_this_one), place.id,
               (ir_site){.kind = IR_FAULT_POINTER, .memory = memory, .is_write = true});
      continue;
    }
    if (bitset_next(reached, r->words, id + 1) == SIZE_MAX) { // The last needs no branch, unless it is wrong.
      if (!r->module->unchecked)
        ir_check(&choice, is_this_one, place.id,
                 (ir_site){.kind = IR_FAULT_POINTER, .is_write = instr->op != IR_LOAD});
      access_memory(&choice, instr, memory, place.offset, results);
      ir_jump(&choice, IR_BREAK, block);
      break;
    }
    ir_builder arm = ir_builder_inside(&choice, &ir_if(&choice, is_this_one)->body);
    access_memory(&arm, instr, memory, place.offset, results);
    ir_jump(&arm, IR_BREAK, block);
  }
  if (ir_falls_through(&block->body))
    ir_check(&choice, ir_const(&choice, IR_BOOL, 0), place.id,
             (ir_site){.kind = IR_FAULT_POINTER, .is_write = instr->op != IR_LOAD});

  ir_instr *values[16] = {0};
  for (uint32_t lane = 0; lane < lanes; lane++) values[lane] = ir_get(b, results[lane]);
  ir_replace_load(b, instr, values);
  return values[0];
}

static void resolve_access(const resolver *r, ir_builder *b, ir_instr *instr) {
  bool loads_pointer = instr->type == IR_PTR;
  if (instr->access.cell == IR_CELL_PTR) {
    instr->access.cell = IR_CELL_I64;
    if (loads_pointer) instr->type = IR_I64;
    if (!loads_pointer) instr->args[1] = pack(b, r->values[instr->args[1]->id]);
  }
  ir_builder after = ir_builder_after(r->module, r->function, instr);
  ir_instr *value = instr->access.memory ? instr : dispatch_access(r, b, instr);
  if (loads_pointer) r->values[instr->id] = unpack(&after, value);
}

static void resolve(const resolver *r, ir_instr *instr) {
  // A pointer is still known by the instruction that made it, so only integers are brought up to date.
  for (uint32_t k = 0; k < instr->count; k++) {
    ir_instr *operand = instr->args[k];
    if (operand->replacement && !r->values[operand->id].id) instr->args[k] = operand->replacement;
  }
  ir_builder b = ir_builder_before(r->module, r->function, instr);
  if (ir_is_access(instr)) {
    resolve_access(r, &b, instr);
  } else if (instr->type == IR_PTR) {
    r->values[instr->id] = split_value(r, &b, instr);
    ir_remove(instr);
  } else if (instr->op == IR_PTR_TO_INT) {
    ir_replace(instr, pack(&b, r->values[instr->args[0]->id]));
  } else if (instr->op == IR_SET && instr->variable->type == IR_PTR) {
    variable_parts to = parts_of_variable(r, instr->variable);
    pointer_parts from = r->values[instr->args[0]->id];
    ir_set(&b, to.id, from.id);
    ir_set(&b, to.units, ir_divide_offset(&b, from.offset, r->of_variable[instr->variable->id].unit));
    ir_remove(instr);
  }
}

// Each memory that an access may reach takes a constant, a test, a branch, the access, a result and a break.
static void limit_choices(const resolver *r) {
  enum { ARM_OPERATIONS = 6 };
  size_t added = 0;
  IR_WALK (instr, r->function) {
    if (!ir_is_access(instr) || instr->access.memory) continue;
    BITSET_EACH (id, r->of_value[instr->args[0]->id].memories, r->words) added += ARM_OPERATIONS;
    ir_limit_operations(r->scratch, r->function, added,
                        "to choose among the arrays that its pointers may reach");
  }
}

void ir_resolve_pointers(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  resolver r = {.module = module,
                .function = function,
                .scratch = scratch,
                .words = bitset_words(module->memories.count + 1),
                .of_value = ARENA_ARRAY(scratch, reach, function->instr_count),
                .of_variable = ARENA_ARRAY(scratch, reach, function->variables.count),
                .values = ARENA_ARRAY(scratch, pointer_parts, function->instr_count),
                .variables = ARENA_ARRAY(scratch, variable_parts, function->variables.count)};
  find_reach(&r);
  limit_choices(&r);
  LIST(ir_instr *) all = {0};
  IR_WALK (instr, function) LIST_PUSH(scratch, all, instr);
  for (size_t k = 0; k < all.count; k++) resolve(&r, all.items[k]);
  ir_update_function(function);
  arena_free(scratch);
}
