// The C99 preprocessor. The parser pulls tokens from it one at a time.
#ifndef WEFT_FRONT_PREPROCESSOR_H
#define WEFT_FRONT_PREPROCESSOR_H

#include "front/token.h"

// Lists are reused, so that memory does not grow with the number of expansions.
typedef struct token_list {
  token *items;
  size_t count, capacity;
  struct token_list *next_free;
} token_list;

// Tokens that are read ahead of the file's.
typedef struct {
  token_list *tokens;
  size_t next;
  struct macro *macro; // Whose expansion they are. If NULL, reading stops at their end.
} pp_context;

typedef struct {
  lexer lexer;
  const char *path; // On disk or in stdlib/, whatever #line says. NULL for source from memory.
  size_t outer_ifs; // Those open when the file began.
} pp_file;

typedef struct {
  location where;
  bool was_taken, has_else;
} pp_conditional;

// What pragmas have said since the parser last looked.
typedef struct {
  uint32_t unroll;
  pragma_switch contract, checks;
} pp_pragmas;

typedef struct {
  compiler *c;
  name_table names;
  text spelling;
  LIST(pp_file) files;
  LIST(pp_conditional) ifs;
  LIST(pp_context) contexts;
  LIST(const source_file *) once; // Those with #pragma once.
  token_list *free_lists;
  token unread;
  bool has_unread;
  pp_pragmas pragmas;
  size_t next_shard;
  size_t source_bytes, include_count, copied_tokens, made_bytes, argument_depth;
  uint64_t counter;
} preprocessor;

// The predefined macros come first, then `definitions`, then the file. `path` is as in pp_file.
preprocessor *pp_start(compiler *c, const source_file *file, const char *path, const char *definitions);
token pp_next(preprocessor *pp);
// NULL if stdlib/ has no such file.
const source_file *pp_embedded_file(compiler *c, const char *path);

// The rest is for the preprocessor's own files.

// The files' next token, after directives.
token pp_read_file(preprocessor *pp);
// The next token, before and after expansion.
token pp_read(preprocessor *pp);
token pp_read_expanded(preprocessor *pp);

// Counts a token that a directive holds or a macro copies, against their limit.
void pp_count_work(preprocessor *pp, location where);
token_list *pp_new_list(preprocessor *pp);
void pp_free_list(preprocessor *pp, token_list *list);
// Until pp_leave_list(), reading gives these tokens and then TOKEN_END.
void pp_enter_list(preprocessor *pp, token_list *list);
void pp_leave_list(preprocessor *pp);
token_list *pp_expand_list(preprocessor *pp, token_list *list);
// The tokens of some text that has no place in a file.
token_list *pp_lex_text(preprocessor *pp, const char *spelling, location where);

void pp_define_dynamic_macros(preprocessor *pp);
// `line` is what follows #define.
void pp_define(preprocessor *pp, const token_list *line, location where);

void pp_push_file(preprocessor *pp, const source_file *file, const char *path, location where);
// `header` has its quotes or angle brackets.
void pp_include(preprocessor *pp, const char *header, location where);

// The value of the expression of an #if.
int64_t pp_evaluate(preprocessor *pp, token_list *line, location where);

#endif
