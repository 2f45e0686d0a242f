// Places in a user's source, and messages that point at them.
#ifndef WEFT_BASE_SOURCE_H
#define WEFT_BASE_SOURCE_H

#include "base/text.h"

typedef struct {
  const char *name;
  const char *bytes; // Ends with a zero.
  size_t length;
  bool is_library; // Part of weft's own stdlib: a message should cite the user's call instead.
} source_file;

// `line` is the one to report, which #line may have moved; `offset` finds the text to show.
typedef struct {
  const source_file *file; // NULL: nowhere.
  uint32_t offset, line;
} source_position;

// Appends "file:line:column: message", the source line, and a caret under the column. No final newline.
void source_describe(text *out, source_position at, const char *message);

// Abandons the arena's work with such a message.
_Noreturn void source_fail(arena *pool, weft_status status, source_position at, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif
