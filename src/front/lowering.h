// From the typed tree to the IR. A function is lowered only when a kernel reaches it.
#ifndef WEFT_FRONT_LOWERING_H
#define WEFT_FRONT_LOWERING_H

#include "front/builtin.h"
#include "ir/build.h"

// A scalar or a vector. A void value has no lanes, and a struct is only ever a place.
typedef struct {
  ir_instr *lane[MAX_LANES];
} value;

// Where an object is: in variables, one a lane, or behind a pointer.
typedef struct {
  const type *type;
  ir_variable **variables;
  ir_instr *pointer;
  uint32_t align; // Of the pointer; less than the type's in a packed struct.
  bool is_volatile;
  source_position at;  // Of the user's expression.
  const expr *swizzle; // Picks lanes of the object, or is NULL.
} place;

typedef struct {
  compiler *c;
  ir_builder b;
  const symbol *function; // NULL while a constant is being evaluated.
  const expr *culprit;    // The first part of that which is not constant.
  code_mode mode;
} lowering;

typedef struct library {
  const char *file;
  const type *generic;
  translation_unit *unit;
} library;

// lower_arithmetic.c: one lane at a time. Operations on constants give constants.

ir_type lane_type(const type *t);
ir_cell lane_cell(const type *t);
ir_instr *lower_operation(lowering *l, ir_op op, ir_type result, uint32_t count, ir_instr *const *operands);
// These take their type from the operands, like their namesakes in ir/build.h.
ir_instr *lower_unary(lowering *l, ir_op op, ir_instr *x);
ir_instr *lower_binary(lowering *l, ir_op op, ir_instr *x, ir_instr *y);
ir_instr *lower_binary_int(lowering *l, ir_op op, ir_instr *x, int64_t y);
ir_instr *lower_cast(lowering *l, ir_op op, ir_type to, ir_instr *x);
ir_instr *lower_select(lowering *l, ir_instr *condition, ir_instr *if_true, ir_instr *if_false);
// The unsigned or floating-point kin of a signed operation, if `t` calls for it.
ir_op op_for_type(ir_op op, const type *t);
// Re-extends a char or short.
ir_instr *lower_wrap(lowering *l, ir_instr *x, const type *t);
ir_instr *lower_convert(lowering *l, ir_instr *x, const type *from, const type *to);
// An IR_BOOL: whether it is not zero.
ir_instr *lower_truth(lowering *l, ir_instr *x);
// An IR_BOOL as C's 1 or, if `t` is a vector, as all ones.
ir_instr *lower_truth_value(lowering *l, ir_instr *holds, const type *t);
// A binary operator of C, on lanes of type `t`.
ir_instr *lower_operator(lowering *l, int op, ir_instr *x, ir_instr *y, const type *t, const type *result);
// pointer + index * size
ir_instr *lower_offset(lowering *l, ir_instr *pointer, ir_instr *index, const type *index_type, int64_t size);

// lower_place.c

place place_at(lowering *l, ir_instr *pointer, const type *t);
place place_temporary(lowering *l, const type *t, const char *title);
place place_of_variable(lowering *l, symbol *variable, location where);
// Of an lvalue, or of any struct or vector.
place lower_place(lowering *l, expr *e);
// `swizzle` is an EXPR_SWIZZLE.
value lower_swizzle(lowering *l, const expr *swizzle, const value *vector);
value place_load(lowering *l, const place *from);
void place_store(lowering *l, const place *to, const value *v);
void place_copy(lowering *l, const place *to, const place *from);
void place_clear(lowering *l, const place *to);
void lower_store(lowering *l, const place *to, expr *e);
void lower_initialiser(lowering *l, const place *to, const initialiser *values);

// for (index = first; index < end; index += step). What is lowered before counted_loop_end() is the body.
typedef struct {
  ir_builder outside;
  ir_variable *counter;
  ir_instr *index;
} counted_loop;
counted_loop counted_loop_begin(lowering *l, ir_instr *first, ir_instr *end);
void counted_loop_end(lowering *l, const counted_loop *loop, ir_instr *step);

// lower_expression.c

// Of a struct, lane 0 is its address, properly aligned.
value lower_value(lowering *l, expr *e);
ir_instr *lower_condition(lowering *l, expr *e);
void lower_effect(lowering *l, expr *e);
value lower_call(lowering *l, symbol *function, const value *arguments, location where);
value lower_zeros(lowering *l, const type *t);
// Refuses a program that has grown too large.
void lower_count_work(lowering *l);

// constant.c

// Notes that `e` cannot be a constant, and gives zeros in its stead.
value not_constant(lowering *l, const expr *e);
// A scalar of constant data. If it is none, the result is no IR_CONST.
ir_instr *constant_load(lowering *l, const place *from);
void note_pointer_in_data(compiler *c, uint64_t pointer);

// lower_statement.c

void lower_statement(lowering *l, stmt *s);

// lower_builtin.c and lower_group.c

value lower_builtin(lowering *l, expr *e);
// The built-ins from DO_QUERY on. Most involve memory or other items.
value lower_effectful_builtin(lowering *l, const expr *e, const value *arguments);
// Calls a function of stdlib/builtins/FILE.cl, compiled for `generic`.
value lower_library_call(lowering *l, const char *file, const type *generic, const char *function,
                         const value *arguments, location where);

// lower_module.c

// Whether a function gives its result through a pointer, its first parameter.
static inline bool returns_in_memory(const type *result) {
  return result->kind == TYPE_RECORD || result->lanes > 1;
}
// It is lowered by the time that lower_needed() returns.
ir_function *need_function(compiler *c, symbol *function, location use);
ir_memory *memory_new(compiler *c, ir_space space, const char *title, const type *t, source_position at);
// Empty for what is no struct, has floats in a union, or has very many parts.
ir_float_runs float_runs_of(arena *pool, const type *t);
ir_memory *memory_of_static(compiler *c, symbol *variable);
void lower_kernel(compiler *c, symbol *function);
void lower_needed(compiler *c);

#endif
