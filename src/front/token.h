// Names, tokens, and the lexer that makes them.
#ifndef WEFT_FRONT_TOKEN_H
#define WEFT_FRONT_TOKEN_H

#include "front/compiler.h"

// A punctuator of one character is its own kind.
enum {
  TOKEN_END = 0,
  TOKEN_NAME = 256,
  TOKEN_NUMBER,
  TOKEN_CHARACTER,
  TOKEN_STRING,
  TOKEN_STRAY, // An error only if it reaches the parser.
  TOKEN_ELLIPSIS,
  TOKEN_PASTE,
  TOKEN_ARROW,
  TOKEN_INCREMENT,
  TOKEN_DECREMENT,
  TOKEN_SHIFT_LEFT,
  TOKEN_SHIFT_RIGHT,
  TOKEN_LESS_EQUAL,
  TOKEN_GREATER_EQUAL,
  TOKEN_EQUAL,
  TOKEN_NOT_EQUAL,
  TOKEN_AND,
  TOKEN_OR,
  TOKEN_FIRST_KEYWORD,
  TOKEN_ASSIGNING = 1024 // Added to an operator: += is TOKEN_ASSIGNING + '+'.
};

// There is one for each spelling in a translation unit, and it holds all that the spelling now means.
typedef struct name {
  const char *text;
  uint32_t hash;
  int keyword; // A token kind, or 0.
  struct macro *macro;
  struct binding *ordinary, *tag;
  symbol *linked; // The function or program-scope variable, even if only a block has declared it.
  struct label *label;
  bool is_enabled;   // As one of weft's own built-in functions, by the header that documents it.
  bool is_primitive; // The same for an operation that only stdlib/maths/ may use.
  struct name *next;
} name;

typedef struct {
  arena *pool;
  name **buckets;
  size_t count, capacity;
} name_table;

name *name_intern(name_table *table, const char *spelling, size_t length);

typedef enum { PRAGMA_UNCHANGED, PRAGMA_ON, PRAGMA_OFF } pragma_switch;

// What pragmas switch, up to the end of their block or file.
typedef struct {
  bool may_fuse, is_unchecked;
} code_mode;

typedef struct {
  int kind;
  bool starts_line, follows_space;
  bool never_expands; // It named a macro during that macro's own expansion.
  const char *text;
  name *name; // TOKEN_NAME and keywords.
  location where;
} token;

typedef struct {
  uint32_t offset, line;
} lexer_cursor;

typedef struct {
  compiler *c;
  name_table *names;
  const source_file *file;
  lexer_cursor at;
  text *spelling; // A buffer to work in.
} lexer;

// Gives TOKEN_END at the end of the file and, if `within_line`, at the end of the line, which it leaves.
token lexer_next(lexer *l, bool within_line);
// Reads <name> or "name", brackets included, if that is what comes next on the line. Otherwise NULL.
const char *lexer_header_name(lexer *l);
void append_utf8(text *out, uint32_t code);

// How tightly a binary operator binds, from 1 for ||. 0 for any other token.
int token_precedence(int kind);
const char *token_spelling(int punctuator);

typedef struct {
  bool is_float, is_unsigned;
  bool is_wide;  // long or double
  uint64_t bits; // An integer extended to 64 bits, or a float's own bits.
} literal;

// Of a TOKEN_NUMBER or a TOKEN_CHARACTER.
literal literal_value(compiler *c, const token *t);
// Appends the bytes that a TOKEN_STRING stands for.
void literal_string(compiler *c, const token *t, text *out);
// 0 to 15, or -1.
int hex_digit_value(int character);

#endif
