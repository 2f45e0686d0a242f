// Conversions to T with a directed rounding: to nearest first, then one step if that went the wrong way.
#include "floats.h"
#include "rounding.h"

static T adjust(T nearest, bool is_above, bool is_below, int mode) {
  bool is_negative = BITS_OF(nearest) < 0;
  bool went_outward = is_negative ? is_below : is_above, went_inward = is_negative ? is_above : is_below;
  return FROM_BITS(BITS_OF(nearest) + (rounds_outward(mode, is_negative) ? went_inward : -went_outward));
}

T from_long(long x, int mode) {
  T nearest = x;
  return adjust(nearest, nearest >= 0x1p63f || (long)nearest > x, (long)nearest < x, mode);
}

T from_ulong(ulong x, int mode) {
  T nearest = x;
  return adjust(nearest, nearest >= 0x1p64f || (ulong)nearest > x, (ulong)nearest < x, mode);
}

T from_double(double x, int mode) {
  T nearest = x;
  return adjust(nearest, nearest > x, nearest < x, mode);
}
