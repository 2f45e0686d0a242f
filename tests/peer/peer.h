// Untranslated OpenCL C on a real driver: the independent side of the benchmark and of differential tests.
// Link the target weft_peer. Failures leave their sentence for weft_last_error().
#ifndef WEFT_TESTS_PEER_H
#define WEFT_TESTS_PEER_H

#include "weft.h"

typedef struct peer_device peer_device;
typedef struct peer_kernel peer_kernel;

typedef enum {
  PEER_BUFFER, // `size` bytes, which start as a copy of `data`.
  PEER_VALUE,  // The bytes of a scalar, vector or struct, in the parameter's own type.
  PEER_LOCAL   // `size` bytes of local memory.
} peer_arg_kind;

typedef struct {
  peer_arg_kind kind;
  void *data;
  size_t size;
} peer_arg;

// The device that weft calls opencl:index. WEFT_ERROR_UNAVAILABLE if there is none.
weft_status peer_open(size_t index, peer_device **out);
const char *peer_name(const peer_device *device);
const char *peer_driver(const peer_device *device); // Its platform's name, and its version.
void peer_close(peer_device *device);

// `options` are the driver's own, or NULL. A WEFT_ERROR_COMPILE quotes the driver's log.
weft_status peer_compile(peer_device *device, const char *source, const char *options, const char *name,
                         peer_kernel **out);
void peer_release(peer_kernel *kernel);

// Binds, launches, and copies every buffer back over its `data`.
weft_status peer_run(peer_kernel *kernel, const weft_range *range, const peer_arg *args, size_t count);

// The same steps one by one. Each has finished on return.
weft_status peer_bind(peer_kernel *kernel, const peer_arg *args, size_t count);
weft_status peer_launch(peer_kernel *kernel, const weft_range *range);
weft_status peer_read(peer_kernel *kernel, size_t argument, void *to, size_t size);

#endif
