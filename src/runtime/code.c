// A kernel's compiled code, kept in memory. The list only grows, so it needs no lock: a launch never waits
// for another thread's compile, and a fork cannot catch it half changed.
#include "front/front.h"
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
  if (!code->device->is_lost) code->device->driver->release_code(code->device->state, code->code);
  free(code);
}

// Gives the code that the list then has: another thread's, if that was first.
static const kernel_code *publish(weft_kernel *kernel, kernel_code *code) {
  code->next = kernel->codes;
  do {
    const kernel_code *earlier = find(code->next, code->device, &code->variant);
    if (earlier) {
      release(code);
      return earlier;
    }
  } while (!atomic_compare_exchange_weak(&kernel->codes, &code->next, code));
  return code;
}

weft_status kernel_find_code(weft_kernel *kernel, weft_device *device, const ir_variant *variant,
                             driver_code **out) {
  const kernel_code *known = find(kernel->codes, device, variant);
  if (known) {
    *out = known->code;
    return WEFT_OK;
  }
  kernel_code *code = calloc(1, sizeof *code);
  if (!code) return fail_out_of_memory();
  code->device = device;
  memcpy(&code->variant, variant, sizeof *variant);
  driver_request request = {kernel->ir_module, kernel->ir, *variant, front_find_maths};
  weft_status status = device->driver->compile(device->state, &request, &code->code);
  if (status == WEFT_OK)
    *out = publish(kernel, code)->code;
  else
    free(code);
  return status;
}

void kernel_release_codes(weft_kernel *kernel) {
  for (kernel_code *code = kernel->codes, *next = NULL; code; code = next) {
    next = code->next;
    release(code);
  }
}
