// From a call to run a program to its task.
#include "runtime/run.h"

#include "runtime/blocks.h"
#include "runtime/exchange.h"
#include "runtime/platform.h"
#include "runtime/reorder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Checking ----

typedef struct {
  weft_program *program;
  weft_buffer *const *inputs;
  const weft_run_options *options;
} run_call;

typedef struct {
  char text[128];
} type_name;

// "f32[2, 3]"
static type_name name_type(weft_dtype dtype, int rank, const int64_t *shape) {
  type_name name;
  size_t room = sizeof name.text, at = (size_t)snprintf(name.text, room, "%s[", weft_dtype_name(dtype));
  for (int i = 0; i < rank && at < room; i++)
    at += (size_t)snprintf(name.text + at, room - at, "%s%" PRId64, i ? ", " : "", shape[i]);
  if (at < room) (void)snprintf(name.text + at, room - at, "]");
  return name;
}

// To XLA its CPU devices are distinct, though each is `cpu`.
static bool may_pass(const weft_device *from, const weft_device *to) {
  if (from == to) return true;
  return from->home == to->home && !from->is_mirrored && !to->is_mirrored && !(from->xla && to->xla);
}

static weft_status check_input(const weft_program *program, size_t index, const weft_buffer *buffer) {
  if (!buffer) return fail(WEFT_ERROR_ARGUMENT, "input %zu is a NULL buffer", index + 1);
  const weft_buffer_info *given = &buffer->info;
  const weft_tensor_info *wanted = program->info.inputs[index];
  if (!may_pass(given->device, program->info.device))
    return fail(WEFT_ERROR_ARGUMENT,
                "input %zu is on device `%s`, but the program was compiled for device `%s`", index + 1,
                given->device->name, program->info.device->name);
  if (given->dtype != wanted->dtype || given->rank != wanted->rank ||
      (given->rank && memcmp(given->shape, wanted->shape, (size_t)given->rank * sizeof(int64_t)) != 0))
    return fail(WEFT_ERROR_ARGUMENT, "input %zu must have the dtype and shape %s, not %s", index + 1,
                name_type(wanted->dtype, wanted->rank, wanted->shape).text,
                name_type(given->dtype, given->rank, given->shape).text);
  if (buffer_check(buffer) != WEFT_OK)
    return fail(WEFT_ERROR_ARGUMENT, "input %zu: %s", index + 1, weft_last_error());
  return WEFT_OK;
}

static weft_status check_call(const run_call *call, size_t count) {
  size_t expected = call->program->info.input_count;
  if (count != expected)
    return fail(WEFT_ERROR_ARGUMENT, "the program takes %zu input%s, not %zu", expected,
                expected == 1 ? "" : "s", count);
  for (size_t i = 0; i < call->options->kept_count; i++)
    if (call->options->kept[i] >= count)
      return fail(WEFT_ERROR_ARGUMENT,
                  "the index %zu of an input to keep is out of range: there are %zu, from 0",
                  call->options->kept[i], count);
  weft_status status = platforms_check();
  for (size_t i = 0; i < count && status == WEFT_OK; i++)
    status = check_input(call->program, i, call->inputs[i]);
  return status;
}

// ---- Queueing ----

static bool is_consumed(const run_call *call, size_t index) {
  const weft_buffer *input = call->inputs[index];
  if (!call->program->info.inputs[index]->is_donated || input->info.flags & WEFT_READ_ONLY ||
      input->export_count)
    return false;
  for (size_t i = 0; i < call->options->kept_count; i++)
    if (call->options->kept[i] == index) return false;
  return true;
}

static weft_status new_like(const weft_program *program, const weft_tensor_info *tensor, weft_buffer **out) {
  return weft_buffer_create_with(program->info.device, tensor->dtype, tensor->rank, tensor->shape, NULL,
                                 tensor->flags | WEFT_UNINITIALIZED, out);
}

static weft_status add_input(task *it, const run_call *call, size_t index) {
  const weft_program *program = call->program;
  const xla_tensor *tensor = &program->code.inputs[index];
  run_input *input = &run_of(it)->inputs[index];
  weft_buffer *buffer = call->inputs[index], *copy = NULL;
  bool is_in_order = buffer->info.flags & WEFT_COLUMN_MAJOR ? tensor->is_column_major : tensor->is_row_major;
  if (is_in_order && exchange_is_aligned(buffer, program->runner, tensor)) {
    input->use = task_use(it, buffer, false, false);
    if (!exchange_is_direct(buffer, program->runner, tensor) && it->manner == TASK_STREAMED)
      it->manner = TASK_QUICK;
  } else {
    weft_status status = new_like(program, &tensor->info, &copy);
    if (status != WEFT_OK) return status;
    *input = (run_input){.use = task_use(it, copy, false, false), .is_copy = true};
    status = reorder_into(copy, tensor->layout, buffer, NULL);
    if (status != WEFT_OK) return status;
  }
  if (is_consumed(call, index)) {
    buffer_use *use = copy ? task_use(it, buffer, false, false) : input->use;
    use->writes = use->consumes = true;
  }
  return WEFT_OK;
}

static weft_status add_output(task *it, size_t index, weft_buffer **out) {
  const weft_program *program = it->program;
  weft_status status =
      buffer_create_result(program->info.device, program->runner, &program->code.outputs[index], out);
  if (status == WEFT_OK)
    it->uses[it->use_count++] = (buffer_use){.buffer = *out, .writes = true, .replaces = true, .user = it};
  return status;
}

// XLA would run these, however long, on the caller's thread, which could then not be interrupted.
static bool may_hold_up_caller(const weft_program *program) {
  return program->code.has_loops || (program->code.has_calls && device_is_host(program->runner));
}

static weft_status new_task(const run_call *call, task **out) {
  weft_program *program = call->program;
  size_t inputs = program->code.input_count, handles = inputs + program->code.output_count;
  size_t kept_at = sizeof(program_run) + inputs * sizeof(run_input),
         handles_at = kept_at + inputs * sizeof(int64_t);
  task *it = NULL;
  weft_status status = task_create(program->runner->default_queue, handles + inputs,
                                   handles_at + handles * sizeof(xla_buffer *), &it);
  if (status != WEFT_OK) return status;
  weft_program_retain(program);
  it->program = program;
  it->kind = TASK_RUN;
  it->runner = &program->runner->program_queue;
  it->manner = may_hold_up_caller(program) ? TASK_BY_WORKER : TASK_STREAMED;
  *run_of(it) = (program_run){.launch_id = call->options->launch_id,
                              .kept = (int64_t *)(it->extra + kept_at),
                              .handles = (xla_buffer **)(it->extra + handles_at)};
  *out = it;
  return WEFT_OK;
}

// After a run that did not start, for want of memory.
static weft_status withdraw(task *it) {
  weft_status status = weft_event_wait(it);
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++)
    if (use->consumes) use->buffer->is_consumed = false;
  return status;
}

// Results in an order that no flag describes are replaced by row-major copies.
static weft_status rearrange_outputs(const weft_program *program, weft_buffer **outputs, weft_event **done) {
  task *joint = NULL;
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < program->code.output_count && status == WEFT_OK; i++) {
    const xla_tensor *tensor = &program->code.outputs[i];
    if (tensor->is_row_major || tensor->is_column_major) continue;
    weft_buffer *result = outputs[i];
    if (!joint) status = task_create(program->runner->default_queue, program->code.output_count, 0, &joint);
    if (status == WEFT_OK) status = new_like(program, &tensor->info, &outputs[i]);
    if (status != WEFT_OK) break;
    outputs[i]->info.flags = tensor->info.flags;
    status = reorder_into(outputs[i], NULL, result, tensor->layout);
    task_use(joint, outputs[i], false, false);
    weft_buffer_release(result);
  }
  if (!joint || status != WEFT_OK) {
    weft_event_release(joint);
    return status;
  }
  weft_event *run = *done;
  joint->continues = true;
  *done = NULL;
  status = task_schedule(joint, (weft_event *[]){run, NULL}, done);
  weft_event_release(run);
  return status;
}

static weft_status queue_run(const run_call *call, weft_buffer **outputs, weft_event **done) {
  const xla_code *code = &call->program->code;
  task *it = NULL;
  weft_status status = new_task(call, &it);
  if (status != WEFT_OK) return status;
  size_t made = 0;
  for (size_t i = 0; i < code->input_count && status == WEFT_OK; i++) status = add_input(it, call, i);
  while (made < code->output_count && status == WEFT_OK)
    if ((status = add_output(it, made, &outputs[made])) == WEFT_OK) made++;

  weft_event *event = NULL;
  if (status == WEFT_OK) {
    weft_event_retain(it);
    status = task_schedule(it, NULL, &event);
  }
  const program_run *run = run_of(it);
  if (status == WEFT_OK && run->lacks_memory) status = withdraw(it);
  if (status == WEFT_OK) status = rearrange_outputs(call->program, outputs, &event);

  for (size_t i = 0; i < code->input_count; i++)
    if (run->inputs[i].is_copy) weft_buffer_release(run->inputs[i].use->buffer);
  while (status != WEFT_OK && made) weft_buffer_release(outputs[--made]);
  weft_event_release(it);
  if (status == WEFT_OK && done)
    *done = event;
  else
    weft_event_release(event);
  return status;
}

static weft_status run_with_retry(const run_call *call, weft_buffer **outputs, weft_event **done) {
  weft_status status = tasks_shed_buffers(false);
  if (status == WEFT_OK) status = queue_run(call, outputs, done);
  if (status != WEFT_ERROR_MEMORY) return status;
  status = tasks_shed_buffers(true);
  if (status != WEFT_OK) return status;
  blocks_give_back_all(call->program->runner->home);
  return queue_run(call, outputs, done);
}

weft_status weft_program_run(weft_program *program, weft_buffer *const *inputs, size_t input_count,
                             const weft_run_options *options, weft_buffer **outputs, weft_event **done) {
  REQUIRE(program);
  size_t output_count = program->info.output_count;
  if (input_count) REQUIRE(inputs);
  if (output_count) REQUIRE(outputs);
  if (options && options->kept_count) REQUIRE(options->kept);
  run_call call = {program, inputs, options ? options : &(weft_run_options){0}};
  weft_status status = check_call(&call, input_count);
  if (status != WEFT_OK) return status;

  // Apart, since `outputs` is set on success only, and may be the same array as `inputs`.
  weft_buffer *few[16] = {NULL};
  weft_buffer **results =
      output_count > COUNT_OF(few) ? (weft_buffer **)calloc(output_count, sizeof(weft_buffer *)) : few;
  if (!results) return fail_out_of_memory();
  status = run_with_retry(&call, results, done);
  for (size_t i = 0; i < output_count && status == WEFT_OK; i++) outputs[i] = results[i];
  if (results != few) free((void *)results);
  return status;
}
