// What the files of the GPU printer share. Generated names: v for temporaries, x for variables, p for
// parameters, m for memories, f for functions. Capitals are the macros of stdlib/targets/.
#ifndef WEFT_EMIT_GPU_PRINTER_H
#define WEFT_EMIT_GPU_PRINTER_H

#include "emit/gpu.h"

// The parts of the prelude that a program needs.
typedef struct {
  bool doubles, atomics64;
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
  bool communicates; // Items may read what others wrote: there are barriers, fences or atomics.
  const bool *waits; // By id, in the function being printed: see gpu_find_waits(). Or NULL.
  bool *stays_apart; // By function id: the device's compiler must not inline it.
  bool keeps_calls, shares_operations;
  LIST(const ir_instr *) shared; // A model of each operation that has become a function.
} gpu_printer;

gpu_code gpu_emit(arena *pool, const gpu_dialect *dialect, const ir_module *module, const ir_kernel *kernel,
                  const ir_variant *variant);

// Each thread takes `items` items of its group, evenly spaced along `axis`.
typedef struct {
  uint32_t items, axis;
} gpu_bundle;

// Rewrites the entry to run several items, if the variant allows that and it should pay.
gpu_bundle gpu_bundle_items(ir_program *program);

// Afterwards each block marked IR_REGION is to be run for each item in turn, which IR_LANE numbers.
void gpu_serialise_groups(ir_program *program);

// Only where an item stops at a fault.
void gpu_merge_checks(ir_module *module, ir_function *function);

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
