// Threads that share one piece of work at a time. They start when they are first needed.
#ifndef WEFT_BASE_CREW_H
#define WEFT_BASE_CREW_H

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>

enum { CREW_MAX_SIZE = 1024 };

// A member's number stays with its thread, so that its part of the data stays in that core's cache.
typedef void crew_work(void *context, int member);

// What one thread waits for, first by spinning and then asleep.
typedef struct {
  _Alignas(MEMORY_ALIGNMENT) atomic_bool has_rung;
  atomic_bool has_sleeper;
  mutex lock;
  condition change;
} crew_bell;

typedef struct {
  mutex lock; // Guards `is_taken`. Whoever has set that may change the rest.
  condition is_free;
  bool is_taken;
  int helper_count;
  struct crew_helper *helpers[CREW_MAX_SIZE]; // By member. Member 0 is the caller.
  crew_bell last_left;

  crew_work *work;
  void *context;
  int size;
  _Alignas(MEMORY_ALIGNMENT) atomic_uint door; // Twice the helpers that are inside, plus 1 if more may enter.
} crew;

// Also in the child of a fork, where it forgets the parent's threads. The memory starts as zeros.
void crew_init(crew *it);

// Calls work(context, 0) on this thread, and the same with each other member below `size` whose thread wakes
// before that call has returned. So a call must return only when there is nothing left to begin. This returns
// when all the calls have. Callers take turns: one gives up, and gives false, if it would have to wait while
// *gives_up is not 0.
bool crew_run(crew *it, crew_work *work, void *context, int size, const int *gives_up);

// Ends the threads, unless they are in use.
void crew_stop(crew *it);

#endif
