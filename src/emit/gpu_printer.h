// What the files of the GPU printer share. Generated names: v for temporaries, x for variables, p for
// parameters, m for memories, f for functions. Capitals are the macros of stdlib/targets/.
#ifndef WEFT_EMIT_GPU_PRINTER_H
#define WEFT_EMIT_GPU_PRINTER_H

#include "emit/gpu.h"
#include "ir/optimisations.h"
#include "ir/uniformity.h"

// The parts of the prelude that a program needs.
typedef struct {
  bool doubles, atomics64, tables;
} gpu_needs;

typedef struct {
  ir_target target;
  void (*prelude)(text *out, gpu_needs needs);
  // Declares `name` as a type of 2 or more cells, aligned to its size, with the members s0 to sf.
  void (*declare_vector)(text *out, const char *name, ir_cell cell, uint32_t lanes);
  // The function, or NULL if it must be done by compare-and-swap. Its cell is unsigned, unless it is a float
  // or the operation is signed.
  const char *(*atomic)(ir_op combine, ir_cell cell);
  const char *single_suffix; // Of the maths functions for IR_F32.
  // If not 0, declarations past this size, and __local arguments, are parts of one array sized at launch.
  uint64_t static_local_bytes;
  bool joins_sums;      // The prelude has sum_f32() and sum_f64(), for an accumulate to a buffer.
  bool has_tables;      // The prelude has table_exp(), table_log() and table_log1p().
  bool takes_ptx;       // It is followed by ptx.h.
  bool avoids_barriers; // See gpu_serialise_groups().
} gpu_dialect;

enum { GPU_MAX_ACCESS_BYTES = 16 };

typedef struct {
  arena *pool;
  const gpu_dialect *dialect;
  const ir_program *program;
  const uint32_t *threads; // See gpu_code.
  bool is_serial;
  text *out;
  int depth;
  gpu_needs needs;
  uint32_t lanes_used[IR_CELL_PTR]; // By cell: the sum of the distinct widths at which it is accessed.
  bool has_barriers;
  bool communicates;      // Items may read what others wrote: there are barriers, fences or atomics.
  const bool *waits;      // By id, in the function being printed: see gpu_find_waits(). Or NULL.
  const bool *prefetches; // Likewise: see gpu_plan_prefetches().
  bool *stays_apart;      // By function id: the device's compiler must not inline it.
  bool keeps_calls, shares_operations;
  LIST(const ir_instr *) shared; // A model of each operation that has become a function.
} gpu_printer;

static inline bool gpu_optimises(const gpu_printer *p, ir_optimisation which) {
  return ir_optimises(p->program->module, which);
}

gpu_code gpu_emit(arena *pool, const gpu_dialect *dialect, const ir_module *module, const ir_kernel *kernel,
                  const ir_variant *variant);

enum { GPU_MOST_BUNDLED = 4 };

// Each thread takes `items` items of its group, evenly spaced along `axis`.
typedef struct {
  uint32_t items, axis;
} gpu_bundle;

static inline bool gpu_is_global_load(const ir_instr *instr) {
  return instr->op == IR_LOAD && instr->access.memory->space == IR_GLOBAL;
}

// The innermost, or NULL.
static inline const ir_instr *gpu_loop_around(const ir_instr *instr) {
  const ir_instr *loop = instr->parent->owner;
  while (loop && loop->op != IR_LOOP) loop = loop->parent->owner;
  return loop;
}

// Whether some of a group's items may skip the instruction.
bool gpu_may_part(const ir_uniformity *shapes, const ir_instr *instr);

// The bundle that the variant allows and that should pay. It may fix the variant's group.
gpu_bundle gpu_plan_bundle(ir_program *program);
// Rewrites the entry to run several items.
void gpu_bundle_items(ir_program *program, gpu_bundle bundle);

// By id: what each value of the entry gains from one item to the next along the axis. `group` is the entry's
// uniformity across a group.
const ir_shape *gpu_find_strides(arena *pool, const ir_function *entry, const ir_uniformity *group,
                                 uint32_t axis);

// Where neighbouring items touch a buffer: at one place, side by side, in neighbouring records, or anywhere.
typedef enum { GPU_STAYS, GPU_STREAMS, GPU_PICKS_MEMBER, GPU_JUMPS } gpu_pattern;
// GPU_STAYS for what is no access to a buffer.
gpu_pattern gpu_pattern_of(const ir_shape *strides, const ir_instr *instr);

// By id: the entry's loads that are worth gpu_print_prefetch(). Or NULL.
const bool *gpu_plan_prefetches(const ir_program *program);
void gpu_print_prefetch(gpu_printer *p, const ir_instr *load);

// Whether this is an rsqrt of a float that cannot be subnormal.
bool gpu_is_plain_root(const ir_instr *instr);

// Afterwards each block marked IR_REGION is to be run for each item in turn, which IR_LANE numbers.
void gpu_serialise_groups(ir_program *program);

// Only where an item stops at a fault.
void gpu_lift_arm_checks(ir_module *module, ir_function *function);
void gpu_defer_loop_checks(ir_module *module, ir_function *function);
void gpu_merge_checks(const ir_program *program, ir_function *function);

// Sets `stays_apart`, `keeps_calls` and `shares_operations`.
void gpu_plan_calls(gpu_printer *p);
// The pattern of a call that does this operation, or NULL if it is done in place.
const char *gpu_shared_operation(gpu_printer *p, const ir_instr *instr);
void gpu_print_shared_operations(gpu_printer *p, text *out);

void gpu_line(gpu_printer *p, const char *format, ...) PRINTF_LIKE(2, 3);

// A name or a literal, which binds as tightly as a cast and may be repeated.
const char *gpu_operand(gpu_printer *p, const ir_instr *value);
// The expression for a pure instruction.
const char *gpu_expression(gpu_printer *p, const ir_instr *instr);
// The expression for the `combine` of an atomic.
const char *gpu_combine(gpu_printer *p, ir_op op, ir_type type, const char *a, const char *b);

const char *gpu_cell_name(ir_cell cell);
void gpu_print_access(gpu_printer *p, const ir_instr *instr);

// The declarations and statements of the function, without its braces.
void gpu_print_body(gpu_printer *p, const ir_function *function);

// By id: the loops that may wait on another item, and so for ever if that item has stopped at a fault. NULL
// if there are none.
const bool *gpu_find_waits(arena *pool, const ir_function *entry);

#endif
