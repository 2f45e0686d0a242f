// From a call to launch a kernel to its task.
#include "runtime/launch.h"

#include "runtime/host.h"
#include "runtime/task.h"

#include <string.h>

static weft_status check_count(const ir_kernel *kernel, size_t count) {
  size_t expected = kernel->parameters.count;
  if (count == expected) return WEFT_OK;
  fail(WEFT_ERROR_ARGUMENT, "expected %zu argument%s, not %zu", expected, expected == 1 ? "" : "s", count);
  if (count > expected) return WEFT_ERROR_ARGUMENT;
  return fail(WEFT_ERROR_ARGUMENT, "%s: `%s` is missing", weft_last_error(),
              kernel->parameters.items[count].name);
}

static weft_status check_features(const ir_kernel *kernel, const weft_device_info *device) {
  if (kernel->uses_doubles && !device->has_doubles)
    return fail(WEFT_ERROR_UNSUPPORTED, "the kernel uses double precision, which `%s` does not have",
                device->name);
  if (kernel->uses_atomics64 && !device->has_atomics64)
    return fail(WEFT_ERROR_UNSUPPORTED, "the kernel uses 64-bit atomics, which `%s` does not have",
                device->name);
  return WEFT_OK;
}

static weft_status default_queue(weft_device *device, const weft_arg *args, size_t count, weft_queue **out) {
  for (size_t i = 0; i < count && !device; i++)
    if (args[i].kind == WEFT_ARG_BUFFER && args[i].as.buffer) device = args[i].as.buffer->info.device;
  weft_status status = device ? WEFT_OK : weft_device_open(NULL, &device);
  if (status == WEFT_OK) *out = device->default_queue;
  return status;
}

static weft_status bind(task *it, weft_kernel *kernel, const weft_range *range, const weft_arg *args,
                        size_t count, ir_variant *variant) {
  const weft_device *device = it->queue->device;
  driver_argument *arguments = (driver_argument *)it->extra;
  weft_status status = check_count(kernel->ir, count);
  if (status == WEFT_OK) status = check_features(kernel->ir, &device->info);
  if (status == WEFT_OK) status = arguments_bind(kernel, device, args, arguments, variant);
  if (status == WEFT_OK) status = range_plan(kernel, device, range, &it->command.launch.range, variant);
  if (status != WEFT_OK)
    return fail(status, "%s: %s\nin %s", kernel->info.name, weft_last_error(), kernel->info.signature);

  for (size_t i = 0; i < count; i++) {
    const ir_parameter *parameter = &kernel->ir->parameters.items[i];
    if (parameter->kind == IR_PARAMETER_BUFFER) task_use(it, args[i].as.buffer, parameter->writes, false);
  }
  it->command.launch.arguments = arguments;
  return WEFT_OK;
}

static weft_status attach_code(task *it, weft_kernel *kernel, const ir_variant *variant) {
  weft_status status = kernel_find_code(kernel, it->queue->device, variant, &it->code);
  if (status != WEFT_OK) return status;
  weft_kernel_retain(kernel);
  it->kernel = kernel;
  it->kind = TASK_COMMAND;
  it->command.operation = DRIVER_LAUNCH;
  driver_launch *launch = &it->command.launch;
  launch->code = it->code->code;
  launch->kernel = kernel->ir;
  launch->cancel = &it->cancel;

  const driver *runner = it->code->owner->driver;
  if (!runner->run)
    it->manner = TASK_STREAMED;
  else if (!runner->is_quick || !runner->is_quick(launch))
    it->manner = TASK_BY_WORKER;
  return WEFT_OK;
}

// A launch over an empty range stays a marker.
static weft_status new_launch(weft_queue *queue, weft_device *device, weft_kernel *kernel,
                              const weft_range *range, const weft_arg *args, size_t count, task **out) {
  if (!kernel || !range || (count && !args))
    return fail(WEFT_ERROR_ARGUMENT, "the %s to launch is NULL",
                !kernel  ? "kernel"
                : !range ? "range"
                         : "array of arguments");
  ir_variant variant;
  memset(&variant, 0, sizeof variant);
  task *it = NULL;
  weft_status status = queue ? WEFT_OK : default_queue(device, args, count, &queue);
  if (status == WEFT_OK)
    status = task_create(queue, kernel->ir->parameters.count, arguments_size(kernel->ir), &it);
  if (status == WEFT_OK) status = bind(it, kernel, range, args, count, &variant);
  if (status == WEFT_OK && !range_is_empty(&it->command.launch.range))
    status = attach_code(it, kernel, &variant);
  if (status == WEFT_OK)
    *out = it;
  else
    weft_event_release(it);
  return status;
}

weft_status weft_launch(weft_kernel *kernel, weft_device *device, const weft_range *range,
                        const weft_arg *args, size_t count) {
  task *it = NULL;
  weft_status status = new_launch(NULL, device, kernel, range, args, count, &it);
  return status == WEFT_OK ? task_schedule(it, NULL, NULL) : status;
}

weft_status weft_enqueue(weft_queue *queue, weft_kernel *kernel, const weft_range *range,
                         const weft_arg *args, size_t count, weft_event *const *after, weft_event **done) {
  task *it = NULL;
  weft_status status = new_launch(queue, NULL, kernel, range, args, count, &it);
  return status == WEFT_OK ? task_schedule(it, after, done) : status;
}

weft_status weft_prepare(weft_kernel *kernel, weft_device *device, const weft_range *range,
                         const weft_arg *args, size_t count) {
  task *it = NULL;
  weft_status status = new_launch(NULL, device, kernel, range, args, count, &it);
  weft_event_release(it);
  if (status == WEFT_OK) host_deliver();
  return status;
}
