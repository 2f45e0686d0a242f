// Whether an optimisation has a part in a kernel's code.
#ifndef WEFT_TESTS_SPEED_COMPARE_H
#define WEFT_TESTS_SPEED_COMPARE_H

#include "support/support.h"

// Whether the text for the target ("c", "cuda" or "opencl") changes when the named optimisation is switched
// off. `options` are as for module_of().
bool optimisation_fires(const char *name, const char *source, const char *options, const char *target);

#endif
