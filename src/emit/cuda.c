// The CUDA dialect.
#include "base/embedded.h"
#include "emit/gpu_printer.h"

#include <inttypes.h>

static void prelude(text *out, gpu_needs needs) {
  text_add(out, embedded_text("targets/cuda.h"));
  if (needs.tables) text_add(out, embedded_text("targets/cuda_maths.h"));
}

static void declare_vector(text *out, const char *name, ir_cell cell, uint32_t lanes) {
  text_format(out, "struct ALIGNED(%" PRIu32 ") MAY_ALIAS %s { %s s0", lanes * ir_cell_size(cell), name,
              gpu_cell_name(cell));
  for (uint32_t k = 1; k < lanes; k++) text_format(out, ", s%" PRIx32, k);
  text_add(out, "; };\n");
}

static const char *atomic(ir_op combine, ir_cell cell) {
  switch (combine) {
  case IR_ADD: return "atomicAdd";
  case IR_FADD: return cell == IR_CELL_F32 ? "atomic_add_f32" : "atomicAdd";
  case IR_AND: return "atomicAnd";
  case IR_OR: return "atomicOr";
  case IR_XOR: return "atomicXor";
  case IR_SMIN:
  case IR_UMIN: return "atomicMin";
  case IR_SMAX:
  case IR_UMAX: return "atomicMax";
  default: return NULL;
  }
}

gpu_code emit_cuda(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant) {
  static const gpu_dialect cuda = {
      .target = {.has_fma = true, .runs_surplus_items = true, .stops_at_fault = true},
      .prelude = prelude,
      .declare_vector = declare_vector,
      .atomic = atomic,
      .joins_sums = true,
      .has_tables = true,
      .takes_ptx = true,
      .single_suffix = "f",
      .static_local_bytes = 48 << 10};
  return gpu_emit(pool, &cuda, module, kernel, variant);
}
