// Structs, unions and enums (C99 6.7.2).
#include "front/parser.h"

static uint32_t round_up(uint32_t size, uint32_t align) { return (size + align - 1) / align * align; }

// A member before it has its offset.
typedef LIST(declarator) member_list;

static void check_unique(parser *p, const record *r, const member *added, location where) {
  if (added->name && record_find(r, added->name) >= 0)
    error_at(p->c, where, "two members are called `%s`", added->name->text);
  for (size_t k = 0; !added->name && k < added->type->record->members.count; k++)
    check_unique(p, r, &added->type->record->members.items[k], where);
}

static size_t name_count(const record *r) {
  size_t count = r->members.count;
  for (size_t k = 0; k < r->members.count; k++)
    if (!r->members.items[k].name) count += name_count(r->members.items[k].type->record);
  return count;
}

static void check_member(parser *p, const declarator *d, bool is_last) {
  bool is_flexible = is_last && d->type->kind == TYPE_ARRAY;
  if (!type_is_complete(d->type) && !is_flexible)
    error_at(p->c, d->where, "a member cannot be `%s`, whose size is not known",
             type_name(p->c->scratch, d->type));
  if (d->type->is.space)
    error_at(p->c, d->where, "a member cannot itself be `%s`", space_name(d->type->is.space));
  if (type_depth(d->type) >= MAX_TYPE_DEPTH) limit_at(p->c, d->where, MAX_TYPE_DEPTH, "levels in a type");
}

static void lay_out(parser *p, record *r, member_list members, attributes whole) {
  size_t names = 0;
  for (size_t k = 0; k < members.count; k++) {
    const declarator *d = &members.items[k];
    check_member(p, d, k + 1 == members.count);
    names += 1 + (d->name ? 0 : name_count(d->type->record));
    if (names > MAX_LIST) limit_at(p->c, d->where, MAX_LIST, "members");

    uint32_t align = whole.is_packed || d->attributes.is_packed ? 1 : type_align(d->type);
    if (d->attributes.align > align) align = d->attributes.align;
    member added = {d->name, d->type, r->is_union ? 0 : round_up(r->size, align)};
    check_unique(p, r, &added, d->where);
    LIST_PUSH(p->c->scratch, r->members, added);

    if (added.offset + type_size(d->type) > r->size) r->size = added.offset + type_size(d->type);
    if (r->size > MAX_OBJECT_BYTES) limit_at(p->c, d->where, MAX_OBJECT_BYTES, "bytes in an array or struct");
    if (align > r->align) r->align = align;
    if (type_depth(d->type) >= r->depth) r->depth = type_depth(d->type) + 1;
  }
  if (whole.align > r->align) r->align = whole.align;
  r->size = round_up(r->size, r->align);
  r->is_complete = true;
}

// member: specifiers [ declarator { , declarator } ] ;
static void parse_member(parser *p, member_list *members) {
  location start = p->token.where;
  specifiers s = parse_specifiers(p);
  if (s.storage || s.is_kernel) error_at(p->c, start, "a member cannot have a storage class");
  if (parser_accept(p, ';')) {
    if (s.type->kind == TYPE_RECORD && !s.type->record->title)
      LIST_PUSH(p->c->scratch, *members, (declarator){NULL, s.type, start, s.attributes});
    return;
  }
  do {
    declarator d = parse_declarator(p, &s, DECLARING_OTHER);
    if (p->token.kind == ':') error_at(p->c, p->token.where, "OpenCL C has no bit-fields");
    if (!d.name) parser_expected(p, "a name");
    LIST_PUSH(p->c->scratch, *members, d);
  } while (parser_accept(p, ','));
  if (p->token.kind != '}') parser_expect(p, ';');
}

static int keyword_of(const type *t) {
  return t->kind != TYPE_RECORD ? KEYWORD_ENUM : t->record->is_union ? KEYWORD_UNION : KEYWORD_STRUCT;
}

// Reads from the keyword to the tag, if there is one. Gives the tag's symbol, which is new if this declares
// it.
static symbol *parse_tag(parser *p, attributes *whole) {
  token keyword = parser_take(p);
  parse_attributes(p, whole);
  token tag = p->token.kind == '{' ? (token){.where = keyword.where} : parser_expect(p, TOKEN_NAME);
  bool declares = p->token.kind == '{' || p->token.kind == ';';
  symbol *known = NULL;
  if (tag.name && tag.name->tag) known = declares ? scope_own(p, tag.name->tag) : tag.name->tag->symbol;
  if (known && keyword_of(known->type) != keyword.kind)
    error_at(p->c, tag.where, "`%s` is already the tag of something other than a `%s`", tag.text,
             keyword.text);
  if (known && known->is_defined && p->token.kind == '{')
    error_at(p->c, tag.where, "`%s %s` is already defined", keyword.text, tag.text);
  if (known) return known;

  const type *t = type_scalar(TYPE_UINT);
  if (keyword.kind != KEYWORD_ENUM) {
    record *r = ARENA_NEW(p->c->scratch, record);
    *r = (record){.is_union = keyword.kind == KEYWORD_UNION, .align = 1};
    if (tag.name) r->title = arena_format(p->c->scratch, "%s %s", keyword.text, tag.text);
    t = type_copy(p->c, &(type){.kind = TYPE_RECORD, .lanes = 1, .record = r});
  }
  symbol *declared = symbol_new(p, SYMBOL_TYPE, tag.name, t, tag.where);
  if (tag.name) scope_bind(p, &tag.name->tag, declared);
  return declared;
}

// record: (struct | union) [ tag ] [ { members } ]
const type *parse_record(parser *p) {
  attributes whole = {0};
  symbol *tag = parse_tag(p, &whole);
  if (!parser_accept(p, '{')) return tag->type;
  tag->is_defined = true;
  member_list members = {0};
  while (!parser_accept(p, '}')) {
    if (p->token.kind == KEYWORD_STATIC_ASSERT)
      parse_static_assert(p);
    else if (!parser_accept(p, ';'))
      parse_member(p, &members);
  }
  parse_attributes(p, &whole);
  lay_out(p, tag->type->record, members, whole);
  return tag->type;
}

const type *complex_type(parser *p, const type *part, location where) {
  if (!type_is_float(part) || type_is_vector(part))
    error_at(p->c, where, "`_Complex` goes with `float` or `double`");
  const type **known = &p->complex_types[part->kind == TYPE_DOUBLE];
  if (*known) return *known;
  record *r = ARENA_NEW(p->c->scratch, record);
  *r = (record){.title = arena_format(p->c->scratch, "%s _Complex", type_name(p->c->scratch, part)),
                .align = 1};
  declarator parts = {.name = name_intern(p->unit->names, "_Complex", 8),
                      .type = type_array(p->c, part, 2, where)};
  lay_out(p, r, (member_list){.items = &parts, .count = 1}, (attributes){0});
  return *known = type_copy(p->c, &(type){.kind = TYPE_RECORD, .lanes = 1, .record = r});
}

static const type *type_for_range(int64_t lowest, int64_t highest) {
  if (lowest >= 0 && highest <= UINT32_MAX) return type_scalar(TYPE_UINT);
  return type_scalar(lowest >= INT32_MIN && highest <= INT32_MAX ? TYPE_INT : TYPE_LONG);
}

// enum: enum [ tag ] [ { name [ = constant ] { , name [ = constant ] } [ , ] } ]
// As in GCC and Clang, an enum with no negative value is unsigned.
const type *parse_enum(parser *p) {
  attributes ignored = {0};
  symbol *tag = parse_tag(p, &ignored);
  if (!parser_accept(p, '{')) return tag->type;
  tag->is_defined = true;
  int64_t value = -1, lowest = 0, highest = 0;
  do {
    token word = parser_expect(p, TOKEN_NAME);
    parse_attributes(p, &ignored);
    if (parser_accept(p, '='))
      value = parse_integer_constant(p, "the value of an enumerator");
    else if (__builtin_add_overflow(value, 1, &value))
      error_at(p->c, word.where, "the value of `%s` does not fit in a `long`", word.text);
    if (value < lowest) lowest = value;
    if (value > highest) highest = value;

    const type *t = value == (int32_t)value ? type_scalar(TYPE_INT) : type_for_range(value, value);
    symbol *enumerator = symbol_new(p, SYMBOL_ENUMERATOR, word.name, t, word.where);
    enumerator->known_value = expr_constant(p->c, t, (uint64_t)value, word.where);
    scope_declare(p, enumerator);
  } while (parser_accept(p, ',') && p->token.kind != '}');
  parser_expect(p, '}');
  tag->type = type_for_range(lowest, highest);
  return tag->type;
}
