// Other programs. A function that takes an arena works inside arena_run() on it.
#ifndef WEFT_BASE_PROCESS_H
#define WEFT_BASE_PROCESS_H

#include "base/arena.h"

// The words of a command such as `ccache gcc -std=gnu11`, NULL-ended. Quotes hold a word together; nothing
// else is special.
const char **process_split(arena *pool, const char *command);

// The path of the program, looked for on PATH unless the name has a slash. NULL if there is none. On
// Windows it is an .exe, since only a shell can run a script, and the name may leave that ending out.
const char *process_find(arena *pool, const char *name);

// Runs the program at the path arguments[0], with no shell and no input, and waits for it. Its output and its
// messages go to the file at `log_path`. In a host program that reaps its children itself the outcome is
// lost, and counts as success.
weft_status process_run(const char *const *arguments, const char *log_path);

typedef struct {
  const char *const *variables; // NULL-ended changes to its environment: NAME=VALUE, or NAME to remove one.
  double seconds;
  bool (*is_interrupted)(void); // Polled while it runs.
} process_terms;

typedef enum {
  PROCESS_ENDED,
  PROCESS_FAILED,
  PROCESS_CRASHED,
  PROCESS_LATE,
  PROCESS_INTERRUPTED
} process_end;

// Runs it likewise. Once it is late or interrupted it is killed, with all that it started. Any end but the
// first leaves a message that starts with a verb, such as "crashed (Segmentation fault)".
process_end process_supervise(arena *pool, const char *const *arguments, const char *log_path,
                              const process_terms *terms);

// This process's NAME=VALUE strings, NULL-ended. On Windows, which ignores their case, the names are
// capitals.
const char *const *process_environment(arena *pool);
// The same, with changes like those of process_terms.
const char **process_changed_environment(arena *pool, const char *const *changes);
// As getenv(), but always in UTF-8.
const char *process_variable(const char *name);
// From now on a crash of this process leaves no core file.
void process_forgo_core(void);

// Sets a variable of this process's environment, unless it is set.
void process_preset(const char *name, const char *value);

#endif
