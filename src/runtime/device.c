// Finding, choosing and opening devices.
#include "base/library.h"
#include "runtime/drivers.h"
#include "runtime/objects.h"
#include "runtime/platform.h"
#include "runtime/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DRIVERS = 8 };

// What a driver has, once it has loaded.
typedef struct {
  bool is_counted;
  size_t count;
  weft_device *devices; // NULL until all are described.
} inventory;

static mutex lock = MUTEX_INITIALIZER;
static inventory inventories[MAX_DRIVERS]; // In the order of all_drivers.

// A vendor's library does not survive a fork: its threads are gone, and calls into it hang.
static void lose_devices(void) {
  mutex_init(&lock);
  for (size_t k = 0; all_drivers[k]; k++) {
    inventory *found = &inventories[k];
    for (size_t i = 0; found->devices && i < found->count; i++)
      found->devices[i].is_lost = !all_drivers[k]->run;
  }
}

__attribute__((constructor)) static void watch_forks(void) { on_fork(NULL, NULL, lose_devices); }

weft_status device_check(const weft_device *device) {
  if (!device->is_lost) return WEFT_OK;
  return fail(WEFT_ERROR_UNAVAILABLE,
              "`%s` cannot be used in a forked process, because the parent had already loaded its driver",
              device->name);
}

weft_status device_check_alive(weft_device *device) {
  unsigned mishaps = device->mishaps;
  if (mishaps == device->cleared_mishaps || !device->driver->probe) return WEFT_OK;
  weft_status status = device->driver->probe(device->state);
  if (status == WEFT_OK) device->cleared_mishaps = mishaps;
  return status;
}

weft_status device_check_kernels(const weft_device *device) {
  if (!device->is_mirrored) return WEFT_OK;
  return fail(WEFT_ERROR_UNSUPPORTED,
              "`%s` runs programs but no kernels, so copy its buffers to another device", device->name);
}

static weft_status describe(const driver *source, size_t index, weft_device *device) {
  weft_status status = source->describe(index, &device->info);
  device->driver = source;
  device->index = index;
  (void)snprintf(device->name, sizeof device->name, source->run ? "%s" : "%s:%zu", source->name, index);
  device->home = device;
  device->info.name = device->info.kernel_device = device->name;
  device->info.driver = source->name;
  return status;
}

static weft_status load(size_t k) {
  inventory *found = &inventories[k];
  if (found->devices) return WEFT_OK;
  weft_status status = found->is_counted ? WEFT_OK : all_drivers[k]->count(&found->count);
  if (status != WEFT_OK) return status;
  found->is_counted = true;
  size_t count = found->count;
  weft_device *devices = calloc(count + 1, sizeof *devices);
  if (!devices) return fail_out_of_memory();
  for (size_t i = 0; i < count && status == WEFT_OK; i++) status = describe(all_drivers[k], i, &devices[i]);
  if (status == WEFT_OK)
    found->devices = devices;
  else
    free(devices);
  return status;
}

static weft_device *device_at(size_t index) {
  for (size_t k = 0; all_drivers[k]; k++) {
    if (load(k) != WEFT_OK) continue;
    if (index < inventories[k].count) return &inventories[k].devices[index];
    index -= inventories[k].count;
  }
  return platform_device_at(index);
}

const weft_device_info *weft_device_list(size_t index) {
  mutex_lock(&lock);
  const weft_device *device = device_at(index);
  mutex_unlock(&lock);
  return weft_device_describe(device);
}

// Among equals the first stays, so a card is used through CUDA rather than through OpenCL.
static bool is_better_gpu(const weft_device_info *it, const weft_device_info *best) {
  if (!it->has_doubles || (it->kind != WEFT_DEVICE_DISCRETE_GPU && it->kind != WEFT_DEVICE_INTEGRATED_GPU))
    return false;
  if (!best) return true;
  if (it->kind != best->kind) return it->kind == WEFT_DEVICE_DISCRETE_GPU;
  if (strcmp(it->model, best->model) == 0) return false;
  return (uint64_t)it->units * it->megahertz > (uint64_t)best->units * best->megahertz;
}

static weft_device *best_gpu(void) {
  weft_device *best = NULL, *it = NULL;
  for (size_t i = 0; (it = device_at(i)) && !it->xla; i++)
    if (is_better_gpu(&it->info, weft_device_describe(best))) best = it;
  return best;
}

static weft_status refuse_name(const char *name) {
  return fail(WEFT_ERROR_ARGUMENT,
              "there is no device called `%s`; the names are cpu, check, cuda:N, opencl:N, xla:PLATFORM:N, "
              "gpu and auto",
              name);
}

static weft_status find_by_driver(const char *name, weft_device **out) {
  size_t length = strcspn(name, ":"), k = 0;
  while (all_drivers[k] &&
         (strlen(all_drivers[k]->name) != length || strncmp(all_drivers[k]->name, name, length) != 0))
    k++;
  const char *number = name[length] ? name + length + 1 : "0";
  if (!all_drivers[k] || !number[0] || number[strspn(number, "0123456789")]) return refuse_name(name);

  weft_status status = load(k);
  if (status != WEFT_OK) return fail(status, "the device `%s` is not available: %s", name, weft_last_error());
  unsigned long long index = strtoull(number, NULL, 10);
  size_t count = inventories[k].count;
  if (index >= count)
    return fail(WEFT_ERROR_UNAVAILABLE, "the device `%s` is not available: %s has %zu device%s", name,
                all_drivers[k]->name, count, count == 1 ? "" : "s");
  *out = &inventories[k].devices[index];
  return WEFT_OK;
}

static weft_status find(const char *name, weft_device **out) {
  bool is_auto = strcmp(name, "auto") == 0;
  if (!is_auto && strcmp(name, "gpu") != 0) return find_by_driver(name, out);
  *out = best_gpu();
  if (is_auto && (!*out || (*out)->is_lost)) return find_by_driver("cpu", out);
  return *out ? WEFT_OK
              : fail(WEFT_ERROR_UNAVAILABLE,
                     "the device `gpu` is not available: no GPU with double precision was found");
}

// After a failure, the next try goes on from the step that failed.
static weft_status open_device(weft_device *device) {
  weft_status status = device_check(device);
  if (status == WEFT_OK && !device->is_open) {
    // Threads, ours and a vendor's, cannot be ended safely from inside the loader, whose lock they may need.
    library_keep_self();
    status = device->driver->open(device->index, &device->state);
    device->is_open = status == WEFT_OK;
  }
  if (status == WEFT_OK && !device->default_queue)
    status = queue_create(device, (driver_stream_options){0}, &device->default_queue);
  if (status == WEFT_OK && !device->transfer_queue)
    status = queue_create(device, (driver_stream_options){0}, &device->transfer_queue);
  return status;
}

static weft_status open_native(const char *name, weft_device **out) {
  mutex_lock(&lock);
  weft_status status = find(name, out);
  if (status == WEFT_OK) status = open_device(*out);
  mutex_unlock(&lock);
  return status;
}

weft_status weft_device_open(const char *name, weft_device **out) {
  REQUIRE(out);
  const char *preset = name ? NULL : settings_variable("WEFT_DEVICE");
  if (!name) name = preset ? preset : "cpu";

  weft_device *device = NULL;
  bool is_xla = strncmp(name, "xla", 3) == 0;
  weft_status status = is_xla ? platform_open_device(name, &device) : open_native(name, &device);
  if (status != WEFT_OK) return preset ? fail(status, "WEFT_DEVICE: %s", weft_last_error()) : status;
  *out = device;
  return WEFT_OK;
}

const weft_device_info *weft_device_describe(const weft_device *device) {
  return device ? &device->info : NULL;
}

// Making a context again would cost far more than keeping it does.
void weft_device_retain(weft_device *device) { (void)device; }
void weft_device_release(weft_device *device) { (void)device; }
