// Ways to hold work back for as long as a test likes, so that tests of order do not depend on timing.
#ifndef WEFT_TESTS_RUNTIME_GATE_H
#define WEFT_TESTS_RUNTIME_GATE_H

#include "support/support.h"

#include <stdatomic.h>

// An event that ends when the gate is opened, or else when the test does.
typedef struct {
  atomic_bool is_open;
  weft_status outcome;
  weft_event *events[2]; // An `after` list of that event.
} gate;

gate *gate_close(weft_queue *queue);
void gate_open(gate *it, weft_status outcome);

// These two are released when the test ends.
weft_queue *queue_of(weft_device *device, weft_priority priority, unsigned flags);
// An `after` list with room for one event, and so also the `done` of the call that makes that event.
weft_event **event_slot(void);

// Every wait is interrupted, once it has polled this many times.
void interrupt_after(int polls);

#endif
