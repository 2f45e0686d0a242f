// What the command line needs of the operating system beyond ISO C. A failure leaves its reason in errno.
#ifndef WEFT_CLI_SYSTEM_H
#define WEFT_CLI_SYSTEM_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

// Readies the standard streams and the environment. Words that may be paths get slashes on Windows too, and
// argv[0] becomes a name that this program can be started by.
void system_prepare(char **argv);
// NAME=VALUE strings, NULL-ended.
char **system_environment(void);

// The absolute path, with links followed, to free(). NULL if nothing is there.
char *system_resolve(const char *path);
// If it can.
void system_make_folder(const char *path);
// For writing. NULL if something is there already.
FILE *system_create(const char *path);
// Likewise, and fills in the XXXXXX that ends the path.
FILE *system_create_unique(char *path, mode_t mode);
// Waits until what has been flushed is on the disk.
bool system_sync(FILE *stream);
// As rename(), even if `to` is there.
bool system_replace(const char *from, const char *to);

// Has the handler called for a request to stop, and makes a failed write an error and not a signal.
void system_catch_signals(void (*handler)(int number));

#endif
