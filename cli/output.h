// A file that is replaced whole or not at all: its new contents are staged beside it, then renamed over it.
#ifndef WEFT_CLI_OUTPUT_H
#define WEFT_CLI_OUTPUT_H

#include "array.h"

#include <sys/types.h>

// Zeroed, it is ready for output_close(). A function that gives false has complained.
typedef struct {
  const char *path; // As the user gave it.
  char *target;     // The absolute path, with links followed. NULL for a pipe or device, written directly.
  char *staged;
  mode_t mode;
} output;

// Checks that the path can be written, and changes nothing.
bool output_open(const char *path, output *out);
bool output_stage(output *file, const array *values);
bool output_commit(output *file);
// Removes what was staged and not committed.
void output_close(output *file);

#endif
