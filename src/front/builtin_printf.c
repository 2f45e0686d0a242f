// printf's format (OpenCL 1.2, 6.12.13), checked and reduced to what ir_format allows.
#include "front/builtin.h"

#include <string.h>

enum { MAX_FIELD = 1000 }; // For a width or a precision.

typedef struct {
  const char *start, *end; // From the % to before any vector or length modifier.
  bool pads_right, has_precision;
  int width, precision, lanes;
  type_kind narrowed; // By h or hh; otherwise TYPE_VOID.
  char letter;
} conversion;

const char *builtin_literal_text(const expr *e) {
  while (e->kind == EXPR_CONVERT) e = e->left;
  if (e->kind != EXPR_ADDRESS || e->left->kind != EXPR_VARIABLE) return NULL;
  const symbol *object = e->left->symbol;
  if (object->is_string) return (const char *)object->data;
  bool is_text = object->type->kind == TYPE_ARRAY && object->type->base->kind == TYPE_CHAR &&
                 type_is_read_only(object->type) && object->data &&
                 memchr(object->data, 0, type_size(object->type));
  return is_text ? (const char *)object->data : NULL;
}

static int read_number(compiler *c, const char **next, location where) {
  int value = 0;
  for (; **next >= '0' && **next <= '9'; ++*next) {
    value = 10 * value + (**next - '0');
    if (value > MAX_FIELD) limit_at(c, where, MAX_FIELD, "characters in a field of `printf`");
  }
  return value;
}

// `*next` is at the %.
static conversion read_conversion(compiler *c, const char **next, location where) {
  conversion result = {.start = (*next)++, .lanes = 1};
  size_t flags = strspn(*next, "-+ #0");
  result.pads_right = memchr(*next, '-', flags) != NULL;
  *next += flags;
  result.width = read_number(c, next, where);
  result.has_precision = **next == '.';
  *next += result.has_precision;
  result.precision = read_number(c, next, where);
  result.end = *next;
  if (**next == 'v') {
    ++*next;
    result.lanes = read_number(c, next, where);
  }
  if ((*next)[0] == 'h' && (*next)[1] != 'l') result.narrowed = (*next)[1] == 'h' ? TYPE_CHAR : TYPE_SHORT;
  *next += strspn(*next, "hlLzjt");
  result.letter = **next;
  if (!result.letter || !strchr("diouxXcfFeEgGaAsp", result.letter) || flags > 5 ||
      result.end - result.start > 20)
    error_at(c, where, "`printf` does not know the conversion `%.*s`", (int)(*next - result.start) + 1,
             result.start);
  ++*next;
  return result;
}

static void add_literal(text *out, const conversion *how, const char *string) {
  int length = (int)strlen(string);
  if (how->has_precision && how->precision < length) length = how->precision;

  int padding = how->width > length ? how->width - length : 0;
  text_format(out, "%*s", how->pads_right ? 0 : padding, "");
  for (int k = 0; k < length; k++)
    text_append(out, string[k] == '%' ? "%%" : &string[k], string[k] == '%' ? 2 : 1);
  text_format(out, "%*s", how->pads_right ? padding : 0, "");
}

// An integer is shown in full, whatever `l` the format has or lacks.
static expr *operand_for(compiler *c, const conversion *how, expr *argument) {
  if (how->letter == 'p' && argument->type->kind == TYPE_POINTER)
    return expr_convert(c, argument, type_scalar(TYPE_LONG));
  const type *t = type_promoted(argument->type);
  bool wants_float = strchr("fFeEgGaA", how->letter);
  if (!type_is_number(t) || t->lanes != how->lanes || (type_is_float(t) && !wants_float))
    error_at(c, argument->where, "`%%%s%c` cannot show `%s`",
             how->lanes == 1 ? "" : arena_format(c->scratch, "v%d", how->lanes), how->letter,
             type_name(c->scratch, type_unqualified(c, argument->type)));
  if (wants_float) return expr_convert(c, argument, type_vector(TYPE_DOUBLE, t->lanes));

  type_kind kind = how->narrowed ? how->narrowed : type_mask(t)->kind;
  argument = expr_convert(c, argument, type_vector(strchr("di", how->letter) ? kind : kind + 1, t->lanes));
  return expr_convert(c, argument, type_vector(TYPE_LONG, t->lanes));
}

// The calls so far, and the one that is being put together.
typedef struct {
  compiler *c;
  const builtin_call *model;
  location where;
  expr *done;
  text format;
  expr_list operands;
  uint32_t count;
} printer;

static void finish_call(printer *p) {
  builtin_call *call = arena_copy(p->c->scratch, p->model, sizeof *call);
  call->format = (ir_format){text_string(&p->format), p->count};
  expr *e = expr_with_arguments(p->c, EXPR_BUILTIN, type_scalar(TYPE_INT), p->where, p->operands);
  e->call = call;
  *p = (printer){p->c, p->model, p->where, p->done ? expr_binary(p->c, ',', p->done, e, p->where) : e,
                 .format = {.pool = p->format.pool}};
}

// A format holds only constant text, so any other string is a call of its own, made for each character.
static void add_string(printer *p, const conversion *how, expr *argument) {
  const char *string = builtin_literal_text(argument);
  if (string) {
    count_data(p->c, strlen(string) + (size_t)how->width, argument->where);
    add_literal(&p->format, how, string);
    return;
  }
  const type *t = argument->type;
  if (t->kind != TYPE_POINTER || !type_is_scalar_integer(t->base) || type_size(t->base) != 1)
    error_at(p->c, argument->where, "`%%s` cannot show `%s`", expr_type_name(p->c, argument));
  if (how->width || how->has_precision)
    error_at(p->c, argument->where, "`%%s` with a width or a precision needs a string literal");
  finish_call(p);
  text_add(&p->format, "%c");
  p->count = 1;
  LIST_PUSH(p->c->scratch, p->operands, argument);
  finish_call(p);
}

static void add_number(printer *p, const conversion *how, expr *argument) {
  LIST_PUSH(p->c->scratch, p->operands, operand_for(p->c, how, argument));
  for (int lane = 0; lane < how->lanes; lane++, p->count++) {
    if (how->letter == 'p')
      text_add(&p->format, "0x%x");
    else
      text_format(&p->format, "%s%.*s%c", lane ? "," : "", (int)(how->end - how->start), how->start,
                  how->letter);
  }
}

expr *builtin_check_printf(compiler *c, const builtin_call *call, expr_list arguments, location where) {
  const char *next = arguments.count ? builtin_literal_text(arguments.items[0]) : NULL;
  if (!next) error_at(c, where, "the first argument of `printf` must be a string literal");
  location format_at = arguments.items[0]->where;
  count_data(c, strlen(next), format_at);
  printer p = {c, call, where, .format = {.pool = c->module->pool}};
  size_t used = 1;
  while (*next) {
    size_t plain = strncmp(next, "%%", 2) == 0 ? 2 : strcspn(next, "%");
    text_append(&p.format, next, plain);
    next += plain;
    if (plain) continue;

    conversion how = read_conversion(c, &next, format_at);
    if (used == arguments.count)
      error_at(c, format_at, "this format needs more arguments than `printf` is given");
    (how.letter == 's' ? add_string : add_number)(&p, &how, arguments.items[used++]);
  }
  // Surplus arguments are still evaluated.
  for (; used < arguments.count; used++)
    LIST_PUSH(c->scratch, p.operands, expr_convert(c, arguments.items[used], type_scalar(TYPE_VOID)));
  finish_call(&p);
  return p.done;
}
