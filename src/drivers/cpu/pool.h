// The threads that share a launch, and how they divide its groups.
#ifndef WEFT_DRIVERS_CPU_POOL_H
#define WEFT_DRIVERS_CPU_POOL_H

#include "base/crew.h"

// As crew_run().
void cpu_pool_run(crew_work *work, void *context, int threads, const int *cancel);
void cpu_pool_stop(void);

// A thread's own run of groups. With one each, threads stream through memory apart, meet the same data at
// each launch, and fight over no counter until they begin to help each other.
typedef struct {
  _Alignas(MEMORY_ALIGNMENT) _Atomic uint64_t next;
  uint64_t end;
} cpu_share;

typedef struct {
  cpu_share *shares;
  uint64_t count;
  uint64_t parts, most_chunk; // A chunk is one of this many parts of what its share has left, within a limit.
} cpu_division;

// Deals out the groups from `first` up to `end`.
void cpu_divide(cpu_division *division, uint64_t first, uint64_t end);

// Takes a chunk of the member's own share or, once that is gone, of those after it. *passed starts at 0, and
// counts the shares that the member has found empty. Member 0 goes through them in order, so a group that
// waits for an earlier one never waits forever.
bool cpu_take_chunk(cpu_division *division, int member, uint64_t *passed, uint64_t *first, uint64_t *end);

#endif
