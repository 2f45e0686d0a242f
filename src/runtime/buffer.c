// Making and freeing buffers.
#include "runtime/blocks.h"
#include "runtime/exchange.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static atomic_size_t bytes_used;

size_t weft_memory_used(void) { return bytes_used; }

weft_status buffer_count_elements(weft_dtype dtype, int rank, const int64_t *shape, size_t *out) {
  if (!weft_dtype_size(dtype)) return fail(WEFT_ERROR_ARGUMENT, "%d is not a dtype", (int)dtype);
  if (rank < 0 || rank > BUFFER_MAX_RANK)
    return fail(WEFT_ERROR_ARGUMENT, "a buffer's rank must be from 0 to %d, not %d", BUFFER_MAX_RANK, rank);
  if (rank && !shape) return fail(WEFT_ERROR_ARGUMENT, "a buffer of rank %d needs a shape", rank);
  size_t count = 1;
  bool overflows = false, is_empty = false;
  for (int axis = 0; axis < rank; axis++) {
    if (shape[axis] < 0)
      return fail(WEFT_ERROR_ARGUMENT, "a buffer's shape cannot be negative, but axis %d is %" PRId64, axis,
                  shape[axis]);
    overflows |= __builtin_mul_overflow(count, shape[axis], &count);
    is_empty |= shape[axis] == 0;
  }
  if (!is_empty && (overflows || count > PTRDIFF_MAX / weft_dtype_size(dtype)))
    return fail(WEFT_ERROR_MEMORY, "a buffer of this shape has more bytes than can be addressed");
  *out = count;
  return WEFT_OK;
}

// A buffer with no memory yet. Behind its shape there is room for a layout.
static weft_status new_buffer(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                              unsigned flags, unsigned allowed_flags, weft_buffer **out) {
  if (flags & ~allowed_flags)
    return fail(WEFT_ERROR_ARGUMENT, "this buffer cannot have the flags %#x", flags & ~allowed_flags);
  size_t count = 0;
  weft_status status = buffer_count_elements(dtype, rank, shape, &count);
  if (status == WEFT_OK) status = device ? device_check(device) : weft_device_open(NULL, &device);
  if (status != WEFT_OK) return status;

  weft_buffer *buffer = malloc(sizeof *buffer + 2 * (size_t)rank * sizeof *shape);
  if (!buffer) return fail_out_of_memory();
  *buffer = (weft_buffer){.references = 1};
  if (rank) memcpy(buffer->shape, shape, (size_t)rank * sizeof *shape);
  mutex_init(&buffer->lock);
  buffer->info = (weft_buffer_info){.device = device,
                                    .dtype = dtype,
                                    .rank = rank,
                                    .shape = buffer->shape,
                                    .count = count,
                                    .bytes = count * weft_dtype_size(dtype),
                                    .flags = flags};
  *out = buffer;
  return WEFT_OK;
}

static bool is_addressable(const weft_device *device) {
  return device_is_host(device) && !device->is_mirrored;
}

static weft_status try_allocating(weft_buffer *buffer, bool zeroed) {
  weft_device *device = buffer->info.device;
  block_request request = {.size = buffer->info.bytes,
                           .is_unified = buffer->info.flags & WEFT_UNIFIED,
                           .is_zeroed = zeroed && device_is_host(device)};
  weft_status status = block_take(device->home, request, &buffer->block);
  if (status != WEFT_OK) return status;
  buffer->memory = buffer->block;
  buffer->memory.size = request.size;
  bytes_used += request.size;
  return WEFT_OK;
}

// Only host memory is `zeroed` here.
static weft_status allocate(weft_buffer *buffer, bool zeroed) {
  const weft_device_info *device = &buffer->info.device->info;
  if (buffer->info.flags & WEFT_UNIFIED && !device->has_unified_memory &&
      !is_addressable(buffer->info.device))
    return fail(WEFT_ERROR_UNSUPPORTED, "`%s` has no unified memory", device->name);
  if (buffer->info.bytes > device->max_buffer_bytes)
    return fail(WEFT_ERROR_MEMORY, "a buffer of %zu bytes is too large for `%s`, whose limit is %" PRIu64,
                buffer->info.bytes, device->name, device->max_buffer_bytes);
  if (!buffer->info.bytes) return WEFT_OK;

  weft_status status = tasks_shed_buffers(false);
  if (status == WEFT_OK) status = try_allocating(buffer, zeroed);
  if (status != WEFT_ERROR_MEMORY) return status;
  status = tasks_shed_buffers(true);
  return status == WEFT_OK ? try_allocating(buffer, zeroed) : status;
}

weft_status weft_buffer_create_with(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                                    const void *data, unsigned flags, weft_buffer **out) {
  REQUIRE(out);
  weft_buffer *buffer = NULL;
  weft_status status = new_buffer(device, dtype, rank, shape, flags & ~(unsigned)WEFT_READ_ONLY,
                                  WEFT_COLUMN_MAJOR | WEFT_UNINITIALIZED | WEFT_UNIFIED, &buffer);
  if (status != WEFT_OK) return status;

  bool zeroed = !data && !(flags & WEFT_UNINITIALIZED);
  status = allocate(buffer, zeroed);
  if (status == WEFT_OK && data) status = weft_buffer_write(buffer, 0, buffer->info.count, data);
  if (status == WEFT_OK && zeroed && !device_is_host(buffer->info.device))
    status = weft_enqueue_fill(NULL, buffer, 0, buffer->info.count, weft_arg_int(0), NULL, NULL);
  if (status != WEFT_OK) {
    weft_buffer_release(buffer);
    return status;
  }
  buffer->info.flags = flags;
  *out = buffer;
  return WEFT_OK;
}

weft_status weft_buffer_create(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                               const void *data, weft_buffer **out) {
  return weft_buffer_create_with(device, dtype, rank, shape, data, 0, out);
}

weft_status buffer_create_result(weft_device *device, const weft_device *runner, const xla_tensor *tensor,
                                 weft_buffer **out) {
  const weft_tensor_info *info = &tensor->info;
  weft_status status =
      new_buffer(device, info->dtype, info->rank, info->shape, info->flags, WEFT_COLUMN_MAJOR, out);
  if (status != WEFT_OK) return status;
  weft_buffer *buffer = *out;
  if (info->rank)
    buffer->layout = memcpy(buffer->shape + info->rank, tensor->layout, (size_t)info->rank * sizeof(int64_t));
  exchange_expect(buffer, runner, tensor);
  bytes_used += buffer->memory.size;
  return WEFT_OK;
}

static weft_status check_wrapping(const weft_buffer_info *info, const void *memory) {
  const weft_device *device = info->device->home;
  bool is_on_host = is_addressable(info->device);
  if (!is_on_host && !device->driver->owns_address)
    return fail(WEFT_ERROR_UNSUPPORTED, "`%s` cannot use host memory in place: wrap it on `cpu`, and copy",
                info->device->name);
  if (!info->bytes) return WEFT_OK;
  if (!memory) return fail(WEFT_ERROR_ARGUMENT, "the memory to wrap is NULL");
  bool is_reached = is_on_host;
  weft_status status =
      is_on_host ? WEFT_OK
                 : device->driver->owns_address(device->state, (uintptr_t)memory, info->bytes, &is_reached);
  if (status != WEFT_OK) return status;
  if (!is_reached)
    return fail(
        WEFT_ERROR_UNSUPPORTED,
        "the memory to wrap is not %zu bytes of `%s`; if it is the host's, wrap it on `cpu`, and copy",
        info->bytes, info->device->name);
  if ((uintptr_t)memory % weft_dtype_size(info->dtype))
    return fail(WEFT_ERROR_ARGUMENT, "the memory to wrap is not aligned for %s",
                weft_dtype_name(info->dtype));
  return WEFT_OK;
}

weft_status weft_buffer_wrap(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                             void *memory, unsigned flags, void (*release)(void *context), void *context,
                             weft_buffer **out) {
  REQUIRE(out);
  weft_buffer *buffer = NULL;
  weft_status status =
      new_buffer(device, dtype, rank, shape, flags, WEFT_COLUMN_MAJOR | WEFT_READ_ONLY, &buffer);
  if (status == WEFT_OK) status = check_wrapping(&buffer->info, memory);
  if (status != WEFT_OK) {
    free(buffer);
    return status;
  }
  size_t size = buffer->info.bytes;
  if (size)
    buffer->memory = device_is_host(buffer->info.device)
                         ? (driver_memory){.host = memory, .size = size}
                         : (driver_memory){.handle = (uintptr_t)memory, .size = size, .is_foreign = true};
  buffer->is_wrapped = true;
  buffer->release = release;
  buffer->release_context = context;
  *out = buffer;
  return WEFT_OK;
}

const weft_buffer_info *weft_buffer_describe(const weft_buffer *buffer) {
  return buffer ? &buffer->info : NULL;
}

weft_status buffer_check(const weft_buffer *buffer) {
  if (!buffer->is_consumed) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT, "called on deleted or donated buffer: a program has used this one up");
}

void *buffer_address(const weft_buffer *buffer) {
  const driver_memory *memory = buffer->is_late ? &buffer->found : &buffer->memory;
  return device_is_host(buffer->info.device) ? memory->host : (void *)(uintptr_t)memory->handle;
}

// 0 if no other buffer can wrap it: it is no address, or a result's that has not been shown yet.
static uintptr_t shown_address(const weft_buffer *buffer) {
  const weft_device *device = buffer->info.device;
  if (!device_is_host(device) && !device->driver->owns_address) return 0;
  return buffer->is_late && !buffer->is_found ? 0 : (uintptr_t)buffer_address(buffer);
}

bool buffer_spans_overlap(buffer_span a, buffer_span b) {
  if (!a.size || !b.size) return false;
  if (a.buffer != b.buffer) {
    uintptr_t x = shown_address(a.buffer), y = shown_address(b.buffer);
    if (!x || !y) return false;
    a.first += x;
    b.first += y;
  }
  return a.first < b.first + b.size && b.first < a.first + a.size;
}

weft_status weft_buffer_data(weft_buffer *buffer, void **out) {
  REQUIRE(buffer);
  REQUIRE(out);
  if (!is_addressable(buffer->info.device) && !(buffer->info.flags & WEFT_UNIFIED))
    return fail(WEFT_ERROR_ARGUMENT, "the host cannot address this buffer on `%s`",
                buffer->info.device->name);
  weft_status status = weft_buffer_wait(buffer);
  if (status == WEFT_OK) status = exchange_find_memory(buffer);
  if (status == WEFT_OK) *out = buffer->is_late ? buffer->found.host : buffer->memory.host;
  return status;
}

weft_status weft_buffer_pin(weft_buffer *buffer, weft_device *device) {
  REQUIRE(buffer);
  REQUIRE(device);
  if (!device_is_host(buffer->info.device))
    return fail(WEFT_ERROR_ARGUMENT, "only host memory can be pinned, and this buffer is on `%s`",
                buffer->info.device->name);
  weft_status status = device_check(device);
  weft_device *none = NULL;
  if (status != WEFT_OK || !device->driver->pin || !buffer->memory.host) return status;
  if (!atomic_compare_exchange_strong(&buffer->pinned_for, &none, device)) return WEFT_OK;
  status = device->driver->pin(device->state, buffer->memory.host, buffer->memory.size);
  if (status != WEFT_OK) buffer->pinned_for = NULL;
  return status;
}

void weft_buffer_retain(weft_buffer *buffer) {
  if (buffer) buffer->references++;
}

void weft_buffer_release(weft_buffer *buffer) {
  if (!buffer || --buffer->references > 0) return;
  if (!buffer->is_wrapped) bytes_used -= buffer->memory.size;
  tasks_adopt_buffer(buffer);
}

void buffer_destroy(weft_buffer *buffer) {
  const weft_device *pinned_for = buffer->pinned_for;
  if (pinned_for && !pinned_for->is_lost) pinned_for->driver->unpin(pinned_for->state, buffer->memory.host);
  exchange_forget(buffer);
  if (buffer->release) buffer->release(buffer->release_context);
  if (buffer->block.size) block_give_back(buffer->info.device->home, &buffer->block);
  failure_release(buffer->poison);
  mutex_destroy(&buffer->lock);
  free(buffer);
}
