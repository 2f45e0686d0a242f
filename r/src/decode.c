// Dtypes to R vectors.
#include "glue.h"

#include <math.h>
#include <string.h>

// An integer64 without its methods would show as nonsense.
static SEXP new_integer64(R_xlen_t count) {
  eval_in_package(PROTECT(Rf_lang1(Rf_install("require_bit64"))));

  SEXP vector = PROTECT(Rf_allocVector(REALSXP, count));
  SEXP class_name = PROTECT(Rf_mkString("integer64"));
  Rf_setAttrib(vector, R_ClassSymbol, class_name);
  UNPROTECT(3);
  return vector;
}

SEXP vector_for(weft_dtype dtype, R_xlen_t count) {
  switch (dtype) {
  case WEFT_BOOL: return Rf_allocVector(LGLSXP, count);
  case WEFT_F32:
  case WEFT_F64: return Rf_allocVector(REALSXP, count);
  case WEFT_U32:
  case WEFT_I64:
  case WEFT_U64: return new_integer64(count);
  default: return Rf_allocVector(INTSXP, count);
  }
}

SEXP vector_for_buffer(SEXP buffer, R_xlen_t count) {
  weft_dtype dtype = weft_buffer_describe(R_ExternalPtrAddr(buffer))->dtype;
  return vector_for(dtype == WEFT_I32 && policy_of(buffer)->holds_logicals ? WEFT_BOOL : dtype, count);
}

void *vector_memory(SEXP vector, weft_dtype dtype) {
  size_t size = weft_dtype_size(dtype);
  if (TYPEOF(vector) == RAWSXP) return RAW(vector);
  if (TYPEOF(vector) == LGLSXP && dtype == WEFT_I32) return LOGICAL(vector);
  if (TYPEOF(vector) == INTSXP && size == sizeof(int)) return INTEGER(vector);
  if (TYPEOF(vector) == REALSXP && size == sizeof(double)) return REAL(vector);
  return NULL;
}

static double widen_float(const uint32_t *bits) {
  float value = 0;
  memcpy(&value, bits, sizeof value);
  // Arithmetic may flip the sign of an NA.
  if (isnan(value)) return (*bits & INT32_MAX) == NA_FLOAT_BITS ? NA_REAL : R_NaN;
  return value;
}

// Fills `count` elements of the vector from the element `at`, where it is not laid out as the dtype.
static void widen(const void *from, weft_dtype dtype, R_xlen_t count, SEXP to, R_xlen_t at) {
  void *memory = TYPEOF(to) == REALSXP ? (void *)(REAL(to) + at)
                                       : (TYPEOF(to) == LGLSXP ? LOGICAL(to) : INTEGER(to)) + at;
#define WIDEN_TO(type, value)                                                                                \
  for (R_xlen_t index = 0; index < count; index++) ((type *)memory)[index] = (type)(value)
  switch (dtype) {
  case WEFT_BOOL: WIDEN_TO(int, ((const uint8_t *)from)[index] != 0); break;
  case WEFT_I8: WIDEN_TO(int, ((const int8_t *)from)[index]); break;
  case WEFT_I16: WIDEN_TO(int, ((const int16_t *)from)[index]); break;
  case WEFT_U8: WIDEN_TO(int, ((const uint8_t *)from)[index]); break;
  case WEFT_U16: WIDEN_TO(int, ((const uint16_t *)from)[index]); break;
  case WEFT_U32: WIDEN_TO(int64_t, ((const uint32_t *)from)[index]); break;
  default: WIDEN_TO(double, widen_float((const uint32_t *)from + index));
  }
#undef WIDEN_TO
}

void decode(const void *from, weft_dtype dtype, SEXP to) {
  R_xlen_t count = XLENGTH(to);
  if (count == 0) return;
  void *memory = vector_memory(to, dtype);
  if (memory)
    memcpy(memory, from, (size_t)count * weft_dtype_size(dtype));
  else
    widen(from, dtype, count, to, 0);
}

void read_run(weft_buffer *from, size_t first, SEXP to) {
  weft_dtype dtype = weft_buffer_describe(from)->dtype;
  size_t total = (size_t)XLENGTH(to);
  void *memory = vector_memory(to, dtype);
  if (memory || total == 0) {
    settle(total ? weft_buffer_read(from, first, total, memory) : weft_buffer_wait(from));
    return;
  }

  size_t room = total < STAGED_ELEMENTS ? total : STAGED_ELEMENTS;
  void *staging = R_alloc(room, (int)weft_dtype_size(dtype));
  for (size_t done = 0; done < total; done += room) {
    size_t count = total - done < room ? total - done : room;
    settle(weft_buffer_read(from, first + done, count, staging));
    widen(staging, dtype, (R_xlen_t)count, to, (R_xlen_t)done);
  }
}

void read_vector(weft_buffer *from, SEXP to) { read_run(from, 0, to); }

// The index of the first element that R takes for another value, else the length.
static R_xlen_t find_misread(SEXP vector, weft_dtype dtype) {
  const void *data = vector_memory(vector, dtype);
  R_xlen_t index = 0, count = XLENGTH(vector);
  if (dtype == WEFT_I32)
    while (index < count && ((const int32_t *)data)[index] != INT32_MIN) index++;
  else if (dtype == WEFT_I64)
    while (index < count && ((const int64_t *)data)[index] != INT64_MIN) index++;
  else if (dtype == WEFT_U64)
    while (index < count && ((const int64_t *)data)[index] >= 0) index++;
  else
    index = count;
  return index;
}

static void report_misread(const policy *rules, SEXP vector, weft_dtype dtype, readback_check check,
                           subject about) {
  if (check == CHECK_NONE) return;
  R_xlen_t index = find_misread(vector, dtype);
  if (index == XLENGTH(vector)) return;

  const char *message =
      dtype == WEFT_U64
          ? format_text("has a %s of 2^63 or more at element %lld, which wrapped through integer64 to NA or "
                        "a negative.",
                        dtype_spelling(rules, dtype), (long long)index + 1)
          : format_text("has the lowest %s at element %lld, which R cannot distinguish from NA.",
                        weft_dtype_name(dtype), (long long)index + 1);
  if (check == CHECK_STOP) stop_argument(about, "%s", message);
  warn_argument(about, "%s", message);
}

void check_readback(SEXP vector, weft_dtype dtype, readback_check check, subject about) {
  report_misread(&weft_policy, vector, dtype, check, about);
}

void finish_readback(const policy *rules, SEXP vector, weft_dtype dtype, readback_check check,
                     subject about) {
  if (dtype == WEFT_F32 && rules->loses_float_na) {
    double *values = REAL(vector);
    for (R_xlen_t index = 0, count = XLENGTH(vector); index < count; index++)
      if (isnan(values[index])) values[index] = R_NaN;
  }
  if (rules->holds_logicals && TYPEOF(vector) == LGLSXP) { // A kernel in C may have stored any int.
    int *values = LOGICAL(vector);
    for (R_xlen_t index = 0, count = XLENGTH(vector); index < count; index++)
      values[index] = values[index] == NA_LOGICAL ? NA_LOGICAL : values[index] != 0;
  }
  if (!rules->coerces_to_na) report_misread(rules, vector, dtype, check, about);
}
