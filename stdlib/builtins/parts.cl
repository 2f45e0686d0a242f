// Taking floating-point numbers apart, and putting them together. All of it is exact.
#include "floats.h"

T round(T x) {
  T whole = trunc(x);
  return fabs(x - whole) >= 0.5f ? whole + copysign((T)1, x) : whole;
}

T fract(T x) {
  if (x == 0 || x != x) return x;
  return fabs(x) == INFINITY ? copysign((T)0, x) : fmin(x - floor(x), 1 - EPSILON / 2);
}
T fract_second(T x) { return floor(x); }

T modf(T x) { return copysign(fabs(x) == INFINITY ? 0 : x - trunc(x), x); }
T modf_second(T x) { return trunc(x); }

#define EXPONENT_FIELD ((I)(2 * BIAS + 1) << FRACTION_BITS)

static bool has_exponent(T x) { return x != 0 && fabs(x) < INFINITY; }
static int lift(T x) { return fabs(x) < SMALLEST_NORMAL ? BITS : 0; }
static I normal_bits(T x) { return BITS_OF(x * POWER_OF_TWO(lift(x))); }
static int exponent(T x) { return (int)((normal_bits(x) & EXPONENT_FIELD) >> FRACTION_BITS) - BIAS - lift(x); }

T frexp(T x) { return has_exponent(x) ? FROM_BITS((normal_bits(x) & ~EXPONENT_FIELD) | BITS_OF((T)0.5f)) : x; }
int frexp_second(T x) { return has_exponent(x) ? exponent(x) + 1 : 0; }

int ilogb(T x) { return has_exponent(x) ? exponent(x) : x == 0 ? FP_ILOGB0 : INT_MAX; }
T logb(T x) { return has_exponent(x) ? exponent(x) : x == 0 ? -INFINITY : fabs(x); }

// The first product is normal, so only the second rounds.
T ldexp(T x, int n) {
  int power = clamp(frexp_second(x) + clamp(n, -4 * BIAS, 4 * BIAS), -BIAS - BITS, BIAS + BITS);
  return frexp(x) * POWER_OF_TWO(power / 2) * POWER_OF_TWO(power - power / 2);
}

T nextafter(T x, T y) {
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(FROM_BITS((I)1), y);
  return FROM_BITS(BITS_OF(x) + ((x < y) == (x > 0) ? 1 : -1));
}
