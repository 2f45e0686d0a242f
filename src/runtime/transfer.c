// Reads, writes, copies and fills.
#include "runtime/scalar.h"
#include "runtime/staging.h"
#include "runtime/task.h"

// In bytes: what the host moves sooner than it could wake a worker, and the most that a write copies aside
// rather than wait for its buffer.
enum { QUICK_LIMIT = 64 << 10, STAGING_LIMIT = 16 << 20 };

// A run of elements in a buffer, or in the caller's memory.
typedef struct {
  weft_buffer *buffer;
  size_t first;
  void *host;
} place;

static weft_status check_run(const weft_buffer *buffer, size_t first, size_t count, bool is_written) {
  size_t length = buffer->info.count;
  if (first > length || count > length - first)
    return fail(WEFT_ERROR_ARGUMENT, "cannot %s %zu elements from element %zu of a buffer that has %zu",
                is_written ? "write" : "read", count, first, length);
  if (is_written && buffer->info.flags & WEFT_READ_ONLY)
    return fail(WEFT_ERROR_ARGUMENT, "cannot write a buffer that is read-only");
  return device_check(buffer->info.device);
}

static bool is_on_host(place at) { return !at.buffer || device_is_host(at.buffer->info.device); }

static void set_command(task *it, weft_device *device, driver_operation operation, size_t size) {
  if (it->queue->device != device->home) it->runner = device->default_queue;
  it->kind = size ? TASK_COMMAND : TASK_MARKER;
  if (size && !device_is_host(device)) it->manner = TASK_STREAMED;
  if (size > QUICK_LIMIT && device_is_host(device)) it->manner = TASK_BY_WORKER;
  it->command.operation = operation;
  it->command.size = size;
}

static driver_memory memory_of(place at, size_t size) {
  return at.buffer ? at.buffer->memory : (driver_memory){.host = at.host, .size = size};
}

static bool is_pinned(const weft_device *device, place on_host) {
  const weft_device *pinned_for = on_host.buffer ? on_host.buffer->pinned_for : NULL;
  return pinned_for && pinned_for->driver == device->driver;
}

// At most one device is involved, beside the host.
static weft_status new_copy(weft_queue *queue, place to, place from, size_t count, task **out) {
  const weft_buffer *main_buffer =
      to.buffer && (is_on_host(from) || !is_on_host(to)) ? to.buffer : from.buffer;
  weft_device *device = main_buffer->info.device;
  task *it = NULL;
  weft_status status = task_create(queue ? queue : device->default_queue, 2, 0, &it);
  if (status != WEFT_OK) return status;

  size_t element_size = weft_dtype_size(main_buffer->info.dtype), size = count * element_size;
  bool crosses = is_on_host(to) != is_on_host(from);
  set_command(it, device, !crosses ? DRIVER_COPY : is_on_host(to) ? DRIVER_DOWNLOAD : DRIVER_UPLOAD, size);
  it->command.to = memory_of(to, size);
  it->command.from = memory_of(from, size);
  it->command.to_offset = to.first * element_size;
  it->command.from_offset = from.first * element_size;
  if (to.buffer) task_use(it, to.buffer, true, count == to.buffer->info.count);
  if (from.buffer) task_use(it, from.buffer, false, false);

  bool is_by_caller = !to.buffer || !from.buffer;
  bool is_pageable = crosses && !is_pinned(device, is_on_host(to) ? to : from);
  it->is_staged = is_pageable && staging_suits(device->home, size);
  // A driver that can pin memory holds up its caller while it copies any that is not pinned.
  if (is_by_caller || it->is_staged || (is_pageable && device->driver->pin)) {
    it->manner = is_by_caller ? TASK_BY_CALLER : TASK_BY_WORKER;
    it->runner = device->transfer_queue;
  }
  *out = it;
  return WEFT_OK;
}

static weft_status copy(weft_queue *queue, place to, place from, size_t count, weft_event *const *after,
                        weft_event **done) {
  task *it = NULL;
  weft_status status = new_copy(queue, to, from, count, &it);
  return status == WEFT_OK ? task_schedule(it, after, done) : status;
}

static weft_status new_staging(weft_dtype dtype, size_t count, const void *data, place *out) {
  weft_device *cpu = NULL;
  weft_status status = weft_device_open("cpu", &cpu);
  if (status != WEFT_OK) return status;
  return weft_buffer_create_with(cpu, dtype, 1, &(int64_t){(int64_t)count}, data, WEFT_UNINITIALIZED,
                                 &out->buffer);
}

static weft_status copy_through_host(weft_queue *queue, place to, place from, size_t count,
                                     weft_event *const *after, weft_event **done) {
  place staging = {0};
  weft_event *first_half[2] = {NULL};
  task *second_half = NULL;
  weft_status status = new_staging(to.buffer->info.dtype, count, NULL, &staging);
  if (status == WEFT_OK) status = copy(queue, staging, from, count, after, &first_half[0]);
  if (status == WEFT_OK) status = new_copy(queue, to, staging, count, &second_half);
  if (status == WEFT_OK) {
    second_half->continues = true;
    status = task_schedule(second_half, first_half, done);
  }
  weft_event_release(first_half[0]);
  weft_buffer_release(staging.buffer);
  return status;
}

// The host moves overlapping bytes rightly, and a GPU does not.
static weft_status check_overlap(place to, place from, size_t count) {
  if (to.buffer->info.device->home != from.buffer->info.device->home) return WEFT_OK;
  size_t unit = weft_dtype_size(to.buffer->info.dtype);
  if (!buffer_spans_overlap((buffer_span){to.buffer, to.first * unit, count * unit},
                            (buffer_span){from.buffer, from.first * unit, count * unit}))
    return WEFT_OK;
  if (to.buffer == from.buffer)
    return fail(WEFT_ERROR_ARGUMENT, "cannot copy between overlapping parts of one buffer");
  if (is_on_host(to)) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT, "cannot copy between buffers that wrap overlapping memory of a GPU");
}

weft_status weft_enqueue_copy(weft_queue *queue, weft_buffer *to, size_t to_first, weft_buffer *from,
                              size_t from_first, size_t count, weft_event *const *after, weft_event **done) {
  REQUIRE(to);
  REQUIRE(from);
  if (to->info.dtype != from->info.dtype)
    return fail(WEFT_ERROR_ARGUMENT, "cannot copy from a buffer of %s to one of %s",
                weft_dtype_name(from->info.dtype), weft_dtype_name(to->info.dtype));
  place target = {.buffer = to, .first = to_first}, source = {.buffer = from, .first = from_first};
  weft_status status = check_run(to, to_first, count, true);
  if (status == WEFT_OK) status = check_run(from, from_first, count, false);
  if (status == WEFT_OK) status = check_overlap(target, source, count);
  if (status != WEFT_OK) return status;
  if (is_on_host(target) || is_on_host(source) || to->info.device->home == from->info.device->home)
    return copy(queue, target, source, count, after, done);
  return copy_through_host(queue, target, source, count, after, done);
}

weft_status weft_buffer_read(weft_buffer *buffer, size_t first, size_t count, void *to) {
  REQUIRE(buffer);
  if (count) REQUIRE(to);
  weft_status status = check_run(buffer, first, count, false);
  if (status != WEFT_OK) return status;
  return copy(NULL, (place){.host = to}, (place){.buffer = buffer, .first = first}, count, NULL, NULL);
}

weft_status weft_buffer_write(weft_buffer *buffer, size_t first, size_t count, const void *from) {
  REQUIRE(buffer);
  if (count) REQUIRE(from);
  weft_status status = check_run(buffer, first, count, true);
  if (status != WEFT_OK) return status;

  place target = {.buffer = buffer, .first = first}, staging = {0};
  if (count * weft_dtype_size(buffer->info.dtype) > STAGING_LIMIT || weft_buffer_is_ready(buffer))
    return copy(NULL, target, (place){.host = (void *)from}, count, NULL, NULL);
  status = new_staging(buffer->info.dtype, count, from, &staging);
  if (status == WEFT_OK) status = copy(NULL, target, staging, count, NULL, NULL);
  weft_buffer_release(staging.buffer);
  return status;
}

weft_status weft_enqueue_fill(weft_queue *queue, weft_buffer *buffer, size_t first, size_t count,
                              weft_arg value, weft_event *const *after, weft_event **done) {
  REQUIRE(buffer);
  uint64_t pattern = 0;
  if (scalar_convert(&value, buffer->info.dtype, &pattern) != WEFT_OK)
    return fail(WEFT_ERROR_ARGUMENT, "the value to fill with %s", weft_last_error());
  task *it = NULL;
  weft_status status = check_run(buffer, first, count, true);
  if (status == WEFT_OK) status = task_create(queue ? queue : buffer->info.device->default_queue, 1, 0, &it);
  if (status != WEFT_OK) return status;

  size_t element_size = weft_dtype_size(buffer->info.dtype);
  set_command(it, buffer->info.device, DRIVER_FILL, count * element_size);
  it->command.to = buffer->memory;
  it->command.to_offset = first * element_size;
  it->command.pattern = pattern & UINT64_MAX >> (64 - 8 * element_size);
  it->command.pattern_size = element_size;
  task_use(it, buffer, true, count == buffer->info.count);
  return task_schedule(it, after, done);
}
