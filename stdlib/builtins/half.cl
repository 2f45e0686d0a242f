// IEEE 754's 16-bit format, for vload_half and vstore_half.
#include "floats.h"
#include "rounding.h"

enum { SIGN = 0x8000, INFINITE = 0x7c00, QUIET_NAN = 0x7e00 };

float from_half(uint bits) {
  uint size = bits & ~SIGN;
  uint normal = size >= INFINITE ? size << 13 | 0x7f800000 : (size << 13) + ((127 - 15) << 23);
  return as_float((size < 0x400 ? as_uint(size * 0x1p-24f) : normal) | (bits & SIGN) << 16);
}

uint to_half(T x, int mode) {
  uint sign = BITS_OF(x) < 0 ? SIGN : 0;
  T size = fabs(x);
  if (!(size < INFINITY)) return sign | (x == x ? INFINITE : QUIET_NAN);

  // In units of the last place. A carry out of the fraction raises the exponent, as it should.
  int exponent = clamp((int)(BITS_OF(size) >> FRACTION_BITS) - BIAS, -14, 16);
  T units = fmin(size * POWER_OF_TWO(10 - exponent), (T)2048);
  bool is_nearest = mode <= TO_EVEN, goes_up = rounds_outward(mode, sign);
  uint bits = ((exponent + 14) << 10) + (uint)(is_nearest ? rint(units) : goes_up ? ceil(units) : units);
  return sign | min(bits, is_nearest || goes_up ? (uint)INFINITE : INFINITE - 1U);
}
