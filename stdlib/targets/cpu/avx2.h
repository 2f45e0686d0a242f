// What AVX2 does better than the generic code.
#define ROUND "vround"

#ifndef v_fma_f32
#define v_fma_f32(a, b, c) __builtin_ia32_vfmaddps256(a, b, c)
#define v_fma_f64(a, b, c) __builtin_ia32_vfmaddpd256(a, b, c)
#endif

#define v_select_f32(m, a, b) __builtin_ia32_blendvps256(b, a, (vf32)(m))
#define v_select_f64(m, a, b) __builtin_ia32_blendvpd256(b, a, (vf64)(m))
#define v_select_i32(m, a, b) ((vi32)v_select_f32(m, (vf32)(a), (vf32)(b)))
#define v_select_i64(m, a, b) ((vi64)v_select_f64(m, (vf64)(a), (vf64)(b)))

#undef mask_half
#define mask_half(m, h) v_sext_i64_i32(m, h)

// Masked stores are slow on some processors, so a full mask takes the plain way.
#define MASKED(I, SIZE, suffix)                                                                              \
  INLINE v##I load_##I(const char *from, mask##SIZE m) {                                                     \
    if (__builtin_constant_p(mask##SIZE##_bits(~m)) && !mask##SIZE##_bits(~m))                               \
      return *(const cells_##I *)from;                                                                       \
    return __builtin_ia32_maskload##suffix##256((const v##I *)from, m);                                      \
  }                                                                                                          \
  INLINE void store_##I(char *to, mask##SIZE m, v##I value) {                                                \
    if (mask##SIZE##_bits(~m))                                                                               \
      __builtin_ia32_maskstore##suffix##256((v##I *)to, m, value);                                           \
    else                                                                                                     \
      *(cells_##I *)to = value;                                                                              \
  }
MASKED(i32, 4, d)
MASKED(i64, 8, q)
#define v_load_i32 load_i32
#define v_load_i64 load_i64
#define v_store_i32 store_i32
#define v_store_i64 store_i64

#ifdef __clang__
#define GATHER4 __builtin_ia32_gatherd_d256
#define GATHER8 __builtin_ia32_gatherd_q256
#define GATHER8_WIDE __builtin_ia32_gatherq_q256
#else
#define GATHER4 __builtin_ia32_gathersiv8si
#define GATHER8 __builtin_ia32_gathersiv4di
#define GATHER8_WIDE __builtin_ia32_gatherdiv4di
#endif
#define v_gather4_by_i32(from, at, scale, m) GATHER4(splat_i32(0), (const i32 *)from, at, m, scale)
#define v_gather8_by_i32(from, at, scale, m) GATHER8(splat_i64(0), (const i64 *)from, at, m, scale)
#define v_gather8_by_i64(from, at, scale, m) GATHER8_WIDE(splat_i64(0), (const i64 *)from, at, m, scale)

// A table of four registers: permute each, then pick by two more bits of the index, moved into the sign.
#define QUARTER(table, k, words) __builtin_ia32_permvarsi256(((const vi32 *)table)[k], words)
#define LOOKUP(I, table, words, low, high)                                                                   \
  v_select_##I(high, v_select_##I(low, QUARTER(table, 3, words), QUARTER(table, 2, words)),                  \
               v_select_##I(low, QUARTER(table, 1, words), QUARTER(table, 0, words)))
INLINE vi32 lookup4(const char *table, vi32 at) { return LOOKUP(i32, table, at, at << 28, at << 27); }
INLINE vi64 lookup8(const char *table, vi64 at) {
  const vi32 words = (vi32)X86_1(vi32, "vpshufd $0xa0,", at + at) + (vi32){0, 1, 0, 1, 0, 1, 0, 1};
  return LOOKUP(i64, table, words, at << 61, at << 60);
}
#define v_lookup4_by_i32(table, at, scale, m) lookup4(table, at)
#define v_lookup8_by_i64(table, at, scale, m) lookup8(table, at)
#define v_lookup8_by_i32(table, at, scale, m) lookup8(table, X86_1(vi64, "vpmovzxdq", at))
