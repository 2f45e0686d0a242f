#include "drivers/cpu/pool.h"

#include "base/counts.h"
#include "runtime/settings.h"

_Static_assert((int)SETTINGS_MAX_THREADS <= (int)CREW_MAX_SIZE, "a crew holds a launch's threads");

static crew pool;

static void reset(void) { crew_init(&pool); }

__attribute__((constructor(101))) static void watch_forks(void) {
  reset();
  on_fork(NULL, NULL, reset);
}

void cpu_pool_run(crew_work *work, void *context, int threads, const int *cancel) {
  crew_run(&pool, work, context, threads, cancel);
}

void cpu_pool_stop(void) { crew_stop(&pool); }

void cpu_divide(cpu_division *division, uint64_t first, uint64_t end) {
  for (uint64_t i = 0; i < division->count; i++) {
    atomic_init(&division->shares[i].next, first);
    first += divide_up(end - first, division->count - i);
    division->shares[i].end = first;
  }
}

bool cpu_take_chunk(cpu_division *division, int member, uint64_t *passed, uint64_t *first, uint64_t *end) {
  for (; *passed < division->count; ++*passed) {
    cpu_share *share = &division->shares[((uint64_t)member + *passed) % division->count];
    for (*first = atomic_load_explicit(&share->next, memory_order_relaxed); *first < share->end;) {
      *end = *first + least(divide_up(share->end - *first, division->parts), division->most_chunk);
      if (atomic_compare_exchange_weak(&share->next, first, *end)) return true;
    }
  }
  return false;
}
