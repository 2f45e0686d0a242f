// Choosing among the overloads of a built-in function. Where OpenCL finds a call ambiguous, as it does
// pow(float, double), the arguments meet in C's usual arithmetic conversions.
#include "front/builtin.h"

#include <string.h>

typedef struct {
  compiler *c;
  const char *name; // As it was called.
  builtin_call *call;
  expr_list arguments;
  location where;
} checker;

static _Noreturn void refuse(const checker *k) {
  text types = {.pool = k->c->scratch};
  for (size_t n = 0; n < k->arguments.count && n < 8; n++) {
    const type *t = type_unqualified(k->c, k->arguments.items[n]->type);
    text_format(&types, "%s%s", n ? ", " : "", type_name(k->c->scratch, t));
  }
  bool suits_fabs = k->call->what.action == DO_ABS && type_is_float(k->arguments.items[0]->type);
  error_at(k->c, k->where, "`%s` cannot take (%s)%s", k->name, text_string(&types),
           suits_fabs ? "; `fabs` can" : "");
}

static void require_count(const checker *k, size_t count) {
  if (k->arguments.count != count)
    error_at(k->c, k->where, "`%s` takes %zu argument%s, not %zu", k->name, count, count == 1 ? "" : "s",
             k->arguments.count);
}

static const type *argument_type(const checker *k, size_t index) { return k->arguments.items[index]->type; }

static void coerce(checker *k, size_t index, const type *to) {
  const type *from = argument_type(k, index);
  if (!type_is_number(from) || !to || (type_is_vector(from) && !type_compatible(from, to))) refuse(k);
  k->arguments.items[index] = expr_convert(k->c, k->arguments.items[index], to);
}

// An argument that may be signed or unsigned, whichever `to` is.
static void coerce_integers(checker *k, size_t index, const type *to) {
  const type *from = argument_type(k, index);
  if (!type_is_integer(from) || !type_is_vector(from) || type_mask(from) != type_mask(to))
    coerce(k, index, to);
}

static const type *pointee(const checker *k, size_t index, bool is_written) {
  expr *pointer = k->arguments.items[index];
  if (pointer->type->kind != TYPE_POINTER) refuse(k);
  if (is_written && type_is_read_only(pointer->type->base))
    error_at(k->c, pointer->where, "`%s` cannot write through `%s`", k->name, expr_type_name(k->c, pointer));
  return pointer->type->base;
}

static const type *meet(const checker *k, const type *a, const type *b) {
  if (!type_is_number(b)) refuse(k);
  if (!a || (a->lanes == 1 && b->lanes > 1)) return type_unqualified(k->c, b);
  return a->lanes > 1 || a->kind == b->kind ? a : type_common(a, b);
}

// Scalars that are not in the domain are converted into it, where that loses nothing that was meant.
static const type *fit_domain(const checker *k, const type *t, bool may_convert) {
  builtin_domain domain = k->call->what.domain;
  if (may_convert && t->lanes == 1) {
    if (t->kind == TYPE_BOOL || domain >= FOR_INTS) t = type_promoted(t);
    if (domain == FOR_FLOATS && type_is_integer(t))
      t = type_scalar(k->c->options.float_literals ? TYPE_FLOAT : TYPE_DOUBLE);
    if (domain == FOR_INTS && type_is_integer(t)) t = type_scalar(type_is_signed(t) ? TYPE_INT : TYPE_UINT);
  }
  bool is_word = t->lanes == 1 && t->kind >= TYPE_INT;
  bool fits[] = {[FOR_FLOATS] = type_is_float(t),
                 [FOR_INTEGERS] = type_is_integer(t),
                 [FOR_NUMBERS] = true,
                 [FOR_INTS] = t->kind == TYPE_INT || t->kind == TYPE_UINT,
                 [FOR_WORDS] = is_word,
                 [FOR_INTEGER_WORDS] = is_word && type_is_integer(t)};
  if (!fits[domain]) refuse(k);
  return t;
}

static const type *find_generic(const checker *k, const char *letters) {
  const char *pointer = strchr(letters, 'P');
  if (pointer) return fit_domain(k, meet(k, NULL, pointee(k, (size_t)(pointer - letters), true)), false);
  const type *t = NULL;
  for (size_t n = 0; n < k->arguments.count; n++)
    if (letters[n] == 'T') t = meet(k, t, argument_type(k, n));
  return t ? fit_domain(k, t, true) : NULL;
}

static const type *letter_type(char letter, const type *generic) {
  switch (letter) {
  case 'T':
  case 'P': return generic;
  case 'E': return type_element(generic);
  case 'U': return type_vector(type_mask(generic)->kind + 1, generic->lanes);
  case 'W': return generic->kind < TYPE_LONG ? type_vector(generic->kind + 2, generic->lanes) : NULL;
  case 'N':
  case 'Q': return type_vector(TYPE_INT, generic->lanes);
  case 'R': return type_is_vector(generic) ? type_mask(generic) : type_scalar(TYPE_INT);
  case 'i': return type_scalar(TYPE_INT);
  case 'u': return type_scalar(TYPE_UINT);
  case 'z': return type_scalar(TYPE_ULONG);
  default: return type_scalar(TYPE_VOID);
  }
}

static void check_argument(checker *k, size_t index, char letter) {
  const type *generic = k->call->generic, *given = argument_type(k, index);
  if (letter == '*') {
    if (!expr_is_null(k->c, k->arguments.items[index])) pointee(k, index, false);
  } else if (letter == 'P' || letter == 'Q') {
    if (!type_compatible(pointee(k, index, true), letter_type(letter, generic))) refuse(k);
  } else if (letter == 'M') {
    if (!type_is_integer(given) || given->lanes != generic->lanes) refuse(k);
    if (type_is_vector(given)) coerce_integers(k, index, type_mask(generic));
  } else {
    bool drops_fraction = letter == 'T' && type_is_float(given) && type_is_integer(generic);
    if (drops_fraction) refuse(k);
    coerce(k, index, letter_type(letter, generic));
  }
}

static void check_group_copy(const checker *k) {
  const type *element = pointee(k, 0, true);
  if (!type_is_complete(element) || !type_compatible(element, pointee(k, 1, false))) refuse(k);
}

static const type *check_signature(checker *k) {
  const builtin *what = &k->call->what;
  const char *letters = what->signature + 1;
  bool has_fewer_axes = what->action == DO_BROADCAST && (k->arguments.count == 2 || k->arguments.count == 3);
  if (!has_fewer_axes) require_count(k, strlen(letters));
  const type *generic = k->call->generic = find_generic(k, letters);
  for (size_t n = 0; n < k->arguments.count; n++) check_argument(k, n, letters[n]);

  if (what->action == DO_GROUP_COPY) check_group_copy(k);
  if (strcmp(what->name, "cross") == 0 && generic->lanes != 3 && generic->lanes != 4) refuse(k);
  const type *result = letter_type(what->signature[0], generic);
  if (!result) refuse(k);
  return result;
}

static const type *check_conversion(checker *k) {
  require_count(k, 1);
  const type *from = argument_type(k, 0), *to = k->call->generic;
  if (to->kind == TYPE_HALF) refuse_half(k->c, k->where);
  if (!type_is_number(from)) refuse(k);
  if (k->call->what.action == DO_CONVERT) {
    coerce(k, 0, type_vector(from->lanes == 1 ? type_promoted(from)->kind : from->kind, to->lanes));
  } else if (type_size(from) != type_size(to)) {
    error_at(k->c, k->where, "`%s` needs a value of %u bytes, but `%s` has %u", k->name, type_size(to),
             type_name(k->c->scratch, type_unqualified(k->c, from)), type_size(from));
  }
  return to;
}

// vload(offset, pointer), or vstore(value, offset, pointer).
static const type *check_transfer(checker *k) {
  builtin_call *call = k->call;
  size_t first = call->what.action == DO_STORE;
  require_count(k, first + 2);
  const type *element = pointee(k, first + 1, first);
  bool fits = call->moves_halves ? element->kind == TYPE_HALF || element->kind == TYPE_USHORT
                                 : type_is_number(element) && element->kind != TYPE_BOOL;
  if (element->kind == TYPE_HALF && !call->moves_halves) refuse_half(k->c, k->where);
  if (!fits || element->lanes != 1) refuse(k);

  type_kind kind = element->kind;
  if (call->moves_halves) kind = first && argument_type(k, 0)->kind == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
  call->generic = type_vector(kind, call->generic->lanes);
  coerce(k, first, type_scalar(TYPE_ULONG));
  if (first) coerce(k, 0, call->generic);
  return first ? type_scalar(TYPE_VOID) : call->generic;
}

static const type *check_shuffle(checker *k) {
  size_t sources = (size_t)k->call->what.detail;
  require_count(k, sources + 1);
  const type *source = argument_type(k, 0), *mask = argument_type(k, sources);
  if (!type_is_vector(source) || source->lanes == 3 || !type_is_vector(mask) || !type_is_integer(mask))
    refuse(k);
  coerce(k, sources - 1, source);
  return type_vector(source->kind, mask->lanes);
}

// nan(code) is as_float(code | quiet NaN).
static expr *check_nan(checker *k) {
  require_count(k, 1);
  const type *code = type_promoted(argument_type(k, 0));
  if (!type_is_integer(code) || code->kind < TYPE_INT) refuse(k);
  bool is_double = code->kind >= TYPE_LONG;
  expr *quiet =
      expr_constant(k->c, type_element(code), is_double ? 0x7ff8000000000000 : 0x7fc00000, k->where);
  k->arguments.items[0] = expr_binary(k->c, '|', k->arguments.items[0], quiet, k->where);
  const type *result = type_vector(is_double ? TYPE_DOUBLE : TYPE_FLOAT, code->lanes);
  name reinterpret = {.text = arena_format(k->c->scratch, "as_%s", type_name(k->c->scratch, result))};
  return builtin_check(k->c, &reinterpret, k->arguments, k->where);
}

// The message leaves the arguments, so that it takes no memory on a device.
static const type *check_require(checker *k) {
  require_count(k, 3);
  const char *message = builtin_literal_text(k->arguments.items[1]);
  if (!message) error_at(k->c, k->where, "the second argument of `%s` must be a string literal", k->name);
  count_data(k->c, strlen(message), k->where);
  k->call->format.text = arena_string(k->c->module->pool, message, strlen(message));
  coerce(k, 0, type_scalar(TYPE_BOOL));
  coerce(k, 2, type_scalar(argument_type(k, 2)->kind <= TYPE_INT ? TYPE_INT : TYPE_LONG));
  k->arguments.items[1] = k->arguments.items[--k->arguments.count];
  return type_scalar(TYPE_VOID);
}

expr *builtin_check(compiler *c, const name *called, expr_list arguments, location where) {
  checker k = {c, called->text, ARENA_NEW(c->scratch, builtin_call), arguments, where};
  builtin_find(called, k.call);
  builtin_action action = k.call->what.action;
  const type *result = NULL;
  if (k.call->what.signature)
    result = check_signature(&k);
  else if (action == DO_CONVERT || action == DO_REINTERPRET)
    result = check_conversion(&k);
  else if (action == DO_LOAD || action == DO_STORE)
    result = check_transfer(&k);
  else if (action == DO_SHUFFLE)
    result = check_shuffle(&k);
  else if (action == DO_REQUIRE)
    result = check_require(&k);
  else if (action == DO_PRINT)
    return builtin_check_printf(c, k.call, arguments, where);
  else
    return check_nan(&k);

  expr *e = expr_with_arguments(c, EXPR_BUILTIN, result, where, k.arguments);
  e->call = k.call;
  return e;
}
