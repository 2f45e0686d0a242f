// The binary layout of DLPack 1.x. weft.h names the two outer structs and leaves them incomplete, so that a
// user's own dlpack.h can define them.
#ifndef WEFT_RUNTIME_DLPACK_H
#define WEFT_RUNTIME_DLPACK_H

#include "weft.h"

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 };
// Kinds of device.
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_PINNED = 3, DLPACK_CUDA_MANAGED = 13 };
// Kinds of element.
enum { DLPACK_SIGNED = 0, DLPACK_UNSIGNED = 1, DLPACK_FLOAT = 2, DLPACK_BOOL = 6 };

typedef struct {
  uint8_t kind, bits;
  uint16_t lanes;
} dlpack_type;

typedef struct {
  void *base;
  int32_t device_kind, device_index;
  int32_t rank;
  dlpack_type type;
  int64_t *shape;
  int64_t *strides; // In elements. Older producers give NULL for row-major.
  uint64_t offset;  // Bytes from `base` to the first element.
} dlpack_tensor;

struct DLManagedTensor {
  dlpack_tensor tensor;
  void *owner;
  void (*deleter)(struct DLManagedTensor *self); // May be NULL.
};

// With another major version, nothing after `flags` may be read.
struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *owner;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  dlpack_tensor tensor;
};

#endif
