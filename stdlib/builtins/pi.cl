// Trigonometry in half turns. The argument is reduced exactly, before it meets a rounded pi.
#if BITS == 32
#define PI M_PI_F
#else
#define PI M_PI
#endif

// In [-1, 1].
static T within_a_turn(T x) { return x - 2 * rint(x * 0.5f); }

T sinpi(T x) {
  T r = within_a_turn(x), a = fabs(r) > 0.5f ? 1 - fabs(r) : fabs(r);
  T size = a <= 0.25f ? sin(PI * a) : cos(PI * (0.5f - a));
  return copysign(size, a == 0 ? x : r);
}

T cospi(T x) {
  T a = fabs(within_a_turn(x));
  if (a > 0.25f && a < 0.75f) return sin(PI * (0.5f - a));
  return a <= 0.25f ? cos(PI * a) : -cos(PI * (1 - a));
}

T tanpi(T x) {
  T r = x - rint(x), a = fabs(r);
  if (a == 0) return copysign(a, within_a_turn(x) == 0 ? x : -x);
  return copysign(a <= 0.25f ? tan(PI * a) : 1 / tan(PI * (0.5f - a)), r);
}

T asinpi(T x) { return asin(x) / PI; }
T acospi(T x) { return acos(x) / PI; }
T atanpi(T x) { return atan(x) / PI; }
T atan2pi(T y, T x) { return atan2(y, x) / PI; }
