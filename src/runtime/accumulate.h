// Launching a kernel that uses accumulate(), as its chunked twin and a fold for each target. See ir/chunks.h.
#ifndef WEFT_RUNTIME_ACCUMULATE_H
#define WEFT_RUNTIME_ACCUMULATE_H

#include "runtime/launch.h"

// Whether this launch, whose arguments have been checked, goes that way.
bool accumulate_applies(const launch_call *call);
// `planned` and `variant` are those that the kernel itself would have had.
weft_status accumulate_launch(const launch_call *call, const driver_range *planned,
                              const ir_variant *variant);

// Turns the item in a twin's fault record into the user's.
void accumulate_locate(const weft_kernel *twin, const driver_launch *launch, ir_fault_record *fault);
void accumulate_release_twins(weft_kernel *kernel);

#endif
