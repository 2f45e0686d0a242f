// What each name of a custom call means, and which plugins know it.
#include "drivers/pjrt/custom_call.h"

#include "base/library.h"
#include "drivers/pjrt/targets.h"
#include "runtime/host.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 1024 };

static const struct {
  const char *name;
  ffi_target *target;
} built_ins[] = {{"geqrf", target_geqrf}, {"orgqr", target_orgqr}, {"lu", target_lu},
                 {"svd", target_svd},     {"eigh", target_eigh},   {"print_tensor", target_print_tensor}};

typedef struct {
  const char *platform;
  ffi_handler *function;
  shared_library *library; // Held, so that the function stays mapped.
  bool is_refused;
} foreign_handler;

// One registration: a kernel, or handlers. The list and each running call have a reference.
typedef struct entry {
  atomic_int references;
  atomic_bool has_gone_async; // A handler's work has outlasted its call.
  struct entry *next;
  arena pool;
  const char *name;
  weft_kernel *kernel;
  const void *recipe;
  LIST(foreign_handler) handlers;
} entry;

typedef struct attachment {
  struct attachment *next;
  const pjrt_plugin *plugin;
  const weft_ffi_api *_Atomic api; // Known once the plugin has called a trampoline.
} attachment;

// Where a trampoline leads. It never changes.
typedef struct {
  char *name;
  attachment *from;
} route;

// Entries are released without it, since that may run a library's destructors.
static mutex lock = MUTEX_INITIALIZER;
static entry *entries;
static attachment *attachments;
static route routes[TRAMPOLINE_COUNT];
static size_t route_count;

static void release(entry *it) {
  if (!it || --it->references > 0) return;
  for (size_t i = 0; i < it->handlers.count && !it->has_gone_async; i++)
    library_close(it->handlers.items[i].library);
  weft_kernel_release(it->kernel);
  arena_free(&it->pool);
  free(it);
}

static bool is_on(const attachment *it, const char *platform) {
  return strcmp(it->plugin->info.platform, platform) == 0;
}

static bool has_kernels(const char *platform) {
  return !strcmp(platform, "cpu") || !strcmp(platform, "cuda");
}
static bool runs_kernels(const attachment *it) { return has_kernels(it->plugin->info.platform); }

static ffi_target *built_in(const char *name) {
  for (size_t i = 0; i < COUNT_OF(built_ins); i++)
    if (strcmp(built_ins[i].name, name) == 0) return built_ins[i].target;
  return NULL;
}

static foreign_handler *handler_for(const entry *it, const char *platform) {
  for (size_t i = 0; it && i < it->handlers.count; i++)
    if (strcmp(it->handlers.items[i].platform, platform) == 0) return &it->handlers.items[i];
  return NULL;
}

// ---- With the lock held ----

// The link to it, or the end of the list.
static entry **link_to(const char *name) {
  entry **link = &entries;
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

// The caller gets the list's reference.
static entry *take_out(const char *name) {
  entry **link = link_to(name), *it = *link;
  if (it) *link = it->next;
  return it;
}

static weft_status add_route(attachment *from, const char *name) {
  for (size_t i = 0; i < route_count; i++)
    if (routes[i].from == from && strcmp(routes[i].name, name) == 0) return WEFT_OK;
  const pjrt_ffi_extension *ffi = (const void *)pjrt_find_extension(from->plugin, pjrt_Extension_Type_FFI);
  if (!ffi || ffi->base.struct_size < sizeof *ffi || !ffi->register_handler)
    return fail(WEFT_ERROR_UNSUPPORTED, "it takes no handlers");
  if (route_count == TRAMPOLINE_COUNT)
    return fail(WEFT_ERROR_UNSUPPORTED, "the plugins have been given the limit of %d names",
                TRAMPOLINE_COUNT);

  size_t length = strlen(name);
  char *copy = malloc(length + 1);
  if (!copy) return fail_out_of_memory();
  routes[route_count] = (route){memcpy(copy, name, length + 1), from};
  const char *platform = is_on(from, "cpu") ? "host" : from->plugin->info.platform;
  pjrt_ffi_registration registration = {.struct_size = sizeof registration,
                                        .target_name = copy,
                                        .target_name_size = length,
                                        .handler = custom_call_trampolines[route_count],
                                        .platform_name = platform,
                                        .platform_name_size = strlen(platform)};
  weft_status status = pjrt_status(from->plugin, ffi->register_handler(&registration));
  if (status == WEFT_OK) route_count++;
  if (status != WEFT_OK) free(copy);
  return status;
}

// XLA has asked the trampoline for its version, so weft must ask the handler.
static weft_status check_version(const weft_ffi_api *api, ffi_handler *handler) {
  weft_ffi_metadata metadata = {.struct_size = sizeof metadata,
                                .version.struct_size = sizeof metadata.version};
  weft_ffi_query query = {{.struct_size = sizeof query, .kind = WEFT_FFI_QUERY}, &metadata};
  weft_ffi_frame frame = {
      .struct_size = offsetof(weft_ffi_frame, future), .extensions = &query.base, .api = api};
  const weft_ffi_version *its = &metadata.version, *xlas = &api->version;
  if (ffi_has_failed(api, handler(&frame)) || (!its->major_version && !its->minor_version))
    return fail(WEFT_ERROR_ARGUMENT, "the handler does not answer XLA's query for its version");
  if (its->major_version == xlas->major_version && its->minor_version <= xlas->minor_version) return WEFT_OK;
  return fail(WEFT_ERROR_UNSUPPORTED,
              "the handler was built for version %d.%d of XLA's FFI, and it has %d.%d", its->major_version,
              its->minor_version, xlas->major_version, xlas->minor_version);
}

static void offer(entry *it, attachment *to) {
  const char *platform = to->plugin->info.platform;
  foreign_handler *handler = handler_for(it, platform);
  if (it->kernel ? !runs_kernels(to) : !handler) return;
  weft_status status = add_route(to, it->name);
  if (status == WEFT_OK && handler && to->api) status = check_version(to->api, handler->function);
  if (status == WEFT_OK) {
    pjrt_debug("registered the custom call `%s` for %s", it->name, platform);
    return;
  }
  if (handler) handler->is_refused = true;
  host_warn("the plugin for `%s` refused the custom call `%s`: %s", platform, it->name, weft_last_error());
}

// ---- Calls from the plugins ----

// Gives a new plugin the built-in targets, and those registered so far. A refusal is a warning.
static void custom_calls_attach(const pjrt_plugin *plugin) {
  attachment *it = calloc(1, sizeof *it);
  if (!it) {
    host_warn("memory ran out, so the plugin for `%s` has no custom calls", plugin->info.platform);
    return;
  }
  mutex_lock(&lock);
  *it = (attachment){.next = attachments, .plugin = plugin};
  attachments = it;
  for (size_t i = 0; i < COUNT_OF(built_ins) && runs_kernels(it); i++)
    if (add_route(it, built_ins[i].name) != WEFT_OK)
      pjrt_debug("the plugin refused the custom call `%s`: %s", built_ins[i].name, weft_last_error());
  for (entry *each = entries; each; each = each->next) offer(each, it);
  mutex_unlock(&lock);
}

static void reset_lock(void) { mutex_init(&lock); }

__attribute__((constructor)) static void start(void) {
  on_fork(NULL, NULL, reset_lock);
  pjrt_watch_plugins(custom_calls_attach);
}

static weft_ffi_error *call(weft_ffi_frame *frame, const route *way, entry *it) {
  const char *platform = way->from->plugin->info.platform;
  const foreign_handler *handler = handler_for(it, platform);
  if (handler && !handler->is_refused) {
    weft_ffi_error *error = handler->function(frame);
    if (frame->future) it->has_gone_async = true;
    return error;
  }

  bool is_cuda = is_on(way->from, "cuda"), can_serve = !handler && runs_kernels(way->from);
  if (can_serve && it && it->kernel) return ffi_serve(frame, way->name, is_cuda, target_kernel, it->recipe);
  ffi_target *target = can_serve ? built_in(way->name) : NULL;
  if (target) return ffi_serve(frame, way->name, is_cuda, target, NULL);

  if (handler) fail(WEFT_ERROR_UNAVAILABLE, "the plugin for `%s` refused its handler", platform);
  if (!handler) fail(WEFT_ERROR_UNAVAILABLE, "it is no longer registered for `%s`", platform);
  return ffi_error(frame, way->name, WEFT_ERROR_UNAVAILABLE);
}

// The query comes while add_route() has the lock.
weft_ffi_error *custom_call_dispatch(weft_ffi_frame *frame, size_t index) {
  const route *way = &routes[index];
  if (weft_ffi_answer_query(frame)) {
    way->from->api = frame->api;
    return NULL;
  }
  mutex_lock(&lock);
  entry *it = *link_to(way->name);
  if (it) it->references++;
  mutex_unlock(&lock);
  weft_ffi_error *error = call(frame, way, it);
  release(it);
  return error;
}

custom_call_kind custom_call_kind_of(const char *name, const char *platform) {
  mutex_lock(&lock);
  const entry *it = *link_to(name);
  bool is_foreign = handler_for(it, platform) || !has_kernels(platform), is_kernel = it && it->kernel;
  mutex_unlock(&lock);
  if (is_foreign) return CALL_FOREIGN;
  if (is_kernel) return CALL_KERNEL;
  ffi_target *target = built_in(name);
  return !target ? CALL_FOREIGN : target == target_print_tensor ? CALL_PRINT : CALL_DECOMPOSITION;
}

// ---- Calls from the user ----

typedef struct {
  entry *entry;
  const char *name;
  const weft_platform_handler *handlers;
  weft_kernel *kernel;
  const weft_named_value *defaults;
  size_t count; // Of handlers or of defaults.
} request;

static void add_handler(entry *it, const weft_platform_handler *given) {
  if (!given->platform || !given->handler)
    arena_fail(&it->pool, WEFT_ERROR_ARGUMENT, "a handler or its platform is NULL");
  const char *platform = strcmp(given->platform, "host") == 0 ? "cpu" : given->platform;
  if (handler_for(it, platform))
    arena_fail(&it->pool, WEFT_ERROR_ARGUMENT, "there are two handlers for `%s`", platform);
  foreign_handler handler = {arena_format(&it->pool, "%s", platform), (ffi_handler *)given->handler, NULL,
                             false};
  LIST_PUSH(&it->pool, it->handlers, handler);
  it->handlers.items[it->handlers.count - 1].library = library_hold(given->handler);
}

static void fill_entry(void *context) {
  const request *given = context;
  entry *it = given->entry;
  it->name = arena_format(&it->pool, "%s", given->name);
  if (given->kernel)
    it->recipe = target_kernel_prepare(&it->pool, given->kernel, given->defaults, given->count);
  for (size_t i = 0; i < given->count && !given->kernel; i++) add_handler(it, &given->handlers[i]);
}

static weft_status enter(request given) {
  if (!given.name[0] || strlen(given.name) > MAX_NAME_LENGTH)
    return fail(WEFT_ERROR_ARGUMENT, "the name of a custom call must have 1 to %d bytes", MAX_NAME_LENGTH);
  entry *it = given.entry = calloc(1, sizeof *it);
  if (!it) return fail_out_of_memory();
  it->references = 1;
  it->kernel = given.kernel;
  weft_kernel_retain(it->kernel);
  weft_status status = arena_run(&it->pool, fill_entry, &given);
  if (status != WEFT_OK) {
    release(it);
    return fail(status, "custom call `%s`: %s", given.name, weft_last_error());
  }

  mutex_lock(&lock);
  entry *replaced = take_out(it->name);
  it->next = entries;
  entries = it;
  for (attachment *each = attachments; each; each = each->next) offer(it, each);
  mutex_unlock(&lock);
  release(replaced);
  host_deliver();
  return WEFT_OK;
}

weft_status weft_custom_call_register(const char *name, const weft_platform_handler *handlers, size_t count) {
  REQUIRE(name);
  if (count) REQUIRE(handlers);
  return enter((request){.name = name, .handlers = handlers, .count = count});
}

weft_status weft_custom_call_register_kernel(const char *name, weft_kernel *kernel,
                                             const weft_named_value *defaults, size_t count) {
  REQUIRE(name);
  REQUIRE(kernel);
  if (count) REQUIRE(defaults);
  return enter((request){.name = name, .kernel = kernel, .defaults = defaults, .count = count});
}

void weft_custom_call_forget(const char *name) {
  if (!name) return;
  mutex_lock(&lock);
  entry *it = take_out(name);
  mutex_unlock(&lock);
  release(it);
}
