#include "runtime/bulk.h"

#include "base/counts.h"
#include "base/crew.h"
#include "base/processor.h"
#include "runtime/settings.h"

#include <string.h>

enum { LEAST_PIECE = 2 << 20, MOST_THREADS = 16 };

static crew movers;

static void reset(void) { crew_init(&movers); }

__attribute__((constructor(101))) static void watch_forks(void) {
  reset();
  on_fork(NULL, NULL, reset);
}

void bulk_stop(void) { crew_stop(&movers); }

typedef struct {
  char *to;
  const char *from; // NULL for a fill.
  uint64_t pattern;
  size_t size, piece;
  atomic_size_t next;
} bulk_job;

static void fill(char *to, size_t size, uint64_t pattern) {
  size_t whole = pattern ? size - size % sizeof pattern : 0;
  for (size_t at = 0; at < whole; at += sizeof pattern) memcpy(to + at, &pattern, sizeof pattern);
  if (pattern)
    memcpy(to + whole, &pattern, size - whole);
  else
    memset(to, 0, size);
}

static void do_pieces(void *context, int member) {
  (void)member;
  bulk_job *job = context;
  for (size_t at = 0; (at = atomic_fetch_add(&job->next, job->piece)) < job->size;) {
    size_t size = least(job->piece, job->size - at);
    if (job->from && job->size >= MEMORY_VAST && processor_has_quick_streams())
      memory_stream(job->to + at, job->from + at, size);
    else if (job->from)
      memcpy(job->to + at, job->from + at, size);
    else
      fill(job->to + at, size, job->pattern);
  }
}

// False if the caller had better do it alone, as it had while the threads serve another.
static bool share(bulk_job *job) {
  int threads = 1;
  if (job->size / LEAST_PIECE < 2 || !settings_optimises(IR_OPT_SHARED_COPIES) ||
      settings_threads(&threads) != WEFT_OK || threads == 1)
    return false;
  size_t count = least(least((size_t)threads, MOST_THREADS), job->size / LEAST_PIECE);
  // One piece each, since memcpy() goes around the caches only for a long one.
  job->piece = divide_up(job->size, count * MEMORY_ALIGNMENT) * MEMORY_ALIGNMENT;
  if (job->size >= MEMORY_VAST) memory_prefer_huge_pages(job->to, job->size);
  return crew_run(&movers, do_pieces, job, (int)count, &(int){1});
}

void bulk_move(void *to, const void *from, size_t size) {
  bool overlaps = (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
  if (overlaps || !share(&(bulk_job){.to = to, .from = from, .size = size})) memmove(to, from, size);
}

void bulk_fill(void *to, size_t size, uint64_t pattern, size_t pattern_size) {
  for (size_t bits = 8 * pattern_size; bits < 64; bits *= 2)
    pattern = (pattern & ((UINT64_C(1) << bits) - 1)) * ((UINT64_C(1) << bits) + 1);
  if (!share(&(bulk_job){.to = to, .pattern = pattern, .size = size})) fill(to, size, pattern);
}
