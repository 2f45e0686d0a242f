// Data races, reads of uninitialised local memory, and uses of a sum that is not yet complete.
//
// Accesses by two items are ordered only by a barrier of their common group. Items run one after another, so
// of each kind of access to a cell it is enough to remember the first that is still unordered.
//
// Two habits of real kernels give the same result in any order, and are allowed: several items write the same
// value, as to a flag; and a compare-and-swap loop starts from an ordinary read.
#include "drivers/check/machine.h"

typedef struct {
  check_machine *m;
  const check_region *region;
  uint64_t offset;
  uint32_t bytes;
  shadow_mark mark;
  uint64_t first_item; // Of the group. Earlier groups have lower numbers.
} touch;

// Each group has its own local memory, so the marks of earlier groups say nothing about it.
static bool happened(const touch *t, const shadow_mark *mark) {
  return mark->phase && (mark->item >= t->first_item || t->region->memory->space != IR_LOCAL);
}

static bool is_unordered(const touch *t, const shadow_mark *mark) {
  return happened(t, mark) && mark->item != t->mark.item &&
         (mark->item < t->first_item || mark->phase == t->mark.phase);
}

static bool is_ordered(const touch *t, const shadow_mark *mark) {
  return happened(t, mark) && !is_unordered(t, mark);
}

static const shadow_mark *find(const touch *t, const shadow *map,
                               bool (*test)(const touch *t, const shadow_mark *mark)) {
  shadow_marks marks = shadow_read(map, t->offset, t->bytes);
  for (uint32_t i = 0; i < marks.count; i++)
    if (test(t, &marks.first[i])) return &marks.first[i];
  return NULL;
}

static void remember(const touch *t, shadow *map, bool replace_unordered) {
  shadow_marks marks = shadow_write(t->m->pool, map, t->offset, t->bytes);
  for (uint32_t i = 0; i < marks.count; i++)
    if (replace_unordered || !is_unordered(t, &marks.first[i])) marks.first[i] = t->mark;
}

static const check_step *step_of(const touch *t, const shadow_mark *mark) {
  return &t->m->code.steps.items[mark->step];
}

static _Noreturn void report_race(const touch *t, const char *verb, const shadow_mark *other,
                                  const char *other_verb) {
  check_machine *m = t->m;
  const char *message = arena_format(m->pool, "data race on %s: item %s %s it",
                                     check_element_name(m, t->region->memory, t->offset),
                                     check_item_name(m, t->mark.item), verb);
  const char *note =
      arena_format(m->pool, "and item %s %s it here, %s", check_item_name(m, other->item), other_verb,
                   other->item < t->first_item ? "in another group" : "with no barrier in between");
  check_fail(m, step_of(t, &t->mark), message, step_of(t, other), note);
}

// Some byte of the cell is enough, since a union or a padded struct is copied whole.
static void require_initialised(const touch *t) {
  check_machine *m = t->m;
  const check_history *history = t->region->history;
  if (t->region->memory->space != IR_LOCAL || m->is_partial) return;
  if (find(t, &history->writes, happened) || find(t, &history->atomics, happened)) return;
  const char *message = arena_format(
      m->pool,
      "read of uninitialised local memory %s, by item %s: it is never written, or a barrier is missing",
      check_element_name(m, t->region->memory, t->offset), check_item_name(m, t->mark.item));
  check_fail(m, step_of(t, &t->mark), message, NULL, NULL);
}

// A mark is lenient if it is a volatile read or an exchange. Either excuses a read beside an atomic.
static void note_read(const touch *t) {
  check_history *history = t->region->history;
  const shadow_mark *write = find(t, &history->writes, is_unordered);
  if (write && !find(t, &history->repeats, is_ordered)) report_race(t, "reads", write, "writes");
  const shadow_mark *atomic = find(t, &history->atomics, is_unordered);
  if (atomic && !atomic->lenient && !t->mark.lenient) report_race(t, "reads", atomic, "atomically updates");
  require_initialised(t);
  remember(t, &history->reads, false);
}

static void note_write(const touch *t, bool changes_it) {
  check_history *history = t->region->history;
  const shadow_mark *write = find(t, &history->writes, is_unordered);
  if (write && changes_it) report_race(t, "writes", write, "writes another value to");
  const shadow_mark *atomic = find(t, &history->atomics, is_unordered);
  if (atomic) report_race(t, "writes", atomic, "atomically updates");
  if (write) {
    remember(t, &history->repeats, true);
    return;
  }
  const shadow_mark *read = find(t, &history->reads, is_unordered);
  if (read) report_race(t, "writes", read, "reads");
  remember(t, &history->writes, false);
}

static void note_atomic(const touch *t, ir_op op) {
  check_history *history = t->region->history;
  const shadow_mark *write = find(t, &history->writes, is_unordered);
  if (write) report_race(t, "atomically updates", write, "writes");
  const shadow_mark *read = find(t, &history->reads, is_unordered);
  if (read && !read->lenient && !t->mark.lenient) report_race(t, "atomically updates", read, "reads");
  if (op != IR_EXCHANGE) require_initialised(t);
  remember(t, &history->atomics, false);
}

// A buffer's sum arrives when the launch ends, so until then only other additions may touch it.
static void note_sum(const touch *t, const ir_instr *instr) {
  check_machine *m = t->m;
  if (instr->op == IR_ACCUMULATE) remember(t, &t->region->history->sums, false);
  bool adds =
      instr->op == IR_ACCUMULATE ||
      (instr->op == IR_ATOMIC && (instr->access.combine == IR_ADD || instr->access.combine == IR_FADD));
  const shadow_mark *sum = adds ? NULL : find(t, &t->region->history->sums, happened);
  if (!sum) return;
  const char *message =
      arena_format(m->pool, "item %s uses %s, whose sum is complete only when the launch ends",
                   check_item_name(m, t->mark.item), check_element_name(m, t->region->memory, t->offset));
  check_fail(m, step_of(t, &t->mark), message, step_of(t, sum),
             arena_format(m->pool, "item %s accumulates to it here", check_item_name(m, sum->item)));
}

void check_note_access(check_machine *m, const check_region *region, uint64_t offset, bool changes_it) {
  const ir_instr *instr = m->step->instr;
  touch t = {.m = m,
             .region = region,
             .offset = offset,
             .bytes = ir_cell_size(instr->access.cell),
             .first_item = m->group * m->group_items};
  t.mark = (shadow_mark){.item = m->item->number,
                         .phase = m->phase,
                         .step = (uint32_t)(check_blame(m, m->item, m->step) - m->code.steps.items),
                         .lenient = instr->op == IR_EXCHANGE || instr->op == IR_COMPARE_EXCHANGE ||
                                    (instr->op == IR_LOAD && instr->access.is_volatile)};
  if (region->memory->space == IR_GLOBAL) note_sum(&t, instr);
  switch (instr->op) {
  case IR_LOAD: note_read(&t); break;
  case IR_STORE: note_write(&t, changes_it); break;
  default: note_atomic(&t, instr->op); break;
  }
}
