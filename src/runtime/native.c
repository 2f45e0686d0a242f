#include "runtime/native.h"

#include <string.h>

weft_status native_submit(const native_call *call) {
  task *it = NULL;
  weft_status status =
      task_create(call->queue, COUNT_OF(call->inputs) + COUNT_OF(call->outputs), call->context_size, &it);
  if (status != WEFT_OK) return status;
  memcpy(it->extra, call->context, call->context_size);
  it->kind = TASK_COMMAND;
  it->manner = call->manner;
  it->command.operation = DRIVER_CALL;
  it->command.function = call->function;
  it->command.context = it->extra;
  for (size_t i = 0; i < COUNT_OF(call->inputs); i++)
    if (call->inputs[i]) task_use(it, call->inputs[i], false, false);
  for (size_t i = 0; i < COUNT_OF(call->outputs); i++)
    if (call->outputs[i]) task_use(it, call->outputs[i], true, true);
  return task_schedule(it, NULL, NULL);
}

void *native_address(const weft_buffer *buffer) { return buffer_address(buffer); }

// ---- The user's functions ----

static _Thread_local bool is_in_function;

weft_status native_refuse_reentry(void) {
  if (!is_in_function) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT,
              "the function of weft_call_native() may not queue or wait for weft's work");
}

// A task's `extra`. The uses are the caller's, who waits until the function has been called or skipped.
typedef struct {
  weft_native_function *function;
  void *context;
  const weft_use *uses;
  size_t count;
  void *memory[];
} user_call;

static weft_status call_user(const void *context, void *stream) {
  user_call *call = (user_call *)context;
  for (size_t i = 0; i < call->count; i++) call->memory[i] = buffer_address(call->uses[i].buffer);
  is_in_function = true;
  weft_status status = call->function(call->memory, stream, call->context);
  is_in_function = false;
  if (status == WEFT_OK) return WEFT_OK;
  bool is_status = status > WEFT_OK && status <= WEFT_ERROR_INTERNAL;
  return fail(is_status ? status : WEFT_ERROR_SYSTEM, "a native function failed, and returned %d",
              (int)status);
}

// The message continues "use 0 ...".
static weft_status check_use(weft_use use, const weft_device *device) {
  if (!use.buffer) return fail(WEFT_ERROR_ARGUMENT, "has a NULL buffer");
  const weft_buffer_info *info = &use.buffer->info;
  if (use.access < WEFT_READS || use.access > WEFT_REPLACES)
    return fail(WEFT_ERROR_ARGUMENT, "must be WEFT_READS, WEFT_UPDATES or WEFT_REPLACES, not %d",
                (int)use.access);
  if (info->device->is_mirrored)
    return fail(WEFT_ERROR_UNSUPPORTED, "is of a buffer on `%s`, whose memory only XLA can reach",
                info->device->name);
  if (info->device->home != device)
    return fail(WEFT_ERROR_ARGUMENT, "is of a buffer on `%s`, but the call is on `%s`", info->device->name,
                device->name);
  if (use.access != WEFT_READS && info->flags & WEFT_READ_ONLY)
    return fail(WEFT_ERROR_ARGUMENT, "writes a buffer that is read-only");
  return WEFT_OK;
}

weft_status weft_call_native(weft_queue *queue, weft_native_function *function, void *context,
                             const weft_use *uses, size_t count, weft_event *const *after,
                             weft_event **done) {
  REQUIRE(function);
  if (count) REQUIRE(uses);
  weft_device *device = count && uses[0].buffer ? uses[0].buffer->info.device : NULL;
  weft_status status = queue || device ? WEFT_OK : weft_device_open(NULL, &device);
  if (status != WEFT_OK) return status;
  if (!queue) queue = device->default_queue;
  for (size_t i = 0; i < count; i++) {
    status = check_use(uses[i], queue->device);
    if (status != WEFT_OK) return fail(status, "weft_call_native(): use %zu %s", i, weft_last_error());
  }

  task *it = NULL;
  status = task_create(queue, count, sizeof(user_call) + count * sizeof(void *), &it);
  if (status != WEFT_OK) return status;
  *(user_call *)it->extra =
      (user_call){.function = function, .context = context, .uses = uses, .count = count};
  it->kind = TASK_COMMAND;
  it->manner = TASK_BY_CALLER;
  it->is_handed_over = !device_is_host(queue->device);
  it->command.operation = DRIVER_CALL;
  it->command.function = call_user;
  it->command.context = it->extra;
  for (size_t i = 0; i < count; i++)
    task_use(it, uses[i].buffer, uses[i].access != WEFT_READS, uses[i].access == WEFT_REPLACES);
  return task_schedule(it, after, done);
}
