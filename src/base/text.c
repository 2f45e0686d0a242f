#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static char *reserve(text *out, size_t extra) {
  if (out->capacity - out->length <= extra) {
    size_t capacity = 2 * out->length + extra + 16;
    char *moved = arena_alloc(out->pool, capacity, 1);
    if (out->length) memcpy(moved, out->bytes, out->length);
    out->bytes = moved;
    out->capacity = capacity;
  }
  return out->bytes + out->length;
}

void text_append(text *out, const char *bytes, size_t length) {
  char *end = reserve(out, length);
  if (length) memcpy(end, bytes, length);
  end[length] = '\0';
  out->length += length;
}

void text_add(text *out, const char *string) { text_append(out, string, strlen(string)); }

void text_format_with(text *out, const char *format, va_list arguments) {
  char short_text[256];
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(short_text, sizeof short_text, format, again);
  va_end(again);
  if (length < 0) arena_abandon(out->pool, fail_out_of_memory());

  if ((size_t)length < sizeof short_text) {
    text_append(out, short_text, (size_t)length);
  } else {
    (void)vsnprintf(reserve(out, (size_t)length), (size_t)length + 1, format, arguments);
    out->length += (size_t)length;
  }
}

void text_format(text *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_format_with(out, format, arguments);
  va_end(arguments);
}

char *arena_format(arena *pool, const char *format, ...) {
  text out = {.pool = pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_with(&out, format, arguments);
  va_end(arguments);
  return out.bytes;
}

void text_hex_float(text *out, double value) {
  if (signbit(value)) text_add(out, "-");
  if (value == 0) {
    text_add(out, "0x0p+0");
    return;
  }
  int exponent = 0, digits = 13;
  uint64_t fraction = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53) - (UINT64_C(1) << 52);
  for (; digits > 1 && fraction % 16 == 0; digits--) fraction /= 16;
  text_format(out, "0x1.%0*" PRIx64 "p%+d", digits, fraction, exponent - 1);
}

const char *text_string(const text *in) { return in->bytes ? in->bytes : ""; }
