// A device driver that behaves as badly as driver.h allows: it runs nothing until it is polled, and then only
// what that command must follow, so any order that the runtime forgets shows as a wrong result. Kernels are
// interpreted. A test program lists it in an all_drivers of its own.
#ifndef WEFT_TESTS_RUNTIME_MOCK_DRIVER_H
#define WEFT_TESTS_RUNTIME_MOCK_DRIVER_H

#include "runtime/driver.h"

#include <stdatomic.h>

// mock:0 is a fast integrated GPU; mock:1 and mock:2 are discrete, and the second is faster; mock:3 is faster
// still, but has no doubles.
extern const driver mock_driver;

enum { MOCK_MEMORY_BYTES = 1 << 20 };

typedef struct {
  atomic_bool is_paused;                   // No poll says done.
  atomic_int failing_submit, failing_poll; // The nth from now fails; 0 for none.
  atomic_int submitted, pending, most_pending;
  atomic_int fences, streams, pins; // Those that are alive.
  atomic_size_t bytes;
} mock_controls;

extern mock_controls mock;

#endif
