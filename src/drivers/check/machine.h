// The state of one interpreted launch. Groups run one after another, and so do the items of a group, each up
// to its next barrier. Everything lives in the machine's arena, and a fault abandons that arena's work.
#ifndef WEFT_DRIVERS_CHECK_MACHINE_H
#define WEFT_DRIVERS_CHECK_MACHINE_H

#include "drivers/check/check.h"
#include "drivers/check/code.h"
#include "drivers/check/shadow.h"

// A scalar is only `bits`. A pointer keeps its memory beside its offset, so that it cannot stray.
typedef struct {
  uint64_t bits;
  uint16_t memory; // An id.
  uint16_t level;  // Of the frame that holds a private memory.
  uint32_t serial; // Likewise. 0 is unknown: the pointer was made from an integer.
} check_value;

typedef struct {
  const check_routine *routine;
  size_t base;     // Where its slots begin in the item's stack.
  uint32_t step;   // The one that it has stopped at: a call, barrier or collective.
  uint32_t serial; // Tells it from earlier calls at the same level.
  uint16_t level;  // The calls of the same function that lie beneath it.
} check_frame;

typedef struct {
  uint64_t number; // As in shadow_mark.
  uint64_t local_id[3];
  LIST(check_frame) frames; // Empty once it has returned.
  uint8_t *stack;           // Its statics, then its frames.
  size_t stack_capacity;
  uint32_t calls;
  bool left_early; // It ended at a return inside a branch or loop, not at the end of the kernel.
} check_item;

typedef struct {
  shadow reads, writes, atomics;
  shadow repeats; // Writes of the value that another item had written.
  shadow sums;    // Targets of accumulate().
} check_history;

// A memory, as this launch has it.
typedef struct {
  const ir_memory *memory; // NULL if the kernel cannot reach it.
  uint64_t size;
  uint8_t *bytes;         // NULL for a private or static memory.
  uint64_t offset;        // Of such a one, after its frame's slots or in the stack.
  check_history *history; // NULL unless races are looked for in it.
} check_region;

typedef struct {
  arena *pool;
  const check_subject *subject;
  const driver_launch *launch;
  driver_report *report;
  check_code code;
  check_region *regions; // By id.
  LIST(check_region *) statics, locals;
  uint64_t static_bytes, declared_bytes;

  uint64_t group_items;
  uint64_t group, group_id[3];
  bool is_partial;
  uint32_t phase; // As in shadow_mark.
  check_item *item;
  const check_step *step; // Up to date at whatever may fault.
} check_machine;

// ---- execute.c ----

void check_start_item(check_machine *m, check_item *item);
// Runs it until it has returned, or has stopped at a barrier or collective.
void check_run_item(check_machine *m, check_item *item, uint32_t first_step);

static inline check_frame *check_top_frame(const check_item *item) {
  return &item->frames.items[item->frames.count - 1];
}
static inline check_value *check_slots(const check_item *item) {
  return (check_value *)(void *)(item->stack + check_top_frame(item)->base);
}

// ---- memory.c ----

void check_place_memories(check_machine *m);
check_value check_address(const check_machine *m, const ir_memory *memory);
uint64_t check_pointer_bits(check_value pointer);
check_value check_pointer(const check_machine *m, uint64_t bits);
// Does the current step, which is an access.
void check_access(check_machine *m, check_value *slots);

// ---- races.c ----

// Called before the current step touches a cell of a region that has a history.
void check_note_access(check_machine *m, const check_region *region, uint64_t offset, bool changes_it);

// ---- faults.c ----

// The step of the user's own source that led the item to `step`.
const check_step *check_blame(const check_machine *m, const check_item *item, const check_step *step);
// "7", or "(3, 4)".
const char *check_item_name(const check_machine *m, uint64_t item);
// "`x` at element 3".
const char *check_element_name(const check_machine *m, const ir_memory *memory, uint64_t offset);

// These end the launch. The first leaves the wording to the runtime.
_Noreturn void check_fault(check_machine *m, ir_site site, int64_t value);
// `note`, which may be NULL, is about a second place.
_Noreturn void check_fail(check_machine *m, const check_step *step, const char *message,
                          const check_step *other, const char *note);

#endif
