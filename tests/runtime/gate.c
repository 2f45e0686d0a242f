#include "runtime/gate.h"

#include "base/clock.h"

static weft_status stand_at_gate(weft_status status, void *context) {
  gate *it = context;
  while (!it->is_open) clock_sleep(1e-4);
  return status == WEFT_OK ? it->outcome : status;
}

static void remove_gate(void *context) {
  gate *it = context;
  it->is_open = true;
  weft_event_wait(it->events[0]);
  weft_event_release(it->events[0]);
}

gate *gate_close(weft_queue *queue) {
  gate *it = test_memory(1, sizeof *it);
  ASSERT_OK(weft_enqueue_callback(queue, stand_at_gate, it, NULL, it->events));
  at_test_end(remove_gate, it);
  return it;
}

void gate_open(gate *it, weft_status outcome) {
  it->outcome = outcome;
  it->is_open = true;
}

static void release_queue(void *queue) { weft_queue_release(queue); }

weft_queue *queue_of(weft_device *device, weft_priority priority, unsigned flags) {
  weft_queue *queue = NULL;
  ASSERT_OK(weft_queue_create(device, priority, flags, &queue));
  at_test_end(release_queue, queue);
  return queue;
}

static void release_event(void *slot) { weft_event_release(*(weft_event **)slot); }

weft_event **event_slot(void) {
  weft_event **slot = test_memory(2, sizeof(weft_event *));
  at_test_end(release_event, slot);
  return slot;
}

static bool count_down(void *polls) { return --*(int *)polls <= 0; }

void interrupt_after(int polls) {
  int *left = test_memory(1, sizeof *left);
  *left = polls;
  weft_set_interrupt_handler(count_down, left);
}
