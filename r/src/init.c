#define _GNU_SOURCE
#include "glue.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <dlfcn.h>

// The environment variables WEFT_CC, WEFT_CACHE_DIR and WEFT_THREADS outrank these.
SEXP ffi_configure(SEXP cache_dir) {
  settle(weft_set_compiler(WEFT_R_COMPILER));
  settle(weft_set_cache_dir(Rf_translateChar(Rf_asChar(cache_dir))));
  return R_NilValue;
}

SEXP ffi_set_threads(SEXP threads) {
  settle(weft_set_threads(Rf_asInteger(threads)));
  return R_NilValue;
}

// bootstrap.R lists every function of this folder that is named ffi_*.
extern const R_CallMethodDef entries[];

// Finalisers and the core's threads outlive dyn.unload(), so this code must stay mapped.
static void pin_library(void) {
  Dl_info self;
  if (dladdr(entries, &self)) dlopen(self.dli_fname, RTLD_NOW | RTLD_NODELETE);
}

attribute_visible void R_init_weft(DllInfo *library) {
  R_registerRoutines(library, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
  pin_library();
  install_handlers();
  install_saving();
  install_callables();
}
