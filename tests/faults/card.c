#include "faults/card.h"

#include "base/clock.h"
#include "drivers/check/check.h"
#include "faults/inject.h"
#include "runtime/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

card_controls card;

static _Noreturn void give_up(const char *why) {
  (void)fprintf(stderr, "the fake GPU gives up: %s\n", why);
  abort();
}

static void missing_function(void) { give_up("it lacks a function that was called"); }

library_function *fake_find(const fake_library *library, const char *name) {
  for (const fake_function *each = library->functions; each->name; each++)
    if (strcmp(each->name, name) == 0) return each->function;
  return missing_function;
}

void *card_new(atomic_long *count, size_t size) {
  ++*count;
  return __real_calloc(1, size);
}

void card_delete(atomic_long *count, void *object) {
  --*count;
  __real_free(object);
}

void *card_memory(size_t size) {
  enum { MOST_RUBBISH = 4096 };
  return memset(card_new(&card.objects, size), 0xaa, size < MOST_RUBBISH ? size : MOST_RUBBISH);
}

void card_write_image(void *to) { memset(to, 'w', CARD_IMAGE_BYTES); }

void card_check_image(const void *image) {
  for (size_t i = 0; i < CARD_IMAGE_BYTES; i++)
    if (((const char *)image)[i] != 'w') give_up("it was handed damaged code");
}

// ---- Work ----

typedef struct work {
  struct work *next;
  enum { COPY, FILL, LAUNCH, DELETE } kind;
  void *to;
  const void *from;
  size_t size, pattern_size;
  uint64_t pattern;
} work;

static mutex lock = MUTEX_INITIALIZER;
static work *first, **last = &first;
static uint64_t issued, finished, asked;

static uint64_t add(work wanted) {
  work *it = memcpy(__real_calloc(1, sizeof *it), &wanted, sizeof *it);
  mutex_lock(&lock);
  *last = it;
  last = &it->next;
  uint64_t ticket = ++issued;
  mutex_unlock(&lock);
  return ticket;
}

uint64_t card_copy(void *to, const void *from, size_t size) {
  return add((work){.kind = COPY, .to = to, .from = from, .size = size});
}

uint64_t card_fill(void *to, const void *pattern, size_t pattern_size, size_t size) {
  work it = {.kind = FILL, .to = to, .size = size, .pattern_size = pattern_size};
  memcpy(&it.pattern, pattern, pattern_size);
  return add(it);
}

void card_delete_later(void *object) {
  mutex_lock(&lock);
  bool is_idle = !first;
  mutex_unlock(&lock);
  if (is_idle)
    card_delete(&card.objects, object);
  else
    add((work){.kind = DELETE, .to = object});
}

// The generated code means nothing to the card, so it looks over the driver's shoulder for the kernel.
static _Thread_local const driver_command *submitted;

#define WATCH_SUBMIT(name)                                                                                   \
  weft_status __real_##name(driver_stream *, const driver_command *, driver_fence *const *, size_t,          \
                            driver_fence **);                                                                \
  weft_status __wrap_##name(driver_stream *stream, const driver_command *command,                            \
                            driver_fence *const *after, size_t count, driver_fence **out) {                  \
    submitted = command;                                                                                     \
    weft_status status = __real_##name(stream, command, after, count, out);                                  \
    card.failed_submits += status != WEFT_OK;                                                                \
    return status;                                                                                           \
  }
WATCH_SUBMIT(cuda_submit)
WATCH_SUBMIT(opencl_submit)

const driver_launch *card_submitted_launch(void) { return &submitted->launch; }

uint64_t card_launch(uint64_t *log) {
  return add((work){.kind = LAUNCH, .to = log, .from = (const char *)submitted - offsetof(task, command)});
}

static void interpret(const task *it, uint64_t *log) {
  driver_launch launch = it->command.launch;
  size_t count = launch.kernel->parameters.count;
  driver_argument arguments[count];
  for (size_t i = 0; i < count; i++) {
    arguments[i] = launch.arguments[i];
    if (arguments[i].memory.handle) arguments[i].memory.host = (void *)(uintptr_t)arguments[i].memory.handle;
  }
  launch.arguments = arguments;
  driver_report report = {.log = log};
  is_spared = true;
  weft_status status = check_interpret(
      &(check_subject){.module = it->kernel->ir_module, .kernel = launch.kernel}, &launch, &report);
  is_spared = false;
  if (status != WEFT_OK || report.fault.site) give_up("a kernel failed");
}

static void carry_out(const work *it) {
  if (it->kind == DELETE) card_delete(&card.objects, it->to);
  if (card.has_crashed) return;
  card.launches += it->kind == LAUNCH;
  if (it->kind == LAUNCH && !card.skips_kernels) interpret(it->from, it->to);
  if (it->kind == COPY) memcpy(it->to, it->from, it->size);
  if (it->kind == FILL && !it->pattern) memset(it->to, 0, it->size);
  for (size_t at = 0; it->kind == FILL && it->pattern && at < it->size; at += it->pattern_size)
    memcpy((char *)it->to + at, &it->pattern, it->pattern_size);
}

bool card_has_done(uint64_t ticket) {
  mutex_lock(&lock);
  bool works = card.has_crashed || (!card.is_paused && ticket <= asked);
  if (ticket > asked) asked = issued;
  for (; works && first && (finished < ticket || first->kind == DELETE); finished++) {
    work *it = first;
    carry_out(it);
    first = it->next;
    if (!first) last = &first;
    __real_free(it);
  }
  bool is_done = finished >= ticket;
  mutex_unlock(&lock);
  return is_done;
}

void card_await(uint64_t ticket) {
  while (!card_has_done(ticket))
    if (card.is_paused) clock_sleep(1e-4);
}
