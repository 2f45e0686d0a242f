// Every call that may wait for tasks.
#include "base/clock.h"
#include "runtime/host.h"
#include "runtime/native.h"
#include "runtime/program.h"
#include "runtime/scheduler.h"

#include <stdio.h>

static const double interrupt_interval = 0.05;

// Launching goes on once the load has fallen well below its limit, so that it does not stop for each task.
enum { LOAD_TO_RESUME = DRIVER_MAX_PENDING * 7 / 8, BURST_LOAD = TASKS_BETWEEN_POLLS, BURST_RUNS = 16 };
// Released buffers that tasks may keep before an allocation waits for them.
enum { ORPHAN_COUNT_LIMIT = 8, ORPHAN_BYTES_LIMIT = 128 << 20 };

// The tasks that a wait is about, which an interrupt cancels.
typedef struct {
  bool (*includes)(const task *it, const void *subject);
  const void *subject;
} selection;

static bool is_task(const task *it, const void *subject) { return it == subject; }
static bool is_on_queue(const task *it, const void *queue) { return it->queue == queue; }

static bool uses_buffer(const task *it, const void *buffer) {
  for (size_t i = 0; i < it->use_count; i++)
    if (it->uses[i].buffer == buffer) return true;
  return false;
}

static bool involves_device(const task *it, const void *device) {
  const weft_device *home = ((const weft_device *)device)->home;
  for (size_t i = 0; i < it->use_count; i++)
    if (it->uses[i].buffer->info.device->home == home) return true;
  return it->queue->device == home;
}

static bool keeps_orphan(const task *it, const void *unused) {
  (void)unused;
  for (size_t i = 0; i < it->use_count; i++)
    if (it->uses[i].buffer->is_orphan) return true;
  return false;
}

// ---- With the lock held ----

typedef bool wait_goal(const void *subject);

static bool has_ended(const void *it) { return ((const task *)it)->state == TASK_ENDED; }
static bool is_unblocked(const void *it) { return ((const task *)it)->state != TASK_WAITING; }
static bool has_room(const void *device) { return ((const weft_device *)device)->load <= LOAD_TO_RESUME; }

static bool has_few_orphans(const void *entirely) {
  if (*(const bool *)entirely) return scheduler.orphan_count == 0;
  return scheduler.orphan_count <= ORPHAN_COUNT_LIMIT || scheduler.orphan_bytes <= ORPHAN_BYTES_LIMIT;
}

// After this, cancelled work no longer touches the host's memory.
static bool cancelled_work_has_stopped(const void *unused) {
  (void)unused;
  for (const task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link)) {
    bool is_under_way = it->state == TASK_RUNNING && it->kind == TASK_COMMAND && !it->runner->stream;
    if (it->cancel && is_under_way && !task_calls_users_function(it)) return false;
  }
  return true;
}

typedef struct {
  weft_progress shown;
  char kernel[256]; // A copy, since the launch may end while the host looks at it.
} wait_progress;

static void describe_wait(selection awaited, double seconds, wait_progress *out) {
  const task *oldest = NULL;
  size_t count = 0;
  for (task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link))
    it->is_awaited = awaited.includes(it, awaited.subject);
  for (task *it = ring_previous(&scheduler.pending); it; it = ring_previous(&it->pending_link)) {
    if (!it->is_awaited) continue;
    for (size_t i = 0; i < it->edge_count; i++) it->edges[i].before->is_awaited = true;
    if (!it->kernel && !it->compiles) continue;
    oldest = it;
    count++;
  }

  *out = (wait_progress){.shown = {.seconds = seconds, .kernel = out->kernel}};
  if (!oldest) return;
  (void)snprintf(out->kernel, sizeof out->kernel, "%s",
                 oldest->kernel ? oldest->kernel->info.name : oldest->compiles);
  out->shown.is_compiling = !oldest->kernel;
  out->shown.queued = count - 1;
  uint64_t groups = oldest->report.group_count;
  if (groups) out->shown.fraction = (double)oldest->report.groups_done / (double)groups;
}

// Unlocks.
static bool is_interrupted(selection awaited, double seconds) {
  wait_progress progress;
  describe_wait(awaited, seconds, &progress);
  scheduler_unlock();
  host_deliver();
  host_show(&progress.shown);
  bool interrupts = host_interrupts();
  scheduler_lock();
  return interrupts;
}

// False if it was interrupted first, which it cannot be if `awaited` is NULL.
static bool reach(wait_goal *goal, const void *subject, const selection *awaited) {
  if (goal(subject)) return true;
  double since = clock_now(), asked_at = since;
  for (;;) {
    graph_poll(true);
    if (goal(subject)) return true;
    if (!workers_lend_hand())
      beacon_pause(&scheduler.progress, since, ring_next(&scheduler.submitted) != NULL);
    if (goal(subject)) return true;
    if (!awaited || clock_now() - asked_at < interrupt_interval) continue;
    if (is_interrupted(*awaited, clock_now() - since)) return false;
    if (goal(subject)) return true;
    asked_at = clock_now();
  }
}

static weft_status wait_until(wait_goal *goal, const void *subject, selection awaited) {
  if (goal(subject)) return WEFT_OK;
  if (native_refuse_reentry() != WEFT_OK) return WEFT_ERROR_ARGUMENT;
  if (reach(goal, subject, &awaited)) return WEFT_OK;
  for (task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link))
    if (awaited.includes(it, awaited.subject)) graph_mark(it);
  failure *why = failure_capture(fail(WEFT_ERROR_CANCELLED, "the work was interrupted"));
  why->given = true;
  graph_cancel(why);
  reach(cancelled_work_has_stopped, NULL, NULL);
  weft_status status = failure_give(why);
  failure_release(why);
  return status;
}

typedef struct {
  selection tasks;
  uint64_t newest;
} backlog;

// Tasks mostly end oldest first, so the search is short until it is nearly over.
static bool is_cleared(const void *subject) {
  const backlog *log = subject;
  for (task *it = ring_next(&scheduler.pending); it && it->serial <= log->newest;
       it = ring_next(&it->pending_link))
    if (log->tasks.includes(it, log->tasks.subject)) return false;
  return true;
}

// Work that other threads queue meanwhile is not waited for.
static weft_status wait_for_all(selection tasks) {
  return wait_until(is_cleared, &(backlog){tasks, scheduler.serial}, tasks);
}

// A DLPack deleter may need a lock, such as Python's, that a waiting thread holds. On a worker it could stop
// the very work that is awaited. Unlocks.
static void delete_spent_imports(void) {
  for (weft_buffer *buffer; ring_next(&scheduler.spent_imports) && host_owns_thread();) {
    buffer = ring_take(&scheduler.spent_imports);
    scheduler_unlock();
    buffer_destroy(buffer);
    scheduler_lock();
  }
}

// Unlocks, and gives `status`, or else the failure, whose reference it takes over. The host's handlers may
// call weft, so the message is set after them.
static weft_status leave(weft_status status, failure *outcome, weft_status (*give)(failure *)) {
  if (status != WEFT_OK) {
    failure_release(outcome);
    outcome = failure_capture(status);
    give = failure_give;
  }
  delete_spent_imports();
  scheduler_unlock();
  host_deliver();
  status = give(outcome);
  failure_release(outcome);
  return status;
}

static weft_status run_as_caller(task *it) {
  weft_status status = wait_until(is_unblocked, it, (selection){is_task, it});
  if (it->state == TASK_WAITING) {
    // It is cancelled, but what it follows goes on. A worker will skip it.
    it->manner = TASK_BY_WORKER;
    scheduler.blocked++;
    return status;
  }
  graph_start(it);
  if (!it->is_handed_over) reach(has_ended, it, NULL);
  return status == WEFT_OK ? WEFT_OK : fail(status, "the work was interrupted");
}

// Handing a launch to a GPU, or a run to XLA, takes about as long as all the rest of the call. In a long
// series of them, a worker does that while the caller prepares the next.
static bool is_in_burst(const task *it) {
  const weft_device *device = it->runner->device;
  if (it->program) return it->program->is_light && scheduler.unawaited_runs > BURST_RUNS;
  return it->kernel && device->load > BURST_LOAD && device->info.kind != WEFT_DEVICE_CPU;
}

static void start_or_offer(task *it) {
  bool is_poll_due = it->manner == TASK_STREAMED && it->serial % TASKS_BETWEEN_POLLS == 0;
  if (it->state == TASK_READY && (it->manner == TASK_BY_WORKER || is_in_burst(it)))
    workers_offer(it);
  else if (it->state == TASK_READY)
    graph_start(it);
  if (is_poll_due) graph_poll(false);
}

// Unlocks.
static weft_status wait_for_room(weft_device *device) {
  weft_status status = wait_until(has_room, device, (selection){involves_device, device});
  if (status != WEFT_OK) return status;
  scheduler_unlock();
  status = device_check_alive(device);
  scheduler_lock();
  return status;
}

// ---- Calls ----

weft_status task_schedule(task *it, weft_event *const *after, weft_event **done) {
  weft_device *device = it->runner->device;
  bool is_by_caller = it->manner == TASK_BY_CALLER, adds_load = !is_by_caller || it->is_handed_over;
  weft_status status = device_check_alive(device);
  scheduler_lock();
  if (status == WEFT_OK) status = workers_prepare();
  // A callback must not wait for room: the work that takes it up may be waiting for the callback.
  if (status == WEFT_OK && device->load >= DRIVER_MAX_PENDING && adds_load && host_owns_thread())
    status = wait_for_room(device);
  if (status == WEFT_OK) status = graph_add(it, after);
  scheduler.unawaited_runs = is_by_caller ? 0 : scheduler.unawaited_runs + (it->program != NULL);
  if (status == WEFT_OK && is_by_caller) status = run_as_caller(it);
  if (status == WEFT_OK && !is_by_caller) start_or_offer(it);
  status = leave(status, is_by_caller ? failure_retain(it->failure) : NULL, failure_give);

  if (status == WEFT_OK && done)
    *done = it;
  else
    weft_event_release(it);
  return status;
}

weft_status tasks_shed_buffers(bool entirely) {
  if (!host_owns_thread()) return WEFT_OK;
  scheduler_lock();
  return leave(wait_until(has_few_orphans, &entirely, (selection){keeps_orphan, NULL}), NULL, failure_give);
}

static void begin_wait(void) {
  scheduler_lock();
  scheduler.unawaited_runs = 0;
}

// A failure is given once, but a crash to every wait.
static weft_status sync(weft_device *device, selection tasks, failure_list *failures) {
  begin_wait();
  weft_status status = wait_for_all(tasks);
  status = leave(status, status == WEFT_OK ? failure_list_take(failures) : NULL, failure_give);
  return status == WEFT_OK ? device_check_alive(device) : status;
}

weft_status weft_device_sync(weft_device *device) {
  REQUIRE(device);
  weft_status status = device_check(device);
  return status == WEFT_OK ? sync(device->home, (selection){involves_device, device}, &device->home->failures)
                           : status;
}

weft_status weft_queue_sync(weft_queue *queue) {
  REQUIRE(queue);
  weft_status status = device_check(queue->device);
  return status == WEFT_OK ? sync(queue->device, (selection){is_on_queue, queue}, &queue->failures) : status;
}

weft_status weft_buffer_wait(weft_buffer *buffer) {
  REQUIRE(buffer);
  weft_status status = device_check(buffer->info.device);
  if (status == WEFT_OK) status = buffer_check(buffer);
  if (status != WEFT_OK) return status;
  begin_wait();
  if (buffer->use_count) status = wait_for_all((selection){uses_buffer, buffer});
  status = leave(status, failure_retain(buffer->poison), failure_give_poison);
  return status == WEFT_OK ? device_check_alive(buffer->info.device->home) : status;
}

weft_status weft_event_wait(weft_event *event) {
  REQUIRE(event);
  begin_wait();
  weft_status status = wait_until(has_ended, event, (selection){is_task, event});
  return leave(status, failure_retain(event->failure), failure_give);
}

static bool is_unused(const void *buffer) { return ((const weft_buffer *)buffer)->use_count == 0; }

static bool is_reached(wait_goal *goal, const void *subject) {
  if (!subject) return true;
  scheduler_lock();
  if (!goal(subject)) graph_poll(true);
  bool reached = goal(subject);
  scheduler_unlock();
  return reached;
}

bool weft_buffer_is_ready(weft_buffer *buffer) { return is_reached(is_unused, buffer); }
bool weft_event_is_ready(weft_event *event) { return is_reached(has_ended, event); }
