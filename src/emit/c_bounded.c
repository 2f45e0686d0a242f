// A region whose only work is under a test such as `local id < n`, as each step of a tree sum is, ends its
// loop over a row's gangs at the last one that passes.
#include "emit/c_printer.h"
#include "ir/optimisations.h"

#include <inttypes.h>

// With these, no function of an id wraps.
enum { LARGEST_FACTOR = 1 << 10, LARGEST_TERM = 1 << 20, DEEPEST = 8 };

typedef struct {
  int64_t factor, term; // The factor is 0 if the value is no such function.
} affine;

// The value as a rising function of the local id along axis 0, that is never negative.
static affine of_local_id(const ir_instr *value, int depth) {
  if (value->op == IR_QUERY) return (affine){value->query.what == IR_LOCAL_ID && value->query.axis == 0, 0};
  bool converts = value->op == IR_NARROW || value->op == IR_SEXT || value->op == IR_ZEXT;
  bool has_constant = (value->op == IR_ADD || value->op == IR_MUL) && value->args[1]->op == IR_CONST &&
                      value->args[1]->bits <= LARGEST_TERM;
  if (!depth || !(converts || has_constant)) return (affine){0};
  affine f = of_local_id(value->args[0], depth - 1);
  int64_t constant = has_constant ? (int64_t)value->args[1]->bits : 0;
  if (value->op == IR_ADD) f.term += constant;
  if (value->op == IR_MUL) f = (affine){f.factor * constant, f.term * constant};
  return f.factor <= LARGEST_FACTOR && f.term <= LARGEST_TERM ? f : (affine){0};
}

// A C condition without which no later gang of the row passes the test; or NULL.
static const char *later_may_pass(c_printer *p, const ir_instr *test, int depth) {
  if (test->op == IR_AND && depth) {
    const char *first = later_may_pass(p, test->args[0], depth - 1);
    return first ? first : later_may_pass(p, test->args[1], depth - 1);
  }
  if (test->op != IR_EQ && (test->op < IR_SLT || test->op > IR_ULE)) return NULL;
  affine id = of_local_id(test->args[0], DEEPEST);
  const ir_instr *bound = test->args[1];
  if (!id.factor || p->group_shapes.values[bound->id].varies) return NULL;
  return C_TEXT(p, "s_%s_%s((local_id[0] + GANG) * %" PRId64 " + %" PRId64 ", %s)",
                ir_op_table[test->op == IR_EQ ? IR_SLE : test->op].name, ir_type_name(bound->type), id.factor,
                id.term, c_scalar(p, bound));
}

// Whether nothing is lost if only the first gang runs it.
static bool leaves_no_trace(const c_printer *p, const ir_instr *region, const ir_instr *instr) {
  switch (instr->op) {
  case IR_GET:
  case IR_BLOCK:
  case IR_IF:
  case IR_BREAK: return true;
  case IR_LOAD: return !instr->access.is_volatile;
  case IR_SET:
    return !p->group_shapes.variables[instr->variable->id].varies ||
           !ir_is_live(p->shapes.live.after[region->id], instr->variable->id);
  default: return ir_is_pure(instr);
  }
}

c_bound c_find_bound(c_printer *p, const ir_instr *region) {
  c_bound bound = {0};
  if (!p->program->kernel->cooperates || !ir_optimises(p->program->module, IR_OPT_BOUNDED_REGIONS))
    return bound;
  IR_EACH (statement, &region->body) {
    if (!bound.goes_on && statement->op == IR_IF && !statement->otherwise.first) {
      bound = (c_bound){statement, later_may_pass(p, statement->args[0], DEEPEST)};
      if (bound.goes_on) continue;
    }
    bool is_idle = leaves_no_trace(p, region, statement);
    IR_WALK_INSIDE (instr, statement) is_idle &= leaves_no_trace(p, region, instr);
    if (!is_idle) return (c_bound){0};
  }
  return bound.goes_on ? bound : (c_bound){0};
}
