#include "glue.h"
#include "system.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

// The environment variables WEFT_CC, WEFT_CACHE_DIR and WEFT_THREADS outrank these.
SEXP ffi_configure(SEXP cache_dir, SEXP compiler) {
  settle(weft_set_compiler(compiler == R_NilValue ? WEFT_R_COMPILER : Rf_translateChar(Rf_asChar(compiler))));
  settle(weft_set_cache_dir(Rf_translateChar(Rf_asChar(cache_dir))));
  return R_NilValue;
}

SEXP ffi_set_threads(SEXP threads) {
  settle(weft_set_threads(Rf_asInteger(threads)));
  return R_NilValue;
}

// bootstrap.R lists every function of this folder that is named ffi_*.
extern const R_CallMethodDef entries[];

attribute_visible void R_init_weft(DllInfo *library) {
  R_registerRoutines(library, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
  pin_own_library(); // Finalisers and the core's threads outlive dyn.unload().
  install_handlers();
  install_saving();
  install_callables();
}
