#define _XOPEN_SOURCE 700
#include "program.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

void load(const char *path, contents *out) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  out->length = fread(out->bytes, 1, sizeof out->bytes - 1, file);
  out->bytes[out->length] = '\0';
  fclose(file);
}

void save(const char *path, const void *bytes, size_t length) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes, 1, length, file), length);
  assert_int_equal(fclose(file), 0);
}

void assert_same_file(const char *path, const char *expected_path) {
  static contents found, expected;
  load(path, &found);
  load(expected_path, &expected);
  assert_int_equal(found.length, expected.length);
  assert_memory_equal(found.bytes, expected.bytes, found.length);
}

static int copy_here(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status;
  static contents file;
  if (kind != FTW_F) return 0;
  load(path, &file);
  save(path + place->base, file.bytes, file.length);
  return 0;
}

static void leave_scratch(void *unused) {
  (void)unused;
  assert_int_equal(chdir("/"), 0);
}

void enter_scratch(void) {
  assert_int_equal(chdir(test_folder()), 0);
  at_test_end(leave_scratch, NULL);
  assert_int_equal(nftw(PROJECT_ROOT "/tests/cli/data", copy_here, 4, 0), 0);
  test_variable("LSAN_OPTIONS", "suppressions=leaks.txt:print_suppressions=0");
}

const outcome *weft(const char *format, ...) {
  char line[1024], *words[64] = {WEFT_PROGRAM}, *rest = NULL;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  size_t count = 1;
  for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    words[count++] = word;

  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_addopen(&redirections, STDOUT_FILENO, "stdout", O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_addopen(&redirections, STDERR_FILENO, "stderr", O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  pid_t child = 0;
  int status = 0;
  assert_int_equal(posix_spawn(&child, words[0], &redirections, NULL, words, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  posix_spawn_file_actions_destroy(&redirections);

  static outcome run;
  run.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  load("stdout", &run.out);
  load("stderr", &run.err);
  // A sanitiser exits with 1, as a failure does.
  if (strstr(run.err.bytes, "Sanitizer") || strstr(run.err.bytes, "runtime error:"))
    fail_msg("%s", run.err.bytes);
  return &run;
}

void assert_prints(const outcome *run, const char *expected) {
  assert_string_equal(run->err.bytes, "");
  assert_string_equal(run->out.bytes, expected);
  assert_int_equal(run->status, 0);
}

void assert_complains(const outcome *run, int status, const char *expected) {
  ASSERT_CONTAINS(run->err.bytes, expected);
  assert_string_equal(run->out.bytes, "");
  assert_int_equal(run->status, status);
}
