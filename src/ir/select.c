// Replaces a branch by selects where running both arms costs little more than running one.
#include "ir/passes.h"

enum { TOO_DEAR = 1000, MOST_FOR_ONE_ARM = 16, MOST_DIFFERENCE = 4 };

static int cost_of(const ir_instr *instr) {
  switch (instr->op) {
  case IR_CONST:
  case IR_GET:
  case IR_SET:
  case IR_BITCAST:
  case IR_ZEXT:
  case IR_NOT: return 0;
  case IR_FDIV:
  case IR_SQRT: return 8;
  case IR_SDIV:
  case IR_UDIV:
  case IR_SREM:
  case IR_UREM: return instr->args[1]->op == IR_CONST ? 4 : TOO_DEAR;
  case IR_MATH: return TOO_DEAR;
  default: return ir_is_pure(instr) ? 1 : TOO_DEAR;
  }
}

static int arm_cost(const ir_body *arm) {
  int cost = 0, sets = 0;
  IR_EACH (instr, arm) {
    cost += cost_of(instr) + (instr->op == IR_SET && ++sets > 2);
    if (cost >= TOO_DEAR) break;
  }
  return cost;
}

static void run_always(ir_builder *b, ir_instr *condition, ir_body *arm, bool when) {
  while (arm->first) {
    ir_instr *instr = arm->first;
    if (instr->op == IR_SET) {
      ir_instr *values[2] = {ir_get(b, instr->variable), instr->args[0]};
      instr->args[0] = ir_select(b, condition, values[when], values[!when]);
    }
    instr->flags &= ~IR_NO_WRAP; // The proof may have rested on the condition.
    ir_move(b, instr);
  }
}

static bool convert_body(ir_module *module, ir_function *function, ir_body *body) {
  bool changed = false;
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    // What has just been converted looks dearer than it is until it has been simplified.
    bool inner = convert_body(module, function, &instr->body);
    inner |= convert_body(module, function, &instr->otherwise);
    changed |= inner;
    if (instr->op != IR_IF || inner || instr->flags & IR_RARE) continue;

    int first = arm_cost(&instr->body), second = arm_cost(&instr->otherwise);
    int dearer = first > second ? first : second, cheaper = first + second - dearer;
    if (dearer > MOST_FOR_ONE_ARM || dearer > cheaper + MOST_DIFFERENCE) continue;
    ir_builder b = ir_builder_before(module, function, instr);
    run_always(&b, instr->args[0], &instr->body, true);
    run_always(&b, instr->args[0], &instr->otherwise, false);
    ir_remove(instr);
    changed = true;
  }
  return changed;
}

bool ir_form_selects(ir_module *module, ir_function *function) {
  return convert_body(module, function, &function->body);
}
