// What a launch has to tell the user.
#ifndef WEFT_RUNTIME_REPORT_H
#define WEFT_RUNTIME_REPORT_H

#include "runtime/objects.h"

// Leaves the message for the report's fault, and returns WEFT_ERROR_FAULT.
weft_status report_fault(const driver_launch *launch, const driver_report *report);
// Formats printf's log for the host's output handler.
weft_status report_log(const weft_kernel *kernel, const uint64_t *log);

#endif
