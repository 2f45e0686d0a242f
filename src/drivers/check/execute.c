// Runs one item.
#include "drivers/check/machine.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 1024 };

static size_t frame_bytes(const check_routine *routine) {
  return routine->slots * sizeof(check_value) + routine->private_bytes;
}

static void reserve_stack(check_machine *m, check_item *item, size_t used, size_t needed) {
  if (item->stack && needed <= item->stack_capacity) return;
  item->stack_capacity = needed > 2 * item->stack_capacity ? needed : 2 * item->stack_capacity;
  uint8_t *larger = arena_alloc(m->pool, item->stack_capacity, 1);
  if (used) memcpy(larger, item->stack, used);
  item->stack = larger;
}

// Returns the new frame's slots. Those of older frames may have moved.
static check_value *push_frame(check_machine *m, check_item *item, const check_routine *routine) {
  check_frame frame = {.routine = routine, .base = m->static_bytes, .serial = ++item->calls};
  if (item->frames.count)
    frame.base = check_top_frame(item)->base + frame_bytes(check_top_frame(item)->routine);
  for (size_t i = item->frames.count; i-- > 0 && !frame.level;)
    if (item->frames.items[i].routine == routine) frame.level = item->frames.items[i].level + 1;

  reserve_stack(m, item, frame.base, frame.base + frame_bytes(routine));
  LIST_PUSH(m->pool, item->frames, frame);
  check_value *slots = check_slots(item);
  memset(slots + routine->first_variable, 0,
         frame_bytes(routine) - routine->first_variable * sizeof(check_value));
  return slots;
}

void check_start_item(check_machine *m, check_item *item) {
  reserve_stack(m, item, 0, m->static_bytes);
  for (size_t i = 0; i < m->statics.count; i++) {
    const check_region *region = m->statics.items[i];
    memset(item->stack + region->offset, 0, region->size);
    if (region->memory->data) memcpy(item->stack + region->offset, region->memory->data, region->size);
  }

  const ir_function *entry = m->subject->kernel->entry;
  const check_routine *routine = &m->code.routines[entry->id];
  item->left_early = false;
  check_value *slots = push_frame(m, item, routine);
  for (size_t i = 0; i < entry->parameters.count; i++)
    slots[routine->first_parameter + i].bits = m->launch->arguments[i].bits;
  check_run_item(m, item, routine->first_step);
}

static uint32_t step_number(const check_machine *m, const check_step *step) {
  return (uint32_t)(step - m->code.steps.items);
}

// Both return the step to go on from.
static const check_step *call(check_machine *m, check_item *item) {
  const ir_instr *instr = m->step->instr;
  if (item->frames.count > MAX_CALL_DEPTH) check_fault(m, (ir_site){.kind = IR_FAULT_RECURSION}, 0);
  check_top_frame(item)->step = step_number(m, m->step);
  size_t caller_base = check_top_frame(item)->base;

  const check_routine *routine = &m->code.routines[instr->callee->id];
  check_value *slots = push_frame(m, item, routine);
  const check_value *caller_slots = (const check_value *)(void *)(item->stack + caller_base);
  for (uint32_t i = 0; i < instr->count; i++)
    slots[routine->first_parameter + i] = caller_slots[instr->args[i]->id];
  return &m->code.steps.items[routine->first_step];
}

static const check_step *go_back(const check_machine *m, check_item *item) {
  const check_step *step = m->step;
  const ir_instr *instr = step->instr;
  bool ends_with_call = step_number(m, step) > 0 && step[-1].op == IR_CALL;
  item->left_early = (instr && instr->parent->owner) || (ends_with_call && item->left_early);

  check_value result = instr && instr->count ? check_slots(item)[step->args[0]] : (check_value){0};
  if (--item->frames.count == 0) return NULL;
  const check_step *caller = &m->code.steps.items[check_top_frame(item)->step];
  check_slots(item)[caller->result] = result;
  return caller + 1;
}

static uint64_t answer(const check_machine *m, ir_query what, uint32_t axis) {
  const driver_range *range = &m->launch->range;
  switch (what) {
  case IR_GLOBAL_ID:
    return range->offset[axis] + m->group_id[axis] * range->group[axis] + m->item->local_id[axis];
  case IR_LOCAL_ID: return m->item->local_id[axis];
  case IR_GROUP_ID: return m->group_id[axis];
  case IR_GLOBAL_SIZE: return range->size[axis];
  case IR_LOCAL_SIZE: return range->group[axis];
  case IR_GROUP_COUNT: return range->group_count[axis];
  case IR_GLOBAL_OFFSET: return range->offset[axis];
  default: return range->rank;
  }
}

static void print(const check_machine *m, const ir_instr *instr, const check_value *slots) {
  uint64_t *log = m->report->log, taken = log[0];
  if (taken >= IR_LOG_WORDS) return;
  log[0] = taken + 1 + instr->count;
  if (log[0] >= IR_LOG_WORDS) return;
  log[1 + taken] = instr->index + 1;
  for (uint32_t i = 0; i < instr->count; i++) log[2 + taken + i] = slots[instr->args[i]->id].bits;
}

static void poll_cancel(const check_machine *m) {
  if (m->launch->cancel && __atomic_load_n(m->launch->cancel, __ATOMIC_RELAXED))
    arena_fail(m->pool, WEFT_ERROR_CANCELLED, "the launch was cancelled");
}

static _Noreturn void fail_check(check_machine *m, const ir_instr *instr, uint64_t bits) {
  check_fault(m, *instr->check.site, instr->args[1]->type == IR_I32 ? (int32_t)bits : (int64_t)bits);
}

// A step that neither jumps nor stops.
static void compute(check_machine *m, const check_step *step, check_value *slots) {
  const ir_instr *instr = step->instr;
  check_value *result = &slots[step->result];
  const check_value *first = &slots[step->args[0]], *second = &slots[step->args[1]];
  switch (step->op) {
  case IR_GET: *result = *first; break;
  case IR_CONST:
    *result = instr->type == IR_PTR ? check_pointer(m, instr->bits) : (check_value){.bits = instr->bits};
    break;
  case IR_SELECT: *result = first->bits ? *second : slots[step->args[2]]; break;
  case IR_QUERY: result->bits = answer(m, instr->query.what, instr->query.axis); break;
  case IR_MEMORY_SIZE: result->bits = m->regions[instr->memory->id].size; break;
  case IR_ADDRESS: *result = check_address(m, instr->memory); break;
  case IR_PTR_ADD:
    *result = *first;
    result->bits += second->bits;
    break;
  case IR_PTR_TO_INT: result->bits = check_pointer_bits(*first); break;
  case IR_INT_TO_PTR: *result = check_pointer(m, first->bits); break;
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC:
  case IR_EXCHANGE:
  case IR_COMPARE_EXCHANGE:
  case IR_ACCUMULATE: check_access(m, slots); break;
  case IR_CHECK:
    if (!first->bits) fail_check(m, instr, second->bits);
    break;
  case IR_PRINT: print(m, instr, slots); break;
  default:
    result->bits =
        ir_evaluate(instr, (const uint64_t[]){first->bits, second->bits, slots[step->args[2]].bits});
    break;
  }
}

void check_run_item(check_machine *m, check_item *item, uint32_t first_step) {
  const check_step *steps = m->code.steps.items, *step = &steps[first_step];
  check_value *slots = check_slots(item);
  m->item = item;
  poll_cancel(m);
  for (;;) {
    m->step = step;
    switch (step->op) {
    case IR_IF: step = slots[step->args[0]].bits ? step + 1 : &steps[step->other]; break;
    case IR_GOTO:
      poll_cancel(m);
      step = &steps[step->other];
      break;
    case IR_CALL:
      poll_cancel(m);
      step = call(m, item);
      slots = check_slots(item);
      break;
    case IR_RETURN:
      step = go_back(m, item);
      if (!step) return;
      slots = check_slots(item);
      break;
    case IR_BARRIER:
    case IR_COLLECTIVE: check_top_frame(item)->step = step_number(m, step); return;
    default: compute(m, step++, slots); break;
    }
  }
}
