#include "base/memory.h"
#include "drivers/check/check.h"

#include <stdlib.h>

enum { MAX_GROUP_ITEMS = 4096, LOCAL_BYTES = 1 << 20 };

static weft_status check_count(size_t *out) {
  *out = 1;
  return WEFT_OK;
}

static weft_status check_describe(size_t index, weft_device_info *out) {
  (void)index;
  *out = (weft_device_info){.model = "weft's interpreter",
                            .detail = "slow; finds races and other mistakes",
                            .kind = WEFT_DEVICE_OTHER,
                            .units = 1,
                            .memory_bytes = memory_installed(),
                            .max_buffer_bytes = memory_installed(),
                            .local_bytes = LOCAL_BYTES,
                            .max_group_items = MAX_GROUP_ITEMS,
                            .max_group = {MAX_GROUP_ITEMS, MAX_GROUP_ITEMS, MAX_GROUP_ITEMS},
                            .has_doubles = true,
                            .has_atomics64 = true,
                            .has_unified_memory = true};
  return WEFT_OK;
}

static weft_status check_open(size_t index, driver_device **out) {
  (void)index;
  *out = NULL;
  return WEFT_OK;
}

static weft_status check_compile(driver_device *device, const driver_request *request, driver_code **out) {
  (void)device;
  check_subject *subject = malloc(sizeof *subject);
  if (!subject) return fail_out_of_memory();
  *subject = (check_subject){.module = request->module, .kernel = request->kernel, .diagnoses = true};
  *out = (driver_code *)subject;
  return WEFT_OK;
}

static void check_release_code(driver_device *device, driver_code *code) {
  (void)device;
  free(code);
}

static weft_status check_run(driver_device *device, const driver_launch *launch, driver_report *report) {
  (void)device;
  return check_interpret((const check_subject *)launch->code, launch, report);
}

const driver check_driver = {.name = "check",
                             .count = check_count,
                             .describe = check_describe,
                             .open = check_open,
                             .compile = check_compile,
                             .release_code = check_release_code,
                             .run = check_run};
