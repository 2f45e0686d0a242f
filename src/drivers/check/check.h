// The interpreter behind the `check` device. It checks every access, whatever the module's options say.
#ifndef WEFT_DRIVERS_CHECK_CHECK_H
#define WEFT_DRIVERS_CHECK_CHECK_H

#include "runtime/driver.h"

// The front end's IR, or a lowered program's.
typedef struct {
  const ir_module *module;
  const ir_kernel *kernel;
  const ir_memory *log;    // A lowered program's.
  bool runs_surplus_items; // As the program was lowered.
  bool diagnoses;          // Report races, reads of uninitialised local memory and divergent barriers.
} check_subject;

// The `site` of a fault record, unless one of a lowered program's checks failed.
#define CHECK_OWN_SITE UINT32_MAX

// Runs the launch on the calling thread, as a host driver's `run` does. launch->code is not used.
weft_status check_interpret(const check_subject *subject, const driver_launch *launch, driver_report *report);

#endif
