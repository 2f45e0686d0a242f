// The values of numbers, characters and strings.
#include "front/token.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void malformed(compiler *c, const token *t) {
  error_at(c, t->where, "`%.80s` is not a valid number", t->text);
}

static bool is_digit_of(int base, char character) {
  int value = hex_digit_value(character);
  return value >= 0 && value < base;
}

// C99 6.4.4.1, where long long is long.
static literal integer_value(compiler *c, const token *t, const char *digits, int base) {
  literal result = {0};
  if (!is_digit_of(base, *digits)) malformed(c, t);
  for (; is_digit_of(base, *digits); digits++)
    if (__builtin_mul_overflow(result.bits, (uint64_t)base, &result.bits) ||
        __builtin_add_overflow(result.bits, (uint64_t)hex_digit_value(*digits), &result.bits))
      error_at(c, t->where, "`%.80s` does not fit in 64 bits", t->text);

  for (; *digits; digits++) {
    if ((*digits == 'u' || *digits == 'U') && !result.is_unsigned) {
      result.is_unsigned = true;
    } else if ((*digits == 'l' || *digits == 'L') && !result.is_wide) {
      result.is_wide = true;
      digits += digits[1] == digits[0];
    } else {
      malformed(c, t);
    }
  }
  bool may_be_unsigned = result.is_unsigned || base != 10;
  result.is_wide |= result.bits > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
  result.is_unsigned |= result.bits > (result.is_wide ? INT64_MAX : INT32_MAX);
  return result;
}

static const char *read_exponent(compiler *c, const token *t, const char *next, long *exponent) {
  long sign = *next == '-' ? -1 : 1, size = 0;
  next += *next == '-' || *next == '+';
  if (!is_digit_of(10, *next)) malformed(c, t);
  for (; is_digit_of(10, *next); next++)
    if (size < 5L * MAX_SOURCE_BYTES) size = 10 * size + (*next - '0');
  *exponent += sign * size;
  return next;
}

// strtod() rounds correctly but expects the locale's decimal point, so it is given a number without one.
static literal float_value(compiler *c, const token *t, const char *next, int base) {
  text plain = {.pool = c->scratch};
  text_add(&plain, base == 16 ? "0x" : "");
  long exponent = 0;
  bool has_point = false, has_digits = false;
  for (; is_digit_of(base, *next) || (*next == '.' && !has_point); next++) {
    if (*next == '.') {
      has_point = true;
      continue;
    }
    text_append(&plain, next, 1);
    has_digits = true;
    if (has_point) exponent -= base == 16 ? 4 : 1;
  }
  char marker = base == 16 ? 'p' : 'e';
  bool has_exponent = (*next | 0x20) == marker;
  if (!has_digits || (base == 16 && !has_exponent)) malformed(c, t);
  if (has_exponent) next = read_exponent(c, t, next + 1, &exponent);
  text_format(&plain, "%c%ld", marker, exponent);

  if (*next && (next[1] || !strchr("fFlLhH", *next))) malformed(c, t);
  if (*next == 'h' || *next == 'H') error_at(c, t->where, "weft does not support `half` arithmetic");
  bool is_double =
      *next ? *next == 'l' || *next == 'L' : !c->options.float_literals || t->where.at.file->is_library;
  literal result = {.is_float = true, .is_wide = is_double};
  double value = is_double ? strtod(plain.bytes, NULL) : strtof(plain.bytes, NULL);
  if (isinf(value))
    warning_at(c, t->where, "`%.80s` is too large for a %s", t->text, is_double ? "double" : "float");
  if (is_double) {
    memcpy(&result.bits, &value, sizeof value);
  } else {
    uint32_t bits = 0;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    result.bits = bits;
  }
  return result;
}

// Appends what the escape sequence after a backslash stands for, and returns what follows it.
static const char *read_escape(compiler *c, const token *t, const char *next, text *out) {
  static const char letters[] = "abfnrtve\\'\"?", meanings[] = "\a\b\f\n\r\t\v\033\\'\"?";
  const char *letter = strchr(letters, *next);
  if (letter) {
    text_append(out, &meanings[letter - letters], 1);
    return next + 1;
  }
  bool is_octal = is_digit_of(8, *next), is_universal = *next == 'u' || *next == 'U';
  if (!is_octal && !is_universal && *next != 'x') {
    warning_at(c, t->where, "this has an unknown escape sequence, whose backslash is ignored");
    return next;
  }
  int base = is_octal ? 8 : 16, most = is_octal ? 3 : 8, count = 0;
  if (*next == 'u') most = 4;
  uint32_t code = 0;
  for (next += !is_octal; count < most && is_digit_of(base, *next); count++)
    code = code * (uint32_t)base + (uint32_t)hex_digit_value(*next++);
  if (is_universal ? count < most || code > 0x10ffff : count == 0 || code > 0xff)
    error_at(c, t->where, "this has an escape sequence that is incomplete or out of range");
  if (is_universal)
    append_utf8(out, code);
  else
    text_append(out, &(char){(char)code}, 1);
  return next;
}

void literal_string(compiler *c, const token *t, text *out) {
  const char *next = t->text + 1, *end = t->text + strlen(t->text) - 1;
  while (next < end) {
    if (*next == '\\')
      next = read_escape(c, t, next + 1, out);
    else
      text_append(out, next++, 1);
  }
}

static literal character_value(compiler *c, const token *t) {
  text bytes = {.pool = c->scratch};
  literal_string(c, t, &bytes);
  if (bytes.length == 0 || bytes.length > 4)
    error_at(c, t->where, "single quotes hold one character; a string takes double quotes");
  uint32_t value = 0;
  for (size_t k = 0; k < bytes.length; k++) value = value << 8 | (unsigned char)bytes.bytes[k];
  if (bytes.length > 1) warning_at(c, t->where, "this character constant has more than one byte");
  return (literal){.bits = (uint64_t)(bytes.length == 1 ? (int64_t)(int8_t)value : (int64_t)(int32_t)value)};
}

literal literal_value(compiler *c, const token *t) {
  if (t->kind == TOKEN_CHARACTER) return character_value(c, t);
  const char *digits = t->text;
  int prefix = digits[0] == '0' ? digits[1] | 0x20 : 0;
  if (prefix == 'x')
    return strpbrk(digits, ".pP") ? float_value(c, t, digits + 2, 16) : integer_value(c, t, digits + 2, 16);
  if (prefix == 'b') return integer_value(c, t, digits + 2, 2);
  if (strpbrk(digits, ".eE")) return float_value(c, t, digits, 10);
  return integer_value(c, t, digits, digits[0] == '0' ? 8 : 10);
}
