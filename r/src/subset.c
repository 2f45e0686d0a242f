// Reading and writing chosen elements of a buffer. R code chooses them either as a run, or by their
// positions.
#include "glue.h"

#include <string.h>

static const subject about_x = {.argument = "x"}, about_index = {.argument = "i"};

// ---- Indices that choose a run, which then needs no position for each element ----

typedef struct {
  size_t first, count;
} run;

// Whether the index is left out, or is whole numbers in bounds that each follow the one before.
static bool is_run_along(SEXP index, size_t extent, run *out) {
  *out = (run){0, extent};
  if (index == R_MissingArg) return true;
  if ((TYPEOF(index) != INTSXP && TYPEOF(index) != REALSXP) || Rf_isArray(index) || XLENGTH(index) == 0)
    return false;
  double start = Rf_asReal(index);
  R_xlen_t total = XLENGTH(index);
  if (!(start >= 1 && start - 1 + (double)total <= (double)extent)) return false;
  *out = (run){(size_t)start - 1, (size_t)total};

  for (R_xlen_t done = 0; done < total; done += DOUBLES_AT_ONCE) {
    double values[DOUBLES_AT_ONCE];
    R_xlen_t count = total - done < DOUBLES_AT_ONCE ? total - done : DOUBLES_AT_ONCE;
    read_doubles(index, done, count, values);
    for (R_xlen_t at = 0; at < count; at++)
      if (values[at] != (double)((R_xlen_t)out->first + done + at + 1)) return false;
  }
  return true;
}

// If the list of indices chooses neighbours in R's order: the offset of the first, then the count along each
// index. Else NULL.
SEXP ffi_buffer_find_run(SEXP x, SEXP indices) {
  const weft_buffer_info *info = weft_buffer_describe(handle_get(x, HANDLE_BUFFER, about_x));
  int given = Rf_length(indices);
  if (given != 1 && given != info->rank) return R_NilValue;

  double *found = (double *)R_alloc((size_t)given + 1, sizeof *found);
  run all = {0, 1};
  size_t stride = 1;
  for (int axis = 0; axis < given; axis++) {
    size_t extent = given == 1 ? info->count : (size_t)info->shape[axis];
    run along;
    if (!is_run_along(VECTOR_ELT(indices, axis), extent, &along)) return R_NilValue;
    if (along.count > 1 && all.count != stride) return R_NilValue;
    all = (run){all.first + along.first * stride, all.count * along.count};
    stride *= extent;
    found[axis + 1] = (double)along.count;
  }
  found[0] = (double)all.first;
  SEXP result = Rf_allocVector(REALSXP, given + 1);
  memcpy(REAL(result), found, ((size_t)given + 1) * sizeof *found);
  return result;
}

// ---- Selections ----

typedef struct {
  weft_buffer *buffer;
  const weft_buffer_info *info;
  size_t size;     // Of an element.
  size_t count;    // Of the elements chosen.
  size_t *offsets; // Where each is stored. NULL if they are just the span, in order.
  run span;        // From the lowest stored to the highest.
  size_t pieces;   // The runs that they form.
} selection;

static void measure(selection *chosen) {
  const size_t *offsets = chosen->offsets;
  size_t lowest = offsets[0], highest = lowest;
  for (size_t index = 1; index < chosen->count; index++) {
    if (offsets[index] < lowest) lowest = offsets[index];
    if (offsets[index] > highest) highest = offsets[index];
    chosen->pieces += offsets[index] != offsets[index - 1] + 1;
  }
  chosen->span = (run){lowest, highest - lowest + 1};
  if (chosen->pieces == 1) chosen->offsets = NULL;
}

// `where` is list(first, count) for a run, or else positions from 1. Unless the order matters, all of a
// buffer is one run however it is stored.
static selection select_elements(SEXP x, SEXP where, bool order_matters) {
  weft_buffer *buffer = handle_get(x, HANDLE_BUFFER, about_x);
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  selection chosen = {.buffer = buffer, .info = info, .size = weft_dtype_size(info->dtype), .pieces = 1};
  const double *positions = NULL;
  if (TYPEOF(where) == VECSXP) {
    chosen.span = (run){(size_t)Rf_asReal(VECTOR_ELT(where, 0)), (size_t)Rf_asReal(VECTOR_ELT(where, 1))};
    chosen.count = chosen.span.count;
    if (is_stored_as_in_r(info) || (!order_matters && chosen.count == info->count)) return chosen;
  } else {
    positions = encode(where, WEFT_F64, about_index, NULL);
    chosen.count = (size_t)XLENGTH(where);
  }
  if (chosen.count == 0) return chosen;

  chosen.offsets = (size_t *)R_alloc(chosen.count, sizeof *chosen.offsets);
  for (size_t index = 0; index < chosen.count; index++) {
    double position = positions ? positions[index] : (double)(chosen.span.first + index + 1);
    if (!(position >= 1 && position <= (double)info->count)) stop_argument(about_index, "is out of bounds.");
    chosen.offsets[index] = stored_offset(info, (size_t)position - 1);
  }
  measure(&chosen);
  return chosen;
}

// Whether a transfer for each piece costs less than moving the gaps between them too.
static bool is_sparse(const selection *chosen) {
  size_t bytes_worth_a_transfer = device_is_host(chosen->info->device) ? 1 << 10 : 64 << 10;
  size_t gaps = chosen->span.count > chosen->count ? chosen->span.count - chosen->count : 0;
  return chosen->pieces < gaps * chosen->size / bytes_worth_a_transfer;
}

static run piece_at(const selection *chosen, size_t index) {
  run piece = {chosen->offsets[index], 1};
  while (index + piece.count < chosen->count &&
         chosen->offsets[index + piece.count] == piece.first + piece.count)
    piece.count++;
  return piece;
}

static char *read_span(const selection *chosen) {
  char *span = R_alloc(chosen->span.count, (int)chosen->size);
  settle(weft_buffer_read(chosen->buffer, chosen->span.first, chosen->span.count, span));
  return span;
}

static char *within_span(const selection *chosen, char *span, size_t index) {
  return span + (chosen->offsets[index] - chosen->span.first) * chosen->size;
}

// ---- Reading ----

static const char *read_scattered(const selection *chosen) {
  char *picked = R_alloc(chosen->count, (int)chosen->size);
  if (is_sparse(chosen)) {
    for (size_t index = 0; index < chosen->count;) {
      run piece = piece_at(chosen, index);
      settle(weft_buffer_read(chosen->buffer, piece.first, piece.count, picked + index * chosen->size));
      index += piece.count;
    }
    return picked;
  }
  char *span = read_span(chosen);
  for (size_t index = 0; index < chosen->count; index++)
    memcpy(picked + index * chosen->size, within_span(chosen, span, index), chosen->size);
  return picked;
}

SEXP ffi_buffer_gather(SEXP x, SEXP where) {
  selection chosen = select_elements(x, where, true);
  weft_dtype dtype = chosen.info->dtype;
  SEXP values = PROTECT(vector_for_buffer(x, (R_xlen_t)chosen.count));
  if (chosen.offsets)
    decode(read_scattered(&chosen), dtype, values);
  else
    read_run(chosen.buffer, chosen.span.first, values);
  finish_readback(policy_of(x), values, dtype, CHECK_WARN, (subject){.argument = "x[...]"});
  UNPROTECT(1);
  return values;
}

// ---- Writing ----

// A value for each element chosen.
static const char *recycle(const selection *chosen, const char *data, size_t given) {
  if (given >= chosen->count) return data;
  char *all = R_alloc(chosen->count, (int)chosen->size);
  for (size_t done = 0; done < chosen->count; done += given) {
    size_t count = chosen->count - done < given ? chosen->count - done : given;
    memcpy(all + done * chosen->size, data, count * chosen->size);
  }
  return all;
}

// What covers its span reads nothing, so that it can overwrite a buffer whose work has failed.
static bool covers_span(const selection *chosen) {
  if (chosen->count < chosen->span.count) return false;
  char *is_chosen = S_alloc((long)chosen->span.count, 1);
  for (size_t index = 0; index < chosen->count; index++)
    is_chosen[chosen->offsets[index] - chosen->span.first] = true;
  return !memchr(is_chosen, false, chosen->span.count);
}

static void write_scattered(const selection *chosen, const char *data) {
  if (is_sparse(chosen)) {
    for (size_t index = 0; index < chosen->count;) {
      run piece = piece_at(chosen, index);
      settle(weft_buffer_write(chosen->buffer, piece.first, piece.count, data + index * chosen->size));
      index += piece.count;
    }
    return;
  }
  char *span = covers_span(chosen) ? R_alloc(chosen->span.count, (int)chosen->size) : read_span(chosen);
  for (size_t index = 0; index < chosen->count; index++)
    memcpy(within_span(chosen, span, index), data + index * chosen->size, chosen->size);
  settle(weft_buffer_write(chosen->buffer, chosen->span.first, chosen->span.count, span));
}

// The value is recycled.
SEXP ffi_buffer_scatter(SEXP x, SEXP where, SEXP value) {
  const subject about_value = {.argument = "value"};
  selection chosen = select_elements(x, where, Rf_xlength(value) != 1);
  const char *data = encode_by(policy_of(x), value, chosen.info->dtype, about_value, NULL);
  size_t given = (size_t)XLENGTH(value);
  if (chosen.count == 0) return R_NilValue;
  if (given == 0) stop_argument(about_value, "has length zero.");

  if (chosen.offsets)
    write_scattered(&chosen, recycle(&chosen, data, given));
  else if (given == 1 && chosen.count > 1)
    settle(weft_enqueue_fill(NULL, chosen.buffer, chosen.span.first, chosen.count,
                             weft_arg_bytes(data, chosen.size), NULL, NULL));
  else
    settle(weft_buffer_write(chosen.buffer, chosen.span.first, chosen.count, recycle(&chosen, data, given)));
  return R_NilValue;
}
