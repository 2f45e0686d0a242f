// Saving handles. R serialises an external pointer's protected slot, in order, and there each handle has
//
//   list(opener, state, closer)
//
// The state is NULL while the handle lives. The other two are ALTREP vectors of one byte. When the serialiser
// reads the opener's byte, the state is filled in with plain R data; when it reaches the closer, the state is
// dropped again. So every version of R's format holds the data, even an R without weft passes it on, and
// what only asks for lengths, as object.size() does, reads nothing. docs/formats.md has the fields.
#include "program.h"

#include <R_ext/Altrep.h>
#include <string.h>

enum { OPENER, STATE, CLOSER, SLOT_COUNT };

// The first datum of each is the handle. The second of an opener is the handle's origin.
static R_altrep_class_t opener_class, closer_class;

void *handle_resource(SEXP handle) {
  void *address = R_ExternalPtrAddr(handle);
  return address == handle ? NULL : address;
}

const char *host_endian(void) { return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little"; }

void signal_saving(const char *function, const char *kind, const char *message) {
  SEXP call = PROTECT(Rf_lang3(Rf_install(function), R_NilValue, R_NilValue));
  SETCADR(call, utf8_string(message));
  SETCADDR(call, utf8_string(kind));
  eval_in_package(call);
  UNPROTECT(1);
}

// ---- The state of each kind ----

// The first name is "version".
static SEXP new_state(const char **names) {
  SEXP state = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(state, 0, Rf_ScalarInteger(STATE_VERSION));
  UNPROTECT(1);
  return state;
}

// Without the sentence that the core adds to a failure that it gives again, which would pile up.
static SEXP last_failure(void) {
  const char *message = weft_last_error(), *addition = strstr(message, "\nThis earlier failure");
  size_t length = addition ? (size_t)(addition - message) : strlen(message);
  return Rf_ScalarString(Rf_mkCharLenCE(message, (int)length, CE_UTF8));
}

static SEXP buffer_state(weft_buffer *buffer) {
  enum { PACKAGE = 1, DTYPE, SHAPE, ORDER, DEVICE, ENDIAN, DATA, STATUS, MESSAGE };
  const char *names[] = {"version", "package", "dtype",  "shape",   "order", "device",
                         "endian",  "data",    "status", "message", ""};
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  const char *device = weft_device_describe(info->device)->name;
  SEXP state = PROTECT(new_state(names));
  SET_VECTOR_ELT(state, PACKAGE, package_namespace()); // Reading it loads the buffer's methods.
  SET_VECTOR_ELT(state, DTYPE, utf8_string(weft_dtype_name(info->dtype)));
  SEXP extents = SET_VECTOR_ELT(state, SHAPE, Rf_allocVector(REALSXP, info->rank));
  for (int axis = 0; axis < info->rank; axis++) REAL(extents)[axis] = (double)info->shape[axis];
  SET_VECTOR_ELT(state, ORDER, utf8_string(info->flags & WEFT_COLUMN_MAJOR ? "column" : "row"));
  SET_VECTOR_ELT(state, DEVICE, utf8_string(device));
  SET_VECTOR_ELT(state, ENDIAN, utf8_string(host_endian()));

  weft_status status = weft_buffer_wait(buffer);
  if (status == WEFT_OK) {
    SEXP data = SET_VECTOR_ELT(state, DATA, Rf_allocVector(RAWSXP, (R_xlen_t)info->bytes));
    status = weft_buffer_read(buffer, 0, info->count, RAW(data));
  }
  if (status != WEFT_OK) {
    SET_VECTOR_ELT(state, MESSAGE, last_failure());
    SET_VECTOR_ELT(state, STATUS, Rf_ScalarInteger((int)status));
    SET_VECTOR_ELT(state, DATA, R_NilValue);
  }
  settle(WEFT_OK); // An interrupt ends the save; a failure must not.
  if (status != WEFT_OK)
    signal_saving(
        "warn_weft", "saving",
        format_text("A buffer on %s is saved without data. Restored, it will give this failure:\n%s", device,
                    CHAR(STRING_ELT(VECTOR_ELT(state, MESSAGE), 0))));
  UNPROTECT(1);
  return state;
}

typedef struct {
  void *bytes;
  size_t size;
} saved_module;

static SEXP as_raw(void *context) {
  const saved_module *saved = context;
  SEXP data = Rf_allocVector(RAWSXP, (R_xlen_t)saved->size);
  memcpy(RAW(data), saved->bytes, saved->size);
  return data;
}

static SEXP module_state(const weft_module *module) {
  SEXP state = PROTECT(new_state((const char *[]){"version", "data", ""}));
  saved_module saved = {0};
  weft_status status = weft_module_save(module, &saved.bytes, &saved.size);
  if (status == WEFT_OK) SET_VECTOR_ELT(state, 1, R_ExecWithCleanup(as_raw, &saved, weft_free, saved.bytes));
  settle(status);
  UNPROTECT(1);
  return state;
}

static SEXP kernel_state(const weft_kernel *kernel, SEXP module) {
  SEXP state = PROTECT(new_state((const char *[]){"version", "module", "name", ""}));
  SET_VECTOR_ELT(state, 1, module);
  SET_VECTOR_ELT(state, 2, utf8_string(weft_kernel_describe(kernel)->name));
  UNPROTECT(1);
  return state;
}

static SEXP program_state(const weft_program *program, SEXP source) {
  SEXP state = PROTECT(new_state((const char *[]){"version", "package", "code", "format", "device", ""}));
  SET_VECTOR_ELT(state, 1, package_namespace());
  SET_VECTOR_ELT(state, 2, VECTOR_ELT(source, SOURCE_CODE));
  SET_VECTOR_ELT(state, 3, VECTOR_ELT(source, SOURCE_FORMAT));
  SET_VECTOR_ELT(state, 4, utf8_string(weft_device_describe(weft_program_describe(program)->device)->name));
  UNPROTECT(1);
  return state;
}

// ---- The opener and the closer ----

static bool has_slots(SEXP handle) {
  SEXP slots = R_ExternalPtrProtected(handle);
  return TYPEOF(slots) == VECSXP && XLENGTH(slots) >= SLOT_COUNT;
}

SEXP saved_state(SEXP handle) {
  return has_slots(handle) ? VECTOR_ELT(R_ExternalPtrProtected(handle), STATE) : R_NilValue;
}

void prepare_saving(SEXP handle, SEXP origin) {
  SEXP slots = PROTECT(Rf_allocVector(VECSXP, SLOT_COUNT));
  SET_VECTOR_ELT(slots, OPENER, R_new_altrep(opener_class, handle, origin));
  SET_VECTOR_ELT(slots, CLOSER, R_new_altrep(closer_class, handle, R_NilValue));
  R_SetExternalPtrProtected(handle, slots);
  UNPROTECT(1);
}

SEXP handle_origin(SEXP handle) { return R_altrep_data2(VECTOR_ELT(R_ExternalPtrProtected(handle), OPENER)); }

static Rbyte hook_byte;

static void *open_state(SEXP opener, Rboolean is_writable) {
  (void)is_writable;
  SEXP handle = R_altrep_data1(opener);
  void *resource = handle_resource(handle);
  if (!resource) return &hook_byte;
  SEXP state = handle_is(handle, HANDLE_BUFFER)   ? buffer_state(resource)
               : handle_is(handle, HANDLE_MODULE) ? module_state(resource)
               : handle_is(handle, HANDLE_KERNEL) ? kernel_state(resource, R_altrep_data2(opener))
                                                  : program_state(resource, R_altrep_data2(opener));
  SET_VECTOR_ELT(R_ExternalPtrProtected(handle), STATE, state);
  return &hook_byte;
}

// A handle that has not been restored has nothing but its state, and keeps it.
static void *close_state(SEXP closer, Rboolean is_writable) {
  (void)is_writable;
  SEXP handle = R_altrep_data1(closer);
  if (handle_resource(handle)) SET_VECTOR_ELT(R_ExternalPtrProtected(handle), STATE, R_NilValue);
  return &hook_byte;
}

// Version 3 of R's format calls this in place of reading the byte.
static SEXP write_closer(SEXP closer) {
  close_state(closer, FALSE);
  return R_altrep_data1(closer);
}

// identical() compares addresses, so a handle points to itself until it is restored. R has not read its tag
// yet.
static SEXP read_closer(SEXP class_info, SEXP handle) {
  (void)class_info;
  if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrAddr(handle) || R_ExternalPtrTag(handle) != R_NilValue)
    return Rf_ScalarRaw(0);
  R_SetExternalPtrAddr(handle, handle);
  return R_new_altrep(closer_class, handle, R_NilValue);
}

static R_xlen_t hook_length(SEXP hook) {
  (void)hook;
  return 1;
}

static Rboolean inspect_hook(SEXP hook, int indent, int depth, int width,
                             void (*inspect)(SEXP, int, int, int)) {
  (void)hook, (void)indent, (void)depth, (void)width, (void)inspect;
  Rprintf("weft's hook for saving\n");
  return TRUE;
}

// Unloading a library strips its classes of their methods, and one old handle would then stop save.image().
// These name no library, since this one stays mapped.
static R_altrep_class_t hook_class(const char *name, R_altvec_Dataptr_method_t on_read) {
  R_altrep_class_t hook = R_make_altraw_class(name, "weft", NULL);
  R_set_altrep_Length_method(hook, hook_length);
  R_set_altrep_Inspect_method(hook, inspect_hook);
  R_set_altvec_Dataptr_method(hook, on_read);
  return hook;
}

void install_saving(void) {
  opener_class = hook_class("weft_opener", open_state);
  closer_class = hook_class("weft_closer", close_state);
  R_set_altrep_Serialized_state_method(closer_class, write_closer);
  R_set_altrep_Unserialize_method(closer_class, read_closer);
}
