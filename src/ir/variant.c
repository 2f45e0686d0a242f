#include "ir/lower.h"

bool ir_is_kernels_own(const ir_kernel *kernel, const ir_memory *memory) {
  if (memory->owner == kernel->entry) return true;
  IR_EACH (call, &kernel->entry->body) {
    if (call->op == IR_CALL && call->callee == memory->owner) return true;
  }
  return false;
}

bool ir_sizes_memory(const ir_module *module, const ir_kernel *kernel, size_t parameter) {
  if (!kernel->parameters.items[parameter].may_size_memory) return false;
  // Memories do not say whose parameter they mean, but such an array is the kernel's own.
  for (size_t k = 0; k < module->memories.count; k++) {
    const ir_memory *memory = module->memories.items[k];
    if (memory->count_parameter == (int)parameter && ir_is_kernels_own(kernel, memory)) return true;
  }
  return false;
}
