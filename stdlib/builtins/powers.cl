// Maths that is a short step from the IR's own functions.

// A float cannot hold every int, but it holds both of these parts.
T pown(T x, int n) {
  if (BITS == 64 || abs(n) <= 1 << 24) return pow(x, (T)n);
  return pow(x, (T)(n - n % 256)) * pow(x, (T)(n % 256));
}

// The rounding of 1 / n would cost up to log(x) units in the last place, so it is put right to first order.
T rootn(T x, int n) {
  bool is_odd = n & 1;
  if (n == 0 || (x < 0 && !is_odd)) return NAN;
  T size = fabs(x), power = 1 / (T)n, root = pow(size, power);
  if (size > 0 && size < INFINITY) root *= 1 + fma(-power, (T)n, (T)1) * power * log(size);
  return is_odd ? copysign(root, x) : root;
}

T powr(T x, T y) {
  bool is_indeterminate = y == 0 ? x == 0 || x == INFINITY : x == 1 && fabs(y) == INFINITY;
  return x >= 0 && y == y && !is_indeterminate ? pow(fabs(x), y) : NAN;
}

T sincos(T x) { return sin(x); }
T sincos_second(T x) { return cos(x); }

T lgamma_r(T x) { return lgamma(x); }
int lgamma_r_second(T x) {
  T whole = floor(x);
  if (!(x <= 0)) return 1;
  return x == whole ? 0 : whole == 2 * floor(whole / 2) ? 1 : -1;
}

T remquo(T x, T y) { return remainder(x, y); }
// The low seven bits of the quotient, with its sign.
int remquo_second(T x, T y) {
  T divisor = fabs(y), rest = fmod(fabs(x), 128 * divisor);
  int bits = (int)rint(rest / divisor - remainder(rest, divisor) / divisor) & 127;
  return (x < 0) == (y < 0) ? bits : -bits;
}
