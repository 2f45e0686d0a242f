// Threads, and what they wait on.
#ifndef WEFT_BASE_THREAD_H
#define WEFT_BASE_THREAD_H

#include "base/error.h"

#include <stdbool.h>

#ifdef _WIN32
#include "base/windows/thread_types.h"
#else
#include "base/posix/thread_types.h"
#endif

void mutex_init(mutex *lock);
void mutex_destroy(mutex *lock);
void mutex_lock(mutex *lock);
bool mutex_try_lock(mutex *lock);
void mutex_unlock(mutex *lock);

void condition_init(condition *change);
// Both may return early.
void condition_wait(condition *change, mutex *lock);
void condition_wait_for(condition *change, mutex *lock, double seconds);
void condition_signal(condition *change);
void condition_broadcast(condition *change);

// A thread of weft's has a stack of this size, takes no asynchronous signals, and starts in the default
// floating-point environment.
enum { THREAD_STACK_BYTES = 64 << 20 };
weft_status thread_start(thread *out, void *(*work)(void *context), void *context);
void thread_join(thread other);
void thread_yield(void);
// Whether the process is ending, and has killed every other thread wherever it stood. Windows does so before
// it runs a DLL's destructors and exit handlers, which must then take no lock.
bool thread_is_sole_survivor(void);

// The processors that this process may run on.
int processor_count(void);

// Has the three called around each later fork(). Any may be NULL.
void on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
