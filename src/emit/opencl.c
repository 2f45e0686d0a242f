// The OpenCL dialect.
#include "base/embedded.h"
#include "emit/gpu_printer.h"

#include <inttypes.h>

static void prelude(text *out, gpu_needs needs) {
  text_add(out, embedded_text("targets/opencl.cl"));
  if (needs.doubles) text_add(out, embedded_text("targets/opencl_doubles.cl"));
  if (needs.atomics64) text_add(out, embedded_text("targets/opencl_atomics64.cl"));
}

static void declare_vector(text *out, const char *name, ir_cell cell, uint32_t lanes) {
  static const char *const names[] = {"char", "uchar", "short", "ushort", "int", "long", "float", "double"};
  text_format(out, "typedef %s%" PRIu32 " MAY_ALIAS %s;\n", names[cell], lanes, name);
}

// At 64 bits only the base extension is relied on.
static const char *atomic(ir_op combine, ir_cell cell) {
  if (cell == IR_CELL_I64) return combine == IR_ADD ? "atom_add" : NULL;
  switch (combine) {
  case IR_ADD: return "atomic_add";
  case IR_AND: return "atomic_and";
  case IR_OR: return "atomic_or";
  case IR_XOR: return "atomic_xor";
  case IR_SMIN:
  case IR_UMIN: return "atomic_min";
  case IR_SMAX:
  case IR_UMAX: return "atomic_max";
  default: return NULL;
  }
}

gpu_code emit_opencl(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
                     unsigned traits) {
  bool takes_ptx = (traits & OPENCL_TAKES_PTX) && ir_optimises(module, IR_OPT_PTX);
  gpu_dialect opencl = {
      .target = {.has_fma = traits & OPENCL_HAS_FMA, .runs_surplus_items = true, .stops_at_fault = takes_ptx},
      .prelude = prelude,
      .declare_vector = declare_vector,
      .atomic = atomic,
      .single_suffix = "",
      .takes_ptx = takes_ptx,
      .avoids_barriers = traits & OPENCL_MISHANDLES_BARRIERS};
  return gpu_emit(pool, &opencl, module, kernel, variant);
}
