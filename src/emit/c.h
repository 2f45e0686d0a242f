// IR to vector C, for GCC and Clang.
#ifndef WEFT_EMIT_C_H
#define WEFT_EMIT_C_H

#include "ir/lower.h"

typedef enum {
  C_ISA_BASELINE, // 128 bits, on any processor.
  C_ISA_AVX2,     // With FMA.
  C_ISA_AVX512    // F, VL, DQ and BW.
} c_isa;

typedef struct {
  // A scalar's bits, as IR_CONST holds them; the address of a buffer or of bytes passed by value; or, for a
  // __local argument, its offset in the scratch memory, a multiple of 64 and at least `scratch_bytes`.
  uint64_t value;
  uint64_t size; // Of a buffer or __local argument, in bytes.
} c_argument;

// The generated code declares the same.
typedef struct {
  uint64_t size[3], group[3], offset[3], group_count[3], rank;
  const c_argument *arguments;
  ir_fault_record *fault;
  const int *cancel; // Polled by loops: when it is not zero, the entry soon returns.
  uint64_t *log;     // If the kernel prints.
} c_launch;

// Runs the groups from `first` up to `end`, numbered with axis 0 fastest. `scratch` is the calling thread's
// own, aligned to 64. Returns 0, or 1 if it stopped at a fault or was cancelled.
typedef int c_entry(const c_launch *launch, uint64_t first, uint64_t end, void *scratch);
#define C_ENTRY_NAME "weft_entry"

typedef struct {
  const char *source;
  const ir_program *program;
  uint64_t scratch_bytes;
  uint32_t gang;    // Items that run at once. Groups are best a multiple of it along axis 0.
  uint64_t cost;    // Roughly the operations of one item, or UINT64_MAX if it has loops of unknown length.
  bool wants_tiles; // Groups are best a gang wide and some gangs high, as for a transpose.
} c_code;

// Inside arena_run(pool). Items run in gangs along axis 0 of a group. If the variant fixes a group that is
// short along that axis, gangs span its rows instead. Any group size works, unless the variant fixes one.
c_code emit_c(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
              c_isa isa, ir_maths_finder *find_maths);

// What the source must be compiled with, beside the flags that make a shared library and -lm. NULL-ended.
const char *const *emit_c_flags(c_isa isa, bool is_clang);

#endif
