#include "runtime/settings.h"

#include "base/file.h"
#include "base/process.h"
#include "base/processor.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SETTING_CAPACITY = 4096 };

static mutex lock = MUTEX_INITIALIZER;
static char host_compiler[SETTING_CAPACITY], host_cache_folder[SETTING_CAPACITY];
static atomic_int host_threads;

static void reset_lock(void) { mutex_init(&lock); }
__attribute__((constructor)) static void watch_forks(void) { on_fork(NULL, NULL, reset_lock); }

const char *weft_version(void) { return WEFT_VERSION; }

static weft_status store(char *setting, const char *value, const char *what) {
  size_t length = value ? strlen(value) : 0;
  if (length >= SETTING_CAPACITY)
    return fail(WEFT_ERROR_ARGUMENT, "%s is longer than the limit of %d bytes", what, SETTING_CAPACITY - 1);
  mutex_lock(&lock);
  memcpy(setting, value ? value : "", length + 1);
  mutex_unlock(&lock);
  return WEFT_OK;
}

static const char *load(arena *pool, const char *setting) {
  char *copy = arena_alloc(pool, SETTING_CAPACITY, 1);
  mutex_lock(&lock);
  memcpy(copy, setting, SETTING_CAPACITY);
  mutex_unlock(&lock);
  return copy[0] ? copy : NULL;
}

weft_status weft_set_compiler(const char *command) {
  return store(host_compiler, command, "the compiler's command");
}

weft_status weft_set_cache_dir(const char *path) {
  return store(host_cache_folder, path, "the cache's path");
}

weft_status weft_set_threads(int count) {
  if (count < 0 || count > SETTINGS_MAX_THREADS)
    return fail(WEFT_ERROR_ARGUMENT, "the number of threads must be from 1 to %d, not %d",
                SETTINGS_MAX_THREADS, count);
  host_threads = count;
  return WEFT_OK;
}

const char *settings_variable(const char *name) {
  const char *value = process_variable(name);
  return value && value[0] ? value : NULL;
}

const char *settings_host_compiler(arena *pool) { return load(pool, host_compiler); }

const char *settings_cache_folder(arena *pool) {
  const char *folder = settings_variable("WEFT_CACHE_DIR");
  if (!folder) folder = load(pool, host_cache_folder);
  if (folder) return path_expand_home(pool, folder); // No shell has seen a value from .Renviron or Docker.
  folder = folder_for_caches(pool);
  return folder ? path_join(pool, folder, "weft") : NULL;
}

weft_status settings_threads(int *out) {
  const char *stated = settings_variable("WEFT_THREADS");
  long count = host_threads;
  if (stated) {
    char *end = NULL;
    count = strtol(stated, &end, 10);
    if (*end || count < 1 || count > SETTINGS_MAX_THREADS)
      return fail(WEFT_ERROR_ARGUMENT, "WEFT_THREADS must be a whole number from 1 to %d, not `%s`",
                  SETTINGS_MAX_THREADS, stated);
  }
  if (!count) count = processor_count();
  *out = count < SETTINGS_MAX_THREADS ? (int)count : SETTINGS_MAX_THREADS;
  return WEFT_OK;
}

const char *const settings_isa_names[] = {
    [C_ISA_BASELINE] = "baseline", [C_ISA_AVX2] = "avx2", [C_ISA_AVX512] = "avx512"};

weft_status settings_isa(c_isa *out) {
  c_isa best = processor_has_avx512() ? C_ISA_AVX512 : processor_has_avx2() ? C_ISA_AVX2 : C_ISA_BASELINE;
  const char *stated = settings_variable("WEFT_ISA");
  for (c_isa isa = C_ISA_BASELINE; isa <= C_ISA_AVX512; isa++) {
    if (stated ? strcmp(stated, settings_isa_names[isa]) != 0 : isa != best) continue;
    if (isa > best)
      return fail(WEFT_ERROR_UNSUPPORTED, "WEFT_ISA is %s, which this processor does not have", stated);
    *out = isa;
    return WEFT_OK;
  }
  return fail(WEFT_ERROR_ARGUMENT, "WEFT_ISA must be baseline, avx2 or avx512, not `%s`", stated);
}

const char *settings_without(void) {
  const char *list = settings_variable("WEFT_WITHOUT");
  return list ? list : "";
}

bool settings_optimises(ir_optimisation which) {
  const char *unknown = NULL; // Each module warns of it.
  return !(ir_named_optimisations(settings_without(), &unknown) >> which & 1);
}
