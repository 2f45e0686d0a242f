// What the parts of the generator share. Text is written from left to right, and no C expression draws twice,
// so a seed gives the same kernel whichever compiler built the test.
#ifndef WEFT_TESTS_RANDOM_WRITER_H
#define WEFT_TESTS_RANDOM_WRITER_H

#include "random/generate.h"

typedef struct {
  weft_dtype base;
  int lanes;
} value_type;

typedef enum { IN_PRIVATE, IN_LOCAL, IN_GLOBAL, IN_CONSTANT } address_space;

// A scalar or vector that can be named, such as `v3`, `s2.inner` or `bytes[item]`; or an array of scalars.
typedef struct {
  const char *name;
  value_type type;
  int length; // Of an array, else 0.
  address_space space;
  bool is_writable;
  bool is_uniform; // The same throughout a group.
  bool is_whole;   // The array is all of its memory, so that an access past it is a fault.
} symbol;

enum { HELPER_PARAMETERS = 4, HELPER_ARRAY_LENGTH = 4 };

typedef struct {
  const char *name;
  value_type result;
  symbol parameters[HELPER_PARAMETERS];
  int parameter_count;
  bool has_effects, has_barriers;
  int cost;
} helper;

// Somewhere to jump to. If what it leaves has barriers, the whole group must jump together.
typedef struct {
  const char *statement; // NULL: there is no such place.
  bool needs_whole_group;
} way_out;

// What holds at one place in the source. A nested block restores it.
typedef struct {
  size_t symbol_count;
  int nesting;
  int repeats;       // How often this place may run, in one call of its function.
  bool is_converged; // All live items of a group come here together.
  bool is_sharing;   // Items may read one another's elements of `shared` and `board`, and write none.
  way_out leave, go_on, jump, give_back;
} place;

#define UINT ((value_type){WEFT_U32, 1})

enum { PALETTE_SIZE = 5 };

typedef struct {
  arena *pool;
  text out;
  uint64_t state;
  random_kernel *kernel;
  bool extended, sees_groups, cooperates, returns_early;
  value_type palette[PALETTE_SIZE]; // A few types recur, so that values meet without conversion.
  weft_dtype field_types[3];        // Of `struct record`.
  LIST(symbol) symbols;
  LIST(helper) helpers;
  helper *function; // The one being written. NULL is the kernel.
  place here;
  int names, statements_left, cost;
  bool uniform_only; // Expressions use only what is the same throughout a group.
} writer;

// ---- expressions.c ----

int pick(writer *w, int choices);
bool chance(writer *w, int percent);
value_type pick_type(writer *w);
value_type scalar_of(weft_dtype base);
const char *spelling_of(writer *w, value_type type);
bool is_float(weft_dtype base);
const char *new_name(writer *w, const char *stem);
void declare(writer *w, symbol s);
// NULL if none passes the test.
const symbol *pick_symbol(writer *w, bool (*test)(const symbol *s, const symbol *like), const symbol *like);

// Writes the pattern, in which these stand for something of `type`, or related to it:
//   $e an expression     $T its type              $U its unsigned type     $W uint or ulong, to hold it
//   $s a lane of it      $m integers, as many     $f floats, as many       $k a signed mask for it
//   $p floats of its size                         $n any integer scalar    $i a uint
//   $c a condition       $u a uniform uint        $v a uniform condition
void put(writer *w, value_type type, const char *pattern);
// The same, after formatting as printf does.
void put_format(writer *w, value_type type, const char *format, ...) PRINTF_LIKE(3, 4);
void start_line(writer *w);
void put_line(writer *w, value_type type, const char *format, ...) PRINTF_LIKE(3, 4);
void put_element(writer *w, const symbol *array);
bool can_call(const writer *w, const helper *callee);
void put_call(writer *w, const helper *callee);

// ---- statements.c ----

void put_statements(writer *w, int count);
void put_variable(writer *w);
void put_array(writer *w, weft_dtype base);
// The bits of a symbol's value, or of an array's elements, mixed into `hash`.
void put_mix(writer *w, const symbol *s);

// ---- control.c ----

// Each may decline, and then writes nothing.
bool put_control(writer *w);
bool put_cooperation(writer *w);

#endif
