#define _XOPEN_SOURCE 700
#include "output.h"

#include "npy.h"
#include "report.h"
#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool unwritable(const output *file) {
  return complain("cannot write %s: %s", file->path, strerror(errno));
}

static const char *last_part(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// The absolute path of `name` in the folder that holds `path`. NULL if that folder cannot be written.
static char *path_beside(const char *path, const char *name) {
  char *given = strdup(path);
  if (given) given[last_part(path) - path] = '\0';
  char *folder = given ? system_resolve(*given ? given : ".") : NULL;
  char *joined = folder && access(folder, W_OK) == 0 ? malloc(strlen(folder) + strlen(name) + 2) : NULL;
  if (joined) sprintf(joined, "%s/%s", folder, name);
  free(folder);
  free(given);
  return joined;
}

bool output_open(const char *path, output *out) {
  *out = (output){.path = path};
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT) return unwritable(out);
    mode_t mask = umask(0);
    umask(mask);
    out->mode = 0666 & ~mask;
    out->target = path_beside(path, last_part(path));
  } else {
    if (S_ISDIR(status.st_mode)) return complain("cannot write %s: it is a folder", path);
    if (access(path, W_OK) != 0) return unwritable(out);
    if (!S_ISREG(status.st_mode)) return true;
    out->mode = status.st_mode & 0777;
    out->target = system_resolve(path);
  }
  return out->target || unwritable(out);
}

static FILE *create_staged(output *file) {
  char *name = path_beside(file->target, ".weft-XXXXXX");
  FILE *stream = name ? system_create_unique(name, file->mode) : NULL;
  if (stream)
    file->staged = name;
  else
    free(name);
  return stream;
}

bool output_stage(output *file, const array *values) {
  FILE *stream = file->target ? create_staged(file) : fopen(file->path, "wb");
  if (!stream) return unwritable(file);

  npy_write(stream, values);
  bool ok = fflush(stream) == 0 && !ferror(stream) && (!file->staged || system_sync(stream));
  if (!ok) unwritable(file);
  if (fclose(stream) != 0 && ok) return unwritable(file);
  return ok;
}

bool output_commit(output *file) {
  if (file->staged && !system_replace(file->staged, file->target)) return unwritable(file);
  free(file->staged);
  file->staged = NULL;
  return true;
}

void output_close(output *file) {
  if (file->staged) remove(file->staged);
  free(file->staged);
  free(file->target);
}
