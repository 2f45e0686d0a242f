// A cache that is full, read-only or gone, a compiler that goes missing or is killed, and a process that is
// killed while it writes. Calls are made to fail, since permissions do not bind root.
#define _GNU_SOURCE
#include "base/file.h"
#include "faults/steps.h"
#include "runtime/child.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATH_SIZE = 200 };

static const char *const devices[] = {"cpu", "cuda", "opencl"};
static char cache[PATH_SIZE], compiler[PATH_SIZE];

// It sets $out to the library's path and $built to a copy of the real compiler's, which is made only once.
static void write_compiler(const char *action) {
  FILE *file = fopen(compiler, "w");
  assert_non_null(file);
  assert_true(fprintf(file,
                      "#!/bin/sh\n"
                      "for word; do [ \"$last\" = -o ] && out=$word; last=$word; done\n"
                      "built=$0.so\n"
                      "[ -e \"$built\" ] || { cc \"$@\" && mv \"$out\" \"$built\"; }\n"
                      "%s\n",
                      action) > 0);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(chmod(compiler, 0700), 0);
}

static const char working[] = "exec cp \"$built\" \"$out\"";

static void set_up(void) {
  (void)snprintf(cache, sizeof cache, "%s/cache", test_folder());
  (void)snprintf(compiler, sizeof compiler, "%s/cc", test_folder());
  write_compiler(working);
  test_variable("WEFT_CACHE_DIR", cache);
  test_variable("WEFT_CC", compiler);
  test_variable("TMPDIR", test_folder());
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_cache(void) { nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

static weft_status empty_cache(bench *it) {
  (void)it;
  remove_cache();
  return WEFT_OK;
}

static weft_status forget_code(bench *it) {
  weft_kernel_release(it->kernels[0]);
  weft_module_release(it->module);
  it->kernels[0] = NULL;
  it->module = NULL;
  return WEFT_OK;
}

static job_step *const preparing[] = {open_device, make_buffers, NULL};
static job_step *const miss_then_hit[] = {empty_cache,    compile_square, run_square, forget_code,
                                          compile_square, run_square,     NULL};
static job_step *const whole_job[] = {open_device, make_buffers, compile_square, run_square, NULL};

// ---- The cache ----

static void work_around(fault_plan plan) {
  set_up();
  plan.kind = CALL_FILE;
  plan.folder = cache;
  for (size_t i = 0; i < COUNT_OF(devices); i++)
    sweep(devices[i],
          &(fault_job){.before = preparing, miss_then_hit, .must_not_fail = true, .stride = i == 1 ? 1 : 5},
          plan);
}

static void a_full_cache_costs_only_time(void **state) {
  (void)state;
  work_around((fault_plan){.error = ENOSPC});
}

static void so_does_one_that_turns_read_only(void **state) {
  (void)state;
  work_around((fault_plan){.error = EROFS, .lasts = true});
}

static void so_does_one_that_vanishes(void **state) {
  (void)state;
  work_around((fault_plan){.mishap = remove_cache});
}

static void a_failed_store_leaves_no_draft(void **state) {
  (void)state;
  set_up();
  const fault_plan full = {.kind = CALL_FILE, .error = ENOSPC, .lasts = true, .folder = cache};
  for (long nth = 1, has_struck = true; has_struck; nth++) {
    remove_cache();
    faults_arm(&full, nth);
    weft_status status = run_job("cuda", whole_job);
    has_struck = faults_disarm();
    ASSERT_OK(status);
    ASSERT_OK(run_job("cuda", whole_job));
    assert_int_equal(count_files(cache), 1);
  }
}

static void a_miss_may_meet_other_faults(void **state) {
  (void)state;
  set_up();
  fault_job job = {.before = preparing, STEPS(empty_cache, compile_square, run_square), .stride = 5};
  sweep("cuda", &job, (fault_plan){.kind = CALL_DRIVER});
  sweep("opencl", &job, (fault_plan){.kind = CALL_DRIVER});
  job.stride = 43;
  for (size_t i = 0; i < COUNT_OF(devices); i++)
    sweep(devices[i], &job, (fault_plan){.kind = CALL_ALLOCATION});
}

// ---- The folder where `cpu` builds ----

static void a_full_disk_is_an_error(void **state) {
  (void)state;
  set_up();
  fault_job job = {.before = preparing, miss_then_hit, .stride = 5};
  sweep("cpu", &job, (fault_plan){.kind = CALL_FILE, .error = ENOSPC});
  sweep("cpu", &job, (fault_plan){.kind = CALL_FILE, .error = ENOSPC, .lasts = true});
}

// ---- The compiler ----

static void remove_compiler(void) {
  char aside[PATH_SIZE + 8];
  (void)snprintf(aside, sizeof aside, "%s.gone", compiler);
  assert_int_equal(link(compiler, aside) | unlink(compiler), 0);
}

static void a_compiler_that_goes_once_found_is_an_error(void **state) {
  (void)state;
  set_up();
  faults_arm(&(fault_plan){.kind = CALL_FILE, .folder = compiler, .mishap = remove_compiler}, 1);
  weft_status status = run_job("cpu", whole_job);
  assert_true(faults_disarm());
  // qemu turns vfork into fork, and then posix_spawn() cannot tell that exec has failed.
  ASSERT_FAILS(status, WEFT_ERROR_SYSTEM, getenv("WEFT_TEST_QEMU") ? "status 127" : "cannot start");
  write_compiler(working);
  ASSERT_OK(run_job("cpu", whole_job));
  assert_int_equal(count_files(getenv("TMPDIR")), 0);
}

static void restore_children(void *unused) {
  (void)unused;
  (void)signal(SIGCHLD, SIG_DFL);
}

// The script stays the same, and so does the key in the cache.
static void a_compiler_killed_as_it_writes_leaves_nothing(void **state) {
  (void)state;
  set_up();
  write_compiler("[ \"$KILL_AT\" ] || exec cp \"$built\" \"$out\"\n"
                 "head -c \"$KILL_AT\" \"$built\" | tee \"$out.draft\" > \"$out\"\n"
                 "kill -9 $$");
  at_test_end(restore_children, NULL);
  // A host that ignores SIGCHLD hides from weft how the compiler ended.
  for (int is_hidden = 0; is_hidden < 2; is_hidden++) {
    static const char *const lengths[] = {"0", "40", "5000"};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
      remove_cache();
      test_variable("KILL_AT", lengths[i]);
      ASSERT_FAILS(run_job("cpu", whole_job), WEFT_ERROR_SYSTEM, is_hidden ? "" : "stopped by signal 9");
      assert_int_equal(count_files(cache), 0);
      assert_int_equal(count_files(getenv("TMPDIR")), 0);
      test_variable("KILL_AT", NULL);
      ASSERT_OK(run_job("cpu", whole_job));
    }
    (void)signal(SIGCHLD, SIG_IGN);
  }
}

// ---- A process that is killed ----

typedef struct {
  const char *device;
  long nth;
} victim;

static void die(void) { (void)raise(SIGKILL); }

static bool work_until_killed(void *context) {
  const victim *it = context;
  faults_arm(&(fault_plan){.kind = CALL_FILE, .folder = cache, .mishap = die}, it->nth);
  return run_job(it->device, whole_job) == WEFT_OK;
}

static bool is_killed(bool (*work)(void *context), void *context) {
  int outcome = 0;
  assert_true(waitpid(child_start(work, context), &outcome, 0) > 0);
  assert_true(outcome == 0 || (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL));
  return outcome != 0;
}

// It comes first, since a child cannot use a GPU whose driver its parent has loaded.
static void the_next_process_finds_no_half_of_an_entry(void **state) {
  (void)state;
  set_up();
  for (size_t i = 0; i < COUNT_OF(devices); i++) {
    victim it = {devices[i], 1};
    for (remove_cache(); is_killed(work_until_killed, &it); remove_cache(), it.nth++)
      assert_false(is_killed(work_until_killed, &(victim){devices[i], LONG_MAX}));
    assert_true(it.nth > 4);
  }
}

static char shard[PATH_SIZE];

static bool tag_until_killed(void *nth) {
  faults_arm(&(fault_plan){.kind = CALL_FILE, .mishap = die}, *(long *)nth);
  const weft_tag tags[] = {{"depends", (const char *[]){"other", NULL}}, {NULL, NULL}};
  return weft_file_set_tags(shard, tags, 0, &(bool){false}) == WEFT_OK;
}

static void a_users_file_is_replaced_whole_or_not_at_all(void **state) {
  (void)state;
  enum { OLD_BYTES = 10000 };
  (void)snprintf(shard, sizeof shard, "%s/shard.cl", test_folder());
  FILE *file = fopen(shard, "w");
  assert_int_equal(fprintf(file, "%*s\n", OLD_BYTES - 1, "int f(void);"), OLD_BYTES);
  assert_int_equal(fclose(file), 0);
  file_status status;
  long nth = 1;
  for (; is_killed(tag_until_killed, &nth); nth++)
    assert_true(file_inspect(shard, &status) && status.size == OLD_BYTES);
  assert_true(nth > 4 && file_inspect(shard, &status) && status.size > OLD_BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_next_process_finds_no_half_of_an_entry),
      cmocka_unit_test(a_users_file_is_replaced_whole_or_not_at_all),
      cmocka_unit_test(a_full_cache_costs_only_time),
      cmocka_unit_test(so_does_one_that_turns_read_only),
      cmocka_unit_test(so_does_one_that_vanishes),
      cmocka_unit_test(a_failed_store_leaves_no_draft),
      cmocka_unit_test(a_miss_may_meet_other_faults),
      cmocka_unit_test(a_full_disk_is_an_error),
      cmocka_unit_test(a_compiler_that_goes_once_found_is_an_error),
      cmocka_unit_test(a_compiler_killed_as_it_writes_leaves_nothing),
  };
  return RUN_ONCE(tests);
}
