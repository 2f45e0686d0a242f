// Constant expressions. They are lowered like any other, into a function that is thrown away, and lowering
// folds them: so a constant always has the value that the same expression would have at run time.
#include "front/lowering.h"

#include <string.h>

value not_constant(lowering *l, const expr *e) {
  if (!l->culprit) l->culprit = e;
  return lower_zeros(l, e->type);
}

// The memory that a stored pointer is into, or NULL.
static ir_memory *memory_at(compiler *c, uint64_t pointer) {
  uint64_t id = (pointer + (UINT64_C(1) << (IR_POINTER_SHIFT - 1))) >> IR_POINTER_SHIFT;
  return id >= 1 && id <= c->module->memories.count ? c->module->memories.items[id - 1] : NULL;
}

void note_pointer_in_data(compiler *c, uint64_t pointer) {
  ir_memory *memory = memory_at(c, pointer);
  if (memory) memory->named_in_data = true;
}

ir_instr *constant_load(lowering *l, const place *from) {
  const ir_memory *memory = from->pointer->op == IR_CONST ? memory_at(l->c, from->pointer->bits) : NULL;
  uint64_t offset = from->pointer->bits & ((UINT64_C(1) << IR_POINTER_SHIFT) - 1), bits = 0;
  uint32_t size = type_size(from->type);
  if (!memory || memory->space != IR_CONSTANT || !memory->data || offset + size > memory->size)
    return ir_load(&l->b, ir_cell_access(NULL, lane_cell(from->type)), from->pointer);
  memcpy(&bits, memory->data + offset, size);
  return lower_wrap(l, ir_const(&l->b, lane_type(from->type), bits), from->type);
}

const expr *constant_lanes(compiler *c, expr *e, uint64_t lanes[MAX_LANES]) {
  if (e->kind == EXPR_CONSTANT) {
    lanes[0] = lane_type(e->type) == IR_I32 ? (uint32_t)e->bits : e->bits;
    return NULL;
  }
  if (!c->constants) {
    c->constants = ir_new_module(c->scratch);
    ir_new_function(c->constants, "constants", IR_VOID, e->where.at);
  }
  lowering l = {.c = c, .b = ir_builder_at_end(c->constants, c->constants->functions.items[0])};
  value v = lower_value(&l, e);
  if (l.culprit) return l.culprit;
  for (unsigned k = 0; k < e->type->lanes; k++) {
    if (v.lane[k]->op != IR_CONST) return e;
    lanes[k] = v.lane[k]->bits;
  }
  return NULL;
}

const expr *constant_integer(compiler *c, expr *e, int64_t *out) {
  uint64_t lanes[MAX_LANES] = {0};
  const expr *culprit = constant_lanes(c, e, lanes);
  if (!culprit)
    *out = lane_type(e->type) == IR_I32 && type_is_signed(e->type) ? (int32_t)lanes[0] : (int64_t)lanes[0];
  return culprit;
}

static const expr *write_value(compiler *c, expr *e, uint8_t *to) {
  if (e->type->kind == TYPE_RECORD) {
    bool is_known = e->kind == EXPR_VARIABLE && e->symbol->kind == SYMBOL_STATIC && e->symbol->is_defined &&
                    (!e->symbol->name || type_is_read_only(e->type));
    if (is_known && e->symbol->data) memcpy(to, e->symbol->data, type_size(e->type));
    return is_known ? NULL : e;
  }
  uint64_t lanes[MAX_LANES] = {0};
  const expr *culprit = constant_lanes(c, e, lanes);
  if (culprit) return culprit;
  size_t size = ir_cell_size(lane_cell(e->type));
  for (unsigned k = 0; k < e->type->lanes; k++) memcpy(to + k * size, &lanes[k], size);
  if (e->type->kind == TYPE_POINTER) note_pointer_in_data(c, lanes[0]);
  return NULL;
}

const expr *constant_data(compiler *c, symbol *variable, const initialiser *values) {
  uint8_t *data = NULL;
  if (values->parts.count) {
    count_data(c, type_size(variable->type), variable->where);
    data = arena_alloc(c->module->pool, type_size(variable->type) + 1, 1);
  }
  for (size_t k = 0; k < values->parts.count; k++) {
    const expr *culprit = write_value(c, values->parts.items[k].value, data + values->parts.items[k].offset);
    if (culprit) return culprit;
  }
  variable->data = data;
  if (variable->memory) memory_of_static(c, variable);
  return NULL;
}
