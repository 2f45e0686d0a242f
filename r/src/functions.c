// Launches a translated R function. Its values have R's own types, NA included, so none is converted or
// scanned: on the host the kernel reads R's vectors in place, and writes straight into its results.
#include "glue.h"
#include "system.h"

#include <R_ext/Utils.h>
#include <string.h>

// What is done with a parameter's value. R has the same list, as `passings`.
typedef enum {
  PASS_AS_IT_IS, // A scalar, a buffer, or a vector that is only read.
  PASS_COPY,     // A buffer, or a vector whose copy the kernel writes.
  PASS_BLANK,    // A buffer, or a vector from ffi_blank_vector() that the kernel fills.
  PASS_OWN       // A vector that nothing else refers to, and that the kernel adds to.
} passing;

typedef struct {
  weft_kernel *kernel;
  const weft_kernel_info *info;
  SEXP values, labels;
  const int *passings;
  weft_device *device;
  weft_range range;
  bool must_wait;
  weft_arg *args;
  weft_buffer **temporaries; // Each stands for an R vector.
} entry_call;

static void *memory_of(SEXP vector) {
  return vector_memory(vector, TYPEOF(vector) == REALSXP ? WEFT_F64 : WEFT_I32);
}

static SEXP blank_vector(SEXPTYPE type, R_xlen_t count) {
  SEXP vector = Rf_allocVector(type, count);
  prefer_huge_pages(memory_of(vector), (size_t)count * (type == REALSXP ? sizeof(double) : sizeof(int)));
  return vector;
}

SEXP ffi_blank_vector(SEXP type, SEXP count) {
  return blank_vector(Rf_str2type(CHAR(Rf_asChar(type))), (R_xlen_t)Rf_asReal(count));
}

static SEXP copy_of(SEXP vector) {
  SEXP copy = PROTECT(blank_vector((SEXPTYPE)TYPEOF(vector), XLENGTH(vector)));
  read_region(vector, 0, XLENGTH(vector), memory_of(copy));
  SHALLOW_DUPLICATE_ATTRIB(copy, vector);
  UNPROTECT(1);
  return copy;
}

// For a vector with no memory of its own, such as 1:n, which is not expanded in place.
static void write_in_pieces(SEXP vector, weft_buffer *to) {
  enum { PIECE = 1 << 16 };
  R_xlen_t total = XLENGTH(vector);
  void *staging = R_alloc(total < PIECE ? (size_t)total : PIECE, sizeof(double));
  for (R_xlen_t first = 0; first < total; first += PIECE) {
    R_xlen_t count = total - first < PIECE ? total - first : PIECE;
    read_region(vector, first, count, staging);
    settle(weft_buffer_write(to, (size_t)first, (size_t)count, staging));
  }
}

// The translator has chosen the dtype by the type, but the kernel's safety should not rest on that.
static void require_storage(SEXP x, weft_dtype dtype, subject about) {
  bool is_int = TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP;
  if (dtype == WEFT_F64 ? TYPEOF(x) != REALSXP : dtype != WEFT_I32 || !is_int)
    stop_argument(about, "cannot be passed as %s: it is %s.", weft_dtype_name(dtype), describe_object(x));
}

static void pass_vector(entry_call *call, size_t index, SEXP vector, subject about) {
  weft_dtype dtype = call->info->parameters[index]->dtype;
  passing how = (passing)call->passings[index];
  int64_t count = XLENGTH(vector);
  void *memory = count ? (void *)DATAPTR_OR_NULL(vector) : NULL;
  weft_buffer **out = &call->temporaries[index];
  if (memory && device_is_host(call->device)) {
    unsigned flags = how == PASS_AS_IT_IS ? WEFT_READ_ONLY : 0;
    settle(weft_buffer_wrap(call->device, dtype, 1, &count, memory, flags, NULL, NULL, out));
    call->must_wait = true;
    return;
  }
  shape size = {.rank = 1, .extents = &count};
  settle_about(buffer_create(call->device, dtype, size, how == PASS_BLANK ? NULL : memory, out), about);
  if (!memory) write_in_pieces(vector, *out);
  if (how != PASS_AS_IT_IS) call->must_wait = true;
}

static weft_arg pass_scalar(SEXP x, weft_dtype dtype) {
  if (dtype == WEFT_I32) return weft_arg_int(Rf_asInteger(x));
  return weft_arg_float(Rf_asReal(x));
}

static weft_arg pass(entry_call *call, size_t index, SEXP written) {
  const weft_parameter_info *parameter = call->info->parameters[index];
  SEXP x = VECTOR_ELT(call->values, (R_xlen_t)index), label = STRING_ELT(call->labels, (R_xlen_t)index);
  if (parameter->kind != WEFT_PARAMETER_BUFFER) return pass_scalar(x, parameter->dtype);

  subject about = {.argument = label == NA_STRING ? NULL : CHAR(label)};
  bool is_buffer = handle_is(x, HANDLE_BUFFER);
  if (!is_buffer) require_storage(x, parameter->dtype, about);
  if (!is_buffer && call->passings[index] == PASS_COPY) x = copy_of(x);
  if (call->passings[index] != PASS_AS_IT_IS) SET_VECTOR_ELT(written, (R_xlen_t)index, x);
  if (is_buffer) {
    require_on_device(x, call->device, about);
    return weft_arg_buffer(buffer_in_r_order(x, about));
  }
  pass_vector(call, index, x, about);
  return weft_arg_buffer(call->temporaries[index]);
}

// The core's own messages show the source, which is not the user's.
static void settle_launch(const entry_call *call, weft_status status) {
  if (status == WEFT_ERROR_FAULT || status == WEFT_ERROR_UNSUPPORTED) {
    SEXP message = PROTECT(utf8_string(weft_last_error()));
    settle(WEFT_OK);
    SEXP reworded = PROTECT(Rf_lang3(Rf_install("fault_in_r_terms"), message, call->labels));
    SEXP kind = PROTECT(Rf_mkString(status == WEFT_ERROR_FAULT ? "fault" : "unsupported"));
    eval_in_package(PROTECT(Rf_lang3(Rf_install("stop_weft"), reworded, kind)));
    UNPROTECT(4);
  }
  settle(status);
}

static SEXP pass_all(entry_call *call) {
  size_t count = call->info->parameter_count;
  SEXP written = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
  for (size_t index = 0; index < count; index++) call->args[index] = pass(call, index, written);
  UNPROTECT(1);
  return written;
}

static void read_written(const entry_call *call, SEXP written) {
  for (size_t index = 0; index < call->info->parameter_count && !device_is_host(call->device); index++)
    if (call->temporaries[index] && call->passings[index] != PASS_AS_IT_IS)
      read_vector(call->temporaries[index], VECTOR_ELT(written, (R_xlen_t)index));
}

static SEXP perform(void *context) {
  entry_call *call = context;
  SEXP written = PROTECT(pass_all(call));
  settle_launch(call, (call->must_wait ? launch_and_wait : weft_launch)(
                          call->kernel, call->device, &call->range, call->args, call->info->parameter_count));
  read_written(call, written);
  UNPROTECT(1);
  return written;
}

static void release_temporaries(void *context) {
  entry_call *call = context;
  for (size_t index = 0; index < call->info->parameter_count; index++)
    weft_buffer_release(call->temporaries[index]);
}

// The first buffer in the list, or NULL.
SEXP ffi_first_buffer(SEXP values) {
  for (R_xlen_t index = 0; index < XLENGTH(values); index++)
    if (handle_is(VECTOR_ELT(values, index), HANDLE_BUFFER)) return VECTOR_ELT(values, index);
  return R_NilValue;
}

static weft_device *device_for(SEXP values, SEXP device) {
  return launch_device(device, ffi_first_buffer(values), (subject){0});
}

// The name of the device that a launch with these values would run on.
SEXP ffi_entry_device(SEXP values, SEXP device) {
  return utf8_string(weft_device_describe(device_for(values, device))->name);
}

SEXP ffi_buffer_runs_doubles(SEXP x) {
  weft_device *device = weft_buffer_describe(handle_get(x, HANDLE_BUFFER, (subject){0}))->device;
  bool runs_kernels = weft_device_describe(device)->kernel_device;
  return Rf_ScalarLogical(runs_kernels && weft_device_describe(kernel_device(device))->has_doubles);
}

// `values` has one for each parameter. So has the result, with NULL for those that are not written.
SEXP ffi_entry_launch(SEXP kernel, SEXP values, SEXP passings, SEXP labels, SEXP range, SEXP group,
                      SEXP device, SEXP must_wait) {
  entry_call call = {.kernel = handle_get(kernel, HANDLE_KERNEL, (subject){0}),
                     .values = values,
                     .labels = labels,
                     .passings = INTEGER(passings),
                     .device = device_for(values, device),
                     .must_wait = Rf_asLogical(must_wait)};
  call.info = weft_kernel_describe(call.kernel);
  call.range.rank = read_axis_sizes(range, 3, 0, call.range.size);
  read_axis_sizes(group, 3, 1, call.range.group);

  size_t count = call.info->parameter_count + 1;
  R_CheckStack2(count * (sizeof(weft_arg) + sizeof(weft_buffer *)));
  weft_arg args[count];
  weft_buffer *temporaries[count];
  call.args = args;
  call.temporaries = memset(temporaries, 0, sizeof temporaries);
  return R_ExecWithCleanup(perform, &call, release_temporaries, &call);
}

// ---- One launch on each of several devices ----

typedef struct {
  entry_call *calls;
  weft_event **done;
  int count;
} joint_call;

// All start before any is waited for. None is left running, since they may use R's memory: an interrupt holds
// until it is settled, and so cancels each in turn. The first's failure is the last to set the message.
static weft_status run_together(const joint_call *joint) {
  weft_status status = WEFT_OK;
  int started = 0;
  while (started < joint->count) {
    const entry_call *call = &joint->calls[started];
    status = weft_enqueue(NULL, call->kernel, &call->range, call->args, call->info->parameter_count, NULL,
                          &joint->done[started]);
    if (status != WEFT_OK) break;
    started++;
  }
  while (started--) {
    weft_status outcome = weft_event_wait(joint->done[started]);
    if (outcome != WEFT_OK) status = outcome;
    weft_event_release(joint->done[started]);
  }
  return status;
}

static SEXP perform_together(void *context) {
  const joint_call *joint = context;
  SEXP written = PROTECT(Rf_allocVector(VECSXP, joint->count));
  for (int at = 0; at < joint->count; at++) SET_VECTOR_ELT(written, at, pass_all(&joint->calls[at]));
  settle_launch(joint->calls, run_together(joint));
  for (int at = 0; at < joint->count; at++) read_written(&joint->calls[at], VECTOR_ELT(written, at));
  UNPROTECT(1);
  return written;
}

static void release_together(void *context) {
  const joint_call *joint = context;
  for (int at = 0; at < joint->count; at++) release_temporaries(&joint->calls[at]);
}

// As ffi_entry_launch(), for a kernel with a result. Each of `launches` is list(values, range, offset,
// device).
SEXP ffi_entry_launch_together(SEXP kernel, SEXP launches, SEXP passings, SEXP labels) {
  joint_call joint = {.count = Rf_length(launches)};
  joint.calls = (entry_call *)S_alloc(joint.count, sizeof(entry_call));
  joint.done = (weft_event **)S_alloc(joint.count, sizeof(weft_event *));
  for (int at = 0; at < joint.count; at++) {
    SEXP launch = VECTOR_ELT(launches, at);
    entry_call *call = &joint.calls[at];
    call->kernel = handle_get(kernel, HANDLE_KERNEL, (subject){0});
    call->info = weft_kernel_describe(call->kernel);
    call->values = VECTOR_ELT(launch, 0);
    call->labels = labels;
    call->passings = INTEGER(passings);
    call->range.rank = read_axis_sizes(VECTOR_ELT(launch, 1), 3, 0, call->range.size);
    read_axis_sizes(VECTOR_ELT(launch, 2), 3, 0, call->range.offset);
    call->device = device_for(call->values, VECTOR_ELT(launch, 3));
    call->args = (weft_arg *)S_alloc((long)call->info->parameter_count, sizeof(weft_arg));
    call->temporaries = (weft_buffer **)S_alloc((long)call->info->parameter_count, sizeof(weft_buffer *));
  }
  return R_ExecWithCleanup(perform_together, &joint, release_together, &joint);
}
