#include "trig_core.h"

real WEFT(sin)(real x) {
  trig_parts parts = trig_split(x);
  return flip_sign(sine_in_quadrant(parts, parts.quadrant), as_word(x) >> SIGN_SHIFT);
}
