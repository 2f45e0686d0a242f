// Kernels that are compiled when a package is installed. ship.R has checked the arguments.
#include "glue.h"
#include "system.h"

// Each module is given by one of its kernels, and has a vector of groups with three sizes each.
SEXP ffi_build(SEXP kernels, SEXP symbols, SEXP groups, SEXP path) {
  size_t count = (size_t)XLENGTH(kernels);
  weft_build_item *items = (weft_build_item *)R_alloc(count, sizeof *items);
  for (R_xlen_t index = 0; index < XLENGTH(kernels); index++) {
    SEXP given = VECTOR_ELT(groups, index);
    size_t *sizes = (size_t *)R_alloc((size_t)XLENGTH(given), sizeof *sizes);
    for (R_xlen_t k = 0; k < XLENGTH(given); k++) sizes[k] = (size_t)INTEGER(given)[k];
    SEXP module = handle_origin(VECTOR_ELT(kernels, index));
    items[index] = (weft_build_item){handle_get(module, HANDLE_MODULE, (subject){0}),
                                     CHAR(STRING_ELT(symbols, index)), sizes, (size_t)XLENGTH(given) / 3};
  }
  settle(weft_build(items, count, Rf_translateChar(STRING_ELT(path, 0))));
  return R_NilValue;
}

// NULL if the loaded library lacks the symbol. R would find only what the package has registered.
SEXP ffi_module_built(SEXP library_path, SEXP symbol) {
  const char *path = Rf_translateChar(STRING_ELT(library_path, 0));
  SEXP handle = PROTECT(handle_new(HANDLE_MODULE));
  const weft_built *built = find_loaded_symbol(path, CHAR(STRING_ELT(symbol, 0)));
  weft_module *module = NULL;
  weft_status status = built ? weft_module_load_built(built, &module) : WEFT_OK;
  R_SetExternalPtrAddr(handle, module);
  settle(status);
  UNPROTECT(1);
  return built ? handle : R_NilValue;
}
