// From the front end's IR to the small subset that emitters print.
#ifndef WEFT_IR_LOWER_H
#define WEFT_IR_LOWER_H

#include "ir/ir.h"

// The front end's last steps, inside arena_run() on the module's arena. Afterwards the module never changes,
// and any number of threads may read it.
void ir_fuse(ir_module *module);            // Forms IR_MAD within expressions, where IR_MAY_FUSE allows.
void ir_analyse_kernels(ir_module *module); // Fills in what ir_kernel and ir_parameter say that it does.

enum { IR_MAX_LAUNCH_SIZED = 8, IR_BUFFER_ALIGNMENT = 16 };

// The facts about a launch that code is specialised on. Zero it first: variants are compared as bytes.
typedef struct {
  uint32_t group[3];   // Zeros: known only at run time. Always given for a kernel that cooperates.
  bool partial_groups; // The group may not divide the range.
  bool has_offset;     // Otherwise the offsets are 0.
  bool wide;           // Otherwise offset + range, rounded up to whole groups, is below 2^31 on each axis.
  bool overlap;        // A buffer that is written may overlap another argument.
  bool unaligned;      // Otherwise each buffer on a GPU starts at a multiple of IR_BUFFER_ALIGNMENT.
  uint8_t extra_bits;  // Every buffer has fewer than 2^(31 + extra_bits) bytes.
  uint8_t bundle_axes; // A bit for each axis along which a GPU thread may take several items.
  // The values of the parameters that size private arrays, in the order of the parameters.
  int64_t counts[IR_MAX_LAUNCH_SIZED];
} ir_variant;

#define IR_ANY_LAUNCH                                                                                        \
  { .partial_groups = true, .has_offset = true, .wide = true, .overlap = true, .extra_bits = 32 }

// Whether a private array belongs to the kernel's function, or to the entry of a derived kernel.
bool ir_is_kernels_own(const ir_kernel *kernel, const ir_memory *memory);
// Whether this parameter is some memory's count_parameter.
bool ir_sizes_memory(const ir_module *module, const ir_kernel *kernel, size_t parameter);

// Finds weft's own version of a maths function, in a finished module of `pool`. NULL if there is none.
typedef struct ir_target ir_target;
typedef const ir_function *ir_maths_finder(arena *pool, ir_math math, ir_type type, const ir_target *target,
                                           const ir_module **module);

struct ir_target {
  ir_maths_finder *find_maths; // NULL leaves every IR_MATH to the emitter.
  bool has_fma;
  bool has_scaling;        // IR_SCALE and its kin, and a lookup in a small table, are one instruction each.
  uint64_t stack_bytes;    // For each recursion of each item. 0 suits a GPU.
  bool runs_surplus_items; // A GPU starts whole groups, so the program must send surplus items home.
  // Whether one item can stop at a fault while its group goes on through barriers. If not, as in OpenCL,
  // IR_CHECK only records the fault, and the IR around it stops the item.
  bool stops_at_fault;
};

// A GPU sets its stack aside for every thread that it can hold.
enum { IR_CPU_STACK_BYTES = 1 << 20, IR_GPU_STACK_BYTES = 16 * 1024 };

// A kernel ready to print. Its functions obey these rules on top of those of ir.h:
// - There are no labels, gotos, recursion, pointers, collectives, IR_PRINT or IR_ACCUMULATE. Every access is
//   direct and, unless the module is unchecked, has been proved safe or follows its IR_CHECK.
// - Only the entry has IR_QUERY, IR_MEMORY_SIZE or barriers, or touches arguments and local memory. Other
//   functions touch their own private memories, constants, statics and the log.
// - Every hardware thread of a group reaches each barrier, surplus and returned items too.
// - Memories have their final sizes, and the entry itself gives statics their first values.
typedef struct {
  ir_module *module; // Lists callees before their callers, and the entry last.
  ir_kernel *kernel;
  ir_variant variant;
  LIST(ir_memory *) memories;  // Those that the functions use, in the order of their ids.
  LIST(const ir_site *) sites; // By IR_CHECK's number, less one.
  ir_memory *log;              // An IR_GLOBAL memory that is no parameter, or NULL. See IR_LOG_WORDS.
  bool sums_atomically; // Some accumulate of floats to a buffer has become an atomic add, so order matters.
} ir_program;

// Works on a copy, inside arena_run(pool). The program refers to the original's names and source files.
ir_program *ir_lower(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
                     const ir_target *target);

// Each launch has one, zeroed. The first item to fault claims it, by an atomic change of `site`.
typedef struct {
  uint32_t site, turn; // See ir_chunk_kernel().
  int64_t value;       // Extended by its sign.
  uint64_t item[3];
} ir_fault_record;

// printf's log is IR_LOG_WORDS 64-bit words. The low half of word 0, zero at launch, counts the words that
// are taken after it, and passes IR_LOG_WORDS - 1 if output was lost. A record is the index of its format
// plus one, then its operands. A zero in place of an index ends the log.
enum { IR_LOG_WORDS = 128 * 1024 };

#endif
