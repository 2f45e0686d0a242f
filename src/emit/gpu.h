// IR to CUDA C, for NVRTC, and to OpenCL C 1.2.
#ifndef WEFT_EMIT_GPU_H
#define WEFT_EMIT_GPU_H

#include "ir/lower.h"

#define GPU_ENTRY_NAME "weft_entry"

// If the variant fixes no group, any group of up to this many items works.
enum { GPU_FREE_GROUP_ITEMS = 256 };
// Enough neighbours along axis 0 for whole memory transactions on any GPU.
enum { GPU_ROW_ITEMS = 64 };

// A range may be started in several pieces, each a box of whole groups.
typedef struct {
  uint64_t size[3], offset[3], group_count[3], rank; // Of the whole range.
  uint64_t first_group[3], first_item[3];            // The piece's first group id and global id.
} gpu_header;

// The group that a bundle fixes is one row of GPU_BUNDLE_SPAN items, or, in a range with many rows, it
// divides GPU_FREE_GROUP_ITEMS by GPU_BUNDLE_ROWS.
enum { GPU_BUNDLE_SPAN = 1024, GPU_BUNDLE_ROWS = 64 };

// The entry's parameters are, in order:
// 1. A struct of `word_count` 64-bit words: a gpu_header, then gpu_parameter_words() for each of the kernel's
//    parameters. They hold a scalar's bits; a buffer's size; the size of a __local argument and, for CUDA,
//    its offset in dynamic shared memory; or the bytes of a value.
// 2. If the program has sites, its ir_fault_record. For CUDA, where that is in host memory, then a zeroed
// 32-bit
//    word on the device, which items contend for instead.
// 3. The log, if there is one.
// 4. The arguments listed in `pointers`.
typedef struct {
  const char *source;
  const ir_program *program;
  // If the program's variant fixes a group, the threads that run it; they may be fewer than its items. A
  // launch must use that group even if it was planned with another.
  uint32_t threads[3];
  uint32_t bundle_axis; // What a site's `item_step` is along.
  bool wants_registers; // NVIDIA's compiler should not hold the kernel to few.
  size_t word_count;
  LIST(uint32_t) pointers; // Parameters of the kernel: buffers and, for OpenCL, __local arguments.
  uint64_t local_bytes;    // Declared by the program, with padding.
  uint64_t dynamic_bytes;  // CUDA: those of them that lie at the start of dynamic shared memory.
  uint64_t private_bytes;  // For each item, at most.
  uint64_t constant_bytes;
} gpu_code;

size_t gpu_parameter_words(const ir_parameter *parameter);

// Traits of an OpenCL device.
enum { OPENCL_HAS_FMA = 1, OPENCL_MISHANDLES_BARRIERS = 2, OPENCL_TAKES_PTX = 4 };

// Both work inside arena_run(pool). CUDA must be compiled with --fmad=false.
gpu_code emit_cuda(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant);
gpu_code emit_opencl(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
                     unsigned traits);

#endif
