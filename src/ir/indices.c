#include "ir/indices.h"

enum { DEPTH = 8, SMALL = 1 << 24 };

static bool is_small(int64_t number) { return number > -SMALL && number < SMALL; }

static bool is_small_constant(const ir_instr *value) {
  return value->op == IR_CONST && is_small(ir_signed_value(value));
}

static bool is_with_constant(const ir_instr *value, ir_op op) {
  return value->op == op && is_small_constant(value->args[1]);
}

static const ir_instr *without_constant(const ir_instr *value, int64_t *constant) {
  *constant = is_with_constant(value, IR_ADD) ? ir_signed_value(value->args[1]) : 0;
  return *constant ? value->args[0] : value;
}

static bool distance_within(const ir_instr *x, const ir_instr *y, int depth, int64_t *out) {
  int64_t ahead = 0, behind = 0, left = 0, right = 0;
  x = without_constant(x, &ahead);
  y = without_constant(y, &behind);
  if (x != y) {
    if (!depth || x->op != y->op || x->type != y->type) return false;
    if (x->op != IR_ADD && x->op != IR_SUB && !(is_with_constant(x, IR_MUL) && x->args[1] == y->args[1]))
      return false;
    if (!distance_within(x->args[0], y->args[0], depth - 1, &left) ||
        !distance_within(x->args[1], y->args[1], depth - 1, &right))
      return false;
    if (x->op == IR_MUL) left *= ir_signed_value(x->args[1]);
    if (x->op == IR_SUB) right = -right;
  }
  *out = ahead - behind + left + right;
  return is_small(*out);
}

bool ir_index_distance(const ir_instr *index, const ir_instr *from, int64_t *distance) {
  return distance_within(index, from, DEPTH, distance);
}

static bool variable_step(const ir_variable *variable, const ir_instr *loop, int64_t *out) {
  *out = 0;
  IR_WALK_INSIDE (instr, loop) {
    if (instr->op != IR_SET || instr->variable != variable) continue;
    if (*out || instr->parent != &loop->body) return false;
    const ir_instr *last = without_constant(instr->args[0], out);
    if (last->op != IR_GET || last->variable != variable) return false;
  }
  return true;
}

// Without a loop, the step is from one row of the range to the next.
static bool step_within(const ir_instr *value, const ir_instr *loop, int depth, int64_t *out) {
  *out = 0;
  if (loop && !ir_within(value, loop)) return true;
  if (loop && value->op == IR_GET) return variable_step(value->variable, loop, out);
  if (!loop && value->op == IR_QUERY) *out = value->query.what == IR_GLOBAL_ID && value->query.axis == 1;
  if (!value->count && ir_is_pure(value)) return true;
  if (!depth || !ir_is_pure(value)) return false;
  int64_t steps[3] = {0};
  for (uint32_t k = 0; k < value->count; k++)
    if (!step_within(value->args[k], loop, depth - 1, &steps[k])) return false;
  if (value->op == IR_ADD || value->op == IR_NARROW || value->op == IR_SEXT || value->op == IR_ZEXT)
    *out = steps[0] + steps[1];
  else if (value->op == IR_SUB)
    *out = steps[0] - steps[1];
  else if (is_with_constant(value, IR_MUL))
    *out = steps[0] * ir_signed_value(value->args[1]);
  else
    return !steps[0] && !steps[1] && !steps[2];
  return is_small(*out);
}

bool ir_index_step(const ir_instr *index, const ir_instr *loop, int64_t *step) {
  return step_within(index, loop, DEPTH, step);
}

bool ir_index_row_step(const ir_instr *index, int64_t *step) { return step_within(index, NULL, DEPTH, step); }
