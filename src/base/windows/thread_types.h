// Each is one pointer, as in windows.h, whose macros are kept from the rest of the core.
#ifndef WEFT_BASE_WINDOWS_THREAD_TYPES_H
#define WEFT_BASE_WINDOWS_THREAD_TYPES_H

typedef struct {
  void *state;
} mutex;
#define MUTEX_INITIALIZER                                                                                    \
  { 0 }
typedef struct {
  void *state;
} condition;
#define CONDITION_INITIALIZER                                                                                \
  { 0 }
typedef struct running_thread *thread;

#endif
