// A GPU pays for each branch, and cannot overlap loads across one. So a run of checks becomes a single test,
// ahead of the accesses among them, and only if it fails are the checks made one by one. A store that is
// thereby skipped is not missed, since a fault poisons what the kernel writes; but printing still happens.
#include "emit/gpu_printer.h"
#include "ir/build.h"

// A thread has few flags, so after this many checks of a run only the greatest index is compared.
enum { SEPARATE_CHECKS = 4, MOST_LENGTHS = 8, CONDITION_DEPTH = 8 };

typedef struct {
  ir_instr *length, *greatest;
} index_bound;

typedef struct {
  ir_module *module;
  ir_function *function;
  const ir_memory *log;
  // By id, the run, from 1: among whose loads it must stay; whose checks limit it; and in which it may
  // overflow, which its compiler may treat as undefined, unless the earlier checks have held.
  uint32_t *late_in, *limited_in, *unsure_in;
  uint32_t run, checks;
  ir_instr *guard; // The run's `if`, which holds its checks. NULL between runs.
  ir_instr *holds;
  index_bound bounds[MOST_LENGTHS];
} merger;

static bool has_operand_in(const merger *m, const uint32_t *runs, const ir_instr *instr) {
  for (uint32_t k = 0; k < instr->count; k++)
    if (runs[instr->args[k]->id] == m->run) return true;
  return false;
}

static bool is_late(const merger *m, const ir_instr *instr) { return has_operand_in(m, m->late_in, instr); }

static void mark_limited(merger *m, const ir_instr *value, int depth) {
  if (value->op == IR_CONST || depth == 0) return;
  m->limited_in[value->id] = m->run;
  if (value->type != IR_BOOL && value->op != IR_SEXT && value->op != IR_NARROW) return;
  for (uint32_t k = 0; k < value->count; k++) mark_limited(m, value->args[k], depth - 1);
}

static void move_ahead(merger *m, ir_instr *value) {
  bool is_limited = has_operand_in(m, m->limited_in, value);
  if (is_limited) m->limited_in[value->id] = m->run;
  if ((is_limited && value->flags & IR_NO_WRAP) || has_operand_in(m, m->unsure_in, value))
    m->unsure_in[value->id] = m->run;
  ir_builder ahead = ir_builder_before(m->module, m->function, m->guard);
  ir_move(&ahead, value);
}

// Not IR_AND: a later condition may rest on an earlier one having held.
static ir_instr *both(ir_builder *b, ir_instr *earlier, ir_instr *later) {
  return ir_select(b, earlier, later, ir_const(b, IR_BOOL, 0));
}

static bool joins_bound(merger *m, ir_builder *b, const ir_instr *test) {
  if (m->checks <= SEPARATE_CHECKS || test->op != IR_ULT || m->unsure_in[test->id] == m->run) return false;
  for (index_bound *it = m->bounds; it < m->bounds + MOST_LENGTHS; it++) {
    if (it->length && it->length != test->args[1]) continue;
    it->greatest = it->length ? ir_binary(b, IR_UMAX, it->greatest, test->args[0]) : test->args[0];
    it->length = test->args[1];
    return true;
  }
  return false;
}

static void end_run(merger *m) {
  if (!m->guard) return;
  ir_builder b = ir_builder_before(m->module, m->function, m->guard);
  for (index_bound *it = m->bounds; it < m->bounds + MOST_LENGTHS && it->length; it++) {
    m->holds = both(&b, ir_binary(&b, IR_ULT, it->greatest, it->length), m->holds);
    it->length = NULL;
  }
  m->guard->args[0] = ir_unary(&b, IR_NOT, m->holds);
  m->guard = NULL;
}

static void start_run(merger *m, ir_instr *check) {
  end_run(m);
  m->run++;
  m->checks = 0;
  m->holds = check->args[0];
  ir_builder b = ir_builder_before(m->module, m->function, check);
  m->guard = ir_if(&b, m->holds); // Until the run ends.
  // Never reached, but it tells the compiler that nothing comes back from there.
  b = ir_builder_inside(&b, &m->guard->body);
  ir_return(&b, NULL);
}

static void add_check(merger *m, ir_instr *check) {
  if (!m->guard || is_late(m, check)) start_run(m, check);
  ir_builder b = ir_builder_before(m->module, m->function, m->guard);
  if (++m->checks > 1 && !joins_bound(m, &b, check->args[0])) m->holds = both(&b, m->holds, check->args[0]);
  mark_limited(m, check->args[0], CONDITION_DEPTH);
  b = ir_builder_before(m->module, m->function, m->guard->body.last);
  ir_move(&b, check);
}

static bool may_follow_checks(const merger *m, const ir_instr *instr) {
  return (instr->op == IR_LOAD || instr->op == IR_STORE) && !instr->access.is_volatile &&
         instr->access.memory != m->log;
}

static void merge_body(merger *m, ir_body *body) {
  end_run(m);
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    bool is_value = ir_is_pure(instr) || instr->op == IR_GET;
    if (instr->op == IR_CHECK) {
      add_check(m, instr);
    } else if (!is_value && !may_follow_checks(m, instr)) {
      merge_body(m, &instr->body);
      merge_body(m, &instr->otherwise);
    } else if (m->guard && is_value && !is_late(m, instr)) {
      move_ahead(m, instr);
    } else {
      m->late_in[instr->id] = m->run;
    }
  }
  end_run(m);
}

void gpu_merge_checks(const ir_program *program, ir_function *function) {
  merger m = {program->module,
              function,
              program->log,
              .late_in = ARENA_ARRAY(program->module->pool, uint32_t, function->instr_count),
              .limited_in = ARENA_ARRAY(program->module->pool, uint32_t, function->instr_count),
              .unsure_in = ARENA_ARRAY(program->module->pool, uint32_t, function->instr_count)};
  merge_body(&m, &function->body);
}
