// Queued work: how the rest of the runtime describes it, hands it over and waits for it.
#ifndef WEFT_RUNTIME_TASK_H
#define WEFT_RUNTIME_TASK_H

#include "runtime/objects.h"

typedef struct {
  weft_buffer *buffer;
  bool writes;
  bool replaces; // It writes every element, and reads none.
  bool consumes; // It is ordered as a write, after which the buffer cannot be used.
  bool is_repeated;
  task *user;
  ring link;
} buffer_use;

// `after` may not end before `before` has.
typedef struct {
  task *before, *after;
  bool blocks;          // Nor may it start yet.
  bool carries_failure; // The user asked for this order.
  ring link;
} task_edge;

typedef enum {
  TASK_COMMAND,
  TASK_RUN, // Of a program.
  TASK_CALLBACK,
  TASK_MARKER // Nothing to do but take its place in the order.
} task_kind;

// Who starts a task, and when.
typedef enum {
  TASK_BY_WORKER, // A worker, once all that it follows has ended.
  TASK_QUICK,     // Likewise; but the thread that queues it, if that is at once.
  TASK_STREAMED,  // As TASK_QUICK, but it need not wait for what its own device has been handed.
  TASK_BY_CALLER  // The thread that queues it, which waits until it has ended.
} task_manner;

typedef enum { TASK_WAITING, TASK_READY, TASK_RUNNING, TASK_SUBMITTED, TASK_ENDED } task_state;

struct weft_event {
  atomic_int references;
  task_kind kind;
  task_manner manner;
  weft_queue *queue;  // Orders it.
  weft_queue *runner; // Carries it out: `queue`, or one that a device owns.
  driver_command command;
  weft_kernel *kernel;   // A launch's, retained until it ends.
  weft_program *program; // A run's, likewise.
  weft_callback *callback;
  const char *compiles; // The name of a kernel, if that is what the callback does.
  void *callback_context;
  bool continues; // To the user it is one with the event that it follows, whose time and failure it shares.
  // A TASK_BY_CALLER that starts when a TASK_STREAMED would, and whose caller waits only until it has
  // started.
  bool is_handed_over;
  bool is_staged; // A copy that tries staging_copy() first.
  buffer_use *uses;
  size_t use_count;

  // Of whoever runs or polls it.
  driver_report report;
  driver_fence *fence;
  double started_at;

  // Scheduler
  task_state state;
  uint64_t serial;
  int cancel;
  bool is_awaited; // Only while a wait's progress is being described.
  failure *failure;
  double seconds;
  task_edge *edges; // To the tasks that it follows, each retained.
  size_t edge_count;
  size_t blockers, unended; // Counts of those edges.
  ring dependents;          // The edges from it.
  ring pending_link, link;

  _Alignas(16) unsigned char extra[];
};

// That of weft_call_native(). Like a callback it may block for any time, so neither an interrupt nor a fork
// waits for it.
static inline bool task_calls_users_function(const task *it) {
  return it->manner == TASK_BY_CALLER && it->command.operation == DRIVER_CALL;
}

// A marker on the queue, with room for that many uses and with `extra` zeroed bytes.
weft_status task_create(weft_queue *queue, size_t max_uses, size_t extra, task **out);
buffer_use *task_use(task *it, weft_buffer *buffer, bool writes, bool replaces);

// Takes over the task, also on failure. `after` and `done` are as for weft_enqueue(). The outcome of a
// TASK_BY_CALLER is the result.
weft_status task_schedule(task *it, weft_event *const *after, weft_event **done);

// For a call that fails, with this thread's last failure, after it has queued some of its tasks, from `first`
// on. Poisons those of the arguments that the kernel writes, unless they are still as they were.
void tasks_abandon_launch(const task *first, const ir_kernel *kernel, const weft_arg *args,
                          weft_status status);

// Hands a buffer that the user has released to the tasks that still use it, or destroys it.
void tasks_adopt_buffer(weft_buffer *buffer);
// Waits while tasks keep much memory that the user has released; with `entirely`, while they keep any.
weft_status tasks_shed_buffers(bool entirely);

// Gives the host's queued work a few seconds to end. For a fork handler that then takes a lock which work
// needs.
void tasks_settle_for_fork(void);

#endif
