#include "ir/passes.h"

void ir_lower_accumulates(ir_program *program, ir_function *function) {
  (void)program;
  IR_WALK (instr, function) {
    if (instr->op != IR_ACCUMULATE) continue;
    instr->op = IR_ATOMIC;
    instr->type = instr->args[1]->type;
    instr->access.combine = ir_is_float(instr->type) ? IR_FADD : IR_ADD;
  }
}
