// weft_module() has checked that its arguments are strings.
#include "glue.h"

SEXP ffi_module_compile(SEXP code, SEXP file, SEXP options) {
  R_xlen_t count = XLENGTH(options);
  const char **words = (const char **)R_alloc((size_t)count + 1, sizeof *words);
  for (R_xlen_t index = 0; index < count; index++)
    words[index] = Rf_translateChar(STRING_ELT(options, index));
  words[count] = NULL;
  const char *path = file == R_NilValue ? NULL : Rf_translateChar(STRING_ELT(file, 0));
  const char *source = path ? NULL : CHAR(STRING_ELT(code, 0));

  SEXP handle = PROTECT(handle_new(HANDLE_MODULE));
  weft_module *module = NULL;
  weft_status status =
      path ? weft_module_compile_file(path, words, &module) : weft_module_compile(source, words, &module);
  R_SetExternalPtrAddr(handle, module);
  settle(status);
  UNPROTECT(1);
  return handle;
}

SEXP ffi_module_describe(SEXP module) {
  const weft_module_info *info = weft_module_describe(handle_get(module, HANDLE_MODULE, (subject){0}));
  const char *names[] = {"warnings", "kernels", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, utf8_string(info->warnings));
  SEXP kernels = SET_VECTOR_ELT(list, 1, Rf_allocVector(STRSXP, (R_xlen_t)info->kernel_count));
  for (size_t index = 0; index < info->kernel_count; index++)
    SET_STRING_ELT(kernels, (R_xlen_t)index, Rf_mkCharCE(info->kernel_names[index], CE_UTF8));
  UNPROTECT(1);
  return list;
}

bool kernel_needs_group(const weft_kernel_info *info) {
  return info->needs_group && !info->required_group[0];
}

// A shadow that the kernel leaves alone is a derivative all the same.
bool parameter_is_result(const weft_parameter_info *parameter) {
  return parameter->kind == WEFT_PARAMETER_BUFFER &&
         (parameter->writes || (parameter->shadow_of && !parameter->reads));
}

SEXP kernel_description(SEXP handle) {
  const weft_kernel_info *info = weft_kernel_describe(R_ExternalPtrAddr(handle));
  const char *names[] = {"handle", "signature", "needs_group", "has_results", "parameters", "writes", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, handle);
  SET_VECTOR_ELT(list, 1, utf8_string(info->signature));
  SET_VECTOR_ELT(list, 2, Rf_ScalarLogical(kernel_needs_group(info)));
  SEXP parameters = SET_VECTOR_ELT(list, 4, Rf_allocVector(STRSXP, (R_xlen_t)info->parameter_count));
  SEXP writes = SET_VECTOR_ELT(list, 5, Rf_allocVector(LGLSXP, (R_xlen_t)info->parameter_count));
  bool has_results = false;
  for (R_xlen_t index = 0; index < XLENGTH(writes); index++) {
    SET_STRING_ELT(parameters, index, Rf_mkCharCE(info->parameters[index]->name, CE_UTF8));
    SET_LOGICAL_ELT(writes, index, parameter_is_result(info->parameters[index]));
    has_results = has_results || LOGICAL_ELT(writes, index);
  }
  SET_VECTOR_ELT(list, 3, Rf_ScalarLogical(has_results));
  UNPROTECT(1);
  return list;
}

SEXP ffi_module_kernel(SEXP module, SEXP name) {
  weft_module *owner = handle_get(module, HANDLE_MODULE, (subject){0});
  const char *wanted = Rf_translateCharUTF8(STRING_ELT(name, 0));
  SEXP handle = PROTECT(handle_new(HANDLE_KERNEL));
  prepare_saving(handle, module);

  weft_kernel *kernel = NULL;
  weft_status status = weft_module_kernel(owner, wanted, &kernel);
  R_SetExternalPtrAddr(handle, kernel);
  settle(status);
  SEXP description = kernel_description(handle);
  UNPROTECT(1);
  return description;
}
