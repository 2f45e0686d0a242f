// Defining and expanding macros (C99 6.10.3).
#include "front/preprocessor.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  token token;
  macro_origin origin;
  int parameter;  // Or -1.
  bool is_quoted; // # comes before it.
  bool pastes;    // ## comes after it.
} body_token;

typedef enum { MACRO_OBJECT, MACRO_FUNCTION, MACRO_FILE, MACRO_LINE, MACRO_COUNTER } macro_kind;

typedef struct macro {
  macro_kind kind;
  bool is_variadic, is_expanding, is_predefined;
  LIST(const name *) parameters;
  body_token *body;
  size_t length;
} macro;

typedef struct {
  token_list *raw, *expanded;
} macro_argument;

token_list *pp_new_list(preprocessor *pp) {
  token_list *list = pp->free_lists;
  if (!list) return ARENA_NEW(pp->c->scratch, token_list);
  pp->free_lists = list->next_free;
  list->count = 0;
  return list;
}

void pp_free_list(preprocessor *pp, token_list *list) {
  if (!list) return;
  list->next_free = pp->free_lists;
  pp->free_lists = list;
}

void pp_count_work(preprocessor *pp, location where) {
  if (++pp->copied_tokens > MAX_TOKENS) limit_at(pp->c, where, MAX_TOKENS, "tokens in macros and directives");
}

static void copy_token(preprocessor *pp, token_list *to, token t) {
  pp_count_work(pp, t.where);
  LIST_PUSH(pp->c->scratch, *to, t);
}

static void count_bytes(preprocessor *pp, size_t bytes, location where) {
  pp->made_bytes += bytes;
  if (pp->made_bytes > MAX_SOURCE_BYTES) limit_at(pp->c, where, MAX_SOURCE_BYTES, "bytes made by macros");
}

void pp_define_dynamic_macros(preprocessor *pp) {
  static const char *const spellings[] = {"__FILE__", "__LINE__", "__COUNTER__"};
  for (size_t k = 0; k < COUNT_OF(spellings); k++) {
    macro *m = ARENA_NEW(pp->c->scratch, macro);
    *m = (macro){.kind = (macro_kind)(MACRO_FILE + k), .is_predefined = true};
    name_intern(&pp->names, spellings[k], strlen(spellings[k]))->macro = m;
  }
}

static int find_parameter(const macro *m, const token *t) {
  for (size_t k = 0; k < m->parameters.count; k++)
    if (m->parameters.items[k] == t->name) return (int)k;
  return -1;
}

// `next` is after the opening bracket. Returns what follows the closing one.
static const token *read_parameters(preprocessor *pp, macro *m, const token *next, const token *end) {
  location open = next[-1].where;
  if (next < end && next->kind == ')') return next + 1;
  while (next < end) {
    if (m->parameters.count == MAX_LIST) limit_at(pp->c, next->where, MAX_LIST, "parameters");
    if (next->kind != TOKEN_NAME && next->kind != TOKEN_ELLIPSIS)
      error_at(pp->c, next->where, "expected the name of a macro parameter");
    if (find_parameter(m, next) >= 0)
      error_at(pp->c, next->where, "two parameters are called `%s`", next->text);
    const name *parameter = next->name ? (next++)->name : name_intern(&pp->names, "__VA_ARGS__", 11);
    LIST_PUSH(pp->c->scratch, m->parameters, parameter);
    m->is_variadic = next < end && next->kind == TOKEN_ELLIPSIS;
    next += m->is_variadic;
    if (next < end && next->kind == ')') return next + 1;
    if (next == end || next->kind != ',' || m->is_variadic) break;
    next++;
  }
  error_at(pp->c, next < end ? next->where : open, "expected `)` to end the macro's parameters");
}

static void read_body(preprocessor *pp, macro *m, const name *defined, const token *next, const token *end) {
  m->body = ARENA_ARRAY(pp->c->scratch, body_token, (size_t)(end - next));
  for (; next < end; next++) {
    if (next->kind == TOKEN_PASTE) {
      if (m->length == 0 || next + 1 == end) error_at(pp->c, next->where, "`##` needs a token on each side");
      m->body[m->length - 1].pastes = true;
      continue;
    }
    body_token *item = &m->body[m->length++];
    *item = (body_token){.token = *next, .origin = {defined->text, next->where.at}};
    item->is_quoted = next->kind == '#' && m->kind == MACRO_FUNCTION;
    next += item->is_quoted;
    item->parameter = next < end ? find_parameter(m, next) : -1;
    if (item->is_quoted && item->parameter < 0)
      error_at(pp->c, item->token.where, "`#` must be followed by a parameter of the macro");
  }
}

static bool same_definition(const macro *a, const macro *b) {
  if (a->kind != b->kind || a->length != b->length || a->parameters.count != b->parameters.count)
    return false;
  for (size_t k = 0; k < a->length; k++) {
    const body_token *x = &a->body[k], *y = &b->body[k];
    if (x->parameter != y->parameter || x->pastes != y->pastes || strcmp(x->token.text, y->token.text) != 0)
      return false;
  }
  return true;
}

void pp_define(preprocessor *pp, const token_list *line, location where) {
  if (line->count == 0 || !line->items[0].name) error_at(pp->c, where, "`#define` needs a macro name");
  const token *first = line->items, *next = first + 1, *end = first + line->count;
  if (strcmp(first->text, "defined") == 0) error_at(pp->c, first->where, "`defined` cannot be a macro");

  macro *m = ARENA_NEW(pp->c->scratch, macro);
  m->is_predefined = where.at.file->is_library;
  if (next < end && next->kind == '(' && !next->follows_space) {
    m->kind = MACRO_FUNCTION;
    next = read_parameters(pp, m, next + 1, end);
  }
  read_body(pp, m, first->name, next, end);

  const macro *old = first->name->macro;
  if (old && !old->is_predefined && !same_definition(old, m))
    warning_at(pp->c, first->where, "the macro `%s` is defined again, differently", first->text);
  first->name->macro = m;
}

void pp_enter_list(preprocessor *pp, token_list *list) {
  LIST_PUSH(pp->c->scratch, pp->contexts, (pp_context){.tokens = list});
}

void pp_leave_list(preprocessor *pp) { pp->contexts.count--; }

static token read_unmarked(preprocessor *pp) {
  while (pp->contexts.count) {
    pp_context *top = &pp->contexts.items[pp->contexts.count - 1];
    if (top->next < top->tokens->count) return top->tokens->items[top->next++];
    if (!top->macro) return (token){.kind = TOKEN_END, .text = ""};
    top->macro->is_expanding = false;
    pp_free_list(pp, top->tokens);
    pp->contexts.count--;
  }
  return pp_read_file(pp);
}

token pp_read(preprocessor *pp) {
  if (pp->has_unread) {
    pp->has_unread = false;
    return pp->unread;
  }
  token t = read_unmarked(pp);
  if (t.name && t.name->macro && t.name->macro->is_expanding) t.never_expands = true;
  return t;
}

token_list *pp_expand_list(preprocessor *pp, token_list *list) {
  if (list->count && pp->argument_depth == MAX_NESTING)
    limit_at(pp->c, list->items[0].where, MAX_NESTING, "levels of macro calls in arguments");
  token_list *expanded = pp_new_list(pp);
  pp->argument_depth++;
  pp_enter_list(pp, list);
  for (token t = pp_read_expanded(pp); t.kind != TOKEN_END; t = pp_read_expanded(pp))
    copy_token(pp, expanded, t);
  pp_leave_list(pp);
  pp->argument_depth--;
  return expanded;
}

token_list *pp_lex_text(preprocessor *pp, const char *spelling, location where) {
  source_file file = {.name = "<macro>", .bytes = spelling, .length = strlen(spelling)};
  count_bytes(pp, file.length, where);
  lexer l = {pp->c, &pp->names, &file, {0, 1}, &pp->spelling};
  token_list *list = pp_new_list(pp);
  for (token t = lexer_next(&l, true); t.kind != TOKEN_END; t = lexer_next(&l, true)) {
    t.where = where;
    copy_token(pp, list, t);
  }
  return list;
}

// The opening bracket has been read.
static macro_argument *read_arguments(preprocessor *pp, const macro *m, const token *use) {
  size_t wanted = m->parameters.count, given = 1, depth = 0;
  macro_argument *arguments = ARENA_ARRAY(pp->c->scratch, macro_argument, wanted + 1);
  for (size_t k = 0; k <= wanted; k++) {
    pp_count_work(pp, use->where);
    arguments[k].raw = pp_new_list(pp);
  }
  for (token t = pp_read(pp); t.kind != ')' || depth; t = pp_read(pp)) {
    if (t.kind == TOKEN_END)
      error_at(pp->c, use->where, "the arguments of the macro `%s` never end", use->text);
    depth += t.kind == '(';
    depth -= t.kind == ')';
    if (t.kind == ',' && depth == 0 && !(m->is_variadic && given == wanted))
      given++;
    else
      copy_token(pp, arguments[given <= wanted ? given - 1 : wanted].raw, t);
  }
  if (wanted == 0 && given == 1 && arguments[0].raw->count == 0) given = 0;
  if (given != wanted && !(m->is_variadic && given + 1 == wanted))
    error_at(pp->c, use->where, "the macro `%s` takes %s%zu argument%s, not %zu", use->text,
             m->is_variadic ? "at least " : "", wanted - m->is_variadic,
             wanted - m->is_variadic == 1 ? "" : "s", given);
  return arguments;
}

static void add_escaped(text *out, const char *bytes) {
  for (; *bytes; bytes++) {
    if (*bytes == '"' || *bytes == '\\') text_add(out, "\\");
    text_append(out, bytes, 1);
  }
}

static const char *quote(preprocessor *pp, const token_list *argument, location where) {
  text out = {.pool = pp->c->scratch};
  text_add(&out, "\"");
  for (size_t k = 0; k < argument->count; k++) {
    const token *t = &argument->items[k];
    count_bytes(pp, strlen(t->text), where);
    if (k > 0 && t->follows_space) text_add(&out, " ");
    if (t->kind == TOKEN_STRING || t->kind == TOKEN_CHARACTER)
      add_escaped(&out, t->text);
    else
      text_add(&out, t->text);
  }
  text_add(&out, "\"");
  return out.bytes;
}

static void paste(preprocessor *pp, token *left, const token *right) {
  const char *joined = arena_format(pp->c->scratch, "%s%s", left->text, right->text);
  token_list *tokens = strncmp(joined, "/*", 2) == 0 ? NULL : pp_lex_text(pp, joined, left->where);
  if (!tokens || tokens->count != 1)
    error_at(pp->c, left->where, "`##` joins `%.80s` and `%.80s`, which do not make one token", left->text,
             right->text);
  tokens->items[0].follows_space = left->follows_space;
  *left = tokens->items[0];
  pp_free_list(pp, tokens);
}

// What one token of a body stands for. `own` is room for a list of one.
static token_list replacement(preprocessor *pp, const body_token *item, bool is_pasted,
                              macro_argument *arguments, token *own) {
  if (item->parameter < 0 || !arguments) return (token_list){.items = own, .count = 1};
  macro_argument *argument = &arguments[item->parameter];
  if (item->is_quoted) {
    own->kind = TOKEN_STRING;
    own->text = quote(pp, argument->raw, own->where);
    return (token_list){.items = own, .count = 1};
  }
  if (is_pasted) return *argument->raw;
  if (!argument->expanded) argument->expanded = pp_expand_list(pp, argument->raw);
  return *argument->expanded;
}

static token_list *substitute(preprocessor *pp, const macro *m, const token *use, macro_argument *arguments) {
  token_list *out = pp_new_list(pp);
  bool joins = false; // The last token of `out` is the left side of a ##.
  for (size_t k = 0; k < m->length; k++) {
    const body_token *item = &m->body[k];
    bool follows_paste = k > 0 && item[-1].pastes;
    token own = item->token;
    own.where = (location){use->where.at, &item->origin};
    pp_count_work(pp, own.where);
    token_list tokens = replacement(pp, item, item->pastes || follows_paste, arguments, &own);

    // GNU C's `, ## __VA_ARGS__` drops the comma if there are no such arguments.
    if (follows_paste && item[-1].token.kind == ',' && m->is_variadic &&
        item->parameter == (int)m->parameters.count - 1) {
      out->count -= tokens.count == 0;
      joins = false;
    }
    for (size_t n = 0; n < tokens.count; n++) {
      token t = tokens.items[n];
      if (n == 0) t.follows_space = out->count ? own.follows_space : use->follows_space;
      if (n == 0 && joins)
        paste(pp, &out->items[out->count - 1], &t);
      else if (n == 0)
        LIST_PUSH(pp->c->scratch, *out, t);
      else
        copy_token(pp, out, t);
    }
    joins = item->pastes && (joins || tokens.count > 0);
  }
  return out;
}

static token expand_dynamic(preprocessor *pp, macro_kind kind, token use) {
  text out = {.pool = pp->c->scratch};
  if (kind == MACRO_FILE) {
    text_add(&out, "\"");
    add_escaped(&out, use.where.at.file->name);
    text_add(&out, "\"");
  } else {
    text_format(&out, "%" PRIu64, kind == MACRO_LINE ? use.where.at.line : pp->counter++);
  }
  count_bytes(pp, out.length, use.where);
  use.kind = kind == MACRO_FILE ? TOKEN_STRING : TOKEN_NUMBER;
  use.text = out.bytes;
  use.name = NULL;
  return use;
}

token pp_read_expanded(preprocessor *pp) {
  for (;;) {
    token use = pp_read(pp);
    macro *m = use.name && !use.never_expands ? use.name->macro : NULL;
    if (!m) return use;
    if (m->kind >= MACRO_FILE) return expand_dynamic(pp, m->kind, use);

    macro_argument *arguments = NULL;
    if (m->kind == MACRO_FUNCTION) {
      token next = pp_read(pp);
      if (next.kind != '(') {
        pp->unread = next;
        pp->has_unread = true;
        return use;
      }
      arguments = read_arguments(pp, m, &use);
    }
    token_list *tokens = substitute(pp, m, &use, arguments);
    for (size_t k = 0; arguments && k <= m->parameters.count; k++) {
      pp_free_list(pp, arguments[k].raw);
      pp_free_list(pp, arguments[k].expanded);
    }
    m->is_expanding = true;
    LIST_PUSH(pp->c->scratch, pp->contexts, (pp_context){.tokens = tokens, .macro = m});
  }
}
