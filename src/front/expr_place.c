// Expressions that name objects: addresses, elements, members and swizzles.
#include "front/expr.h"

#include <string.h>

// The variable that the object is a part of, if it is not reached through a pointer.
static symbol *root_variable(const expr *e) {
  while (e->kind == EXPR_ELEMENT || e->kind == EXPR_MEMBER || e->kind == EXPR_SWIZZLE) e = e->left;
  return e->kind == EXPR_VARIABLE || e->kind == EXPR_LITERAL ? e->symbol : NULL;
}

static void note_change(compiler *c, const expr *e) {
  symbol *root = root_variable(e);
  if (!root || type_is_read_only(root->type)) return;
  if (root->sizes_array)
    error_at(c, e->where, "`%s` gives the length of an array, so it cannot change", root->name->text);
  root->may_change = true;
}

expr *expr_address(compiler *c, expr *e, location where) {
  if (e->kind == EXPR_SWIZZLE) error_at(c, where, "a component of a vector has no address");
  if (!e->is_lvalue) error_at(c, where, "this value has no address");
  const type *pointer = type_pointer(c, e->type, where);
  if (e->kind == EXPR_DEREFERENCE) return expr_new(c, EXPR_CONVERT, pointer, where, e->left, NULL);
  symbol *root = root_variable(e);
  if (root) root->needs_address = true;
  note_change(c, e);
  return expr_new(c, EXPR_ADDRESS, pointer, where, e, NULL);
}

expr *expr_dereference(compiler *c, expr *e, location where) {
  e = expr_value(c, e);
  if (e->type->kind != TYPE_POINTER)
    error_at(c, where, "expected a pointer, but this is `%s`", expr_type_name(c, e));
  if (e->type->base->kind == TYPE_VOID) error_at(c, where, "a `void *` must be cast before it is used");
  expr *object = expr_new(c, EXPR_DEREFERENCE, e->type->base, where, e, NULL);
  object->is_lvalue = true;
  return object;
}

static expr *part_of(compiler *c, expr_kind kind, const type *t, expr *whole, expr *index, location where) {
  expr *part = expr_new(c, kind, type_qualified(c, t, whole->type->is, where), where, whole, index);
  part->is_lvalue = whole->is_lvalue;
  return part;
}

static expr *swizzle(compiler *c, expr *vector, const uint8_t *lanes, unsigned count, location where) {
  bool nests = vector->kind == EXPR_SWIZZLE;
  expr *e = part_of(c, EXPR_SWIZZLE, type_vector(vector->type->kind, count), nests ? vector->left : vector,
                    NULL, where);
  for (unsigned k = 0; k < count; k++) {
    bool is_undefined = lanes[k] >= vector->type->lanes; // The fourth lane of a vector of three.
    e->lanes[k] = is_undefined ? MAX_LANES : nests ? vector->lanes[lanes[k]] : lanes[k];
  }
  return e;
}

static expr *index_vector(compiler *c, expr *vector, expr *index, location where) {
  int64_t lane = 0;
  if (!constant_integer(c, index, &lane)) {
    if (lane < 0 || lane >= vector->type->lanes)
      error_at(c, index->where, "`%s` has no such component", expr_type_name(c, vector));
    return swizzle(c, vector, &(uint8_t){(uint8_t)lane}, 1, where);
  }
  if (vector->kind == EXPR_SWIZZLE) vector = expr_cast(c, vector, vector->type, where);
  symbol *root = root_variable(vector);
  if (root) root->needs_address = true;
  return part_of(c, EXPR_ELEMENT, type_element(vector->type), vector, index, where);
}

static bool has_elements(const type *t) { return t->kind == TYPE_ARRAY || t->kind == TYPE_POINTER; }

expr *expr_index(compiler *c, expr *base, expr *index, location where) {
  if (type_is_scalar_integer(base->type) && has_elements(index->type))
    return expr_index(c, index, base, where);
  if (!has_elements(base->type) && !type_is_vector(base->type))
    error_at(c, where, "only arrays and pointers have elements, and this is `%s`", expr_type_name(c, base));
  index = expr_value(c, index);
  if (!type_is_scalar_integer(index->type))
    error_at(c, index->where, "an index must be an integer, not `%s`", expr_type_name(c, index));

  if (type_is_vector(base->type)) return index_vector(c, expr_value(c, base), index, where);
  if (base->type->kind == TYPE_ARRAY) return part_of(c, EXPR_ELEMENT, base->type->base, base, index, where);
  return expr_dereference(c, expr_binary(c, '+', base, index, where), where);
}

// OpenCL 1.2, 6.1.7. Returns the number of lanes, or 0 if the name is no swizzle of this vector.
static unsigned read_swizzle(const char *spelling, unsigned width, uint8_t *lanes) {
  static const char *const halves[] = {"lo", "hi", "even", "odd"};
  unsigned half = width < MAX_LANES ? (width + 1) / 2 : MAX_LANES / 2;
  for (unsigned which = 0; which < COUNT_OF(halves); which++) {
    if (strcmp(spelling, halves[which]) != 0) continue;
    for (unsigned k = 0; k < half; k++)
      lanes[k] = (uint8_t)(which < 2 ? which * half + k : 2 * k + which - 2);
    return half;
  }
  bool is_numeric = spelling[0] == 's' || spelling[0] == 'S';
  const char *letters = strchr("rgba", spelling[0]) ? "rgba" : "xyzw";
  unsigned count = 0;
  for (spelling += is_numeric; *spelling; spelling++) {
    const char *letter = strchr(letters, *spelling);
    int lane = is_numeric ? hex_digit_value(*spelling) : letter ? (int)(letter - letters) : -1;
    if (lane < 0 || (unsigned)lane >= width || count == MAX_LANES) return 0;
    lanes[count++] = (uint8_t)lane;
  }
  return count;
}

int record_find(const record *r, const name *wanted) {
  for (size_t k = 0; k < r->members.count; k++) {
    const member *m = &r->members.items[k];
    if (m->name ? m->name == wanted : record_find(m->type->record, wanted) >= 0) return (int)k;
  }
  return -1;
}

expr *expr_member(compiler *c, expr *base, const token *field, location where) {
  if (type_is_vector(base->type)) {
    uint8_t lanes[MAX_LANES];
    unsigned count = read_swizzle(field->text, base->type->lanes, lanes);
    if (!type_vector(base->type->kind, count))
      error_at(c, field->where, "`%s` has no component `%s`",
               type_name(c->scratch, type_unqualified(c, base->type)), field->text);
    return swizzle(c, expr_value(c, base), lanes, count, where);
  }
  if (base->type->kind != TYPE_RECORD)
    error_at(c, field->where, "`%s` has no members%s", expr_type_name(c, base),
             base->type->kind == TYPE_POINTER ? "; `->` reaches those of what it points to" : "");

  for (base = expr_value(c, base);;) {
    int index = record_find(base->type->record, field->name);
    if (index < 0)
      error_at(c, field->where, "`%s` has no member `%s`",
               type_name(c->scratch, type_unqualified(c, base->type)), field->text);
    const member *m = &base->type->record->members.items[index];
    base = part_of(c, EXPR_MEMBER, m->type, base, NULL, where);
    base->offset = m->offset;
    if (m->name) return base;
  }
}

void expr_check_writable(compiler *c, const expr *target) {
  if (!target->is_lvalue) error_at(c, target->where, "this is a value, not something that can be assigned");
  if (target->type->kind == TYPE_ARRAY) error_at(c, target->where, "an array cannot be assigned as a whole");
  if (type_is_read_only(target->type)) {
    const char *reason = target->type->is.space == SPACE_CONSTANT ? "__constant" : "const";
    if (target->kind == EXPR_VARIABLE && target->symbol->name)
      error_at(c, target->where, "`%s` is `%s`, so it cannot be assigned", target->symbol->name->text,
               reason);
    error_at(c, target->where, "this is `%s`, so it cannot be assigned", reason);
  }
  for (unsigned k = 0; target->kind == EXPR_SWIZZLE && k < target->type->lanes; k++)
    if (memchr(target->lanes, target->lanes[k], k))
      error_at(c, target->where, "this names a component twice, so it cannot be assigned");
  note_change(c, target);
}
