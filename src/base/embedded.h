// The files of stdlib/, compiled into the library. The build generates the table.
#ifndef WEFT_BASE_EMBEDDED_H
#define WEFT_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
  const char *path;           // Relative to stdlib/, with forward slashes.
  const unsigned char *bytes; // A zero follows the last.
  size_t length;
} embedded_file;

// Ends with a NULL path.
extern const embedded_file embedded_files[];

// The text of the file, or NULL.
const char *embedded_text(const char *path);

#endif
