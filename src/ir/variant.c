#include "ir/lower.h"

bool ir_sizes_memory(const ir_module *module, const ir_kernel *kernel, size_t parameter) {
  // Memories do not say whose parameter they mean, but such an array is the kernel function's own.
  IR_WALK (call, kernel->entry) {
    if (call->op != IR_CALL) continue;
    for (size_t k = 0; k < module->memories.count; k++) {
      const ir_memory *memory = module->memories.items[k];
      if (memory->owner == call->callee && memory->count_parameter == (int)parameter) return true;
    }
  }
  return false;
}
