// What AVX-512 does better than the generic code.
#define ROUND "vrndscale"

#ifndef v_fma_f32
#define v_fma_f32(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)
#define v_fma_f64(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4)
#endif

#define v_smin_i64(a, b) X86_2(vi64, "vpminsq", a, b)
#define v_smax_i64(a, b) X86_2(vi64, "vpmaxsq", a, b)
#define v_umin_i64(a, b) X86_2(vi64, "vpminuq", a, b)
#define v_umax_i64(a, b) X86_2(vi64, "vpmaxuq", a, b)

#define IS_FULL(m) (__builtin_constant_p(m) && (m) == (__typeof__(m))-1)
#define MASKED(I, SIZE, suffix)                                                                              \
  INLINE v##I load_##I(const char *from, mask##SIZE m) {                                                     \
    return IS_FULL(m) ? *(const cells_##I *)from                                                             \
                      : __builtin_ia32_loaddqu##suffix##512_mask((const I *)from, splat_##I(0), m);          \
  }                                                                                                          \
  INLINE void store_##I(char *to, mask##SIZE m, v##I value) {                                                \
    if (IS_FULL(m))                                                                                          \
      *(cells_##I *)to = value;                                                                              \
    else                                                                                                     \
      __builtin_ia32_storedqu##suffix##512_mask((I *)to, value, m);                                          \
  }
MASKED(i32, 4, si)
MASKED(i64, 8, di)
#define v_load_i32 load_i32
#define v_load_i64 load_i64
#define v_store_i32 store_i32
#define v_store_i64 store_i64

#define LOAD_NARROW(name, T, from, m)                                                                        \
  ({                                                                                                         \
    vi32 out;                                                                                                \
    __asm__(name " %1, %0%{%2%}%{z%}" : "=v"(out) : "m"(*(const cells_##T *)(from)), "Yk"((mask4)(m)));      \
    out;                                                                                                     \
  })
#define STORE_NARROW(name, T, to, m, value)                                                                  \
  __asm__(name " %1, %0%{%2%}" : "+m"(*(cells_##T *)(to)) : "v"(value), "Yk"((mask4)(m)))
#define v_load_i8(from, m) LOAD_NARROW("vpmovsxbd", i8, from, m)
#define v_load_u8(from, m) LOAD_NARROW("vpmovzxbd", u8, from, m)
#define v_load_i16(from, m) LOAD_NARROW("vpmovsxwd", i16, from, m)
#define v_load_u16(from, m) LOAD_NARROW("vpmovzxwd", u16, from, m)
#define v_store_i8(to, m, value) STORE_NARROW("vpmovdb", i8, to, m, value)
#define v_store_i16(to, m, value) STORE_NARROW("vpmovdw", i16, to, m, value)
#define v_store_u8 v_store_i8
#define v_store_u16 v_store_i16

#define v_gather4_by_i32(from, at, scale, m) __builtin_ia32_gathersiv16si(splat_i32(0), from, at, m, scale)
#define v_gather8_by_i32(from, at, scale, m) __builtin_ia32_gathersiv8di(splat_i64(0), from, at, m, scale)
#define v_gather8_by_i64(from, at, scale, m) __builtin_ia32_gatherdiv8di(splat_i64(0), from, at, m, scale)
#define v_scatter4_by_i32(to, at, scale, m, value) __builtin_ia32_scattersiv16si(to, m, at, value, scale)
#define v_scatter8_by_i32(to, at, scale, m, value) __builtin_ia32_scattersiv8di(to, m, at, value, scale)
#define v_scatter8_by_i64(to, at, scale, m, value) __builtin_ia32_scatterdiv8di(to, m, at, value, scale)

// A table that fits two registers is permuted, not gathered.
#ifdef __clang__
#define LOOKUP(T, suffix, table, at)                                                                         \
  __builtin_ia32_vpermi2var##suffix##512(((const T *)table)[0], at, ((const T *)table)[1])
#else
#define LOOKUP(T, suffix, table, at) __builtin_shuffle(((const T *)table)[0], ((const T *)table)[1], at)
#endif
#define v_lookup4_by_i32(table, at, scale, m) LOOKUP(vi32, d, table, at)
#define v_lookup8_by_i64(table, at, scale, m) LOOKUP(vi64, q, table, at)
#define v_lookup8_by_i32(table, at, scale, m) LOOKUP(vi64, q, table, X86_1(vi64, "vpmovzxdq", at))
