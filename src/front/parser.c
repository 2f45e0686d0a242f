// The parser's tokens and scopes.
#include "front/parser.h"

#include <string.h>

static const struct {
  int kind;
  const char *spellings;
} keywords[] = {
    {KEYWORD_VOID, "void"},
    {KEYWORD_BOOL, "_Bool"},
    {KEYWORD_CHAR, "char"},
    {KEYWORD_SHORT, "short"},
    {KEYWORD_INT, "int"},
    {KEYWORD_LONG, "long"},
    {KEYWORD_FLOAT, "float"},
    {KEYWORD_DOUBLE, "double"},
    {KEYWORD_COMPLEX, "_Complex"},
    {KEYWORD_SIGNED, "signed __signed__"},
    {KEYWORD_UNSIGNED, "unsigned"},
    {KEYWORD_STRUCT, "struct"},
    {KEYWORD_UNION, "union"},
    {KEYWORD_ENUM, "enum"},
    {KEYWORD_TYPEOF, "__typeof__ __typeof"},
    {KEYWORD_IMAGE, "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t "
                    "image2d_array_depth_t image3d_t sampler_t"},
    {KEYWORD_CONST, "const __const __const__"},
    {KEYWORD_VOLATILE, "volatile __volatile__"},
    {KEYWORD_PRIVATE, "private __private"},
    {KEYWORD_GLOBAL, "global __global"},
    {KEYWORD_LOCAL, "local __local"},
    {KEYWORD_CONSTANT, "constant __constant"},
    {KEYWORD_IGNORED, "restrict __restrict __restrict__ inline __inline __inline__ auto register _Noreturn "
                      "__generic read_only __read_only write_only __write_only read_write __read_write"},
    {KEYWORD_ATTRIBUTE, "__attribute__ __attribute"},
    {KEYWORD_TYPEDEF, "typedef"},
    {KEYWORD_EXTERN, "extern"},
    {KEYWORD_STATIC, "static"},
    {KEYWORD_KERNEL, "kernel __kernel"},
    {KEYWORD_STATIC_ASSERT, "_Static_assert"},
    {KEYWORD_IF, "if"},
    {KEYWORD_ELSE, "else"},
    {KEYWORD_SWITCH, "switch"},
    {KEYWORD_CASE, "case"},
    {KEYWORD_DEFAULT, "default"},
    {KEYWORD_WHILE, "while"},
    {KEYWORD_DO, "do"},
    {KEYWORD_FOR, "for"},
    {KEYWORD_GOTO, "goto"},
    {KEYWORD_CONTINUE, "continue"},
    {KEYWORD_BREAK, "break"},
    {KEYWORD_RETURN, "return"},
    {KEYWORD_SIZEOF, "sizeof"},
    {KEYWORD_ALIGNOF, "_Alignof __alignof __alignof__"},
    {KEYWORD_VEC_STEP, "vec_step"},
    {KEYWORD_ASM, "__asm __asm__"},
};

static void declare_keywords(name_table *names) {
  for (size_t k = 0; k < COUNT_OF(keywords); k++) {
    for (const char *word = keywords[k].spellings; *word;) {
      size_t length = strcspn(word, " ");
      name_intern(names, word, length)->keyword = keywords[k].kind;
      word += length + (word[length] == ' ');
    }
  }
}

const token *parser_peek(parser *p) {
  if (p->has_ahead) return &p->ahead;
  token t = pp_next(p->pp);
  if (++p->token_count > MAX_TOKENS) limit_at(p->c, t.where, MAX_TOKENS, "tokens");
  if (t.name && t.name->keyword) t.kind = t.name->keyword;
  p->ahead = t;
  p->has_ahead = true;
  p->pragmas_ahead = p->pp->pragmas;
  p->pp->pragmas = (pp_pragmas){0};
  return &p->ahead;
}

static _Noreturn void refuse_stray(parser *p) {
  const char *spelling = p->token.text;
  if (*spelling == '"' || *spelling == '\'')
    error_at(p->c, p->token.where, "this quote is not closed on its line");
  if (!spelling[1] && (*spelling < ' ' || *spelling > '~'))
    error_at(p->c, p->token.where, "the byte 0x%02x cannot be used here; source text is UTF-8",
             (unsigned char)*spelling);
  error_at(p->c, p->token.where, "the character `%s` cannot be used here", spelling);
}

token parser_take(parser *p) {
  token taken = p->token;
  p->previous = taken;
  p->token = *parser_peek(p);
  p->has_ahead = false;
  p->unroll = p->pragmas_ahead.unroll;
  if (p->pragmas_ahead.contract) p->mode.may_fuse = p->pragmas_ahead.contract == PRAGMA_ON;
  if (p->pragmas_ahead.checks) p->mode.is_unchecked = p->pragmas_ahead.checks == PRAGMA_OFF;
  if (p->token.kind == TOKEN_STRAY) refuse_stray(p);
  return taken;
}

bool parser_accept(parser *p, int kind) {
  if (p->token.kind != kind) return false;
  parser_take(p);
  return true;
}

void parser_expected(parser *p, const char *what) {
  if (p->token.kind == TOKEN_END)
    error_at(p->c, p->previous.where, "expected %s after this, but the source ends", what);
  // A keyword that was meant as a name may have been taken as a qualifier.
  const token *word =
      p->previous.kind >= KEYWORD_PRIVATE && p->previous.kind <= KEYWORD_KERNEL ? &p->previous : &p->token;
  if (word->name && word->name->keyword && strcmp(what, "a name") == 0)
    error_at(p->c, word->where, "expected a name, but `%s` is a keyword", word->text);
  error_at(p->c, p->token.where, "expected %s before `%.80s`", what, p->token.text);
}

token parser_expect(parser *p, int kind) {
  if (p->token.kind == kind) return parser_take(p);
  if (kind == ';' && p->token.where.at.line != p->previous.where.at.line)
    error_at(p->c, p->previous.where, "expected `;` after this");
  parser_expected(p,
                  kind == TOKEN_NAME ? "a name" : arena_format(p->c->scratch, "`%s`", token_spelling(kind)));
}

void parser_descend(parser *p) {
  if (++p->nesting > MAX_NESTING) limit_at(p->c, p->token.where, MAX_NESTING, "levels of nesting");
}

void scope_enter(parser *p) { p->scope++; }

void scope_leave(parser *p) {
  for (; p->last_binding && p->last_binding->scope == p->scope; p->last_binding = p->last_binding->previous)
    *p->last_binding->slot = p->last_binding->hidden;
  p->scope--;
}

void scope_bind(parser *p, binding **slot, symbol *meaning) {
  binding *b = ARENA_NEW(p->c->scratch, binding);
  *b = (binding){meaning, p->scope, slot, *slot, p->last_binding};
  *slot = p->last_binding = b;
}

symbol *scope_own(const parser *p, const binding *b) { return b && b->scope == p->scope ? b->symbol : NULL; }

void scope_declare(parser *p, symbol *declared) {
  const symbol *old = scope_own(p, declared->name->ordinary);
  if (old)
    error_at(p->c, declared->where, "`%s` is already declared, at %s:%u", declared->name->text,
             old->where.at.file->name, old->where.at.line);
  scope_bind(p, &declared->name->ordinary, declared);
}

symbol *symbol_new(parser *p, symbol_kind kind, name *called, const type *t, location where) {
  symbol *s = ARENA_NEW(p->c->scratch, symbol);
  *s = (symbol){.kind = kind, .name = called, .type = t, .where = where, .parameter = -1};
  return s;
}

// OpenCL's own names for types are not keywords here, because ported C declares some of them itself.
const type *parser_named_type(const token *t) {
  static const struct {
    const char *spelling;
    type_kind kind;
  } aliases[] = {{"size_t", TYPE_ULONG},    {"ptrdiff_t", TYPE_LONG}, {"intptr_t", TYPE_LONG},
                 {"uintptr_t", TYPE_ULONG}, {"event_t", TYPE_INT},    {"cl_mem_fence_flags", TYPE_UINT}};
  if (t->kind != TOKEN_NAME) return NULL;
  const binding *b = t->name->ordinary;
  if (b) return b->symbol->kind == SYMBOL_TYPE ? b->symbol->type : NULL;
  for (size_t k = 0; k < COUNT_OF(aliases); k++)
    if (strcmp(t->text, aliases[k].spelling) == 0) return type_scalar(aliases[k].kind);
  const char *rest = t->text;
  const type *builtin_type = type_from_name(&rest);
  return *rest ? NULL : builtin_type;
}

translation_unit *parse_unit(compiler *c, const source_file *file, const char *path,
                             const char *definitions) {
  parser p = {.c = c, .pp = pp_start(c, file, path, definitions), .mode = {.may_fuse = true}};
  p.unit = ARENA_NEW(c->scratch, translation_unit);
  p.unit->names = &p.pp->names;
  declare_keywords(p.unit->names);
  parser_take(&p);
  while (p.token.kind != TOKEN_END)
    if (!parser_accept(&p, ';')) parse_declaration(&p, NULL);
  return p.unit;
}

symbol *unit_function(const translation_unit *unit, const char *spelling) {
  symbol *found = name_intern(unit->names, spelling, strlen(spelling))->linked;
  return found && found->body ? found : NULL;
}
