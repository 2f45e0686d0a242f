// Whether two implementations gave the same result.
#ifndef WEFT_BENCH_AGREE_H
#define WEFT_BENCH_AGREE_H

#include "weft.h"

// WEFT_ERROR_FAULT, saying where, if not. Floats agree to rounding, relative to their own size or to that of
// their neighbours, since sums cancel. Integers must be equal, but for a few in a thousand if
// `rounding_decides` them, since those differ between any two compilers.
weft_status results_agree(weft_dtype dtype, const void *found, const void *expected, size_t count,
                          bool rounding_decides);

#endif
