#define _GNU_SOURCE
#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

static bool is_program(const char *path) { return file_exists(path) && access(path, X_OK) == 0; }

const char *process_find(arena *pool, const char *name) {
  if (strchr(name, '/')) return is_program(name) ? name : NULL;
  const char *folders = getenv("PATH");
  if (!folders) folders = "/usr/bin:/bin";
  while (*folders) {
    size_t length = strcspn(folders, ":");
    const char *path = path_join(pool, arena_string(pool, folders, length), name);
    if (length && is_program(path)) return path;
    folders += length + (folders[length] == ':');
  }
  return NULL;
}

static int spawn(const char *const *arguments, const char *const *environment, short flags,
                 const char *log_path, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

  // The caller may be a thread that blocks signals.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));

  int error = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                          (char *const *)environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

weft_status process_run(const char *const *arguments, const char *log_path) {
  pid_t child = 0;
  int error = spawn(arguments, (const char *const *)environ, 0, log_path, &child), outcome = 0;
  if (error) return fail(WEFT_ERROR_SYSTEM, "cannot start `%s`: %s", arguments[0], strerror(error));
  while (waitpid(child, &outcome, 0) < 0)
    if (errno != EINTR) return WEFT_OK;

  if (WIFSIGNALED(outcome))
    return fail(WTERMSIG(outcome) == SIGINT ? WEFT_ERROR_CANCELLED : WEFT_ERROR_SYSTEM,
                "`%s` was stopped by signal %d", arguments[0], WTERMSIG(outcome));
  if (WEXITSTATUS(outcome) != 0)
    return fail(WEFT_ERROR_SYSTEM, "`%s` exited with status %d", arguments[0], WEXITSTATUS(outcome));
  return WEFT_OK;
}

static process_end await_end(pid_t child, double seconds, bool (*is_interrupted)(void)) {
  double deadline = clock_now() + seconds;
  int outcome = 0;
  while (waitpid(child, &outcome, WNOHANG) == 0) {
    if (is_interrupted && is_interrupted()) return PROCESS_INTERRUPTED;
    if (clock_now() > deadline) return PROCESS_LATE;
    clock_sleep(0.01);
  }
  if (WIFSIGNALED(outcome)) {
    fail(WEFT_ERROR_SYSTEM, "crashed (%s)", strsignal(WTERMSIG(outcome)));
    return PROCESS_CRASHED;
  }
  if (WEXITSTATUS(outcome) == 0) return PROCESS_ENDED;
  fail(WEFT_ERROR_SYSTEM, "exited with status %d", WEXITSTATUS(outcome));
  return PROCESS_FAILED;
}

process_end process_supervise(arena *pool, const char *const *arguments, const char *log_path,
                              const process_terms *terms) {
  pid_t child = 0;
  int error = spawn(arguments, process_changed_environment(pool, terms->variables), POSIX_SPAWN_SETPGROUP,
                    log_path, &child);
  if (error) {
    fail(WEFT_ERROR_SYSTEM, "could not start (%s)", strerror(error));
    return PROCESS_FAILED;
  }
  process_end end = await_end(child, terms->seconds, terms->is_interrupted);
  if (end != PROCESS_LATE && end != PROCESS_INTERRUPTED) return end;

  // A process that is stuck inside a kernel's driver does not die even of this, so the wait has a limit too.
  kill(-child, SIGKILL);
  await_end(child, 2, NULL);
  fail(WEFT_ERROR_CANCELLED, end == PROCESS_LATE ? "did not finish in time" : "was interrupted");
  return end;
}

const char *const *process_environment(arena *pool) {
  (void)pool;
  return (const char *const *)environ;
}

const char *process_variable(const char *name) { return getenv(name); }

void process_forgo_core(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0}); }

void process_preset(const char *name, const char *value) { setenv(name, value, 0); }
