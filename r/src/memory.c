// R sees a buffer as a few bytes, and by itself would let dropped ones pile up. So the bytes that buffers
// take on their devices decide when it collects.
#define _POSIX_C_SOURCE 200809L
#include "glue.h"

#include <R_ext/Memory.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double least_allowance = 128 << 20;

// What buffers took after the last full collection, or less if they have taken less since.
static double known_live;

// The user's own limits. Both are 0 when there are none.
static struct {
  double trigger, high;
  bool is_in_zone; // A collection has failed to get below the trigger.
} limits;

static double used(void) { return (double)weft_memory_used(); }

static void collect_fully(void) {
  R_gc();
  known_live = used();
}

// Its cost does not grow with the session. R's C API has only the full collection.
static void collect_young(void) {
  SEXP no = PROTECT(Rf_ScalarLogical(FALSE));
  SEXP call = PROTECT(Rf_lang4(Rf_install("gc"), no, no, no));
  Rf_eval(call, R_BaseEnv);
  UNPROTECT(2);
}

static void collect_when_due(double new_bytes) {
  if (limits.trigger > 0 && used() > (limits.is_in_zone ? limits.high : limits.trigger)) {
    collect_fully();
    if (used() > limits.trigger) limits.is_in_zone = true;
    return;
  }
  known_live = fmin(known_live, used());
  double allowance = fmax(least_allowance, known_live / 2);
  if (used() + new_bytes <= known_live + allowance) return;
  collect_young();
  if (used() > known_live + allowance / 2) collect_fully();
}

// XLA logs pages to the process's standard error when its memory runs out, which would alarm for nothing if
// the second try succeeds. So that is held back in a file, and shown only after another outcome.
static weft_status allocate_quietly(weft_status (*allocate)(void *context), void *context) {
  FILE *log = tmpfile();
  int original = log ? dup(STDERR_FILENO) : -1;
  if (original >= 0) dup2(fileno(log), STDERR_FILENO);
  weft_status status = allocate(context);
  if (original >= 0) {
    dup2(original, STDERR_FILENO);
    close(original);
    char text[4096];
    ssize_t length = 0;
    lseek(fileno(log), 0, SEEK_SET);
    while (status != WEFT_ERROR_MEMORY && (length = read(fileno(log), text, sizeof text)) > 0)
      if (write(STDERR_FILENO, text, (size_t)length) < 0) break;
  }
  if (log) fclose(log);
  return status;
}

weft_status allocate_collecting(const weft_device *device, double bytes,
                                weft_status (*allocate)(void *context), void *context) {
  collect_when_due(bytes);
  // Holding the log back takes longer than a small run, so it waits until memory is half full.
  const weft_device_info *info = weft_device_describe(device);
  bool may_log = info->memory_bytes && used() + bytes > (double)info->memory_bytes / 2 &&
                 strcmp(info->driver, "xla") == 0;
  weft_status status = may_log ? allocate_quietly(allocate, context) : allocate(context);
  if (status != WEFT_ERROR_MEMORY) return status;
  collect_fully();
  return allocate(context);
}

typedef struct {
  weft_device *device;
  weft_dtype dtype;
  shape size;
  const void *data;
  weft_buffer **out;
} creation;

static weft_status create(void *context) {
  const creation *job = context;
  unsigned flags = (job->size.is_row_major ? 0 : WEFT_COLUMN_MAJOR) | (job->data ? 0 : WEFT_UNINITIALIZED);
  return weft_buffer_create_with(job->device, job->dtype, job->size.rank, job->size.extents, job->data, flags,
                                 job->out);
}

weft_status buffer_create(weft_device *device, weft_dtype dtype, shape size, const void *data,
                          weft_buffer **out) {
  return allocate_collecting(device, shape_bytes(size, dtype), create,
                             &(creation){device, dtype, size, data, out});
}

SEXP ffi_memory_used(void) { return Rf_ScalarReal(used()); }

static double limit_get(SEXP x, const char *name, double current) {
  if (x == R_NilValue) return current;
  bool is_number = (TYPEOF(x) == INTSXP || TYPEOF(x) == REALSXP) && !Rf_isObject(x) && XLENGTH(x) == 1;
  double bytes = is_number ? Rf_asReal(x) : NAN;
  if (!(bytes >= 0)) stop_argument((subject){.argument = name}, "must be one number of bytes, not negative.");
  return bytes;
}

// list(trigger, high, used, in.zone). NULL keeps a limit.
SEXP ffi_memory_limits(SEXP trigger, SEXP high) {
  double new_trigger = limit_get(trigger, "trigger", limits.trigger);
  double new_high = limit_get(high, "high", limits.high);
  if ((new_trigger == 0) != (new_high == 0))
    stop_argument((subject){.argument = "trigger"}, "and `high` must both be set, or both be 0.");
  if (new_high < new_trigger) stop_argument((subject){.argument = "high"}, "cannot be below `trigger`.");
  limits.trigger = new_trigger;
  limits.high = new_high;
  if (trigger != R_NilValue || high != R_NilValue) limits.is_in_zone = false;

  const char *names[] = {"trigger", "high", "used", "in.zone", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, Rf_ScalarReal(limits.trigger));
  SET_VECTOR_ELT(list, 1, Rf_ScalarReal(limits.high));
  SET_VECTOR_ELT(list, 2, Rf_ScalarReal(used()));
  SET_VECTOR_ELT(list, 3, Rf_ScalarLogical(limits.is_in_zone));
  UNPROTECT(1);
  return list;
}
