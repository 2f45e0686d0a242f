#include "drivers/check/machine.h"

#include <inttypes.h>

static bool is_in_library(const check_step *step) {
  const source_file *file = step->instr->at.file;
  return !file || file->is_library;
}

const check_step *check_blame(const check_machine *m, const check_item *item, const check_step *step) {
  for (size_t callers = item->frames.count - 1; callers > 0 && is_in_library(step); callers--)
    step = &m->code.steps.items[item->frames.items[callers - 1].step];
  return step;
}

static void check_global_id(const check_machine *m, uint64_t item, uint64_t out[3]) {
  const driver_range *range = &m->launch->range;
  uint64_t group = item / m->group_items, local = item % m->group_items;
  for (int axis = 0; axis < 3; axis++) {
    out[axis] = range->offset[axis] + group % range->group_count[axis] * range->group[axis] +
                local % range->group[axis];
    group /= range->group_count[axis];
    local /= range->group[axis];
  }
}

const char *check_item_name(const check_machine *m, uint64_t item) {
  uint64_t id[3];
  check_global_id(m, item, id);
  switch (m->launch->range.rank) {
  case 1: return arena_format(m->pool, "%" PRIu64, id[0]);
  case 2: return arena_format(m->pool, "(%" PRIu64 ", %" PRIu64 ")", id[0], id[1]);
  default: return arena_format(m->pool, "(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", id[0], id[1], id[2]);
  }
}

const char *check_element_name(const check_machine *m, const ir_memory *memory, uint64_t offset) {
  return arena_format(m->pool, "`%s` at element %" PRIu64, memory->name, offset / memory->element_size);
}

void check_fault(check_machine *m, ir_site site, int64_t value) {
  if (!site.at.file || site.at.file->is_library) site.at = check_blame(m, m->item, m->step)->instr->at;
  m->report->site = site;
  uint32_t number = m->step->op == IR_CHECK ? m->step->instr->check.number : 0;
  m->report->fault = (ir_fault_record){.site = number ? number : CHECK_OWN_SITE, .value = value};
  check_global_id(m, m->item->number, m->report->fault.item);
  arena_abandon(m->pool, WEFT_ERROR_FAULT);
}

void check_fail(check_machine *m, const check_step *step, const char *message, const check_step *other,
                const char *note) {
  text out = {.pool = m->pool};
  source_describe(&out, step->instr->at, message);
  if (note) {
    text_add(&out, "\n");
    source_describe(&out, other->instr->at, note);
  }
  arena_fail(m->pool, WEFT_ERROR_FAULT, "%s", text_string(&out));
}
