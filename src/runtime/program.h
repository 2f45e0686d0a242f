// Compiled programs (program.c), and the tasks that run them (run.h).
#ifndef WEFT_RUNTIME_PROGRAM_H
#define WEFT_RUNTIME_PROGRAM_H

#include "runtime/task.h"

struct weft_program {
  atomic_int references;
  arena pool;
  weft_program_info info;
  weft_device *runner; // One of XLA's.
  xla_code code;
  bool is_light; // Its runs are worth handing to a worker when they come in a burst.
};

// As execute_task() and execute_poll(), for a TASK_RUN. With `has_fences`, XLA has yet to finish runs that it
// follows.
failure *run_execute(task *it, bool has_fences);
failure *run_poll(task *it, bool *done);

#endif
