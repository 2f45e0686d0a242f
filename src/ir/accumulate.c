// An accumulate that ir_chunk_kernel() has not taken over is an atomic add.
#include "ir/passes.h"

void ir_lower_accumulates(ir_program *program, ir_function *function) {
  IR_WALK (instr, function) {
    if (instr->op != IR_ACCUMULATE) continue;
    instr->op = IR_ATOMIC;
    instr->type = instr->args[1]->type;
    instr->access.combine = ir_is_float(instr->type) ? IR_FADD : IR_ADD;
    instr->access.is_sum = true;
    const ir_memory *target = instr->access.memory;
    program->sums_atomically |=
        ir_is_float(instr->type) && target->space == IR_GLOBAL && !target->is_unshared;
  }
}
