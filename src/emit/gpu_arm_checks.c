// A GPU's compiler turns two similar arms into one path with selects, unless a check's exit is in the way. So
// when both arms start with a check, each is made ahead of the branch, for the items that will take its arm.
#include "emit/gpu_printer.h"
#include "ir/build.h"

enum { DEPTH = 5 };

static bool is_known_ahead(const ir_instr *value, const ir_instr *branch, int depth) {
  if (!ir_within(value, branch)) return true;
  if (!ir_is_pure(value) || value->op == IR_MATH || depth == 0) return false;
  for (uint32_t k = 0; k < value->count; k++)
    if (!is_known_ahead(value->args[k], branch, depth - 1)) return false;
  return true;
}

// The arm's first check, if it has done nothing that outlasts a fault by then, and the check can move.
static ir_instr *leading_check(const ir_body *arm) {
  ir_instr *instr = arm->first;
  while (instr && (ir_is_pure(instr) || instr->op == IR_GET || instr->op == IR_SET || instr->op == IR_LOAD))
    instr = instr->next;
  if (!instr || instr->op != IR_CHECK) return NULL;
  for (uint32_t k = 0; k < instr->count; k++)
    if (!is_known_ahead(instr->args[k], arm->owner, DEPTH)) return NULL;
  return instr;
}

static ir_instr *copy_ahead(ir_builder *b, ir_instr *value, const ir_instr *branch) {
  if (!ir_within(value, branch)) return value;
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = copy_ahead(b, value->args[k], branch);
  return ir_emit_like(b, value, args);
}

static void move_ahead(ir_builder *b, ir_instr *check, ir_instr *skips_arm) {
  const ir_instr *branch = check->parent->owner;
  for (uint32_t k = 0; k < check->count; k++) check->args[k] = copy_ahead(b, check->args[k], branch);
  check->args[0] = ir_binary(b, IR_OR, skips_arm, check->args[0]);
  ir_move(b, check);
}

void gpu_lift_arm_checks(ir_module *module, ir_function *function) {
  IR_WALK (branch, function) {
    while (branch->op == IR_IF) {
      ir_instr *first = leading_check(&branch->body), *second = leading_check(&branch->otherwise);
      if (!first || !second) break;
      ir_builder b = ir_builder_before(module, function, branch);
      move_ahead(&b, first, ir_unary(&b, IR_NOT, branch->args[0]));
      move_ahead(&b, second, branch->args[0]);
    }
  }
}
