#define _GNU_SOURCE
#include "base/system.h"

#include "base/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

system_identity system_identify(arena *pool) {
  struct utsname names = {0};
  uname(&names);
  return (system_identity){.name = arena_format(pool, "%s", names.sysname),
                           .release = arena_format(pool, "%s", names.release),
                           .machine = arena_format(pool, "%s", names.machine)};
}

typedef struct {
  arena *pool;
  glob_t found;
  const char **paths;
} matching;

static void copy_matches(void *context) {
  matching *in = context;
  in->paths = ARENA_ARRAY(in->pool, const char *, in->found.gl_pathc + 1);
  for (size_t i = 0; i < in->found.gl_pathc; i++)
    in->paths[i] = arena_format(in->pool, "%s", in->found.gl_pathv[i]);
}

const char **system_match(arena *pool, const char *prefix, const char *pattern) {
  text whole = {.pool = pool};
  for (; *prefix; prefix++) text_format(&whole, "%s%c", strchr("*?[\\", *prefix) ? "\\" : "", *prefix);
  text_add(&whole, pattern);

  matching in = {.pool = pool};
  glob(text_string(&whole), 0, NULL, &in.found);
  weft_status status = arena_run(pool, copy_matches, &in);
  globfree(&in.found);
  if (status != WEFT_OK) arena_abandon(pool, status);
  return in.paths;
}

bool system_user_is_root(void) { return geteuid() == 0; }

bool system_may_write(const char *path) { return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0; }

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

void system_remove_tree(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }
