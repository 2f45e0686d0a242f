// Removing a statement keeps a kernel defined, or else stops it compiling or makes `check` object.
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

static bool still_differs(experiment e, const char *source) {
  arena scratch = {0};
  e.pool = &scratch;
  e.trial.kernel.source = source;
  arena_run(&scratch, run_experiment, &e);
  arena_free(&scratch);
  return e.differs;
}

static const char *next_line(const char *line) {
  const char *end = strchr(line, '\n');
  return end ? end + 1 : line + strlen(line);
}

// Past so many statements, each with any block that it opens. NULL if the enclosing block ends first.
static const char *skip_statements(const char *from, int count) {
  for (int depth = 0; *from; from++) {
    depth += (*from == '{') - (*from == '}');
    if (depth < 0) return NULL;
    if (*from == '\n' && depth == 0 && --count == 0) return from + 1;
  }
  return NULL;
}

// Tries to remove each run of `count` statements, from the last up, since uses follow declarations.
static const char *remove_runs(arena *pool, const experiment *e, const char *source, int count) {
  size_t first = (size_t)(next_line(strstr(source, "constant int table")) - source);
  for (size_t at = strlen(source) - 1; at >= first; at--) {
    const char *end = source[at - 1] == '\n' ? skip_statements(source + at, count) : NULL;
    if (!end) continue;
    const char *shorter = arena_format(pool, "%.*s%s", (int)at, source, end);
    if (still_differs(*e, shorter)) source = shorter;
  }
  return source;
}

const char *random_shrink(arena *pool, const random_case *c, random_target target) {
  experiment e = {.trial = *c, .target = target, .status = random_run(pool, c, target).status};
  const char *source = remove_runs(pool, &e, c->kernel.source, 8), *before = NULL;
  while (source != before) {
    before = source;
    source = remove_runs(pool, &e, source, 1);
  }
  return source;
}
