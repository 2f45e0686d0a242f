#include "runtime/mock_driver.h"

#include "base/thread.h"
#include "drivers/check/check.h"

#include <stdlib.h>
#include <string.h>

mock_controls mock;

typedef struct fence {
  int references;
  const driver_command *command; // NULL once it has run.
  size_t after_count;
  struct fence *after[];
} fence;

typedef struct {
  bool in_order;
  fence *last;
} stream;

static mutex lock = MUTEX_INITIALIZER;

static weft_status mock_count(size_t *out) {
  *out = 4;
  return WEFT_OK;
}

static weft_status mock_describe(size_t index, weft_device_info *out) {
  static const char *const models[] = {"integrated", "slow", "fast", "single"};
  static const uint32_t units[] = {100, 10, 20, 200};
  *out = (weft_device_info){.model = models[index],
                            .detail = "",
                            .kind = index ? WEFT_DEVICE_DISCRETE_GPU : WEFT_DEVICE_INTEGRATED_GPU,
                            .units = units[index],
                            .megahertz = 1000,
                            .max_buffer_bytes = MOCK_MEMORY_BYTES,
                            .local_bytes = 1024,
                            .max_group_items = 64,
                            .max_group = {64, 64, 64},
                            .has_doubles = index != 3};
  return WEFT_OK;
}

static weft_status mock_open(size_t index, driver_device **out) {
  (void)index;
  *out = NULL;
  return WEFT_OK;
}

static char *address_of(const driver_memory *memory) {
  char *address = memory->host;
  if (!address) memcpy(&address, &memory->handle, sizeof address);
  return address;
}

static weft_status mock_allocate(driver_device *device, size_t size, bool unified, driver_memory *out) {
  (void)device, (void)unified;
  if (mock.bytes + size > MOCK_MEMORY_BYTES) return fail(WEFT_ERROR_MEMORY, "the mock is full");
  mock.bytes += size;
  out->handle = (uintptr_t)memset(malloc(size), 0xaa, size);
  return WEFT_OK;
}

static void mock_free(driver_device *device, const driver_memory *memory) {
  (void)device;
  mock.bytes -= memory->size;
  free(address_of(memory));
}

static weft_status mock_pin(driver_device *device, void *host, size_t size) {
  (void)device, (void)host, (void)size;
  mock.pins++;
  return WEFT_OK;
}

static void mock_unpin(driver_device *device, void *host) {
  (void)device, (void)host;
  mock.pins--;
}

static void drop(fence *it) {
  if (it && --it->references == 0) free(it);
}

static weft_status mock_create_stream(driver_device *device, driver_stream_options options,
                                      driver_stream **out) {
  (void)device;
  stream *it = calloc(1, sizeof *it);
  it->in_order = options.in_order;
  mock.streams++;
  *out = (driver_stream *)it;
  return WEFT_OK;
}

static void mock_release_stream(driver_stream *handle) {
  mutex_lock(&lock);
  drop(((stream *)handle)->last);
  mutex_unlock(&lock);
  mock.streams--;
  free(handle);
}

static bool is_due(atomic_int *countdown) { return *countdown > 0 && --*countdown == 0; }

static weft_status mock_submit(driver_stream *handle, const driver_command *command,
                               driver_fence *const *after, size_t after_count, driver_fence **out) {
  if (is_due(&mock.failing_submit)) return fail(WEFT_ERROR_SYSTEM, "the mock refused");
  stream *on = (stream *)handle;
  fence *it = malloc(sizeof *it + (after_count + 1) * sizeof(fence *));
  *it = (fence){.references = 1 + on->in_order, .command = command, .after_count = after_count};
  mutex_lock(&lock);
  for (size_t i = 0; i < after_count; i++) (it->after[i] = (fence *)after[i])->references++;
  if (on->last) it->after[it->after_count++] = on->last;
  if (on->in_order) on->last = it;
  if (++mock.pending > mock.most_pending) mock.most_pending = mock.pending;
  mutex_unlock(&lock);
  mock.submitted++;
  mock.fences++;
  *out = (driver_fence *)it;
  return WEFT_OK;
}

static void interpret(const driver_command *command) {
  driver_launch launch = command->launch;
  size_t count = launch.kernel->parameters.count;
  driver_argument *arguments =
      memcpy(calloc(count + 1, sizeof *arguments), launch.arguments, count * sizeof *arguments);
  for (size_t i = 0; i < count; i++) arguments[i].memory.host = address_of(&arguments[i].memory);
  launch.arguments = arguments;
  launch.cancel = &(int){0};
  if (check_driver.run(NULL, &launch, command->report) != WEFT_OK) abort();
  free(arguments);
}

static void run(fence *it) {
  const driver_command *command = it->command;
  if (!command) return;
  for (size_t i = 0; i < it->after_count; i++) {
    run(it->after[i]);
    drop(it->after[i]);
  }
  if (command->operation == DRIVER_LAUNCH)
    interpret(command);
  else if (command->operation != DRIVER_FILL)
    memcpy(address_of(&command->to) + command->to_offset, address_of(&command->from) + command->from_offset,
           command->size);
  for (size_t at = 0; command->operation == DRIVER_FILL && at < command->size; at += command->pattern_size)
    memcpy(address_of(&command->to) + command->to_offset + at, &command->pattern, command->pattern_size);
  command->report->seconds = 1;
  it->command = NULL;
  mock.pending--;
}

static weft_status mock_poll(driver_fence *handle, bool *done) {
  *done = !mock.is_paused;
  if (!*done) return WEFT_OK;
  mutex_lock(&lock);
  run((fence *)handle);
  mutex_unlock(&lock);
  return is_due(&mock.failing_poll) ? fail(WEFT_ERROR_SYSTEM, "the mock broke") : WEFT_OK;
}

static void mock_release_fence(driver_fence *handle) {
  mutex_lock(&lock);
  drop((fence *)handle);
  mutex_unlock(&lock);
  mock.fences--;
}

static weft_status mock_compile(driver_device *device, const driver_request *request, driver_code **out) {
  return check_driver.compile(device, request, out);
}

static void mock_release_code(driver_device *device, driver_code *code) {
  check_driver.release_code(device, code);
}

const driver mock_driver = {
    .name = "mock",
    .count = mock_count,
    .describe = mock_describe,
    .open = mock_open,
    .compile = mock_compile,
    .release_code = mock_release_code,
    .allocate = mock_allocate,
    .free = mock_free,
    .pin = mock_pin,
    .unpin = mock_unpin,
    .create_stream = mock_create_stream,
    .release_stream = mock_release_stream,
    .submit = mock_submit,
    .poll = mock_poll,
    .release_fence = mock_release_fence,
};
