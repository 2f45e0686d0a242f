// The Unix calls that the tests make, for Windows. Each test's source gets this header first. What Windows
// has nothing like skips the test, and says so.
#ifndef WEFT_TESTS_WINDOWS_UNIX_H
#define WEFT_TESTS_WINDOWS_UNIX_H

#include <direct.h>
#include <io.h>
#include <locale.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int setenv(const char *name, const char *value, int replaces);
int unsetenv(const char *name);
char *mkdtemp(char *path);
char *realpath(const char *path, char *unused);
static inline char *stpcpy(char *to, const char *from) { return strcpy(to, from) + strlen(from); }
#define pread(file, to, size, at) (lseek(file, at, SEEK_SET), read(file, to, size))
#define pwrite(file, from, size, at) (lseek(file, at, SEEK_SET), write(file, from, size))
// These two keep whole seconds.
int futimens(int file, const struct timespec times[2]);
#define AT_FDCWD 0
int utimensat(int folder, const char *path, const struct timespec times[2], int flags);
#define dlsym(library, name) NULL
// A stack that overflows on Windows always meets its guard.
#define pthread_attr_setguardsize(attributes, size) 0
#define mkdir(path, mode) _mkdir(path)
// Takes de_DE.UTF-8 too.
char *unix_setlocale(int category, const char *name);
#define setlocale unix_setlocale

typedef struct {
  const char *paths[3]; // By descriptor.
} posix_spawn_file_actions_t;
#define posix_spawn_file_actions_init(actions) (*(actions) = (posix_spawn_file_actions_t){0})
#define posix_spawn_file_actions_addopen(actions, descriptor, path, flags, mode)                             \
  ((actions)->paths[descriptor] = (path))
#define posix_spawn_file_actions_destroy(actions) ((void)(actions))
int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const void *attributes, char *const *arguments, char *const *variables);
#define waitpid(child, status, options) ((pid_t)_cwait(status, child, 0))
#define WIFEXITED(status) ((status) >= 0)
#define WEXITSTATUS(status) (status)

int unix_lacks(const char *what, ...);
#define fork() unix_lacks("fork()")
#define alarm(seconds) unix_lacks("alarm()", seconds)
#define symlink(target, path) unix_lacks("links that any user may make", target, path)
#define mkfifo(path, mode) unix_lacks("named pipes in folders", path, mode)
#define chmod(path, mode) unix_lacks("modes of files", path, mode)
#define chown(path, user, group) unix_lacks("modes of files", path, user, group)
#define geteuid() unix_lacks("numbered users")
struct rlimit {
  size_t rlim_cur, rlim_max;
};
#define getrlimit(resource, ...) unix_lacks("limits on the size of files", __VA_ARGS__)
#define setrlimit(resource, ...) getrlimit(resource, __VA_ARGS__)
typedef struct _finddata_t glob_t;
#define GLOB_NOMATCH (-1)
#define glob(pattern, flags, on_error, found) _findfirst(pattern, found)
typedef int cpu_set_t;
#define CPU_ZERO(set) (*(set) = 0)
#define CPU_SET(number, set) ((void)(set))
#define sched_setaffinity(process, size, set) unix_lacks("sched_setaffinity()", set)

#endif
