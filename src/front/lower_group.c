// The built-in functions that involve the launch, memory or other items.
#include "front/lowering.h"

#include "ir/lower.h"

#include <string.h>

// Past the third axis, sizes are 1 and ids are 0.
static ir_instr *query(lowering *l, ir_query what, ir_instr *axis) {
  if (what == IR_RANK) return lower_cast(l, IR_NARROW, IR_I32, ir_ask(&l->b, what, 0));
  if (axis->op == IR_CONST && axis->bits < 3) return ir_ask(&l->b, what, (uint32_t)axis->bits);
  ir_instr *result =
      ir_int(&l->b, IR_I64, what == IR_GLOBAL_SIZE || what == IR_LOCAL_SIZE || what == IR_GROUP_COUNT);
  for (uint32_t k = 0; k < 3; k++) {
    ir_instr *answer = ir_ask(&l->b, what, k);
    result = lower_select(l, lower_binary_int(l, IR_EQ, axis, k), answer, result);
  }
  return result;
}

// Axis 0 is fastest.
static ir_instr *linear(lowering *l, ir_query size, ir_instr *const *ids, uint32_t count) {
  ir_instr *result = ids[count - 1];
  for (uint32_t k = count - 1; k-- > 0;)
    result = lower_binary(l, IR_ADD, lower_binary(l, IR_MUL, result, ir_ask(&l->b, size, k)), ids[k]);
  return result;
}

static ir_instr *linear_id(lowering *l, ir_query what) {
  ir_instr *ids[3];
  for (uint32_t k = 0; k < 3; k++) {
    ids[k] = ir_ask(&l->b, what, k);
    if (what == IR_GLOBAL_ID) ids[k] = lower_binary(l, IR_SUB, ids[k], ir_ask(&l->b, IR_GLOBAL_OFFSET, k));
  }
  return linear(l, what == IR_GLOBAL_ID ? IR_GLOBAL_SIZE : IR_LOCAL_SIZE, ids, 3);
}

static ir_instr *atomic(lowering *l, const expr *e, const value *arguments) {
  const type *t = e->call->generic;
  ir_op op = (ir_op)e->call->what.detail;
  ir_instr *operands[3] = {arguments[0].lane[0],
                           e->count > 1 ? arguments[1].lane[0] : ir_int(&l->b, lane_type(t), 1)};
  if (op == IR_SUB) {
    ir_instr *x = operands[1];
    operands[1] =
        type_is_float(t) ? lower_unary(l, IR_FNEG, x) : lower_binary(l, IR_SUB, ir_int(&l->b, x->type, 0), x);
    op = IR_ADD;
  }
  if (op == IR_COMPARE_EXCHANGE) operands[2] = arguments[2].lane[0];

  bool combines = op < IR_ATOMIC;
  ir_instr *instr =
      ir_emit(&l->b, combines ? IR_ATOMIC : op, lane_type(e->type), operands[2] ? 3 : 2, operands);
  instr->access = ir_cell_access(NULL, lane_cell(t));
  if (combines || op == IR_ACCUMULATE) instr->access.combine = op_for_type(combines ? op : IR_ADD, t);
  return instr;
}

static ir_instr *collective(lowering *l, ir_collective what, ir_op combine, ir_instr *x) {
  ir_instr *instr = ir_unary(&l->b, IR_COLLECTIVE, x);
  instr->collective.what = what;
  instr->collective.combine = combine;
  return instr;
}

static ir_instr *reduce_or_scan(lowering *l, const builtin_call *call, ir_instr *x) {
  const char *called = call->what.name;
  ir_collective what = IR_REDUCE;
  if (strstr(called, "scan")) what = strstr(called, "inclusive") ? IR_SCAN_INCLUSIVE : IR_SCAN_EXCLUSIVE;
  return collective(l, what, op_for_type((ir_op)call->what.detail, call->generic), x);
}

static ir_instr *broadcast(lowering *l, const expr *e, const value *arguments) {
  ir_instr *ids[3] = {0};
  for (uint32_t k = 1; k < e->count; k++) ids[k - 1] = arguments[k].lane[0];
  ir_instr *operands[] = {arguments[0].lane[0], linear(l, IR_LOCAL_SIZE, ids, e->count - 1)};
  ir_instr *instr = ir_emit(&l->b, IR_COLLECTIVE, operands[0]->type, 2, operands);
  instr->collective.what = IR_BROADCAST;
  return instr;
}

// The vector at an offset from the pointer, which are the last two arguments.
static place transfer_place(lowering *l, const expr *e, const value *arguments) {
  const type *element = e->arguments[e->count - 1]->type->base;
  unsigned lanes = e->call->generic->lanes, stride = e->call->is_aligned && lanes == 3 ? 4 : lanes;
  ir_instr *pointer = lower_offset(l, arguments[e->count - 1].lane[0], arguments[e->count - 2].lane[0],
                                   type_scalar(TYPE_ULONG), stride * type_size(element));
  place vector =
      place_at(l, pointer, type_vector(e->call->moves_halves ? TYPE_USHORT : element->kind, lanes));
  vector.align = type_size(element);
  vector.is_volatile = element->is.is_volatile;
  return vector;
}

static void convert_halves(lowering *l, const expr *e, const char *function, value *v) {
  const type *t = e->call->generic;
  for (unsigned k = 0; k < t->lanes; k++) {
    value arguments[] = {{{v->lane[k]}}, {{ir_int(&l->b, IR_I32, e->call->rounding)}}};
    v->lane[k] = lower_library_call(l, "half", type_element(t), function, arguments, e->where).lane[0];
  }
}

static value load_vector(lowering *l, const expr *e, const value *arguments) {
  place from = transfer_place(l, e, arguments);
  value v = place_load(l, &from);
  if (e->call->moves_halves) convert_halves(l, e, "from_half", &v);
  return v;
}

static void store_vector(lowering *l, const expr *e, const value *arguments) {
  value v = arguments[0];
  if (e->call->moves_halves) convert_halves(l, e, "to_half", &v);
  place to = transfer_place(l, e, arguments);
  place_store(l, &to, &v);
}

// The copy is made at once, shared among the items that are still running, and waiting for it is a barrier.
static void copy_as_group(lowering *l, const expr *e, const value *arguments) {
  const type *to_type = e->arguments[0]->type->base, *from_type = e->arguments[1]->type->base;
  const type *index_type = type_scalar(TYPE_LONG);
  ir_instr *one = ir_int(&l->b, IR_I32, 1);
  ir_instr *rank = lower_cast(l, IR_SEXT, IR_I64, collective(l, IR_SCAN_EXCLUSIVE, IR_ADD, one));
  ir_instr *items = lower_cast(l, IR_SEXT, IR_I64, collective(l, IR_REDUCE, IR_ADD, one));

  counted_loop loop = counted_loop_begin(l, rank, arguments[2].lane[0]);
  ir_instr *strided = e->count == 5 ? lower_binary(l, IR_MUL, loop.index, arguments[3].lane[0]) : loop.index;
  bool gathers = to_type->is.space == SPACE_LOCAL || from_type->is.space == SPACE_GLOBAL;
  int64_t size = type_size(to_type);
  place to = place_at(
      l, lower_offset(l, arguments[0].lane[0], gathers ? loop.index : strided, index_type, size), to_type);
  place from = place_at(
      l, lower_offset(l, arguments[1].lane[0], gathers ? strided : loop.index, index_type, size), from_type);
  place_copy(l, &to, &from);
  counted_loop_end(l, &loop, items);
}

static void emit_print(lowering *l, ir_format format, ir_instr *const *operands) {
  ir_module *module = l->c->module;
  ir_emit(&l->b, IR_PRINT, IR_VOID, format.count, operands)->index = (uint32_t)module->formats.count;
  LIST_PUSH(module->pool, module->formats, format);
}

static void print_string(lowering *l, ir_format format, ir_instr *string) {
  ir_instr *first = ir_int(&l->b, IR_I64, 0);
  counted_loop loop = counted_loop_begin(l, first, ir_int(&l->b, IR_I64, IR_LOG_WORDS));
  ir_instr *character =
      ir_load(&l->b, ir_cell_access(NULL, IR_CELL_U8), lower_binary(l, IR_PTR_ADD, string, loop.index));
  ir_break_if(&l->b, lower_binary_int(l, IR_EQ, character, 0), l->b.body->owner);
  emit_print(l, format, (ir_instr *[]){lower_cast(l, IR_ZEXT, IR_I64, character)});
  counted_loop_end(l, &loop, ir_int(&l->b, IR_I64, 1));
}

static void print(lowering *l, const expr *e, const value *arguments) {
  ir_format format = e->call->format;
  if (format.count && e->arguments[0]->type->kind == TYPE_POINTER) {
    print_string(l, format, arguments[0].lane[0]);
    return;
  }
  ir_instr **operands = ARENA_ARRAY(l->c->scratch, ir_instr *, format.count);
  for (uint32_t k = 0, taken = 0; taken < format.count; k++)
    for (unsigned n = 0; n < e->arguments[k]->type->lanes; n++) operands[taken++] = arguments[k].lane[n];
  emit_print(l, format, operands);
}

value lower_effectful_builtin(lowering *l, const expr *e, const value *arguments) {
  int detail = e->call->what.detail;
  ir_instr *first = e->count ? arguments[0].lane[0] : NULL;
  switch (e->call->what.action) {
  case DO_QUERY: return (value){{query(l, (ir_query)detail, first)}};
  case DO_LINEAR_ID: return (value){{linear_id(l, (ir_query)detail)}};
  case DO_ATOMIC: return (value){{atomic(l, e, arguments)}};
  case DO_COLLECTIVE: return (value){{reduce_or_scan(l, e->call, first)}};
  case DO_BROADCAST: return (value){{broadcast(l, e, arguments)}};
  case DO_VOTE:
    return (value){
        {collective(l, IR_REDUCE, (ir_op)detail, lower_truth_value(l, lower_truth(l, first), e->type))}};
  case DO_LOAD: return load_vector(l, e, arguments);
  case DO_STORE: store_vector(l, e, arguments); break;
  case DO_SYNCHRONISE: ir_statement(&l->b, (ir_op)detail); break;
  case DO_GROUP_COPY: copy_as_group(l, e, arguments); break;
  case DO_PRINT: print(l, e, arguments); break;
  case DO_REQUIRE:
    ir_check(&l->b, lower_truth(l, first), arguments[1].lane[0],
             (ir_site){.kind = IR_FAULT_REQUIRE, .message = e->call->format.text});
    break;
  default: break;
  }
  return lower_zeros(l, e->type);
}
