// Expressions (C99 6.5).
#include "front/parser.h"

#include "front/builtin.h"

#include <string.h>

static expr *parse_cast(parser *p);
static expr *parse_unary(parser *p);

text parse_string(parser *p) {
  text bytes = {.pool = p->c->scratch};
  if (p->token.kind != TOKEN_STRING) parser_expected(p, "a string");
  while (p->token.kind == TOKEN_STRING) {
    token piece = parser_take(p);
    size_t before = bytes.length;
    literal_string(p->c, &piece, &bytes);
    count_data(p->c, bytes.length - before, piece.where);
  }
  return bytes;
}

static expr *string_literal(parser *p, const char *bytes, size_t length, location where) {
  const type *t = type_array(p->c, type_scalar(TYPE_CHAR), (int64_t)length + 1, where);
  symbol *string = symbol_new(p, SYMBOL_STATIC, NULL, t, where);
  string->is_defined = string->is_string = true;
  string->data = (const uint8_t *)arena_string(p->c->module->pool, bytes, length);
  return expr_variable(p->c, string, where);
}

static expr *number_literal(parser *p) {
  token t = parser_take(p);
  literal value = literal_value(p->c, &t);
  type_kind kind = value.is_wide ? TYPE_LONG : TYPE_INT;
  if (value.is_float) kind = value.is_wide ? TYPE_DOUBLE : TYPE_FLOAT;
  return expr_constant(p->c, type_scalar(kind + value.is_unsigned), value.bits, t.where);
}

// arguments: ( [ assignment { , assignment } ] )
static expr_list parse_arguments(parser *p) {
  expr_list arguments = {0};
  parser_expect(p, '(');
  if (parser_accept(p, ')')) return arguments;
  do {
    if (arguments.count == MAX_LIST) limit_at(p->c, p->token.where, MAX_LIST, "arguments");
    expr *argument = parse_assignment(p);
    LIST_PUSH(p->c->scratch, arguments, argument);
  } while (parser_accept(p, ','));
  parser_expect(p, ')');
  return arguments;
}

static expr *undeclared_name(parser *p, const token *t) {
  bool is_true = strcmp(t->text, "true") == 0;
  if (is_true || strcmp(t->text, "false") == 0)
    return expr_constant(p->c, type_scalar(TYPE_BOOL), is_true, t->where);
  if (p->function && (strcmp(t->text, "__func__") == 0 || strcmp(t->text, "__FUNCTION__") == 0)) {
    const char *spelling = p->function->name->text;
    count_data(p->c, strlen(spelling), t->where);
    return string_literal(p, spelling, strlen(spelling), t->where);
  }
  if (p->token.kind == TOKEN_NAME) error_at(p->c, t->where, "unknown type `%s`", t->text);
  builtin_refuse_unknown(p->c, t->name, t->where);
}

// Functions are not values, so a call is read with its name.
static expr *parse_name(parser *p) {
  if (parser_named_type(&p->token)) parser_expected(p, "a value");
  token t = parser_take(p);
  symbol *meaning = t.name->ordinary ? t.name->ordinary->symbol : NULL;
  bool is_function = meaning ? meaning->kind == SYMBOL_FUNCTION : builtin_exists(t.name);
  if (is_function && p->token.kind == '(')
    return expr_call(p->c, t.name, meaning, parse_arguments(p), t.where);
  if (!meaning) return undeclared_name(p, &t);
  if (is_function) error_at(p->c, t.where, "`%s` is a function, and can only be called", t.text);
  if (p->token.kind == '(') error_at(p->c, t.where, "`%s` is not a function here", t.text);
  if (meaning->kind == SYMBOL_ENUMERATOR)
    return expr_constant(p->c, meaning->type, meaning->known_value->bits, t.where);
  return expr_variable(p->c, meaning, t.where);
}

// GNU C's ({ statements }), whose value is that of the last.
static expr *parse_statement_expression(parser *p, location where) {
  if (!p->function) error_at(p->c, where, "statements can only be inside a function");
  bool was_in_expression = p->is_in_expression;
  p->is_in_expression = true;
  scope_enter(p);
  stmt *block = parse_block(p);
  p->is_in_expression = was_in_expression;

  stmt **last = &block->body;
  while (*last && (*last)->next) last = &(*last)->next;
  expr *value = *last && (*last)->kind == STMT_EXPRESSION ? (*last)->value : NULL;
  // An empty block keeps its place, so that the pragmas in force there apply to the value.
  if (value) **last = (stmt){.kind = STMT_BLOCK, .where = (*last)->where, .mode = (*last)->mode};
  expr *e =
      expr_new(p->c, EXPR_STATEMENTS, value ? type_unqualified(p->c, value->type) : type_scalar(TYPE_VOID),
               where, value, NULL);
  e->body = block;
  expr_hold(p->c, e, &(expr){.depth = p->deepest});
  return e;
}

static expr *parse_primary(parser *p) {
  location where = p->token.where;
  if (p->token.kind == TOKEN_NAME) return parse_name(p);
  if (p->token.kind == TOKEN_NUMBER || p->token.kind == TOKEN_CHARACTER) return number_literal(p);
  if (p->token.kind == TOKEN_STRING) {
    text bytes = parse_string(p);
    return string_literal(p, text_string(&bytes), bytes.length, where);
  }
  if (p->token.kind == KEYWORD_ASM) error_at(p->c, where, "weft does not support inline assembly");
  if (!parser_accept(p, '(')) parser_expected(p, "a value");
  expr *e = p->token.kind == '{' ? parse_statement_expression(p, where) : parse_expression(p);
  parser_expect(p, ')');
  return e;
}

static expr *increment(parser *p, const token *op, expr *target, bool gives_old) {
  expr *one = expr_constant(p->c, type_scalar(TYPE_INT), 1, op->where);
  return expr_update(p->c, op->kind == TOKEN_INCREMENT ? '+' : '-', target, one, gives_old, op->where);
}

// postfix: primary { [ expression ] | . name | -> name | ++ | -- }
static expr *parse_postfix(parser *p, expr *e, location start) {
  for (;;) {
    if (parser_accept(p, '[')) {
      e = expr_index(p->c, e, parse_expression(p), start);
      parser_expect(p, ']');
    } else if (p->token.kind == '.' || p->token.kind == TOKEN_ARROW) {
      if (parser_take(p).kind == TOKEN_ARROW) e = expr_dereference(p->c, e, start);
      token field = parser_expect(p, TOKEN_NAME);
      e = expr_member(p->c, e, &field, start);
    } else if (p->token.kind == TOKEN_INCREMENT || p->token.kind == TOKEN_DECREMENT) {
      token op = parser_take(p);
      e = increment(p, &op, e, true);
    } else {
      return e;
    }
  }
}

static expr *parse_compound_literal(parser *p, const type *t, location where) {
  initialiser *values = parse_initialiser(p, &t);
  if (type_is_vector(t)) return values->parts.items[0].value;
  symbol *object = symbol_new(p, p->function ? SYMBOL_AUTOMATIC : SYMBOL_STATIC, NULL, t, where);
  expr *e = expr_variable(p->c, object, where);
  if (!p->function) {
    define_static(p, object, values);
    return e;
  }
  e->kind = EXPR_LITERAL;
  e->initialiser = values;
  for (size_t k = 0; k < values->parts.count; k++) expr_hold(p->c, e, values->parts.items[k].value);
  return e;
}

static bool starts_bracketed_type(parser *p) { return p->token.kind == '(' && starts_type(parser_peek(p)); }

static const type *parse_bracketed_type(parser *p) {
  parser_take(p);
  const type *t = parse_type_name(p);
  parser_expect(p, ')');
  return t;
}

// query: (sizeof | _Alignof | vec_step) (unary | ( type-name ))
static expr *parse_type_query(parser *p) {
  token op = parser_take(p);
  const type *t = starts_bracketed_type(p) ? parse_bracketed_type(p) : parse_unary(p)->type;
  if (p->token.kind == '{') t = parse_postfix(p, parse_compound_literal(p, t, op.where), op.where)->type;
  if (!type_is_complete(t))
    error_at(p->c, op.where, "the size of `%s` is not known", type_name(p->c->scratch, t));
  if (op.kind == KEYWORD_VEC_STEP)
    return expr_constant(p->c, type_scalar(TYPE_INT), t->lanes == 3 ? 4 : t->lanes, op.where);

  const type *size_type = type_scalar(TYPE_ULONG);
  if (op.kind == KEYWORD_ALIGNOF) return expr_constant(p->c, size_type, type_align(t), op.where);
  expr *size = expr_constant(p->c, size_type, type_size(t), op.where);
  return t->sized_by ? expr_binary(p->c, '*', size, expr_variable(p->c, t->sized_by, op.where), op.where)
                     : size;
}

static expr *apply_prefix(parser *p, const token *op, expr *operand) {
  switch (op->kind) {
  case '&': return expr_address(p->c, operand, op->where);
  case '*': return expr_dereference(p->c, operand, op->where);
  case TOKEN_INCREMENT:
  case TOKEN_DECREMENT: return increment(p, op, operand, false);
  default: return expr_unary(p->c, op->kind, operand, op->where);
  }
}

// unary: postfix | query | (& | * | + | - | ~ | ! | ++ | --) cast
static expr *parse_unary(parser *p) {
  int kind = p->token.kind;
  location start = p->token.where;
  bool is_query = kind >= KEYWORD_SIZEOF && kind <= KEYWORD_VEC_STEP;
  bool is_prefix = kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT ||
                   (kind > 0 && kind < TOKEN_NAME && strchr("&*+-~!", kind));
  if (!is_query && !is_prefix) return parse_postfix(p, parse_primary(p), start);

  parser_descend(p);
  expr *e = NULL;
  if (is_query) {
    e = parse_type_query(p);
  } else {
    token op = parser_take(p);
    e = apply_prefix(p, &op, parse_cast(p));
  }
  parser_ascend(p);
  return e;
}

// cast: unary | ( type-name ) cast | ( type-name ) braced-initialiser | ( vector-type ) arguments
static expr *parse_cast(parser *p) {
  if (!starts_bracketed_type(p)) return parse_unary(p);
  location start = p->token.where;
  parser_descend(p);
  const type *t = parse_bracketed_type(p);
  expr *e = NULL;
  if (p->token.kind == '{')
    e = parse_postfix(p, parse_compound_literal(p, t, start), start);
  else if (type_is_vector(t) && p->token.kind == '(' && !starts_bracketed_type(p))
    e = parse_postfix(p, expr_vector(p->c, t, parse_arguments(p), start), start);
  else
    e = expr_cast(p->c, parse_cast(p), t, start);
  parser_ascend(p);
  return e;
}

static expr *parse_binary(parser *p, int weakest) {
  expr *left = parse_cast(p);
  while (token_precedence(p->token.kind) >= weakest) {
    int op = p->token.kind;
    location where = parser_take(p).where;
    left = expr_binary(p->c, op, left, parse_binary(p, token_precedence(op) + 1), where);
  }
  return left;
}

// conditional: binary [ ? expression : conditional ]
static expr *parse_conditional(parser *p) {
  parser_descend(p);
  expr *e = parse_binary(p, 1);
  if (parser_accept(p, '?')) {
    location where = p->previous.where;
    expr *if_true = parse_expression(p);
    parser_expect(p, ':');
    e = expr_conditional(p->c, e, if_true, parse_conditional(p), where);
  }
  parser_ascend(p);
  return e;
}

// assignment: conditional [ (= | op=) assignment ]
expr *parse_assignment(parser *p) {
  expr *e = parse_conditional(p);
  int op = p->token.kind;
  if (op == '=' || op > TOKEN_ASSIGNING) {
    location where = parser_take(p).where;
    parser_descend(p);
    expr *right = parse_assignment(p);
    parser_ascend(p);
    e = op == '=' ? expr_assign(p->c, e, right)
                  : expr_update(p->c, op - TOKEN_ASSIGNING, e, right, false, where);
  }
  if (p->is_in_expression && e->depth > p->deepest) p->deepest = e->depth;
  if (!p->is_in_expression) p->deepest = 0;
  return e;
}

// expression: assignment { , assignment }
expr *parse_expression(parser *p) {
  expr *e = parse_assignment(p);
  while (parser_accept(p, ',')) {
    location where = p->previous.where;
    e = expr_binary(p->c, ',', e, parse_assignment(p), where);
  }
  return e;
}

int64_t parse_integer_constant(parser *p, const char *what) {
  expr *e = expr_value(p->c, parse_conditional(p));
  if (!type_is_scalar_integer(e->type))
    error_at(p->c, e->where, "%s must be an integer, not `%s`", what, expr_type_name(p->c, e));
  int64_t value = 0;
  const expr *culprit = constant_integer(p->c, e, &value);
  if (culprit) error_at(p->c, culprit->where, "%s must be a constant", what);
  return value;
}
