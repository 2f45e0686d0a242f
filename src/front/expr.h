// The type checker. The parser makes each expression through these functions, which refuse a wrong one.
// Operands may be lvalues or arrays.
#ifndef WEFT_FRONT_EXPR_H
#define WEFT_FRONT_EXPR_H

#include "front/ast.h"

expr *expr_new(compiler *c, expr_kind kind, const type *t, location where, expr *left, expr *right);
// Notes a further child, for the limit on depth.
void expr_hold(compiler *c, expr *parent, const expr *child);
expr *expr_with_arguments(compiler *c, expr_kind kind, const type *t, location where, expr_list arguments);
// The name of its type, for a message.
const char *expr_type_name(compiler *c, const expr *e);
_Noreturn void refuse_half(compiler *c, location where);

expr *expr_constant(compiler *c, const type *t, uint64_t bits, location where);
expr *expr_variable(compiler *c, symbol *variable, location where);
// As an operand: an array becomes a pointer, and qualifiers are dropped.
expr *expr_value(compiler *c, expr *e);
// The value, as a condition: it must be a scalar.
expr *expr_condition(compiler *c, expr *e);
// With no check.
expr *expr_convert(compiler *c, expr *e, const type *to);
// As if by assignment. `purpose` names the target in a message: "argument 2 of `f`".
expr *expr_coerce(compiler *c, expr *e, const type *to, const char *purpose);
expr *expr_cast(compiler *c, expr *e, const type *to, location where);
expr *expr_vector(compiler *c, const type *t, expr_list parts, location where);
bool expr_is_null(compiler *c, expr *e);

expr *expr_address(compiler *c, expr *e, location where);
expr *expr_dereference(compiler *c, expr *e, location where);
expr *expr_index(compiler *c, expr *base, expr *index, location where);
// A member of a struct or union, or some lanes of a vector.
expr *expr_member(compiler *c, expr *base, const token *field, location where);
// The place in `r->members` of the member with that name, or of the anonymous one that holds it; or -1.
int record_find(const record *r, const name *wanted);
// Refuses what cannot be assigned, and notes that its variable may change.
void expr_check_writable(compiler *c, const expr *target);

expr *expr_unary(compiler *c, int op, expr *e, location where);
expr *expr_binary(compiler *c, int op, expr *left, expr *right, location where);
expr *expr_conditional(compiler *c, expr *condition, expr *if_true, expr *if_false, location where);
expr *expr_assign(compiler *c, expr *target, expr *e);
expr *expr_update(compiler *c, int op, expr *target, expr *operand, bool gives_old, location where);

// `function` is what the name means here: NULL if nothing has declared it.
expr *expr_call(compiler *c, const name *called, symbol *function, expr_list arguments, location where);

// Constant expressions. Each lane of the result is as IR_CONST holds it. These return NULL on success, and
// otherwise the part that is not constant.
const expr *constant_lanes(compiler *c, expr *e, uint64_t lanes[MAX_LANES]);
const expr *constant_integer(compiler *c, expr *e, int64_t *out);
// Sets the data of a static variable.
const expr *constant_data(compiler *c, symbol *variable, const initialiser *values);

#endif
