// OpenCL 1.2, 6.12.4, and the maths functions that only choose.

T degrees(T x) { return (T)(180 / M_PI) * x; }
T radians(T x) { return (T)(M_PI / 180) * x; }
T mix(T x, T y, T share) { return x + (y - x) * share; }
T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }

T smoothstep(T low, T high, T x) {
  T t = clamp((x - low) / (high - low), (T)0, (T)1);
  return t * t * (3 - 2 * t);
}

T sign(T x) { return x != x ? 0 : x == 0 ? x : copysign((T)1, x); }
T fdim(T x, T y) { return x <= y ? 0 : x - y; }
T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
