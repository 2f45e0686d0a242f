// Replaces named maths by calls to weft's own versions, where the target asks for them.
#include "ir/copy.h"
#include "ir/optimisations.h"
#include "ir/passes.h"

#include <string.h>

typedef struct {
  bool sought;
  ir_function *function;
} version;

// The library writes `if (rarely(condition))`.
static void mark_rare_cases(ir_function *function) {
  IR_WALK (instr, function) {
    if (instr->op != IR_IF) continue;
    const ir_instr *source = instr->args[0];
    while (source->op == IR_NE || source->op == IR_ZEXT) source = source->args[0];
    if (source->op == IR_CALL && strcmp(source->callee->name, "rarely") == 0) instr->flags |= IR_RARE;
  }
}

static ir_function *link_version(ir_program *program, const ir_target *target, ir_math math, ir_type type) {
  ir_module *module = program->module;
  const ir_module *library = NULL;
  const ir_function *original = target->find_maths(module->pool, math, type, target, &library);
  if (!original) return NULL;
  size_t first = module->functions.count;
  ir_function *copy = ir_import(module, library, original);
  for (size_t k = first; k < module->functions.count; k++) {
    if (ir_optimises(module, IR_OPT_RARE_CASES)) mark_rare_cases(module->functions.items[k]);
    ir_remove_gotos(module, module->functions.items[k]);
    ir_single_exit(module, module->functions.items[k]);
  }
  return copy;
}

void ir_link_maths(ir_program *program, const ir_target *target) {
  ir_module *module = program->module;
  version versions[IR_MATH_COUNT][2] = {0};
  // The list grows as the loop runs, since one maths function may use another.
  for (size_t k = 0; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (instr->op != IR_MATH) continue;
      version *own = &versions[instr->math][instr->type == IR_F64];
      if (!own->sought) *own = (version){true, link_version(program, target, instr->math, instr->type)};
      if (!own->function || own->function == module->functions.items[k]) continue;
      instr->op = IR_CALL;
      instr->callee = own->function;
    }
  }
}
