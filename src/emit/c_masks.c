// The masks of branches. AVX-512 compares under a mask, so a condition that is a chain of comparisons narrows
// the running lanes with no other instruction.
#include "emit/c_printer.h"
#include "ir/passes.h"

enum { LONGEST_CHAIN = 4 };

static bool tests_bits(const c_printer *p, const ir_instr *test) {
  return (test->op == IR_EQ || test->op == IR_NE) && test->args[0]->op == IR_AND &&
         test->args[0]->type != IR_BOOL && ir_is_constant(test->args[1], 0) && p->register_bytes == 64 &&
         ir_optimises(p->program->module, IR_OPT_BIT_TESTS);
}

const char *c_bit_test(c_printer *p, const ir_instr *test, uint32_t r) {
  if (!tests_bits(p, test)) return NULL;
  const ir_instr *both = test->args[0];
  uint32_t size = ir_type_size(both->type);
  return C_TEXT(p, "TEST_BITS(mask%u, \"vptest%sm%c\", %s, %s)", size, test->op == IR_EQ ? "n" : "",
                size == 4 ? 'd' : 'q', c_vector(p, both->args[0], r), c_vector(p, both->args[1], r));
}

static bool compares_lanes(const c_printer *p, const ir_instr *test) {
  return test->op >= IR_EQ && test->op <= IR_FLE && test->args[0]->type != IR_BOOL &&
         ir_type_size(test->args[0]->type) == p->mask_size && !tests_bits(p, test);
}

static const char *narrowed(c_printer *p, const char *lanes, const ir_instr *test, bool truth, uint32_t r,
                            int depth) {
  if (depth && c_shape(p, test).varies) {
    if (test->op == IR_NOT) return narrowed(p, lanes, test->args[0], !truth, r, depth);
    if (test->op == (truth ? IR_AND : IR_OR))
      return narrowed(p, narrowed(p, lanes, test->args[0], truth, r, depth - 1), test->args[1], truth, r,
                      depth - 1);
    if (compares_lanes(p, test))
      return C_TEXT(p, "where_%s_%s(%s, %s, %s, %d)", ir_op_table[test->op].name,
                    ir_type_name(test->args[0]->type), lanes, c_vector(p, test->args[0], r),
                    c_vector(p, test->args[1], r), truth);
  }
  return C_TEXT(p, "%s & %s%s", lanes, truth ? "" : "~", c_vector(p, test, r));
}

static bool chains(const c_printer *p) {
  return p->register_bytes == 64 && ir_optimises(p->program->module, IR_OPT_MASK_CHAINS);
}

const char *c_running_where(c_printer *p, const ir_instr *test, bool truth, uint32_t r) {
  return narrowed(p, C_TEXT(p, "m_%u", r), test, truth, r, chains(p) ? LONGEST_CHAIN : 0);
}

const char *c_take_uniform_part(c_printer *p, const ir_instr **test, bool *truth) {
  if (!ir_optimises(p->program->module, IR_OPT_SCALAR_EXITS)) return NULL;
  for (; (*test)->op == IR_NOT; *test = (*test)->args[0]) *truth = !*truth;
  for (uint32_t k = 0; k < 2 && (*test)->op == (*truth ? IR_AND : IR_OR); k++) {
    const ir_instr *part = (*test)->args[k];
    if (c_shape(p, part).varies) continue;
    *test = (*test)->args[!k];
    return C_TEXT(p, "%s%s", *truth ? "!" : "", c_scalar(p, part));
  }
  return NULL;
}

static const char *united(c_printer *p, uint32_t first, uint32_t count) {
  if (count == 1) return C_TEXT(p, "m_%u", first);
  return C_TEXT(p, "mask%u_or(%s, %s)", p->mask_size, united(p, first, count / 2),
                united(p, first + count / 2, count / 2));
}

const char *c_none_running(c_printer *p) {
  uint32_t count = c_registers(p, p->mask_size), half = (count + 1) / 2;
  if (!chains(p)) return C_TEXT(p, "!%s", c_any(p, "m"));
  return C_TEXT(p, "mask%u_neither(%s, %s)", p->mask_size, united(p, 0, half), united(p, count - half, half));
}
