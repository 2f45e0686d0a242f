// The inside of the scheduler. graph.c orders tasks, execute.c carries one out, workers.c has the threads,
// and wait.c the user's waits. One lock guards it all, and is never held while a driver or the user's code
// runs.
#ifndef WEFT_RUNTIME_SCHEDULER_H
#define WEFT_RUNTIME_SCHEDULER_H

#include "runtime/task.h"

// Something that threads wait for, first by spinning and then asleep.
typedef struct {
  atomic_uint count;
  condition change;
  int sleepers;
} beacon;

typedef struct {
  mutex lock;
  uint64_t serial;                 // Of the newest task.
  ring pending;                    // Every task that has not ended, oldest first.
  ring submitted;                  // Those that only their device has yet to finish.
  bool is_polling;                 // Only the thread that has set this takes tasks out of `submitted`.
  size_t blocked;                  // Tasks that a worker must start, once what they wait for has ended.
  atomic_int submitters;           // Workers that are handing any task to any device. Read without the lock.
  size_t unawaited_runs;           // Of programs, since the user last waited for anything.
  beacon progress;                 // A task has ended, or is ready for its caller.
  ring spent_tasks, spent_buffers; // To be freed outside the lock.
  ring spent_imports;              // Likewise, by a thread of the user's as it leaves the scheduler.
  size_t orphan_count, orphan_bytes;
} scheduler_state;

extern scheduler_state scheduler;

enum { TASKS_BETWEEN_POLLS = 64 };

void scheduler_lock(void);
// Also finds a worker for any work that has become ready, and frees what is spent.
void scheduler_unlock(void);

// ---- With the lock held. Those marked "unlocks" let go of it for a while. ----

// Puts a new task after all that it must follow. Changes nothing on failure.
weft_status graph_add(task *it, weft_event *const *after);
// Runs a TASK_READY, or hands it to its device. Unlocks.
void graph_start(task *it);
// Ends the submitted tasks that are done. Unless thorough, stops at the first that is not, or that is one of
// the last TASKS_BETWEEN_POLLS: a driver learns about many old commands for the price of one. Unlocks.
void graph_poll(bool thorough);
// Ends a task, all of whose predecessors have ended.
void graph_end(task *it);
// Fails the marked tasks and whatever holds them up, as far as they can be stopped.
void graph_mark(task *it);
void graph_cancel(failure *why);

// Makes sure that there is a worker.
weft_status workers_prepare(void);
void workers_offer(task *it);
void workers_wake(void);
// For a wait. A worker that waits inside a callback runs a command itself if no other worker can be had.
// Whether it did. Unlocks.
bool workers_lend_hand(void);

void beacon_flash(beacon *it);
// Pauses until the next flash at most, for a thread that began to wait at `since`. With `polls`, it is
// back soon enough to poll devices. Unlocks.
void beacon_pause(beacon *it, double since, bool polls);

// ---- Without the lock ----

// For a compile that its caller has abandoned. A vendor's compiler crashes if the process exits around it, so
// this makes exit wait.
void workers_guard_exit(void);

// Each gives the task's own failure, or NULL. A task that execute_task() leaves with a fence is still
// running.
failure *execute_task(task *it, driver_fence *const *after, size_t after_count);
failure *execute_poll(task *it, bool *done);
// `given` is the failure of what it waited for, or NULL.
failure *execute_callback(task *it, failure *given);

#endif
