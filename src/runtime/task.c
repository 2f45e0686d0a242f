// The life of a task outside the scheduler's graph.
#include "runtime/native.h"
#include "runtime/scheduler.h"

#include <stdlib.h>
#include <string.h>

scheduler_state scheduler = {.lock = MUTEX_INITIALIZER, .progress.change = CONDITION_INITIALIZER};

weft_status task_create(weft_queue *queue, size_t max_uses, size_t extra, task **out) {
  weft_status status = device_check(queue->device);
  if (status == WEFT_OK) status = native_refuse_reentry();
  if (status != WEFT_OK) return status;
  size_t uses_at = (extra + 15) / 16 * 16;
  // glibc's calloc() passes by the thread's cache of blocks, and costs several times as much.
  task *it = malloc(sizeof *it + uses_at + max_uses * sizeof(buffer_use));
  if (!it) return fail_out_of_memory();
  *it = (task){.references = 1, .kind = TASK_MARKER, .manner = TASK_QUICK, .queue = queue, .runner = queue};
  memset(it->extra, 0, extra);
  it->command.report = &it->report;
  it->uses = (buffer_use *)(it->extra + uses_at);
  weft_queue_retain(queue);
  *out = it;
  return WEFT_OK;
}

buffer_use *task_use(task *it, weft_buffer *buffer, bool writes, bool replaces) {
  for (buffer_use *use = it->uses; use < it->uses + it->use_count; use++) {
    if (use->buffer != buffer) continue;
    use->writes |= writes;
    use->replaces &= replaces;
    use->is_repeated = true;
    return use;
  }
  it->uses[it->use_count] =
      (buffer_use){.buffer = buffer, .writes = writes, .replaces = replaces, .user = it};
  return &it->uses[it->use_count++];
}

// An event that the user keeps must not keep the whole history behind it.
static void drop_inputs(task *it) {
  for (size_t i = 0; i < it->edge_count; i++) weft_event_release(it->edges[i].before);
  free(it->edges);
  it->edges = NULL;
  it->edge_count = 0;
  weft_kernel_release(it->kernel);
  it->kernel = NULL;
  weft_program_release(it->program);
  it->program = NULL;
}

void weft_event_retain(weft_event *event) {
  if (event) event->references++;
}

void weft_event_release(weft_event *event) {
  if (!event || --event->references > 0) return;
  const weft_device *device = event->runner->device;
  if (event->fence && event->kind == TASK_COMMAND && !device->is_lost)
    device->driver->release_fence(event->fence);
  drop_inputs(event);
  failure_release(event->failure);
  weft_queue_release(event->queue);
  free(event);
}

// It is held for far less time than it takes to fall asleep and be woken.
void scheduler_lock(void) {
  enum { TRIES = 200 };
  for (int i = 0; i < TRIES; i++)
    if (mutex_try_lock(&scheduler.lock)) return;
  mutex_lock(&scheduler.lock);
}

void scheduler_unlock(void) {
  workers_wake();
  for (;;) {
    task *spent_task = ring_take(&scheduler.spent_tasks);
    weft_buffer *spent_buffer = ring_take(&scheduler.spent_buffers);
    bool is_last = !ring_next(&scheduler.spent_tasks) && !ring_next(&scheduler.spent_buffers);
    mutex_unlock(&scheduler.lock);
    if (spent_task) drop_inputs(spent_task);
    weft_event_release(spent_task);
    if (spent_buffer) buffer_destroy(spent_buffer);
    if (is_last) return;
    scheduler_lock();
  }
}

void tasks_adopt_buffer(weft_buffer *buffer) {
  scheduler_lock();
  bool is_used = buffer->is_orphan = buffer->use_count > 0;
  if (is_used) {
    scheduler.orphan_count++;
    scheduler.orphan_bytes += buffer->info.bytes;
  }
  scheduler_unlock();
  if (!is_used) buffer_destroy(buffer);
}
