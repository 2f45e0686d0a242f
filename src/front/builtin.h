// OpenCL's built-in functions (OpenCL 1.2, 6.12), and weft's own.
#ifndef WEFT_FRONT_BUILTIN_H
#define WEFT_FRONT_BUILTIN_H

#include "front/expr.h"

// What a built-in's generic type may be.
typedef enum {
  FOR_NOTHING,
  FOR_FLOATS,
  FOR_INTEGERS,
  FOR_NUMBERS,
  FOR_INTS,         // 32 bits
  FOR_WORDS,        // Scalars of 32 or 64 bits
  FOR_INTEGER_WORDS // The same, but integers
} builtin_domain;

// How it is lowered. `detail` is an ir_op unless a comment says otherwise. Integer operations stand for their
// unsigned and floating-point kin too.
typedef enum {
  // These are pure, and may be constants.
  DO_OPERATION,
  DO_MATH, // detail: an ir_math
  DO_ABS,
  DO_CLAMP,
  DO_MULTIPLY_ADD,
  DO_RECIPROCAL,
  DO_DOT,
  DO_SELECT,
  DO_BITSELECT,
  DO_ANY_OR_ALL,
  DO_SHUFFLE,
  DO_CONVERT,
  DO_REINTERPRET,

  DO_LIBRARY,        // The function of the same name in `library`, for each lane.
  DO_VECTOR_LIBRARY, // The same, once for the whole vector.
  DO_QUERY,          // detail: an ir_query
  DO_LINEAR_ID,      // detail: an ir_query
  DO_SYNCHRONISE,
  DO_ATOMIC,
  DO_COLLECTIVE, // The name says which.
  DO_BROADCAST,
  DO_VOTE,
  DO_LOAD,
  DO_STORE,
  DO_GROUP_COPY,
  DO_PRINT,
  DO_REQUIRE,
  DO_NOTHING
} builtin_action;

// `signature` has a letter for the result, then one for each parameter:
//   T  the generic type; a scalar fills a vector    E  its element
//   U  T made unsigned                              W  T made twice as wide
//   N  int, in T's shape                            R  a truth value: 1 for scalars, all ones in vectors
//   M  integers of T's size and shape               P  a pointer to T, written
//   Q  a pointer to N, written                      *  any pointer
//   v  void     i  int     u  uint     z  size_t
// It is NULL for the built-ins that are checked by code of their own.
typedef struct {
  const char *name, *signature;
  builtin_domain domain;
  builtin_action action;
  int detail;
  const char *library;
} builtin;

// In the order that stdlib/builtins/rounding.h has.
typedef enum { ROUND_DEFAULT, ROUND_TO_EVEN, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN } rounding_mode;

typedef struct builtin_call {
  builtin what;
  const type *generic; // For convert_*, as_*, vload* and vstore*, the name gives it or its width.
  rounding_mode rounding;
  bool saturates, moves_halves, is_aligned;
  ir_format format; // Of printf, or the message of weft_require.
} builtin_call;

// Fills in what the name alone says.
bool builtin_find(const name *called, builtin_call *out);
bool builtin_exists(const name *called);
// Refuses a name that nothing declares.
_Noreturn void builtin_refuse_unknown(compiler *c, const name *called, location where);

// The arguments are values.
expr *builtin_check(compiler *c, const name *called, expr_list arguments, location where);
// The text of a string literal, or NULL.
const char *builtin_literal_text(const expr *e);
// Gives one or more calls, whose operands are longs or doubles, or else one pointer to a string.
expr *builtin_check_printf(compiler *c, const builtin_call *call, expr_list arguments, location where);

#endif
