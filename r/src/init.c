#define _GNU_SOURCE
#include "glue.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <dlfcn.h>

// The environment variables WEFT_CC, WEFT_CACHE_DIR and WEFT_THREADS outrank these.
SEXP ffi_configure(SEXP cache_dir, SEXP threads) {
  settle(weft_set_compiler(WEFT_R_COMPILER));
  settle(weft_set_cache_dir(Rf_translateChar(Rf_asChar(cache_dir))));
  settle(weft_set_threads(Rf_asInteger(threads)));
  return R_NilValue;
}

// The cast through void (*)(void) is the one that compilers take as deliberate.
#define ENTRY(name, arity)                                                                                   \
  { #name, (DL_FUNC)(void (*)(void))name, arity }

static const R_CallMethodDef entries[] = {
    ENTRY(ffi_configure, 2),       ENTRY(ffi_device_list, 0),      ENTRY(ffi_device_describe, 1),
    ENTRY(ffi_device_sync, 1),     ENTRY(ffi_buffer_create, 3),    ENTRY(ffi_buffer_copy, 2),
    ENTRY(ffi_buffer_describe, 1), ENTRY(ffi_buffer_positions, 1), ENTRY(ffi_buffer_read, 2),
    ENTRY(ffi_buffer_wait, 1),     ENTRY(ffi_buffer_is_ready, 1),  ENTRY(ffi_buffer_gather, 2),
    ENTRY(ffi_buffer_scatter, 3),  ENTRY(ffi_module_compile, 3),   ENTRY(ffi_module_describe, 1),
    ENTRY(ffi_module_kernel, 2),   ENTRY(ffi_kernel_call, 6),      {NULL, NULL, 0},
};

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
}
