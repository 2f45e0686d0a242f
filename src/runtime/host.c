#include "runtime/host.h"

#include "base/ring.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  ring link;
  weft_output kind;
  size_t length;
  char text[];
} message;

static mutex lock = MUTEX_INITIALIZER;
static weft_output_handler *output_handler;
static weft_interrupt_handler *interrupt_handler;
static weft_progress_handler *progress_handler;
static void *output_context, *interrupt_context, *progress_context;
static ring messages;
static atomic_bool has_messages;
static _Thread_local bool is_wefts_thread;

static void hold_lock(void) { mutex_lock(&lock); }
static void drop_lock(void) { mutex_unlock(&lock); }

// The parent will deliver them.
static void forget_messages(void) {
  for (message *next; (next = ring_take(&messages));) free(next);
  drop_lock();
}

// Registered first, so that a fork takes this lock last: running work may need it in order to finish.
__attribute__((constructor(101))) static void watch_forks(void) {
  on_fork(hold_lock, drop_lock, forget_messages);
}

void weft_set_output_handler(weft_output_handler *handler, void *context) {
  mutex_lock(&lock);
  output_handler = handler;
  output_context = context;
  mutex_unlock(&lock);
}

void weft_set_interrupt_handler(weft_interrupt_handler *handler, void *context) {
  mutex_lock(&lock);
  interrupt_handler = handler;
  interrupt_context = context;
  mutex_unlock(&lock);
}

void weft_set_progress_handler(weft_progress_handler *handler, void *context) {
  mutex_lock(&lock);
  progress_handler = handler;
  progress_context = context;
  mutex_unlock(&lock);
}

void host_disown_thread(void) { is_wefts_thread = true; }
void host_reown_thread(void) { is_wefts_thread = false; }
bool host_owns_thread(void) { return !is_wefts_thread; }

static bool keep(weft_output kind, const char *text, size_t length) {
  message *kept = malloc(sizeof *kept + length + 1);
  if (!kept) return false;
  kept->kind = kind;
  kept->length = length;
  memcpy(kept->text, text, length);
  kept->text[length] = '\0';
  mutex_lock(&lock);
  ring_append(&messages, &kept->link, kept);
  has_messages = true;
  mutex_unlock(&lock);
  return true;
}

weft_status host_print(const char *text, size_t length) {
  return !length || keep(WEFT_OUTPUT_PRINT, text, length) ? WEFT_OK : fail_out_of_memory();
}

void host_warn(const char *format, ...) {
  char sentence[ERROR_CAPACITY];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(sentence, sizeof sentence, format, arguments);
  va_end(arguments);
  if (length > 0) keep(WEFT_OUTPUT_WARNING, sentence, strlen(sentence));
}

void host_deliver(void) {
  while (has_messages && !is_wefts_thread) {
    mutex_lock(&lock);
    message *next = ring_take(&messages);
    has_messages = ring_next(&messages) != NULL;
    weft_output_handler *handler = output_handler;
    void *context = output_context;
    mutex_unlock(&lock);
    if (next && handler) handler(next->kind, next->text, next->length, context);
    free(next);
  }
}

bool host_watches_waits(void) {
  if (is_wefts_thread) return false;
  mutex_lock(&lock);
  bool watches = interrupt_handler || progress_handler;
  mutex_unlock(&lock);
  return watches;
}

void host_show(const weft_progress *progress) {
  if (is_wefts_thread) return;
  mutex_lock(&lock);
  weft_progress_handler *handler = progress_handler;
  void *context = progress_context;
  mutex_unlock(&lock);
  if (handler) handler(progress, context);
}

bool host_interrupts(void) {
  if (is_wefts_thread) return false;
  mutex_lock(&lock);
  weft_interrupt_handler *handler = interrupt_handler;
  void *context = interrupt_context;
  mutex_unlock(&lock);
  return handler && handler(context);
}
