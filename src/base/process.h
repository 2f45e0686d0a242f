// Other programs. All of these work inside arena_run(pool).
#ifndef WEFT_BASE_PROCESS_H
#define WEFT_BASE_PROCESS_H

#include "base/arena.h"

// The words of a command such as `ccache gcc -std=gnu11`, NULL-ended. Quotes hold a word together; nothing
// else is special.
const char **process_split(arena *pool, const char *command);

// The path of the program, looked for on PATH unless the name has a slash. NULL if there is none.
const char *process_find(arena *pool, const char *name);

// Runs the program at the path arguments[0], with no shell and no input, and waits for it. Its output and its
// messages go to the file at `log_path`. Whether it exited with 0.
bool process_run(arena *pool, const char *const *arguments, const char *log_path);

#endif
