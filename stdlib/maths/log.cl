#include "log_core.h"

real WEFT(log)(real x) {
  log_parts parts = log_split_any(x);
  return parts.lead + (parts.r + (parts.r * parts.r * log_series(parts.r) + parts.rest));
}
