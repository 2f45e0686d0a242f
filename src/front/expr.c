// Values and conversions (C99 6.3; OpenCL 1.2, 6.2).
#include "front/expr.h"

void expr_hold(compiler *c, expr *parent, const expr *child) {
  if (child->depth >= parent->depth) parent->depth = child->depth + 1;
  if (parent->depth > MAX_EXPRESSION_DEPTH)
    limit_at(c, parent->where, MAX_EXPRESSION_DEPTH, "levels in an expression");
}

static bool is_chained(expr_kind kind) { return kind >= EXPR_CONVERT && kind <= EXPR_COMMA; }

expr *expr_new(compiler *c, expr_kind kind, const type *t, location where, expr *left, expr *right) {
  expr *e = ARENA_NEW(c->scratch, expr);
  *e = (expr){.kind = kind, .type = t, .where = where, .left = left, .right = right};
  if (left && is_chained(kind) && is_chained(left->kind))
    e->depth = left->depth;
  else if (left)
    expr_hold(c, e, left);
  if (right) expr_hold(c, e, right);
  return e;
}

expr *expr_with_arguments(compiler *c, expr_kind kind, const type *t, location where, expr_list arguments) {
  expr *e = expr_new(c, kind, t, where, NULL, NULL);
  e->arguments = arguments.items;
  e->count = (uint32_t)arguments.count;
  for (size_t k = 0; k < arguments.count; k++) expr_hold(c, e, arguments.items[k]);
  return e;
}

const char *expr_type_name(compiler *c, const expr *e) { return type_name(c->scratch, e->type); }

void refuse_half(compiler *c, location where) {
  error_at(c, where,
           "weft does not support `half` arithmetic; use a `half *` with `vload_half` and `vstore_half`");
}

expr *expr_constant(compiler *c, const type *t, uint64_t bits, location where) {
  expr *e = expr_new(c, EXPR_CONSTANT, t, where, NULL, NULL);
  e->bits = bits;
  return e;
}

expr *expr_variable(compiler *c, symbol *variable, location where) {
  expr *e = expr_new(c, EXPR_VARIABLE, variable->type, where, NULL, NULL);
  e->symbol = variable;
  e->is_lvalue = true;
  return e;
}

expr *expr_value(compiler *c, expr *e) {
  if (e->type->kind == TYPE_ARRAY) {
    e->is_lvalue = true; // Even in a struct that a function returned, which is in memory too.
    expr *first = expr_address(c, e, e->where);
    first->type = type_pointer(c, e->type->base, e->where);
    return first;
  }
  if (e->type->kind == TYPE_HALF) refuse_half(c, e->where);
  if (e->type->kind == TYPE_RECORD && !type_is_complete(e->type))
    error_at(c, e->where, "`%s` is declared but not defined", expr_type_name(c, e));
  if (e->kind == EXPR_VARIABLE && e->symbol->known_value)
    return expr_constant(c, type_element(e->type), e->symbol->known_value->bits, e->where);
  return e;
}

expr *expr_condition(compiler *c, expr *e) {
  e = expr_value(c, e);
  if (type_is_vector(e->type))
    error_at(c, e->where, "a condition must be a scalar, not `%s`; `any` and `all` test a vector",
             expr_type_name(c, e));
  if (!type_is_number(e->type) && e->type->kind != TYPE_POINTER)
    error_at(c, e->where, "a condition must be a number or a pointer, not `%s`", expr_type_name(c, e));
  return e;
}

expr *expr_convert(compiler *c, expr *e, const type *to) {
  if (to->kind != TYPE_POINTER && e->type->kind == to->kind && e->type->lanes == to->lanes) return e;
  return expr_new(c, EXPR_CONVERT, type_unqualified(c, to), e->where, e, NULL);
}

bool expr_is_null(compiler *c, expr *e) {
  if (e->kind == EXPR_CONVERT && e->type->kind == TYPE_POINTER && e->type->base->kind == TYPE_VOID)
    e = e->left;
  int64_t value = 0;
  return type_is_scalar_integer(e->type) && !constant_integer(c, e, &value) && value == 0;
}

static bool differ_only_in_sign(const type *a, const type *b) {
  return type_is_integer(a) && type_is_integer(b) && type_mask(a) == type_mask(b);
}

static void check_pointers(compiler *c, const expr *e, const type *to, const char *purpose) {
  const type *have = e->type->base, *want = to->base;
  bool spaces_clash = have->is.space && want->is.space && have->is.space != want->is.space;
  bool types_clash = have->kind != TYPE_VOID && want->kind != TYPE_VOID && !type_compatible(have, want) &&
                     !differ_only_in_sign(have, want);
  bool loses_const = have->is.is_const && !type_is_read_only(want);
  if (!spaces_clash && !types_clash && !loses_const) return;

  const char *facts = arena_format(c->scratch, "%s is `%s`, but this is `%s`", purpose,
                                   type_name(c->scratch, to), expr_type_name(c, e));
  if (spaces_clash) error_at(c, e->where, "%s, in another address space", facts);
  warning_at(c, e->where, "%s", facts);
}

static bool converts_implicitly(const type *from, const type *to) {
  if (type_is_number(from) && type_is_number(to)) return from->lanes == 1 || type_compatible(from, to);
  if (from->kind == TYPE_POINTER) return to->kind == TYPE_POINTER || to->kind == TYPE_BOOL;
  return from->kind == TYPE_RECORD && type_compatible(from, to);
}

static const char *conversion_hint(compiler *c, const type *from, const type *to) {
  if (!type_is_vector(from) || from->lanes != to->lanes) return "";
  return arena_format(c->scratch, "; `convert_%s` converts each lane",
                      type_name(c->scratch, type_unqualified(c, to)));
}

expr *expr_coerce(compiler *c, expr *e, const type *to, const char *purpose) {
  e = expr_value(c, e);
  if (to->kind == TYPE_HALF) refuse_half(c, e->where);
  if (to->kind == TYPE_POINTER && e->type->kind == TYPE_POINTER)
    check_pointers(c, e, to, purpose);
  else if (!converts_implicitly(e->type, to) && !(to->kind == TYPE_POINTER && expr_is_null(c, e)))
    error_at(c, e->where, "%s is `%s`, but this is `%s`%s", purpose,
             type_name(c->scratch, type_unqualified(c, to)),
             type_name(c->scratch, type_unqualified(c, e->type)), conversion_hint(c, e->type, to));
  return expr_convert(c, e, to);
}

expr *expr_cast(compiler *c, expr *e, const type *to, location where) {
  e = expr_value(c, e);
  if (to->kind == TYPE_HALF) refuse_half(c, where);
  bool with_pointer = (to->kind == TYPE_POINTER && type_is_scalar_integer(e->type)) ||
                      (e->type->kind == TYPE_POINTER && type_is_scalar_integer(to));
  if (to->kind != TYPE_VOID && !with_pointer && !converts_implicitly(e->type, to))
    error_at(c, where, "cannot cast `%s` to `%s`%s", expr_type_name(c, e), type_name(c->scratch, to),
             conversion_hint(c, e->type, to));
  // OpenCL 1.2, 6.2.2: true fills a vector of integers with ones.
  if (e->type->kind == TYPE_BOOL && type_is_vector(to) && type_is_integer(to))
    e = expr_unary(c, '-', e, where);
  return expr_new(c, EXPR_CONVERT, type_unqualified(c, to), where, e, NULL);
}

expr *expr_vector(compiler *c, const type *t, expr_list parts, location where) {
  if (parts.count == 1) {
    expr *only = expr_value(c, parts.items[0]);
    return expr_cast(c, only->type->kind == TYPE_BOOL ? expr_unary(c, '+', only, where) : only, t, where);
  }
  size_t lanes = 0;
  for (size_t k = 0; k < parts.count; k++) {
    expr *part = expr_value(c, parts.items[k]);
    lanes += part->type->lanes;
    parts.items[k] = expr_coerce(c, part, type_vector(t->kind, part->type->lanes), "this part of the vector");
  }
  if (lanes != t->lanes)
    error_at(c, where, "`%s` needs %d values, not %zu", type_name(c->scratch, t), t->lanes, lanes);
  return expr_with_arguments(c, EXPR_VECTOR, type_unqualified(c, t), where, parts);
}
