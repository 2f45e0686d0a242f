#include "argument.h"

#include "npy.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

static bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), suffix_length = strlen(suffix);
  return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool expected(const weft_parameter_info *parameter, const char *text, const char *form) {
  return complain("`%s` (%s) takes %s, not '%s'", parameter->name, parameter->type, form, text);
}

// Reads the number that ends at a comma or at `end`, and moves past it and the comma.
static bool take_element(const char *name, const char **at, const char *end, weft_dtype dtype, void *to) {
  const char *first = *at + strspn(*at, " ");
  const char *comma = memchr(first, ',', (size_t)(end - first));
  const char *last = comma ? comma : end;
  *at = comma ? comma + 1 : end;
  while (last > first && last[-1] == ' ') last--;

  const char *fault = element_parse(first, (size_t)(last - first), dtype, to);
  return !fault || complain("`%s` takes %s, and '%.*s' %s", name, weft_dtype_name(dtype), (int)(last - first),
                            first, fault);
}

static size_t count_items(const char *first, const char *end) {
  size_t count = first < end;
  for (const char *at = first; at < end; at++) count += *at == ',';
  return count;
}

// [ "[" ] number { "," number } [ "]" ]
static bool parse_list(const weft_parameter_info *parameter, const char *text, array *out) {
  bool has_brackets = text[0] == '[' && ends_with(text, "]");
  const char *at = text + has_brackets, *end = text + strlen(text) - has_brackets;
  size_t size = weft_dtype_size(parameter->dtype), count = count_items(at, end);
  *out = (array){.dtype = parameter->dtype, .rank = 1, .shape = {(int64_t)count}};
  out->data = allocate(count, size);

  bool ok = out->data && array_measure(out);
  for (size_t index = 0; ok && index < count; index++)
    ok = take_element(parameter->name, &at, end, out->dtype, (char *)out->data + index * size);
  return ok;
}

// "[" extents "]", which ends the text
static bool parse_shape(const char *at, array *out) {
  if (*at++ != '[') return false;
  out->rank = extents_parse(&at, ARRAY_MAX_RANK, out->shape);
  return out->rank > 0 && strcmp(at, "]") == 0;
}

// dtype shape
static bool parse_zeros(const char *text, array *out) {
  size_t length = strcspn(text, "[");
  return dtype_parse(text, length, &out->dtype) && parse_shape(text + length, out);
}

static size_t round_up(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// "{" dtype ":" number { "," dtype ":" number } "}", laid out as C lays out a struct
static bool parse_fields(const weft_parameter_info *parameter, const char *text, array *out) {
  const char *at = text + 1, *end = text + strlen(text) - 1;
  size_t count = count_items(at, end), offset = 0, alignment = 1;
  *out = (array){.dtype = WEFT_U8, .data = allocate(count, sizeof(uint64_t))};
  if (!out->data) return false;

  for (size_t field = 0; field < count; field++) {
    at += strspn(at, " ");
    size_t length = strcspn(at, ":");
    weft_dtype dtype = WEFT_U8;
    if (!dtype_parse(at, length, &dtype))
      return expected(parameter, text, "a dtype before each field, as in {i32:3,f64:0.5}");
    at += length + 1;

    size_t size = weft_dtype_size(dtype);
    offset = round_up(offset, size);
    if (!take_element(parameter->name, &at, end, dtype, (char *)out->data + offset)) return false;
    offset += size;
    if (size > alignment) alignment = size;
  }
  out->count = out->bytes = round_up(offset, alignment);
  return true;
}

static bool parse_struct(const weft_parameter_info *parameter, const char *text, array *out) {
  bool has_braces = text[0] == '{' && ends_with(text, "}");
  if (!has_braces && !ends_with(text, ".npy"))
    return expected(parameter, text, "its fields, as in {i32:3,f64:0.5}, or a .npy file of its bytes");
  if (!(has_braces ? parse_fields(parameter, text, out) : npy_read(text, out))) return false;
  return out->bytes == parameter->element_size ||
         complain("`%s` (%s) has %zu bytes, but '%s' gives %zu", parameter->name, parameter->type,
                  parameter->element_size, text, out->bytes);
}

static bool parse_lanes(const weft_parameter_info *parameter, const char *text, array *out) {
  if (!(ends_with(text, ".npy") ? npy_read(text, out) : parse_list(parameter, text, out))) return false;
  if (out->dtype != parameter->dtype)
    return complain("`%s` takes %s, but %s holds %s", parameter->name, weft_dtype_name(parameter->dtype),
                    text, weft_dtype_name(out->dtype));
  if (out->count == parameter->lanes) return true;
  if (parameter->lanes == 1) return expected(parameter, text, "one number, such as 3 or 0.5");
  return complain("`%s` (%s) takes %u numbers, but '%s' gives %zu", parameter->name, parameter->type,
                  parameter->lanes, text, out->count);
}

static bool parse_by_value(const weft_parameter_info *parameter, const char *text, argument *out) {
  array values = {0};
  bool ok =
      parameter->is_opaque ? parse_struct(parameter, text, &values) : parse_lanes(parameter, text, &values);
  if (ok) out->bytes = allocate(1, parameter->element_size); // More than was given, for a vector of three.
  if (out->bytes) {
    memcpy(out->bytes, values.data, values.bytes);
    out->arg = weft_arg_bytes(out->bytes, parameter->element_size);
  }
  free(values.data);
  return out->bytes != NULL;
}

// "local" shape, in the pointer's own elements; or dtype shape
static bool parse_local(const weft_parameter_info *parameter, const char *text, argument *out) {
  static const char keyword[] = "local";
  array room = {.dtype = WEFT_U8};
  bool in_elements = strncmp(text, keyword, strlen(keyword)) == 0;
  bool ok = in_elements
                ? parse_shape(text + strlen(keyword), &room)
                : parse_zeros(text, &room) && (room.dtype == parameter->dtype || parameter->is_opaque);
  size_t bytes = 0;
  if (!ok || !array_measure(&room) ||
      __builtin_mul_overflow(room.bytes, in_elements ? parameter->element_size : 1, &bytes))
    return expected(parameter, text, "a number of elements, as in local[256]");
  out->arg = weft_arg_local(bytes);
  return true;
}

static bool parse_buffer(const weft_parameter_info *parameter, const char *text, weft_device *device,
                         argument *out) {
  array values = {0};
  bool ok = false, is_number = text[strspn(text, "0123456789+-.,e")] == '\0';
  if (!ends_with(text, "]") && !is_number)
    ok = npy_read(text, &values);
  else if (text[0] == '[')
    ok = parse_list(parameter, text, &values);
  else
    ok = parse_zeros(text, &values) ||
         expected(parameter, text, "a .npy file, zeros such as f64[1024], or numbers such as [1,2,3]");

  weft_buffer *buffer = NULL;
  unsigned flags = values.is_column_major ? WEFT_COLUMN_MAJOR : 0;
  if (ok &&
      weft_buffer_create_with(device, values.dtype, values.rank, values.shape, values.data, flags, &buffer))
    ok = complain("%s=%s: %s", parameter->name, text, weft_last_error());
  if (ok) out->arg = weft_arg_buffer(buffer);
  free(values.data);
  return ok;
}

bool argument_parse(const weft_parameter_info *parameter, const char *text, weft_device *device,
                    argument *out) {
  switch (parameter->kind) {
  case WEFT_PARAMETER_BUFFER: return parse_buffer(parameter, text, device, out);
  case WEFT_PARAMETER_LOCAL: return parse_local(parameter, text, out);
  default: return parse_by_value(parameter, text, out);
  }
}

void argument_free(argument *value) {
  if (value->arg.kind == WEFT_ARG_BUFFER) weft_buffer_release(value->arg.as.buffer);
  free(value->bytes);
}
