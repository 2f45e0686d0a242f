#include "array.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef union {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
} element;

bool array_measure(array *values) {
  size_t count = 1;
  for (int axis = 0; axis < values->rank; axis++)
    if (__builtin_mul_overflow(count, values->shape[axis], &count)) return false;
  values->count = count;
  return !__builtin_mul_overflow(count, weft_dtype_size(values->dtype), &values->bytes);
}

static void print_float(FILE *to, double value, bool is_single) {
  char text[40] = "nan";
  for (int digits = is_single ? 6 : 15; digits <= 17 && !isnan(value); digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if (value == (is_single ? strtof(text, NULL) : strtod(text, NULL))) break;
  }
  fputs(text, to);
}

static void print_element(FILE *to, const array *values, size_t index) {
  size_t size = weft_dtype_size(values->dtype);
  element value = {0};
  memcpy(&value, (const char *)values->data + index * size, size);
  switch (values->dtype) {
  case WEFT_I8: fprintf(to, "%" PRId8, value.i8); break;
  case WEFT_I16: fprintf(to, "%" PRId16, value.i16); break;
  case WEFT_I32: fprintf(to, "%" PRId32, value.i32); break;
  case WEFT_I64: fprintf(to, "%" PRId64, value.i64); break;
  case WEFT_BOOL:
  case WEFT_U8: fprintf(to, "%" PRIu8, value.u8); break;
  case WEFT_U16: fprintf(to, "%" PRIu16, value.u16); break;
  case WEFT_U32: fprintf(to, "%" PRIu32, value.u32); break;
  case WEFT_U64: fprintf(to, "%" PRIu64, value.u64); break;
  case WEFT_F32: print_float(to, value.f32, true); break;
  case WEFT_F64: print_float(to, value.f64, false); break;
  }
}

// Where the element is stored that comes nth in row-major order.
static size_t stored_index(const array *values, size_t nth) {
  if (!values->is_column_major) return nth;
  size_t index = 0;
  for (int axis = values->rank - 1; axis >= 0; axis--) {
    size_t extent = (size_t)values->shape[axis];
    index = index * extent + nth % extent;
    nth /= extent;
  }
  return index;
}

void array_print(FILE *to, const char *name, const array *values) {
  fprintf(to, "# %s %s[", name, weft_dtype_name(values->dtype));
  for (int axis = 0; axis < values->rank; axis++)
    fprintf(to, "%s%" PRId64, axis ? "," : "", values->shape[axis]);
  fputs("]\n", to);

  size_t row = values->rank < 2 ? 1 : (size_t)values->shape[values->rank - 1];
  for (size_t nth = 0; nth < values->count; nth++) {
    print_element(to, values, stored_index(values, nth));
    fputc((nth + 1) % row ? ' ' : '\n', to);
  }
}

static bool spells(const char *text, size_t length, const char *word) {
  return strlen(word) == length && strncmp(text, word, length) == 0;
}

bool dtype_parse(const char *text, size_t length, weft_dtype *out) {
  for (weft_dtype dtype = WEFT_BOOL; weft_dtype_name(dtype); dtype++) {
    const char *name = weft_dtype_name(dtype);
    bool is_alias =
        name[0] == 'u' && length > 2 && !strncmp(text, "ui", 2) && spells(text + 2, length - 2, name + 1);
    if (is_alias || spells(text, length, name)) {
      *out = dtype;
      return true;
    }
  }
  return false;
}

bool extent_parse(const char **at, int64_t *out) {
  if (!isdigit((unsigned char)**at)) return false;
  char *end = NULL;
  errno = 0;
  *out = strtoll(*at, &end, 10);
  *at = end;
  return errno == 0;
}

int extents_parse(const char **at, int limit, int64_t *out) {
  for (int count = 0; count < limit && extent_parse(at, &out[count]); count++) {
    if (**at != 'x' && **at != ',') return count + 1;
    *at += 1 + strspn(*at + 1, " ");
  }
  return 0;
}

static const char not_a_number[] = "is not a number", out_of_range[] = "is out of range";

static const char *parse_float(const char *text, const char *end, bool is_single, element *out) {
  char *stop = NULL;
  errno = 0;
  if (is_single)
    out->f32 = strtof(text, &stop);
  else
    out->f64 = strtod(text, &stop);
  if (stop != end) return not_a_number;
  return errno == ERANGE && isinf(is_single ? out->f32 : out->f64) ? out_of_range : NULL;
}

// Decimal and hexadecimal digits are exact at any size; forms like 1e6 as far as a double is.
static const char *parse_magnitude(const char *text, const char *end, uint64_t *out) {
  if (!isdigit((unsigned char)*text) && *text != '.') return not_a_number;
  char *stop = NULL;
  errno = 0;
  *out = strtoull(text, &stop, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
  if (stop == end) return errno ? out_of_range : NULL;

  double value = strtod(text, &stop);
  if (stop != end) return not_a_number;
  if (value != floor(value)) return "is not a whole number";
  if (value >= 0x1p64) return out_of_range;
  if (value >= 0x1p53) return "must be written out in digits";
  *out = (uint64_t)value;
  return NULL;
}

static const char *parse_integer(const char *text, const char *end, weft_dtype dtype, element *out) {
  bool is_negative = *text == '-', is_signed = weft_dtype_name(dtype)[0] == 'i';
  uint64_t magnitude = 0;
  const char *fault = parse_magnitude(text + (is_negative || *text == '+'), end, &magnitude);
  if (fault) return fault;

  size_t size = weft_dtype_size(dtype);
  uint64_t highest = dtype == WEFT_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size + is_signed);
  uint64_t lowest = is_signed ? highest + 1 : 0;
  if (magnitude > (is_negative ? lowest : highest)) return out_of_range;

  uint64_t bits = is_negative ? -magnitude : magnitude;
  switch (size) {
  case 1: out->u8 = (uint8_t)bits; break;
  case 2: out->u16 = (uint16_t)bits; break;
  case 4: out->u32 = (uint32_t)bits; break;
  default: out->u64 = bits;
  }
  return NULL;
}

const char *element_parse(const char *text, size_t length, weft_dtype dtype, void *to) {
  element value = {0};
  const char *fault = NULL;
  if (length == 0)
    fault = not_a_number;
  else if (dtype == WEFT_F32 || dtype == WEFT_F64)
    fault = parse_float(text, text + length, dtype == WEFT_F32, &value);
  else if (dtype == WEFT_BOOL && (spells(text, length, "true") || spells(text, length, "false")))
    value.u8 = *text == 't';
  else
    fault = parse_integer(text, text + length, dtype, &value);

  if (!fault) memcpy(to, &value, weft_dtype_size(dtype));
  return fault;
}
