// Specifiers, attributes and declarators (C99 6.7).
#include "front/parser.h"

#include <string.h>

bool starts_type(const token *t) {
  return (t->kind >= KEYWORD_VOID && t->kind <= KEYWORD_ATTRIBUTE) || parser_named_type(t);
}

bool starts_declaration(const token *t) {
  return (t->kind >= KEYWORD_VOID && t->kind <= KEYWORD_STATIC_ASSERT) || parser_named_type(t);
}

static bool is_attribute(const token *t, const char *word) {
  size_t length = strlen(word);
  return strcmp(t->text, word) == 0 ||
         (strncmp(t->text, "__", 2) == 0 && strncmp(t->text + 2, word, length) == 0 &&
          strcmp(t->text + 2 + length, "__") == 0);
}

static uint32_t parse_positive(parser *p, const char *what) {
  location where = p->token.where;
  int64_t value = parse_integer_constant(p, what);
  if (value < 1 || value > MAX_OBJECT_BYTES)
    error_at(p->c, where, "%s must be from 1 to %d", what, MAX_OBJECT_BYTES);
  return (uint32_t)value;
}

// One number in brackets, if they are there.
static uint32_t parse_attribute_number(parser *p, const char *what, uint32_t otherwise) {
  if (!parser_accept(p, '(')) return otherwise;
  uint32_t value = parse_positive(p, what);
  parser_expect(p, ')');
  return value;
}

static void skip_brackets(parser *p) {
  for (size_t depth = 0; depth || p->token.kind == '(';) {
    if (p->token.kind == TOKEN_END) parser_expected(p, "`)`");
    int kind = parser_take(p).kind;
    depth += kind == '(';
    depth -= kind == ')';
  }
}

static void parse_attribute(parser *p, attributes *into) {
  token word = parser_take(p);
  if (is_attribute(&word, "aligned")) {
    uint32_t align = parse_attribute_number(p, "an alignment", 16);
    if (align & (align - 1)) error_at(p->c, word.where, "an alignment must be a power of two");
    if (align > into->align) into->align = align;
  } else if (is_attribute(&word, "reqd_work_group_size")) {
    for (int axis = 0; axis < 3; axis++) {
      parser_expect(p, axis ? ',' : '(');
      into->required_group[axis] = parse_positive(p, "a group size");
    }
    parser_expect(p, ')');
  } else if (is_attribute(&word, "opencl_unroll_hint")) {
    into->unroll = parse_attribute_number(p, "an unroll count", IR_UNROLL_FULLY);
  } else if (is_attribute(&word, "vector_size") || is_attribute(&word, "ext_vector_type") ||
             is_attribute(&word, "mode") || is_attribute(&word, "cleanup")) {
    error_at(p->c, word.where, "weft does not support the attribute `%s`", word.text);
  } else {
    into->is_packed |= is_attribute(&word, "packed");
    into->is_overloadable |= is_attribute(&word, "overloadable");
    skip_brackets(p);
  }
}

// attributes: { __attribute__ (( [attribute] { , [attribute] } )) }
void parse_attributes(parser *p, attributes *into) {
  while (parser_accept(p, KEYWORD_ATTRIBUTE)) {
    parser_expect(p, '(');
    parser_expect(p, '(');
    do {
      if (p->token.name) parse_attribute(p, into);
    } while (parser_accept(p, ','));
    parser_expect(p, ')');
    parser_expect(p, ')');
  }
}

// Takes any qualifiers and attributes.
static void parse_qualifiers(parser *p, qualifiers *is, attributes *into) {
  for (;;) {
    parse_attributes(p, into);
    if (p->token.kind < KEYWORD_CONST || p->token.kind > KEYWORD_IGNORED) return;
    token word = parser_take(p);
    is->is_const |= word.kind == KEYWORD_CONST;
    is->is_volatile |= word.kind == KEYWORD_VOLATILE;
    if (word.kind < KEYWORD_PRIVATE || word.kind > KEYWORD_CONSTANT) continue;
    address_space space = (address_space)(SPACE_PRIVATE + (word.kind - KEYWORD_PRIVATE));
    if (is->space && is->space != space)
      error_at(p->c, word.where, "this cannot be both `%s` and `%s`", space_name(is->space),
               space_name(space));
    is->space = space;
  }
}

// The keywords that have been seen of a type such as `unsigned long int`.
typedef struct {
  int base, sign; // Keywords, or 0.
  int shorts, longs;
} type_words;

static bool add_word(type_words *words, int kind) {
  if (kind == KEYWORD_SHORT) return ++words->shorts == 1;
  if (kind == KEYWORD_LONG) return ++words->longs <= 2;
  int *slot = kind == KEYWORD_SIGNED || kind == KEYWORD_UNSIGNED ? &words->sign : &words->base;
  bool was_free = *slot == 0;
  *slot = kind;
  return was_free;
}

// NULL if the words make no type. `long long` is long, and `long double` is double.
static const type *type_of_words(type_words words) {
  type_kind kind = words.shorts ? TYPE_SHORT : words.longs ? TYPE_LONG : TYPE_INT;
  bool is_sized = words.shorts || words.longs;
  switch (words.base) {
  case KEYWORD_VOID: return is_sized || words.sign ? NULL : type_scalar(TYPE_VOID);
  case KEYWORD_BOOL: return is_sized || words.sign ? NULL : type_scalar(TYPE_BOOL);
  case KEYWORD_FLOAT: return is_sized || words.sign ? NULL : type_scalar(TYPE_FLOAT);
  case KEYWORD_DOUBLE: return words.shorts || words.longs > 1 || words.sign ? NULL : type_scalar(TYPE_DOUBLE);
  case KEYWORD_CHAR: kind = TYPE_CHAR; break;
  default: break;
  }
  if ((kind == TYPE_CHAR && is_sized) || (words.shorts && words.longs)) return NULL;
  return type_scalar(words.sign == KEYWORD_UNSIGNED ? kind + 1 : kind);
}

static const type *parse_typeof(parser *p) {
  parser_take(p);
  parser_expect(p, '(');
  const type *t = starts_type(&p->token) ? parse_type_name(p) : parse_expression(p)->type;
  if (t->sized_by)
    error_at(p->c, p->previous.where, "an array that is sized at launch must be declared directly");
  parser_expect(p, ')');
  return t;
}

// A type that is not made of words. NULL if none starts here.
static const type *parse_whole_type(parser *p) {
  switch (p->token.kind) {
  case KEYWORD_STRUCT:
  case KEYWORD_UNION: return parse_record(p);
  case KEYWORD_ENUM: return parse_enum(p);
  case KEYWORD_TYPEOF: return parse_typeof(p);
  case KEYWORD_IMAGE:
    error_at(p->c, p->token.where, "weft does not support images or samplers, such as `%s`", p->token.text);
  default: break;
  }
  const type *named = parser_named_type(&p->token);
  if (named) parser_take(p);
  return named;
}

specifiers parse_specifiers(parser *p) {
  parser_descend(p);
  specifiers result = {0};
  qualifiers is = {0};
  type_words words = {0};
  bool has_words = false, is_complex = false;
  location start = p->token.where;
  for (;;) {
    parse_qualifiers(p, &is, &result.attributes);
    int kind = p->token.kind;
    if (kind == KEYWORD_COMPLEX) {
      is_complex = true;
    } else if (kind >= KEYWORD_VOID && kind <= KEYWORD_UNSIGNED) {
      if ((result.type && !has_words) || !add_word(&words, kind) || !(result.type = type_of_words(words)))
        error_at(p->c, p->token.where, "`%s` does not go with the type before it", p->token.text);
      has_words = true;
    } else if (kind >= KEYWORD_TYPEDEF && kind <= KEYWORD_STATIC) {
      if (result.storage && result.storage != kind)
        error_at(p->c, p->token.where, "`%s` does not go with the storage class before it", p->token.text);
      result.storage = kind;
    } else if (kind == KEYWORD_KERNEL) {
      result.is_kernel = true;
    } else if (!result.type && (result.type = parse_whole_type(p))) {
      continue;
    } else {
      break;
    }
    parser_take(p);
  }
  if (!result.type && p->token.kind == TOKEN_NAME)
    error_at(p->c, p->token.where, "unknown type `%s`", p->token.text);
  if (!result.type) parser_expected(p, "a type");
  if (is_complex) result.type = complex_type(p, result.type, start);
  result.type = type_qualified(p->c, result.type, is, start);
  parser_ascend(p);
  return result;
}

// One step from a base type towards the declared one.
typedef struct derivation {
  type_kind kind;
  location where;
  qualifiers is;
  expr *length; // Or NULL.
  const signature *signature;
  struct derivation *next;
} derivation;

static void check_parameter(parser *p, const specifiers *s, const declarator *d) {
  if (s->storage || s->is_kernel) error_at(p->c, d->where, "a parameter cannot have a storage class");
  if (d->type->kind == TYPE_VOID) error_at(p->c, d->where, "a parameter cannot be `void`");
  if (d->type->kind == TYPE_HALF) refuse_half(p->c, d->where);
  if (d->type->is.space > SPACE_PRIVATE)
    error_at(p->c, d->where, "a parameter cannot itself be `%s`; only what it points to can",
             space_name(d->type->is.space));
}

// parameters: ) | void ) | specifiers declarator { , specifiers declarator } [ , ... ] )
static const signature *parse_parameters(parser *p) {
  signature *result = ARENA_NEW(p->c->scratch, signature);
  if (parser_accept(p, ')')) return result;
  scope_enter(p);
  do {
    if ((result->is_variadic = parser_accept(p, TOKEN_ELLIPSIS))) break;
    specifiers s = parse_specifiers(p);
    if (s.type->kind == TYPE_VOID && result->parameters.count == 0 && p->token.kind == ')') break;
    declarator d = parse_declarator(p, &s, DECLARING_PARAMETER);
    if (d.type->kind == TYPE_ARRAY || d.type->kind == TYPE_FUNCTION)
      d.type = type_pointer(p->c, d.type->kind == TYPE_ARRAY ? d.type->base : d.type, d.where);
    check_parameter(p, &s, &d);

    if (result->parameters.count == MAX_LIST) limit_at(p->c, d.where, MAX_LIST, "parameters");
    symbol *parameter = symbol_new(p, SYMBOL_AUTOMATIC, d.name, d.type, d.where);
    parameter->parameter = (int)result->parameters.count;
    if (d.name) scope_declare(p, parameter);
    LIST_PUSH(p->c->scratch, result->parameters, parameter);
  } while (parser_accept(p, ','));
  scope_leave(p);
  parser_expect(p, ')');
  return result;
}

static derivation *new_step(parser *p, type_kind kind, derivation *next) {
  derivation *step = ARENA_NEW(p->c->scratch, derivation);
  *step = (derivation){.kind = kind, .where = parser_take(p).where, .next = next};
  return step;
}

// Puts the steps of any [] and () ahead of `steps`, the last first.
static derivation *parse_suffixes(parser *p, declarator *d, derivation *steps) {
  while (p->token.kind == '[' || p->token.kind == '(') {
    steps = new_step(p, p->token.kind == '[' ? TYPE_ARRAY : TYPE_FUNCTION, steps);
    if (steps->kind == TYPE_FUNCTION) {
      steps->signature = parse_parameters(p);
      continue;
    }
    do parse_qualifiers(p, &steps->is, &d->attributes);
    while (parser_accept(p, KEYWORD_STATIC));
    if (p->token.kind != ']') steps->length = expr_value(p->c, parse_assignment(p));
    parser_expect(p, ']');
  }
  return steps;
}

// declarator: { * qualifiers } [ name | ( declarator ) ] { [ length ] | ( parameters }
static derivation *parse_steps(parser *p, declarator *d) {
  parser_descend(p);
  derivation *first = NULL, **last = &first;
  parse_attributes(p, &d->attributes);
  for (; p->token.kind == '*'; last = &(*last)->next) {
    *last = new_step(p, TYPE_POINTER, NULL);
    parse_qualifiers(p, &(*last)->is, &d->attributes);
  }
  derivation *inner = NULL;
  d->where = p->token.where;
  if (p->token.kind == TOKEN_NAME) {
    d->name = parser_take(p).name;
  } else if (p->token.kind == '(' && parser_peek(p)->kind != ')' && !starts_declaration(parser_peek(p))) {
    parser_take(p);
    inner = parse_steps(p, d);
    parser_expect(p, ')');
  }
  *last = parse_suffixes(p, d, inner);
  parser_ascend(p);
  return first;
}

static const type *launch_sized_array(parser *p, const type *element, const expr *length, bool is_allowed) {
  symbol *count = length->kind == EXPR_VARIABLE ? length->symbol : NULL;
  if (!is_allowed || !p->function || !p->function->is_kernel || !count || count->parameter < 0 ||
      count->may_change)
    error_at(p->c, length->where,
             "the length of an array must be a constant or, for the first dimension of a private array in a "
             "kernel, a parameter that never changes");
  type *array = type_copy(p->c, type_array(p->c, element, 1, length->where));
  array->sized_by = count;
  count->sizes_array = p->function->has_sized_arrays = true;
  return array;
}

static const type *derive_array(parser *p, const type *element, const derivation *step, declarator_use use) {
  int64_t count = UNKNOWN_COUNT;
  expr *length = step->length;
  if (!length) return type_array(p->c, element, count, step->where);
  if (!type_is_scalar_integer(length->type))
    error_at(p->c, length->where, "the length of an array must be an integer, not `%s`",
             expr_type_name(p->c, length));
  if (use == DECLARING_PARAMETER && !step->next) return type_array(p->c, element, count, step->where);
  if (constant_integer(p->c, length, &count))
    return launch_sized_array(p, element, length, use == DECLARING_OBJECT && !step->next);
  if (count < 0) error_at(p->c, length->where, "the length of an array cannot be negative");
  return type_array(p->c, element, count, step->where);
}

static const type *derive_function(parser *p, const type *result, const derivation *step) {
  if (result->kind == TYPE_ARRAY || result->kind == TYPE_FUNCTION)
    error_at(p->c, step->where, "a function cannot return `%s`", type_name(p->c->scratch, result));
  if (result->kind == TYPE_HALF) refuse_half(p->c, step->where);
  type *function = type_derive(p->c, TYPE_FUNCTION, type_unqualified(p->c, result), step->where);
  function->signature = step->signature;
  return function;
}

declarator parse_declarator(parser *p, const specifiers *from, declarator_use use) {
  declarator d = {.type = from->type, .attributes = from->attributes};
  for (const derivation *step = parse_steps(p, &d); step; step = step->next) {
    if (step->kind == TYPE_POINTER)
      d.type = type_qualified(p->c, type_pointer(p->c, d.type, step->where), step->is, step->where);
    else
      d.type =
          step->kind == TYPE_ARRAY ? derive_array(p, d.type, step, use) : derive_function(p, d.type, step);
  }
  parse_attributes(p, &d.attributes);
  return d;
}

const type *parse_type_name(parser *p) {
  specifiers s = parse_specifiers(p);
  declarator d = parse_declarator(p, &s, DECLARING_OTHER);
  if (d.name || s.storage || s.is_kernel) error_at(p->c, d.where, "expected a type here, not a declaration");
  return d.type;
}
