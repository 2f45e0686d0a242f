// Carrying out a program's run, whose turn has come.
#include "runtime/blocks.h"
#include "runtime/exchange.h"
#include "runtime/host.h"
#include "runtime/run.h"

static weft_status as_failure_of_run(weft_status status) {
  if (status == WEFT_OK) return WEFT_OK;
  if (status == WEFT_ERROR_MEMORY)
    return fail(status, "the program ran out of memory (RESOURCE_EXHAUSTED): %s", weft_last_error());
  return fail(status == WEFT_ERROR_SYSTEM ? WEFT_ERROR_FAULT : status, "the program failed: %s",
              weft_last_error());
}

static weft_status lend_inputs(task *it, xla_call *call) {
  const weft_program *program = it->program;
  program_run *run = run_of(it);
  *call = (xla_call){.inputs = run->handles, .kept = run->kept, .launch_id = run->launch_id};
  for (size_t i = 0; i < program->code.input_count; i++) {
    const xla_tensor *tensor = &program->code.inputs[i];
    const buffer_use *use = run->inputs[i].use;
    bool is_sole = false;
    weft_status status = exchange_lend(use->buffer, program->runner, tensor, &run->handles[i], &is_sole);
    if (status != WEFT_OK) return status;
    bool may_take = use->consumes && is_sole && !use->is_repeated;
    if (tensor->info.is_donated && !may_take) run->kept[call->kept_count++] = (int64_t)i;
  }
  return WEFT_OK;
}

// Leaves no event if the run has ended already. With `has_fences` it may have ended with another's failure.
static weft_status start(task *it, bool has_fences) {
  xla_code *code = &it->program->code;
  program_run *run = run_of(it);
  xla_buffer **outputs = run->handles + code->input_count;
  xla_call call;
  weft_status status = lend_inputs(it, &call);
  if (status == WEFT_OK) status = xla_execute(code, &call, outputs, &run->event);
  if (status != WEFT_OK) return status;
  if (!has_fences && xla_is_ready(code->device, run->event)) {
    status = xla_await(code->device, run->event);
    run->event = NULL;
  }
  for (size_t i = 0; i < code->output_count; i++) {
    if (status == WEFT_OK)
      output_uses(it, code)[i].buffer->result = outputs[i];
    else
      xla_release_buffer(code->device, outputs[i]);
  }
  return status;
}

static bool is_taken(const weft_buffer *buffer) {
  return buffer->result && xla_is_donated(buffer->origin, buffer->result);
}

static bool has_lost_input(const task *it) {
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++)
    if (use->consumes && is_taken(use->buffer)) return true;
  return false;
}

failure *run_execute(task *it, bool has_fences) {
  program_run *run = run_of(it);
  weft_status status = start(it, has_fences);
  bool may_retry = status == WEFT_ERROR_MEMORY && !has_lost_input(it);
  // The user's thread does this itself, after it has waited for released buffers.
  if (may_retry && !host_owns_thread()) {
    blocks_give_back_all(it->runner->device->home);
    status = start(it, has_fences);
  }
  if (run->event) it->fence = (driver_fence *)run;
  failure *own = failure_capture(as_failure_of_run(status));
  if (may_retry && host_owns_thread()) {
    run->lacks_memory = true;
    own->given = true;
  }
  return own;
}

failure *run_poll(task *it, bool *done) {
  const xla_device *device = it->program->code.device;
  xla_event *event = run_of(it)->event;
  *done = xla_is_ready(device, event);
  return *done ? failure_capture(as_failure_of_run(xla_await(device, event))) : NULL;
}
