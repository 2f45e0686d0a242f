// The threads that start tasks which their callers could not, and what becomes of them at a fork or at exit.
// Their number grows on demand, so that a callback which blocks holds up only what follows it.
#include "base/clock.h"
#include "runtime/bulk.h"
#include "runtime/drivers.h"
#include "runtime/host.h"
#include "runtime/scheduler.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_WORKERS = 32 };

// In seconds. Waking a sleeper costs about as much as the spin; a device is polled without a pause for
// longer.
static const double spin_time = 50e-6, polling_spin_time = 10e-3, longest_polling_pause = 2e-3,
                    longest_pause = 0.05;
static const double longest_lingering = 500e-6;
static const double fork_patience = 5, exit_patience = 2, compiler_patience = 60;

static struct {
  thread threads[MAX_WORKERS];
  int count, idle, finished;
  bool has_watcher; // One of them is polling devices, for the sake of blocked tasks.
  bool are_stopping;
  beacon work;
  ring lanes; // Every lane that has had a task.
  task_lane callbacks;
} workers = {.work.change = CONDITION_INITIALIZER};

static _Thread_local bool is_worker;

// ---- Pausing ----

void beacon_flash(beacon *it) {
  it->count++;
  if (it->sleepers) condition_broadcast(&it->change);
}

void beacon_pause(beacon *it, double since, bool polls) {
  unsigned seen = it->count;
  double waited = clock_now() - since;
  bool spins = waited < (polls ? polling_spin_time : spin_time);
  scheduler_unlock();
  // Polling at once would only fight a submitting worker for the lock.
  for (double from = clock_now(); polls && spins && scheduler.submitters && clock_now() - from < spin_time;)
    thread_yield();
  if (spins) {
    do thread_yield();
    while (!polls && it->count == seen && clock_now() - since < spin_time);
  }
  scheduler_lock();
  if (spins || it->count != seen) return;

  it->sleepers++;
  if (polls)
    condition_wait_for(&it->change, &scheduler.lock, fmin(waited / 128, longest_polling_pause));
  else if (it == &workers.work)
    condition_wait(&it->change, &scheduler.lock);
  else
    condition_wait_for(&it->change, &scheduler.lock, longest_pause);
  it->sleepers--;
}

// ---- Working ----

static task_lane *lane_of(const task *it) {
  return it->kind == TASK_COMMAND || it->kind == TASK_RUN ? &it->runner->device->lane : &workers.callbacks;
}

void workers_offer(task *it) {
  task_lane *lane = lane_of(it);
  if (!lane->link.next) ring_append(&workers.lanes, &lane->link, lane);
  ring_append(&lane->ready[WEFT_PRIORITY_HIGH - it->queue->options.priority], &it->link, it);
}

static task *next_task_outside(const task_lane *skipped) {
  for (task_lane *lane = ring_next(&workers.lanes); lane; lane = ring_next(&lane->link))
    for (size_t i = 0; i < COUNT_OF(lane->ready) && !lane->is_busy && lane != skipped; i++)
      if (ring_next(&lane->ready[i])) return ring_next(&lane->ready[i]);
  return NULL;
}

static task *next_task(void) { return next_task_outside(NULL); }

// While tasks are being handed over, the blocked ones mostly wait for just that.
static bool needs_watcher(void) {
  return !workers.has_watcher && !scheduler.submitters && scheduler.blocked &&
         ring_next(&scheduler.submitted);
}

static void run(task *it) {
  task_lane *lane = lane_of(it);
  ring_remove(&it->link);
  lane->is_busy = lane != &workers.callbacks;
  workers.idle--;
  bool submits = it->manner == TASK_STREAMED;
  scheduler.submitters += submits;
  weft_device *device = it->runner->device;
  bool launches = submits && it->kernel;
  if (launches) device->launching = it->serial;
  graph_start(it);
  if (launches) device->launching = 0;
  scheduler.submitters -= submits;
  workers.idle++;
  lane->is_busy = false;
}

static void watch(void) {
  for (double since = clock_now(); needs_watcher() && !next_task() && !workers.are_stopping;) {
    workers.has_watcher = true;
    graph_poll(true);
    if (!next_task()) beacon_pause(&workers.work, since, true);
    workers.has_watcher = false;
  }
}

static void *work(void *context) {
  host_disown_thread();
  is_worker = true;
  scheduler_lock();
  for (double idle_since = clock_now(); !workers.are_stopping;) {
    task *it = next_task();
    if (it) {
      double started_at = clock_now();
      run(it);
      // After long work its waiter is asleep, and needs time to wake and queue the next.
      double now = clock_now();
      idle_since = now + fmin(now - started_at, longest_lingering);
    } else if (needs_watcher()) {
      watch();
    } else {
      beacon_pause(&workers.work, idle_since, false);
    }
  }
  workers.finished++;
  beacon_flash(&scheduler.progress);
  scheduler_unlock();
  return context;
}

static weft_status add_worker(void) {
  weft_status status = thread_start(&workers.threads[workers.count], work, NULL);
  if (status != WEFT_OK) return status;
  workers.count++;
  workers.idle++;
  return WEFT_OK;
}

weft_status workers_prepare(void) {
  if (workers.are_stopping) return fail(WEFT_ERROR_CANCELLED, "the process is exiting");
  return workers.count ? WEFT_OK : add_worker();
}

// One worker is enough: on taking a task it wakes the next.
void workers_wake(void) {
  if (workers.are_stopping || (!next_task() && !needs_watcher())) return;
  workers.work.count++;
  if (workers.idle == 0 && workers.count < MAX_WORKERS)
    add_worker(); // If that fails, the work waits for a busy one.
  else if (workers.idle == workers.work.sleepers)
    condition_signal(&workers.work.change);
}

// Never another callback, which might wait for the one that it would lie on top of.
bool workers_lend_hand(void) {
  if (!is_worker) return false;
  workers_wake();
  task *it = workers.idle == 0 && !workers.are_stopping ? next_task_outside(&workers.callbacks) : NULL;
  if (!it) return false;
  workers.idle++;
  run(it);
  workers.idle--;
  return true;
}

// ---- Forks and exit ----

static bool host_is_at_work(void) {
  for (const task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link)) {
    bool is_under_way = it->state == TASK_READY || it->state == TASK_RUNNING;
    bool is_work =
        it->kind == TASK_RUN ? it->state != TASK_WAITING : it->kind == TASK_COMMAND && is_under_way;
    if (is_work && device_is_host(it->runner->device) && !task_calls_users_function(it)) return true;
  }
  return false;
}

// A child is likely to want the results of what was queued before it, but a fork must not hang.
static void before_fork(void) {
  scheduler_lock();
  for (double since = clock_now(); host_is_at_work() && clock_now() - since < fork_patience;) {
    graph_poll(true);
    beacon_pause(&scheduler.progress, since, ring_next(&scheduler.submitted) != NULL);
  }
}

static void in_parent(void) { mutex_unlock(&scheduler.lock); }

void tasks_settle_for_fork(void) {
  before_fork();
  scheduler_unlock();
}

static void in_child(void) {
  workers.count = workers.idle = workers.work.sleepers = scheduler.progress.sleepers = 0;
  workers.has_watcher = scheduler.is_polling = false;
  scheduler.submitters = 0;
  condition_init(&workers.work.change);
  condition_init(&scheduler.progress.change);
  for (task_lane *lane = ring_next(&workers.lanes); lane; lane = ring_next(&lane->link))
    lane->is_busy = false;

  for (task *it; (it = ring_next(&scheduler.pending));) {
    if (!it->failure) {
      it->failure =
          failure_capture(fail(WEFT_ERROR_CANCELLED, "the work had not finished when the process forked"));
      it->failure->given = true;
    }
    graph_end(it);
  }
  mutex_unlock(&scheduler.lock);
}

__attribute__((constructor)) static void watch_forks(void) { on_fork(before_fork, in_parent, in_child); }

static bool vendor_is_compiling(void) {
  for (const task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link))
    if (it->compiles && (it->runner->device->xla || !device_is_host(it->runner->device))) return true;
  return false;
}

static void await_compilers(void) {
  if (thread_is_sole_survivor()) return;
  scheduler_lock();
  for (double since = clock_now(); vendor_is_compiling() && clock_now() - since < compiler_patience;)
    beacon_pause(&scheduler.progress, since, false);
  scheduler_unlock();
}

// Handlers run newest first, so each call goes ahead of those that the vendor has registered by now.
void workers_guard_exit(void) { (void)atexit(await_compilers); }

// Work must not go on while the libraries that it uses are torn down. A callback that never returns must not
// stop the process from exiting, though.
__attribute__((destructor)) static void stop_workers(void) {
  if (thread_is_sole_survivor()) return;
  scheduler_lock();
  workers.are_stopping = true;
  for (task *it = ring_next(&scheduler.pending); it; it = ring_next(&it->pending_link)) graph_mark(it);
  failure *why = failure_capture(workers_prepare());
  graph_cancel(why);
  failure_release(why);
  beacon_flash(&workers.work);
  for (double since = clock_now(); workers.finished < workers.count && clock_now() - since < exit_patience;)
    beacon_pause(&scheduler.progress, since, false);
  bool have_finished = workers.finished == workers.count;
  mutex_unlock(&scheduler.lock);
  if (!have_finished) return;

  for (int i = 0; i < workers.count; i++) thread_join(workers.threads[i]);
  bulk_stop();
  for (const driver *const *each = all_drivers; *each; each++)
    if ((*each)->stop) (*each)->stop();
}
