// Masks as registers whose lanes are 0 or -1.
typedef vi32 mask4;
typedef vi64 mask8;

#define mask4_splat(on) splat_i32(-(i32)(on))
#define mask8_splat(on) splat_i64(-(i64)(on))
#define mask4_first(count) (ramp_i32(0, 1, 0) < (i32)(count))
#define mask8_first(count) ((mask8)((vi32){EACH4(HALVED, )} < (i32)(count)))
#define HALVED(x, lane) lane / 2
#define mask_half(m, h) __builtin_convertvector(v_half(m, h), vi64)
#define mask_join(low, high) low_words(low, high)

#if defined(__SSE2__) && REGISTER_BYTES == 32
#define mask4_bits(m) __builtin_ia32_movmskps256((vf32)(m))
#define mask8_bits(m) __builtin_ia32_movmskpd256((vf64)(m))
#elif defined(__SSE2__)
#define mask4_bits(m) __builtin_ia32_movmskps((vf32)(m))
#define mask8_bits(m) __builtin_ia32_movmskpd((vf64)(m))
#else
INLINE u32 mask4_bits(mask4 m) {
  const vu64 pairs = (vu64)(m & (mask4){1, 2, 4, 8});
  const u64 pair = pairs[0] | pairs[1];
  return pair | pair >> 32;
}
INLINE u32 mask8_bits(mask8 m) { return (m[0] & 1) | (m[1] & 2); }
#endif

#define COMPARISON(name, T, AS, M, test, predicate)                                                          \
  INLINE M v_##name##_##T(v##T a, v##T b) { return (M)((v##AS)a test(v##AS) b); }
#define SELECT(T, M, BITS, suffix)                                                                           \
  INLINE v##T v_select_##T(M m, v##T a, v##T b) { return (v##T)(((M)a & m) | ((M)b & ~m)); }
