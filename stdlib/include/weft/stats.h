// R's distributions and special functions, with the names and arguments of R's C interface. The list, the
// methods and the measured errors are in docs/distributions.md.
//
// A NaN argument gives NaN, and R's NA stays NA. So do parameters out of range give NaN; nothing warns.
// Names that start with weft_ or WEFT_ are internal.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#include <weft/random.h>
#include <weft/stats/beta.h>
#include <weft/stats/closed.h>
#include <weft/stats/densities.h>
#include <weft/stats/draws.h>
#include <weft/stats/draws_discrete.h>
#include <weft/stats/gamma.h>
#include <weft/stats/normal.h>
#include <weft/stats/special.h>
