#include "limits/sources.h"

typedef struct {
  arena pool;
  const kernel_shape *shape;
  size_t count;
  const char *source;
} writing;

static void write_source(void *context) {
  writing *job = context;
  job->source = shape_source(&job->pool, job->shape, job->count);
}

static void free_pool(void *pool) { arena_free(pool); }

const char *source_of(const kernel_shape *shape, size_t count) {
  writing *job = test_memory(1, sizeof *job);
  *job = (writing){.shape = shape, .count = count};
  at_test_end(free_pool, &job->pool);
  ASSERT_OK(arena_run(&job->pool, write_source, job));
  return job->source;
}
