#define _XOPEN_SOURCE 700
#include "output.h"

#include "npy.h"
#include "report.h"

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
  char *given = strndup(path, (size_t)(last_part(path) - path));
  char *folder = given ? realpath(*given ? given : ".", NULL) : NULL;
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
    out->target = realpath(path, NULL);
  }
  return out->target || unwritable(out);
}

static FILE *create_staged(output *file) {
  char *name = path_beside(file->target, ".weft-XXXXXX");
  int descriptor = name ? mkstemp(name) : -1;
  if (descriptor < 0) {
    free(name);
    return NULL;
  }
  file->staged = name;
  fchmod(descriptor, file->mode); // Some file systems have no modes.
  FILE *stream = fdopen(descriptor, "wb");
  if (!stream) close(descriptor);
  return stream;
}

bool output_stage(output *file, const array *values) {
  FILE *stream = file->target ? create_staged(file) : fopen(file->path, "wb");
  if (!stream) return unwritable(file);

  npy_write(stream, values);
  bool ok = fflush(stream) == 0 && !ferror(stream) && (!file->staged || fsync(fileno(stream)) == 0);
  if (!ok) unwritable(file);
  if (fclose(stream) != 0 && ok) return unwritable(file);
  return ok;
}

bool output_commit(output *file) {
  if (file->staged && rename(file->staged, file->target) != 0) return unwritable(file);
  free(file->staged);
  file->staged = NULL;
  return true;
}

void output_close(output *file) {
  if (file->staged) unlink(file->staged);
  free(file->staged);
  free(file->target);
}
