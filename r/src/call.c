// A kernel call: match the arguments, choose the device, convert, launch, and return what the kernel writes.
#include "glue.h"

#include <R_ext/Utils.h>
#include <math.h>
#include <string.h>

// A parameter of the kernel, and its argument.
typedef struct {
  const weft_parameter_info *parameter;
  subject about;
  SEXP value;
  weft_buffer *temporary; // Stands for an R vector.
  bool is_in_result;      // The kernel writes straight into the result's memory.
  bool warned_of_na;
} slot;

// The arguments that are no parameter's. NULL until they are given.
enum { OPTION_GROUP, OPTION_OFFSET, OPTION_DEVICE, OPTION_FALLBACK, OPTION_COUNT };
static const char *const option_names[OPTION_COUNT] = {".group", ".offset", ".device", ".fallback"};

typedef struct {
  weft_kernel *kernel;
  const weft_kernel_info *info;
  slot *slots;
  weft_arg *args;
  size_t count;
  SEXP options[OPTION_COUNT];
  weft_range range;
  weft_device *device;
} launch;

static subject about_argument(const launch *call, const char *name) {
  return (subject){name, call->info->signature};
}

// ---- Matching: exact names first, then the rest in order ----

static SEXP *place_named(launch *call, const char *name) {
  for (slot *at = call->slots; at < call->slots + call->count; at++)
    if (strcmp(at->parameter->name, name) == 0) return &at->value;
  for (int option = 0; option < OPTION_COUNT; option++)
    if (strcmp(option_names[option], name) == 0) return &call->options[option];
  bool lacks_dot = strcmp(name, "range") == 0;
  for (int option = 0; option < OPTION_COUNT; option++)
    lacks_dot = lacks_dot || strcmp(option_names[option] + 1, name) == 0;
  stop_argument(about_argument(call, name), "is not a parameter of `%s`.%s", call->info->name,
                lacks_dot ? format_text(" Did you mean `.%s`?", name) : "");
}

static void match_arguments(launch *call, SEXP arguments) {
  SEXP names = Rf_getAttrib(arguments, R_NamesSymbol);
  R_xlen_t given = XLENGTH(arguments);
  for (R_xlen_t index = 0; names != R_NilValue && index < given; index++) {
    if (STRING_ELT(names, index) == R_BlankString) continue;
    const char *name = Rf_translateCharUTF8(STRING_ELT(names, index));
    SEXP *place = place_named(call, name);
    if (*place) stop_argument(about_argument(call, name), "is given twice.");
    *place = VECTOR_ELT(arguments, index);
  }
  for (int option = 0; option < OPTION_COUNT; option++)
    if (!call->options[option]) call->options[option] = R_NilValue;

  slot *next = call->slots, *end = call->slots + call->count;
  for (R_xlen_t index = 0; index < given; index++) {
    if (names != R_NilValue && STRING_ELT(names, index) != R_BlankString) continue;
    while (next < end && next->value) next++;
    if (next == end)
      stop_argument(about_argument(call, NULL), "Argument %lld is one too many: `%s` takes %lld.",
                    (long long)index + 1, call->info->name, (long long)call->count);
    next->value = VECTOR_ELT(arguments, index);
  }
  for (; next < end; next++)
    if (!next->value && !next->parameter->shadow_of) stop_argument(next->about, "is missing.");
}

// Shadows that are left out or NULL are zeros. Gives a list that keeps those.
static SEXP fill_shadows(launch *call) {
  if (!call->count || !call->slots[call->count - 1].parameter->shadow_of) return R_NilValue;
  slot *end = call->slots + call->count;
  bool has_seed = false;
  for (slot *at = call->slots; at < end; at++) {
    if (!at->parameter->shadow_of) continue;
    if (at->value == R_NilValue) at->value = NULL;
    has_seed = has_seed || at->value;
  }
  if (!has_seed)
    stop_argument(about_argument(call, NULL),
                  "No shadow is given, so every derivative would be zero. Give that of an output in reverse "
                  "mode, or of an input in forward mode.");

  SEXP zeros = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)call->count));
  for (slot *at = call->slots; at < end; at++) {
    if (at->value) continue;
    const slot *original = call->slots;
    while (original->parameter != at->parameter->shadow_of) original++;
    at->value = SET_VECTOR_ELT(zeros, at - call->slots, zero_shadow(at->parameter, original->value));
  }
  UNPROTECT(1);
  return zeros;
}

// ---- The range and the device ----

int read_axis_sizes(SEXP x, int limit, double least, size_t *out) {
  bool is_numeric = (TYPEOF(x) == INTSXP && !Rf_isFactor(x)) || TYPEOF(x) == REALSXP;
  if (!is_numeric || XLENGTH(x) > limit) return 0;
  for (int axis = 0; axis < XLENGTH(x); axis++) {
    double size = TYPEOF(x) == INTSXP ? INTEGER_ELT(x, axis) : REAL_ELT(x, axis);
    if (is_integer64(x)) {
      int64_t bits = 0;
      memcpy(&bits, &size, sizeof bits);
      size = (double)bits;
    }
    if (!(size >= least && size <= 0x1p53 && size == trunc(size))) return 0;
    out[axis] = (size_t)size;
  }
  return (int)XLENGTH(x);
}

static void read_range(launch *call, SEXP range) {
  SEXP group = call->options[OPTION_GROUP], offset = call->options[OPTION_OFFSET];
  if (range == R_NilValue)
    stop_argument(about_argument(call, ".range"),
                  "is missing or NULL. It is the number of work-items to run.");
  int rank = call->range.rank = read_axis_sizes(range, 3, 0, call->range.size);
  if (rank == 0)
    stop_argument(about_argument(call, ".range"), "must be one to three whole numbers, none negative.");
  if (group == R_NilValue && kernel_needs_group(call->info))
    stop_argument(about_argument(call, ".group"),
                  "is missing. A kernel with barriers or local memory needs it.");
  if (group != R_NilValue && read_axis_sizes(group, rank, 1, call->range.group) != rank)
    stop_argument(about_argument(call, ".group"),
                  "must have a positive whole number for each axis of `.range`.");
  if (offset != R_NilValue && read_axis_sizes(offset, rank, 0, call->range.offset) != rank)
    stop_argument(about_argument(call, ".offset"),
                  "must have a whole number, not negative, for each axis of `.range`.");
}

static bool wants_fallback(const launch *call) {
  SEXP flag = call->options[OPTION_FALLBACK];
  if (flag == R_NilValue) return false;
  if (TYPEOF(flag) != LGLSXP || XLENGTH(flag) != 1 || LOGICAL_ELT(flag, 0) == NA_LOGICAL)
    stop_argument(about_argument(call, ".fallback"), "must be TRUE or FALSE.");
  return LOGICAL_ELT(flag, 0);
}

static bool holds_buffer(const slot *at) {
  return at->parameter->kind == WEFT_PARAMETER_BUFFER && handle_is(at->value, HANDLE_BUFFER);
}

static weft_device *choose_device(const launch *call) {
  SEXP device = call->options[OPTION_DEVICE];
  for (const slot *at = call->slots; at < call->slots + call->count; at++)
    if (holds_buffer(at)) return launch_device(device, at->value, at->about);
  return launch_device(device, R_NilValue, (subject){0});
}

// ---- Conversion ----

static weft_arg pass_value(const slot *at) {
  const weft_parameter_info *parameter = at->parameter;
  if (parameter->is_opaque &&
      (TYPEOF(at->value) != RAWSXP || (size_t)XLENGTH(at->value) != parameter->element_size))
    stop_argument(at->about, "must be a raw vector of the struct's %lld bytes.",
                  (long long)parameter->element_size);

  natural_dtype(at->value, at->about);
  size_t count = (size_t)XLENGTH(at->value);
  if (!parameter->is_opaque && count != parameter->lanes)
    stop_argument(at->about, "must have length %u, not %lld.", parameter->lanes, (long long)count);
  const void *data = encode(at->value, parameter->dtype, at->about, NULL);

  size_t size = count * weft_dtype_size(parameter->dtype);
  if (size < parameter->element_size) // A vector of three takes the room of four.
    data = memcpy(S_alloc(1, (int)parameter->element_size), data, size);
  return weft_arg_bytes(data, parameter->element_size);
}

static weft_arg pass_local(const slot *at) {
  size_t count = 0, bytes = 0;
  if (!Rf_inherits(at->value, "weft_local") || !read_axis_sizes(at->value, 1, 0, &count))
    stop_argument(at->about, "is local memory, and must be weft_local(n), not %s.",
                  describe_object(at->value));
  if (__builtin_mul_overflow(count, at->parameter->element_size, &bytes)) bytes = SIZE_MAX;
  return weft_arg_local(bytes);
}

void require_on_device(SEXP buffer, const weft_device *device, subject about) {
  weft_device *home = weft_buffer_describe(handle_get(buffer, HANDLE_BUFFER, about))->device;
  if (home == device || kernel_device(home) == device) return;
  const char *here = weft_device_describe(device)->name;
  stop_argument(about, "%sis on %s, but the kernel runs on %s. Copy it with weft_buffer(device = \"%s\").",
                about.argument ? "" : "A buffer ", weft_device_describe(home)->name, here, here);
}

static weft_arg pass_buffer(const launch *call, const slot *at) {
  require_on_device(at->value, call->device, at->about);
  const weft_buffer_info *info = weft_buffer_describe(R_ExternalPtrAddr(at->value));
  if (!at->parameter->is_opaque && info->dtype != at->parameter->dtype) {
    const char *wanted = weft_dtype_name(at->parameter->dtype);
    stop_argument(at->about, "must be a buffer of %s, not %s. Convert it with weft_buffer(dtype = \"%s\").",
                  wanted, weft_dtype_name(info->dtype), wanted);
  }
  return weft_arg_buffer(buffer_in_r_order(at->value, at->about));
}

static void copy_layout(SEXP from, SEXP to) {
  Rf_setAttrib(to, R_DimSymbol, Rf_getAttrib(from, R_DimSymbol));
  SEXP labels = Rf_isArray(from) ? R_DimNamesSymbol : R_NamesSymbol;
  Rf_setAttrib(to, labels, Rf_getAttrib(from, labels));
}

// Gives the unfilled result if the kernel writes the vector. On the host, the kernel reads R's memory in
// place, and writes the result's.
static SEXP pass_vector(const launch *call, slot *at) {
  weft_dtype dtype = at->parameter->is_opaque ? natural_dtype(at->value, at->about) : at->parameter->dtype;
  const void *data = encode(at->value, dtype, at->about, &at->warned_of_na);
  R_xlen_t count = XLENGTH(at->value);
  bool writes = parameter_is_result(at->parameter), is_shared = count > 0 && device_is_host(call->device);
  shape size = shape_of(at->value);

  SEXP result = R_NilValue;
  if (writes) result = TYPEOF(at->value) == RAWSXP ? Rf_allocVector(RAWSXP, count) : vector_for(dtype, count);
  PROTECT(result);
  if (writes) copy_layout(at->value, result);

  void *memory = !is_shared ? NULL : writes ? vector_memory(result, dtype) : (void *)data;
  at->is_in_result = memory && writes;
  if (at->is_in_result) decode(data, dtype, result);
  unsigned flags = WEFT_COLUMN_MAJOR | (writes ? 0 : WEFT_READ_ONLY);
  settle_about(memory ? weft_buffer_wrap(call->device, dtype, size.rank, size.extents, memory, flags, NULL,
                                         NULL, &at->temporary)
                      : buffer_create(call->device, dtype, size, count ? data : NULL, &at->temporary),
               at->about);
  UNPROTECT(1);
  return result;
}

// Gives what the call returns for the argument, if the kernel writes it.
static SEXP pass_argument(const launch *call, slot *at, weft_arg *out) {
  if (at->parameter->kind == WEFT_PARAMETER_LOCAL) {
    *out = pass_local(at);
  } else if (holds_buffer(at)) {
    *out = pass_buffer(call, at);
  } else if (Rf_inherits(at->value, "weft_local")) {
    stop_argument(at->about, "is not local memory, and cannot be weft_local().");
  } else if (at->parameter->kind != WEFT_PARAMETER_BUFFER) {
    *out = pass_value(at);
  } else {
    SEXP result = pass_vector(call, at);
    *out = weft_arg_buffer(at->temporary);
    return result;
  }
  return at->value;
}

// ---- The launch ----

static bool is_returned(const slot *at) { return parameter_is_result(at->parameter); }

static SEXP pass_arguments(const launch *call) {
  R_xlen_t count = 0;
  for (size_t index = 0; index < call->count; index++) count += is_returned(&call->slots[index]);
  SEXP results = PROTECT(Rf_allocVector(VECSXP, count));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, count));

  R_xlen_t next = 0;
  for (size_t index = 0; index < call->count; index++) {
    slot *at = &call->slots[index];
    SEXP result = pass_argument(call, at, &call->args[index]);
    if (!is_returned(at)) continue;
    SET_VECTOR_ELT(results, next, result);
    SET_STRING_ELT(names, next++, Rf_mkCharCE(at->parameter->name, CE_UTF8));
  }
  Rf_setAttrib(results, R_NamesSymbol, names);
  UNPROTECT(2);
  return results;
}

weft_status launch_and_wait(weft_kernel *kernel, weft_device *device, const weft_range *range,
                            const weft_arg *args, size_t count) {
  bool has_buffers = false;
  for (size_t index = 0; index < count; index++) has_buffers |= args[index].kind == WEFT_ARG_BUFFER;

  // With no buffer, only a queue can say which device.
  weft_queue *queue = NULL;
  weft_event *done = NULL;
  weft_status status = has_buffers ? WEFT_OK : weft_queue_create(device, WEFT_PRIORITY_NORMAL, 0, &queue);
  if (status == WEFT_OK) status = weft_enqueue(queue, kernel, range, args, count, NULL, &done);
  if (status == WEFT_OK) status = weft_event_wait(done);
  weft_event_release(done);
  weft_queue_release(queue);
  return status;
}

// A kernel that writes nothing is waited for too, as no later read would show its output or its fault.
static weft_status run(const launch *call, bool has_results) {
  bool must_wait = !has_results;
  for (size_t index = 0; index < call->count; index++) must_wait = must_wait || call->slots[index].temporary;
  return (must_wait ? launch_and_wait : weft_launch)(call->kernel, call->device, &call->range, call->args,
                                                     call->count);
}

static void fill_results(const launch *call, SEXP results) {
  R_xlen_t next = 0;
  for (const slot *at = call->slots; at < call->slots + call->count; at++) {
    if (!is_returned(at)) continue;
    SEXP result = VECTOR_ELT(results, next++);
    if (!at->temporary) continue;
    if (!at->is_in_result) read_vector(at->temporary, result);
    weft_dtype dtype = weft_buffer_describe(at->temporary)->dtype;
    check_readback(result, dtype, at->warned_of_na ? CHECK_NONE : CHECK_WARN, at->about);
  }
}

static SEXP perform(void *context) {
  launch *call = context;
  SEXP results = PROTECT(pass_arguments(call));
  settle_about(run(call, XLENGTH(results) > 0), about_argument(call, NULL));
  fill_results(call, results);
  UNPROTECT(1);
  return results;
}

static void release_temporaries(void *context) {
  launch *call = context;
  for (size_t index = 0; index < call->count; index++) weft_buffer_release(call->slots[index].temporary);
}

// `slots` has room for each parameter. The caller protects the result for as long as it uses them.
static SEXP read_call(launch *call, slot *slots, SEXP arguments, SEXP range) {
  call->slots = slots;
  for (size_t index = 0; index < call->count; index++) {
    const weft_parameter_info *parameter = call->info->parameters[index];
    slots[index] = (slot){.parameter = parameter, .about = about_argument(call, parameter->name)};
  }
  match_arguments(call, arguments);
  read_range(call, range);
  return fill_shadows(call);
}

static launch call_of(SEXP kernel) {
  launch call = {.kernel = handle_get(kernel, HANDLE_KERNEL, (subject){0})};
  call.info = weft_kernel_describe(call.kernel);
  call.count = call.info->parameter_count;
  return call;
}

// ---- Plans: matched calls, which the pilot and the fallback change and launch ----

static SEXP sizes_vector(const size_t *sizes, int rank) {
  SEXP vector = Rf_allocVector(REALSXP, rank);
  for (int axis = 0; axis < rank; axis++) REAL(vector)[axis] = (double)sizes[axis];
  return vector;
}

static void describe_arguments(const launch *call, SEXP arguments, SEXP dtypes, SEXP is_pointer,
                               SEXP writes) {
  SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)call->count));
  for (R_xlen_t index = 0; index < XLENGTH(names); index++) {
    const slot *at = &call->slots[index];
    SET_STRING_ELT(names, index, Rf_mkCharCE(at->parameter->name, CE_UTF8));
    SET_VECTOR_ELT(arguments, index, at->value);
    if (!at->parameter->is_opaque)
      SET_VECTOR_ELT(dtypes, index, Rf_mkString(weft_dtype_name(at->parameter->dtype)));
    SET_LOGICAL_ELT(is_pointer, index, at->parameter->kind == WEFT_PARAMETER_BUFFER);
    SET_LOGICAL_ELT(writes, index, is_returned(at));
  }
  Rf_setAttrib(arguments, R_NamesSymbol, names);
  UNPROTECT(1);
}

// It opens no device. `group` is the stated or required one, else NULL.
static SEXP plan_of(const launch *call, SEXP kernel) {
  const char *names[] = {"kernel", "arguments", "dtypes",   "is_pointer", "writes",     "range", "group",
                         "offset", "device",    "fallback", "name",       "sees_range", ""};
  SEXP plan = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(plan, 0, kernel);
  for (int field = 1; field <= 4; field++)
    SET_VECTOR_ELT(plan, field, Rf_allocVector(field <= 2 ? VECSXP : LGLSXP, (R_xlen_t)call->count));
  describe_arguments(call, VECTOR_ELT(plan, 1), VECTOR_ELT(plan, 2), VECTOR_ELT(plan, 3),
                     VECTOR_ELT(plan, 4));

  const weft_range *range = &call->range;
  const size_t *group = range->group[0] ? range->group : call->info->required_group;
  SET_VECTOR_ELT(plan, 5, sizes_vector(range->size, range->rank));
  if (group[0]) SET_VECTOR_ELT(plan, 6, sizes_vector(group, range->rank));
  SET_VECTOR_ELT(plan, 7, sizes_vector(range->offset, range->rank));
  SET_VECTOR_ELT(plan, 8, call->options[OPTION_DEVICE]);
  SET_VECTOR_ELT(plan, 9, Rf_ScalarLogical(wants_fallback(call)));
  SET_VECTOR_ELT(plan, 10, utf8_string(call->info->name));
  SET_VECTOR_ELT(plan, 11, Rf_ScalarLogical(call->info->sees_range));
  UNPROTECT(1);
  return plan;
}

// Its memory lasts until the .Call() returns. Protects one object, for the caller to unprotect.
static launch matched_call(SEXP kernel, SEXP arguments, SEXP range) {
  launch call = call_of(kernel);
  call.args = (weft_arg *)R_alloc(call.count + 1, sizeof(weft_arg));
  PROTECT(read_call(&call, (slot *)R_alloc(call.count + 1, sizeof(slot)), arguments, range));
  return call;
}

SEXP ffi_launch_plan(SEXP kernel, SEXP arguments, SEXP range) {
  launch call = matched_call(kernel, arguments, range);
  SEXP plan = plan_of(&call, kernel);
  UNPROTECT(1);
  return plan;
}

// The name of the device that the call would run on.
SEXP ffi_launch_device(SEXP kernel, SEXP arguments, SEXP range) {
  launch call = matched_call(kernel, arguments, range);
  const char *name = weft_device_describe(choose_device(&call))->name;
  UNPROTECT(1);
  return utf8_string(name);
}

static SEXP prepare(void *context) {
  launch *call = context;
  PROTECT(pass_arguments(call));
  settle_about(weft_prepare(call->kernel, call->device, &call->range, call->args, call->count),
               about_argument(call, NULL));
  UNPROTECT(1);
  return R_NilValue;
}

// Converts, checks and compiles as the call would, and runs nothing.
SEXP ffi_launch_prepare(SEXP kernel, SEXP arguments, SEXP range) {
  launch call = matched_call(kernel, arguments, range);
  call.device = choose_device(&call);
  R_ExecWithCleanup(prepare, &call, release_temporaries, &call);
  UNPROTECT(1);
  return R_NilValue;
}

// Gives a buffer the elements of its copy, which a kernel has written in its place.
SEXP ffi_launch_copy_back(SEXP buffer, SEXP copy) {
  weft_buffer *to = buffer_in_r_order(buffer, (subject){0}), *from = buffer_in_r_order(copy, (subject){0});
  settle(weft_enqueue_copy(NULL, to, 0, from, 0, weft_buffer_describe(from)->count, NULL, NULL));
  return R_NilValue;
}

static SEXP launch_with_fallback(const launch *call, SEXP kernel) {
  SEXP plan = PROTECT(plan_of(call, kernel));
  SEXP results = eval_in_package(PROTECT(Rf_lang2(Rf_install("launch_with_fallback"), plan)));
  UNPROTECT(2);
  return results;
}

// The rarer options come among the arguments, since R takes longer to match a formal than this does. Users'
// saved kernels call this, so its name and parameters cannot change.
SEXP ffi_launch(SEXP kernel, SEXP arguments, SEXP range) {
  launch call = call_of(kernel);
  R_CheckStack2(call.count * (sizeof(slot) + sizeof(weft_arg)));
  slot slots[call.count + 1];
  weft_arg args[call.count + 1];
  call.args = args;
  PROTECT(read_call(&call, slots, arguments, range));
  bool falls_back = wants_fallback(&call);
  if (!falls_back) call.device = choose_device(&call);
  SEXP results = falls_back ? launch_with_fallback(&call, kernel)
                            : R_ExecWithCleanup(perform, &call, release_temporaries, &call);
  UNPROTECT(1);
  return results;
}
