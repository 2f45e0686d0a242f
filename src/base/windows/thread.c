#include "base/thread.h"

#include "base/clock.h"
#include "base/windows/win32.h"

#include <errno.h>
#include <math.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(mutex) == sizeof(SRWLOCK) && sizeof(condition) == sizeof(CONDITION_VARIABLE),
               "thread_types.h follows windows.h");

void mutex_init(mutex *lock) { InitializeSRWLock((SRWLOCK *)lock); }
void mutex_destroy(mutex *lock) { (void)lock; }
void mutex_lock(mutex *lock) { AcquireSRWLockExclusive((SRWLOCK *)lock); }
bool mutex_try_lock(mutex *lock) { return TryAcquireSRWLockExclusive((SRWLOCK *)lock); }
void mutex_unlock(mutex *lock) { ReleaseSRWLockExclusive((SRWLOCK *)lock); }

void condition_init(condition *change) { InitializeConditionVariable((CONDITION_VARIABLE *)change); }
void condition_signal(condition *change) { WakeConditionVariable((CONDITION_VARIABLE *)change); }
void condition_broadcast(condition *change) { WakeAllConditionVariable((CONDITION_VARIABLE *)change); }

void condition_wait(condition *change, mutex *lock) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)change, (SRWLOCK *)lock, INFINITE, 0);
}

// A timeout is rounded up to the system's tick, of 16 ms. So a short wait, as between polls of a GPU, is a
// sleep.
void condition_wait_for(condition *change, mutex *lock, double seconds) {
  if (seconds > 1e-3) {
    DWORD milliseconds = (DWORD)ceil(1e3 * fmin(seconds, 1e6));
    SleepConditionVariableSRW((CONDITION_VARIABLE *)change, (SRWLOCK *)lock, milliseconds, 0);
    return;
  }
  mutex_unlock(lock);
  clock_sleep(seconds);
  mutex_lock(lock);
}

struct running_thread {
  HANDLE handle;
  void *(*work)(void *context);
  void *context;
};

// A new thread has the default floating-point environment, except that the x87 keeps only 53 bits. MinGW's
// maths and printf need all 64.
static unsigned WINAPI enter(void *context) {
  const struct running_thread *self = context;
#ifdef __x86_64__
  __asm__ volatile("fninit");
#endif
  self->work(self->context);
  return 0;
}

weft_status thread_start(thread *out, void *(*work)(void *context), void *context) {
  thread started = malloc(sizeof *started);
  if (!started) return fail_out_of_memory();
  *started = (struct running_thread){.work = work, .context = context};
  started->handle = (HANDLE)_beginthreadex(NULL, THREAD_STACK_BYTES, enter, started,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (!started->handle) {
    fail(WEFT_ERROR_SYSTEM, "cannot start a thread: %s", strerror(errno));
    free(started);
    return WEFT_ERROR_SYSTEM;
  }
  *out = started;
  return WEFT_OK;
}

void thread_join(thread other) {
  WaitForSingleObject(other->handle, INFINITE);
  CloseHandle(other->handle);
  free(other);
}

void thread_yield(void) { SwitchToThread(); }

bool thread_is_sole_survivor(void) {
  FARPROC is_ending = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
  return is_ending && ((BOOLEAN(WINAPI *)(void))(void (*)(void))is_ending)();
}

// The mask is empty for a process that spans several groups of 64.
int processor_count(void) {
  DWORD_PTR allowed = 0, present = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed)
    return __builtin_popcountll(allowed);
  DWORD active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return active ? (int)active : 1;
}

void on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  (void)before, (void)in_parent, (void)in_child;
}
