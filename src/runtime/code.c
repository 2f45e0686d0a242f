// A kernel's compiled code, kept in memory. The list only grows, so it needs no lock: a launch never waits
// for another thread's compile, and a fork cannot catch it half changed.
#include "front/front.h"
#include "runtime/host.h"
#include "runtime/objects.h"

#include <stdlib.h>
#include <string.h>

static const kernel_code *find(const kernel_code *code, const weft_device *device,
                               const ir_variant *variant) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a variant's padding is zeroed.
  while (code && (code->device != device || memcmp(&code->variant, variant, sizeof *variant) != 0))
    code = code->next;
  return code;
}

static void release(kernel_code *code) {
  if (!code->owner->is_lost) code->owner->driver->release_code(code->owner->state, code->code);
  free(code);
}

static weft_status compile(const weft_kernel *kernel, weft_device *device, kernel_code *code) {
  static atomic_bool has_warned;
  driver_request request = {.module = kernel->ir_module,
                            .kernel = kernel->ir,
                            .variant = code->variant,
                            .find_maths = front_find_maths};
  code->owner = device;
  weft_status status = device->driver->compile(device->state, &request, &code->code);
  const char *fallback = device->driver->fallback;
  if (status != WEFT_ERROR_UNAVAILABLE || !fallback) return status;

  if (!atomic_exchange(&has_warned, true))
    host_warn("%s, so kernels for `%s` run in the `%s` interpreter, which is far slower", weft_last_error(),
              device->name, fallback);
  status = weft_device_open(fallback, &device);
  return status == WEFT_OK ? compile(kernel, device, code) : status;
}

weft_status kernel_find_code(weft_kernel *kernel, weft_device *device, const ir_variant *variant,
                             const kernel_code **out) {
  *out = find(kernel->codes, device, variant);
  if (*out) return WEFT_OK;

  kernel_code *code = calloc(1, sizeof *code);
  if (!code) return fail_out_of_memory();
  code->device = device;
  memcpy(&code->variant, variant, sizeof *variant);
  weft_status status = compile(kernel, device, code);
  if (status != WEFT_OK) {
    free(code);
    return status;
  }

  code->next = kernel->codes;
  while (!(*out = find(code->next, device, variant)) &&
         !atomic_compare_exchange_weak(&kernel->codes, &code->next, code))
    continue;
  if (*out)
    release(code); // Another thread was first.
  else
    *out = code;
  return WEFT_OK;
}

void kernel_release_codes(weft_kernel *kernel) {
  for (kernel_code *code = kernel->codes, *next = NULL; code; code = next) {
    next = code->next;
    release(code);
  }
}
