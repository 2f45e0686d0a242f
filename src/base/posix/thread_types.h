#ifndef WEFT_BASE_POSIX_THREAD_TYPES_H
#define WEFT_BASE_POSIX_THREAD_TYPES_H

#include <pthread.h>

typedef pthread_mutex_t mutex;
#define MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
typedef pthread_cond_t condition;
#define CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER
typedef pthread_t thread;

#endif
