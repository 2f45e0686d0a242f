#include "runtime/child.h"

#include "support/support.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120 };

void child_needs_threads(void) {
  if (!getenv("WEFT_TEST_QEMU")) return;
  print_message("qemu crashes when the forked child of a process with threads starts one.\n");
  skip();
}

pid_t child_start(bool (*work)(void *context), void *context) {
  assert_int_equal(fflush(NULL), 0);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child) return child;
  alarm(PATIENCE_SECONDS);
  bool has_passed = work(context);
  if (!has_passed) print_error("in the child: %s\n", weft_last_error());
  _exit(!has_passed);
}

void child_finish(pid_t child) {
  int outcome = 0;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  assert_int_equal(outcome, 0);
}

int count_files(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  for (const struct dirent *entry; folder && (entry = readdir(folder));) count += entry->d_name[0] != '.';
  if (folder) closedir(folder);
  return count;
}
