// What both arms of a branch begin by doing is done once, ahead of it. Arms that each read the same element
// are then left with arithmetic alone, and may become selects.
#include "ir/passes.h"

#include <string.h>

enum { WINDOW = 32 }; // How far into an arm to look.

static bool are_alike(const ir_instr *a, const ir_instr *b) {
  if (a->op != b->op || a->type != b->type || a->count != b->count) return false;
  if (a->count && memcmp(a->args, b->args, a->count * sizeof(ir_instr *)) != 0) return false;
  switch (a->op) {
  case IR_CONST: return a->bits == b->bits;
  case IR_MEMORY_SIZE: return a->memory == b->memory;
  case IR_MATH: return a->math == b->math;
  case IR_CHECK: return true;
  case IR_LOAD:
    return a->access.memory == b->access.memory && a->access.cell == b->access.cell &&
           a->access.align == b->access.align && a->access.scale == b->access.scale && a->access.lanes == 1 &&
           b->access.lanes == 1 && !a->access.is_volatile && !b->access.is_volatile;
  default: return a->op >= IR_ADD && a->op <= IR_SELECT;
  }
}

// Whether a later load or check may go ahead of it.
static bool may_be_passed(const ir_instr *instr) {
  return ir_is_pure(instr) || instr->op == IR_GET || instr->op == IR_SET ||
         (instr->op == IR_LOAD && !instr->access.is_volatile);
}

// Since their operands are the same, those of a pair were all made outside the branch.
static ir_instr *find_match(const ir_instr *instr, const ir_body *arm) {
  int seen = 0;
  IR_EACH (other, arm) {
    ir_update_operands(other);
    if (are_alike(instr, other)) return other;
    if (!may_be_passed(other) || ++seen == WINDOW) break;
  }
  return NULL;
}

// Each keeps its own site, so a fault still names the line that the item was on.
static void lift_checks(ir_builder *ahead, ir_instr *condition, ir_instr *first, ir_instr *second) {
  ir_instr *failure = ir_if(ahead, ir_unary(ahead, IR_NOT, first->args[0]));
  ir_builder inside = ir_builder_inside(ahead, &failure->body);
  first->args[0] = ir_unary(&inside, IR_NOT, condition);
  second->args[0] = condition;
  ir_move(&inside, first);
  ir_move(&inside, second);
}

static bool lift(ir_module *module, ir_function *function, ir_instr *branch) {
  ir_builder ahead = ir_builder_before(module, function, branch);
  bool changed = false;
  int passed = 0;
  for (ir_instr *instr = branch->body.first, *next = NULL; instr && passed < WINDOW; instr = next) {
    next = instr->next;
    ir_update_operands(instr);
    ir_instr *match = find_match(instr, &branch->otherwise);
    if (!match && !may_be_passed(instr)) break;
    if (!match) {
      passed++;
    } else if (instr->op == IR_CHECK) {
      lift_checks(&ahead, branch->args[0], instr, match);
    } else {
      instr->flags &= match->flags;
      ir_move(&ahead, instr);
      ir_replace(match, instr);
    }
    changed |= match != NULL;
  }
  return changed;
}

void ir_share_arms(ir_program *program, ir_function *function) {
  bool changed = false;
  IR_WALK (instr, function) {
    ir_update_operands(instr);
    if (instr->op == IR_IF) changed |= lift(program->module, function, instr);
  }
  if (changed) ir_clean(program, function);
}
