#include "runtime/drivers.h"

// In the order in which devices are listed.
const driver *const all_drivers[] = {
    &cpu_driver, &check_driver, &cuda_driver, &opencl_driver, NULL,
};
