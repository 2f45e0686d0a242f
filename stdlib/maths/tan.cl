#include "trig_core.h"

real WEFT(tan)(real x) {
  trig_parts parts = trig_split(x);
  bool is_odd = parts.quadrant & 1;
  real ratio = (is_odd ? parts.cosine : parts.sine) / (is_odd ? parts.sine : parts.cosine);
  return flip_sign(ratio, parts.quadrant ^ as_word(x) >> SIGN_SHIFT);
}
