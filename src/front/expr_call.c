// Calls of the program's own functions.
#include "front/builtin.h"

// How well an argument suits a parameter of an overload: lower is better.
enum { MATCH_EXACT, MATCH_PROMOTED, MATCH_CONVERTED, MATCH_WIDENED, MATCH_NONE = 4 * MAX_LIST };

static int match(const type *from, const type *to) {
  if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER) {
    if (from->base->is.space != to->base->is.space && to->base->is.space > SPACE_PRIVATE) return MATCH_NONE;
    if (!type_compatible(from, to)) return to->base->kind == TYPE_VOID ? MATCH_CONVERTED : MATCH_NONE;
    return from->base->is.space > SPACE_PRIVATE && !to->base->is.space ? MATCH_PROMOTED : MATCH_EXACT;
  }
  if (type_compatible(from, to)) return MATCH_EXACT;
  if (!type_is_number(from) || !type_is_number(to) || type_is_vector(from)) return MATCH_NONE;
  if (type_is_vector(to)) return MATCH_WIDENED;
  bool promotes = (from->kind < TYPE_INT && to->kind == TYPE_INT) ||
                  (from->kind == TYPE_FLOAT && to->kind == TYPE_DOUBLE);
  return promotes ? MATCH_PROMOTED : MATCH_CONVERTED;
}

// NULL means the built-in function of that name, which only an exact match hides.
static symbol *choose_overload(compiler *c, symbol *first, expr_list arguments, location where) {
  symbol *best = NULL;
  int best_cost = MATCH_NONE;
  bool is_tied = false;
  for (symbol *candidate = first; candidate; candidate = candidate->next_overload) {
    const signature *s = candidate->type->signature;
    int cost = s->parameters.count == arguments.count ? 0 : MATCH_NONE;
    for (size_t k = 0; cost < MATCH_NONE && k < arguments.count; k++)
      cost += match(arguments.items[k]->type, s->parameters.items[k]->type);
    if (cost > best_cost || cost >= MATCH_NONE) continue;
    is_tied = cost == best_cost;
    best = candidate;
    best_cost = cost;
  }
  if (best_cost != MATCH_EXACT && builtin_exists(first->name)) return NULL;
  if (!best || is_tied)
    error_at(c, where, "%s version of `%s` takes these arguments", best ? "more than one" : "no",
             first->name->text);
  return best;
}

expr *expr_call(compiler *c, const name *called, symbol *function, expr_list arguments, location where) {
  for (size_t k = 0; k < arguments.count; k++) arguments.items[k] = expr_value(c, arguments.items[k]);
  if (function && function->is_overloadable) function = choose_overload(c, function, arguments, where);
  // A ported library's prototype of printf means the built-in one.
  if (!function ||
      (function->type->signature->is_variadic && !function->is_defined && builtin_exists(called)))
    return builtin_check(c, called, arguments, where);

  const signature *s = function->type->signature;
  if (s->is_variadic ? arguments.count < s->parameters.count : arguments.count != s->parameters.count)
    error_at(c, where, "`%s` takes %zu argument%s, not %zu", called->text, s->parameters.count,
             s->parameters.count == 1 ? "" : "s", arguments.count);
  for (size_t k = 0; k < s->parameters.count; k++)
    arguments.items[k] = expr_coerce(c, arguments.items[k], s->parameters.items[k]->type,
                                     arena_format(c->scratch, "argument %zu of `%s`", k + 1, called->text));
  expr *call = expr_with_arguments(c, EXPR_CALL, function->type->base, where, arguments);
  call->symbol = function;
  return expr_value(c, call);
}
