// Declarations of variables, functions and typedefs (C99 6.7, 6.9).
#include "front/parser.h"

#include "ir/lower.h"

#include <string.h>

// static-assert: _Static_assert ( constant [ , string ] ) ;
void parse_static_assert(parser *p) {
  location where = parser_take(p).where;
  parser_expect(p, '(');
  int64_t holds = parse_integer_constant(p, "a static assertion");
  text message = parser_accept(p, ',') ? parse_string(p) : (text){0};
  if (!holds)
    error_at(p->c, where, "this assertion fails%s%s", message.length ? ": " : "", text_string(&message));
  parser_expect(p, ')');
  parser_expect(p, ';');
}

static void declare_typedef(parser *p, const declarator *d) {
  const symbol *old = scope_own(p, d->name->ordinary);
  if (old && old->kind == SYMBOL_TYPE && type_compatible(old->type, d->type)) return;
  if (d->type->kind == TYPE_RECORD && !d->type->record->title) d->type->record->title = d->name->text;
  type *t = type_copy(p->c, d->type);
  if (d->attributes.align) t->align = d->attributes.align;
  scope_declare(p, symbol_new(p, SYMBOL_TYPE, d->name, t, d->where));
}

// Overloads may differ in address spaces alone.
static bool is_same_overload(const type *a, const type *b) {
  const signature *x = a->signature, *y = b->signature;
  if (x->parameters.count != y->parameters.count) return false;
  for (size_t k = 0; k < x->parameters.count; k++) {
    const type *s = x->parameters.items[k]->type, *t = y->parameters.items[k]->type;
    if (!type_compatible(s, t) || (s->kind == TYPE_POINTER && s->base->is.space != t->base->is.space))
      return false;
  }
  return true;
}

// The one function or variable of the program that every declaration with this name means.
static symbol *declare_linked(parser *p, symbol_kind kind, const declarator *d) {
  symbol **slot = &d->name->linked;
  bool overloads = kind == SYMBOL_FUNCTION && d->attributes.is_overloadable;
  for (int count = 1;
       overloads && *slot && (*slot)->is_overloadable && !is_same_overload((*slot)->type, d->type);
       slot = &(*slot)->next_overload)
    if (count++ == MAX_LIST) limit_at(p->c, d->where, MAX_LIST, "overloads of a name");
  if (!*slot) {
    *slot = symbol_new(p, kind, d->name, d->type, d->where);
    (*slot)->is_overloadable = overloads;
  }
  symbol *linked = *slot;
  if (linked->kind != kind || !type_compatible(linked->type, d->type))
    error_at(p->c, d->where, "`%s` is declared with another type at %s:%u", d->name->text,
             linked->where.at.file->name, linked->where.at.line);

  symbol *first = d->name->linked, *visible = scope_own(p, d->name->ordinary);
  if (visible && visible != first) scope_declare(p, symbol_new(p, kind, d->name, d->type, d->where));
  if (!visible) scope_bind(p, &d->name->ordinary, first);
  return linked;
}

static void check_kernel(parser *p, const symbol *kernel) {
  const signature *s = kernel->type->signature;
  if (kernel->type->base->kind != TYPE_VOID) error_at(p->c, kernel->where, "a kernel must return `void`");
  if (s->is_variadic || kernel->is_overloadable)
    error_at(p->c, kernel->where, "a kernel cannot be variadic or overloadable");
  for (size_t k = 0; k < s->parameters.count; k++) {
    const symbol *parameter = s->parameters.items[k];
    if (!parameter->name) error_at(p->c, parameter->where, "each parameter of a kernel needs a name");
    if (parameter->type->kind != TYPE_POINTER) continue;
    const type *pointee = type_innermost(parameter->type->base);
    if (pointee->kind == TYPE_POINTER)
      error_at(p->c, parameter->where, "a kernel cannot take a pointer to a pointer");
    if (pointee->is.space == SPACE_PRIVATE)
      error_at(p->c, parameter->where, "a kernel cannot take a pointer to `__private` memory");
  }
}

static void check_sizing_parameters(parser *p, const signature *s) {
  int count = 0;
  for (size_t k = 0; k < s->parameters.count; k++)
    if (s->parameters.items[k]->sizes_array && ++count > IR_MAX_LAUNCH_SIZED)
      limit_at(p->c, s->parameters.items[k]->where, IR_MAX_LAUNCH_SIZED,
               "parameters that give the length of an array");
}

static void require_complete(parser *p, const type *t, location where) {
  if (!type_is_complete(t))
    error_at(p->c, where, "the size of `%s` is not known", type_name(p->c->scratch, t));
}

static void define_function(parser *p, symbol *function, const declarator *d) {
  if (p->function) error_at(p->c, d->where, "a function cannot be defined inside another; is a `}` missing?");
  if (function->is_defined)
    error_at(p->c, d->where, "`%s` is already defined, at %s:%u", d->name->text,
             function->where.at.file->name, function->where.at.line);
  function->is_defined = true;
  function->type = d->type;
  function->where = d->where;
  if (d->type->base->kind != TYPE_VOID) require_complete(p, d->type->base, d->where);
  if (function->is_kernel) {
    check_kernel(p, function);
    LIST_PUSH(p->c->scratch, p->unit->kernels, function);
  }
  const signature *s = d->type->signature;
  scope_enter(p);
  for (size_t k = 0; k < s->parameters.count; k++) {
    require_complete(p, s->parameters.items[k]->type, s->parameters.items[k]->where);
    if (s->parameters.items[k]->name) scope_declare(p, s->parameters.items[k]);
  }
  function->body = parse_function_body(p, function);
  LIST_PUSH(p->c->scratch, p->unit->functions, function);
  check_sizing_parameters(p, s);
}

static symbol *declare_function(parser *p, const specifiers *s, const declarator *d) {
  symbol *function = declare_linked(p, SYMBOL_FUNCTION, d);
  if (s->is_kernel && function->is_defined && !function->is_kernel)
    error_at(p->c, d->where, "`%s` is already defined, and not as a kernel", d->name->text);
  function->is_kernel |= s->is_kernel;
  if (d->attributes.required_group[0])
    memcpy(function->required_group, d->attributes.required_group, sizeof function->required_group);
  return function;
}

// A const number with a constant initialiser is a constant too, as it is in Clang.
static void note_value(parser *p, symbol *variable, const initialiser *values) {
  const type *t = variable->type;
  uint64_t lanes[MAX_LANES];
  if (type_is_read_only(t) && !t->is.is_volatile && type_is_number(t) && t->lanes == 1 &&
      !constant_lanes(p->c, values->parts.items[0].value, lanes))
    variable->known_value = expr_constant(p->c, type_element(t), lanes[0], variable->where);
}

void define_static(parser *p, symbol *variable, const initialiser *values) {
  variable->is_defined = true;
  const expr *culprit = constant_data(p->c, variable, values);
  if (culprit)
    error_at(p->c, culprit->where,
             "static, `__constant` and program-scope data need constant values, and this is not one");
  note_value(p, variable, values);
}

static void declare_static(parser *p, const specifiers *s, const declarator *d) {
  if (d->type->is.space == SPACE_LOCAL)
    error_at(p->c, d->where, "`__local` memory must be declared in a kernel, without `static`");
  if (d->type->is.space == SPACE_GLOBAL && !d->type->is.is_const)
    error_at(p->c, d->where, "a variable cannot itself be `__global`; pass a buffer to the kernel instead");
  bool is_linked = !p->function || s->storage == KEYWORD_EXTERN;
  symbol *variable = is_linked ? declare_linked(p, SYMBOL_STATIC, d)
                               : symbol_new(p, SYMBOL_STATIC, d->name, d->type, d->where);
  if (!is_linked) scope_declare(p, variable);
  if (!type_is_complete(variable->type)) variable->type = d->type;

  if (parser_accept(p, '=')) {
    if (variable->has_initialiser) error_at(p->c, d->where, "`%s` is already defined", d->name->text);
    variable->has_initialiser = true;
    define_static(p, variable, parse_initialiser(p, &variable->type));
  } else if (s->storage != KEYWORD_EXTERN && !variable->is_defined) {
    require_complete(p, variable->type, d->where);
    variable->is_defined = true;
    constant_data(p->c, variable, &(initialiser){0});
  }
}

static void declare_local(parser *p, const declarator *d) {
  if (!p->function->is_kernel)
    error_at(p->c, d->where, "`__local` memory must be declared in a kernel, which can pass a pointer to it");
  if (p->token.kind == '=') error_at(p->c, p->token.where, "`__local` memory cannot have an initialiser");
  require_complete(p, d->type, d->where);
  scope_declare(p, symbol_new(p, SYMBOL_LOCAL, d->name, d->type, d->where));
}

static void declare_automatic(parser *p, const declarator *d, stmt_list *out) {
  symbol *variable = symbol_new(p, SYMBOL_AUTOMATIC, d->name, d->type, d->where);
  scope_declare(p, variable);
  stmt *s = stmt_new(p, STMT_DECLARATION, d->where);
  s->symbol = variable;
  if (parser_accept(p, '=')) {
    s->initialiser = parse_initialiser(p, &variable->type);
    note_value(p, variable, s->initialiser);
    // A table of constants is kept once, and not built at each call.
    if (d->type->kind == TYPE_ARRAY && d->type->is.is_const &&
        !constant_data(p->c, variable, s->initialiser)) {
      variable->kind = SYMBOL_STATIC;
      variable->is_defined = true;
      return;
    }
  }
  require_complete(p, variable->type, d->where);
  stmt_append(out, s);
}

static void declare_variable(parser *p, const specifiers *s, const declarator *d, stmt_list *out) {
  address_space space = d->type->is.space;
  if (s->is_kernel) error_at(p->c, d->where, "only a function can be a kernel");
  if (d->type->kind == TYPE_HALF) refuse_half(p->c, d->where);
  if (d->type->sized_by && (s->storage || space > SPACE_PRIVATE))
    error_at(p->c, d->where, "only a private array can be sized at launch%s",
             space == SPACE_LOCAL ? "; pass `__local` memory as an argument instead" : "");
  if (!out || s->storage || space == SPACE_CONSTANT || space == SPACE_GLOBAL)
    declare_static(p, s, d);
  else if (space == SPACE_LOCAL)
    declare_local(p, d);
  else
    declare_automatic(p, d, out);
}

// declaration: specifiers [ declarator [ = initialiser ] { , declarator [ = initialiser ] } ] ;
//            | specifiers declarator block
void parse_declaration(parser *p, stmt_list *out) {
  if (p->token.kind == KEYWORD_STATIC_ASSERT) {
    parse_static_assert(p);
    return;
  }
  specifiers s = parse_specifiers(p);
  if (parser_accept(p, ';')) return;
  do {
    declarator d = parse_declarator(p, &s, s.storage == KEYWORD_TYPEDEF ? DECLARING_OTHER : DECLARING_OBJECT);
    if (!d.name) parser_expected(p, "a name");
    if (s.storage == KEYWORD_TYPEDEF) {
      declare_typedef(p, &d);
    } else if (d.type->kind != TYPE_FUNCTION) {
      declare_variable(p, &s, &d, out);
    } else {
      symbol *function = declare_function(p, &s, &d);
      if (p->token.kind != '{' || s.type->kind == TYPE_FUNCTION) continue;
      define_function(p, function, &d);
      return;
    }
  } while (parser_accept(p, ','));
  parser_expect(p, ';');
}
