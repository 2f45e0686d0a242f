// The order of tasks, and the spread of their failures.
//
// Tasks end in an order that respects every edge, also when a device has run them well ahead of the host's
// knowledge. So when a task's last predecessor ends, its buffers' poison is just what the task would have
// met.
#include "runtime/scheduler.h"

#include <stdlib.h>

static bool prints(const task *it) { return it->kernel && it->kernel->ir->prints; }

// A log is large, so fewer launches that print may be under way.
static size_t weight(const task *it) { return prints(it) ? 32 : 1; }

static bool can_follow_on_device(const task *it, const task *before) {
  return (it->manner == TASK_STREAMED || it->is_handed_over) && before->state == TASK_SUBMITTED &&
         before->fence && before->runner->device == it->runner->device;
}

static void spoil(task *it, failure *why) {
  if (!it->failure) it->failure = failure_retain(why);
}

// Call it whenever `blockers` or `unended` has fallen. Whether the task has just become ready.
static bool advance(task *it) {
  if (it->unended == 0) {
    for (size_t i = 0; i < it->use_count; i++)
      if (!it->uses[i].replaces) spoil(it, it->uses[i].buffer->poison);
    if (it->state == TASK_SUBMITTED) ring_append(&scheduler.submitted, &it->link, it);
  }
  if (it->state != TASK_WAITING || it->blockers > 0) return false;
  it->state = TASK_READY;
  if (it->manner != TASK_BY_CALLER) scheduler.blocked--;
  return true;
}

static void advance_dependent(task *it) {
  if (advance(it) && it->manner != TASK_BY_CALLER) workers_offer(it);
}

// ---- Adding ----

static void follow(task *it, task *before, bool carries_failure) {
  if (!before) return;
  task_edge *edge = ring_previous(&before->dependents);
  if (edge && edge->after == it) return;

  edge = &it->edges[it->edge_count++];
  *edge = (task_edge){.before = before, .after = it, .carries_failure = carries_failure};
  edge->blocks = !can_follow_on_device(it, before);
  ring_append(&before->dependents, &edge->link, edge);
  weft_event_retain(before);
  it->blockers += edge->blocks;
  it->unended++;
}

static void follow_event(task *it, task *before) {
  if (before->state != TASK_ENDED) {
    follow(it, before, true);
    return;
  }
  if (it->continues) {
    it->seconds += before->seconds;
    spoil(it, before->failure);
  }
  // A copy, so that skipping this task is news even if the first failure is not.
  if (before->failure && !it->failure)
    it->failure = failure_capture(fail(before->failure->status, "%s", before->failure->message));
}

static void follow_buffer(task *it, buffer_use *use) {
  weft_buffer *buffer = use->buffer;
  follow(it, buffer->writer, false);
  if (use->writes) {
    for (buffer_use *reader; (reader = ring_take(&buffer->readers));) follow(it, reader->user, false);
    buffer->writer = it;
  } else {
    ring_append(&buffer->readers, &use->link, use);
  }
  if (use->consumes) buffer->is_consumed = true;
  buffer->use_count++;
}

static size_t most_edges(const task *it, weft_event *const *after) {
  size_t count = (it->queue->last != NULL) + prints(it);
  for (; after && *after; after++) count++;
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++) {
    count += use->buffer->writer != NULL;
    if (!use->writes) continue;
    for (buffer_use *reader = ring_next(&use->buffer->readers); reader; reader = ring_next(&reader->link))
      count++;
  }
  return count;
}

// Poison that the user has been told of is refused at once. Other poison may or may not have arrived yet, so
// it always takes the slow way, and a call's result does not depend on timing.
static weft_status refuse_unusable_buffers(const task *it) {
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++) {
    if (use->buffer->is_consumed) return buffer_check(use->buffer);
    failure *poison = use->buffer->poison;
    if (poison && poison->given && !use->replaces && !use->buffer->writer) return failure_give_poison(poison);
  }
  return WEFT_OK;
}

weft_status graph_add(task *it, weft_event *const *after) {
  weft_status status = refuse_unusable_buffers(it);
  if (status != WEFT_OK) return status;
  // Room for the edges, and behind them for a fence each.
  size_t room = most_edges(it, after) * (sizeof(task_edge) + sizeof(driver_fence *));
  if (room && !(it->edges = malloc(room))) return fail_out_of_memory();

  weft_device *device = it->runner->device;
  for (; after && *after; after++) follow_event(it, *after);
  for (size_t i = 0; i < it->use_count; i++) follow_buffer(it, &it->uses[i]);
  if (it->queue->options.in_order) {
    follow(it, it->queue->last, false);
    it->queue->last = it;
  }
  if (prints(it)) {
    follow(it, device->last_printer, false);
    device->last_printer = it;
  }

  weft_event_retain(it);
  it->serial = ++scheduler.serial;
  ring_append(&scheduler.pending, &it->pending_link, it);
  device->load += weight(it);
  if (it->manner != TASK_BY_CALLER) scheduler.blocked++;
  advance(it);
  return WEFT_OK;
}

// ---- Ending ----

static void leave_buffer(const task *it, buffer_use *use) {
  weft_buffer *buffer = use->buffer;
  if (it->kind == TASK_RUN && use->replaces && it->failure) buffer->is_void = true;
  if (use->writes && !use->consumes) {
    failure_release(buffer->poison);
    buffer->poison = failure_retain(it->failure);
  }
  if (buffer->writer == it) buffer->writer = NULL;
  ring_remove(&use->link);
  if (--buffer->use_count > 0 || !buffer->is_orphan) return;
  scheduler.orphan_count--;
  scheduler.orphan_bytes -= buffer->info.bytes;
  ring_append(buffer->is_imported ? &scheduler.spent_imports : &scheduler.spent_buffers, &buffer->link,
              buffer);
}

void graph_end(task *it) {
  weft_device *device = it->runner->device;
  it->state = TASK_ENDED;
  it->seconds += it->report.seconds;
  ring_remove(&it->pending_link);
  ring_remove(&it->link);
  device->load -= weight(it);
  if (device->last_printer == it) device->last_printer = NULL;
  if (it->queue->last == it) it->queue->last = NULL;
  if (it->failure) {
    failure_list_note(&it->queue->failures, it->failure);
    failure_list_note(&it->queue->device->failures, it->failure);
  }
  for (size_t i = 0; i < it->use_count; i++) leave_buffer(it, &it->uses[i]);

  for (task_edge *edge; (edge = ring_take(&it->dependents));) {
    task *after = edge->after;
    if (edge->carries_failure) spoil(after, it->failure);
    if (edge->carries_failure && after->continues) after->seconds += it->seconds;
    after->blockers -= edge->blocks;
    after->unended--;
    advance_dependent(after);
  }
  ring_append(&scheduler.spent_tasks, &it->link, it);
  beacon_flash(&scheduler.progress);
}

// ---- Running ----

static void add_own_failure(task *it, failure *own) {
  spoil(it, own);
  failure_release(own);
}

static void run_callback(task *it) {
  failure *given = it->failure;
  scheduler_unlock();
  failure *outcome = execute_callback(it, given);
  scheduler_lock();
  failure_release(given);
  it->failure = outcome;
}

static void run_command(task *it) {
  driver_fence **fences = it->edges ? (driver_fence **)(it->edges + it->edge_count) : NULL;
  size_t count = 0;
  for (size_t i = 0; i < it->edge_count; i++)
    if (it->edges[i].before->state == TASK_SUBMITTED) fences[count++] = it->edges[i].before->fence;
  scheduler_unlock();
  failure *own = execute_task(it, fences, count);
  scheduler_lock();
  add_own_failure(it, own);
}

// A task that starts ahead of its poison must not be handed the result of a failed run, which has no memory.
static void meet_void_results(task *it) {
  for (const buffer_use *use = it->uses; use < it->uses + it->use_count; use++)
    if (!use->replaces && use->buffer->is_void && use->buffer->is_late && !use->buffer->is_found)
      spoil(it, use->buffer->poison);
}

void graph_start(task *it) {
  it->state = TASK_RUNNING;
  if (it->unended) meet_void_results(it);
  if (it->kind == TASK_CALLBACK) run_callback(it);
  if ((it->kind == TASK_COMMAND || it->kind == TASK_RUN) && !it->failure) run_command(it);
  if (it->state == TASK_ENDED) return; // The user's function has forked, and this is the child.
  if (!it->fence && it->unended == 0) {
    graph_end(it);
    return;
  }

  it->state = TASK_SUBMITTED;
  advance(it);
  for (task_edge *edge = ring_next(&it->dependents); edge; edge = ring_next(&edge->link)) {
    if (!can_follow_on_device(edge->after, it)) continue;
    edge->blocks = false;
    edge->after->blockers--;
    advance_dependent(edge->after);
  }
  // A thread that is waiting must now begin to poll.
  beacon_flash(&scheduler.progress);
}

// Asking a driver holds up the worker that is launching. Older work is cheap to ask about, since one answer
// serves for many tasks.
static bool trails_launcher(const task *it) {
  uint64_t launching = it->runner->device->launching;
  return it->fence && launching > it->serial && launching - it->serial < TASKS_BETWEEN_POLLS;
}

void graph_poll(bool thorough) {
  if (scheduler.is_polling) return;
  scheduler.is_polling = true;
  const ring *behind = &scheduler.submitted;
  for (task *it; (it = ring_next(behind));) {
    if (!thorough && scheduler.serial - it->serial < TASKS_BETWEEN_POLLS) break;
    bool done = !trails_launcher(it);
    if (done) {
      scheduler_unlock();
      failure *own = it->fence ? execute_poll(it, &done) : NULL;
      scheduler_lock();
      add_own_failure(it, own);
    }
    if (done)
      graph_end(it);
    else if (thorough)
      behind = &it->link;
    else
      break;
  }
  scheduler.is_polling = false;
}

// ---- Cancelling ----

static bool is_host_launch(const task *it) { return it->kernel && device_is_host(it->runner->device); }

void graph_mark(task *it) { __atomic_store_n(&it->cancel, 1, __ATOMIC_RELAXED); }

// A ready task waits for its turn behind whatever its device is running.
static void mark_occupant(const weft_device *device) {
  for (task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link))
    if (it->state == TASK_RUNNING && it->runner->device == device && is_host_launch(it)) graph_mark(it);
}

void graph_cancel(failure *why) {
  for (task *it = ring_previous(&scheduler.pending); it; it = ring_previous(&it->pending_link)) {
    if (!it->cancel) continue;
    for (size_t i = 0; i < it->edge_count; i++) graph_mark(it->edges[i].before);
    if (it->state == TASK_READY && it->kind == TASK_COMMAND) mark_occupant(it->runner->device);
  }
  for (task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link)) {
    bool can_stop = it->state < TASK_RUNNING || (it->state == TASK_RUNNING && is_host_launch(it));
    if (it->cancel && can_stop) spoil(it, why);
  }
}
