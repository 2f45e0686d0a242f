#include "drivers/cpu/compiler.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/processor.h"
#include "base/system.h"
#include "base/toolchain.h"
#include "runtime/cache.h"
#include "runtime/settings.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LIBRARY_BYTES = 256 << 20, MAX_LOG_BYTES = 16 << 20, SHOWN_LOG_BYTES = 2000 };

// ---- Finding it, without starting it ----

static bool is_named_clang(const char *path) { return strstr(path_name(path), "clang") != NULL; }

// Every word that names a program counts, because the first may be a wrapper such as ccache.
static bool identify(arena *pool, const char *command, cpu_compiler *out) {
  const char **words = process_split(pool, command);
  const char *path = words[0] ? process_find(pool, words[0]) : NULL;
  if (!path) return false;
  words[0] = path;

  text identity = {.pool = pool};
  *out = (cpu_compiler){.command = words};
  for (size_t i = 0; words[i]; i++) {
    const char *program = process_find(pool, words[i]),
               *resolved = program ? path_resolve(pool, program) : NULL;
    if (resolved && !(resolved = toolchain_real_program(pool, resolved))) return false;
    file_status status;
    if (!resolved || !file_inspect(resolved, &status)) continue;
    text_format(&identity, "%s %" PRIu64 " %" PRId64 "\n", resolved, status.size,
                (int64_t)(status.modified * 1e6));
    out->is_clang |= is_named_clang(program) || is_named_clang(resolved);
  }
  out->identity = text_string(&identity);
  return true;
}

cpu_compiler cpu_compiler_find(arena *pool) {
  cpu_compiler compiler;
  const char *stated = settings_variable("WEFT_CC");
  if (stated && identify(pool, stated, &compiler)) return compiler;
  if (stated)
    arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "the C compiler `%s` of WEFT_CC was not found", stated);

  const char *candidates[] = {settings_host_compiler(pool), "cc", "gcc", "clang"};
  for (size_t i = 0; i < COUNT_OF(candidates); i++)
    if (candidates[i] && identify(pool, candidates[i], &compiler)) return compiler;
  arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "no C compiler was found (install GCC or Clang, or set WEFT_CC)");
}

// ---- Building and loading, in a private folder ----

typedef struct {
  arena *pool;
  const char *source;
  LIST(const char *) command; // All but the files. NULL-ended.
  digest key;
  const char *folder, *source_path, *library_path, *log_path;
  shared_library *library;
} build;

// The library is loaded from a copy, so that nothing which later happens to the cache can harm it.
static weft_status load(build *job) {
  return library_open((const char *[]){job->library_path, NULL}, &job->library);
}

static void write_or_abandon(arena *pool, const char *path, const void *bytes, size_t size) {
  if (!file_write(pool, path, bytes, size)) arena_abandon(pool, WEFT_ERROR_SYSTEM);
}

const char *cpu_compiler_run(arena *pool, const char *const *const *parts, const char *output_path,
                             const char *log_path, size_t *size) {
  LIST(const char *) arguments = {0};
  for (; *parts; parts++)
    for (const char *const *word = *parts; *word; word++) LIST_PUSH(pool, arguments, *word);
  LIST_PUSH(pool, arguments, NULL);

  weft_status status = process_run(arguments.items, log_path);
  const char *bytes = status == WEFT_OK ? file_read(pool, output_path, MAX_LIBRARY_BYTES, size) : NULL;
  if (bytes) return bytes;
  const char *reason = arena_format(pool, "%s", weft_last_error()),
             *log = file_read(pool, log_path, MAX_LOG_BYTES, size);
  arena_fail(pool, status == WEFT_OK ? WEFT_ERROR_SYSTEM : status,
             "the C compiler could not build the kernel: %s%s%.*s", reason, log && *log ? "\n" : "",
             SHOWN_LOG_BYTES, log ? log : "");
}

static const char *run_compiler(build *job, size_t *size) {
  write_or_abandon(job->pool, job->source_path, job->source, strlen(job->source));
  const char *files[] = {"-o", job->library_path, job->source_path, "-lm", NULL};
  const char *const *parts[] = {job->command.items, files, NULL};
  return cpu_compiler_run(job->pool, parts, job->library_path, job->log_path, size);
}

static void name_files(build *job) {
  // The loader knows a library by its path, even once the file is gone, so the name must tell them apart.
  char name[DIGEST_HEX_SIZE];
  digest_hex(&job->key, name);
  job->library_path = arena_format(job->pool, "%s/%s" UNIX_OR_WINDOWS(".so", ".dll"), job->folder, name);
  job->source_path = path_join(job->pool, job->folder, "kernel.c");
  job->log_path = path_join(job->pool, job->folder, "log");
}

static void build_and_load(void *context) {
  build *job = context;
  name_files(job);
  size_t size = 0;
  const void *bytes = cache_load(job->pool, &job->key, &size);
  if (bytes) write_or_abandon(job->pool, job->library_path, bytes, size);
  if (bytes && load(job) == WEFT_OK) return;

  file_remove(job->library_path);
  bytes = run_compiler(job, &size);
  if (load(job) != WEFT_OK)
    arena_fail(job->pool, WEFT_ERROR_SYSTEM,
               "cannot load the compiled kernel: %s\n%s must name a folder that programs may run from.",
               weft_last_error(), TEMPORARIES_VARIABLE);
  cache_store(job->pool, &job->key, bytes, size);
}

static void plan_build(build *job, const cpu_compiler *compiler, c_isa isa) {
  const char *tuning[] = {NULL, NULL, NULL}, **next = tuning;
  if (processor_has_quick_gathers()) *next++ = "-DQUICK_GATHERS";
  if (processor_has_quick_streams()) *next = "-DQUICK_STREAMS";
  const char *const *parts[] = {compiler->command, emit_c_flags(isa, compiler->is_clang), tuning,
                                toolchain_code_flags(compiler->is_clang), toolchain_library_flags()};
  // The model matters where the user adds -march=native, and machines share a home folder.
  char model[PROCESSOR_MODEL_SIZE];
  processor_model(model);
  const char *facts[] = {"cpu", model, compiler->identity, job->source};
  sha256 hash = sha256_start();
  for (size_t i = 0; i < COUNT_OF(facts); i++) sha256_add_string(&hash, facts[i]);
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    for (const char *const *word = parts[i]; *word; word++) {
      LIST_PUSH(job->pool, job->command, *word);
      sha256_add_string(&hash, *word);
    }
  }
  LIST_PUSH(job->pool, job->command, NULL);
  job->key = sha256_finish(&hash);
}

shared_library *cpu_compiler_load(arena *pool, const cpu_compiler *compiler, const char *source, c_isa isa) {
  build job = {.pool = pool, .source = source};
  plan_build(&job, compiler, isa);
  job.folder = folder_create_unique(pool, folder_for_temporaries(pool));
  if (!job.folder) arena_abandon(pool, WEFT_ERROR_SYSTEM);

  weft_status status = arena_run(pool, build_and_load, &job);
  if (status != WEFT_OK) library_close(job.library);
  if (job.library_path) library_discard_file(job.library_path);
  system_remove_tree(job.folder); // A linker that was killed may have left files of its own.
  if (status != WEFT_OK) arena_abandon(pool, status);
  return job.library;
}
