#include "support/shrink.h"

#include <string.h>

// Past so many statements, each with any block that it opens. NULL if the enclosing block ends first.
static const char *skip_statements(const char *from, int count) {
  for (int depth = 0; *from; from++) {
    depth += (*from == '{') - (*from == '}');
    if (depth < 0) return NULL;
    if (*from == '\n' && depth == 0 && --count == 0) return from + 1;
  }
  return NULL;
}

// The source with `length` bytes of `with` in place of those from `at` to `end`, if that still fails.
static const char *try_replacing(const shrinker *s, const char *source, size_t at, const char *end,
                                 const char *with, size_t length) {
  const char *shorter = arena_format(s->pool, "%.*s%.*s%s", (int)at, source, (int)length, with, end);
  return s->still_fails(shorter, s->context) ? shorter : source;
}

// Tries to remove each run of `count` statements, from the last up, since uses follow declarations.
static const char *remove_runs(const shrinker *s, const char *source, int count) {
  for (size_t at = strlen(source) - 1; at >= s->kept; at--) {
    const char *end = source[at - 1] == '\n' ? skip_statements(source + at, count) : NULL;
    if (end) source = try_replacing(s, source, at, end, "", 0);
  }
  return source;
}

static const char *closing(const char *from, char open, char close) {
  for (int depth = 0; *from; from++) {
    depth += (*from == open) - (*from == close);
    if (depth == 0) return from;
  }
  return NULL;
}

// Tries the first block of each statement in its place.
static const char *unwrap_blocks(const shrinker *s, const char *source) {
  for (size_t at = s->kept; source[at]; at++) {
    const char *end = source[at - 1] == '\n' ? skip_statements(source + at, 1) : NULL;
    const char *body = end ? strchr(source + at, '\n') + 1 : NULL;
    if (body == end) continue;
    const char *last = closing(body - 2, '{', '}');
    while (last > body && last[-1] == ' ') last--;
    if (last >= body) source = try_replacing(s, source, at, end, body, (size_t)(last - body));
  }
  return source;
}

static const char *simplify_brackets(const shrinker *s, const char *source, const char *with) {
  for (size_t at = s->kept; source[at]; at++) {
    const char *end = NULL;
    if (source[at] == '(' || source[at] == '[')
      end = closing(source + at, source[at], source[at] == '(' ? ')' : ']');
    if (end && (size_t)(end - source) > at + 1 + strlen(with))
      source = try_replacing(s, source, at + 1, end, with, strlen(with));
  }
  return source;
}

const char *shrink_source(const shrinker *s, const char *source) {
  source = remove_runs(s, source, 8);
  for (const char *before = NULL; source != before;) {
    before = source;
    source = unwrap_blocks(s, remove_runs(s, source, 1));
    if (source != before || !s->stand_ins) continue;
    for (const char *const *with = s->stand_ins; *with; with++) source = simplify_brackets(s, source, *with);
  }
  return source;
}
