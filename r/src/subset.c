// Reading and writing chosen elements of a buffer. Only the span from the first to the last of them moves.
#include "glue.h"

#include <string.h>

typedef struct {
  weft_buffer *buffer;
  weft_dtype dtype;
  size_t size;             // Of an element.
  const double *positions; // From 1.
  size_t count, first, span;
  bool is_run; // The positions are the whole span, in order.
} selection;

static selection select_elements(SEXP x, SEXP positions) {
  const subject about_index = {.argument = "i"};
  weft_buffer *buffer = handle_get(x, HANDLE_BUFFER, (subject){.argument = "x"});
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  selection chosen = {
      .buffer = buffer, .dtype = info->dtype, .size = weft_dtype_size(info->dtype), .is_run = true};
  chosen.positions = encode(positions, WEFT_F64, about_index, NULL);
  chosen.count = (size_t)XLENGTH(positions);
  if (chosen.count == 0) return chosen;

  double lowest = chosen.positions[0], highest = lowest;
  for (size_t index = 0; index < chosen.count; index++) {
    double position = chosen.positions[index];
    if (!(position >= 1 && position <= (double)info->count)) stop_argument(about_index, "is out of bounds.");
    if (position < lowest) lowest = position;
    if (position > highest) highest = position;
    chosen.is_run = chosen.is_run && position == chosen.positions[0] + (double)index;
  }
  chosen.first = (size_t)lowest - 1;
  chosen.span = (size_t)highest - chosen.first;
  return chosen;
}

static char *read_span(const selection *chosen) {
  char *span = R_alloc(chosen->span, (int)chosen->size);
  if (chosen->span) settle(weft_buffer_read(chosen->buffer, chosen->first, chosen->span, span));
  return span;
}

static char *within_span(const selection *chosen, char *span, size_t index) {
  return span + ((size_t)chosen->positions[index] - 1 - chosen->first) * chosen->size;
}

SEXP ffi_buffer_gather(SEXP x, SEXP positions) {
  selection chosen = select_elements(x, positions);
  char *span = read_span(&chosen);
  char *picked = chosen.is_run ? span : R_alloc(chosen.count, (int)chosen.size);
  for (size_t index = 0; !chosen.is_run && index < chosen.count; index++)
    memcpy(picked + index * chosen.size, within_span(&chosen, span, index), chosen.size);

  SEXP values = PROTECT(vector_for(chosen.dtype, (R_xlen_t)chosen.count));
  decode(picked, chosen.dtype, values);
  check_readback(values, chosen.dtype, CHECK_WARN, (subject){.argument = "x[...]"});
  UNPROTECT(1);
  return values;
}

// The value is recycled.
SEXP ffi_buffer_scatter(SEXP x, SEXP positions, SEXP value) {
  const subject about_value = {.argument = "value"};
  selection chosen = select_elements(x, positions);
  const char *data = encode(value, chosen.dtype, about_value, NULL);
  size_t given = (size_t)XLENGTH(value);
  if (chosen.count == 0) return R_NilValue;
  if (given == 0) stop_argument(about_value, "has length zero.");

  if (!chosen.is_run || given < chosen.count) {
    char *span = chosen.is_run ? R_alloc(chosen.span, (int)chosen.size) : read_span(&chosen);
    for (size_t index = 0; index < chosen.count; index++)
      memcpy(within_span(&chosen, span, index), data + index % given * chosen.size, chosen.size);
    data = span;
  }
  settle(weft_buffer_write(chosen.buffer, chosen.first, chosen.span, data));
  return R_NilValue;
}
