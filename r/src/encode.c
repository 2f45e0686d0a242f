// R vectors to dtypes. A value is stored exactly, or rounded to a float, or refused, unless a policy says
// otherwise. Vectors are read through read-only accessors, so that a compact sequence or a mapped file is not
// expanded in place.
#include "glue.h"

#include <R_ext/Utils.h>
#include <math.h>
#include <string.h>

typedef struct {
  const policy *rules;
  SEXP x;
  weft_dtype dtype;
  subject about;
  bool is_laid_out, has_warned;
} conversion;

bool is_integer64(SEXP x) { return TYPEOF(x) == REALSXP && Rf_inherits(x, "integer64"); }

// As a bit vector or a big integer does.
static bool packs_its_elements(SEXP x) {
  if (!Rf_isVectorAtomic(x) || is_integer64(x)) return false;
  SEXP call = PROTECT(Rf_lang2(Rf_install("length"), x));
  double length = Rf_asReal(PROTECT(Rf_eval(call, R_BaseEnv)));
  UNPROTECT(2);
  return length != (double)XLENGTH(x);
}

// Classes whose stored numbers are codes, or are in a unit that is not shown.
static const char *coded_class_remedy(SEXP x) {
  if (!Rf_isObject(x)) return NULL;
  if (Rf_inherits(x, "factor")) return " For its codes, use as.integer().";
  if (Rf_inherits(x, "data.frame")) return " Use as.matrix(), or one of its columns.";
  if (packs_its_elements(x)) return " Use as.numeric() or as.logical().";
  if (handle_is(x, HANDLE_BUFFER) || Rf_inherits(x, "weft_promise")) return " Use as_array().";
  bool is_time = Rf_inherits(x, "Date") || Rf_inherits(x, "POSIXt") || Rf_inherits(x, "difftime");
  return is_time ? " Use as.numeric()." : NULL;
}

weft_dtype natural_dtype(SEXP x, subject about) {
  const char *remedy = coded_class_remedy(x);
  if (!remedy) {
    switch (TYPEOF(x)) {
    case LGLSXP: return WEFT_BOOL;
    case INTSXP: return WEFT_I32;
    case REALSXP: return is_integer64(x) ? WEFT_I64 : WEFT_F64;
    case RAWSXP: return WEFT_U8;
    default: remedy = "";
    }
  }
  stop_argument(about, "must be numeric, logical or raw, not %s.%s", describe_object(x), remedy);
}

void read_region(SEXP x, R_xlen_t first, R_xlen_t count, void *to) {
  switch (TYPEOF(x)) {
  case LGLSXP: LOGICAL_GET_REGION(x, first, count, to); break;
  case INTSXP: INTEGER_GET_REGION(x, first, count, to); break;
  case REALSXP: REAL_GET_REGION(x, first, count, to); break;
  default: RAW_GET_REGION(x, first, count, to);
  }
}

// "`x` has NA at element 3", or "`n` is NA"
static const char *found_at(SEXP x, R_xlen_t index, const char *value) {
  if (XLENGTH(x) == 1) return format_text("is %s", value);
  return format_text("has %s at element %lld", value, (long long)index + 1);
}

static _Noreturn void refuse(const conversion *job, R_xlen_t index, double value) {
  const char *name = dtype_spelling(job->rules, job->dtype);
  if (!isfinite(value)) {
    const char *shown = R_IsNA(value) ? "NA" : isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
    stop_argument(job->about, "%s, which %s cannot hold.", found_at(job->x, index, shown), name);
  }
  const char *shown = format_text("%.15g", value);
  if (job->rules->truncates || value == trunc(value))
    stop_argument(job->about, "%s, which is out of range for %s.", found_at(job->x, index, shown), name);
  if (!strpbrk(shown, ".e")) shown = format_text("%.17g", value);
  stop_argument(job->about, "%s, whose fraction %s would drop.", found_at(job->x, index, shown), name);
}

// ---- Vectors that are already laid out as the dtype ----

static bool is_laid_out(weft_dtype source, weft_dtype dtype) {
  switch (source) {
  case WEFT_BOOL:
  case WEFT_I32: return dtype == WEFT_I32;
  case WEFT_I64: return dtype == WEFT_I64 || dtype == WEFT_U64;
  case WEFT_U8: return dtype == WEFT_U8 || dtype == WEFT_I8;
  default: return dtype == WEFT_F64;
  }
}

// The index of the first NA, else `count`.
static R_xlen_t find_integer_na(const void *data, weft_dtype dtype, R_xlen_t count) {
  R_xlen_t index = 0;
  if (dtype == WEFT_I32)
    while (index < count && ((const int32_t *)data)[index] != INT32_MIN) index++;
  else if (dtype == WEFT_I64 || dtype == WEFT_U64)
    while (index < count && ((const int64_t *)data)[index] != INT64_MIN) index++;
  else
    index = count;
  return index;
}

static void check_integer_na(conversion *job, const void *data, R_xlen_t first, R_xlen_t count) {
  weft_dtype dtype = job->dtype;
  if (job->has_warned || (job->rules->coerces_to_na && dtype == WEFT_I32)) return;
  R_xlen_t na = find_integer_na(data, dtype, count);
  if (na == count) return;
  if (dtype == WEFT_U64) refuse(job, first + na, NA_REAL);
  warn_argument(job->about, "%s, which %s stores as %s.", found_at(job->x, first + na, "NA"),
                weft_dtype_name(dtype), dtype == WEFT_I32 ? "-2147483648" : "-9223372036854775808");
  job->has_warned = true;
}

// ---- The rest, by way of doubles ----

// In place. What this changes is far out of range for the dtypes that come this way.
static void round_integer64(double *values, R_xlen_t count) {
  for (R_xlen_t index = 0; index < count; index++) {
    int64_t integer = 0;
    memcpy(&integer, &values[index], sizeof integer);
    values[index] = integer == INT64_MIN ? NA_REAL : (double)integer;
  }
}

void read_doubles(SEXP x, R_xlen_t first, R_xlen_t count, double *to) {
  if (TYPEOF(x) == REALSXP) {
    read_region(x, first, count, to);
    if (is_integer64(x)) round_integer64(to, count);
    return;
  }
  int integers[DOUBLES_AT_ONCE];
  read_region(x, first, count, integers);
  for (R_xlen_t index = 0; index < count; index++)
    to[index] = integers[index] == NA_INTEGER ? NA_REAL : integers[index];
}

// The index of the first value that the dtype cannot hold, else `count`.
static R_xlen_t find_misfit(const double *values, R_xlen_t count, weft_dtype dtype, bool truncates) {
  if (dtype == WEFT_F32 || dtype == WEFT_F64) return count;
  R_xlen_t index = 0;
  if (dtype == WEFT_BOOL) {
    while (index < count && !isnan(values[index])) index++;
    return index;
  }
  bool is_signed = weft_dtype_name(dtype)[0] == 'i';
  double beyond = ldexp(1, 8 * (int)weft_dtype_size(dtype) - is_signed), lowest = is_signed ? -beyond : 0;
  for (; index < count; index++) {
    double whole = trunc(values[index]);
    if (!(whole >= lowest && whole < beyond && (truncates || whole == values[index]))) break;
  }
  return index;
}

// In place, as as.integer() does. Gives whether a number was lost.
static bool misfits_to_integer_na(double *values, R_xlen_t count) {
  bool is_lossy = false;
  for (R_xlen_t index = 0; index < count; index++) {
    if (fabs(values[index]) < 0x1p31) continue;
    is_lossy = is_lossy || !isnan(values[index]);
    values[index] = INT32_MIN;
  }
  return is_lossy;
}

static uint32_t float_bits(double value, bool keeps_na) {
  if (isnan(value)) return keeps_na && R_IsNA(value) ? NA_FLOAT_BITS : UINT32_C(0x7FC00000);
  float rounded = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &rounded, sizeof bits);
  return bits;
}

static void store_doubles(const conversion *job, const double *from, R_xlen_t count, void *to) {
#define STORE_AS(type, value)                                                                                \
  for (R_xlen_t index = 0; index < count; index++) ((type *)to)[index] = (type)(value)
  switch (job->dtype) {
  case WEFT_BOOL: STORE_AS(uint8_t, from[index] != 0); break;
  case WEFT_I8: STORE_AS(int8_t, from[index]); break;
  case WEFT_I16: STORE_AS(int16_t, from[index]); break;
  case WEFT_I32: STORE_AS(int32_t, from[index]); break;
  case WEFT_I64: STORE_AS(int64_t, from[index]); break;
  case WEFT_U8: STORE_AS(uint8_t, from[index]); break;
  case WEFT_U16: STORE_AS(uint16_t, from[index]); break;
  case WEFT_U32: STORE_AS(uint32_t, from[index]); break;
  case WEFT_U64: STORE_AS(uint64_t, from[index]); break;
  case WEFT_F32: STORE_AS(uint32_t, float_bits(from[index], !job->rules->loses_float_na)); break;
  case WEFT_F64: STORE_AS(double, from[index]); break;
  }
#undef STORE_AS
}

static void convert(conversion *job, R_xlen_t first, R_xlen_t total, char *to) {
  bool is_lossy = false;
  for (R_xlen_t done = 0; done < total; done += DOUBLES_AT_ONCE) {
    double values[DOUBLES_AT_ONCE];
    R_xlen_t count = total - done < DOUBLES_AT_ONCE ? total - done : DOUBLES_AT_ONCE;
    read_doubles(job->x, first + done, count, values);
    if (job->rules->coerces_to_na && job->dtype == WEFT_I32) is_lossy |= misfits_to_integer_na(values, count);
    R_xlen_t misfit = find_misfit(values, count, job->dtype, job->rules->truncates);
    if (misfit < count) refuse(job, first + done + misfit, values[misfit]);
    store_doubles(job, values, count, to + (size_t)done * weft_dtype_size(job->dtype));
  }
  if (!is_lossy || job->has_warned) return;
  warn_argument(job->about, "has NAs introduced by coercion to integer range.");
  job->has_warned = true;
}

// ---- The table ----

// Refuses a vector of a type that does not convert to the dtype.
static conversion plan(const policy *rules, SEXP x, weft_dtype dtype, subject about) {
  weft_dtype source = natural_dtype(x, about);
  conversion job = {
      .rules = rules, .x = x, .dtype = dtype, .about = about, .is_laid_out = is_laid_out(source, dtype)};
  if (job.is_laid_out) return job;

  const char *name = dtype_spelling(rules, dtype);
  if (source == WEFT_I64 && rules->keeps_integer64_wide)
    stop_argument(about, "is an integer64, which converts to i64 or %s, not %s. Use as.numeric().",
                  dtype_spelling(rules, WEFT_U64), name);
  if (source == WEFT_I64 && (dtype == WEFT_BOOL || dtype == WEFT_F32 || dtype == WEFT_F64))
    stop_argument(about, "is an integer64, which converts to integer dtypes, not %s. Use as.numeric().",
                  name);
  if (source == WEFT_U8)
    stop_argument(about, "is raw, which converts to %s or i8, not %s. Use as.integer().",
                  dtype_spelling(rules, WEFT_U8), name);
  return job;
}

static void encode_part(conversion *job, R_xlen_t first, R_xlen_t count, void *to) {
  if (job->is_laid_out) {
    read_region(job->x, first, count, to);
    check_integer_na(job, to, first, count);
  } else {
    convert(job, first, count, to);
  }
}

const void *encode_by(const policy *rules, SEXP x, weft_dtype dtype, subject about, bool *warned) {
  conversion job = plan(rules, x, dtype, about);
  R_xlen_t count = XLENGTH(x);
  const void *data = job.is_laid_out ? DATAPTR_OR_NULL(x) : NULL;
  if (data) {
    check_integer_na(&job, data, 0, count);
  } else {
    void *copy = R_alloc((size_t)count, (int)weft_dtype_size(dtype));
    encode_part(&job, 0, count, copy);
    data = copy;
  }
  if (warned && job.has_warned) *warned = true;
  return data;
}

const void *encode(SEXP x, weft_dtype dtype, subject about, bool *warned) {
  return encode_by(&weft_policy, x, dtype, about, warned);
}

bool suits_streaming(const policy *rules, SEXP x, weft_dtype dtype, subject about) {
  conversion job = plan(rules, x, dtype, about);
  if (XLENGTH(x) <= STAGED_ELEMENTS) return false;
  return !DATAPTR_OR_NULL(x) || (!job.is_laid_out && (dtype == WEFT_F32 || dtype == WEFT_F64));
}

void stream_into(const policy *rules, SEXP x, weft_buffer *to, subject about) {
  conversion job = plan(rules, x, weft_buffer_describe(to)->dtype, about);
  void *staging = R_alloc(STAGED_ELEMENTS, (int)weft_dtype_size(job.dtype));
  for (R_xlen_t first = 0, total = XLENGTH(x); first < total; first += STAGED_ELEMENTS) {
    R_xlen_t count = total - first < STAGED_ELEMENTS ? total - first : STAGED_ELEMENTS;
    encode_part(&job, first, count, staging);
    settle(weft_buffer_write(to, (size_t)first, (size_t)count, staging));
    R_CheckUserInterrupt();
  }
}
