// Directives and pragmas (C99 6.10).
#include "front/preprocessor.h"

#include <string.h>

static pp_file *current(preprocessor *pp) { return &pp->files.items[pp->files.count - 1]; }

static bool is_word(const token *t, const char *word) { return t->name && strcmp(t->text, word) == 0; }

static bool has_word(const token_list *line, size_t index, const char *word) {
  return index < line->count && is_word(&line->items[index], word);
}

static token_list *read_line(preprocessor *pp) {
  token_list *line = pp_new_list(pp);
  lexer *l = &current(pp)->lexer;
  for (token t = lexer_next(l, true); t.kind != TOKEN_END; t = lexer_next(l, true)) {
    pp_count_work(pp, t.where);
    LIST_PUSH(pp->c->scratch, *line, t);
  }
  return line;
}

static const char *spell(preprocessor *pp, const token_list *line) {
  text out = {.pool = pp->c->scratch};
  for (size_t k = 0; k < line->count && out.length < ERROR_CAPACITY / 2; k++)
    text_format(&out, "%s%s", k > 0 && line->items[k].follows_space ? " " : "", line->items[k].text);
  return text_string(&out);
}

static name *macro_operand(preprocessor *pp, const token *directive, const token_list *line) {
  if (line->count == 0 || !line->items[0].name)
    error_at(pp->c, directive->where, "`#%s` needs a macro name", directive->text);
  return line->items[0].name;
}

static bool opens_conditional(const token *t) {
  return is_word(t, "if") || is_word(t, "ifdef") || is_word(t, "ifndef");
}

static bool continues_conditional(const token *t) {
  return is_word(t, "elif") || is_word(t, "else") || is_word(t, "endif");
}

static _Noreturn void never_closed(preprocessor *pp) {
  error_at(pp->c, pp->ifs.items[pp->ifs.count - 1].where, "this has no matching `#endif`");
}

// Returns the #elif, #else or #endif that ends the group.
static token skip_group(preprocessor *pp) {
  lexer *l = &current(pp)->lexer;
  for (size_t depth = 0;;) {
    token t = lexer_next(l, false);
    if (t.kind == TOKEN_END) never_closed(pp);
    if (t.kind != '#' || !t.starts_line) continue;
    t = lexer_next(l, true);
    if (depth == 0 && continues_conditional(&t)) return t;
    depth += opens_conditional(&t);
    depth -= is_word(&t, "endif");
  }
}

// Whether the lines after a conditional directive are compiled.
static bool takes_group(preprocessor *pp, const token *directive, token_list *line) {
  if (opens_conditional(directive))
    LIST_PUSH(pp->c->scratch, pp->ifs, (pp_conditional){.where = directive->where});
  if (pp->ifs.count == current(pp)->outer_ifs)
    error_at(pp->c, directive->where, "this `#%s` has no matching `#if`", directive->text);
  if (is_word(directive, "endif")) {
    pp->ifs.count--;
    return true;
  }
  pp_conditional *open = &pp->ifs.items[pp->ifs.count - 1];
  if (open->has_else) error_at(pp->c, directive->where, "this `#%s` comes after `#else`", directive->text);
  open->has_else = is_word(directive, "else");
  if (open->was_taken) return false;

  if (is_word(directive, "ifdef") || is_word(directive, "ifndef"))
    open->was_taken = (macro_operand(pp, directive, line)->macro != NULL) == is_word(directive, "ifdef");
  else
    open->was_taken = open->has_else || pp_evaluate(pp, line, directive->where) != 0;
  return open->was_taken;
}

static void run_conditional(preprocessor *pp, token directive) {
  for (;; directive = skip_group(pp)) {
    token_list *line = read_line(pp);
    bool is_taken = takes_group(pp, &directive, line);
    pp_free_list(pp, line);
    if (is_taken) return;
  }
}

static void run_include(preprocessor *pp, location where) {
  const char *header = lexer_header_name(&current(pp)->lexer);
  token_list *line = read_line(pp);
  if (!header) header = spell(pp, pp_expand_list(pp, line));
  pp_free_list(pp, line);
  size_t length = strlen(header);
  if (length < 3 || !strchr("<\"", header[0]) || header[length - 1] != (header[0] == '<' ? '>' : '"'))
    error_at(pp->c, where, "`#include` needs \"a file\" or <a file>");
  pp_include(pp, header, where);
}

static void set_line(preprocessor *pp, token_list *line, location where) {
  const token_list *words = pp_expand_list(pp, line);
  const char *digits = words->count ? words->items[0].text : "";
  uint64_t number = 0;
  for (; *digits >= '0' && *digits <= '9' && number <= INT32_MAX; digits++)
    number = 10 * number + (uint64_t)(*digits - '0');
  if (!words->count || *digits || number > INT32_MAX ||
      (words->count > 1 && words->items[1].kind != TOKEN_STRING))
    error_at(pp->c, where, "`#line` needs a line number, and then perhaps a file name in quotes");

  lexer *l = &current(pp)->lexer;
  l->at.line = (uint32_t)number - 1; // This line's own ending is still to be read.
  if (words->count == 1) return;
  text file_name = {.pool = pp->c->module->pool};
  literal_string(pp->c, &words->items[1], &file_name);
  source_file *renamed = arena_copy(pp->c->module->pool, l->file, sizeof *l->file);
  renamed->name = text_string(&file_name);
  l->file = renamed;
}

// It is only a hint, so a count that the preprocessor cannot work out is no hint at all.
static uint32_t unroll_hint(preprocessor *pp, const token_list *line) {
  if (line->count == 1) return IR_UNROLL_FULLY;
  token_list *count = pp_expand_list(pp, &(token_list){.items = line->items + 1, .count = line->count - 1});
  for (size_t k = 0; k < count->count; k++)
    if (count->items[k].name || count->items[k].kind == ';') return 0;
  int64_t value = count->count ? pp_evaluate(pp, count, line->items[0].where) : IR_UNROLL_FULLY;
  pp_free_list(pp, count);
  return value > 0 && value <= IR_UNROLL_FULLY ? (uint32_t)value : 0;
}

static pragma_switch read_switch(preprocessor *pp, const token_list *line, const char *what) {
  if (!has_word(line, 2, "ON") && !has_word(line, 2, "OFF") && !has_word(line, 2, "DEFAULT"))
    error_at(pp->c, line->items[1].where, "`%s` must be followed by ON, OFF or DEFAULT", what);
  return has_word(line, 2, "OFF") ? PRAGMA_OFF : PRAGMA_ON;
}

// Unknown pragmas are ignored, OpenCL's extensions among them: what weft has is always on.
static void run_pragma(preprocessor *pp, const token_list *line) {
  if (has_word(line, 0, "unroll")) pp->pragmas.unroll = unroll_hint(pp, line);
  if (has_word(line, 0, "nounroll")) pp->pragmas.unroll = 1;
  if (has_word(line, 0, "once")) LIST_PUSH(pp->c->scratch, pp->once, current(pp)->lexer.file);
  if (has_word(line, 0, "weft") && has_word(line, 1, "enable") && line->count == 3 && line->items[2].name) {
    line->items[2].name->is_enabled = true;
    line->items[2].name->is_primitive = pp->c->is_own_maths;
  }
  if ((has_word(line, 0, "OPENCL") || has_word(line, 0, "STDC")) && has_word(line, 1, "FP_CONTRACT"))
    pp->pragmas.contract = read_switch(pp, line, "FP_CONTRACT");
  if (has_word(line, 0, "weft") && has_word(line, 1, "CHECKS"))
    pp->pragmas.checks = read_switch(pp, line, "CHECKS");
}

static void run_simple_directive(preprocessor *pp, const token *directive) {
  token_list *line = read_line(pp);
  if (is_word(directive, "define"))
    pp_define(pp, line, directive->where);
  else if (is_word(directive, "undef"))
    macro_operand(pp, directive, line)->macro = NULL;
  else if (is_word(directive, "pragma"))
    run_pragma(pp, line);
  else if (is_word(directive, "line"))
    set_line(pp, line, directive->where);
  else if (is_word(directive, "error"))
    error_at(pp->c, directive->where, "#error %s", spell(pp, line));
  else if (is_word(directive, "warning"))
    warning_at(pp->c, directive->where, "#warning %s", spell(pp, line));
  else
    error_at(pp->c, directive->where, "unknown directive `#%.80s`", directive->text);
  pp_free_list(pp, line);
}

static void run_directive(preprocessor *pp) {
  lexer *l = &current(pp)->lexer;
  lexer_cursor start = l->at;
  token directive = lexer_next(l, true);
  if (directive.kind == TOKEN_NUMBER) { // Other preprocessors write `# 12 "file"` for #line.
    l->at = start;
    set_line(pp, read_line(pp), directive.where);
  } else if (opens_conditional(&directive) || continues_conditional(&directive)) {
    run_conditional(pp, directive);
  } else if (is_word(&directive, "include")) {
    run_include(pp, directive.where);
  } else if (directive.kind != TOKEN_END) {
    run_simple_directive(pp, &directive);
  }
}

token pp_read_file(preprocessor *pp) {
  for (;;) {
    token t = lexer_next(&current(pp)->lexer, false);
    if (t.kind == '#' && t.starts_line) {
      run_directive(pp);
      continue;
    }
    if (t.kind != TOKEN_END) return t;
    if (pp->ifs.count > current(pp)->outer_ifs) never_closed(pp);
    if (pp->files.count == 1) return t;
    pp->files.count--;
    // The shards come once the options have been read. One may be left out by #pragma once.
    while (pp->files.count == 1 && pp->next_shard < pp->c->sources->shard_count) {
      const source_file *shard = pp->c->sources->included.items[pp->next_shard++];
      pp_push_file(pp, shard, shard->name, (location){0});
    }
  }
}

static void run_pragma_operator(preprocessor *pp, location where) {
  token open = pp_read_expanded(pp), string = pp_read_expanded(pp), close = pp_read_expanded(pp);
  if (open.kind != '(' || string.kind != TOKEN_STRING || close.kind != ')')
    error_at(pp->c, where, "`_Pragma` needs a string in brackets");
  text words = {.pool = pp->c->scratch};
  literal_string(pp->c, &string, &words);
  token_list *line = pp_lex_text(pp, text_string(&words), where);
  run_pragma(pp, line);
  pp_free_list(pp, line);
}

token pp_next(preprocessor *pp) {
  for (;;) {
    token t = pp_read_expanded(pp);
    if (t.text[0] != '_' || !is_word(&t, "_Pragma")) return t;
    run_pragma_operator(pp, t.where);
  }
}

preprocessor *pp_start(compiler *c, const source_file *file, const char *path, const char *definitions) {
  preprocessor *pp = ARENA_NEW(c->scratch, preprocessor);
  *pp = (preprocessor){.c = c, .names = {.pool = c->scratch}, .spelling = {.pool = c->scratch}};
  source_file *options = ARENA_NEW(c->scratch, source_file);
  *options = (source_file){.name = "<options>", .bytes = definitions, .length = strlen(definitions)};

  location nowhere = {0};
  pp_define_dynamic_macros(pp);
  pp_push_file(pp, file, path, nowhere);
  pp_push_file(pp, options, NULL, nowhere);
  pp_push_file(pp, pp_embedded_file(c, "builtins/predefined.h"), NULL, nowhere);
  return pp;
}
