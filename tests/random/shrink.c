// Removing a statement keeps a kernel defined, or else stops it compiling or makes `check` object.
#include "support/shrink.h"
#include "random/compare.h"

#include <string.h>

typedef struct {
  arena *pool;
  random_case trial;
  random_target target;
  weft_status status; // Of the target at the start, so that one bug does not turn into another.
  bool differs;
} experiment;

static void run_experiment(void *context) {
  experiment *e = context;
  random_outcome expected = random_expected(e->pool, &e->trial);
  if (!random_is_defined(&e->trial, &expected)) return;
  random_outcome actual = random_run(e->pool, &e->trial, e->target);
  e->differs = actual.status == e->status && random_difference(e->pool, &expected, &actual);
}

static bool still_differs(const char *source, void *context) {
  experiment e = *(const experiment *)context;
  arena scratch = {0};
  e.pool = &scratch;
  e.trial.kernel.source = source;
  arena_run(&scratch, run_experiment, &e);
  arena_free(&scratch);
  return e.differs;
}

const char *random_shrink(arena *pool, const random_case *c, random_target target) {
  experiment e = {.trial = *c, .target = target, .status = random_run(pool, c, target).status};
  const char *source = c->kernel.source, *first = strchr(strstr(source, "constant int table"), '\n') + 1;
  return shrink_source(&(shrinker){pool, still_differs, &e, (size_t)(first - source), NULL}, source);
}
