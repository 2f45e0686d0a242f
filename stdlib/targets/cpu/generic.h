// The IR's operations on registers, for any processor. An instruction set's own file hides some with macros.
#define LANEWISE(T, lanes, value)                                                                            \
  {                                                                                                          \
    v##T out;                                                                                                \
    for (int k = 0; k < lanes; k++) out[k] = value;                                                          \
    return out;                                                                                              \
  }
#define LANEWISE_1(name, T, SIZE)                                                                            \
  INLINE v##T v_##name##_##T(v##T a) LANEWISE(T, LANES##SIZE, s_##name##_##T(a[k]))

// The predicates are x86's.
#define VECTOR_INTEGER(I, U, SIZE, suffix)                                                                   \
  COMPARISON(eq, I, I, mask##SIZE, ==, 0)                                                                    \
  COMPARISON(ne, I, I, mask##SIZE, !=, 4)                                                                    \
  COMPARISON(slt, I, I, mask##SIZE, <, 1)                                                                    \
  COMPARISON(sle, I, I, mask##SIZE, <=, 2)                                                                   \
  COMPARISON(ult, I, U, mask##SIZE, <, 1)                                                                    \
  COMPARISON(ule, I, U, mask##SIZE, <=, 2)                                                                   \
  SELECT(I, mask##SIZE, 8 * SIZE, suffix)                                                                    \
  INLINE v##I v_shl_##I(v##I a, v##I b) { return (v##I)((v##U)a << (v##U)(b & (8 * SIZE - 1))); }            \
  INLINE v##I v_lshr_##I(v##I a, v##I b) { return (v##I)((v##U)a >> (v##U)(b & (8 * SIZE - 1))); }           \
  INLINE v##I v_ashr_##I(v##I a, v##I b) { return a >> (b & (8 * SIZE - 1)); }                               \
  INLINE v##I v_smin_##I(v##I a, v##I b) { return v_select_##I(v_slt_##I(a, b), a, b); }                     \
  INLINE v##I v_smax_##I(v##I a, v##I b) { return v_select_##I(v_slt_##I(a, b), b, a); }                     \
  INLINE v##I v_umin_##I(v##I a, v##I b) { return v_select_##I(v_ult_##I(a, b), a, b); }                     \
  INLINE v##I v_umax_##I(v##I a, v##I b) { return v_select_##I(v_ult_##I(a, b), b, a); }                     \
  INLINE v##I v_popcount_##I(v##I a) {                                                                       \
    const U ones = -1;                                                                                       \
    v##U n = (v##U)a - ((v##U)a >> 1 & ones / 3);                                                            \
    n = (n & ones / 5) + (n >> 2 & ones / 5);                                                                \
    return (v##I)(((n + (n >> 4)) & ones / 17) * (ones / 255) >> (8 * SIZE - 8));                            \
  }                                                                                                          \
  LANEWISE_1(clz, I, SIZE)
VECTOR_INTEGER(i32, u32, 4, d)
VECTOR_INTEGER(i64, u64, 8, q)

INLINE vi64 v_mul_halves(vi64 a, vi64 b) { return (a & 0xffffffff) * (b & 0xffffffff); }

#define VECTOR_FLOAT(F, I, U, SIZE, suffix)                                                                  \
  COMPARISON(feq, F, F, mask##SIZE, ==, 0)                                                                   \
  COMPARISON(fne, F, F, mask##SIZE, !=, 4)                                                                   \
  COMPARISON(flt, F, F, mask##SIZE, <, 1)                                                                    \
  COMPARISON(fle, F, F, mask##SIZE, <=, 2)                                                                   \
  SELECT(F, mask##SIZE, 8 * SIZE, suffix)                                                                    \
  INLINE F total_##F(v##F a) {                                                                               \
    const h##F pairs = (h##F)v_half(a, 0) + (h##F)v_half(a, 1);                                              \
    F total = pairs[0];                                                                                      \
    for (int k = 1; k < LANES##SIZE / 2; k++) total += pairs[k];                                             \
    return total;                                                                                            \
  }                                                                                                          \
  INLINE v##F v_bitcast_##F##_##I(v##I a) { return (v##F)a; }                                                \
  INLINE v##I v_bitcast_##I##_##F(v##F a) { return (v##I)a; }                                                \
  INLINE v##F v_fabs_##F(v##F a) { return (v##F)((v##U)a & (U)-1 / 2); }                                     \
  INLINE v##F v_copysign_##F(v##F a, v##F b) {                                                               \
    return (v##F)((v##U)v_fabs_##F(a) | ((v##U)b & ~((U)-1 / 2)));                                           \
  }                                                                                                          \
  INLINE v##F v_fmin_##F(v##F a, v##F b) { return v_select_##F(v_flt_##F(a, b) | v_fne_##F(b, b), a, b); }   \
  INLINE v##F v_fmax_##F(v##F a, v##F b) { return v_select_##F(v_flt_##F(b, a) | v_fne_##F(b, b), a, b); }   \
  INLINE v##F v_fma_##F(v##F a, v##F b, v##F c) LANEWISE(F, LANES##SIZE, s_fma_##F(a[k], b[k], c[k]))        \
      LANEWISE_1(sqrt, F, SIZE) LANEWISE_1(floor, F, SIZE) LANEWISE_1(ceil, F, SIZE)                         \
          LANEWISE_1(trunc, F, SIZE) LANEWISE_1(rint, F, SIZE) INLINE v##F v_s_to_f_##F##_##I(v##I a) {      \
    return __builtin_convertvector(a, v##F);                                                                 \
  }                                                                                                          \
  INLINE v##F v_u_to_f_##F##_##I(v##I a) { return __builtin_convertvector((v##U)a, v##F); }                  \
  INLINE v##I v_f_to_u_##I##_##F(v##F a) LANEWISE(I, LANES##SIZE, s_f_to_u_##I##_##F(a[k]))                  \
      INLINE v##I v_f_to_s_##I##_##F(v##F a) {                                                               \
    const I most = (U)-1 / 2;                                                                                \
    const v##F limit = splat_##F(-(F)~most);                                                                 \
    const mask##SIZE fits = v_flt_##F(v_fabs_##F(a), limit);                                                 \
    v##I out = __builtin_convertvector(v_select_##F(fits, a, splat_##F(0)), v##I);                           \
    if (RARE(mask##SIZE##_bits(~fits)))                                                                      \
      out = v_select_##I(v_fle_##F(limit, a), splat_##I(most),                                               \
                         v_select_##I(v_fle_##F(a, -limit), splat_##I(~most), out));                         \
    return out;                                                                                              \
  }
VECTOR_FLOAT(f32, i32, u32, 4, ps)
VECTOR_FLOAT(f64, i64, u64, 8, pd)

#define v_mad_f32(a, b, c) MAD(v_fma_f32, a, b, c)
#define v_mad_f64(a, b, c) MAD(v_fma_f64, a, b, c)
#define v_rsqrt_f32(a) (1 / v_sqrt_f32(a))
#define v_rsqrt_f64(a) (1 / v_sqrt_f64(a))

// Half h of a register becomes a whole one.
#define WIDEN(from, to, a, h) __builtin_convertvector((from)v_half(a, h), to)
#define v_sext_i64_i32(a, h) WIDEN(hi32, vi64, a, h)
#define v_zext_i64_i32(a, h) WIDEN(hu32, vi64, a, h)
#define v_s_to_f_f64_i32(a, h) WIDEN(hi32, vf64, a, h)
#define v_u_to_f_f64_i32(a, h) (v_s_to_f_f64_i32((a) ^ (i32)0x80000000, h) + 0x1p31)
#define v_f_to_f_f64_f32(a, h) WIDEN(hf32, vf64, a, h)
#define v_f_to_s_i64_f32(a, h) v_f_to_s_i64_f64(v_f_to_f_f64_f32(a, h))
#define v_f_to_u_i64_f32(a, h) v_f_to_u_i64_f64(v_f_to_f_f64_f32(a, h))

// Two registers become one.
#define JOIN(from, to, a, b)                                                                                 \
  v_join(__builtin_convertvector((from)(a), to), __builtin_convertvector((from)(b), to))
#define v_narrow_i32_i64 low_words
#define v_f_to_f_f32_f64(a, b) ((vf32)JOIN(vf64, hf32, a, b))
#define v_s_to_f_f32_i64(a, b) ((vf32)JOIN(vi64, hf32, a, b))
#define v_u_to_f_f32_i64(a, b) ((vf32)JOIN(vu64, hf32, a, b))
INLINE vf64 v_limit(vf64 a, f64 low, f64 high) {
  return v_fmin_f64(v_fmax_f64(v_select_f64(v_feq_f64(a, a), a, splat_f64(0)), splat_f64(low)),
                    splat_f64(high));
}
#define v_f_to_s_i32_f64(a, b)                                                                               \
  JOIN(vf64, hi32, v_limit(a, -0x1p31, 0x1p31 - 1), v_limit(b, -0x1p31, 0x1p31 - 1))
#define v_f_to_u_i32_f64(a, b) JOIN(vf64, hu32, v_limit(a, 0, 0x1p32 - 1), v_limit(b, 0, 0x1p32 - 1))

// Neighbouring cells, which travel as integers of SIZE bytes.
#define CONTIGUOUS(T, I, SIZE)                                                                               \
  typedef T cells_##T __attribute__((vector_size(LANES##SIZE * sizeof(T)), aligned(1)));                     \
  INLINE v##I v_load_##T(const char *from, mask##SIZE m) {                                                   \
    if (!RARE(mask##SIZE##_bits(~m))) return __builtin_convertvector(*(const cells_##T *)from, v##I);        \
    I out[LANES##SIZE] = {0};                                                                                \
    EACH_LANE(mask##SIZE##_bits(m)) out[lane] = ((const T *)from)[lane];                                     \
    return *(const cells_##I *)out;                                                                          \
  }                                                                                                          \
  INLINE void v_store_##T(char *to, mask##SIZE m, v##I value) {                                              \
    const v##I all[] = {value};                                                                              \
    if (!RARE(mask##SIZE##_bits(~m)))                                                                        \
      *(cells_##T *)to = __builtin_convertvector(value, cells_##T);                                          \
    else                                                                                                     \
      EACH_LANE(mask##SIZE##_bits(m))((T *)to)[lane] = ((const I *)all)[lane];                               \
  }
CONTIGUOUS(i32, i32, 4)
CONTIGUOUS(i64, i64, 8)
CONTIGUOUS(i8, i32, 4)
CONTIGUOUS(u8, i32, 4)
CONTIGUOUS(i16, i32, 4)
CONTIGUOUS(u16, i32, 4)
#define v_load_f32(from, m) v_load_i32(from, m)
#define v_load_f64(from, m) v_load_i64(from, m)
#define v_store_f32(to, m, value) v_store_i32(to, m, value)
#define v_store_f64(to, m, value) v_store_i64(to, m, value)

#define INDEXED(I, SIZE, by, INDICES)                                                                        \
  INLINE v##I v_gather##SIZE##_by_##by(const char *from, INDICES at, i64 scale, mask##SIZE m)                \
      LANEWISE(I, LANES##SIZE, mask##SIZE##_bits(m) >> k & 1 ? *(const I *)(from + at[k] * scale) : 0)       \
          INLINE v##I v_lookup##SIZE##_by_##by(const char *table, INDICES at, i64 scale, mask##SIZE m)       \
              LANEWISE(I, LANES##SIZE, ((const I *)table)[at[k] & (128 / SIZE - 1)])                         \
                  INLINE void v_scatter##SIZE##_by_##by(char *to, INDICES at, i64 scale, mask##SIZE m,       \
                                                        v##I value) {                                        \
    EACH_LANE(mask##SIZE##_bits(m)) * (I *)(to + at[lane] * scale) = value[lane];                            \
  }
INDEXED(i32, 4, i32, vi32)
INDEXED(i64, 8, i32, hi32)
INDEXED(i64, 8, i64, vi64)

#ifdef __AVX2__ // Which AVX-512 includes.
#define v_sqrt_f32(a) X86_1(vf32, "vsqrtps", a)
#define v_sqrt_f64(a) X86_1(vf64, "vsqrtpd", a)
#define v_rint_f32(a) X86_1(vf32, ROUND "ps $8,", a)
#define v_rint_f64(a) X86_1(vf64, ROUND "pd $8,", a)
#define v_floor_f32(a) X86_1(vf32, ROUND "ps $9,", a)
#define v_floor_f64(a) X86_1(vf64, ROUND "pd $9,", a)
#define v_ceil_f32(a) X86_1(vf32, ROUND "ps $10,", a)
#define v_ceil_f64(a) X86_1(vf64, ROUND "pd $10,", a)
#define v_trunc_f32(a) X86_1(vf32, ROUND "ps $11,", a)
#define v_trunc_f64(a) X86_1(vf64, ROUND "pd $11,", a)
#define v_mul_halves(a, b) X86_2(vi64, "vpmuludq", a, b)
#define v_smin_i32(a, b) X86_2(vi32, "vpminsd", a, b)
#define v_smax_i32(a, b) X86_2(vi32, "vpmaxsd", a, b)
#define v_umin_i32(a, b) X86_2(vi32, "vpminud", a, b)
#define v_umax_i32(a, b) X86_2(vi32, "vpmaxud", a, b)

// GCC would do these in two halves.
#undef v_sext_i64_i32
#undef v_zext_i64_i32
#undef v_s_to_f_f64_i32
#undef v_f_to_f_f64_f32
#define v_sext_i64_i32(a, h) X86_1(vi64, "vpmovsxdq", v_half(a, h))
#define v_zext_i64_i32(a, h) X86_1(vi64, "vpmovzxdq", v_half(a, h))
#define v_s_to_f_f64_i32(a, h) X86_1(vf64, "vcvtdq2pd", v_half(a, h))
#define v_f_to_f_f64_f32(a, h) X86_1(vf64, "vcvtps2pd", v_half(a, h))
#elif defined(__SSE2__)
#define v_sqrt_f32(a) X86_1(vf32, "sqrtps", a)
#define v_sqrt_f64(a) X86_1(vf64, "sqrtpd", a)
#define v_mul_halves(a, b) ((vi64)__builtin_ia32_pmuludq128((vi32)(a), (vi32)(b)))
#endif

#ifdef __has_builtin
#if __has_builtin(__builtin_elementwise_fma) && !defined(EXACT_FMA)
#define v_fma_f32(a, b, c) __builtin_elementwise_fma(a, b, c)
#define v_fma_f64(a, b, c) __builtin_elementwise_fma(a, b, c)
#endif
#endif
