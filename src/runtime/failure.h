// The failure of queued work, kept until a call can give it. Shared by all the work and buffers that it
// spoils.
#ifndef WEFT_RUNTIME_FAILURE_H
#define WEFT_RUNTIME_FAILURE_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct {
  atomic_int references;
  atomic_bool given; // Some call has returned it.
  weft_status status;
  const char *message;
} failure;

// This thread's last failure; NULL for WEFT_OK. If memory has run out, it says that instead.
failure *failure_capture(weft_status status);
// Both accept NULL.
failure *failure_retain(failure *it);
void failure_release(failure *it);

// Makes it this thread's last failure, and returns its status. WEFT_OK for NULL.
weft_status failure_give(failure *it);
// The same for a buffer's poison. If it has been given before, adds why it is given again.
weft_status failure_give_poison(failure *it);

// The first few failures of a queue or device that no call had given when they were noted.
typedef struct {
  failure *items[8];
  size_t count;
} failure_list;

void failure_list_note(failure_list *list, failure *it);
// Empties the list. The caller owns the first that is still not given; or NULL.
failure *failure_list_take(failure_list *list);

#endif
