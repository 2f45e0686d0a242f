// Derived kernels, and the shadows that a call leaves out.
#include "glue.h"

#include <string.h>

// As for ffi_module_kernel(). weft_gradient() has checked that `mode` and `active` are strings.
SEXP ffi_kernel_gradient(SEXP kernel, SEXP mode, SEXP active) {
  const weft_kernel *original = handle_get(kernel, HANDLE_KERNEL, (subject){.argument = "kernel"});
  bool is_forward = strcmp(CHAR(STRING_ELT(mode, 0)), "forward") == 0;
  R_xlen_t count = XLENGTH(active);
  const char **names = (const char **)R_alloc((size_t)count + 1, sizeof *names);
  for (R_xlen_t index = 0; index < count; index++)
    names[index] = Rf_translateCharUTF8(STRING_ELT(active, index));
  names[count] = NULL;

  SEXP module = PROTECT(handle_new(HANDLE_MODULE)), handle = PROTECT(handle_new(HANDLE_KERNEL));
  prepare_saving(handle, module);
  weft_kernel *derived = NULL;
  weft_status status =
      weft_kernel_gradient(original, is_forward ? WEFT_FORWARD : WEFT_REVERSE, names, &derived);
  if (status == WEFT_OK) {
    weft_module *owner = weft_kernel_describe(derived)->module;
    weft_module_retain(owner);
    R_SetExternalPtrAddr(module, owner);
    R_SetExternalPtrAddr(handle, derived);
  }
  settle(status);
  SEXP description = kernel_description(handle);
  UNPROTECT(2);
  return description;
}

SEXP zero_shadow(const weft_parameter_info *shadow, SEXP original) {
  if (shadow->kind == WEFT_PARAMETER_LOCAL) return original;
  if (shadow->shadow_of->kind == WEFT_PARAMETER_BUFFER) {
    SEXP zeros = eval_in_package(
        PROTECT(Rf_lang2(Rf_install("zeros_like"), PROTECT(Rf_lang2(R_QuoteSymbol, original)))));
    UNPROTECT(2);
    return zeros;
  }
  // In a buffer, a vector of three takes the room of four.
  size_t count = shadow->kind == WEFT_PARAMETER_BUFFER ? shadow->element_size / weft_dtype_size(shadow->dtype)
                                                       : shadow->lanes;
  SEXP zeros = Rf_allocVector(REALSXP, (R_xlen_t)count);
  memset(REAL(zeros), 0, count * sizeof(double));
  return zeros;
}
