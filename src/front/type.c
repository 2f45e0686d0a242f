#include "front/type.h"

#include "front/ast.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[] = {"void", "bool", "char",  "uchar", "short",  "ushort", "int",
                                         "uint", "long", "ulong", "float", "double", "half"};
static const uint8_t kind_sizes[] = {1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 2, 8};

#define WIDTHS(of)                                                                                           \
  [of] = {{.kind = of, .lanes = 1}, {.kind = of, .lanes = 2}, {.kind = of, .lanes = 3},                      \
          {.kind = of, .lanes = 4}, {.kind = of, .lanes = 8}, {.kind = of, .lanes = 16}}

const type *type_vector(type_kind kind, unsigned lanes) {
  static const type types[][6] = {
      WIDTHS(TYPE_VOID),   WIDTHS(TYPE_BOOL),   WIDTHS(TYPE_CHAR), WIDTHS(TYPE_UCHAR), WIDTHS(TYPE_SHORT),
      WIDTHS(TYPE_USHORT), WIDTHS(TYPE_INT),    WIDTHS(TYPE_UINT), WIDTHS(TYPE_LONG),  WIDTHS(TYPE_ULONG),
      WIDTHS(TYPE_FLOAT),  WIDTHS(TYPE_DOUBLE), WIDTHS(TYPE_HALF)};
  if (lanes > 1 && kind <= TYPE_BOOL) return NULL;
  for (size_t k = 0; k < COUNT_OF(types[0]); k++)
    if (types[kind][k].lanes == lanes) return &types[kind][k];
  return NULL;
}

const type *type_from_name(const char **spelling) {
  for (type_kind kind = TYPE_BOOL; kind <= TYPE_HALF; kind++) {
    size_t length = strlen(kind_names[kind]);
    if (strncmp(*spelling, kind_names[kind], length) != 0) continue;
    *spelling += length;
    unsigned lanes = 1;
    if (strncmp(*spelling, "16", 2) == 0) {
      lanes = 16;
      *spelling += 2;
    } else if (**spelling >= '2' && **spelling <= '8') {
      lanes = (unsigned)(*(*spelling)++ - '0');
    }
    return type_vector(kind, lanes);
  }
  return NULL;
}

type *type_copy(compiler *c, const type *from) { return arena_copy(c->scratch, from, sizeof *from); }

uint32_t type_depth(const type *t) {
  const type *inner = type_innermost(t);
  return t->depth + (inner->kind == TYPE_RECORD ? inner->record->depth : 0);
}

type *type_derive(compiler *c, type_kind kind, const type *base, location where) {
  if ((kind == TYPE_ARRAY ? type_depth(base) : base->depth) >= MAX_TYPE_DEPTH)
    limit_at(c, where, MAX_TYPE_DEPTH, "levels in a type");
  return type_copy(c, &(type){.kind = kind, .lanes = 1, .depth = (uint8_t)(base->depth + 1), .base = base});
}

const type *type_pointer(compiler *c, const type *to, location where) {
  if (to->kind == TYPE_FUNCTION) error_at(c, where, "OpenCL C has no pointers to functions");
  return type_derive(c, TYPE_POINTER, to, where);
}

const type *type_array(compiler *c, const type *of, int64_t count, location where) {
  if (!type_is_complete(of))
    error_at(c, where, "an array cannot hold `%s`, whose size is not known", type_name(c->scratch, of));
  if (count > MAX_OBJECT_BYTES || (count > 0 && count * type_size(of) > MAX_OBJECT_BYTES))
    limit_at(c, where, MAX_OBJECT_BYTES, "bytes in an array or struct");
  type *array = type_derive(c, TYPE_ARRAY, of, where);
  array->count = count;
  array->is = of->is;
  return array;
}

const type *type_qualified(compiler *c, const type *t, qualifiers added, location where) {
  if (!added.is_const && !added.is_volatile && !added.space) return t;
  if (added.space && t->is.space && added.space != t->is.space)
    error_at(c, where, "this cannot be both `%s` and `%s`", space_name(t->is.space), space_name(added.space));
  type *result = type_copy(c, t);
  result->is.is_const |= added.is_const;
  result->is.is_volatile |= added.is_volatile;
  if (added.space) result->is.space = added.space;
  if (t->kind == TYPE_ARRAY) result->base = type_qualified(c, t->base, added, where);
  return result;
}

const type *type_unqualified(compiler *c, const type *t) {
  if (t->kind <= TYPE_HALF) return type_vector(t->kind, t->lanes);
  if (!t->is.is_const && !t->is.is_volatile && !t->is.space) return t;
  type *result = type_copy(c, t);
  result->is = (qualifiers){0};
  return result;
}

bool type_is_complete(const type *t) {
  if (t->kind == TYPE_ARRAY) return t->count != UNKNOWN_COUNT;
  if (t->kind == TYPE_RECORD) return t->record->is_complete;
  return t->kind != TYPE_VOID && t->kind != TYPE_FUNCTION;
}

uint32_t type_size(const type *t) {
  if (t->kind == TYPE_ARRAY) return t->count > 0 ? (uint32_t)t->count * type_size(t->base) : 0;
  if (t->kind == TYPE_RECORD) return t->record->size;
  return t->kind == TYPE_FUNCTION ? 1 : kind_sizes[t->kind] * (t->lanes == 3 ? 4U : t->lanes);
}

uint32_t type_align(const type *t) {
  if (t->align) return t->align;
  if (t->kind == TYPE_ARRAY) return type_align(t->base);
  return t->kind == TYPE_RECORD ? t->record->align : type_size(t);
}

const type *type_innermost(const type *t) {
  while (t->kind == TYPE_ARRAY) t = t->base;
  return t;
}

const type *type_mask(const type *t) {
  static const type_kind by_size[] = {[1] = TYPE_CHAR, [2] = TYPE_SHORT, [4] = TYPE_INT, [8] = TYPE_LONG};
  return type_vector(by_size[kind_sizes[t->kind]], t->lanes);
}

const type *type_promoted(const type *t) {
  return t->lanes == 1 && t->kind < TYPE_INT ? type_scalar(TYPE_INT) : t;
}

const type *type_common(const type *a, const type *b) {
  return type_promoted(type_scalar(a->kind > b->kind ? a->kind : b->kind));
}

static bool signatures_compatible(const signature *a, const signature *b) {
  if (a->parameters.count != b->parameters.count || a->is_variadic != b->is_variadic) return false;
  for (size_t k = 0; k < a->parameters.count; k++)
    if (!type_compatible(a->parameters.items[k]->type, b->parameters.items[k]->type)) return false;
  return true;
}

bool type_compatible(const type *a, const type *b) {
  if (a->kind != b->kind || a->lanes != b->lanes || a->record != b->record) return false;
  if (a->kind == TYPE_ARRAY && a->count != b->count && type_is_complete(a) && type_is_complete(b))
    return false;
  if (a->kind == TYPE_FUNCTION && !signatures_compatible(a->signature, b->signature)) return false;
  return !a->base || type_compatible(a->base, b->base);
}

const char *space_name(address_space space) {
  static const char *const names[] = {"", "__private", "__global", "__local", "__constant"};
  return names[space];
}

static const char *qualifier_words(arena *pool, qualifiers is) {
  return arena_format(pool, "%s%s%s%s", space_name(is.space), is.space ? " " : "",
                      is.is_const ? "const " : "", is.is_volatile ? "volatile " : "");
}

const char *type_name(arena *pool, const type *t) {
  const char *declarator = "";
  for (; t->base; t = t->base) {
    if (t->kind == TYPE_POINTER)
      declarator = arena_format(pool, t->base->kind == TYPE_ARRAY ? "(*%s)" : "*%s", declarator);
    else if (t->kind == TYPE_FUNCTION)
      declarator = arena_format(pool, "%s()", declarator);
    else if (t->sized_by || t->count == UNKNOWN_COUNT)
      declarator = arena_format(pool, "%s[%s]", declarator, t->sized_by ? t->sized_by->name->text : "");
    else
      declarator = arena_format(pool, "%s[%" PRId64 "]", declarator, t->count);
  }
  text out = {.pool = pool};
  text_add(&out, qualifier_words(pool, t->is));
  if (t->kind != TYPE_RECORD)
    text_add(&out, kind_names[t->kind]);
  else if (t->record->title)
    text_add(&out, t->record->title);
  else
    text_add(&out, t->record->is_union ? "union" : "struct");
  if (t->lanes > 1) text_format(&out, "%d", t->lanes);
  if (*declarator) text_format(&out, "%s%s", *declarator == '[' ? "" : " ", declarator);
  return out.bytes;
}
