// Conditions such as `i == 0 || i >= n - 1`, on which a whole gang agrees unless it lies across a border.
// Scalar tests of the gang's first and last lane tell, and then no mask need be computed.
#include "emit/c_printer.h"
#include "ir/optimisations.h"

#include <inttypes.h>

enum { DEEPEST_CONDITION = 6, LONGEST_STRIDE = 1 << 20 };

// Whether every lane's value lies from `start` up to `end`, going round if need be. Never if they are equal.
static const char *all_within(c_printer *p, const ir_instr *linear, const char *start, const char *end) {
  int64_t span = c_shape(p, linear).stride * (p->gang - 1);
  return C_TEXT(p, "!reaches_%s(%s - %" PRId64 " - (%s), %" PRId64 ", (%s) - (%s))",
                ir_type_name(linear->type), c_scalar(p, linear), span < 0 ? -span : 0, start,
                span < 0 ? -span : span, end, start);
}

static bool is_linear(ir_shape shape) {
  return !shape.varies && shape.stride && shape.stride > -LONGEST_STRIDE && shape.stride < LONGEST_STRIDE;
}

static const char *comparison_is(c_printer *p, const ir_instr *test, bool truth) {
  bool is_swapped = ir_is_uniform(c_shape(p, test->args[0]));
  const ir_instr *linear = test->args[is_swapped], *limit = test->args[!is_swapped];
  if (!is_linear(c_shape(p, linear)) || !ir_is_uniform(c_shape(p, limit))) return NULL;
  const char *at = c_scalar(p, limit), *past = C_TEXT(p, "%s + 1", at);
  if (test->op == IR_EQ || test->op == IR_NE)
    return truth == (test->op == IR_NE) ? all_within(p, linear, past, at) : NULL;

  bool is_signed = test->op == IR_SLT || test->op == IR_SLE,
       is_strict = test->op == IR_SLT || test->op == IR_ULT;
  const char *lowest = !is_signed               ? "0"
                       : linear->type == IR_I32 ? "(i32)0x80000000"
                                                : "(i64)0x8000000000000000";
  const char *cut = is_strict != is_swapped ? at : past;
  return truth != is_swapped ? all_within(p, linear, lowest, cut) : all_within(p, linear, cut, lowest);
}

static const char *all_are(c_printer *p, const ir_instr *test, bool truth, int depth) {
  if (!c_shape(p, test).varies) return C_TEXT(p, "%s%s", truth ? "" : "!", c_scalar(p, test));
  if (!depth) return NULL;
  if (test->op == IR_NOT) return all_are(p, test->args[0], !truth, depth - 1);
  if (test->op >= IR_EQ && test->op <= IR_ULE) return comparison_is(p, test, truth);
  if (test->op != IR_AND && test->op != IR_OR) return NULL;

  const char *first = all_are(p, test->args[0], truth, depth - 1);
  const char *second = all_are(p, test->args[1], truth, depth - 1);
  bool needs_both = truth == (test->op == IR_AND);
  if (first && second) return C_TEXT(p, "(%s %s %s)", first, needs_both ? "&&" : "||", second);
  return needs_both ? NULL : first ? first : second;
}

static bool is_about_borders(const c_printer *p, const ir_instr *test, int depth) {
  if (!c_shape(p, test).varies) return true;
  if (test->op >= IR_EQ && test->op <= IR_ULE)
    return !c_shape(p, test->args[0]).varies && !c_shape(p, test->args[1]).varies;
  if (!depth || (test->op != IR_AND && test->op != IR_OR && test->op != IR_NOT)) return false;
  return is_about_borders(p, test->args[0], depth - 1) &&
         (test->count == 1 || is_about_borders(p, test->args[1], depth - 1));
}

const char *c_gang_agrees(c_printer *p, const ir_instr *test, bool truth) {
  // One comparison of registers is as quick as the scalar test.
  ir_op top = (test->op == IR_NOT ? test->args[0] : test)->op;
  if ((top != IR_AND && top != IR_OR) || !is_about_borders(p, test, DEEPEST_CONDITION)) return NULL;
  return ir_optimises(p->program->module, IR_OPT_BORDERS) ? all_are(p, test, truth, DEEPEST_CONDITION) : NULL;
}
