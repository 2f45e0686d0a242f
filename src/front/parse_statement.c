// Statements (C99 6.8).
#include "front/parser.h"

#include <stdlib.h>

static stmt *parse_statement(parser *p);

stmt *stmt_new(parser *p, stmt_kind kind, location where) {
  stmt *s = ARENA_NEW(p->c->scratch, stmt);
  *s = (stmt){.kind = kind, .where = where, .mode = p->mode};
  return s;
}

void stmt_append(stmt_list *list, stmt *s) {
  *(list->last ? &list->last->next : &list->first) = s;
  list->last = s;
}

// Starts a statement at its keyword.
static stmt *begin(parser *p, stmt_kind kind) {
  stmt *s = stmt_new(p, kind, p->token.where);
  parser_take(p);
  return s;
}

static label *named_label(parser *p) {
  token word = parser_expect(p, TOKEN_NAME);
  if (!word.name->label) {
    word.name->label = ARENA_NEW(p->c->scratch, label);
    *word.name->label = (label){.name = word.name, .where = word.where};
    LIST_PUSH(p->c->scratch, p->labels, word.name->label);
  }
  return word.name->label;
}

static label *case_label(parser *p) {
  token keyword = parser_take(p);
  stmt *owner = p->switch_statement;
  if (!owner) error_at(p->c, keyword.where, "this `%s` is not inside a `switch`", keyword.text);
  label *result = ARENA_NEW(p->c->scratch, label);
  result->where = keyword.where;
  if (keyword.kind == KEYWORD_DEFAULT) {
    if (owner->label) error_at(p->c, keyword.where, "this `switch` already has a `default`");
    return owner->label = result;
  }
  result->value = (uint64_t)parse_integer_constant(p, "the value of a `case`");
  if (type_size(owner->value->type) == 4) result->value = (uint32_t)result->value;
  LIST_PUSH(p->c->scratch, owner->cases, result);
  return result;
}

static bool starts_label(parser *p) {
  int kind = p->token.kind;
  return kind == KEYWORD_CASE || kind == KEYWORD_DEFAULT ||
         (kind == TOKEN_NAME && parser_peek(p)->kind == ':');
}

// label: (name | case constant | default) :
// A label is a statement of its own, so that a run of them does not nest.
static stmt *parse_label(parser *p) {
  stmt *s = stmt_new(p, STMT_LABEL, p->token.where);
  if (p->is_in_expression)
    error_at(p->c, s->where, "weft does not support labels or `switch` inside an expression");
  s->label = p->token.kind == TOKEN_NAME ? named_label(p) : case_label(p);
  if (s->label->is_defined)
    error_at(p->c, s->where, "the label `%s` is already defined", s->label->name->text);
  s->label->is_defined = true;
  parser_expect(p, ':');
  return s;
}

// Attributes may come before a loop as well as before a declaration.
static void parse_loop_attributes(parser *p) {
  if (p->token.kind != KEYWORD_ATTRIBUTE) return;
  attributes found = {.unroll = p->unroll};
  parse_attributes(p, &found);
  p->unroll = found.unroll;
}

// block: { { label | declaration | statement } }
stmt *parse_block(parser *p) {
  code_mode outer_mode = p->mode;
  stmt *block = begin(p, STMT_BLOCK);
  stmt_list items = {0};
  for (parse_loop_attributes(p); p->token.kind != '}'; parse_loop_attributes(p)) {
    if (p->token.kind == TOKEN_END) error_at(p->c, block->where, "this `{` is never closed");
    if (starts_label(p))
      stmt_append(&items, parse_label(p));
    else if (starts_declaration(&p->token))
      parse_declaration(p, &items);
    else
      stmt_append(&items, parse_statement(p));
  }
  block->body = items.first;
  scope_leave(p);
  p->mode = outer_mode;
  parser_take(p);
  return block;
}

// The statement that an if, a loop or a switch governs. Its braces are not a further level of nesting.
static stmt *parse_governed(parser *p) {
  if (p->token.kind != '{') return parse_statement(p);
  scope_enter(p);
  return parse_block(p);
}

static expr *parse_condition(parser *p) {
  parser_expect(p, '(');
  expr *condition = expr_condition(p->c, parse_expression(p));
  parser_expect(p, ')');
  return condition;
}

// if: if ( expression ) statement [ else statement ]
static stmt *parse_if(parser *p) {
  stmt *first = NULL;
  for (stmt **slot = &first;; slot = &(*slot)->otherwise) {
    *slot = begin(p, STMT_IF);
    (*slot)->value = parse_condition(p);
    (*slot)->body = parse_governed(p);
    if (!parser_accept(p, KEYWORD_ELSE)) return first;
    if (p->token.kind != KEYWORD_IF) {
      (*slot)->otherwise = parse_governed(p);
      return first;
    }
  }
}

static stmt *begin_loop(parser *p) {
  uint32_t unroll = p->unroll;
  stmt *loop = begin(p, STMT_LOOP);
  loop->unroll = unroll;
  return loop;
}

static void parse_loop_body(parser *p, stmt *loop) {
  stmt *outer_loop = p->loop, *outer_breakable = p->breakable;
  p->loop = p->breakable = loop;
  loop->body = parse_governed(p);
  p->loop = outer_loop;
  p->breakable = outer_breakable;
}

// while: while ( expression ) statement
static stmt *parse_while(parser *p) {
  stmt *loop = begin_loop(p);
  loop->value = parse_condition(p);
  parse_loop_body(p, loop);
  return loop;
}

// do: do statement while ( expression ) ;
static stmt *parse_do(parser *p) {
  stmt *loop = begin_loop(p);
  loop->tests_last = true;
  parse_loop_body(p, loop);
  if (!parser_accept(p, KEYWORD_WHILE)) parser_expected(p, "`while`");
  loop->value = parse_condition(p);
  parser_expect(p, ';');
  return loop;
}

static stmt *parse_expression_statement(parser *p) {
  stmt *s = stmt_new(p, p->token.kind == ';' ? STMT_BLOCK : STMT_EXPRESSION, p->token.where);
  if (s->kind == STMT_EXPRESSION) s->value = expr_value(p->c, parse_expression(p));
  parser_expect(p, ';');
  return s;
}

// for: for ( (declaration | [ expression ] ;) [ expression ] ; [ expression ] ) statement
static stmt *parse_for(parser *p) {
  stmt *block = stmt_new(p, STMT_BLOCK, p->token.where), *loop = begin_loop(p);
  stmt_list items = {0};
  parser_expect(p, '(');
  scope_enter(p);
  if (starts_declaration(&p->token))
    parse_declaration(p, &items);
  else
    stmt_append(&items, parse_expression_statement(p));
  if (p->token.kind != ';') loop->value = expr_condition(p->c, parse_expression(p));
  parser_expect(p, ';');
  if (p->token.kind != ')') loop->step = expr_value(p->c, parse_expression(p));
  parser_expect(p, ')');
  parse_loop_body(p, loop);
  scope_leave(p);
  stmt_append(&items, loop);
  block->body = items.first;
  return block;
}

static int compare_cases(const void *a, const void *b) {
  const label *x = *(label *const *)a, *y = *(label *const *)b;
  if (x->value != y->value) return x->value < y->value ? -1 : 1;
  return (x->where.at.offset > y->where.at.offset) - (x->where.at.offset < y->where.at.offset);
}

static void check_cases(parser *p, const stmt *s) {
  if (s->cases.count < 2) return;
  label **sorted = arena_copy(p->c->scratch, s->cases.items, s->cases.count * sizeof *sorted);
  qsort(sorted, s->cases.count, sizeof *sorted, compare_cases);
  for (size_t k = 1; k < s->cases.count; k++)
    if (sorted[k]->value == sorted[k - 1]->value)
      error_at(p->c, sorted[k]->where, "this `case` has the same value as the one on line %u",
               sorted[k - 1]->where.at.line);
}

// switch: switch ( expression ) statement
static stmt *parse_switch(parser *p) {
  stmt *s = begin(p, STMT_SWITCH);
  parser_expect(p, '(');
  expr *value = expr_value(p->c, parse_expression(p));
  if (!type_is_scalar_integer(value->type))
    error_at(p->c, value->where, "`switch` needs an integer, not `%s`", expr_type_name(p->c, value));
  s->value = expr_convert(p->c, value, type_promoted(value->type));
  parser_expect(p, ')');

  stmt *outer_switch = p->switch_statement, *outer_breakable = p->breakable;
  p->switch_statement = p->breakable = s;
  s->body = parse_governed(p);
  p->switch_statement = outer_switch;
  p->breakable = outer_breakable;
  check_cases(p, s);
  return s;
}

// jump: (goto name | break | continue) ;
static stmt *parse_jump(parser *p, stmt_kind kind) {
  stmt *s = begin(p, kind);
  if (kind == STMT_GOTO) {
    s->label = named_label(p);
  } else if (kind == STMT_BREAK) {
    s->target = p->breakable;
    if (!s->target) error_at(p->c, s->where, "this `break` is not inside a loop or a `switch`");
    s->target->has_break = true;
  } else {
    s->target = p->loop;
    if (!s->target) error_at(p->c, s->where, "this `continue` is not inside a loop");
    s->target->has_continue = true;
  }
  parser_expect(p, ';');
  return s;
}

// return: return [ expression ] ;
static stmt *parse_return(parser *p) {
  stmt *s = begin(p, STMT_RETURN);
  const type *result = p->function->type->base;
  const char *called = p->function->name->text;
  if (p->token.kind != ';') s->value = parse_expression(p);
  if (result->kind == TYPE_VOID && s->value && s->value->type->kind != TYPE_VOID)
    error_at(p->c, s->value->where, "`%s` is `void`, so it cannot return a value", called);
  if (result->kind != TYPE_VOID && !s->value)
    error_at(p->c, s->where, "`%s` must return a value of type `%s`", called,
             type_name(p->c->scratch, result));
  if (result->kind != TYPE_VOID) s->value = expr_coerce(p->c, s->value, result, "the function's result");
  parser_expect(p, ';');
  return s;
}

static stmt *parse_labelled(parser *p) {
  stmt *block = stmt_new(p, STMT_BLOCK, p->token.where);
  stmt_list items = {0};
  while (starts_label(p)) stmt_append(&items, parse_label(p));
  stmt_append(&items, parse_statement(p));
  block->body = items.first;
  return block;
}

static stmt *parse_by_keyword(parser *p) {
  switch (p->token.kind) {
  case '{': return parse_governed(p);
  case KEYWORD_IF: return parse_if(p);
  case KEYWORD_WHILE: return parse_while(p);
  case KEYWORD_DO: return parse_do(p);
  case KEYWORD_FOR: return parse_for(p);
  case KEYWORD_SWITCH: return parse_switch(p);
  case KEYWORD_GOTO: return parse_jump(p, STMT_GOTO);
  case KEYWORD_BREAK: return parse_jump(p, STMT_BREAK);
  case KEYWORD_CONTINUE: return parse_jump(p, STMT_CONTINUE);
  case KEYWORD_RETURN: return parse_return(p);
  case KEYWORD_ELSE: error_at(p->c, p->token.where, "this `else` has no `if`");
  default: return starts_label(p) ? parse_labelled(p) : parse_expression_statement(p);
  }
}

static stmt *parse_statement(parser *p) {
  parser_descend(p);
  parse_loop_attributes(p);
  stmt *s = parse_by_keyword(p);
  parser_ascend(p);
  return s;
}

// Whether control may run past the end of the statement, judged by its shape alone.
static bool may_finish(const stmt *s) {
  for (; s && s->kind == STMT_IF; s = s->otherwise)
    if (may_finish(s->body)) return true;
  if (!s || s->has_break) return true;
  if (s->kind == STMT_SWITCH) return !s->label || may_finish(s->body);
  if (s->kind == STMT_LOOP) {
    if (!s->value || (s->value->kind == EXPR_CONSTANT && s->value->bits)) return false;
    return !s->tests_last || s->has_continue || may_finish(s->body);
  }
  if (s->kind != STMT_BLOCK) return s->kind < STMT_GOTO;
  bool is_reached = true;
  for (const stmt *item = s->body; item; item = item->next)
    is_reached = item->kind == STMT_LABEL || (is_reached && may_finish(item));
  return is_reached;
}

stmt *parse_function_body(parser *p, symbol *function) {
  p->function = function;
  stmt *body = parse_block(p);
  p->function = NULL;
  if (function->type->base->kind != TYPE_VOID && may_finish(body))
    warning_at(p->c, p->previous.where, "`%s` may reach its end without returning a value",
               function->name->text);
  for (size_t k = 0; k < p->labels.count; k++) {
    const label *used = p->labels.items[k];
    if (!used->is_defined)
      error_at(p->c, used->where, "`%s` has no label `%s`", function->name->text, used->name->text);
    used->name->label = NULL;
  }
  p->labels.count = 0;
  return body;
}
