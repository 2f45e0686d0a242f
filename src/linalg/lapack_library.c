#include "linalg/lapack_library.h"

#include "base/library.h"
#include "base/platform.h"
#include "runtime/settings.h"
#include "runtime/task.h"

#include <stdlib.h>
#include <string.h>

lapack_api lapack_double, lapack_single;

typedef struct {
  const char *title, *variable, *package;
  const char *usual_name;
  const library_symbol *doubles, *singles;
  size_t count;
  char *host_path; // From weft_set_lapack().
  bool is_loaded;
} library;

#define DOUBLE_SYMBOL(name, parameters) {"d" #name "_", offsetof(lapack_api, name)},
#define SINGLE_SYMBOL(name, parameters) {"s" #name "_", offsetof(lapack_api, name)},
static const library_symbol blas_doubles[] = {BLAS_ROUTINES(DOUBLE_SYMBOL, void)},
                            blas_singles[] = {BLAS_ROUTINES(SINGLE_SYMBOL, void)},
                            lapack_doubles[] = {LAPACK_ROUTINES(DOUBLE_SYMBOL, void)},
                            lapack_singles[] = {LAPACK_ROUTINES(SINGLE_SYMBOL, void)};

static library blas = {"BLAS",
                       "WEFT_BLAS",
                       "libblas3",
                       UNIX_OR_WINDOWS("libblas.so.3", "libblas.dll"),
                       blas_doubles,
                       blas_singles,
                       .count = COUNT_OF(blas_doubles)};
static library lapack = {"LAPACK",
                         "WEFT_LAPACK",
                         "liblapack3",
                         UNIX_OR_WINDOWS("liblapack.so.3", "liblapack.dll"),
                         lapack_doubles,
                         lapack_singles,
                         .count = COUNT_OF(lapack_doubles)};

static mutex loading = MUTEX_INITIALIZER, calling = MUTEX_INITIALIZER;
static bool is_exiting;

// ---- Calls, forks and exit ----

weft_status lapack_lock(void) {
  mutex_lock(&calling);
  if (!is_exiting) return WEFT_OK;
  mutex_unlock(&calling);
  return fail(WEFT_ERROR_CANCELLED, "the process is exiting");
}

void lapack_unlock(void) { mutex_unlock(&calling); }

// Queued work needs the lock, so it has its turn first.
static void before_fork(void) {
  tasks_settle_for_fork();
  mutex_lock(&calling);
}

static void before_exit(void) {
  if (thread_is_sole_survivor()) return;
  mutex_lock(&calling);
  is_exiting = true;
  mutex_unlock(&calling);
}

static void reset_loading(void) { mutex_init(&loading); }
__attribute__((constructor)) static void watch_forks(void) { on_fork(NULL, NULL, reset_loading); }

// Handlers run newest first, so these are registered after the library's own.
static void guard_library(void) {
  library_keep_self();
  on_fork(before_fork, lapack_unlock, lapack_unlock);
  (void)atexit(before_exit);
}

// ---- Loading ----

static weft_status bind(const library *it, const char *name) {
  shared_library *opened = NULL;
  weft_status status = library_open((const char *[]){name, NULL}, &opened);
  if (status == WEFT_OK) status = library_bind(opened, it->doubles, it->count, &lapack_double);
  if (status != WEFT_OK) {
    library_close(opened);
    return status;
  }
  for (size_t i = 0; i < it->count; i++) (void)library_bind(opened, &it->singles[i], 1, &lapack_single);
  return WEFT_OK;
}

static weft_status load(library *it) {
  if (it->is_loaded) return WEFT_OK;
  const char *stated = settings_variable(it->variable);
  if (stated && bind(it, stated) != WEFT_OK)
    return fail(WEFT_ERROR_UNAVAILABLE, "%s does not name a %s library (%s)", it->variable, it->title,
                weft_last_error());
  const char *names[] = {it->host_path, it->usual_name,
                         UNIX_OR_WINDOWS("libflexiblas.so.3", "libopenblas.dll"),
                         UNIX_OR_WINDOWS("libopenblas.so.0", "openblas.dll"),
                         ON_MACOS ? "/System/Library/Frameworks/Accelerate.framework/Accelerate" : NULL};
  it->is_loaded = stated != NULL;
  for (size_t i = 0; i < COUNT_OF(names) && !it->is_loaded; i++)
    it->is_loaded = names[i] && bind(it, names[i]) == WEFT_OK;
  if (it->is_loaded) return WEFT_OK;
  return fail(WEFT_ERROR_UNAVAILABLE,
              "no %s library was found: install OpenBLAS or %s, or set %s to the path of one", it->title,
              it->package, it->variable);
}

// Both are loaded together, since the guard must follow both.
weft_status lapack_load(linalg_needs needs) {
  if (needs == NEEDS_NOTHING) return WEFT_OK;
  library *needed = needs == NEEDS_SOLVER ? &lapack : &blas, *other = needs == NEEDS_SOLVER ? &blas : &lapack;
  mutex_lock(&loading);
  bool is_first = !blas.is_loaded && !lapack.is_loaded;
  if (is_first) (void)load(other);
  weft_status status = load(needed);
  if (is_first && (blas.is_loaded || lapack.is_loaded)) guard_library();
  mutex_unlock(&loading);
  return status;
}

static weft_status set_path(library *it, const char *path) {
  size_t size = path && path[0] ? strlen(path) + 1 : 0;
  char *copy = size ? malloc(size) : NULL;
  if (size && !copy) return fail_out_of_memory();
  if (size) memcpy(copy, path, size);
  mutex_lock(&loading);
  free(it->host_path);
  it->host_path = copy;
  mutex_unlock(&loading);
  return WEFT_OK;
}

weft_status weft_set_lapack(const char *lapack_path, const char *blas_path) {
  weft_status status = set_path(&lapack, lapack_path);
  return status == WEFT_OK ? set_path(&blas, blas_path) : status;
}
