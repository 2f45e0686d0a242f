// Runs a launch group by group, and brings the items of a group together at barriers and collectives.
#include "drivers/check/machine.h"

#include <string.h>

typedef struct {
  check_machine machine;
  check_item *items;  // An item that returns before its first barrier lends its place to the next.
  size_t waiting;     // They come first, in the order of their local ids.
  bool some_ran_past; // In this phase, an item reached the end of the kernel.
  uint64_t ran_past;  // Its number.
} scheduler;

static const check_step *stop_of(const check_machine *m, const check_item *item) {
  return &m->code.steps.items[check_top_frame(item)->step];
}

// Takes in an item that has just run: it either waits or has returned.
static void settle(scheduler *s, check_item *item) {
  if (item->frames.count) {
    check_item displaced = s->items[s->waiting];
    s->items[s->waiting++] = *item;
    if (item != &s->items[s->waiting - 1]) *item = displaced;
  } else if (!item->left_early && !s->machine.subject->kernel->is_derived && !s->some_ran_past) {
    s->some_ran_past = true;
    s->ran_past = item->number;
  }
}

// The outermost steps at which two waiting items part ways. False if they are at one place.
static bool find_parting(const check_item *a, const check_item *b, size_t *depth) {
  for (*depth = 0; *depth < a->frames.count && *depth < b->frames.count; ++*depth)
    if (a->frames.items[*depth].step != b->frames.items[*depth].step) return true;
  return false;
}

static const check_step *blamed_stop(const check_machine *m, const check_item *item, size_t depth) {
  check_item outer = *item;
  outer.frames.count = depth + 1;
  return check_blame(m, &outer, stop_of(m, &outer));
}

static void require_one_barrier(scheduler *s) {
  check_machine *m = &s->machine;
  const check_item *first = &s->items[0];
  const char *const opening = "only some items of the group reach this barrier";
  for (size_t i = 1, depth = 0; i < s->waiting; i++) {
    const check_item *item = &s->items[i];
    if (!find_parting(first, item, &depth)) continue;
    check_fail(m, blamed_stop(m, first, depth),
               arena_format(m->pool, "%s: item %s does", opening, check_item_name(m, first->number)),
               blamed_stop(m, item, depth),
               arena_format(m->pool, "but item %s waits here", check_item_name(m, item->number)));
  }
  if (s->some_ran_past)
    check_fail(m, check_blame(m, first, stop_of(m, first)),
               arena_format(m->pool, "%s: item %s does, but item %s goes past it", opening,
                            check_item_name(m, first->number), check_item_name(m, s->ran_past)),
               NULL, NULL);
}

// The value of the item that names itself, or 0. After ir_converge(), a parked item names nobody.
static uint64_t broadcast_value(const scheduler *s, const check_step *step) {
  const check_machine *m = &s->machine;
  for (size_t i = 0; i < s->waiting; i++) {
    const check_item *item = &s->items[i];
    if (stop_of(m, item) != step) continue;
    const check_value *slots = check_slots(item);
    if (item->number - m->group * m->group_items == slots[step->args[1]].bits)
      return slots[step->args[0]].bits;
  }
  return 0;
}

// Gives its result to each item that waits at the step.
static void do_collective(const scheduler *s, const check_step *step) {
  const ir_instr *instr = step->instr;
  ir_collective what = instr->collective.what;
  uint64_t total = what == IR_BROADCAST ? 0 : ir_identity(instr->collective.combine, instr->type);
  bool is_first = true;
  for (size_t i = 0; i < s->waiting; i++) {
    if (stop_of(&s->machine, &s->items[i]) != step) continue;
    check_value *slots = check_slots(&s->items[i]);
    uint64_t before = total, value = slots[step->args[0]].bits;
    if (what == IR_BROADCAST)
      total = is_first ? broadcast_value(s, step) : total;
    else
      total = is_first ? value : ir_combine(instr->collective.combine, instr->type, total, value);
    slots[step->result].bits = what == IR_SCAN_EXCLUSIVE ? before : total;
    is_first = false;
  }
  for (size_t i = 0; what == IR_REDUCE && i < s->waiting; i++)
    if (stop_of(&s->machine, &s->items[i]) == step) check_slots(&s->items[i])[step->result].bits = total;
}

static void run_next_phase(scheduler *s) {
  check_machine *m = &s->machine;
  if (m->subject->diagnoses) require_one_barrier(s);
  for (size_t i = 0; i < s->waiting; i++) {
    const check_step *step = stop_of(m, &s->items[i]);
    bool is_done = i > 0 && stop_of(m, &s->items[i - 1]) == step;
    if (step->op == IR_COLLECTIVE && !is_done) do_collective(s, step);
  }

  size_t count = s->waiting;
  s->waiting = 0;
  s->some_ran_past = false;
  m->phase++;
  for (size_t i = 0; i < count; i++) {
    check_run_item(m, &s->items[i], check_top_frame(&s->items[i])->step + 1);
    settle(s, &s->items[i]);
  }
}

// Splits a linear number into coordinates, axis 0 fastest.
static void split(uint64_t number, const uint64_t extent[3], uint64_t out[3]) {
  out[0] = number % extent[0];
  out[1] = number / extent[0] % extent[1];
  out[2] = number / extent[0] / extent[1];
}

static bool is_in_range(const check_machine *m, const uint64_t local_id[3]) {
  const driver_range *range = &m->launch->range;
  for (int axis = 0; axis < 3; axis++)
    if (m->group_id[axis] * range->group[axis] + local_id[axis] >= range->size[axis]) return false;
  return true;
}

static void run_group(scheduler *s) {
  check_machine *m = &s->machine;
  const driver_range *range = &m->launch->range;
  split(m->group, range->group_count, m->group_id);
  m->is_partial =
      !is_in_range(m, (uint64_t[]){range->group[0] - 1, range->group[1] - 1, range->group[2] - 1});
  for (size_t i = 0; m->is_partial && i < m->locals.count; i++)
    memset(m->locals.items[i]->bytes, 0, m->locals.items[i]->size);

  m->phase = 1;
  s->some_ran_past = false;
  for (uint64_t local = 0; local < m->group_items; local++) {
    check_item *item = &s->items[s->waiting];
    item->number = m->group * m->group_items + local;
    split(local, range->group, item->local_id);
    if (!is_in_range(m, item->local_id) && !m->subject->runs_surplus_items) continue;
    check_start_item(m, item);
    settle(s, item);
  }
  while (s->waiting) run_next_phase(s);
}

static void run_launch(void *context) {
  scheduler *s = context;
  check_machine *m = &s->machine;
  const driver_range *range = &m->launch->range;
  m->code = check_flatten(m->pool, m->subject->module, m->subject->kernel->entry);
  check_place_memories(m);
  m->group_items = range->group[0] * range->group[1] * range->group[2];
  s->items = ARENA_ARRAY(m->pool, check_item, m->group_items);

  uint64_t groups = range->group_count[0] * range->group_count[1] * range->group_count[2];
  m->report->group_count = groups;
  for (m->group = 0; m->group < groups; m->report->groups_done = ++m->group) run_group(s);
}

weft_status check_interpret(const check_subject *subject, const driver_launch *launch,
                            driver_report *report) {
  arena pool = {0};
  scheduler s = {.machine = {.pool = &pool, .subject = subject, .launch = launch, .report = report}};
  weft_status status = arena_run(&pool, run_launch, &s);
  arena_free(&pool);
  return report->fault.site ? WEFT_OK : status;
}
