// Operators (C99 6.5; OpenCL 1.2, 6.3).
#include "front/expr.h"

static _Noreturn void refuse_operands(compiler *c, const char *op, const expr *left, const expr *right,
                                      location where) {
  bool suits_fmod = op[0] == '%' && type_is_number(left->type) && type_is_number(right->type) &&
                    (type_is_float(left->type) || type_is_float(right->type));
  error_at(c, where, "`%s` cannot combine `%s` and `%s`%s", op,
           type_name(c->scratch, type_unqualified(c, left->type)),
           type_name(c->scratch, type_unqualified(c, right->type)), suits_fmod ? "; `fmod` can" : "");
}

// OpenCL 1.2, 6.2.6, relaxed: a scalar of higher rank will do, unless that drops a fraction or the digits of
// a double that is not a constant.
static bool widens_to(compiler *c, expr *scalar, const type *vector) {
  if (type_is_integer(scalar->type) || scalar->type->kind <= vector->kind) return true;
  uint64_t lanes[MAX_LANES];
  return type_is_float(vector) && !constant_lanes(c, scalar, lanes);
}

// The type that two numbers meet in, or NULL.
static const type *balance(compiler *c, expr *left, expr *right) {
  const type *a = left->type, *b = right->type;
  if (!type_is_number(a) || !type_is_number(b)) return NULL;
  if (a->lanes == 1 && b->lanes == 1) return type_common(a, b);
  bool agree = a->lanes == 1   ? widens_to(c, left, b)
               : b->lanes == 1 ? widens_to(c, right, a)
                               : type_compatible(a, b);
  return agree ? type_unqualified(c, a->lanes == 1 ? b : a) : NULL;
}

static const type *truth_type(const type *operand) {
  return type_is_vector(operand) ? type_mask(operand) : type_scalar(TYPE_INT);
}

expr *expr_unary(compiler *c, int op, expr *e, location where) {
  e = expr_value(c, e);
  bool fits = op == '~' ? type_is_integer(e->type) : type_is_number(e->type);
  if (!fits && !(op == '!' && e->type->kind == TYPE_POINTER))
    error_at(c, where, "`%c` cannot be applied to `%s`", op, expr_type_name(c, e));
  if (op == '+') return expr_cast(c, e, type_promoted(e->type), where);
  if (op != '!') e = expr_convert(c, e, type_promoted(e->type));
  expr *result =
      expr_new(c, EXPR_UNARY, op == '!' ? truth_type(e->type) : type_unqualified(c, e->type), where, e, NULL);
  result->op = op;
  return result;
}

static expr *operation(compiler *c, expr_kind kind, int op, const type *t, expr *left, expr *right,
                       location where) {
  expr *e = expr_new(c, kind, t, where, left, right);
  e->op = op;
  return e;
}

static bool is_comparison(int op) {
  return token_precedence(op) == token_precedence('<') ||
         token_precedence(op) == token_precedence(TOKEN_EQUAL);
}

static expr *pointer_binary(compiler *c, int op, expr *left, expr *right, location where) {
  bool both = left->type->kind == right->type->kind;
  expr *pointer = left->type->kind == TYPE_POINTER ? left : right, *other = pointer == left ? right : left;
  const type *number = type_scalar(TYPE_LONG), *pointee = pointer->type->base;
  if (is_comparison(op) && (both || expr_is_null(c, other)))
    return operation(c, EXPR_BINARY, op, type_scalar(TYPE_INT), expr_convert(c, left, number),
                     expr_convert(c, right, number), where);

  if (pointee->sized_by || (pointee->kind != TYPE_VOID && !type_is_complete(pointee)))
    error_at(c, where, "the size of `%s` is not known", type_name(c->scratch, pointee));
  if (op == '-' && both && type_compatible(pointee, right->type->base))
    return operation(c, EXPR_BINARY, op, number, left, right, where);
  if (!type_is_scalar_integer(other->type) || !(op == '+' || (op == '-' && pointer == left)))
    refuse_operands(c, token_spelling(op), left, right, where);
  return operation(c, EXPR_BINARY, op, type_unqualified(c, pointer->type), pointer, other, where);
}

// A shift has the type of its left operand.
static const type *shift_type(const type *left, const type *right) {
  if (!type_is_integer(left) || !type_is_integer(right)) return NULL;
  return right->lanes == 1 || right->lanes == left->lanes
             ? type_promoted(type_vector(left->kind, left->lanes))
             : NULL;
}

expr *expr_binary(compiler *c, int op, expr *left, expr *right, location where) {
  left = expr_value(c, left);
  right = expr_value(c, right);
  if (op == ',') return expr_new(c, EXPR_COMMA, type_unqualified(c, right->type), where, left, right);
  bool is_logical = op == TOKEN_AND || op == TOKEN_OR;
  if (is_logical && !type_is_vector(left->type) && !type_is_vector(right->type))
    return operation(c, EXPR_LOGICAL, op, type_scalar(TYPE_INT), expr_condition(c, left),
                     expr_condition(c, right), where);
  if (left->type->kind == TYPE_POINTER || right->type->kind == TYPE_POINTER)
    return pointer_binary(c, op, left, right, where);

  bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
  const type *common = is_shift ? shift_type(left->type, right->type) : balance(c, left, right);
  bool needs_integers = op == '%' || op == '&' || op == '|' || op == '^';
  if (!common || (needs_integers && !type_is_integer(common)))
    refuse_operands(c, token_spelling(op), left, right, where);
  return operation(c, EXPR_BINARY, op, is_logical || is_comparison(op) ? truth_type(common) : common,
                   expr_convert(c, left, common), expr_convert(c, right, common), where);
}

// With a vector as the condition, scalars become vectors of its shape.
static const type *selection_type(compiler *c, const expr *condition, expr *left, expr *right) {
  if (!type_is_integer(condition->type))
    error_at(c, condition->where, "a vector that chooses must hold integers, and this is `%s`",
             expr_type_name(c, condition));
  const type *common = balance(c, left, right);
  if (!common) return NULL;
  if (common->lanes == 1 && type_is_integer(common)) return type_unqualified(c, condition->type);
  if (common->lanes == 1) common = type_vector(common->kind, condition->type->lanes);
  if (type_mask(common) != type_mask(condition->type))
    error_at(c, condition->where, "to choose between values of `%s` this must be `%s`, not `%s`",
             type_name(c->scratch, common), type_name(c->scratch, type_mask(common)),
             expr_type_name(c, condition));
  return common;
}

static const type *arms_type(compiler *c, expr *left, expr *right, location where) {
  const type *a = left->type, *b = right->type;
  if (a->kind == TYPE_VOID || b->kind == TYPE_VOID) return type_scalar(TYPE_VOID);
  if (a->kind == TYPE_RECORD) return type_compatible(a, b) ? a : NULL;
  if (a->kind == TYPE_POINTER && expr_is_null(c, right)) return a;
  if (b->kind == TYPE_POINTER && expr_is_null(c, left)) return b;
  if (a->kind != TYPE_POINTER || b->kind != TYPE_POINTER) return balance(c, left, right);

  if (a->base->is.space && b->base->is.space && a->base->is.space != b->base->is.space) return NULL;
  const type *pointee = type_compatible(a->base, b->base) ? a->base : type_scalar(TYPE_VOID);
  pointee = type_qualified(c, type_qualified(c, pointee, a->base->is, where), b->base->is, where);
  return type_pointer(c, pointee, where);
}

expr *expr_conditional(compiler *c, expr *condition, expr *if_true, expr *if_false, location where) {
  bool by_lane = type_is_vector(condition->type);
  condition = by_lane ? expr_value(c, condition) : expr_condition(c, condition);
  if_true = expr_value(c, if_true);
  if_false = expr_value(c, if_false);
  const type *t =
      by_lane ? selection_type(c, condition, if_true, if_false) : arms_type(c, if_true, if_false, where);
  if (!t) refuse_operands(c, "?:", if_true, if_false, where);
  expr *e = expr_new(c, EXPR_CONDITIONAL, type_unqualified(c, t), where, expr_convert(c, if_true, t),
                     expr_convert(c, if_false, t));
  e->condition = condition;
  expr_hold(c, e, condition);
  return e;
}

expr *expr_assign(compiler *c, expr *target, expr *e) {
  expr_check_writable(c, target);
  e = expr_coerce(c, e, target->type, "the left side");
  return expr_new(c, EXPR_ASSIGN, type_unqualified(c, target->type), target->where, target, e);
}

// The right side is evaluated before the target is read, since a call in it may change the target.
expr *expr_update(compiler *c, int op, expr *target, expr *operand, bool gives_old, location where) {
  expr_check_writable(c, target);
  const type *t = type_unqualified(c, target->type);
  expr *old = expr_new(c, EXPR_SLOT, t, target->where, NULL, NULL);
  expr *combined = expr_binary(c, op, old, operand, where);
  expr *result = expr_coerce(c, combined, t, "the left side");

  expr *e = expr_new(c, EXPR_UPDATE, t, target->where, target, combined->right);
  combined->right = expr_new(c, EXPR_SLOT, e->right->type, where, NULL, NULL);
  e->update.old = old;
  e->update.operand = combined->right;
  e->update.result = result;
  e->update.gives_old = gives_old;
  return e;
}
