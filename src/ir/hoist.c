// Takes bounds checks out of counted loops. If a check runs on every turn, the loop has no other exit, and
// the index moves by a fixed step, then testing the first and last index ahead of the loop finds exactly the
// launches that would fault. The same goes for a weft_require() of that form, or of a fixed condition.
#include "ir/passes.h"

enum { DEPTH = 10 };

// for (counter = first; counter < limit; counter += step), with `<=` if inclusive.
typedef struct {
  ir_module *module;
  ir_function *function;
  ir_instr *loop, *exit, *counter, *limit;
  int64_t step;
  bool inclusive;
  ir_instr *first, *last_turn; // Once something is hoisted; `last_turn` counts from 0, as IR_I64.
  ir_builder ahead;
} counted_loop;

static bool only_exit_is(const ir_instr *loop, const ir_instr *exit) {
  IR_WALK_INSIDE (instr, loop) {
    bool leaves = instr->op == IR_BREAK && (instr->target == loop || !ir_within(instr->target, loop));
    if (leaves && !ir_within(instr, exit)) return false;
    // What is printed before a fault should still be.
    if (instr->op == IR_PRINT) return false;
  }
  return true;
}

static bool find_step(counted_loop *c) {
  IR_WALK_INSIDE (instr, c->loop) {
    if (instr->op != IR_SET || instr->variable != c->counter->variable) continue;
    const ir_instr *next = instr->args[0];
    if (c->step || instr->parent != &c->loop->body || next->op != IR_ADD || next->args[0] != c->counter ||
        next->args[1]->op != IR_CONST || ir_signed_value(next->args[1]) <= 0)
      return false;
    c->step = ir_signed_value(next->args[1]);
  }
  return c->step != 0;
}

// Whether the value is a fixed multiple of the counter plus something fixed; or, if not `may_move`, fixed.
static bool is_affine(const counted_loop *c, const ir_instr *value, bool may_move, int depth) {
  if (!ir_within(value, c->loop)) return true;
  if (value == c->counter) return may_move;
  if (!ir_is_pure(value) || depth == 0) return false;
  if (value->op == IR_MUL && may_move) {
    int moving = is_affine(c, value->args[0], false, depth - 1);
    return is_affine(c, value->args[moving], true, depth - 1) &&
           is_affine(c, value->args[!moving], false, depth - 1);
  }
  bool is_sum = value->op == IR_ADD || value->op == IR_SUB;
  for (uint32_t k = 0; k < value->count; k++)
    if (!is_affine(c, value->args[k], may_move && is_sum, depth - 1)) return false;
  return true;
}

// Whether the value can be computed from the counter and what is fixed.
static bool follows_counter(const counted_loop *c, const ir_instr *value, int depth) {
  if (!ir_within(value, c->loop) || value == c->counter) return true;
  if (!ir_is_pure(value) || depth == 0) return false;
  for (uint32_t k = 0; k < value->count; k++)
    if (!follows_counter(c, value->args[k], depth - 1)) return false;
  return true;
}

static bool recognise(counted_loop *c) {
  c->exit = c->loop->body.first;
  while (c->exit && (ir_is_pure(c->exit) || c->exit->op == IR_GET)) c->exit = c->exit->next;
  if (!c->exit || c->exit->op != IR_IF || c->exit->otherwise.first || !c->exit->body.first ||
      c->exit->body.first->op != IR_BREAK || c->exit->args[0]->op != IR_NOT)
    return false;
  const ir_instr *test = c->exit->args[0]->args[0];
  if (test->op != IR_SLT && test->op != IR_SLE) return false;
  c->inclusive = test->op == IR_SLE;
  c->counter = test->args[0];
  c->limit = test->args[1];
  return c->counter->op == IR_GET && c->counter->type == IR_I32 && c->counter->parent == &c->loop->body &&
         is_affine(c, c->limit, false, DEPTH) && find_step(c) && only_exit_is(c->loop, c->exit);
}

// The value, computed ahead of the loop for a given value of the counter.
static ir_instr *value_at(const counted_loop *c, ir_builder *b, ir_instr *value, ir_instr *counter) {
  if (!ir_within(value, c->loop)) return value;
  if (value == c->counter) return counter;
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = value_at(c, b, value->args[k], counter);
  return ir_emit_like(b, value, args);
}

static ir_instr *widen(ir_builder *b, ir_instr *value) { return ir_convert(b, IR_SEXT, IR_I64, value); }

// A counter that could wrap past its limit would make more turns than are counted here.
static bool counts_exactly(const counted_loop *c) {
  IR_EACH (instr, &c->loop->body) {
    if (instr->op == IR_SET && instr->variable == c->counter->variable)
      return instr->args[0]->flags & IR_NO_WRAP;
  }
  return false;
}

static void open_preamble(counted_loop *c) {
  ir_builder b = ir_builder_before(c->module, c->function, c->loop);
  c->first = ir_get(&b, c->counter->variable);
  ir_instr *limit = value_at(c, &b, c->limit, NULL);
  ir_instr *runs = ir_binary(&b, c->inclusive ? IR_SLE : IR_SLT, c->first, limit);
  c->ahead = ir_builder_inside(&b, &ir_if(&b, runs)->body);
  ir_instr *span =
      ir_binary_int(&c->ahead, IR_SUB, ir_binary(&c->ahead, IR_SUB, limit, c->first), !c->inclusive);
  c->last_turn = ir_convert(&c->ahead, IR_ZEXT, IR_I64, ir_binary_int(&c->ahead, IR_UDIV, span, c->step));
}

static void hoist(counted_loop *c, ir_instr *check) {
  if (!c->first) open_preamble(c);
  ir_builder *b = &c->ahead;
  ir_instr *test = check->args[0], *shown = check->args[1];
  ir_instr *holds_at_first = value_at(c, b, test, c->first);
  ir_check(b, holds_at_first, value_at(c, b, shown, c->first), *check->check.site);
  ir_remove(check);
  if (is_affine(c, test, false, DEPTH + 1)) return;

  // In 64 bits nothing wraps. An index that wraps in 32 is out of bounds on the way.
  ir_instr *index = test->args[0], *start = value_at(c, b, index, c->first);
  ir_instr *length = value_at(c, b, test->args[1], NULL);
  ir_instr *second = value_at(c, b, index, ir_binary_int(b, IR_ADD, c->first, c->step));
  ir_instr *stride = widen(b, ir_binary(b, IR_SUB, second, start));
  start = widen(b, start);
  length = ir_convert(b, IR_ZEXT, IR_I64, length);
  ir_instr *end = ir_binary(b, IR_ADD, start, ir_binary(b, IR_MUL, stride, c->last_turn));
  ir_builder fault = ir_builder_inside(b, &ir_if(b, ir_binary(b, IR_ULE, length, end))->body);

  // The report names the first index that is outside.
  ir_instr *last_inside = ir_select(&fault, ir_binary_int(&fault, IR_SLT, stride, 0),
                                    ir_int(&fault, IR_I64, 0), ir_binary_int(&fault, IR_SUB, length, 1));
  ir_instr *good_turns = ir_binary(&fault, IR_SDIV, ir_binary(&fault, IR_SUB, last_inside, start), stride);
  ir_instr *bad_turn = ir_convert(&fault, IR_NARROW, IR_I32, ir_binary_int(&fault, IR_ADD, good_turns, 1));
  ir_instr *counter = ir_binary(&fault, IR_ADD, c->first, ir_binary_int(&fault, IR_MUL, bad_turn, c->step));
  ir_instr *culprit = value_at(c, &fault, shown, counter);
  ir_check(&fault, ir_const(&fault, IR_BOOL, 0), culprit, *check->check.site);
}

static bool can_hoist(const counted_loop *c, const ir_instr *instr) {
  if (instr->op != IR_CHECK || instr->count > 2) return false;
  ir_fault_kind kind = instr->check.site->kind;
  if (kind != IR_FAULT_BOUNDS && kind != IR_FAULT_REQUIRE) return false;
  const ir_instr *test = instr->args[0];
  if (!follows_counter(c, instr->args[1], DEPTH)) return false;
  if (kind == IR_FAULT_REQUIRE && is_affine(c, test, false, DEPTH + 1)) return true;
  return test->op == IR_ULT && test->args[0]->type == IR_I32 && is_affine(c, test->args[0], true, DEPTH) &&
         is_affine(c, test->args[1], false, DEPTH);
}

void ir_hoist_checks(ir_module *module, ir_function *function) {
  IR_WALK (loop, function) {
    counted_loop c = {.module = module, .function = function, .loop = loop};
    if (loop->op != IR_LOOP || !recognise(&c) || !counts_exactly(&c)) continue;
    for (ir_instr *instr = c.exit->next, *next = NULL; instr; instr = next) {
      next = instr->next;
      if (can_hoist(&c, instr)) hoist(&c, instr);
    }
  }
}
