// weft: write a kernel once, run it on the CPU, CUDA and OpenCL.
#ifndef WEFT_H
#define WEFT_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
  WEFT_OK = 0,
  WEFT_ERROR_ARGUMENT,    // The call's arguments are wrong.
  WEFT_ERROR_COMPILE,     // The kernel source is wrong.
  WEFT_ERROR_UNAVAILABLE, // The device, or a library or compiler that it needs, is missing.
  WEFT_ERROR_UNSUPPORTED, // The device cannot do this, or a stated limit is passed.
  WEFT_ERROR_MEMORY,      // Host or device memory ran out.
  WEFT_ERROR_FAULT,       // A kernel went wrong while it ran.
  WEFT_ERROR_CANCELLED,   // The work was interrupted.
  WEFT_ERROR_SYSTEM,      // A driver or the operating system failed.
  WEFT_ERROR_INTERNAL     // A bug in weft.
} weft_status;

typedef enum {
  WEFT_BOOL,
  WEFT_I8,
  WEFT_I16,
  WEFT_I32,
  WEFT_I64,
  WEFT_U8,
  WEFT_U16,
  WEFT_U32,
  WEFT_U64,
  WEFT_F32,
  WEFT_F64
} weft_dtype;

// This thread's last failure.
const char *weft_last_error(void);

#endif
