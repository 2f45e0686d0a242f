#include "trig_core.h"

real WEFT(cos)(real x) {
  trig_parts parts = trig_split(x);
  return sine_in_quadrant(parts, parts.quadrant + 1);
}
