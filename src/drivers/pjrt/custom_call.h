// XLA takes one handler for a name, for good, and passes it nothing that says which name was called. So it is
// given a trampoline of weft's for each name and plugin, which looks up what the name means at the time.
#ifndef WEFT_DRIVERS_PJRT_CUSTOM_CALL_H
#define WEFT_DRIVERS_PJRT_CUSTOM_CALL_H

#include "drivers/pjrt/plugin.h"
#include "weft_ffi.h"

// PJRT's extension for the FFI.
typedef struct {
  size_t struct_size;
  const char *target_name;
  size_t target_name_size;
  weft_ffi_error *(*handler)(weft_ffi_frame *frame);
  const char *platform_name;
  size_t platform_name_size;
  int traits;
} pjrt_ffi_registration;

typedef struct {
  pjrt_extension base;
  pjrt_function *type_register, *user_data_add;
  pjrt_error *(*register_handler)(pjrt_ffi_registration *arguments);
} pjrt_ffi_extension;

typedef weft_ffi_error *ffi_handler(weft_ffi_frame *frame);

// Each calls custom_call_dispatch() with its own index.
enum { TRAMPOLINE_COUNT = 1024 };
extern ffi_handler *const custom_call_trampolines[TRAMPOLINE_COUNT];
weft_ffi_error *custom_call_dispatch(weft_ffi_frame *frame, size_t index);

// What a name means at present. A handler, and a name that weft does not know, are foreign.
typedef enum { CALL_FOREIGN, CALL_KERNEL, CALL_DECOMPOSITION, CALL_PRINT } custom_call_kind;
custom_call_kind custom_call_kind_of(const char *name, const char *platform);

#endif
