#define _GNU_SOURCE
#include "base/thread.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void mutex_init(mutex *lock) { pthread_mutex_init(lock, NULL); }
void mutex_destroy(mutex *lock) { pthread_mutex_destroy(lock); }
void mutex_lock(mutex *lock) { pthread_mutex_lock(lock); }
bool mutex_try_lock(mutex *lock) { return pthread_mutex_trylock(lock) == 0; }
void mutex_unlock(mutex *lock) { pthread_mutex_unlock(lock); }

void condition_init(condition *change) { pthread_cond_init(change, NULL); }
void condition_wait(condition *change, mutex *lock) { pthread_cond_wait(change, lock); }
void condition_signal(condition *change) { pthread_cond_signal(change); }
void condition_broadcast(condition *change) { pthread_cond_broadcast(change); }

void condition_wait_for(condition *change, mutex *lock, double seconds) {
  const long billion = 1000000000;
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  int64_t nanoseconds = until.tv_nsec + (int64_t)(1e9 * seconds);
  until.tv_sec += (time_t)(nanoseconds / billion);
  until.tv_nsec = (long)(nanoseconds % billion);
  pthread_cond_timedwait(change, lock, &until);
}

// A thread inherits its signal mask and floating-point environment, so the caller takes them on for a moment.
weft_status thread_start(thread *out, void *(*work)(void *context), void *context) {
  static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  sigset_t blocked, callers_signals;
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(synchronous); i++) sigdelset(&blocked, synchronous[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &callers_signals);
  fenv_t callers_environment;
  fegetenv(&callers_environment);
  fesetenv(FE_DFL_ENV);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
  int error = pthread_create(out, &attributes, work, context);
  pthread_attr_destroy(&attributes);

  fesetenv(&callers_environment);
  pthread_sigmask(SIG_SETMASK, &callers_signals, NULL);
  return error ? fail(WEFT_ERROR_SYSTEM, "cannot start a thread: %s", strerror(error)) : WEFT_OK;
}

void thread_join(thread other) { pthread_join(other, NULL); }
void thread_yield(void) { sched_yield(); }
bool thread_is_sole_survivor(void) { return false; }

int processor_count(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online < 1 ? 1 : (int)online;
}

void on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}
