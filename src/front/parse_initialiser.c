// Initialisers, with designators and elided braces (C99 6.7.8).
#include "front/parser.h"

// An array or record, and the part of it that comes next.
typedef struct {
  const type *type;
  uint32_t offset;
  int64_t index;
} level;

// The aggregates that are open within one pair of braces, outermost first.
typedef LIST(level) cursor;

static int64_t parse_object(parser *p, initialiser *out, const type *t, uint32_t offset);

static void add_part(parser *p, initialiser *out, const type *t, uint32_t offset, expr *value) {
  value = expr_coerce(p->c, value, t, "the target");
  LIST_PUSH(p->c->scratch, out->parts, (initial_value){offset, value});
}

static bool takes_string(const parser *p, const type *t) {
  return p->token.kind == TOKEN_STRING && t->kind == TYPE_ARRAY && t->base->lanes == 1 &&
         (t->base->kind == TYPE_CHAR || t->base->kind == TYPE_UCHAR);
}

static int64_t parse_characters(parser *p, initialiser *out, const type *t, uint32_t offset) {
  location where = p->token.where;
  text bytes = parse_string(p);
  if (bytes.length > MAX_TOKENS) limit_at(p->c, where, MAX_TOKENS, "characters in an array's initialiser");
  if (t->count != UNKNOWN_COUNT && bytes.length > (size_t)t->count)
    error_at(p->c, where, "this string does not fit in `%s`", type_name(p->c->scratch, t));
  for (uint32_t k = 0; k < bytes.length; k++)
    add_part(p, out, t->base, offset + k,
             expr_constant(p->c, type_scalar(TYPE_UCHAR), (unsigned char)bytes.bytes[k], where));
  return (int64_t)bytes.length + 1;
}

static bool is_full(const level *at) {
  if (at->type->kind == TYPE_ARRAY) return at->index >= at->type->count;
  return at->index >= (int64_t)at->type->record->members.count;
}

static void step(level *at) {
  bool is_union = at->type->kind == TYPE_RECORD && at->type->record->is_union;
  at->index = is_union ? (int64_t)at->type->record->members.count : at->index + 1;
}

static level *top(const cursor *open) { return &open->items[open->count - 1]; }

static level next_part(parser *p, const cursor *open) {
  const level *at = top(open);
  bool grows = open->count == 1 && at->type->count == UNKNOWN_COUNT && at->offset == 0;
  if (!grows && is_full(at))
    error_at(p->c, p->token.where, "there are too many values for `%s`", type_name(p->c->scratch, at->type));
  if (at->type->kind == TYPE_RECORD) {
    const member *m = &at->type->record->members.items[at->index];
    if (!type_is_complete(m->type))
      error_at(p->c, p->token.where, "a member with no length cannot be initialised");
    return (level){m->type, at->offset + m->offset, 0};
  }
  if (at->index >= MAX_OBJECT_BYTES || (at->index + 1) * type_size(at->type->base) > MAX_OBJECT_BYTES)
    limit_at(p->c, p->token.where, MAX_OBJECT_BYTES, "bytes in an array or struct");
  return (level){at->type->base, at->offset + (uint32_t)at->index * type_size(at->type->base), 0};
}

static void descend(parser *p, cursor *open) {
  level inner = next_part(p, open);
  LIST_PUSH(p->c->scratch, *open, inner);
}

static void designate_member(parser *p, cursor *open) {
  token field = parser_expect(p, TOKEN_NAME);
  for (;; descend(p, open)) {
    const type *t = top(open)->type;
    top(open)->index = t->kind == TYPE_RECORD ? record_find(t->record, field.name) : -1;
    if (top(open)->index < 0)
      error_at(p->c, field.where, "`%s` has no member `%s`", type_name(p->c->scratch, t), field.text);
    if (t->record->members.items[top(open)->index].name) return;
  }
}

static void designate_element(parser *p, level *at) {
  location where = p->token.where;
  at->index = parse_integer_constant(p, "the index in a designator");
  if (at->type->kind != TYPE_ARRAY || at->index < 0 || (type_is_complete(at->type) && is_full(at)))
    error_at(p->c, where, "`%s` has no such element", type_name(p->c->scratch, at->type));
  parser_expect(p, ']');
}

static bool starts_designator(const parser *p) { return p->token.kind == '.' || p->token.kind == '['; }

// Moves the cursor to the part that the next value is for.
static void find_part(parser *p, cursor *open) {
  if (!starts_designator(p)) {
    while (open->count > 1 && is_full(top(open))) {
      open->count--;
      step(top(open));
    }
    return;
  }
  for (open->count = 1;; descend(p, open)) {
    if (parser_take(p).kind == '.')
      designate_member(p, open);
    else
      designate_element(p, top(open));
    if (!starts_designator(p)) break;
  }
  parser_expect(p, '=');
}

static void parse_part(parser *p, initialiser *out, cursor *open) {
  for (expr *value = NULL;; descend(p, open)) {
    level part = next_part(p, open);
    if (!value && (p->token.kind == '{' || takes_string(p, part.type))) {
      parse_object(p, out, part.type, part.offset);
      return;
    }
    if (!value && (p->token.kind != TOKEN_STRING || !type_is_aggregate(part.type)))
      value = parse_assignment(p);
    if (value &&
        (!type_is_aggregate(part.type) || (part.type->record && part.type->record == value->type->record))) {
      add_part(p, out, part.type, part.offset, value);
      return;
    }
  }
}

static int64_t parse_aggregate(parser *p, initialiser *out, const type *t, uint32_t offset) {
  cursor open = {0};
  LIST_PUSH(p->c->scratch, open, (level){t, offset, 0});
  int64_t length = 0;
  while (p->token.kind != '}') {
    find_part(p, &open);
    if (open.items[0].index >= length) length = open.items[0].index + 1;
    parse_part(p, out, &open);
    step(top(&open));
    if (!parser_accept(p, ',')) break;
  }
  return length;
}

// Lanes that the braces leave out are zero.
static void parse_vector(parser *p, initialiser *out, const type *t, uint32_t offset) {
  location where = p->previous.where;
  expr_list parts = {0};
  size_t lanes = 0;
  while (p->token.kind != '}') {
    expr *part = parse_assignment(p);
    lanes += part->type->lanes;
    LIST_PUSH(p->c->scratch, parts, part);
    if (!parser_accept(p, ',')) break;
  }
  for (; lanes < t->lanes; lanes++)
    LIST_PUSH(p->c->scratch, parts, expr_constant(p->c, type_scalar(TYPE_INT), 0, where));
  add_part(p, out, t, offset, expr_vector(p->c, t, parts, where));
}

// initialiser: assignment | { [ designators = ] initialiser { , [ designators = ] initialiser } [ , ] }
// Returns the number of elements that it gives an array.
static int64_t parse_object(parser *p, initialiser *out, const type *t, uint32_t offset) {
  if (takes_string(p, t)) return parse_characters(p, out, t, offset);
  if (!parser_accept(p, '{')) {
    if (t->kind == TYPE_ARRAY) parser_expected(p, "`{` to start the values of an array");
    add_part(p, out, t, offset, parse_assignment(p));
    return 0;
  }
  parser_descend(p);
  int64_t length = 0;
  if (type_is_vector(t)) {
    parse_vector(p, out, t, offset);
  } else if (type_is_aggregate(t) && !takes_string(p, t)) {
    length = parse_aggregate(p, out, t, offset);
  } else if (p->token.kind == '}') {
    add_part(p, out, t, offset, expr_constant(p->c, type_scalar(TYPE_INT), 0, p->previous.where));
  } else {
    length = parse_object(p, out, t, offset);
    parser_accept(p, ',');
  }
  parser_expect(p, '}');
  parser_ascend(p);
  return length;
}

initialiser *parse_initialiser(parser *p, const type **t) {
  location where = p->token.where;
  if ((*t)->sized_by) error_at(p->c, where, "an array that is sized at launch cannot have an initialiser");
  if ((*t)->kind != TYPE_ARRAY && !type_is_complete(*t))
    error_at(p->c, where, "`%s` cannot be initialised, as its size is not known",
             type_name(p->c->scratch, *t));
  initialiser *result = ARENA_NEW(p->c->scratch, initialiser);
  int64_t length = parse_object(p, result, *t, 0);
  if (!type_is_complete(*t)) *t = type_array(p->c, (*t)->base, length, where);
  return result;
}
