// Buffers to and from DLPack's tensors, which share their memory.
#include "runtime/dlpack.h"

#include "runtime/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct DLManagedTensorVersioned versioned_tensor;
typedef struct DLManagedTensor legacy_tensor;

static dlpack_type type_of(weft_dtype dtype) {
  uint8_t kind = dtype == WEFT_BOOL  ? DLPACK_BOOL
                 : dtype <= WEFT_I64 ? DLPACK_SIGNED
                 : dtype <= WEFT_U64 ? DLPACK_UNSIGNED
                                     : DLPACK_FLOAT;
  return (dlpack_type){.kind = kind, .bits = (uint8_t)(8 * weft_dtype_size(dtype)), .lanes = 1};
}

// The product wraps only for a shape that is empty, or that no buffer can have.
static void find_strides(int rank, const int64_t *shape, bool is_column_major, int64_t *out) {
  uint64_t stride = 1;
  for (int i = 0; i < rank; i++) {
    int axis = is_column_major ? i : rank - 1 - i;
    out[axis] = (int64_t)stride;
    if (shape[axis]) stride *= (uint64_t)shape[axis];
  }
}

// ---- Importing ----

static weft_status find_dtype(dlpack_type type, weft_dtype *out) {
  for (weft_dtype dtype = WEFT_BOOL; weft_dtype_size(dtype); dtype++) {
    dlpack_type own = type_of(dtype);
    if (own.kind != type.kind || own.bits != type.bits || own.lanes != type.lanes) continue;
    *out = dtype;
    return WEFT_OK;
  }
  return fail(
      WEFT_ERROR_UNSUPPORTED,
      "its type (code %d, bits %d, lanes %d) is none of bool, the integers of 8 to 64 bits, f32 and f64",
      type.kind, type.bits, type.lanes);
}

static weft_status find_device(const dlpack_tensor *tensor, const void *stream, weft_device **out) {
  int kind = tensor->device_kind;
  if (kind == DLPACK_CPU || kind == DLPACK_CUDA_PINNED)
    return stream ? fail(WEFT_ERROR_ARGUMENT, "it is on the host, so the stream must be NULL")
                  : weft_device_open("cpu", out);
  if (kind != DLPACK_CUDA && kind != DLPACK_CUDA_MANAGED)
    return fail(WEFT_ERROR_UNSUPPORTED, "its device has the type %d, which is neither the host nor CUDA",
                kind);
  char name[32];
  (void)snprintf(name, sizeof name, "cuda:%d", (int)tensor->device_index);
  return weft_device_open(name, out);
}

// Along an axis of one element a stride means nothing, and producers give any.
static bool is_dense(const dlpack_tensor *tensor, bool is_column_major) {
  int64_t strides[BUFFER_MAX_RANK];
  find_strides(tensor->rank, tensor->shape, is_column_major, strides);
  for (int axis = 0; axis < tensor->rank; axis++)
    if (tensor->shape[axis] > 1 && tensor->strides[axis] != strides[axis]) return false;
  return true;
}

static weft_status refuse_strides(const dlpack_tensor *tensor) {
  fail(WEFT_ERROR_UNSUPPORTED,
       "it is not dense in row-major or column-major order, so make a contiguous copy");
  for (int axis = 0; axis < tensor->rank; axis++)
    fail(WEFT_ERROR_UNSUPPORTED, "%s%s axis %d has size %" PRId64 " and stride %" PRId64, weft_last_error(),
         axis ? "," : ":", axis, tensor->shape[axis], tensor->strides[axis]);
  return WEFT_ERROR_UNSUPPORTED;
}

static weft_status find_order(const dlpack_tensor *tensor, unsigned *flags) {
  *flags = 0;
  if (!tensor->strides || is_dense(tensor, false)) return WEFT_OK;
  *flags = WEFT_COLUMN_MAJOR;
  return is_dense(tensor, true) ? WEFT_OK : refuse_strides(tensor);
}

static weft_status wrap(const dlpack_tensor *tensor, const void *stream, weft_buffer **out) {
  weft_dtype dtype = WEFT_BOOL;
  weft_device *device = NULL;
  size_t count = 0;
  unsigned flags = 0;
  weft_status status = find_dtype(tensor->type, &dtype);
  if (status == WEFT_OK) status = buffer_count_elements(dtype, tensor->rank, tensor->shape, &count);
  if (status == WEFT_OK && count) status = find_order(tensor, &flags);
  if (status == WEFT_OK) status = find_device(tensor, stream, &device);
  if (status != WEFT_OK) return status;

  uintptr_t first = 0;
  if (count && tensor->base && __builtin_add_overflow((uintptr_t)tensor->base, tensor->offset, &first))
    return fail(WEFT_ERROR_ARGUMENT, "its byte_offset, %" PRIu64 ", is past the end of memory",
                tensor->offset);
  return weft_buffer_wrap(device, dtype, tensor->rank, tensor->shape, (void *)first, flags, NULL, NULL, out);
}

typedef struct {
  const driver *driver;
  void *stream;
  failure *failure; // In the driver's words, which weft_call_native() would replace.
} producer;

static weft_status follow_producer(void *const *memory, void *stream, void *context) {
  (void)memory;
  producer *it = context;
  it->failure = failure_capture(it->driver->follow_stream(stream, it->stream));
  return WEFT_OK;
}

// To the scheduler, the producer's work is a write.
static weft_status order_after(weft_buffer *buffer, void *stream) {
  producer it = {.driver = buffer->info.device->driver, .stream = stream};
  weft_status status =
      weft_call_native(NULL, follow_producer, &it, &(weft_use){buffer, WEFT_UPDATES}, 1, NULL, NULL);
  if (status == WEFT_OK) status = failure_give(it.failure);
  failure_release(it.failure);
  return status;
}

// The buffer takes over the tensor last, once nothing can fail.
static weft_status import(const dlpack_tensor *tensor, void *stream, bool is_read_only,
                          void (*release)(void *), void *managed, weft_buffer **out) {
  weft_buffer *buffer = NULL;
  weft_status status = wrap(tensor, stream, &buffer);
  if (status == WEFT_OK && buffer->memory.is_foreign) status = order_after(buffer, stream);
  if (status != WEFT_OK) {
    weft_buffer_release(buffer);
    return fail(status, "the DLPack tensor cannot be imported: %s", weft_last_error());
  }
  if (is_read_only) buffer->info.flags |= WEFT_READ_ONLY;
  buffer->is_imported = true;
  buffer->release = release;
  buffer->release_context = managed;
  *out = buffer;
  return WEFT_OK;
}

static void release_versioned(void *context) {
  versioned_tensor *it = context;
  if (it->deleter) it->deleter(it);
}

static void release_legacy(void *context) {
  legacy_tensor *it = context;
  if (it->deleter) it->deleter(it);
}

weft_status weft_buffer_from_dlpack(versioned_tensor *tensor, void *stream, weft_buffer **out) {
  REQUIRE(tensor);
  REQUIRE(out);
  if (tensor->major != DLPACK_MAJOR)
    return fail(WEFT_ERROR_UNSUPPORTED,
                "the DLPack tensor has version %" PRIu32 ".%" PRIu32 ", but weft knows only %d.x",
                tensor->major, tensor->minor, DLPACK_MAJOR);
  return import(&tensor->tensor, stream, tensor->flags & DLPACK_READ_ONLY, release_versioned, tensor, out);
}

weft_status weft_buffer_from_legacy_dlpack(legacy_tensor *tensor, void *stream, weft_buffer **out) {
  REQUIRE(tensor);
  REQUIRE(out);
  return import(&tensor->tensor, stream, false, release_legacy, tensor, out);
}

// ---- Exporting ----

// A consumer sees one of the two forms.
typedef struct {
  versioned_tensor versioned;
  legacy_tensor legacy;
  weft_buffer *buffer;
  int64_t axes[]; // The shape, then the strides.
} exported;

// Consumers drop a tensor as soon as they have queued their work on it, which the next buffer in that memory
// would spoil.
static void withdraw(exported *it) {
  const weft_device *device = it->buffer->info.device->home;
  if (device->driver->finish && !device->is_lost) device->driver->finish(device->state);
  it->buffer->export_count--;
  weft_buffer_release(it->buffer);
  free(it);
}

static void delete_versioned(versioned_tensor *tensor) {
  if (tensor) withdraw(tensor->owner);
}

static void delete_legacy(legacy_tensor *tensor) {
  if (tensor) withdraw(tensor->owner);
}

static weft_status export(weft_buffer *buffer, exported **out) {
  const weft_buffer_info *info = &buffer->info;
  const weft_device *device = info->device->home;
  bool is_on_host = device_is_host(device);
  if (info->device->is_mirrored || (!is_on_host && !device->driver->owns_address))
    return fail(WEFT_ERROR_UNSUPPORTED,
                "a buffer on `%s` cannot be a DLPack tensor: copy it to `cpu` or `cuda`", info->device->name);
  weft_status status = weft_buffer_wait(buffer);
  if (status == WEFT_OK) status = exchange_find_memory(buffer);
  if (status != WEFT_OK) return status;
  exported *it = malloc(sizeof *it + 2 * (size_t)info->rank * sizeof(int64_t));
  if (!it) return fail_out_of_memory();

  dlpack_tensor tensor = {.base = buffer_address(buffer),
                          .device_kind = is_on_host ? DLPACK_CPU : DLPACK_CUDA,
                          .device_index = is_on_host ? 0 : (int32_t)device->index,
                          .rank = info->rank,
                          .type = type_of(info->dtype),
                          .shape = it->axes,
                          .strides = it->axes + info->rank};
  *it = (exported){.versioned = {.major = DLPACK_MAJOR,
                                 .owner = it,
                                 .deleter = delete_versioned,
                                 .flags = info->flags & WEFT_READ_ONLY ? DLPACK_READ_ONLY : 0,
                                 .tensor = tensor},
                   .legacy = {.tensor = tensor, .owner = it, .deleter = delete_legacy},
                   .buffer = buffer};
  for (int axis = 0; axis < info->rank; axis++) tensor.shape[axis] = info->shape[axis];
  find_strides(info->rank, info->shape, info->flags & WEFT_COLUMN_MAJOR, tensor.strides);
  weft_buffer_retain(buffer);
  buffer->export_count++;
  *out = it;
  return WEFT_OK;
}

weft_status weft_buffer_to_dlpack(weft_buffer *buffer, versioned_tensor **out) {
  REQUIRE(buffer);
  REQUIRE(out);
  exported *it = NULL;
  weft_status status = export(buffer, &it);
  if (status == WEFT_OK) *out = &it->versioned;
  return status;
}

weft_status weft_buffer_to_legacy_dlpack(weft_buffer *buffer, legacy_tensor **out) {
  REQUIRE(buffer);
  REQUIRE(out);
  if (buffer->info.flags & WEFT_READ_ONLY)
    return fail(
        WEFT_ERROR_UNSUPPORTED,
        "a legacy DLPack tensor cannot say that the buffer is read-only: use weft_buffer_to_dlpack()");
  exported *it = NULL;
  weft_status status = export(buffer, &it);
  if (status == WEFT_OK) *out = &it->legacy;
  return status;
}
