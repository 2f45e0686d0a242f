// Runs the weft program in a scratch folder that holds a copy of data/.
#ifndef WEFT_TESTS_CLI_PROGRAM_H
#define WEFT_TESTS_CLI_PROGRAM_H

#include "support/support.h"

typedef struct {
  char bytes[1 << 19]; // A zero follows the last.
  size_t length;
} contents;

typedef struct {
  int status;
  contents out, err;
} outcome;

// Changes to a new scratch folder, until the test ends.
void enter_scratch(void);

// The arguments are the formatted text, cut at spaces. The outcome lasts until the next run.
const outcome *weft(const char *format, ...) PRINTF_LIKE(1, 2);
// It exited with 0, printed exactly this, and had no message.
void assert_prints(const outcome *run, const char *expected);
// It exited with this status, printed nothing, and had a message that contains the text.
void assert_complains(const outcome *run, int status, const char *expected);

void load(const char *path, contents *out);
void save(const char *path, const void *bytes, size_t length);
void assert_same_file(const char *path, const char *expected_path);

#endif
