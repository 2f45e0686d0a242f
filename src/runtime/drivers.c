#include "runtime/drivers.h"

// In the order in which devices are listed.
const driver *const all_drivers[] = {
    &check_driver,
    NULL,
};
