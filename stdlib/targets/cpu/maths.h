// Operations on floats that some processors have one instruction for.
#ifdef __AVX2__
#define v_lesser_f32(a, b) X86_2(vf32, "vminps", a, b)
#define v_lesser_f64(a, b) X86_2(vf64, "vminpd", a, b)
#define v_greater_f32(a, b) X86_2(vf32, "vmaxps", a, b)
#define v_greater_f64(a, b) X86_2(vf64, "vmaxpd", a, b)
#else
#define v_lesser_f32(a, b) v_select_f32(v_flt_f32(a, b), a, b)
#define v_lesser_f64(a, b) v_select_f64(v_flt_f64(a, b), a, b)
#define v_greater_f32(a, b) v_select_f32(v_flt_f32(b, a), a, b)
#define v_greater_f64(a, b) v_select_f64(v_flt_f64(b, a), a, b)
#endif

#if REGISTER_BYTES == 64
// AVX-512's instructions on exponents, which are exact on subnormal numbers, zeros and infinities too.
#define SCALING(F, suffix)                                                                                   \
  INLINE v##F v_scale_##F(v##F a, v##F b) { return X86_2(v##F, "vscalefp" suffix, a, b); }                   \
  INLINE v##F v_exponent_##F(v##F a) { return X86_1(v##F, "vgetexpp" suffix, a); }                           \
  INLINE v##F v_significand_##F(v##F a) { return X86_1(v##F, "vgetmantp" suffix " $12,", a); }               \
  INLINE F s_scale_##F(F a, F b) { return X86_2(F, "vscalefs" suffix, a, b); }                               \
  INLINE F s_exponent_##F(F a) { return X86_2(F, "vgetexps" suffix, a, a); }                                 \
  INLINE F s_significand_##F(F a) { return X86_2(F, "vgetmants" suffix " $12,", a, a); }
SCALING(f32, "s")
SCALING(f64, "d")

// A 14-bit estimate, corrected by the series of 1 / sqrt(1 - error). At zero and infinity that gives NaN, and
// the estimate is exact. Scalars do the same, so that a result does not depend on what is uniform.
#define RSQRT(T, form, F, splat, select, estimate, series)                                                   \
  INLINE T form##_estimated_rsqrt_##F(T a) {                                                                 \
    const T guess = estimate, error = form##_fma_##F(-(a * guess), guess, splat(1));                         \
    return select(form##_feq_##F(error, error), form##_fma_##F(error, guess * series(form, splat), guess),   \
                  guess);                                                                                    \
  }
#define SERIES_f32(form, splat) 0.5f
#define SERIES_f64(form, splat)                                                                              \
  form##_fma_f64(                                                                                            \
      form##_fma_f64(form##_fma_f64(splat(35. / 128), error, splat(5. / 16)), error, splat(3. / 8)), error,  \
      splat(0.5))
#define s_select(holds, a, b) (holds ? a : b)
RSQRT(vf32, v, f32, splat_f32, v_select_f32, X86_1(vf32, "vrsqrt14ps", a), SERIES_f32)
RSQRT(vf64, v, f64, splat_f64, v_select_f64, X86_1(vf64, "vrsqrt14pd", a), SERIES_f64)
RSQRT(f32, s, f32, (f32), s_select, X86_2(f32, "vrsqrt14ss", a, a), SERIES_f32)
RSQRT(f64, s, f64, (f64), s_select, X86_2(f64, "vrsqrt14sd", a, a), SERIES_f64)
#undef v_rsqrt_f32
#undef v_rsqrt_f64
#define v_rsqrt_f32 v_estimated_rsqrt_f32
#define v_rsqrt_f64 v_estimated_rsqrt_f64
#define s_rsqrt_f32 s_estimated_rsqrt_f32
#define s_rsqrt_f64 s_estimated_rsqrt_f64
#endif
