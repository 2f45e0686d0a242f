#include "library/words.h"

#include <string.h>

enum { MAX_WORDS = 2000000 };

static bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_word_character(char character) {
  return character == '_' || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z') || is_digit(character) || (unsigned char)character >= 0x80;
}

// With continued lines joined, and "\n" after every other.
static const char *spliced(arena *pool, const char *bytes) {
  text out = {.pool = pool};
  EACH_LINE(row, bytes) {
    const char *end = row.end;
    while (end > row.start && (end[-1] == ' ' || end[-1] == '\t')) end--;
    bool continues = end > row.start && end[-1] == '\\';
    text_append(&out, row.start, (size_t)(end - row.start) - continues);
    if (!continues) text_add(&out, "\n");
  }
  text_add(&out, "\n");
  return text_string(&out);
}

static const char *skip_space(const char *at) {
  for (;;) {
    at += strspn(at, " \t\f\v");
    if (at[0] == '/' && at[1] == '/') return at + strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*') return at;
    const char *end = strstr(at + 2, "*/");
    at = end ? end + 2 : at + strlen(at);
  }
}

static const char *read_word(arena *pool, const char *at, word *out) {
  const char *end = at + 1;
  out->kind = (unsigned char)*at;
  if (is_word_character(*at)) {
    out->kind = is_digit(*at) ? WORD_NUMBER : WORD_NAME;
    while (is_word_character(*end) || (out->kind == WORD_NUMBER && *end == '.')) end++;
    out->text = arena_string(pool, at, (size_t)(end - at));
  } else if (*at == '"' || *at == '\'') {
    while (*end != *at && *end != '\n') end += *end == '\\' && end[1] != '\n' ? 2 : 1;
    out->kind = WORD_STRING;
    out->text = arena_string(pool, at + 1, (size_t)(end - at - 1));
    end += *end == *at;
  } else if (at[0] == '-' && at[1] == '>') {
    out->kind = WORD_ARROW;
    end++;
  }
  return end;
}

const word *words_of(arena *pool, const char *bytes) {
  word_list words = {0};
  bool starts_line = true, in_directive = false;
  for (const char *at = spliced(pool, bytes); *at;) {
    const char *start = skip_space(at);
    word next = {WORD_LINE_END, start > at, ""};
    if (!*start || *start == '\n') {
      if (in_directive) LIST_PUSH(pool, words, next);
      in_directive = false;
      starts_line = true;
      at = start + (*start == '\n');
      continue;
    }
    if (words.count >= MAX_WORDS)
      arena_fail(pool, WEFT_ERROR_UNSUPPORTED,
                 "with a library, each file may have %d tokens, and one has more; it starts `%.40s`",
                 MAX_WORDS, bytes);
    at = read_word(pool, start, &next);
    if (starts_line && next.kind == '#') {
      next.kind = WORD_DIRECTIVE;
      in_directive = true;
    }
    starts_line = false;
    LIST_PUSH(pool, words, next);
  }
  LIST_PUSH(pool, words, (word){WORD_END, false, ""});
  return words.items;
}

uint64_t words_hash(const word *start, const word *end) {
  const uint64_t prime = UINT64_C(1099511628211); // FNV-1a's.
  uint64_t hash = UINT64_C(14695981039346656037);
  for (const word *at = start; at < end; at++) {
    hash = (hash ^ (uint64_t)at->kind) * prime;
    for (const char *byte = at->text; *byte; byte++) hash = (hash ^ (unsigned char)*byte) * prime;
  }
  return hash;
}
