#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utime.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

// The C runtime takes an empty value for a removal.
int setenv(const char *name, const char *value, int replaces) {
  if (!replaces && getenv(name)) return 0;
  return _putenv_s(name, value) == 0 && SetEnvironmentVariableA(name, value) ? 0 : -1;
}

int unsetenv(const char *name) {
  SetEnvironmentVariableA(name, NULL);
  return _putenv_s(name, "");
}

char *mkdtemp(char *path) {
  static unsigned count;
  char *letters = path + strlen(path) - strlen("XXXXXX");
  do (void)snprintf(letters, sizeof "XXXXXX", "%06lx", ((GetCurrentProcessId() << 10) + count++) & 0xffffff);
  while (_mkdir(path) != 0 && errno == EEXIST);
  return access(path, F_OK) == 0 ? path : NULL;
}

char *realpath(const char *path, char *unused) {
  assert_null(unused);
  char *full = access(path, F_OK) == 0 ? _fullpath(NULL, path, 0) : NULL;
  for (char *at = full; at && *at; at++)
    if (*at == '\\') *at = '/';
  return full;
}

int futimens(int file, const struct timespec times[2]) {
  return _futime(file, &(struct _utimbuf){times[0].tv_sec, times[1].tv_sec});
}

int utimensat(int folder, const char *path, const struct timespec times[2], int flags) {
  (void)folder, (void)flags;
  return _utime(path, &(struct _utimbuf){times[0].tv_sec, times[1].tv_sec});
}

#undef setlocale
char *unix_setlocale(int category, const char *name) {
  return setlocale(category, name && strcmp(name, "de_DE.UTF-8") == 0 ? "German" : name);
}

// The arguments have no spaces or quotes.
int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const void *attributes, char *const *arguments, char *const *variables) {
  (void)attributes, (void)variables;
  fflush(NULL);
  int own[3] = {0};
  for (int descriptor = 1; descriptor < 3; descriptor++) {
    own[descriptor] = dup(descriptor);
    int file = open(actions->paths[descriptor], O_WRONLY | O_CREAT | O_TRUNC | O_BINARY, S_IREAD | S_IWRITE);
    dup2(file, descriptor);
    close(file);
  }
  *child = _spawnv(_P_NOWAIT, path, (const char *const *)arguments);
  for (int descriptor = 1; descriptor < 3; descriptor++) {
    dup2(own[descriptor], descriptor);
    close(own[descriptor]);
  }
  return *child == -1 ? errno : 0;
}

int unix_lacks(const char *what, ...) {
  print_message("Skipping the rest: Windows has no %s\n", what);
  skip();
  return -1;
}
