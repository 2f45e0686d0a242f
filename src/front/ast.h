// The typed tree that the parser builds. Every conversion in it is explicit.
#ifndef WEFT_FRONT_AST_H
#define WEFT_FRONT_AST_H

#include "front/type.h"

typedef struct expr expr;
typedef struct stmt stmt;
typedef LIST(expr *) expr_list;

// One scalar, vector or whole struct of an object's first value. The rest of the object is zero.
typedef struct {
  uint32_t offset;
  expr *value;
} initial_value;

typedef struct {
  LIST(initial_value) parts;
} initialiser;

typedef enum {
  SYMBOL_AUTOMATIC, // A parameter, or a private variable of a function.
  SYMBOL_STATIC,    // Program-scope, static or __constant data.
  SYMBOL_LOCAL,
  SYMBOL_FUNCTION,
  SYMBOL_ENUMERATOR,
  SYMBOL_TYPE // A typedef or a tag.
} symbol_kind;

struct symbol {
  symbol_kind kind;
  name *name; // NULL for a parameter without one, or a literal.
  const type *type;
  location where;
  bool is_defined;

  int parameter;           // Its place in its function's list, or -1.
  bool needs_address;      // So it cannot live in variables of the IR.
  bool may_change;         // After it is initialised.
  bool sizes_array;        // It is some type's `sized_by`.
  bool has_initialiser;    // Otherwise a later declaration may still give it one.
  bool is_string;          // A literal: never written, though its type is not const.
  expr *known_value;       // A constant that stands for it.
  const uint8_t *data;     // SYMBOL_STATIC, in the module's arena. NULL for zeros.
  ir_memory *memory;       // Set by lowering, like the next.
  ir_variable **variables; // One for each lane.

  stmt *body;
  bool is_kernel, is_overloadable, has_sized_arrays;
  symbol *next_overload;
  size_t required_group[3];
  ir_function *lowered;
};

typedef enum {
  // These can be lvalues.
  EXPR_VARIABLE,    // symbol
  EXPR_LITERAL,     // symbol, initialiser: a compound literal in a function
  EXPR_DEREFERENCE, // *left
  EXPR_ELEMENT,     // left[right], where left is an array or a vector
  EXPR_MEMBER,      // left, offset
  EXPR_SWIZZLE,     // left, lanes

  // These evaluate `left` first. Chains of them may be as long as the source.
  EXPR_CONVERT, // To the node's type. A scalar fills every lane of a vector.
  EXPR_BINARY,  // left op right, of one type; a pointer + or - an integer; or a pointer - a pointer
  EXPR_LOGICAL, // Scalars, with && or ||
  EXPR_COMMA,

  EXPR_CONSTANT,    // bits, as IR_CONST holds them
  EXPR_ADDRESS,     // &left, or the first element of an array
  EXPR_UNARY,       // op left, for - ~ and !
  EXPR_CONDITIONAL, // condition ? left : right
  EXPR_VECTOR,      // arguments, joined
  EXPR_ASSIGN,      // left = right
  EXPR_UPDATE,      // left op= right, ++ and --
  EXPR_SLOT,        // A value that the enclosing EXPR_UPDATE has worked out.
  EXPR_CALL,        // symbol, arguments
  EXPR_BUILTIN,     // call, arguments
  EXPR_STATEMENTS   // GNU C's ({ body; left; })
} expr_kind;

struct expr {
  expr_kind kind;
  int op; // A token kind.
  const type *type;
  location where;
  uint32_t depth; // Of the recursion that lowers it.
  bool is_lvalue;
  expr *left, *right;
  symbol *symbol;
  union {
    uint64_t bits;
    uint32_t offset;
    uint8_t lanes[MAX_LANES];
    expr *condition;
    initialiser *initialiser;
    stmt *body;
    ir_instr *const *slot; // Set by lowering.
    struct {
      expr *old, *operand; // The slots of `result` for left and right.
      expr *result;
      bool gives_old;
    } update;
    struct {
      expr **arguments;
      uint32_t count;
      const struct builtin_call *call;
    };
  };
};

typedef struct label {
  name *name;     // NULL for a case.
  location where; // Its definition, or else its first use.
  bool is_defined;
  uint64_t value; // A case's.
  ir_instr *lowered;
} label;

typedef enum {
  STMT_EXPRESSION,  // value
  STMT_DECLARATION, // symbol, and perhaps initialiser
  STMT_BLOCK,       // body and its followers
  STMT_IF,          // value, body, and perhaps otherwise
  STMT_LOOP,        // body, and perhaps value and step
  STMT_SWITCH,      // value, body, cases, and perhaps label for the default
  STMT_LABEL,
  STMT_GOTO,
  STMT_BREAK,    // target
  STMT_CONTINUE, // target
  STMT_RETURN    // perhaps value
} stmt_kind;

struct stmt {
  stmt_kind kind;
  location where;
  code_mode mode;
  bool tests_last, has_break, has_continue;
  uint32_t unroll;
  expr *value, *step;
  stmt *body, *otherwise, *target, *next;
  symbol *symbol;
  initialiser *initialiser;
  label *label;
  LIST(label *) cases;
  ir_instr *exit, *turn; // Set by lowering: what break and continue leave.
};

typedef struct {
  name_table *names;
  LIST(symbol *) kernels, functions; // Those that it defines.
} translation_unit;

// `path` and `definitions` are as for pp_start().
translation_unit *parse_unit(compiler *c, const source_file *file, const char *path, const char *definitions);
// The function of that name, if the unit defines one.
symbol *unit_function(const translation_unit *unit, const char *spelling);

#endif
