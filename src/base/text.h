// Text that grows in an arena.
#ifndef WEFT_BASE_TEXT_H
#define WEFT_BASE_TEXT_H

#include "base/arena.h"

// Start one as (text){.pool = pool}.
typedef struct {
  arena *pool;
  char *bytes;
  size_t length, capacity;
} text;

void text_append(text *out, const char *bytes, size_t length);
void text_add(text *out, const char *string);
// Not for floating-point numbers in code: %f, %g and %a follow the user's locale.
void text_format(text *out, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_with(text *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// A finite value as an exact hexadecimal literal of C, such as -0x1.8p+1, in any locale.
void text_hex_float(text *out, double value);
const char *text_string(const text *in);

#endif
