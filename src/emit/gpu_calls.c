// Which calls stay calls. A GPU's compiler expands every function, and every division and maths function of
// doubles, where it is used. That gives the fastest code, but takes minutes over a deep tree of special
// functions. So a program past a budget keeps its functions apart, and if that is not enough, those
// operations too.
#include "emit/gpu_printer.h"

// Weights are roughly machine instructions. NVRTC gets through the budget in about five seconds.
enum { DIVISION_WEIGHT = 20, MATHS_WEIGHT = 60, LIGHT = 200, BUDGET = 20000 };

static bool is_heavy(const ir_instr *instr) {
  return instr->type == IR_F64 && (instr->op == IR_MATH || instr->op == IR_FDIV || instr->op == IR_SQRT);
}

static uint64_t weight_of(const ir_instr *instr) {
  if (is_heavy(instr)) return instr->op == IR_MATH ? MATHS_WEIGHT : DIVISION_WEIGHT;
  return instr->op != IR_CONST && instr->op != IR_GET && instr->op != IR_SET;
}

// Of the whole program. If `stays_apart` is given, it marks the functions that are too heavy to copy.
static uint64_t weigh_program(arena *pool, const ir_module *module, bool *stays_apart) {
  uint64_t *weights = ARENA_ARRAY(pool, uint64_t, module->functions.count), total = 0;
  size_t *calls = ARENA_ARRAY(pool, size_t, module->functions.count);
  for (size_t k = 0; k < module->functions.count; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (instr->op == IR_CALL) calls[instr->callee->id]++;
    }
  }
  for (size_t k = 0; k < module->functions.count; k++) {
    uint64_t weight = 0;
    IR_WALK (instr, module->functions.items[k])
      weight += instr->op == IR_CALL ? weights[instr->callee->id] : weight_of(instr);
    if (weight > UINT32_MAX) weight = UINT32_MAX; // It may double with each level of calls.
    bool is_apart = stays_apart && calls[k] > 1 && weight > LIGHT;
    if (is_apart) stays_apart[k] = true;
    if (is_apart || !calls[k]) total += weight;
    weights[k] = is_apart ? 1 : weight;
  }
  return total;
}

void gpu_plan_calls(gpu_printer *p) {
  const ir_module *module = p->program->module;
  p->stays_apart = ARENA_ARRAY(p->pool, bool, module->functions.count);
  p->keeps_calls = weigh_program(p->pool, module, NULL) > BUDGET;
  if (!p->keeps_calls) return;
  // Once a program makes calls anyway, more of them cost it less.
  p->shares_operations = weigh_program(p->pool, module, p->stays_apart) > BUDGET / 2;
}

// Such as the sum of a series, which is where the time goes.
static bool is_in_light_loop(const ir_instr *instr) {
  const ir_instr *loop = gpu_loop_around(instr);
  if (!loop) return false;
  uint64_t weight = 0;
  IR_WALK_INSIDE (inner, loop) {
    weight += weight_of(inner);
    if (weight > LIGHT) return false;
  }
  return true;
}

const char *gpu_shared_operation(gpu_printer *p, const ir_instr *instr) {
  if (!p->shares_operations || !is_heavy(instr) || is_in_light_loop(instr)) return NULL;
  size_t k = 0;
  for (; k < p->shared.count; k++) {
    const ir_instr *model = p->shared.items[k];
    if (model->op == instr->op && (instr->op != IR_MATH || model->math == instr->math)) break;
  }
  if (k == p->shared.count) LIST_PUSH(p->pool, p->shared, instr);
  return arena_format(p->pool, "shared%zu($0%s)", k, instr->count == 2 ? ", $1" : "");
}
