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
#endif
