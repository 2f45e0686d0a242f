#include "trial.h"

#include "agree.h"
#include "parallel.h"

#include <stdlib.h>
#include <string.h>

static weft_status compile(const bench_case *of, const char *const *options, weft_kernel **out) {
  weft_module *module = NULL;
  weft_status status = weft_module_compile(of->source, options, &module);
  if (status == WEFT_OK) status = weft_module_kernel(module, of->name, out);
  weft_module_release(module);
  return status;
}

static void clear_block(void *memory, size_t first, size_t end) {
  memset((char *)memory + first, 0, end - first);
}

// A driver that reads into fresh pages would take their faults on one core.
static void *allocate_touched(size_t bytes) {
  void *memory = malloc(bytes);
  if (memory) in_parallel(bytes, PARALLEL_BLOCK, clear_block, memory);
  return memory;
}

static weft_status make_room_for_results(trial *t, const weft_kernel_info *kernel) {
  if (kernel->parameter_count != t->of->argument_count)
    return fail(WEFT_ERROR_ARGUMENT, "the case's arguments do not fit %s", kernel->signature);
  size_t largest = 1;
  for (size_t i = 0; i < t->of->argument_count; i++) {
    if (!kernel->parameters[i]->writes) continue;
    size_t bytes = case_data_bytes(&t->of->arguments[i]);
    t->expected[i] = allocate_touched(bytes);
    if (!t->expected[i]) return fail_out_of_memory();
    if (bytes > largest) largest = bytes;
  }
  t->scratch = allocate_touched(largest);
  return t->scratch ? WEFT_OK : fail_out_of_memory();
}

weft_status trial_launch_peer(void *context) {
  const trial *t = context;
  return peer_launch(t->peer, &t->of->range);
}

static weft_status run_peer(trial *t, peer_device *peer) {
  const bench_case *of = t->of;
  peer_arg args[CASE_MAX_ARGUMENTS] = {0};
  for (size_t i = 0; i < of->argument_count; i++)
    args[i] = (peer_arg){of->arguments[i].count ? PEER_BUFFER : PEER_VALUE, t->inputs[i],
                         case_data_bytes(&of->arguments[i])};

  weft_status status = peer_compile(peer, of->source, NULL, of->name, &t->peer);
  if (status == WEFT_OK) status = peer_bind(t->peer, args, of->argument_count);
  if (status == WEFT_OK) status = trial_launch_peer(t);
  for (size_t i = 0; i < of->argument_count && status == WEFT_OK; i++)
    if (t->expected[i]) status = peer_read(t->peer, i, t->expected[i], args[i].size);
  return status;
}

weft_status trial_start(trial *t, const bench_case *of, peer_device *peer) {
  *t = (trial){.of = of};
  for (size_t i = 0; i < of->argument_count; i++) {
    t->inputs[i] = case_make_data(&of->arguments[i], i + 1);
    if (!t->inputs[i]) return fail_out_of_memory();
  }
  if (!peer) return WEFT_OK;
  weft_kernel *kernel = NULL;
  weft_status status = compile(of, NULL, &kernel);
  if (status == WEFT_OK) status = make_room_for_results(t, weft_kernel_describe(kernel));
  weft_kernel_release(kernel);
  return status == WEFT_OK ? run_peer(t, peer) : status;
}

weft_status trial_launch_entry(void *context) {
  const trial_entry *e = context;
  weft_status status = weft_launch(e->kernel, e->device, &e->of->range, e->args, e->of->argument_count);
  return status == WEFT_OK ? weft_device_sync(e->device) : status;
}

static weft_status bind_argument(const trial *t, trial_entry *e, size_t i) {
  const case_argument *argument = &t->of->arguments[i];
  if (!argument->count) {
    e->args[i] = weft_arg_float(argument->value);
    return WEFT_OK;
  }
  if (e > t->entries && e[-1].device == e->device && e[-1].args[i].kind == WEFT_ARG_BUFFER) {
    e->args[i] = e[-1].args[i];
    weft_buffer_retain(e->args[i].as.buffer);
    return t->expected[i] ? weft_buffer_write(e->args[i].as.buffer, 0, argument->count, t->inputs[i])
                          : WEFT_OK;
  }
  int64_t count = (int64_t)argument->count;
  weft_buffer *buffer = NULL;
  weft_status status = weft_buffer_create(e->device, argument->dtype, 1, &count, t->inputs[i], &buffer);
  if (status == WEFT_OK) e->args[i] = weft_arg_buffer(buffer);
  return status;
}

static weft_status check_result(const trial *t, const trial_entry *e, size_t i) {
  const case_argument *argument = &t->of->arguments[i];
  weft_status status = weft_buffer_read(e->args[i].as.buffer, 0, argument->count, t->scratch);
  if (status == WEFT_OK)
    status =
        results_agree(argument->dtype, t->scratch, t->expected[i], argument->count, t->of->rounding_decides);
  if (status == WEFT_OK) return WEFT_OK;
  return fail(status, "`%s`: %s", weft_kernel_describe(e->kernel)->parameters[i]->name, weft_last_error());
}

weft_status trial_enter(trial *t, weft_device *device, const char *const *options) {
  if (t->entry_count == TRIAL_MAX_ENTRIES)
    return fail(WEFT_ERROR_UNSUPPORTED, "a trial has %d entries at most", TRIAL_MAX_ENTRIES);
  size_t count = t->of->argument_count;
  trial_entry *e = &t->entries[t->entry_count++];
  *e = (trial_entry){.of = t->of, .device = device};
  weft_status status = compile(t->of, options, &e->kernel);
  for (size_t i = 0; i < count && status == WEFT_OK; i++) status = bind_argument(t, e, i);
  if (status == WEFT_OK) status = trial_launch_entry(e);
  for (size_t i = 0; i < count && status == WEFT_OK; i++)
    if (t->expected[i]) status = check_result(t, e, i);
  return status;
}

void trial_end(trial *t) {
  for (const trial_entry *e = t->entries; e < t->entries + t->entry_count; e++) {
    for (size_t i = 0; i < CASE_MAX_ARGUMENTS; i++)
      if (e->args[i].kind == WEFT_ARG_BUFFER) weft_buffer_release(e->args[i].as.buffer);
    weft_kernel_release(e->kernel);
  }
  for (size_t i = 0; i < CASE_MAX_ARGUMENTS; i++) {
    free(t->inputs[i]);
    free(t->expected[i]);
  }
  free(t->scratch);
  peer_release(t->peer);
}
