// OpenCL 1.2, 6.12.3. Signed integers wrap here, as everywhere in weft.
#define HIGHEST ((T)((U)-1 >> IS_SIGNED))
#define LOWEST ((T)~HIGHEST)

U abs_diff(T x, T y) { return max(x, y) - min(x, y); }
T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
T ctz(T x) { return popcount((U)(~x & (x - 1))); }
T rotate(T x, T n) { return (U)x << (n & (BITS - 1)) | (U)x >> (-n & (BITS - 1)); }

T add_sat(T x, T y) {
  T sum = x + y;
  return y < 0 ? (sum > x ? LOWEST : sum) : (sum < x ? HIGHEST : sum);
}

T sub_sat(T x, T y) {
  T difference = x - y;
  return y < 0 ? (difference < x ? HIGHEST : difference) : (difference > x ? LOWEST : difference);
}

#if BITS < 64

#if BITS == 32 && IS_SIGNED
typedef long wide;
#elif BITS == 32
typedef ulong wide;
#elif IS_SIGNED
typedef int wide;
#else
typedef uint wide;
#endif

T mul_hi(T x, T y) { return (wide)x * y >> BITS; }
T mad_sat(T x, T y, T z) { return clamp((wide)x * y + z, (wide)LOWEST, (wide)HIGHEST); }
wide upsample(T high, U low) { return (wide)high << BITS | low; }

#else

T mul_hi(T x, T y) {
  ulong x_low = (uint)x, x_high = (ulong)x >> 32, y_low = (uint)y, y_high = (ulong)y >> 32;
  ulong middle = x_high * y_low + (x_low * y_low >> 32), other = x_low * y_high + (uint)middle;
  ulong high = x_high * y_high + (middle >> 32) + (other >> 32);
  return high - (x < 0 ? y : 0) - (y < 0 ? x : 0);
}

T mad_sat(T x, T y, T z) {
  T low = x * y + z, high = mul_hi(x, y) + ((U)low < (U)z) - (z < 0);
  return high == -(T)(low < 0) ? low : high < 0 ? LOWEST : HIGHEST;
}

#endif

T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }
