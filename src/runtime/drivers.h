// The drivers that this build has.
#ifndef WEFT_RUNTIME_DRIVERS_H
#define WEFT_RUNTIME_DRIVERS_H

#include "runtime/driver.h"

// Ends with NULL.
extern const driver *const all_drivers[];

#endif
