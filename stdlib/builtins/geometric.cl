// OpenCL 1.2, 6.12.5. Here T is the whole vector.
#include "floats.h"

// Whether a sum of squares has neither overflowed nor lost digits to underflow.
static bool is_sound(E squares) { return squares >= SMALLEST_NORMAL / EPSILON && squares < INFINITY; }
// A factor that makes it so.
static E rescaling(E squares) { return POWER_OF_TWO(squares < 1 ? BIAS * 25 / 32 : -BIAS * 25 / 32); }

E length(T v) {
  E squares = dot(v, v);
  if (is_sound(squares)) return sqrt(squares);
  E scale = rescaling(squares);
  return sqrt(dot(v * scale, v * scale)) / scale;
}

T normalize(T v) {
  E squares = dot(v, v);
  if (!is_sound(squares)) {
    v *= rescaling(squares);
    if (dot(v, v) == INFINITY) v = copysign(fabs(v) == (E)INFINITY ? (T)1 : (T)0, v);
    squares = dot(v, v);
    if (squares == 0) return v;
  }
  return v / sqrt(squares);
}

E distance(T a, T b) { return length(a - b); }
E fast_length(T v) { return sqrt(dot(v, v)); }
E fast_distance(T a, T b) { return fast_length(a - b); }

T fast_normalize(T v) {
  E squares = dot(v, v);
  return squares == 0 ? v : v * rsqrt(squares);
}

#if LANES == 3
T cross(T a, T b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
#elif LANES == 4
T cross(T a, T b) { return (T)(a.yzx * b.zxy - a.zxy * b.yzx, 0); }
#endif
