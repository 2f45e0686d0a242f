// The R functions have checked the types of their arguments.
#include "glue.h"
#include "system.h"

static const char *string_at(SEXP strings, R_xlen_t index) {
  return Rf_translateCharUTF8(STRING_ELT(strings, index));
}

// An external pointer may hold anything, and calling what is not code would end the session.
static weft_platform_handler read_handler(SEXP pointer, const char *platform) {
  subject about = {.argument = "handler"};
  void *address = R_ExternalPtrAddr(pointer);
  if (!address)
    stop_argument(about, "has a null pointer for \"%s\". A pointer does not survive saving.", platform);
  if (!is_in_loaded_library(address))
    stop_argument(about, "has a pointer for \"%s\" that is not to a function of a loaded library.", platform);
  return (weft_platform_handler){platform, (void (*)(void))R_ExternalPtrAddrFn(pointer)};
}

SEXP ffi_custom_call_register(SEXP name, SEXP pointers) {
  R_xlen_t count = XLENGTH(pointers);
  SEXP platforms = PROTECT(Rf_getAttrib(pointers, R_NamesSymbol));
  weft_platform_handler *handlers = (weft_platform_handler *)R_alloc((size_t)count + 1, sizeof *handlers);
  for (R_xlen_t index = 0; index < count; index++)
    handlers[index] = read_handler(VECTOR_ELT(pointers, index), string_at(platforms, index));
  weft_status status = weft_custom_call_register(string_at(name, 0), handlers, (size_t)count);
  UNPROTECT(1);
  settle(status);
  return R_NilValue;
}

static weft_named_value read_default(SEXP x, const char *name) {
  subject about = {.argument = name};
  if (TYPEOF(x) == STRSXP) return (weft_named_value){name, WEFT_VALUE_STRING, {.string = string_at(x, 0)}};
  natural_dtype(x, about);
  if (TYPEOF(x) == REALSXP && XLENGTH(x) == 1 && !is_integer64(x))
    return (weft_named_value){name, WEFT_VALUE_FLOAT, {.f = REAL_ELT(x, 0)}};
  return (weft_named_value){
      name, WEFT_VALUE_INTS, {.ints = {encode(x, WEFT_I64, about, NULL), (size_t)XLENGTH(x)}}};
}

SEXP ffi_custom_call_register_kernel(SEXP name, SEXP kernel, SEXP values) {
  weft_kernel *resource = handle_get(kernel, HANDLE_KERNEL, (subject){.argument = ".kernel"});
  R_xlen_t count = XLENGTH(values);
  SEXP names = PROTECT(Rf_getAttrib(values, R_NamesSymbol));
  weft_named_value *defaults = (weft_named_value *)R_alloc((size_t)count + 1, sizeof *defaults);
  for (R_xlen_t index = 0; index < count; index++)
    defaults[index] = read_default(VECTOR_ELT(values, index), string_at(names, index));
  weft_status status =
      weft_custom_call_register_kernel(string_at(name, 0), resource, defaults, (size_t)count);
  UNPROTECT(1);
  settle(status);
  return R_NilValue;
}

SEXP ffi_custom_call_forget(SEXP name) {
  weft_custom_call_forget(string_at(name, 0));
  return R_NilValue;
}
