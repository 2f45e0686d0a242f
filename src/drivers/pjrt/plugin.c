// Loading plugins, and calling them.
#include "drivers/pjrt/plugin.h"

#include "base/file.h"
#include "base/library.h"
#include "base/process.h"
#include "base/thread.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Earlier minor versions laid their structs out otherwise. Later ones only add to them.
enum { API_MAJOR = 0, LEAST_API_MINOR = 40, MAX_PLATFORM_LENGTH = 32 };

static mutex lock = MUTEX_INITIALIZER;
static pjrt_plugin *plugins;
static void (*plugin_watcher)(const pjrt_plugin *plugin);

static void reset_lock(void) { mutex_init(&lock); }
__attribute__((constructor)) static void watch_forks(void) { on_fork(NULL, NULL, reset_lock); }

// ---- Calls ----

static pjrt_function *function_at(const pjrt_api *api, size_t slot) {
  bool is_listed = offsetof(pjrt_api, functions) + (slot + 1) * sizeof *api->functions <= api->struct_size;
  return is_listed ? api->functions[slot] : NULL;
}

static void call_void(const pjrt_plugin *plugin, size_t slot, void *arguments) {
  ((void (*)(void *))(library_function *)plugin->api->functions[slot])(arguments);
}

static void destroy_error(const pjrt_plugin *plugin, pjrt_error *error) {
  call_void(plugin, pjrt_slot_Error_Destroy,
            &(pjrt_Error_Destroy){.struct_size = sizeof(pjrt_Error_Destroy), .error = error});
}

static weft_status status_of_code(int code) {
  switch (code) {
  case pjrt_Error_Code_CANCELLED: return WEFT_ERROR_CANCELLED;
  case pjrt_Error_Code_INVALID_ARGUMENT: return WEFT_ERROR_ARGUMENT;
  case pjrt_Error_Code_RESOURCE_EXHAUSTED: return WEFT_ERROR_MEMORY;
  case pjrt_Error_Code_ABORTED: return WEFT_ERROR_FAULT;
  case pjrt_Error_Code_UNIMPLEMENTED: return WEFT_ERROR_UNSUPPORTED;
  case pjrt_Error_Code_UNAVAILABLE: return WEFT_ERROR_UNAVAILABLE;
  default: return WEFT_ERROR_SYSTEM;
  }
}

weft_status pjrt_status(const pjrt_plugin *plugin, pjrt_error *error) {
  if (!error) return WEFT_OK;
  pjrt_Error_Message words = {.struct_size = sizeof words, .error = error};
  call_void(plugin, pjrt_slot_Error_Message, &words);
  pjrt_Error_GetCode kind = {.error = error};
  PJRT_TRY(plugin, Error_GetCode, &kind);
  weft_status status = status_of_code(kind.code);
  size_t length = words.message_size < ERROR_CAPACITY ? words.message_size : ERROR_CAPACITY;
  while (length && words.message[length - 1] == '\n') length--;
  fail(status, "%.*s", (int)length, length ? words.message : "");
  destroy_error(plugin, error);
  return status;
}

// XLA makes its CUDA context current, and leaves it so.
static pjrt_error *invoke(const pjrt_plugin *plugin, pjrt_function *function, void *arguments) {
  void *context = cuda_keeper_save(&plugin->keeper);
  pjrt_error *error = function(arguments);
  cuda_keeper_restore(&plugin->keeper, context);
  return error;
}

weft_status pjrt_call(const pjrt_plugin *plugin, size_t slot, size_t *arguments, size_t size) {
  pjrt_function *function = function_at(plugin->api, slot);
  if (!function)
    return fail(WEFT_ERROR_UNSUPPORTED, "the plugin for `%s` lacks function %zu of PJRT's table",
                plugin->info.platform, slot);
  *arguments = size;
  return pjrt_status(plugin, invoke(plugin, function, arguments));
}

bool pjrt_try(const pjrt_plugin *plugin, size_t slot, size_t *arguments, size_t size) {
  pjrt_function *function = function_at(plugin->api, slot);
  if (!function) return false;
  *arguments = size;
  pjrt_error *error = invoke(plugin, function, arguments);
  if (error) destroy_error(plugin, error);
  return !error;
}

const pjrt_extension *pjrt_find_extension(const pjrt_plugin *plugin, int type) {
  const pjrt_extension *it = plugin->api->extension_start;
  while (it && it->type != type) it = it->next;
  return it;
}

void pjrt_debug(const char *format, ...) {
  if (!settings_variable("PJRT_DEBUG")) return;
  char line[ERROR_CAPACITY] = "pjrt: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(line + length, sizeof line - length, format, arguments);
  va_end(arguments);
  length = strlen(line);
  line[length] = '\n';
  host_print(line, length + 1);
}

// ---- Named values ----

pjrt_NamedValue pjrt_named_value(const weft_named_value *value) {
  pjrt_NamedValue out = {
      .struct_size = sizeof out, .name = value->name, .name_size = strlen(value->name), .value_size = 1};
  switch (value->kind) {
  case WEFT_VALUE_STRING:
    out.type = pjrt_NamedValue_kString;
    out.value_size = strlen(value->as.string);
    memcpy(&out.int64_value, (const void *)&value->as.string, sizeof(void *));
    break;
  case WEFT_VALUE_INTS:
    out.type = pjrt_NamedValue_kInt64List;
    out.value_size = value->as.ints.count;
    memcpy(&out.int64_value, (const void *)&value->as.ints.items, sizeof(void *));
    break;
  case WEFT_VALUE_INT:
    out.type = pjrt_NamedValue_kInt64;
    out.int64_value = value->as.i;
    break;
  case WEFT_VALUE_FLOAT:
    out.type = pjrt_NamedValue_kFloat;
    memcpy(&out.int64_value, &(float){(float)value->as.f}, sizeof(float));
    break;
  case WEFT_VALUE_BOOL:
    out.type = pjrt_NamedValue_kBool;
    memcpy(&out.int64_value, &value->as.b, sizeof(bool));
    break;
  }
  return out;
}

// False for a kind that is newer than weft.
static bool copy_attribute(arena *pool, const pjrt_NamedValue *from, weft_named_value *to) {
  union {
    int64_t i;
    const void *items;
    float f;
    unsigned char b;
  } value = {.i = from->int64_value};
  size_t count = from->value_size;
  switch (from->type) {
  case pjrt_NamedValue_kString:
    *to = (weft_named_value){.kind = WEFT_VALUE_STRING, .as.string = arena_string(pool, value.items, count)};
    break;
  case pjrt_NamedValue_kInt64List:
    *to = (weft_named_value){.kind = WEFT_VALUE_INTS,
                             .as.ints = {arena_copy(pool, value.items, count * sizeof(int64_t)), count}};
    break;
  case pjrt_NamedValue_kInt64: *to = (weft_named_value){.kind = WEFT_VALUE_INT, .as.i = value.i}; break;
  case pjrt_NamedValue_kFloat: *to = (weft_named_value){.kind = WEFT_VALUE_FLOAT, .as.f = value.f}; break;
  case pjrt_NamedValue_kBool: *to = (weft_named_value){.kind = WEFT_VALUE_BOOL, .as.b = value.b}; break;
  default: return false;
  }
  to->name = arena_string(pool, from->name, from->name_size);
  return true;
}

static void read_attributes(pjrt_plugin *plugin) {
  pjrt_Plugin_Attributes given = {0};
  if (!PJRT_TRY(plugin, Plugin_Attributes, &given)) return;
  weft_named_value *attributes = ARENA_ARRAY(&plugin->pool, weft_named_value, given.num_attributes);
  size_t count = 0;
  for (size_t i = 0; i < given.num_attributes; i++)
    count += copy_attribute(&plugin->pool, &given.attributes[i], &attributes[count]);
  plugin->info.attributes = attributes;
  plugin->info.attribute_count = count;
}

// ---- Loading ----

static const pjrt_api *open_api(arena *pool, const char *path) {
  shared_library *library = NULL;
  process_preset("TF_CPP_MIN_LOG_LEVEL", "1");
  if (library_open((const char *[]){path, NULL}, &library) != WEFT_OK)
    arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "`%s` is not a PJRT plugin that can be loaded: %s", path,
               weft_last_error());
  const pjrt_api *(*get_api)(void) = (const pjrt_api *(*)(void))library_find(library, "GetPjrtApi");
  if (!get_api) {
    library_close(library);
    arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "`%s` is not a PJRT plugin: it has no function `GetPjrtApi`",
               path);
  }

  const pjrt_api *api = get_api();
  if (!api || !function_at(api, pjrt_slot_Error_Destroy) || !function_at(api, pjrt_slot_Error_Message))
    arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "`%s` is not a PJRT plugin: it gives no table of functions",
               path);
  if (api->version.major_version != API_MAJOR || api->version.minor_version < LEAST_API_MINOR)
    arena_fail(pool, WEFT_ERROR_UNSUPPORTED,
               "the plugin `%s` has version %d.%d of the PJRT API, but weft needs %d.%d or a later %d.x",
               path, api->version.major_version, api->version.minor_version, API_MAJOR, LEAST_API_MINOR,
               API_MAJOR);
  return api;
}

// The plugin's platform and path are still the caller's.
static void load(void *context) {
  pjrt_plugin *plugin = context;
  arena *pool = &plugin->pool;
  weft_plugin_info *info = &plugin->info;
  info->platform = arena_format(pool, "%s", info->platform);
  // The loader would look for a name with no slash among the system's libraries.
  const char *path = path_resolve(pool, info->path);
  if (!path) arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "the plugin `%s` does not exist", info->path);
  info->path = arena_format(pool, "%s", info->path);

  plugin->api = open_api(pool, path);
  if (strcmp(info->platform, "cuda") == 0) cuda_keeper_load(&plugin->keeper);
  info->api_major = plugin->api->version.major_version;
  info->api_minor = plugin->api->version.minor_version;
  if (PJRT_CALL(plugin, Plugin_Initialize, &(pjrt_Plugin_Initialize){0}) != WEFT_OK)
    arena_fail(pool, WEFT_ERROR_UNAVAILABLE, "the plugin `%s` failed to start: %s", path, weft_last_error());
  read_attributes(plugin);
}

static weft_status add_plugin(const char *platform, const char *path) {
  char *found = NULL;
  weft_status status = path ? WEFT_OK : weft_plugin_find(platform, &found);
  if (status != WEFT_OK) return status;
  pjrt_plugin *plugin = calloc(1, sizeof *plugin);
  if (plugin) plugin->info = (weft_plugin_info){.platform = platform, .path = path ? path : found};
  status = plugin ? arena_run(&plugin->pool, load, plugin) : fail_out_of_memory();
  weft_free(found);
  if (!plugin || status != WEFT_OK) {
    if (plugin) arena_free(&plugin->pool);
    free(plugin);
    return status;
  }

  library_keep_self();
  pjrt_debug("loaded `%s` for %s, with API %d.%d", plugin->info.path, platform, plugin->info.api_major,
             plugin->info.api_minor);
  plugin->next = plugins;
  plugins = plugin;
  if (plugin_watcher) plugin_watcher(plugin);
  return WEFT_OK;
}

weft_status pjrt_plugin_load(const char *platform, const char *path, const pjrt_plugin **out) {
  size_t length = strspn(platform, "abcdefghijklmnopqrstuvwxyz0123456789_");
  if (!length || length > MAX_PLATFORM_LENGTH || platform[length])
    return fail(WEFT_ERROR_ARGUMENT, "Invalid platform `%s`: a name is up to %d small letters, digits and _",
                platform, MAX_PLATFORM_LENGTH);
  mutex_lock(&lock);
  const pjrt_plugin *plugin = plugins;
  while (plugin && strcmp(plugin->info.platform, platform) != 0) plugin = plugin->next;
  weft_status status = plugin ? WEFT_OK : add_plugin(platform, path);
  if (status == WEFT_OK) *out = plugin ? plugin : plugins;
  mutex_unlock(&lock);
  return status;
}

void pjrt_watch_plugins(void (*watcher)(const pjrt_plugin *plugin)) {
  mutex_lock(&lock);
  plugin_watcher = watcher;
  for (const pjrt_plugin *plugin = plugins; plugin; plugin = plugin->next) watcher(plugin);
  mutex_unlock(&lock);
}

weft_status weft_plugin_load(const char *platform, const char *path, const weft_plugin_info **out) {
  if (!platform || !out)
    return fail(WEFT_ERROR_ARGUMENT, "weft_plugin_load(): `%s` is NULL", platform ? "out" : "platform");
  const pjrt_plugin *plugin = NULL;
  weft_status status = pjrt_plugin_load(platform, path, &plugin);
  if (status != WEFT_OK) return status;
  host_deliver();
  *out = &plugin->info;
  return WEFT_OK;
}
