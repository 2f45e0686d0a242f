#include "gpu/sources.h"

#include "base/file.h"

static void free_arena(void *pool) { arena_free(pool); }

arena *test_arena(void) {
  arena *pool = test_memory(1, sizeof *pool);
  at_test_end(free_arena, pool);
  return pool;
}

typedef struct {
  arena *pool;
  const char *path, *bytes;
} reading;

static void read_source(void *context) {
  reading *r = context;
  size_t length = 0;
  r->bytes = file_read(r->pool, path_join(r->pool, PROJECT_ROOT, r->path), 1 << 20, &length);
  if (!r->bytes) arena_abandon(r->pool, WEFT_ERROR_SYSTEM);
}

const char *source_at(const char *path) {
  reading r = {test_arena(), path, NULL};
  ASSERT_OK(arena_run(r.pool, read_source, &r));
  return r.bytes;
}
