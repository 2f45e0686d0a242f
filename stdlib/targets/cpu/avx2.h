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
