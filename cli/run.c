#define _POSIX_C_SOURCE 200809L
#include "argument.h"
#include "commands.h"
#include "output.h"
#include "report.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

// A parameter of the kernel, and what the command line says of it.
typedef struct {
  const weft_parameter_info *parameter;
  const char *text;
  argument value;
  bool is_printed;
  output file; // Its path is NULL unless the buffer is saved.
} slot;

typedef struct {
  const request *given;
  weft_kernel *kernel;
  const char *signature;
  slot *slots;
  size_t count;
} launch;

static slot *find_slot(const launch *run, const char *name) {
  for (size_t index = 0; index < run->count; index++)
    if (strcmp(run->slots[index].parameter->name, name) == 0) return &run->slots[index];
  complain("the kernel has no parameter `%s`\n  %s", name, run->signature);
  return NULL;
}

static bool match_arguments(const launch *run) {
  const binding_list *arguments = &run->given->arguments;
  for (size_t index = 0; index < arguments->count; index++) {
    slot *named = find_slot(run, arguments->items[index].name);
    if (!named) return false;
    if (named->text) return complain("`%s` is given twice", named->parameter->name);
    named->text = arguments->items[index].value;
  }
  for (const slot *at = run->slots; at < run->slots + run->count; at++)
    if (!at->text) return complain("`%s` is missing\n  %s", at->parameter->name, run->signature);
  return true;
}

static bool match_output(const launch *run, binding wanted) {
  slot *named = find_slot(run, wanted.name);
  if (!named) return false;
  if (named->parameter->kind != WEFT_PARAMETER_BUFFER)
    return complain("--out needs a __global pointer, and `%s` is %s", wanted.name, named->parameter->type);
  if (strcmp(wanted.value, "-") == 0) {
    named->is_printed = true;
    return true;
  }
  if (named->file.path) return complain("--out saves `%s` twice", wanted.name);
  if (!output_open(wanted.value, &named->file)) return false;

  const char *target = named->file.target;
  for (const slot *other = run->slots; target && other < run->slots + run->count; other++)
    if (other != named && other->file.target && strcmp(other->file.target, target) == 0)
      return complain("`%s` and `%s` would both be saved to %s", other->parameter->name, wanted.name,
                      wanted.value);
  return true;
}

static bool match_outputs(const launch *run) {
  const binding_list *outputs = &run->given->outputs;
  for (size_t index = 0; index < outputs->count; index++)
    if (!match_output(run, outputs->items[index])) return false;
  for (slot *at = run->slots; outputs->count == 0 && at < run->slots + run->count; at++)
    at->is_printed = at->parameter->kind == WEFT_PARAMETER_BUFFER && at->parameter->writes;
  return true;
}

static bool execute(const launch *run) {
  weft_device *device = NULL;
  weft_arg *args = allocate(run->count, sizeof *args);
  bool ok = args && succeeded(weft_device_open(run->given->device, &device));
  for (size_t index = 0; ok && index < run->count; index++) {
    slot *at = &run->slots[index];
    ok = argument_parse(at->parameter, at->text, device, &at->value);
    args[index] = at->value.arg;
  }
  ok = ok && succeeded(weft_launch(run->kernel, device, &run->given->range, args, run->count)) &&
       succeeded(weft_device_sync(device));
  weft_device_release(device);
  free(args);
  return ok;
}

static bool download(weft_buffer *buffer, array *out) {
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  *out =
      (array){.dtype = info->dtype, .rank = info->rank, .is_column_major = info->flags & WEFT_COLUMN_MAJOR};
  for (int axis = 0; axis < info->rank; axis++) out->shape[axis] = info->shape[axis];
  out->data = allocate(info->count, weft_dtype_size(info->dtype));
  return out->data && array_measure(out) && succeeded(weft_buffer_read(buffer, 0, info->count, out->data));
}

static bool print_results(const launch *run) {
  bool ok = true;
  for (const slot *at = run->slots; ok && at < run->slots + run->count; at++) {
    array values = {0};
    if (at->is_printed) ok = download(at->value.arg.as.buffer, &values);
    if (at->is_printed && ok) array_print(stdout, at->parameter->name, &values);
    free(values.data);
  }
  return ok;
}

static volatile sig_atomic_t stop_requested;

static void request_stop(int signal_number) { stop_requested = signal_number; }

// No file is replaced until all are staged.
static bool save_results(const launch *run) {
  // The default actions would leave staged files behind.
  struct sigaction stop = {.sa_handler = request_stop};
  sigaction(SIGINT, &stop, NULL);
  sigaction(SIGTERM, &stop, NULL);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);

  bool ok = true;
  for (slot *at = run->slots; ok && at < run->slots + run->count; at++) {
    array values = {0};
    if (at->file.path) ok = download(at->value.arg.as.buffer, &values) && output_stage(&at->file, &values);
    free(values.data);
    if (stop_requested) return complain("interrupted; no file was changed");
  }
  for (slot *at = run->slots; ok && at < run->slots + run->count; at++) ok = output_commit(&at->file);
  return ok;
}

bool command_run(const request *given, weft_module *module) {
  launch run = {.given = given};
  if (!succeeded(weft_module_kernel(module, given->kernel, &run.kernel))) return false;
  const weft_kernel_info *info = weft_kernel_describe(run.kernel);
  run.signature = info->signature;
  run.slots = allocate(info->parameter_count, sizeof(slot));
  run.count = run.slots ? info->parameter_count : 0;
  for (size_t index = 0; index < run.count; index++) run.slots[index].parameter = info->parameters[index];

  bool ok = run.slots && match_arguments(&run) && match_outputs(&run) && execute(&run) &&
            print_results(&run) && save_results(&run);

  for (size_t index = 0; index < run.count; index++) {
    argument_free(&run.slots[index].value);
    output_close(&run.slots[index].file);
  }
  free(run.slots);
  weft_kernel_release(run.kernel);
  return ok;
}
