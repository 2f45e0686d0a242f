// Carrying out one task, whose turn has come.
#include "base/clock.h"
#include "runtime/accumulate.h"
#include "runtime/bulk.h"
#include "runtime/exchange.h"
#include "runtime/program.h"
#include "runtime/report.h"
#include "runtime/scheduler.h"
#include "runtime/staging.h"

#include <stdlib.h>

static weft_status run_on_host(task *it) {
  const driver_command *command = &it->command;
  const weft_device *device = it->runner->device;
  if (command->operation == DRIVER_LAUNCH)
    return device->driver->run(device->state, &command->launch, &it->report);
  if (command->operation == DRIVER_CALL) return command->function(command->context, NULL);
  char *to = (char *)command->to.host + command->to_offset;
  if (command->operation == DRIVER_FILL)
    bulk_fill(to, command->size, command->pattern, command->pattern_size);
  else
    bulk_move(to, (const char *)command->from.host + command->from_offset, command->size);
  return WEFT_OK;
}

static failure *conclude(task *it, weft_status status) {
  bool device_timed_it = it->runner->stream && it->runner->options.timed;
  if (it->queue->options.timed && !device_timed_it) it->report.seconds = clock_now() - it->started_at;
  if (status != WEFT_OK) it->runner->device->mishaps++;
  failure *own = failure_capture(status);
  if (it->report.log) {
    status = report_log(it->kernel, it->report.log);
    if (!own) own = failure_capture(status);
    free(it->report.log);
    it->report.log = NULL;
  }
  if (it->report.fault.site && it->kernel->original)
    accumulate_locate(it->kernel, &it->command.launch, &it->report.fault);
  if (!own && it->report.fault.site) own = failure_capture(report_fault(&it->command.launch, &it->report));
  return own;
}

failure *execute_task(task *it, driver_fence *const *after, size_t after_count) {
  if (it->kind == TASK_RUN) return run_execute(it, after_count > 0);
  if (it->queue->options.timed) it->started_at = clock_now();
  weft_status status = exchange_prepare(it);
  if (status != WEFT_OK) return conclude(it, status);
  if (it->kernel && it->kernel->ir->prints) {
    it->report.log = calloc(IR_LOG_WORDS, sizeof *it->report.log);
    if (!it->report.log) return conclude(it, fail_out_of_memory());
  }
  weft_queue *runner = it->runner;
  if (!runner->stream) return conclude(it, run_on_host(it));
  if (it->is_staged && staging_copy(runner->device, &it->command, &status)) return conclude(it, status);

  driver_fence *fence = NULL;
  mutex_lock(&runner->submitting);
  status = runner->device->driver->submit(runner->stream, &it->command, after, after_count, &fence);
  mutex_unlock(&runner->submitting);
  if (status != WEFT_OK) return conclude(it, status);
  it->fence = fence;
  return NULL;
}

failure *execute_poll(task *it, bool *done) {
  if (it->kind == TASK_RUN) return run_poll(it, done);
  *done = false;
  weft_status status = it->runner->device->driver->poll(it->fence, done);
  if (status != WEFT_OK) *done = true;
  return *done ? conclude(it, status) : NULL;
}

failure *execute_callback(task *it, failure *given) {
  weft_status before = given ? fail(given->status, "%s", given->message) : WEFT_OK;
  it->started_at = clock_now();
  weft_status outcome = it->callback(before, it->callback_context);
  it->report.seconds = clock_now() - it->started_at;
  if (outcome == before) return failure_retain(given);
  return outcome == WEFT_OK ? NULL : failure_capture(fail(outcome, "a host callback failed"));
}
