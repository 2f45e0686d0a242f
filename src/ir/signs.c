// In a product, a minus sign moves to a constant factor, where it costs nothing. C compilers do that only for
// a negation that has one use.
#include "ir/passes.h"

void ir_fold_signs(ir_module *module, ir_function *function) {
  IR_WALK (instr, function) {
    if (instr->op != IR_FMUL && instr->op != IR_FMA && instr->op != IR_MAD) continue;
    int negated = instr->args[0]->op == IR_CONST;
    const ir_instr *factor = instr->args[!negated];
    if (instr->args[negated]->op != IR_FNEG || factor->op != IR_CONST) continue;
    ir_builder b = ir_builder_before(module, function, instr);
    instr->args[negated] = instr->args[negated]->args[0];
    instr->args[!negated] = ir_float(&b, instr->type, -ir_float_value(factor));
  }
}
