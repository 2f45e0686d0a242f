#include "base/source.h"

#include <string.h>

// Bytes shown on each side of the caret: generated sources have very long lines.
enum { SHOWN_REACH = 120 };

static bool continues_character(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

static const char *line_start(source_position at) {
  const char *start = at.file->bytes + at.offset;
  while (start > at.file->bytes && start[-1] != '\n' && start[-1] != '\r') start--;
  return start;
}

// In characters, from 1.
static uint32_t source_column(source_position at) {
  uint32_t column = 1;
  for (const char *p = line_start(at); p < at.file->bytes + at.offset; p++)
    column += !continues_character(*p);
  return column;
}

void source_describe(text *out, source_position at, const char *message) {
  if (!at.file) {
    text_add(out, message);
    return;
  }
  const char *here = at.file->bytes + at.offset, *start = line_start(at), *end = here + strcspn(here, "\r\n");
  if (here - start > SHOWN_REACH) start = here - SHOWN_REACH;
  if (end - here > SHOWN_REACH) end = here + SHOWN_REACH;
  while (start < here && continues_character(*start)) start++;
  while (end > here && continues_character(*end)) end--;

  text_format(out, "%s:%u:%u: %s\n", at.file->name, at.line, source_column(at), message);
  text_append(out, start, (size_t)(end - start));
  text_add(out, "\n");
  for (const char *p = start; p < here; p++)
    if (!continues_character(*p)) text_add(out, *p == '\t' ? "\t" : " ");
  text_add(out, "^");
}

void source_fail(arena *pool, weft_status status, source_position at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_with(status, format, arguments);
  va_end(arguments);

  text message = {.pool = pool};
  source_describe(&message, at, weft_last_error());
  arena_fail(pool, status, "%s", text_string(&message));
}
