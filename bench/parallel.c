#include "parallel.h"

#include "base/thread.h"

#include <stdatomic.h>

enum { MAX_THREADS = 256 };

typedef struct {
  void (*work)(void *context, size_t first, size_t end);
  void *context;
  size_t count, block;
  atomic_size_t next;
} job;

static void *take_blocks(void *context) {
  job *j = context;
  for (size_t first = 0; (first = atomic_fetch_add(&j->next, j->block)) < j->count;)
    j->work(j->context, first, j->count - first < j->block ? j->count : first + j->block);
  return NULL;
}

void in_parallel(size_t count, size_t block, void (*work)(void *context, size_t first, size_t end),
                 void *context) {
  job j = {.work = work, .context = context, .count = count, .block = block};
  thread others[MAX_THREADS];
  int started = 0;
  while (started < MAX_THREADS && (size_t)(started + 1) * block < count && started + 1 < processor_count() &&
         thread_start(&others[started], take_blocks, &j) == WEFT_OK)
    started++;
  take_blocks(&j);
  while (started) thread_join(others[--started]);
}
