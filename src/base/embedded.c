#include "base/embedded.h"

#include <string.h>

const char *embedded_text(const char *path) {
  for (const embedded_file *file = embedded_files; file->path; file++)
    if (strcmp(file->path, path) == 0) return (const char *)file->bytes;
  return NULL;
}
