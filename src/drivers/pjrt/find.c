// Where a platform's plugin is. Nothing here loads one or starts a program.
#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORM_LENGTH = 32, MAX_RECORD_BYTES = 1 << 16 };

// ---- The cache, which the R package fills ----

// plugins/PLATFORM/current has this line, then the library's path from that folder, then where it came from.
static const char record_format[] = "weft plugin 1\n";

// A plugin is code that this process will run, so nobody else may have been able to put it there.
static bool is_private(const char *path) {
  file_status status;
  return file_inspect(path, &status) && status.is_private;
}

static const char *in_cache(arena *pool, const char *cache, const char *platform) {
  if (!cache) return NULL;
  const char *folder = path_join(pool, cache, arena_format(pool, "plugins/%s", platform));
  const char *record_path = path_join(pool, folder, "current");
  size_t length = 0;
  const char *record = file_read(pool, record_path, MAX_RECORD_BYTES, &length);
  if (!record || strncmp(record, record_format, strlen(record_format)) != 0) return NULL;

  const char *name = record + strlen(record_format);
  const char *path = path_join(pool, folder, arena_string(pool, name, strcspn(name, "\n")));
  if (!file_exists(path)) return NULL;
  if (is_private(folder) && is_private(record_path) && is_private(path)) return path;
  host_warn("the plugin in `%s` is not used, because other users can write there", folder);
  return NULL;
}

// What R calls tools::R_user_dir("weft", "cache").
static const char *cache_of_r(arena *pool) {
  const char *folder = settings_variable("R_USER_CACHE_DIR");
  if (!folder) folder = settings_variable("XDG_CACHE_HOME");
  if (folder) return path_expand_home(pool, path_join(pool, folder, "R/weft"));
  folder = ON_WINDOWS ? folder_for_caches(pool) : NULL;
  if (folder) return path_join(pool, folder, "R/cache/R/weft");
  const char *on_mac = path_expand_home(pool, "~/Library/Caches/org.R-project.R/R/weft");
  return on_mac && is_private(on_mac) ? on_mac : path_expand_home(pool, "~/.cache/R/weft");
}

static const char *in_caches(arena *pool, const char *platform) {
  const char *own = settings_cache_folder(pool);
  const char *path = in_cache(pool, own, platform);
  if (path || settings_variable("WEFT_CACHE_DIR")) return path;
  const char *other = cache_of_r(pool);
  return own && other && strcmp(own, other) == 0 ? NULL : in_cache(pool, other, platform);
}

// ---- Python's wheels ----

typedef struct {
  const char *platform, *name;
  const char *library; // From the folder of packages.
  bool is_installed_by_r;
} wheel;

// The best for each platform is first.
static const wheel wheels[] = {
    {"cpu", "xla-cpu-pjrt", "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so", true},
    {"cuda", "jax[cuda13]", "jax_plugins/xla_cuda13/xla_cuda_plugin.so", true},
    {"cuda", "jax[cuda12]", "jax_plugins/xla_cuda12/xla_cuda_plugin.so", true},
    {"metal", "jax-metal", "jax_plugins/metal_plugin/pjrt_plugin_metal_14.dylib", false},
};

static const char *in_packages(arena *pool, const char *folder, const char *platform) {
  for (size_t i = 0; i < COUNT_OF(wheels); i++) {
    const char *path = path_join(pool, folder, wheels[i].library);
    if (strcmp(wheels[i].platform, platform) == 0 && file_exists(path)) return path;
  }
  return NULL;
}

// Puts python3.12 before python3.9.
static int newest_first(const void *a, const void *b) {
  const char *first = *(const char *const *)a, *second = *(const char *const *)b;
  if (strlen(first) != strlen(second)) return strlen(first) > strlen(second) ? -1 : 1;
  return strcmp(second, first);
}

// The paths within the folder whose names have this start, NULL-ended.
static const char **versions_in(arena *pool, const char *folder, const char *start) {
  LIST(const char *) paths = {0};
  for (const char **name = folder_list(pool, folder); *name; name++)
    if (strncmp(*name, start, strlen(start)) == 0) LIST_PUSH(pool, paths, path_join(pool, folder, *name));
  if (paths.count) qsort((void *)paths.items, paths.count, sizeof *paths.items, newest_first);
  LIST_PUSH(pool, paths, NULL);
  return paths.items;
}

static const char *in_prefix(arena *pool, const char *prefix, const char *platform) {
  static const char *const libraries[] = {"lib", "lib64", "local/lib", "local/lib64"};
  const char *path = NULL;
  for (size_t i = 0; prefix && !path && i < COUNT_OF(libraries); i++) {
    const char **python = versions_in(pool, path_join(pool, prefix, libraries[i]), "python");
    for (; *python && !path; python++) {
      path = in_packages(pool, path_join(pool, *python, "site-packages"), platform);
      if (!path) path = in_packages(pool, path_join(pool, *python, "dist-packages"), platform);
    }
  }
  return path;
}

// An empty entry, which to Python is the current folder, is passed over.
static const char *in_python_path(arena *pool, const char *platform) {
  const char *folders = settings_variable("PYTHONPATH"), *path = NULL;
  while (folders && *folders && !path) {
    size_t length = strcspn(folders, PATH_LIST_SEPARATOR);
    if (length) path = in_packages(pool, arena_string(pool, folders, length), platform);
    folders += length + (folders[length] != '\0');
  }
  return path;
}

static const char *in_user_site(arena *pool, const char *platform) {
  const char *stated = settings_variable("PYTHONUSERBASE");
  if (stated) return in_prefix(pool, stated, platform);
  const char *path = in_prefix(pool, path_expand_home(pool, "~/.local"), platform);
  const char *on_mac = path_expand_home(pool, "~/Library/Python");
  if (!on_mac) return path;
  for (const char **prefix = versions_in(pool, on_mac, "3."); *prefix && !path; prefix++)
    path = in_prefix(pool, *prefix, platform);
  return path;
}

static const char *beside_program(arena *pool, const char *program, const char *platform) {
  return program ? in_prefix(pool, path_join(pool, path_folder(pool, program), ".."), platform) : NULL;
}

static const char *in_wheels(arena *pool, const char *platform) {
  const char *path = in_prefix(pool, settings_variable("VIRTUAL_ENV"), platform);
  if (!path) path = in_prefix(pool, settings_variable("CONDA_PREFIX"), platform);
  if (!path) path = in_python_path(pool, platform);
  if (!path) path = in_user_site(pool, platform);

  // A virtual environment's python3 is a link, with packages at both of its ends.
  const char *python = process_find(pool, "python3");
  if (!path) path = beside_program(pool, python, platform);
  if (!path && python) path = beside_program(pool, path_resolve(pool, python), platform);
  return path ? path_resolve(pool, path) : NULL;
}

// ---- The search ----

typedef struct {
  arena *pool;
  const char *platform, *path;
} search;

static const char *variable_of(arena *pool, const char *platform) {
  char *name = arena_format(pool, "PJRT_PLUGIN_PATH_%s", platform);
  for (char *letter = name; *letter; letter++)
    if (*letter >= 'a' && *letter <= 'z') *letter = (char)(*letter - 'a' + 'A');
  return name;
}

static _Noreturn void fail_with_advice(arena *pool, const char *platform, const char *variable) {
  for (size_t i = 0; i < COUNT_OF(wheels); i++)
    if (strcmp(wheels[i].platform, platform) == 0)
      arena_fail(pool, WEFT_ERROR_UNAVAILABLE,
                 "XLA's plugin for `%s` is not installed. Get it with `pip install '%s'`%s, or set %s to "
                 "the path of its library",
                 platform, wheels[i].name,
                 wheels[i].is_installed_by_r ? ", or with `weft::install_pjrt()` in R" : "", variable);
  arena_fail(pool, WEFT_ERROR_UNAVAILABLE,
             "there is no plugin for the platform `%s`. Set %s to the path of its library", platform,
             variable);
}

static void find(void *context) {
  search *in = context;
  const char *variable = variable_of(in->pool, in->platform), *stated = settings_variable(variable);
  if (stated) {
    in->path = path_expand_home(in->pool, stated);
    if (!in->path || !file_exists(in->path))
      arena_fail(in->pool, WEFT_ERROR_UNAVAILABLE, "%s is `%s`, which is not a file", variable, stated);
    // The loader would look for a bare name on its own path.
    if (path_name(in->path) == in->path) in->path = path_join(in->pool, ".", in->path);
    return;
  }
  in->path = in_caches(in->pool, in->platform);
  if (!in->path) in->path = in_wheels(in->pool, in->platform);
  if (!in->path) fail_with_advice(in->pool, in->platform, variable);
}

weft_status weft_plugin_find(const char *platform, char **out) {
  if (!platform || !out) return fail(WEFT_ERROR_ARGUMENT, "weft_plugin_find() was given NULL");
  size_t length = strspn(platform, "abcdefghijklmnopqrstuvwxyz0123456789_");
  if (!length || length > MAX_PLATFORM_LENGTH || platform[length])
    return fail(WEFT_ERROR_ARGUMENT, "`%s` is not the name of a platform, such as `cpu` or `cuda`", platform);

  arena pool = {0};
  search wanted = {.pool = &pool, .platform = platform};
  weft_status status = arena_run(&pool, find, &wanted);
  if (status == WEFT_OK) {
    size_t size = strlen(wanted.path) + 1;
    char *path = malloc(size);
    if (path)
      *out = memcpy(path, wanted.path, size);
    else
      status = fail_out_of_memory();
  }
  arena_free(&pool);
  host_deliver();
  return status;
}
