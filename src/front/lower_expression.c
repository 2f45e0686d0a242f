#include "front/lowering.h"

value lower_zeros(lowering *l, const type *t) {
  value v = {0};
  ir_instr *zero = t->kind == TYPE_VOID ? NULL : ir_const(&l->b, lane_type(t), 0);
  for (unsigned k = 0; k < t->lanes; k++) v.lane[k] = zero;
  return v;
}

void lower_count_work(lowering *l) {
  size_t count = l->b.function->instr_count + (l->function ? l->c->instruction_count : 0);
  if (count > MAX_INSTRUCTIONS)
    limit_at(l->c, (location){.at = l->b.at}, MAX_INSTRUCTIONS, "operations in a program");
}

ir_instr *lower_condition(lowering *l, expr *e) { return lower_truth(l, lower_value(l, e).lane[0]); }

void lower_effect(lowering *l, expr *e) {
  if (e->kind <= EXPR_SWIZZLE && e->type->kind == TYPE_RECORD)
    lower_place(l, e);
  else
    lower_value(l, e);
}

static value address_of(lowering *l, const place *object) {
  if (object->align >= type_align(object->type) || object->align == 16) return (value){{object->pointer}};
  place copy = place_temporary(l, object->type, "(value)");
  place_copy(l, &copy, object);
  return (value){{copy.pointer}};
}

static value lower_object(lowering *l, expr *e) {
  if (e->kind == EXPR_SWIZZLE && !e->is_lvalue) {
    value vector = lower_value(l, e->left);
    return lower_swizzle(l, e, &vector);
  }
  if (!l->function && e->type->kind == TYPE_RECORD) return not_constant(l, e);
  place object = lower_place(l, e);
  return e->type->kind == TYPE_RECORD ? address_of(l, &object) : place_load(l, &object);
}

static void apply_conversion(lowering *l, const expr *e, value *v) {
  const type *from = e->left->type, *to = e->type;
  if (to->kind == TYPE_VOID) return;
  for (unsigned k = 0; k < from->lanes; k++) v->lane[k] = lower_convert(l, v->lane[k], from, to);

  for (unsigned k = from->lanes; k < to->lanes; k++) v->lane[k] = v->lane[0];
}

static ir_instr *pointer_arithmetic(lowering *l, const expr *e, ir_instr *x, ir_instr *y) {
  int64_t size = type_size(e->left->type->base);
  if (y->type != IR_PTR) return lower_offset(l, x, y, e->right->type, e->op == '-' ? -size : size);
  x = lower_cast(l, IR_PTR_TO_INT, IR_I64, x);
  ir_instr *bytes = lower_binary(l, IR_SUB, x, lower_cast(l, IR_PTR_TO_INT, IR_I64, y));
  return lower_binary_int(l, IR_SDIV, bytes, size ? size : 1);
}

static void apply_binary(lowering *l, const expr *e, value *v) {
  value right = lower_value(l, e->right);
  l->b.at = e->where.at;
  const type *t = e->left->type;
  if (t->kind == TYPE_POINTER) {
    v->lane[0] = pointer_arithmetic(l, e, v->lane[0], right.lane[0]);
    return;
  }
  for (unsigned k = 0; k < t->lanes; k++)
    v->lane[k] = lower_operator(l, e->op, v->lane[k], right.lane[k], t, e->type);
}

static void apply_logical(lowering *l, const expr *e, value *v) {
  ir_instr *holds = lower_truth(l, v->lane[0]);
  if (holds->op == IR_CONST) {
    if (holds->bits == (e->op == TOKEN_AND)) holds = lower_condition(l, e->right);
  } else if (l->function) {
    ir_variable *result = ir_new_variable(l->b.module, l->b.function, IR_BOOL, NULL);
    ir_set(&l->b, result, holds);
    ir_builder outside = l->b;
    l->b.body = &ir_if(&l->b, e->op == TOKEN_AND ? holds : ir_unary(&l->b, IR_NOT, holds))->body;
    ir_set(&l->b, result, lower_condition(l, e->right));
    l->b = outside;
    holds = ir_get(&l->b, result);
  }
  v->lane[0] = lower_truth_value(l, holds, e->type);
}

static bool is_link(const expr *e) { return e->kind >= EXPR_CONVERT && e->kind <= EXPR_COMMA; }

// a + b + c + ... is as deep as it is long, so its left side is walked with a list.
static value lower_chain(lowering *l, expr *last) {
  size_t count = 0;
  expr *first = last, *few[4];
  for (; is_link(first); first = first->left) count++;
  expr **links = count <= COUNT_OF(few) ? few : ARENA_ARRAY(l->c->scratch, expr *, count);
  for (size_t k = count; k-- > 0; last = last->left) links[k] = last;

  value v = lower_value(l, first);
  for (size_t k = 0; k < count; k++) {
    const expr *e = links[k];
    l->b.at = e->where.at;
    if (e->kind == EXPR_CONVERT) apply_conversion(l, e, &v);
    if (e->kind == EXPR_BINARY) apply_binary(l, e, &v);
    if (e->kind == EXPR_LOGICAL) apply_logical(l, e, &v);
    if (e->kind == EXPR_COMMA) v = lower_value(l, e->right);
    lower_count_work(l);
  }
  return v;
}

static value lower_unary_operator(lowering *l, const expr *e) {
  value v = lower_value(l, e->left);
  l->b.at = e->where.at;
  for (unsigned k = 0; k < e->type->lanes; k++) {
    ir_instr *x = v.lane[k];
    if (e->op == '!')
      v.lane[k] = lower_truth_value(l, lower_unary(l, IR_NOT, lower_truth(l, x)), e->type);
    else if (e->op == '~')
      v.lane[k] = lower_wrap(l, lower_unary(l, IR_NOT, x), e->type);
    else if (type_is_float(e->type))
      v.lane[k] = lower_unary(l, IR_FNEG, x);
    else
      v.lane[k] = lower_operator(l, '-', ir_int(&l->b, x->type, 0), x, e->type, e->type);
  }
  return v;
}

// A vector chooses by the top bit of each lane, and both arms are evaluated.
static value lower_selection(lowering *l, const expr *e) {
  value mask = lower_value(l, e->condition), v = lower_value(l, e->left), if_false = lower_value(l, e->right);
  const type *t = e->condition->type;
  for (unsigned k = 0; k < t->lanes; k++) {
    ir_instr *is_set = lower_binary_int(l, IR_SLT, lower_convert(l, mask.lane[k], t, type_mask(t)), 0);
    v.lane[k] = lower_select(l, is_set, v.lane[k], if_false.lane[k]);
  }
  return v;
}

static void lower_arm(lowering *l, ir_body *body, expr *e, ir_variable **results, unsigned count) {
  ir_builder outside = l->b;
  l->b.body = body;
  value v = lower_value(l, e);
  for (unsigned k = 0; k < count; k++) ir_set(&l->b, results[k], v.lane[k]);
  l->b = outside;
}

static value lower_conditional(lowering *l, const expr *e) {
  if (type_is_vector(e->condition->type)) return lower_selection(l, e);
  ir_instr *holds = lower_condition(l, e->condition);
  if (holds->op == IR_CONST) return lower_value(l, holds->bits ? e->left : e->right);
  if (!l->function) return not_constant(l, e->condition);

  unsigned count = e->type->kind == TYPE_VOID ? 0 : e->type->lanes;
  ir_variable **results = ARENA_ARRAY(l->c->scratch, ir_variable *, count);
  for (unsigned k = 0; k < count; k++)
    results[k] = ir_new_variable(l->b.module, l->b.function, lane_type(e->type), NULL);
  ir_instr *branch = ir_if(&l->b, holds);
  lower_arm(l, &branch->body, e->left, results, count);
  lower_arm(l, &branch->otherwise, e->right, results, count);
  value v = {0};
  for (unsigned k = 0; k < count; k++) v.lane[k] = ir_get(&l->b, results[k]);
  return v;
}

static value lower_vector(lowering *l, const expr *e) {
  value v = {0};
  for (uint32_t k = 0, filled = 0; k < e->count; k++) {
    value part = lower_value(l, e->arguments[k]);
    for (unsigned n = 0; n < e->arguments[k]->type->lanes; n++) v.lane[filled++] = part.lane[n];
  }
  return v;
}

static value lower_assignment(lowering *l, const expr *e) {
  if (e->type->kind == TYPE_RECORD) {
    place from = lower_place(l, e->right), to = lower_place(l, e->left);
    place_copy(l, &to, &from);
    return address_of(l, &to);
  }
  value v = lower_value(l, e->right);
  place to = lower_place(l, e->left);
  place_store(l, &to, &v);
  return v;
}

static value lower_update(lowering *l, const expr *e) {
  value operand = lower_value(l, e->right);
  place target = lower_place(l, e->left);
  value old = place_load(l, &target);
  e->update.operand->slot = operand.lane;
  e->update.old->slot = old.lane;
  value result = lower_value(l, e->update.result);
  e->update.operand->slot = e->update.old->slot = NULL;
  place_store(l, &target, &result);
  return e->update.gives_old ? old : result;
}

value lower_call(lowering *l, symbol *function, const value *arguments, location where) {
  ir_function *callee = need_function(l->c, function, where);
  const type *result_type = function->type->base;
  const signature *s = function->type->signature;
  ir_instr **operands = ARENA_ARRAY(l->c->scratch, ir_instr *, callee->parameters.count), **next = operands;
  l->b.at = where.at;
  place result = {0};
  if (returns_in_memory(result_type)) {
    result = place_temporary(l, result_type, "(result)");
    *next++ = result.pointer;
  }
  for (size_t k = 0; k < s->parameters.count; k++)
    for (unsigned n = 0; n < s->parameters.items[k]->type->lanes; n++) *next++ = arguments[k].lane[n];
  ir_instr *call = ir_call(&l->b, callee, operands);
  return type_is_vector(result_type) ? place_load(l, &result)
                                     : (value){{result.pointer ? result.pointer : call}};
}

static value lower_user_call(lowering *l, const expr *e) {
  if (e->symbol->has_sized_arrays)
    error_at(l->c, e->where, "`%s` has an array that is sized at launch, so it cannot be called",
             e->symbol->name->text);
  const signature *s = e->symbol->type->signature;
  value *arguments = ARENA_ARRAY(l->c->scratch, value, e->count);
  for (uint32_t k = 0; k < e->count; k++) {
    expr *argument = e->arguments[k];
    if (argument->type->kind != TYPE_RECORD || k >= s->parameters.count) {
      arguments[k] = lower_value(l, argument);
      continue;
    }
    const name *title = s->parameters.items[k]->name;
    place copy = place_temporary(l, argument->type, title ? title->text : "(argument)");
    lower_store(l, &copy, argument);
    arguments[k].lane[0] = copy.pointer;
  }
  return lower_call(l, e->symbol, arguments, e->where);
}

static value lower_statements(lowering *l, const expr *e) {
  code_mode mode = l->mode;
  lower_statement(l, e->body);
  value result = e->left ? lower_value(l, e->left) : (value){0};
  l->mode = mode;
  return result;
}

static value lower_slot(const expr *e) {
  value v = {0};
  for (unsigned k = 0; k < e->type->lanes; k++) v.lane[k] = e->slot[k];
  return v;
}

value lower_value(lowering *l, expr *e) {
  l->b.at = e->where.at;
  lower_count_work(l);
  if (!l->function && (l->culprit || (e->kind >= EXPR_ASSIGN && e->kind != EXPR_BUILTIN)))
    return not_constant(l, e);
  if (is_link(e)) return lower_chain(l, e);
  switch (e->kind) {
  case EXPR_CONSTANT: return (value){{ir_const(&l->b, lane_type(e->type), e->bits)}};
  case EXPR_ADDRESS: return (value){{lower_place(l, e->left).pointer}};
  case EXPR_UNARY: return lower_unary_operator(l, e);
  case EXPR_CONDITIONAL: return lower_conditional(l, e);
  case EXPR_VECTOR: return lower_vector(l, e);
  case EXPR_ASSIGN: return lower_assignment(l, e);
  case EXPR_UPDATE: return lower_update(l, e);
  case EXPR_SLOT: return lower_slot(e);
  case EXPR_CALL: return lower_user_call(l, e);
  case EXPR_BUILTIN: return lower_builtin(l, e);
  case EXPR_STATEMENTS: return lower_statements(l, e);
  default: return lower_object(l, e);
  }
}
