// Contraction. It runs on the front end's IR, where temporaries stay within one expression of the source, so
// that the same products are fused whatever the target and whatever later passes do.
#include "ir/build.h"
#include "ir/lower.h"

static bool may_fuse(const ir_instr *instr, ir_op op) {
  return instr->op == op && (instr->flags & IR_MAY_FUSE);
}

static void fuse_sum(ir_module *module, ir_function *function, ir_instr *sum) {
  int side = may_fuse(sum->args[0], IR_FMUL) ? 0 : 1;
  ir_instr *product = sum->args[side], *addend = sum->args[1 - side];
  if (!may_fuse(product, IR_FMUL)) return;

  ir_builder b = ir_builder_before(module, function, sum);
  ir_instr *factor = product->args[0];
  if (sum->op == IR_FSUB && side == 0) addend = ir_unary(&b, IR_FNEG, addend);
  if (sum->op == IR_FSUB && side == 1) factor = ir_unary(&b, IR_FNEG, factor);
  ir_become(&b, sum, IR_MAD, 3, (ir_instr *[]){factor, product->args[1], addend});
}

void ir_fuse(ir_module *module) {
  for (size_t k = 0; k < module->functions.count; k++) {
    ir_function *function = module->functions.items[k];
    IR_WALK (instr, function) {
      if (may_fuse(instr, IR_FADD) || may_fuse(instr, IR_FSUB)) fuse_sum(module, function, instr);
    }
  }
}
