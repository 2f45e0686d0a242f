// The threads that share a launch.
#ifndef WEFT_DRIVERS_CPU_POOL_H
#define WEFT_DRIVERS_CPU_POOL_H

// Calls work(context) on this thread, and on as many as `helpers` others if they wake before that call has
// returned. A call returns when there is nothing left to begin, and this when all the calls have. One thread
// uses the pool at a time.
void cpu_pool_run(void (*work)(void *context), void *context, int helpers);

// Ends the threads. The pool is not in use.
void cpu_pool_stop(void);

#endif
