#include "log_quotient.h"

real WEFT(log)(real x) {
#if WEFT_HAS_SCALING
  return log_total(log_split(log_factorise(x)));
#else
  log_factors factors = log_factors_from(QUOTIENT_START, x);
  return log_by_quotient(factors.k, factors.z - 1);
#endif
}
