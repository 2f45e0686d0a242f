#include "runtime/blocks.h"

#include "base/counts.h"
#include "base/memory.h"
#include "runtime/bulk.h"

#include <stdlib.h>

enum {
  MOST_SPARES = 256,            // On one device.
  SHARE_OF_DEVICE = 16,         // Its spares take this fraction of its memory at most,
  MOST_HOST_BYTES = 128 << 20,  // or this, if the memory is the host's.
  LEAST_HOST_BLOCK = 128 << 10, // malloc() keeps smaller ones itself.
  SHARE_WASTED = 8              // A block serves a request that is smaller by this fraction.
};

typedef struct {
  ring link;
  weft_device *device;
  driver_memory block;
} spare;

static mutex lock = MUTEX_INITIALIZER;
static ring spares; // Of all devices, oldest first.

static void hold_lock(void) { mutex_lock(&lock); }
static void drop_lock(void) { mutex_unlock(&lock); }

// Registered first, so that a fork takes this lock last: running work may need it in order to finish.
__attribute__((constructor(101))) static void watch_forks(void) { on_fork(hold_lock, drop_lock, drop_lock); }

static void free_block(weft_device *device, const driver_memory *block) {
  device->block_bytes -= block->size;
  if (device_is_host(device))
    memory_free(block->host, block->size);
  else if (!device->is_lost)
    device->driver->free(device->state, block);
}

static weft_status new_block(weft_device *device, block_request request, driver_memory *out) {
  driver_memory block = {0};
  weft_status status = WEFT_OK;
  if (!device_is_host(device))
    status = device->driver->allocate(device->state, request.size, request.is_unified, &block);
  else if (!(block.host = memory_allocate(request.size, request.is_zeroed)))
    status =
        fail(WEFT_ERROR_MEMORY, "`%s` has no room for a buffer of %zu bytes", device->name, request.size);
  if (status != WEFT_OK) return status;
  block.size = request.size;
  device->block_bytes += block.size;
  *out = block;
  return WEFT_OK;
}

// ---- Spares ----

static size_t most_spare_bytes(const weft_device *device) {
  uint64_t share = device->info.memory_bytes / SHARE_OF_DEVICE;
  return device->info.kind == WEFT_DEVICE_DISCRETE_GPU ? share : least(share, MOST_HOST_BYTES);
}

static bool is_worth_keeping(const weft_device *device, size_t size, bool is_unified) {
  return (device_is_host(device) ? size >= LEAST_HOST_BLOCK : !is_unified) &&
         size <= most_spare_bytes(device);
}

// With the lock held.
static void withdraw(spare *it) {
  ring_remove(&it->link);
  it->device->spare_count--;
  it->device->spare_bytes -= it->block.size;
}

static void free_spares(ring *withdrawn) {
  for (spare *it; (it = ring_take(withdrawn));) {
    free_block(it->device, &it->block);
    free(it);
  }
}

// Those of every device, since two may be the same memory. Whether there were any.
static bool free_all_spares(void) {
  ring withdrawn = {0};
  hold_lock();
  for (spare *it; (it = ring_next(&spares));) {
    withdraw(it);
    ring_append(&withdrawn, &it->link, it);
  }
  drop_lock();
  bool had_some = ring_next(&withdrawn);
  free_spares(&withdrawn);
  return had_some;
}

void blocks_give_back_all(weft_device *device) {
  free_all_spares();
  if (device->driver->trim) device->driver->trim(device->state);
}

// The newest that fits, which is the likeliest to be in a cache.
static bool take_spare(const weft_device *device, size_t size, driver_memory *out) {
  hold_lock();
  spare *it = ring_previous(&spares);
  while (it && (it->device != device || it->block.size < size || it->block.size - size > size / SHARE_WASTED))
    it = ring_previous(&it->link);
  if (it) withdraw(it);
  drop_lock();
  if (!it) return false;
  *out = it->block;
  free(it);
  return true;
}

weft_status block_take(weft_device *device, block_request request, driver_memory *out) {
  if (is_worth_keeping(device, request.size, request.is_unified) && take_spare(device, request.size, out)) {
    if (request.is_zeroed) bulk_fill(out->host, request.size, 0, 1);
    return WEFT_OK;
  }
  // OpenCL and Linux promise memory that they do not have, and fail only once it is used.
  if (device->block_bytes + request.size > device->info.memory_bytes / 4 * 3) free_all_spares();
  weft_status status = new_block(device, request, out);
  return status == WEFT_ERROR_MEMORY && free_all_spares() ? new_block(device, request, out) : status;
}

void block_give_back(weft_device *device, const driver_memory *block) {
  bool is_kept = !device->is_lost && is_worth_keeping(device, block->size, block->host);
  spare *newest = is_kept ? malloc(sizeof *newest) : NULL;
  if (!newest) {
    free_block(device, block);
    return;
  }
  *newest = (spare){.device = device, .block = *block};

  ring withdrawn = {0};
  hold_lock();
  ring_append(&spares, &newest->link, newest);
  device->spare_count++;
  device->spare_bytes += block->size;
  for (spare *it = ring_next(&spares), *next = NULL;
       device->spare_count > MOST_SPARES || device->spare_bytes > most_spare_bytes(device); it = next) {
    next = ring_next(&it->link);
    if (it->device != device) continue;
    withdraw(it);
    ring_append(&withdrawn, &it->link, it);
  }
  drop_lock();
  free_spares(&withdrawn);
}
