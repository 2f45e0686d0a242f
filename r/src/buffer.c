#include "glue.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const subject about_x = {.argument = "x"}, about_device = {.argument = "device"};

shape shape_of(SEXP x) {
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  int rank = dim == R_NilValue ? 1 : Rf_length(dim);
  int64_t *extents = (int64_t *)R_alloc((size_t)rank, sizeof *extents);
  for (int axis = 0; axis < rank; axis++)
    extents[axis] = dim == R_NilValue ? XLENGTH(x) : INTEGER_ELT(dim, axis);
  return (shape){.rank = rank, .extents = extents};
}

static SEXP new_buffer(weft_device *device, weft_dtype dtype, shape size, const void *data) {
  SEXP handle = PROTECT(handle_new(HANDLE_BUFFER));
  weft_buffer *buffer = NULL;
  weft_status status = buffer_create(device, dtype, size, data, &buffer);
  R_SetExternalPtrAddr(handle, buffer);
  settle(status);
  UNPROTECT(1);
  return handle;
}

weft_dtype dtype_get(SEXP x, subject about) {
  const char *given = TYPEOF(x) == STRSXP && XLENGTH(x) == 1 ? CHAR(STRING_ELT(x, 0)) : "";
  const char *name = strncmp(given, "ui", 2) == 0 ? format_text("u%s", given + 2) : given;
  if (strcmp(name, "pred") == 0 || strcmp(name, "i1") == 0) return WEFT_BOOL;
  for (weft_dtype dtype = WEFT_BOOL; weft_dtype_name(dtype); dtype++)
    if (strcmp(name, weft_dtype_name(dtype)) == 0) return dtype;
  stop_argument(
      about,
      "must be one of \"f64\", \"f32\", \"i8\", \"i16\", \"i32\", \"i64\", \"u8\", \"u16\", \"u32\", "
      "\"u64\" and \"bool\".%s",
      *given ? format_text(" Unsupported type: \"%s\".", given) : "");
}

static shape shape_get(SEXP x) {
  const subject about_shape = {.argument = "shape"};
  const double *given = encode(x, WEFT_F64, about_shape, NULL);
  int rank = Rf_length(x);
  double limit = rank > 1 ? INT_MAX : (double)R_XLEN_T_MAX;
  int64_t *extents = (int64_t *)R_alloc((size_t)rank, sizeof *extents);
  for (int axis = 0; axis < rank; axis++) {
    if (!(given[axis] >= 0 && given[axis] <= limit && given[axis] == trunc(given[axis])))
      stop_argument(about_shape, "must be whole numbers from 0 to %.0f.", limit);
    extents[axis] = (int64_t)given[axis];
  }
  return (shape){.rank = rank, .extents = extents};
}

static double count_of(shape size) {
  double count = 1;
  for (int axis = 0; axis < size.rank; axis++) count *= (double)size.extents[axis];
  return count;
}

double shape_bytes(shape size, weft_dtype dtype) { return count_of(size) * (double)weft_dtype_size(dtype); }

const char *shape_text(shape size) {
  const char *text = "";
  for (int axis = 0; axis < size.rank; axis++)
    text = format_text("%s%s%lld", text, axis ? ", " : "", (long long)size.extents[axis]);
  return text;
}

typedef struct {
  const policy *rules;
  SEXP x;
  weft_device *device;
  weft_dtype dtype;
  shape size;
  subject about;
} upload;

static _Noreturn void refuse_length(const upload *job, const char *wanted) {
  stop_argument(job->about, "has length %lld, but specified shape is (%s), which takes %s.",
                (long long)XLENGTH(job->x), shape_text(job->size), wanted);
}

static SEXP buffer_from_bytes(const upload *job) {
  R_xlen_t count = XLENGTH(job->x);
  double wanted = shape_bytes(job->size, job->dtype);
  if ((double)count != wanted) refuse_length(job, format_text("%.0f bytes", wanted));
  const uint8_t *bytes = count ? encode(job->x, WEFT_U8, job->about, NULL) : NULL;
  for (R_xlen_t index = 0; job->dtype == WEFT_BOOL && index < count; index++)
    if (bytes[index] > 1)
      stop_argument(job->about, "has the byte %02x at element %lld, but those of %s are 00 and 01.",
                    bytes[index], (long long)index + 1, dtype_spelling(job->rules, WEFT_BOOL));
  return new_buffer(job->device, job->dtype, job->size, bytes);
}

static SEXP buffer_from_values(const upload *job) {
  shape size = job->size;
  if ((double)XLENGTH(job->x) != count_of(size))
    refuse_length(job, format_text("1 or %.0f values", count_of(size)));
  const weft_buffer_info layout = {.dtype = job->dtype,
                                   .rank = size.rank,
                                   .shape = size.extents,
                                   .count = (size_t)XLENGTH(job->x),
                                   .flags = size.is_row_major ? 0 : WEFT_COLUMN_MAJOR};
  if (!is_stored_as_in_r(&layout) || !suits_streaming(job->rules, job->x, job->dtype, job->about)) {
    const void *data = to_stored_order(&layout, encode_by(job->rules, job->x, job->dtype, job->about, NULL));
    return new_buffer(job->device, job->dtype, size, layout.count ? data : NULL);
  }
  SEXP handle = PROTECT(new_buffer(job->device, job->dtype, size, NULL));
  stream_into(job->rules, job->x, R_ExternalPtrAddr(handle), job->about);
  UNPROTECT(1);
  return handle;
}

static SEXP buffer_from_one_value(const upload *job) {
  const void *element = encode_by(job->rules, job->x, job->dtype, job->about, NULL);
  weft_arg value = weft_arg_bytes(element, weft_dtype_size(job->dtype));
  SEXP handle = PROTECT(new_buffer(job->device, job->dtype, job->size, NULL));
  settle(
      weft_enqueue_fill(NULL, R_ExternalPtrAddr(handle), 0, (size_t)count_of(job->size), value, NULL, NULL));
  UNPROTECT(1);
  return handle;
}

SEXP buffer_upload(const policy *rules, SEXP x, weft_device *device, weft_dtype dtype, shape size,
                   subject about) {
  const upload job = {rules, x, device, dtype, size, about};
  if (x != R_NilValue) natural_dtype(x, about);
  SEXP handle = NULL;
  if (x == R_NilValue)
    handle = new_buffer(device, dtype, size, NULL);
  else if (TYPEOF(x) == RAWSXP && rules->takes_raw_as_bytes)
    handle = buffer_from_bytes(&job);
  else if (XLENGTH(x) == 1 && count_of(size) != 1)
    handle = buffer_from_one_value(&job);
  else
    handle = buffer_from_values(&job);
  follow_policy(PROTECT(handle), rules);
  UNPROTECT(1);
  return handle;
}

static weft_dtype choose_dtype(const policy *rules, SEXP x, SEXP dtype, subject about) {
  if (dtype != R_NilValue) return dtype_get(dtype, (subject){.argument = "dtype"});
  weft_dtype natural = natural_dtype(x, about);
  return natural == WEFT_F64 ? rules->dtype_for_double : natural;
}

// See new_buffer() in R.
SEXP ffi_buffer_new(SEXP x, SEXP dtype, SEXP device, SEXP extents, SEXP policy_name, SEXP row_major) {
  const policy *rules = policy_get(policy_name);
  const subject about = {.argument = rules == &pjrt_policy ? "data" : "x"};
  weft_dtype chosen = choose_dtype(rules, x, dtype, about);
  weft_device *home = device_get(device, about_device);
  if (extents == R_NilValue) natural_dtype(x, about);
  shape size = extents == R_NilValue ? shape_of(x) : shape_get(extents);
  size.is_row_major = Rf_asLogical(row_major) == TRUE;
  return buffer_upload(rules, x, home, chosen, size, about);
}

SEXP ffi_buffer_create(SEXP x, SEXP dtype, SEXP device) {
  return ffi_buffer_new(x, dtype, device, R_NilValue, R_NilValue, R_NilValue);
}

SEXP buffer_copy(weft_buffer *from, weft_device *device) {
  const weft_buffer_info *info = weft_buffer_describe(from);
  shape size = {info->rank, info->shape, !(info->flags & WEFT_COLUMN_MAJOR)};
  SEXP copy = PROTECT(new_buffer(device, info->dtype, size, NULL));
  settle(weft_enqueue_copy(NULL, R_ExternalPtrAddr(copy), 0, from, 0, info->count, NULL, NULL));
  UNPROTECT(1);
  return copy;
}

SEXP ffi_buffer_copy(SEXP x, SEXP device) {
  weft_buffer *from = handle_get(x, HANDLE_BUFFER, about_x);
  return buffer_copy(from, device_get(device, about_device));
}

static SEXP dim_of(const weft_buffer_info *info) {
  if (info->rank < 2) return R_NilValue;
  SEXP dim = Rf_allocVector(INTSXP, info->rank);
  for (int axis = 0; axis < info->rank; axis++) INTEGER(dim)[axis] = (int)info->shape[axis];
  return dim;
}

SEXP ffi_buffer_describe(SEXP x) {
  const weft_buffer_info *info = weft_buffer_describe(handle_get(x, HANDLE_BUFFER, about_x));
  const char *names[] = {"dtype", "device", "dim", "length", "shape", "row_major", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, utf8_string(weft_dtype_name(info->dtype)));
  SET_VECTOR_ELT(list, 1, utf8_string(weft_device_describe(info->device)->name));
  SET_VECTOR_ELT(list, 2, dim_of(info));
  SET_VECTOR_ELT(list, 3, Rf_ScalarReal((double)info->count));
  SEXP extents = SET_VECTOR_ELT(list, 4, Rf_allocVector(REALSXP, info->rank));
  for (int axis = 0; axis < info->rank; axis++) REAL(extents)[axis] = (double)info->shape[axis];
  SET_VECTOR_ELT(list, 5, Rf_ScalarLogical(!(info->flags & WEFT_COLUMN_MAJOR)));
  UNPROTECT(1);
  return list;
}

// A compact sequence in the buffer's shape. Setting its dim from R would expand it.
SEXP ffi_buffer_positions(SEXP x) {
  const weft_buffer_info *info = weft_buffer_describe(handle_get(x, HANDLE_BUFFER, about_x));
  SEXP count = PROTECT(Rf_ScalarReal((double)info->count));
  SEXP call = PROTECT(Rf_lang2(Rf_install("seq_len"), count));
  SEXP positions = PROTECT(Rf_eval(call, R_BaseEnv));
  SEXP dim = PROTECT(dim_of(info));
  Rf_setAttrib(positions, R_DimSymbol, dim);
  UNPROTECT(4);
  return positions;
}

static readback_check check_get(SEXP x) {
  if (TYPEOF(x) == LGLSXP && XLENGTH(x) == 1 && LOGICAL_ELT(x, 0) == FALSE) return CHECK_NONE;
  const char *name = TYPEOF(x) == STRSXP && XLENGTH(x) == 1 ? CHAR(STRING_ELT(x, 0)) : "";
  if (strcmp(name, "warn") == 0) return CHECK_WARN;
  if (strcmp(name, "err") == 0) return CHECK_STOP;
  stop_argument((subject){.argument = "check"}, "must be \"warn\", \"err\" or FALSE.");
}

static SEXP read_all(SEXP x, weft_buffer *buffer) {
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  SEXP values = PROTECT(vector_for_buffer(x, (R_xlen_t)info->count));
  if (is_stored_as_in_r(info)) {
    read_vector(buffer, values);
  } else {
    void *stored = R_alloc(info->bytes, 1), *memory = vector_memory(values, info->dtype);
    settle(weft_buffer_read(buffer, 0, info->count, stored));
    if (memory)
      reorder_elements(info, stored, false, memory);
    else
      decode(to_r_order(info, stored), info->dtype, values);
  }
  UNPROTECT(1);
  return values;
}

SEXP ffi_buffer_read(SEXP x, SEXP check) {
  weft_buffer *buffer = handle_get(x, HANDLE_BUFFER, about_x);
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  readback_check chosen = check_get(check);

  SEXP values = PROTECT(read_all(x, buffer));
  SEXP dim = PROTECT(dim_of(info));
  Rf_setAttrib(values, R_DimSymbol, dim);
  finish_readback(policy_of(x), values, info->dtype, chosen, about_x);
  UNPROTECT(2);
  return values;
}

SEXP ffi_buffer_wait(SEXP x) {
  settle(weft_buffer_wait(handle_get(x, HANDLE_BUFFER, about_x)));
  return R_NilValue;
}

SEXP ffi_buffer_is_ready(SEXP x) {
  return Rf_ScalarLogical(weft_buffer_is_ready(handle_get(x, HANDLE_BUFFER, about_x)));
}
