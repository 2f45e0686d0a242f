// A GPU pays for each branch, and cannot overlap loads across one. So a run of checks becomes a single test,
// ahead of the accesses among them, and only if it fails are the checks made one by one. A store that is
// thereby skipped is not missed, since a fault poisons what the kernel writes; but printing still happens.
#include "emit/gpu_printer.h"
#include "ir/build.h"

typedef struct {
  ir_module *module;
  ir_function *function;
  const ir_memory *log;
  uint32_t *late_in; // By id: the run, from 1, among whose loads it must stay.
  uint32_t run;
  ir_instr *guard; // The run's `if`, which holds its checks. NULL between runs.
  ir_instr *holds;
} merger;

static bool is_late(const merger *m, const ir_instr *instr) {
  for (uint32_t k = 0; k < instr->count; k++)
    if (m->late_in[instr->args[k]->id] == m->run) return true;
  return false;
}

static void add_check(merger *m, ir_instr *check) {
  ir_instr *holds = check->args[0];
  bool starts_run = !m->guard || is_late(m, check);
  ir_builder b = ir_builder_before(m->module, m->function, starts_run ? check : m->guard);
  // Not IR_AND: a later condition may rest on an earlier one having held.
  m->holds = starts_run ? holds : ir_select(&b, m->holds, holds, ir_const(&b, IR_BOOL, 0));
  ir_instr *fails = ir_unary(&b, IR_NOT, m->holds);
  if (starts_run) {
    m->run++;
    m->guard = ir_if(&b, fails);
    // Never reached, but it tells the compiler that nothing comes back from there.
    b = ir_builder_inside(&b, &m->guard->body);
    ir_return(&b, NULL);
  }
  m->guard->args[0] = fails;
  b = ir_builder_before(m->module, m->function, m->guard->body.last);
  ir_move(&b, check);
}

static bool may_follow_checks(const merger *m, const ir_instr *instr) {
  return (instr->op == IR_LOAD || instr->op == IR_STORE) && !instr->access.is_volatile &&
         instr->access.memory != m->log;
}

static void merge_body(merger *m, ir_body *body) {
  m->guard = NULL;
  for (ir_instr *instr = body->first, *next = NULL; instr; instr = next) {
    next = instr->next;
    bool is_value = ir_is_pure(instr) || instr->op == IR_GET;
    if (instr->op == IR_CHECK) {
      add_check(m, instr);
    } else if (!is_value && !may_follow_checks(m, instr)) {
      merge_body(m, &instr->body);
      merge_body(m, &instr->otherwise);
    } else if (m->guard && is_value && !is_late(m, instr)) {
      ir_builder ahead = ir_builder_before(m->module, m->function, m->guard);
      ir_move(&ahead, instr);
    } else {
      m->late_in[instr->id] = m->run;
    }
  }
  m->guard = NULL;
}

void gpu_merge_checks(const ir_program *program, ir_function *function) {
  merger m = {program->module, function, program->log,
              .late_in = ARENA_ARRAY(program->module->pool, uint32_t, function->instr_count)};
  merge_body(&m, &function->body);
}
