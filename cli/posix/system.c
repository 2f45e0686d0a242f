#define _XOPEN_SOURCE 700
#include "../system.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void system_prepare(char **argv) {
  (void)argv;
  setenv("TF_CPP_MIN_LOG_LEVEL", "1", false); // XLA would otherwise announce each client on standard error.
}

char **system_environment(void) {
  extern char **environ;
  return environ;
}

char *system_resolve(const char *path) { return realpath(path, NULL); }

void system_make_folder(const char *path) { mkdir(path, 0777); }

FILE *system_create(const char *path) { return fopen(path, "wbx"); }

FILE *system_create_unique(char *path, mode_t mode) {
  int descriptor = mkstemp(path);
  if (descriptor < 0) return NULL;
  fchmod(descriptor, mode); // Some file systems have no modes.
  FILE *stream = fdopen(descriptor, "wb");
  if (stream) return stream;
  close(descriptor);
  unlink(path);
  return NULL;
}

bool system_sync(FILE *stream) { return fsync(fileno(stream)) == 0; }

bool system_replace(const char *from, const char *to) { return rename(from, to) == 0; }

void system_catch_signals(void (*handler)(int number)) {
  struct sigaction stop = {.sa_handler = handler};
  sigaction(SIGINT, &stop, NULL);
  sigaction(SIGTERM, &stop, NULL);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
}
