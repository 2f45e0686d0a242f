#include "runtime/exchange.h"

#include "base/memory.h"
#include "runtime/blocks.h"
#include "runtime/platform.h"

#include <stdlib.h>

typedef struct buffer_view {
  struct buffer_view *next;
  const xla_device *device;
  uint64_t layout_key;
  xla_buffer *handle;
  xla_event *upload;
} buffer_view;

void exchange_expect(weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor) {
  buffer->origin = runner->xla;
  buffer->layout_key = tensor->layout_key;
  buffer->is_late = buffer->info.bytes > 0;
  // Until a task starts, the buffer's own address stands in for its memory's.
  if (buffer->is_late)
    buffer->memory = (driver_memory){.handle = (uintptr_t)buffer, .size = buffer->info.bytes};
}

static bool is_own_result(const weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor) {
  return buffer->origin == runner->xla && buffer->layout_key == tensor->layout_key;
}

bool exchange_is_direct(const weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor) {
  return !buffer->is_late || is_own_result(buffer, runner, tensor);
}

// ---- Late memory. These need the buffer's lock. ----

// The bytes as they are: the layout of a result that has a flag, or that reorder_into() is told of.
static weft_status download(const weft_buffer *buffer) {
  return xla_download(buffer->origin, buffer->result, buffer->layout, buffer->info.rank, buffer->block.host,
                      buffer->info.bytes);
}

static weft_status find_memory(weft_buffer *buffer, bool needs_contents) {
  if (!buffer->is_late || buffer->is_found) return WEFT_OK;
  weft_device *device = buffer->info.device;
  weft_status status = WEFT_OK;
  driver_memory found = {0};
  if (buffer->is_void || device->is_mirrored) {
    if (!buffer->block.size)
      status = block_take(device->home, (block_request){.size = buffer->info.bytes}, &buffer->block);
    if (status == WEFT_OK && needs_contents && !buffer->is_void) status = download(buffer);
    found = buffer->block;
  } else {
    void *address = NULL;
    status = xla_address(buffer->origin, buffer->result, &address);
    found = device_is_host(device) ? (driver_memory){.host = address}
                                   : (driver_memory){.handle = (uintptr_t)address};
  }
  if (status != WEFT_OK) return status;
  found.size = buffer->info.bytes;
  buffer->found = found;
  buffer->is_found = true;
  return WEFT_OK;
}

// ---- Views ----

static weft_status add_view(weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor) {
  weft_status status = find_memory(buffer, true);
  if (status != WEFT_OK) return status;
  buffer_view *view = malloc(sizeof *view);
  if (!view) return fail_out_of_memory();
  *view = (buffer_view){.next = buffer->views, .device = runner->xla, .layout_key = tensor->layout_key};
  void *address = buffer_address(buffer);
  status = runner->is_mirrored ? xla_upload(runner->xla, tensor, address, &view->handle, &view->upload)
                               : xla_view(runner->xla, tensor, address, &view->handle);
  if (status == WEFT_OK)
    buffer->views = view;
  else
    free(view);
  return status;
}

weft_status exchange_lend(weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor,
                          xla_buffer **out, bool *is_sole) {
  mutex_lock(&buffer->lock);
  weft_status status = WEFT_OK;
  bool is_own =
      is_own_result(buffer, runner, tensor) && buffer->result && !(buffer->is_void && buffer->is_found);
  *is_sole = is_own && !buffer->views;
  if (is_own) {
    *out = buffer->result;
  } else {
    const buffer_view *view = buffer->views;
    while (view && (view->device != runner->xla || view->layout_key != tensor->layout_key)) view = view->next;
    if (!view) status = add_view(buffer, runner, tensor);
    if (status == WEFT_OK) *out = (view ? view : buffer->views)->handle;
  }
  mutex_unlock(&buffer->lock);
  return status;
}

// Versions of XLA differ in the alignment that they need, so XLA is asked.
bool exchange_is_aligned(weft_buffer *buffer, const weft_device *runner, const xla_tensor *tensor) {
  // On a GPU it would object only in the run.
  if (buffer->memory.is_foreign) return buffer->memory.handle % MEMORY_ALIGNMENT == 0;
  if ((uintptr_t)buffer->memory.host % MEMORY_ALIGNMENT == 0) return true;
  xla_buffer *view = NULL;
  return exchange_lend(buffer, runner, tensor, &view, &(bool){false}) == WEFT_OK;
}

void exchange_forget(weft_buffer *buffer) {
  bool may_call = !platforms_are_lost();
  for (buffer_view *view = buffer->views, *next = NULL; view; view = next) {
    next = view->next;
    if (may_call) xla_await_quietly(view->device, view->upload);
    if (may_call) xla_release_buffer(view->device, view->handle);
    free(view);
  }
  if (may_call && buffer->result) xla_release_buffer(buffer->origin, buffer->result);
  buffer->views = NULL;
  buffer->result = NULL;
}

// ---- Tasks other than runs ----

static weft_status prepare_use(const buffer_use *use) {
  weft_buffer *buffer = use->buffer;
  mutex_lock(&buffer->lock);
  weft_status status = find_memory(buffer, !use->replaces);
  if (status == WEFT_OK && use->writes && buffer->info.device->is_mirrored) exchange_forget(buffer);
  mutex_unlock(&buffer->lock);
  return status;
}

weft_status exchange_find_memory(weft_buffer *buffer) { return prepare_use(&(buffer_use){.buffer = buffer}); }

static void replace_stand_in(driver_memory *memory, const weft_buffer *buffer) {
  if (!memory->host && memory->handle == (uintptr_t)buffer) *memory = buffer->found;
}

weft_status exchange_prepare(task *it) {
  driver_command *command = &it->command;
  driver_argument *arguments = (driver_argument *)command->launch.arguments;
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++) {
    if (!buffer_is_exchanged(use->buffer)) continue;
    weft_status status = prepare_use(use);
    if (status != WEFT_OK) return status;
    replace_stand_in(&command->to, use->buffer);
    replace_stand_in(&command->from, use->buffer);
    for (size_t i = 0; it->kernel && i < it->kernel->ir->parameters.count; i++)
      replace_stand_in(&arguments[i].memory, use->buffer);
  }
  return WEFT_OK;
}
