// Failures that come from outside the graph: that of a buffer which was saved while it was poisoned, say, or
// of a call that could queue only part of its work.
#include "runtime/scheduler.h"

weft_status weft_buffer_poison(weft_buffer *buffer, weft_status status, const char *message) {
  REQUIRE(buffer);
  REQUIRE(message);
  if (status <= WEFT_OK || status > WEFT_ERROR_INTERNAL)
    return fail(WEFT_ERROR_ARGUMENT, "weft_buffer_poison(): %d is not the status of a failure", (int)status);
  // Captured first, since the message may be weft_last_error().
  failure *poison = failure_capture(fail(status, "%s", message));
  weft_status waited = weft_buffer_wait(buffer);
  if (waited == WEFT_OK) {
    scheduler_lock();
    failure_release(buffer->poison);
    buffer->poison = failure_retain(poison);
    scheduler_unlock();
  }
  failure_release(poison);
  return waited;
}

void tasks_abandon_launch(const task *first, const ir_kernel *kernel, const weft_arg *args,
                          weft_status status) {
  failure *poison = failure_capture(status);
  poison->given = true;
  scheduler_lock();
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_parameter *parameter = &kernel->parameters.items[i];
    if (parameter->kind != IR_PARAMETER_BUFFER || !parameter->writes) continue;
    weft_buffer *buffer = args[i].as.buffer;
    // A pending writer hands its failure to the buffer when it ends.
    task *writer = buffer->writer;
    if (writer && writer->serial < first->serial) continue;
    failure **slot = writer ? &writer->failure : &buffer->poison;
    if (!*slot) *slot = failure_retain(poison);
  }
  scheduler_unlock();
  failure_release(poison);
}
