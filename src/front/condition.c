// The expressions of #if (C99 6.10.1).
#include "front/preprocessor.h"

#include <string.h>

typedef struct {
  uint64_t bits;
  bool is_unsigned;
} number;

typedef struct {
  preprocessor *pp;
  token next;
  location directive;
  int depth;
} evaluator;

static void advance(evaluator *e) { e->next = pp_read_expanded(e->pp); }

static _Noreturn void expected(evaluator *e, const char *what) {
  if (e->next.kind == TOKEN_END)
    error_at(e->pp->c, e->directive, "expected %s at the end of this line", what);
  error_at(e->pp->c, e->next.where, "expected %s before `%.80s`", what, e->next.text);
}

static void expect(evaluator *e, int kind, const char *what) {
  if (e->next.kind != kind) expected(e, what);
  advance(e);
}

static number read_defined(evaluator *e) {
  e->next = pp_read(e->pp);
  bool has_brackets = e->next.kind == '(';
  if (has_brackets) e->next = pp_read(e->pp);
  if (!e->next.name) expected(e, "a macro name");
  number result = {.bits = e->next.name->macro != NULL};
  advance(e);
  if (has_brackets) expect(e, ')', "`)`");
  return result;
}

static void descend(evaluator *e) {
  if (++e->depth > MAX_NESTING) limit_at(e->pp->c, e->directive, MAX_NESTING, "levels of nesting");
}

// An operand that is not `live` is skipped by && || or ?:, and may divide by zero.
static number read_conditional(evaluator *e, bool live);

static number read_unary(evaluator *e, bool live) {
  token first = e->next;
  if (first.name && strcmp(first.text, "defined") == 0) return read_defined(e);
  if (first.name) {
    advance(e);
    if (e->next.kind == '(')
      error_at(e->pp->c, first.where, "`%s` is not a macro with parameters", first.text);
    return (number){.bits = strcmp(first.text, "true") == 0};
  }
  if (first.kind == TOKEN_NUMBER || first.kind == TOKEN_CHARACTER) {
    literal value = literal_value(e->pp->c, &first);
    if (value.is_float) error_at(e->pp->c, first.where, "the preprocessor works with integers only");
    advance(e);
    bool has_suffix = first.kind == TOKEN_NUMBER && strpbrk(first.text, "uU");
    return (number){value.bits, has_suffix || (value.is_unsigned && value.is_wide)};
  }
  if (first.kind != '(' && first.kind != '+' && first.kind != '-' && first.kind != '~' && first.kind != '!')
    expected(e, "a value");

  descend(e);
  advance(e);
  number value = first.kind == '(' ? read_conditional(e, live) : read_unary(e, live);
  e->depth--;
  if (first.kind == '(') expect(e, ')', "`)`");
  if (first.kind == '-') value.bits = -value.bits;
  if (first.kind == '~') value.bits = ~value.bits;
  return first.kind == '!' ? (number){.bits = !value.bits} : value;
}

static number apply(int operator_kind, number a, number b) {
  bool is_unsigned = a.is_unsigned || b.is_unsigned;
  bool less = is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits, equal = a.bits == b.bits;
  ir_op op = IR_ADD;
  switch (operator_kind) {
  case TOKEN_OR: return (number){.bits = a.bits || b.bits};
  case TOKEN_AND: return (number){.bits = a.bits && b.bits};
  case TOKEN_EQUAL: return (number){.bits = equal};
  case TOKEN_NOT_EQUAL: return (number){.bits = !equal};
  case '<': return (number){.bits = less};
  case '>': return (number){.bits = !less && !equal};
  case TOKEN_LESS_EQUAL: return (number){.bits = less || equal};
  case TOKEN_GREATER_EQUAL: return (number){.bits = !less};
  case TOKEN_SHIFT_LEFT: return (number){ir_combine(IR_SHL, IR_I64, a.bits, b.bits), a.is_unsigned};
  case TOKEN_SHIFT_RIGHT:
    return (number){ir_combine(a.is_unsigned ? IR_LSHR : IR_ASHR, IR_I64, a.bits, b.bits), a.is_unsigned};
  case '|': op = IR_OR; break;
  case '^': op = IR_XOR; break;
  case '&': op = IR_AND; break;
  case '-': op = IR_SUB; break;
  case '*': op = IR_MUL; break;
  case '/': op = is_unsigned ? IR_UDIV : IR_SDIV; break;
  case '%': op = is_unsigned ? IR_UREM : IR_SREM; break;
  default: break;
  }
  return (number){ir_combine(op, IR_I64, a.bits, b.bits), is_unsigned};
}

static number read_binary(evaluator *e, int weakest, bool live) {
  number left = read_unary(e, live);
  while (token_precedence(e->next.kind) >= weakest) {
    token op = e->next;
    advance(e);
    bool is_decided = (op.kind == TOKEN_AND && !left.bits) || (op.kind == TOKEN_OR && left.bits);
    descend(e);
    number right = read_binary(e, token_precedence(op.kind) + 1, live && !is_decided);
    e->depth--;
    if (live && (op.kind == '/' || op.kind == '%') && !right.bits)
      error_at(e->pp->c, op.where, "this divides by zero");
    left = apply(op.kind, left, right);
  }
  return left;
}

static number read_conditional(evaluator *e, bool live) {
  number condition = read_binary(e, 1, live);
  if (e->next.kind != '?') return condition;
  descend(e);
  advance(e);
  number if_true = read_conditional(e, live && condition.bits);
  expect(e, ':', "`:`");
  number if_false = read_conditional(e, live && !condition.bits);
  e->depth--;
  return (number){condition.bits ? if_true.bits : if_false.bits, if_true.is_unsigned || if_false.is_unsigned};
}

int64_t pp_evaluate(preprocessor *pp, token_list *line, location where) {
  evaluator e = {.pp = pp, .directive = where};
  pp_enter_list(pp, line);
  advance(&e);
  number result = read_conditional(&e, true);
  if (e.next.kind != TOKEN_END) expected(&e, "an operator");
  pp_leave_list(pp);
  return (int64_t)result.bits;
}
