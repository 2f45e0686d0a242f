#define _GNU_SOURCE
#include "faults/inject.h"

#include "base/arena.h"
#include "faults/card.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Thread_local bool is_spared;

static const fault_plan *_Atomic armed;
static atomic_long countdown, blocks, bytes, peak_bytes, mapped_bytes, libraries;

void faults_arm(const fault_plan *plan, long nth) {
  countdown = nth;
  armed = plan;
}

bool faults_disarm(void) {
  armed = NULL;
  return countdown <= 0;
}

bool fault_strikes(call_kind kind) {
  const fault_plan *plan = armed;
  if (!plan || plan->kind != kind || is_spared) return false;
  long left = --countdown;
  if (left > 0 || (left < 0 && !plan->lasts)) return false;
  if (!plan->mishap) {
    errno = kind == CALL_FILE ? plan->error : ENOMEM;
    return true;
  }
  is_spared = true;
  plan->mishap();
  is_spared = false;
  return false;
}

holdings holdings_now(void) { return (holdings){blocks, bytes, mapped_bytes, libraries}; }
long holdings_take_peak(void) { return atomic_exchange(&peak_bytes, bytes); }

#define WRAP(result, name, parameters)                                                                       \
  result __real_##name parameters;                                                                           \
  result __wrap_##name parameters

// ---- Memory and threads ----

static bool is_refused(void) { return fault_strikes(CALL_ALLOCATION); }

static void *counted(void *block, long sign) {
  if (!block) return NULL;
  blocks += sign;
  long more = sign * (long)malloc_usable_size(block), now = atomic_fetch_add(&bytes, more) + more;
  if (now > peak_bytes) peak_bytes = now;
  return block;
}

WRAP(void *, malloc, (size_t size)) { return is_refused() ? NULL : counted(__real_malloc(size), 1); }

void *__wrap_calloc(size_t count, size_t size) {
  return is_refused() ? NULL : counted(__real_calloc(count, size), 1);
}

void __wrap_free(void *memory) { __real_free(counted(memory, -1)); }

WRAP(void *, realloc, (void *memory, size_t size)) {
  return is_refused() ? NULL : counted(__real_realloc(counted(memory, -1), size), 1);
}

WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size)) {
  int error = is_refused() ? ENOMEM : __real_posix_memalign(out, alignment, size);
  if (!error) counted(*out, 1);
  return error;
}

WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset)) {
  void *pages = is_refused() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset);
  if (pages != MAP_FAILED) mapped_bytes += (long)size;
  return pages;
}

WRAP(int, munmap, (void *pages, size_t size)) {
  mapped_bytes -= (long)size;
  return __real_munmap(pages, size);
}

WRAP(int, pthread_create,
     (pthread_t * out, const pthread_attr_t *how, void *(*work)(void *), void *context)) {
  return is_refused() || fault_strikes(CALL_THREAD) ? EAGAIN : __real_pthread_create(out, how, work, context);
}

WRAP(locale_t, newlocale, (int mask, const char *name, locale_t base)) {
  return is_refused() ? NULL : __real_newlocale(mask, name, base);
}

static arena *with_room(arena *pool) {
  if (fault_strikes(CALL_ARENA)) arena_abandon(pool, fail_out_of_memory());
  return pool;
}

WRAP(void *, arena_alloc, (arena * pool, size_t count, size_t size)) {
  return __real_arena_alloc(with_room(pool), count, size);
}

WRAP(void *, arena_copy, (arena * pool, const void *from, size_t size)) {
  return __real_arena_copy(with_room(pool), from, size);
}

WRAP(char *, arena_string, (arena * pool, const char *from, size_t length)) {
  return __real_arena_string(with_room(pool), from, length);
}

WRAP(void *, arena_grow, (arena * pool, void *items, size_t count, size_t *capacity, size_t size)) {
  return __real_arena_grow(count < *capacity ? pool : with_room(pool), items, count, capacity, size);
}

// ---- Files ----

// The core has one file open at a time on a thread, so a descriptor's path is the last one named.
static _Thread_local bool last_path_counts;

static bool file_fails(void) { return last_path_counts && fault_strikes(CALL_FILE); }

static bool path_fails(const char *path) {
  const fault_plan *plan = armed;
  last_path_counts = plan && (!plan->folder || strncmp(path, plan->folder, strlen(plan->folder)) == 0);
  return file_fails();
}

WRAP(int, open, (const char *path, int flags, mode_t mode)) {
  return path_fails(path) ? -1 : __real_open(path, flags, mode);
}

WRAP(ssize_t, read, (int file, void *to, size_t size)) {
  return file_fails() ? -1 : __real_read(file, to, size);
}

// A write is split, so that a fault can fall in the middle of a file.
WRAP(ssize_t, write, (int file, const void *from, size_t size)) {
  enum { LEAST_SPLIT = 4096 };
  return file_fails() ? -1 : __real_write(file, from, armed && size > LEAST_SPLIT ? size / 2 : size);
}

// As over a network, where a full disk may show only now. What was written is then lost.
WRAP(int, close, (int file)) {
  if (!file_fails()) return __real_close(file);
  int error = errno;
  (void)!ftruncate(file, 0);
  __real_close(file);
  errno = error;
  return -1;
}

WRAP(int, mkdir, (const char *path, mode_t mode)) { return path_fails(path) ? -1 : __real_mkdir(path, mode); }
WRAP(int, mkostemp, (char *path, int flags)) { return path_fails(path) ? -1 : __real_mkostemp(path, flags); }
WRAP(char *, mkdtemp, (char *path)) { return path_fails(path) ? NULL : __real_mkdtemp(path); }
WRAP(int, rename, (const char *from, const char *to)) {
  return path_fails(to) ? -1 : __real_rename(from, to);
}
WRAP(DIR *, opendir, (const char *path)) { return path_fails(path) ? NULL : __real_opendir(path); }

WRAP(int, posix_spawn,
     (pid_t * out, const char *path, const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *how,
      char *const *arguments, char *const *variables)) {
  if (is_refused() || path_fails(path)) return errno;
  return __real_posix_spawn(out, path, actions, how, arguments, variables);
}

// ---- Libraries. A vendor's is replaced by its fake. ----

static const fake_library *const fakes[] = {&fake_cuda, &fake_nvrtc, &fake_opencl};

static const fake_library *as_fake(const void *handle) {
  for (size_t i = 0; i < COUNT_OF(fakes); i++)
    if (handle == fakes[i]) return fakes[i];
  return NULL;
}

WRAP(void *, dlopen, (const char *path, int flags)) {
  for (size_t i = 0; i < COUNT_OF(fakes) && !card.is_absent; i++)
    if (strcmp(path, fakes[i]->name) == 0) return (void *)fakes[i];
  void *handle = path_fails(path) ? NULL : __real_dlopen(path, flags);
  libraries += handle != NULL;
  return handle;
}

WRAP(void *, dlsym, (void *handle, const char *name)) {
  return as_fake(handle) ? (void *)fake_find(handle, name) : __real_dlsym(handle, name);
}

WRAP(int, dlclose, (void *handle)) {
  if (as_fake(handle)) return 0;
  libraries--;
  return __real_dlclose(handle);
}
