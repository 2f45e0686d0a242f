// Parts of a test that need a process of their own.
#ifndef WEFT_TESTS_RUNTIME_CHILD_H
#define WEFT_TESTS_RUNTIME_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

// Skips the test where a forked child cannot start threads.
void child_needs_threads(void);
// Forks, and has the child call `work`, which must not use assertions.
pid_t child_start(bool (*work)(void *context), void *context);
// Fails the test unless that returned true.
void child_finish(pid_t child);

// In a folder; in /proc/self/task, they are the threads. It may be used in a child.
int count_files(const char *path);

#endif
