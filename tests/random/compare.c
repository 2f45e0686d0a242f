#define _POSIX_C_SOURCE 200809L
#include "random/compare.h"

#include "peer/peer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t random_bytes(const random_buffer *buffer) { return buffer->count * weft_dtype_size(buffer->dtype); }

// Half of the integers are small, so that comparisons go both ways.
static void fill(const random_buffer *buffer, uint64_t *state, uint8_t *to) {
  size_t size = weft_dtype_size(buffer->dtype);
  for (size_t i = 0; i < buffer->count; i++) {
    uint64_t bits = random_next(state), integer = bits >> 63 ? bits % 19 - 5 : random_next(state);
    double real = (double)(int32_t)bits / (1 << 24);
    float single = (float)real;
    const void *value = buffer->dtype == WEFT_F64   ? (const void *)&real
                        : buffer->dtype == WEFT_F32 ? (const void *)&single
                                                    : (const void *)&integer;
    memcpy(to + i * size, value, size);
  }
}

uint32_t random_knob(const random_case *c) { return (uint32_t)(c->seed * 7 % 23); }

static size_t argument_count(const random_case *c) { return RANDOM_ARGUMENTS - !c->kernel.takes_local; }

static weft_status run_on_peer(const random_case *c, uint8_t *const *contents) {
  uint32_t knob = random_knob(c);
  peer_arg args[RANDOM_ARGUMENTS] = {[RANDOM_BUFFERS] = {PEER_VALUE, &knob, sizeof knob},
                                     {PEER_LOCAL, NULL, RANDOM_LOCAL_BYTES}};
  for (int i = 0; i < RANDOM_BUFFERS; i++)
    args[i] = (peer_arg){PEER_BUFFER, contents[i], random_bytes(&random_buffers[i])};

  static peer_device *device;
  peer_kernel *kernel = NULL;
  weft_status status = device ? WEFT_OK : peer_open(0, &device);
  if (status == WEFT_OK)
    status = peer_compile(device, c->kernel.source, "-w -cl-fp32-correctly-rounded-divide-sqrt",
                          "random_kernel", &kernel);
  if (status == WEFT_OK) status = peer_run(kernel, &c->kernel.range, args, argument_count(c));
  peer_release(kernel);
  return status;
}

void random_options(const random_case *c, const char **out) {
  if (c->extended) *out++ = "--ragged";
  if (!c->kernel.may_fault && c->seed % 7 == 0) *out = "--unchecked";
}

static weft_status compile(const random_case *c, weft_kernel **out) {
  const char *options[RANDOM_MAX_OPTIONS] = {0};
  random_options(c, options);
  weft_module *module = NULL;
  weft_status status = weft_module_compile(c->kernel.source, options, &module);
  if (status == WEFT_OK) status = weft_module_kernel(module, "random_kernel", out);
  weft_module_release(module);
  return status;
}

static weft_status run_on_weft(const random_case *c, random_target target, uint8_t *const *contents) {
  if (target.isa) setenv("WEFT_ISA", target.isa, 1);
  if (target.compiler) setenv("WEFT_CC", target.compiler, 1);
  weft_device *device = NULL;
  weft_kernel *kernel = NULL;
  weft_buffer *buffers[RANDOM_BUFFERS] = {0};
  weft_arg args[RANDOM_ARGUMENTS] = {[RANDOM_BUFFERS] = weft_arg_uint(random_knob(c)),
                                     weft_arg_local(RANDOM_LOCAL_BYTES)};

  weft_status status = weft_device_open(target.device, &device);
  if (status == WEFT_OK) status = compile(c, &kernel);
  for (int i = 0; i < RANDOM_BUFFERS && status == WEFT_OK; i++) {
    int64_t count = (int64_t)random_buffers[i].count;
    status = weft_buffer_create(device, random_buffers[i].dtype, 1, &count, contents[i], &buffers[i]);
    args[i] = weft_arg_buffer(buffers[i]);
  }
  if (status == WEFT_OK) status = weft_launch(kernel, device, &c->kernel.range, args, argument_count(c));
  if (status == WEFT_OK) status = weft_device_sync(device);
  for (int i = 0; i < RANDOM_BUFFERS && status == WEFT_OK; i++)
    status = weft_buffer_read(buffers[i], 0, random_buffers[i].count, contents[i]);

  for (int i = 0; i < RANDOM_BUFFERS; i++) weft_buffer_release(buffers[i]);
  weft_kernel_release(kernel);
  weft_device_release(device);
  return status;
}

random_outcome random_run(arena *pool, const random_case *c, random_target target) {
  random_outcome outcome = {0};
  uint64_t state = ~c->seed;
  for (int i = 0; i < RANDOM_BUFFERS; i++) {
    outcome.contents[i] = arena_alloc(pool, random_bytes(&random_buffers[i]), 1);
    fill(&random_buffers[i], &state, outcome.contents[i]);
  }
  if (strcmp(target.device, "peer") == 0)
    outcome.status = run_on_peer(c, outcome.contents);
  else if (strcmp(target.device, "lowered") == 0)
    outcome.status = random_run_lowered(c, outcome.contents);
  else
    outcome.status = run_on_weft(c, target, outcome.contents);
  outcome.message = arena_format(pool, "%s", outcome.status == WEFT_OK ? "success" : weft_last_error());
  return outcome;
}

random_outcome random_expected(arena *pool, const random_case *c) {
  return random_run(pool, c, (random_target){.device = "check"});
}

bool random_is_defined(const random_case *c, const random_outcome *expected) {
  return expected->status == WEFT_OK || (c->kernel.may_fault && strstr(expected->message, "out-of-bounds"));
}

// Which item faults first is up to the device, and with it the element. The place and the memory are not.
static bool is_same_fault(const char *expected, const char *actual) {
  const char *element = strstr(expected, " at element");
  return element && strncmp(expected, actual, (size_t)(element - expected)) == 0;
}

const char *random_difference(arena *pool, const random_outcome *expected, const random_outcome *actual) {
  if (expected->status != actual->status ||
      (expected->status != WEFT_OK && !is_same_fault(expected->message, actual->message)))
    return arena_format(pool, "%.1500s\nwhere check gives %s", actual->message, expected->message);

  for (int i = 0; i < RANDOM_BUFFERS && expected->status == WEFT_OK; i++) {
    const random_buffer *buffer = &random_buffers[i];
    size_t size = weft_dtype_size(buffer->dtype);
    for (size_t k = 0; k < buffer->count; k++) {
      uint64_t wanted = 0, found = 0;
      memcpy(&wanted, expected->contents[i] + k * size, size);
      memcpy(&found, actual->contents[i] + k * size, size);
      bool both_nan =
          buffer->dtype == WEFT_F32 && (wanted & INT32_MAX) > 0x7f800000 && (found & INT32_MAX) > 0x7f800000;
      if (wanted != found && !both_nan)
        return arena_format(pool, "%s[%zu] is 0x%" PRIx64 " where check gives 0x%" PRIx64, buffer->name, k,
                            found, wanted);
    }
  }
  return NULL;
}
