// What the cpu driver's files share.
#ifndef WEFT_DRIVERS_CPU_CPU_H
#define WEFT_DRIVERS_CPU_CPU_H

#include "base/library.h"
#include "drivers/check/check.h"
#include "emit/c.h"
#include "runtime/driver.h"

enum { CPU_MAX_GROUP_ITEMS = 4096 };

typedef struct {
  arena pool; // Holds the program, whose sites a fault refers to.
  c_code emitted;
  shared_library *library;
  c_entry *entry; // NULL where there is no C compiler: then `interpreted` is set instead.
  check_subject interpreted;
  bool has_free_group; // Nothing depends on the group, so each launch may cut its range as it likes.
  _Atomic double seconds_an_item; // On one thread, in the last launch that was not quick. 0 before that.
} cpu_code;

void cpu_plan(driver_device *device, const ir_kernel *kernel, driver_range *range, ir_variant *variant);
void cpu_build(const c_object *object, const char *path);
bool cpu_is_quick(const driver_launch *launch);
weft_status cpu_run(driver_device *device, const driver_launch *launch, driver_report *report);

#endif
