// What a TASK_RUN holds. run.c fills it in, and run_execute.c carries it out.
#ifndef WEFT_RUNTIME_RUN_H
#define WEFT_RUNTIME_RUN_H

#include "runtime/program.h"

typedef struct {
  buffer_use *use; // Of the caller's buffer, or of a rearranged copy.
  bool is_copy;
} run_input;

// A task's `extra`. The uses of its outputs are the task's last.
typedef struct {
  int launch_id;
  bool lacks_memory; // It failed for that reason on the thread that queued it.
  xla_event *event;
  xla_buffer **handles; // Of the inputs, then of the outputs.
  int64_t *kept;
  run_input inputs[];
} program_run;

static inline program_run *run_of(task *it) { return (program_run *)it->extra; }
static inline buffer_use *output_uses(const task *it, const xla_code *code) {
  return it->uses + it->use_count - code->output_count;
}

#endif
