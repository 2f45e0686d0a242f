// The parser's state, shared by its files. It descends recursively, and looks two tokens ahead.
#ifndef WEFT_FRONT_PARSER_H
#define WEFT_FRONT_PARSER_H

#include "front/expr.h"
#include "front/preprocessor.h"

// Those up to KEYWORD_ATTRIBUTE can start a type, and those up to KEYWORD_KERNEL a declaration.
enum {
  KEYWORD_VOID = TOKEN_FIRST_KEYWORD,
  KEYWORD_BOOL,
  KEYWORD_CHAR,
  KEYWORD_SHORT,
  KEYWORD_INT,
  KEYWORD_LONG,
  KEYWORD_FLOAT,
  KEYWORD_DOUBLE,
  KEYWORD_COMPLEX,
  KEYWORD_SIGNED,
  KEYWORD_UNSIGNED,
  KEYWORD_STRUCT,
  KEYWORD_UNION,
  KEYWORD_ENUM,
  KEYWORD_TYPEOF,
  KEYWORD_IMAGE, // Any type of image or sampler.
  KEYWORD_CONST,
  KEYWORD_VOLATILE,
  KEYWORD_PRIVATE,
  KEYWORD_GLOBAL,
  KEYWORD_LOCAL,
  KEYWORD_CONSTANT,
  KEYWORD_IGNORED, // A qualifier or specifier that changes nothing here.
  KEYWORD_ATTRIBUTE,
  KEYWORD_TYPEDEF,
  KEYWORD_EXTERN,
  KEYWORD_STATIC,
  KEYWORD_KERNEL,
  KEYWORD_STATIC_ASSERT,
  KEYWORD_IF,
  KEYWORD_ELSE,
  KEYWORD_SWITCH,
  KEYWORD_CASE,
  KEYWORD_DEFAULT,
  KEYWORD_WHILE,
  KEYWORD_DO,
  KEYWORD_FOR,
  KEYWORD_GOTO,
  KEYWORD_CONTINUE,
  KEYWORD_BREAK,
  KEYWORD_RETURN,
  KEYWORD_SIZEOF,
  KEYWORD_ALIGNOF,
  KEYWORD_VEC_STEP,
  KEYWORD_ASM
};

typedef struct binding {
  symbol *symbol;
  uint32_t scope;
  struct binding **slot, *hidden;
  struct binding *previous; // In the order of declaration.
} binding;

typedef struct {
  bool is_packed, is_overloadable;
  uint32_t align, unroll;
  size_t required_group[3];
} attributes;

typedef struct {
  const type *type;
  int storage; // KEYWORD_TYPEDEF, KEYWORD_EXTERN, KEYWORD_STATIC or 0.
  bool is_kernel;
  attributes attributes;
} specifiers;

typedef struct {
  name *name; // NULL if it is abstract.
  const type *type;
  location where;
  attributes attributes; // Those of the specifiers too.
} declarator;

typedef struct {
  stmt *first, *last;
} stmt_list;

typedef struct {
  compiler *c;
  preprocessor *pp;
  translation_unit *unit;
  token token, ahead;
  bool has_ahead;
  token previous; // The last that was taken.
  pp_pragmas pragmas_ahead;
  uint32_t unroll; // From a pragma just before `token`.
  code_mode mode;
  size_t token_count;
  uint32_t nesting, scope; // Scope 0 is the program's.
  binding *last_binding;
  const type *complex_types[2]; // Of float and of double, once they are used.

  symbol *function;
  stmt *breakable, *loop, *switch_statement; // The innermost of each.
  LIST(label *) labels;
  uint32_t deepest;      // Of the expressions in the statements of a ({ }).
  bool is_in_expression; // Within ({ }).
} parser;

token parser_take(parser *p);
const token *parser_peek(parser *p);
bool parser_accept(parser *p, int kind);
// `kind` is a punctuator or TOKEN_NAME.
token parser_expect(parser *p, int kind);
_Noreturn void parser_expected(parser *p, const char *what);
// Around each recursion.
void parser_descend(parser *p);
static inline void parser_ascend(parser *p) { p->nesting--; }

void scope_enter(parser *p);
void scope_leave(parser *p);
// `slot` is a name's `ordinary` or `tag`.
void scope_bind(parser *p, binding **slot, symbol *meaning);
// The meaning that this very scope has given it, or NULL.
symbol *scope_own(const parser *p, const binding *b);
// Binds the symbol's name, which this scope must not have declared.
void scope_declare(parser *p, symbol *declared);
symbol *symbol_new(parser *p, symbol_kind kind, name *called, const type *t, location where);
// The type that a name stands for, or NULL.
const type *parser_named_type(const token *t);

bool starts_type(const token *t);
bool starts_declaration(const token *t);
void parse_attributes(parser *p, attributes *into);
specifiers parse_specifiers(parser *p);
const type *parse_record(parser *p);
const type *parse_enum(parser *p);
// Ported headers mention complex numbers. They can be stored and copied, and nothing else.
const type *complex_type(parser *p, const type *part, location where);

typedef enum { DECLARING_OBJECT, DECLARING_PARAMETER, DECLARING_OTHER } declarator_use;
declarator parse_declarator(parser *p, const specifiers *from, declarator_use use);
const type *parse_type_name(parser *p);

// In a function, appends the statements that give variables their first values. At program scope `out` is
// NULL.
void parse_declaration(parser *p, stmt_list *out);
void parse_static_assert(parser *p);
// Completes `*t` if it is an array of unknown length.
initialiser *parse_initialiser(parser *p, const type **t);
// Gives a static variable its data, which must be constant.
void define_static(parser *p, symbol *variable, const initialiser *values);

expr *parse_expression(parser *p);
expr *parse_assignment(parser *p);
// `what` names it in a message.
int64_t parse_integer_constant(parser *p, const char *what);
// One or more adjacent strings.
text parse_string(parser *p);

stmt *stmt_new(parser *p, stmt_kind kind, location where);
void stmt_append(stmt_list *list, stmt *s);
// From { to }, in the scope that the caller has entered and that this leaves.
stmt *parse_block(parser *p);
stmt *parse_function_body(parser *p, symbol *function);

#endif
