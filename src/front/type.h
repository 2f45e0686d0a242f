// The types of OpenCL C. A type never changes once it is made, except that a record may be completed.
#ifndef WEFT_FRONT_TYPE_H
#define WEFT_FRONT_TYPE_H

#include "front/token.h"

// Numbers are in the order of their rank, and each unsigned kind follows its signed one.
typedef enum {
  TYPE_VOID,
  TYPE_BOOL,
  TYPE_CHAR,
  TYPE_UCHAR,
  TYPE_SHORT,
  TYPE_USHORT,
  TYPE_INT,
  TYPE_UINT,
  TYPE_LONG,
  TYPE_ULONG,
  TYPE_FLOAT,
  TYPE_DOUBLE,
  TYPE_HALF, // Only ever pointed to.
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_RECORD,
  TYPE_FUNCTION
} type_kind;

typedef enum { SPACE_NONE, SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT } address_space;

typedef struct {
  bool is_const, is_volatile;
  address_space space;
} qualifiers;

typedef struct type type;

typedef struct {
  const name *name; // NULL for an anonymous struct or union.
  const type *type;
  uint32_t offset;
} member;

typedef struct {
  const char *title; // For messages: "struct point", or the name of a typedef. May be NULL.
  bool is_union, is_complete;
  uint32_t size, align, depth;
  LIST(member) members;
} record;

typedef struct {
  LIST(symbol *) parameters;
  bool is_variadic;
} signature;

enum { MAX_LANES = 16, UNKNOWN_COUNT = -1 };

// A vector has its element's kind, and more than one lane. An array's qualifiers are its element's too.
struct type {
  type_kind kind;
  uint8_t lanes;
  uint8_t depth;  // Of pointers, arrays and functions, down to a record or a number.
  uint32_t align; // From an attribute, or 0.
  qualifiers is;
  const type *base; // The pointee, the array's element or the function's result.
  int64_t count;    // An array's. 1 if `sized_by` is set.
  symbol *sized_by; // The kernel parameter that gives an array's length.
  record *record;
  const signature *signature;
};

// `kind` is at most TYPE_HALF. NULL if there is no vector of that width.
const type *type_vector(type_kind kind, unsigned lanes);
static inline const type *type_scalar(type_kind kind) { return type_vector(kind, 1); }
// Reads a name such as "uint4" from the start of `*spelling`, and moves past it. NULL if there is none.
const type *type_from_name(const char **spelling);

type *type_copy(compiler *c, const type *from);
// A pointer, array or function, which the caller finishes.
type *type_derive(compiler *c, type_kind kind, const type *base, location where);
const type *type_pointer(compiler *c, const type *to, location where);
const type *type_array(compiler *c, const type *of, int64_t count, location where);
const type *type_qualified(compiler *c, const type *t, qualifiers added, location where);
const type *type_unqualified(compiler *c, const type *t);

// These are true of vectors as well.
static inline bool type_is_integer(const type *t) { return t->kind >= TYPE_BOOL && t->kind <= TYPE_ULONG; }
static inline bool type_is_float(const type *t) { return t->kind == TYPE_FLOAT || t->kind == TYPE_DOUBLE; }
static inline bool type_is_number(const type *t) { return type_is_integer(t) || type_is_float(t); }
static inline bool type_is_signed(const type *t) { return type_is_integer(t) && t->kind % 2 == 0; }

static inline bool type_is_vector(const type *t) { return t->lanes > 1; }
static inline bool type_is_scalar_integer(const type *t) { return type_is_integer(t) && t->lanes == 1; }
static inline bool type_is_aggregate(const type *t) {
  return t->kind == TYPE_ARRAY || t->kind == TYPE_RECORD;
}
static inline bool type_is_read_only(const type *t) {
  return t->is.is_const || t->is.space == SPACE_CONSTANT;
}
static inline const type *type_element(const type *t) { return type_scalar(t->kind); }

bool type_is_complete(const type *t);
uint32_t type_size(const type *t);
uint32_t type_align(const type *t);
uint32_t type_depth(const type *t);
// Itself, or what an array of any rank is made of.
const type *type_innermost(const type *t);
// The signed integer type with lanes of the same number and size: what comparing vectors gives.
const type *type_mask(const type *t);
// The usual arithmetic conversions of two scalars (C99 6.3.1.8).
const type *type_common(const type *a, const type *b);
const type *type_promoted(const type *t);
// Qualifiers count at no level.
bool type_compatible(const type *a, const type *b);

const char *space_name(address_space space);
const char *type_name(arena *pool, const type *t);

#endif
