// Finding, reading and writing objects.
#include "front/lowering.h"

// An aggregate up to this size is copied piece by piece, so that passes can keep it in variables.
enum { SMALL_BYTES = 256, SMALL_COUNT = 32, FULL_ALIGN = 16 };

static uint32_t common_align(uint32_t align, uint32_t offset) {
  uint32_t bits = align | offset | FULL_ALIGN;
  return bits & -bits;
}

place place_at(lowering *l, ir_instr *pointer, const type *t) {
  return (place){
      .type = t, .pointer = pointer, .align = type_align(t), .is_volatile = t->is.is_volatile, .at = l->b.at};
}

static place place_in(lowering *l, ir_memory *memory, const type *t) {
  place whole = place_at(l, ir_address(&l->b, memory), t);
  whole.align = FULL_ALIGN;
  return whole;
}

static place place_part(lowering *l, const place *whole, const type *t, uint32_t offset) {
  place part = *whole;
  part.type = t;
  part.swizzle = NULL;
  part.is_volatile |= t->is.is_volatile;
  part.align = common_align(whole->align, offset);
  if (offset) part.pointer = lower_binary_int(l, IR_PTR_ADD, whole->pointer, offset);
  return part;
}

static place place_element(lowering *l, const place *whole, const type *t, ir_instr *index,
                           const type *index_type) {
  place part = place_part(l, whole, t, 0);
  part.align = common_align(whole->align, type_size(t));
  part.pointer = lower_offset(l, whole->pointer, index, index_type, type_size(t));
  return part;
}

static ir_memory *private_memory(lowering *l, const type *t, const char *title, source_position at) {
  ir_memory *memory = memory_new(l->c, IR_PRIVATE, title, t, at);
  memory->owner = l->b.function;
  if (t->sized_by) memory->count_parameter = t->sized_by->parameter;
  return memory;
}

place place_temporary(lowering *l, const type *t, const char *title) {
  return place_in(l, private_memory(l, t, title, l->b.at), t);
}

static void give_storage(lowering *l, symbol *variable) {
  const type *t = variable->type;
  const char *title = variable->name ? variable->name->text : "(literal)";
  if (variable->kind == SYMBOL_LOCAL) {
    variable->memory = memory_new(l->c, IR_LOCAL, title, t, variable->where.at);
  } else if (variable->needs_address || type_is_aggregate(t)) {
    variable->memory = private_memory(l, t, title, variable->where.at);
  } else {
    title = arena_format(l->c->module->pool, "%s", title);
    variable->variables = ARENA_ARRAY(l->c->scratch, ir_variable *, t->lanes);
    for (unsigned k = 0; k < t->lanes; k++)
      variable->variables[k] = ir_new_variable(l->b.module, l->b.function, lane_type(t), title);
  }
}

// A struct parameter stays in the copy that the caller made.
static ir_instr *struct_parameter(lowering *l, const symbol *parameter) {
  uint32_t index = returns_in_memory(l->function->type->base);
  for (int k = 0; k < parameter->parameter; k++)
    index += l->function->type->signature->parameters.items[k]->type->lanes;
  return ir_param(&l->b, index);
}

place place_of_variable(lowering *l, symbol *variable, location where) {
  const type *t = variable->type;
  if (variable->kind == SYMBOL_STATIC) {
    if (l->function && !variable->is_defined)
      error_at(l->c, where, "`%s` is declared but never defined", variable->name->text);
    ir_memory *memory = memory_of_static(l->c, variable);
    if (l->function) return place_in(l, memory, t);
    return place_at(l, ir_const(&l->b, IR_PTR, (uint64_t)memory->id << IR_POINTER_SHIFT), t);
  }
  if (variable->parameter >= 0 && t->kind == TYPE_RECORD)
    return place_at(l, struct_parameter(l, variable), t);
  if (!variable->memory && !variable->variables) give_storage(l, variable);
  return variable->memory ? place_in(l, variable->memory, t)
                          : (place){.type = t, .variables = variable->variables};
}

// Of a value that is not an lvalue.
static place place_of_value(lowering *l, expr *e) {
  value v = lower_value(l, e);
  if (e->type->kind == TYPE_RECORD) return place_at(l, v.lane[0], e->type);
  place spilled = place_temporary(l, e->type, "(value)");
  place_store(l, &spilled, &v);
  return spilled;
}

static place find_place(lowering *l, expr *e) {
  bool is_static = e->kind == EXPR_VARIABLE && e->symbol->kind == SYMBOL_STATIC;
  if (!l->function && !is_static && (e->kind < EXPR_DEREFERENCE || e->kind > EXPR_SWIZZLE)) {
    not_constant(l, e);
    return place_at(l, ir_const(&l->b, IR_PTR, 0), e->type);
  }
  if (e->kind == EXPR_VARIABLE || e->kind == EXPR_LITERAL) {
    place whole = place_of_variable(l, e->symbol, e->where);
    if (e->kind == EXPR_LITERAL) lower_initialiser(l, &whole, e->initialiser);
    return whole;
  }
  if (e->kind == EXPR_DEREFERENCE) return place_at(l, lower_value(l, e->left).lane[0], e->type);
  if (e->kind > EXPR_SWIZZLE) return place_of_value(l, e);

  place whole = lower_place(l, e->left);
  if (e->kind == EXPR_MEMBER) return place_part(l, &whole, e->type, e->offset);
  if (e->kind == EXPR_ELEMENT)
    return place_element(l, &whole, e->type, lower_value(l, e->right).lane[0], e->right->type);
  whole.swizzle = e;
  return whole;
}

place lower_place(lowering *l, expr *e) {
  l->b.at = e->where.at;
  place found = find_place(l, e);
  found.at = l->b.at = e->where.at;
  return found;
}

static ir_access access_for(const lowering *l, const place *p) {
  return (ir_access){.cell = lane_cell(p->type),
                     .lanes = p->type->lanes,
                     .align = (uint8_t)common_align(p->align, type_size(p->type)),
                     .is_volatile = p->is_volatile,
                     .is_unchecked = l->mode.is_unchecked};
}

static place place_lane(lowering *l, const place *vector, unsigned lane) {
  const type *element = type_element(vector->type);
  return place_part(l, vector, element, lane * type_size(element));
}

// The unsigned integer that has the bits of a lane.
static const type *bits_type(const type *t) {
  return type_scalar(t->kind == TYPE_POINTER ? TYPE_ULONG : type_mask(t)->kind + 1);
}

static ir_instr *load_bytes(lowering *l, const place *from) {
  const type *byte = type_scalar(TYPE_UCHAR), *word = bits_type(from->type);
  ir_instr *bits = ir_int(&l->b, lane_type(word), 0);
  for (uint32_t k = 0; k < type_size(word); k++) {
    place part = place_part(l, from, byte, k);
    ir_instr *piece = lower_convert(l, place_load(l, &part).lane[0], byte, word);
    bits = lower_binary(l, IR_OR, bits, lower_binary_int(l, IR_SHL, piece, 8 * k));
  }
  if (type_is_float(from->type)) return lower_cast(l, IR_BITCAST, lane_type(from->type), bits);
  return lower_convert(l, bits, word, from->type);
}

static void store_bytes(lowering *l, const place *to, ir_instr *x) {
  const type *byte = type_scalar(TYPE_UCHAR), *word = bits_type(to->type);
  ir_instr *bits = lower_cast(l, x->type == IR_PTR ? IR_PTR_TO_INT : IR_BITCAST, lane_type(word), x);
  for (uint32_t k = 0; k < type_size(word); k++) {
    place part = place_part(l, to, byte, k);
    place_store(l, &part,
                &(value){{lower_convert(l, lower_binary_int(l, IR_LSHR, bits, 8 * k), word, byte)}});
  }
}

static value load_from_memory(lowering *l, const place *from) {
  value v = {0};
  ir_access access = access_for(l, from);
  if (l->function && access.align >= ir_cell_size(access.cell)) {
    ir_instr *load = ir_load(&l->b, access, from->pointer);
    for (unsigned k = 0; k < access.lanes; k++) v.lane[k] = ir_extract(&l->b, load, k);
  } else if (access.lanes == 1) {
    v.lane[0] = l->function ? load_bytes(l, from) : constant_load(l, from);
  } else {
    for (unsigned k = 0; k < access.lanes; k++) {
      place lane = place_lane(l, from, k);
      v.lane[k] = load_from_memory(l, &lane).lane[0];
    }
  }
  return v;
}

value lower_swizzle(lowering *l, const expr *swizzle, const value *vector) {
  value v = {0};
  for (unsigned k = 0; k < swizzle->type->lanes; k++) {
    unsigned lane = swizzle->lanes[k];
    v.lane[k] = lane < MAX_LANES ? vector->lane[lane] : ir_const(&l->b, lane_type(swizzle->type), 0);
  }
  return v;
}

value place_load(lowering *l, const place *from) {
  const expr *swizzle = from->swizzle;
  value v = {0};
  if (from->variables) {
    unsigned count = swizzle ? swizzle->type->lanes : from->type->lanes;
    for (unsigned k = 0; k < count; k++) {
      unsigned lane = swizzle ? swizzle->lanes[k] : k;
      v.lane[k] =
          lane < MAX_LANES ? ir_get(&l->b, from->variables[lane]) : ir_const(&l->b, lane_type(from->type), 0);
    }
    return v;
  }
  l->b.at = from->at;
  if (swizzle && swizzle->type->lanes == 1 && swizzle->lanes[0] < MAX_LANES) {
    place lane = place_lane(l, from, swizzle->lanes[0]);
    return load_from_memory(l, &lane);
  }
  v = load_from_memory(l, from);
  return swizzle ? lower_swizzle(l, swizzle, &v) : v;
}

void place_store(lowering *l, const place *to, const value *v) {
  if (to->pointer) l->b.at = to->at;
  ir_access access = access_for(l, to);
  bool is_aligned = access.align >= ir_cell_size(access.cell);
  if (to->pointer && !to->swizzle && is_aligned) {
    ir_store(&l->b, access, to->pointer, v->lane);
    return;
  }
  if (to->pointer && access.lanes == 1) {
    store_bytes(l, to, v->lane[0]);
    return;
  }
  for (unsigned k = 0; k < (to->swizzle ? to->swizzle->type : to->type)->lanes; k++) {
    unsigned lane = to->swizzle ? to->swizzle->lanes[k] : k;
    if (lane == MAX_LANES) continue;
    if (to->variables) {
      ir_set(&l->b, to->variables[lane], v->lane[k]);
    } else {
      place part = place_lane(l, to, lane);
      place_store(l, &part, &(value){{v->lane[k]}});
    }
  }
}

counted_loop counted_loop_begin(lowering *l, ir_instr *first, ir_instr *end) {
  counted_loop loop = {l->b, ir_new_variable(l->b.module, l->b.function, first->type, NULL), NULL};
  ir_set(&l->b, loop.counter, first);
  ir_instr *construct = ir_statement(&l->b, IR_LOOP);
  l->b.body = &construct->body;
  loop.index = ir_get(&l->b, loop.counter);
  ir_break_if(&l->b, ir_unary(&l->b, IR_NOT, ir_binary(&l->b, IR_SLT, loop.index, end)), construct);
  return loop;
}

void counted_loop_end(lowering *l, const counted_loop *loop, ir_instr *step) {
  ir_set(&l->b, loop->counter, ir_binary(&l->b, IR_ADD, loop->index, step));
  l->b = loop->outside;
}

// Copies, or clears if `from` is NULL.
static void transfer(lowering *l, const place *to, const place *from);

static void transfer_part(lowering *l, const place *to, const place *from, const type *t, uint32_t offset) {
  place target = place_part(l, to, t, offset), source = from ? place_part(l, from, t, offset) : target;
  transfer(l, &target, from ? &source : NULL);
}

static void transfer_elements(lowering *l, const place *to, const place *from, const type *element) {
  uint32_t size = type_size(to->type), count = size / type_size(element);
  if (size <= SMALL_BYTES && count <= SMALL_COUNT) {
    for (uint32_t k = 0; k < count; k++) transfer_part(l, to, from, element, k * type_size(element));
    return;
  }
  ir_instr *first = ir_int(&l->b, IR_I32, 0);
  counted_loop loop = counted_loop_begin(l, first, ir_int(&l->b, IR_I32, count));
  const type *index_type = type_scalar(TYPE_INT);
  place target = place_element(l, to, element, loop.index, index_type);
  place source = from ? place_element(l, from, element, loop.index, index_type) : target;
  transfer(l, &target, from ? &source : NULL);
  counted_loop_end(l, &loop, ir_int(&l->b, IR_I32, 1));
}

static void transfer(lowering *l, const place *to, const place *from) {
  static const type_kind words[] = {[1] = TYPE_UCHAR, [2] = TYPE_USHORT, [4] = TYPE_UINT, [8] = TYPE_ULONG};
  const type *t = to->type;
  if (type_size(t) == 0) return;
  lower_count_work(l);
  if (t->kind == TYPE_ARRAY) {
    transfer_elements(l, to, from, type_innermost(t));
  } else if (t->kind != TYPE_RECORD) {
    value v = from ? place_load(l, from) : lower_zeros(l, t);
    place_store(l, to, &v);
  } else if (t->record->is_union || (type_size(t) > SMALL_BYTES && !float_runs_of(l->c->scratch, t).count)) {
    // Floats that went as words would lose their derivatives.
    transfer_elements(l, to, from, type_scalar(words[common_align(type_align(t), type_size(t) | 8)]));
  } else {
    for (size_t k = 0; k < t->record->members.count; k++) {
      const member *m = &t->record->members.items[k];
      if (type_size(m->type)) transfer_part(l, to, from, m->type, m->offset);
    }
  }
}

void place_copy(lowering *l, const place *to, const place *from) { transfer(l, to, from); }

void place_clear(lowering *l, const place *to) { transfer(l, to, NULL); }

void lower_store(lowering *l, const place *to, expr *e) {
  if (e->type->kind == TYPE_RECORD) {
    place from = lower_place(l, e);
    place_copy(l, to, &from);
  } else {
    value v = lower_value(l, e);
    place_store(l, to, &v);
  }
}

static bool covers(const initialiser *values, const type *t) {
  uint32_t end = 0;
  for (size_t k = 0; k < values->parts.count && values->parts.items[k].offset == end; k++)
    end += type_size(values->parts.items[k].value->type);
  return end == type_size(t);
}

static bool is_plain_number(const expr *e) {
  while (e->kind == EXPR_CONVERT || e->kind == EXPR_UNARY) e = e->left;
  return e->kind == EXPR_CONSTANT;
}

// A long table of numbers is copied from constant data, since a store for each would be slow to compile.
static bool copy_table(lowering *l, const place *to, const initialiser *values) {
  enum { LONG_TABLE = 1024 };
  size_t count = values->parts.count;
  if (!l->function || count <= LONG_TABLE || !covers(values, to->type)) return false;
  for (size_t k = 0; k < count; k++)
    if (!is_plain_number(values->parts.items[k].value)) return false;
  symbol *table = ARENA_NEW(l->c->scratch, symbol);
  *table = (symbol){.kind = SYMBOL_STATIC, .type = to->type, .where = {.at = l->b.at}, .is_string = true};
  if (constant_data(l->c, table, values)) return false;
  place from = place_in(l, memory_of_static(l->c, table), to->type);
  place_copy(l, to, &from);
  return true;
}

void lower_initialiser(lowering *l, const place *to, const initialiser *values) {
  if (copy_table(l, to, values)) return;
  if (!covers(values, to->type)) place_clear(l, to);
  for (size_t k = 0; k < values->parts.count; k++) {
    const initial_value *part = &values->parts.items[k];
    place target = place_part(l, to, part->value->type, part->offset);
    lower_store(l, &target, part->value);
  }
}
