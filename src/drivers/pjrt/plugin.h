// A loaded plugin, and how to call it.
#ifndef WEFT_DRIVERS_PJRT_PLUGIN_H
#define WEFT_DRIVERS_PJRT_PLUGIN_H

#include "base/arena.h"
#include "drivers/cuda/context.h"
#include "drivers/pjrt/api.h"

// It is never unloaded.
typedef struct pjrt_plugin {
  weft_plugin_info info;
  const pjrt_api *api;
  cuda_keeper keeper; // Zeros, unless the platform is CUDA.
  arena pool;
  struct pjrt_plugin *next;
} pjrt_plugin;

// As weft_plugin_load().
weft_status pjrt_plugin_load(const char *platform, const char *path, const pjrt_plugin **out);

// Calls `watcher` for each plugin that is loaded now, and from then on for each new one before it is used. It
// runs under the lock that loading takes. There is one watcher.
void pjrt_watch_plugins(void (*watcher)(const pjrt_plugin *plugin));
// NULL if the plugin has none of that type.
const pjrt_extension *pjrt_find_extension(const pjrt_plugin *plugin, int type);

// Destroys the error, and leaves its message. WEFT_OK for NULL.
weft_status pjrt_status(const pjrt_plugin *plugin, pjrt_error *error);

// PJRT_CALL(plugin, Event_Await, &arguments) fills in the struct's size, calls, and gives a weft_status.
#define PJRT_CALL(plugin, name, ...)                                                                         \
  pjrt_call(plugin, pjrt_slot_##name, &(1 ? (__VA_ARGS__) : (pjrt_##name *)NULL)->struct_size,               \
            sizeof(pjrt_##name))
weft_status pjrt_call(const pjrt_plugin *plugin, size_t slot, size_t *arguments, size_t size);
// The same for a call whose failure changes nothing, not even weft_last_error(). Whether it succeeded.
#define PJRT_TRY(plugin, name, ...)                                                                          \
  pjrt_try(plugin, pjrt_slot_##name, &(1 ? (__VA_ARGS__) : (pjrt_##name *)NULL)->struct_size,                \
           sizeof(pjrt_##name))
bool pjrt_try(const pjrt_plugin *plugin, size_t slot, size_t *arguments, size_t size);

// The result refers to what `value` refers to.
pjrt_NamedValue pjrt_named_value(const weft_named_value *value);

// A diagnostic for the output handler, if PJRT_DEBUG is set.
void pjrt_debug(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
