// Libraries, vendor files, plugins, the compiler and the cache. Nothing is loaded or started.
#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"
#include "doctor/doctor.h"
#include "drivers/cpu/compiler.h"
#include "runtime/settings.h"

#include <stdio.h>

enum { MAX_INCLUDE_DEPTH = 4, MAX_LOADER_BYTES = 8 << 20 };

// With no links, and without the root. The path itself if there is nothing there.
static const char *resolved(const findings *found, const char *path) {
  const char *real = path_resolve(found->pool, tree_path(found, path));
  return real && begins(real, found->root) ? real + strlen(found->root) : path;
}

// ---- Where the dynamic loader looks ----

bool is_library_folder(const findings *found, const char *folder) {
  folder = resolved(found, folder);
  EACH (doctor_folder, known, found->library_folders)
    if (same(known->path, folder)) return true;
  return false;
}

static void add_folders(findings *found, const char *const *folders) {
  for (; *folders; folders++)
    if (tree_has(found, *folders) && !is_library_folder(found, *folders))
      LIST_PUSH(found->pool, found->library_folders, (doctor_folder){resolved(found, *folders)});
}

static void add_configured_folders(findings *found, const char *file, int depth) {
  for (const char **line = split_at(found->pool, tree_read(found, file), "\r\n"); *line; line++) {
    const char *entry = line_value(found->pool, arena_string(found->pool, *line, strcspn(*line, "#")), "");
    const char *pattern = line_value(found->pool, entry, "include ");
    if (*entry == '/') add_folders(found, (const char *[]){entry, NULL});
    if (!*pattern || depth == MAX_INCLUDE_DEPTH) continue;
    for (const char **other = tree_match(found, *pattern == '/' ? "" : "/etc", pattern); *other; other++)
      add_configured_folders(found, *other, depth + 1);
  }
}

static void survey_library_folders(findings *found) {
  add_folders(found, split_at(found->pool, settings_variable("LD_LIBRARY_PATH"), ":;"));
  add_configured_folders(found, "/etc/ld.so.conf", 0);
  const char *own = arena_format(found->pool, "/usr/lib/%s-linux-gnu", found->system.machine);
  add_folders(found, (const char *[]){own, "/lib64", "/usr/lib64", "/lib", "/usr/lib", NULL});
}

// ---- Components ----

// Where makers install, whether or not programs look there.
static const char *const *side_folders(const findings *found) {
  static const char *const patterns[] = {"/usr/local/cuda*/lib64",  "/usr/local/cuda*/lib", "/opt/cuda/lib64",
                                         "/usr/local/nvidia/lib64", "/usr/lib/wsl/lib",     "/opt/rocm*/lib",
                                         "/opt/rocm*/opencl/lib"};
  LIST(const char *) folders = {0};
  for (size_t i = 0; i < COUNT_OF(patterns); i++)
    for (const char **folder = tree_match(found, "", patterns[i]); *folder; folder++)
      LIST_PUSH(found->pool, folders, *folder);
  const char *prefixes[] = {settings_variable("CUDA_HOME"), settings_variable("CONDA_PREFIX")};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (!prefixes[i]) continue;
    LIST_PUSH(found->pool, folders, path_join(found->pool, prefixes[i], "lib64"));
    LIST_PUSH(found->pool, folders, path_join(found->pool, prefixes[i], "lib"));
  }
  LIST_PUSH(found->pool, folders, NULL);
  return folders.items;
}

static void add_components(findings *found, const char *kind, const char *const *paths, bool is_visible) {
  for (; *paths; paths++) {
    const char *real = resolved(found, *paths), *suffix = strstr(real, ".so.");
    bool is_new = tree_has(found, *paths);
    EACH (doctor_component, known, found->components) is_new &= !same(resolved(found, known->path), real);
    doctor_component component = {kind, *paths, suffix ? suffix + strlen(".so.") : "", is_visible};
    if (is_new) LIST_PUSH(found->pool, found->components, component);
  }
}

static void add_libraries(findings *found, const char *kind, const char *pattern) {
  EACH (doctor_folder, folder, found->library_folders)
    add_components(found, kind, tree_match(found, folder->path, pattern), true);
  // weft looks there for NVRTC by itself.
  if (same(kind, "nvrtc"))
    add_components(found, kind, tree_match(found, "/usr/local/cuda/lib64", pattern), true);
  for (const char *const *folder = side_folders(found); *folder; folder++)
    add_components(found, kind, tree_match(found, *folder, pattern), false);
}

// Those after the libraries are not for weft, but for packages that compile against CUDA or OpenCL.
static void survey_components(findings *found) {
  add_libraries(found, "cuda_driver", "libcuda.so.1");
  add_libraries(found, "nvrtc", "libnvrtc.so.[1-9]*");
  add_libraries(found, "opencl_loader", "libOpenCL.so.1");
  add_components(found, "opencl_loader", tree_match(found, "/System/Library/Frameworks", "OpenCL.framework"),
                 true);

  for (const char **folder = split_at(found->pool, settings_variable("PATH"), ":"); *folder; folder++)
    add_components(found, "nvcc", tree_match(found, *folder, "nvcc"), true);
  static const char *const prefixes[] = {"/usr", "/usr/local", "/usr/local/cuda", "/opt/cuda", "/opt/rocm"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    add_components(found, "nvcc", tree_match(found, prefixes[i], "bin/nvcc"), false);
    add_components(found, "cuda_header", tree_match(found, prefixes[i], "include/cuda.h"), i < 2);
    add_components(found, "opencl_header", tree_match(found, prefixes[i], "include/CL/cl.h"), i < 2);
  }
}

// Its OpenCL drivers are listed in the registry, which is left to the loader.
static void survey_windows(findings *found) {
  static const doctor_pair files[] = {{"cuda_driver", "nvcuda.dll"},
                                      {"nvrtc", "nvrtc64_*_0.dll"},
                                      {"opencl_loader", "OpenCL.dll"},
                                      {"nvcc", "nvcc.exe"}};
  const char *system = settings_variable("SystemRoot");
  if (system) add_folders(found, (const char *[]){path_join(found->pool, system, "System32"), NULL});
  add_folders(found, split_at(found->pool, settings_variable("PATH"), ";\""));
  for (size_t i = 0; i < COUNT_OF(files); i++)
    EACH (doctor_folder, folder, found->library_folders)
      add_components(found, files[i].name, tree_match(found, folder->path, files[i].value), true);
}

const doctor_component *component_of(const findings *found, const char *kind) {
  EACH (doctor_component, component, found->components)
    if (same(component->kind, kind)) return component;
  return NULL;
}

bool component_mentions(const findings *found, const doctor_component *component, const char *word) {
  size_t length = 0;
  const char *bytes = file_read(found->pool, tree_path(found, component->path), MAX_LOADER_BYTES, &length);
  for (size_t at = 0; bytes && at < length; at += strlen(bytes + at) + 1)
    if (strstr(bytes + at, word)) return true;
  return false;
}

// ---- OpenCL's vendor files ----

static const char *locate_library(const findings *found, const char *name) {
  if (!*name || strchr(name, '/')) return *name && tree_has(found, name) ? name : "";
  EACH (doctor_folder, folder, found->library_folders) {
    const char *path = path_join(found->pool, folder->path, name);
    if (tree_has(found, path)) return path;
  }
  for (const char *const *folder = side_folders(found); *folder; folder++) {
    const char *path = path_join(found->pool, *folder, name);
    if (tree_has(found, path)) return path;
  }
  return "";
}

static void add_vendor(findings *found, const char *file, const char *contents) {
  const char *library = arena_string(found->pool, contents, strcspn(contents, "\r\n"));
  doctor_vendor_file vendor = {.file = file,
                               .vendor = vendor_in(found->pool, library),
                               .library = library,
                               .path = locate_library(found, library),
                               .result = "not tried",
                               .message = "",
                               .has_carriage_return = contents[strlen(library)] == '\r'};
  LIST_PUSH(found->pool, found->vendor_files, vendor);
}

// To the loader ocl-icd, OCL_ICD_VENDORS may also be one vendor file, or a library.
static void survey_vendor_files(findings *found) {
  const char *folder = settings_variable("OPENCL_VENDOR_PATH"),
             *stated = settings_variable("OCL_ICD_VENDORS");
  if (!folder) folder = "/etc/OpenCL/vendors";
  file_status status;
  if (!stated || (file_inspect(tree_path(found, stated), &status) && status.is_folder)) {
    for (const char **file = tree_match(found, stated ? stated : folder, "*.icd"); *file; file++)
      add_vendor(found, *file, tree_read(found, *file));
  } else if (strstr(stated, ".so")) {
    add_vendor(found, "OCL_ICD_VENDORS", stated);
  } else {
    const char *file = strchr(stated, '/') ? stated : path_join(found->pool, folder, stated);
    if (tree_has(found, file)) add_vendor(found, file, tree_read(found, file));
  }

  const doctor_component *loader = component_of(found, "opencl_loader");
  const char **names = split_at(found->pool, settings_variable("OCL_ICD_FILENAMES"), ":");
  if (*names && loader && component_mentions(found, loader, "OCL_ICD_FILENAMES"))
    for (; *names; names++) add_vendor(found, "OCL_ICD_FILENAMES", *names);
}

// ---- weft's own needs ----

// A report is made to be passed on, so it has no variable but these.
static void survey_variables(findings *found) {
  static const char *const starts[] = {"WEFT_",
                                       "OCL_ICD_",
                                       "OPENCL_VENDOR_PATH=",
                                       "PJRT_PLUGIN_PATH_",
                                       "LD_LIBRARY_PATH=",
                                       "LD_PRELOAD=",
                                       "CUDA_VISIBLE_DEVICES=",
                                       "CUDA_HOME=",
                                       "NVIDIA_VISIBLE_DEVICES=",
                                       "NVIDIA_DRIVER_CAPABILITIES=",
                                       "ROCR_VISIBLE_DEVICES=",
                                       TEMPORARIES_VARIABLE "="};
  for (const char *const *entry = process_environment(found->pool); *entry; entry++) {
    const char *sign = strchr(*entry, '=');
    for (size_t i = 0; sign && i < COUNT_OF(starts); i++) {
      if (!begins(*entry, starts[i])) continue;
      doctor_pair variable = {arena_string(found->pool, *entry, (size_t)(sign - *entry)),
                              arena_format(found->pool, "%s", sign + 1)};
      LIST_PUSH(found->pool, found->variables, variable);
    }
  }
}

static void add_plugin(findings *found, const char *platform, bool is_asked_for) {
  const char *name = arena_format(found->pool, "xla:%s", platform);
  if (driver_named(found, name)) return;
  char *path = NULL, copy[FILENAME_MAX] = "";
  bool is_there = weft_plugin_find(platform, &path) == WEFT_OK;
  if (is_there) (void)snprintf(copy, sizeof copy, "%s", path);
  weft_free(path);
  doctor_driver plugin = {name, arena_format(found->pool, "%s", copy), is_there ? "not tried" : "failed",
                          arena_format(found->pool, "%s", is_there ? "" : weft_last_error())};
  if (is_there || is_asked_for) LIST_PUSH(found->pool, found->drivers, plugin);
}

static void survey_drivers(findings *found) {
  static const char *const own[] = {"cpu", "check", "cuda", "opencl"}, *const usual[] = {"cpu", "cuda",
                                                                                         "metal"};
  static const char prefix[] = "PJRT_PLUGIN_PATH_";
  for (size_t i = 0; i < COUNT_OF(own); i++)
    LIST_PUSH(found->pool, found->drivers, (doctor_driver){own[i], "", "not tried", ""});
  EACH (doctor_pair, variable, found->variables)
    if (begins(variable->name, prefix) && *variable->value)
      add_plugin(found, in_lower_case(found->pool, variable->name + strlen(prefix)), true);
  for (size_t i = 0; i < COUNT_OF(usual); i++) add_plugin(found, usual[i], false);
}

static void find_compiler(void *context) {
  findings *found = context;
  text command = {.pool = found->pool};
  for (const char **word = cpu_compiler_find(found->pool).command; *word; word++)
    text_format(&command, "%s%s", command.length ? " " : "", *word);
  found->system.compiler = text_string(&command);
}

void survey_software(findings *found) {
  if (ON_WINDOWS) {
    survey_windows(found);
  } else {
    survey_library_folders(found);
    survey_components(found);
    survey_vendor_files(found);
  }
  survey_variables(found);
  survey_drivers(found);
  found->system.compiler = "";
  weft_status status = arena_run(found->pool, find_compiler, found);
  if (status == WEFT_ERROR_MEMORY) arena_abandon(found->pool, status);
  const char *cache = settings_cache_folder(found->pool);
  found->system.cache = cache ? cache : "";
}
