// Times several ways of doing one piece of work, by turns, so that a machine's drift falls on all alike.
#ifndef WEFT_BENCH_TIMING_H
#define WEFT_BENCH_TIMING_H

#include "weft.h"

enum { DEFAULT_ROUNDS = 5, MAX_ROUNDS = 99 };

typedef struct {
  weft_status (*run)(void *context); // Does the work, and waits for it.
  void *context;
  int turns;
  double turn_seconds[MAX_ROUNDS]; // Sorted.
  double seconds, fastest;         // The median of its turns, and the least.
} runner;

// A turn starts once the last one's threads have stopped spinning. It has several runs, so that threads and
// caches are warm, and counts the fastest. A runner that takes seconds has fewer turns.
weft_status time_in_rounds(runner *runners, size_t count, int rounds);

#endif
