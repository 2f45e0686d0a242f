// AArch64's instructions, where compilers do not find them in generic.h. Its conversions to integers saturate,
// and give zero for NaN, just as the IR's do.
#ifdef __aarch64__
#define NEON_1(T, text, a)                                                                                   \
  ({                                                                                                         \
    T out;                                                                                                   \
    __asm__(text : "=w"(out) : "w"(a));                                                                      \
    out;                                                                                                     \
  })
#define NEON_2(T, text, a, b)                                                                                \
  ({                                                                                                         \
    T out;                                                                                                   \
    __asm__(text : "=w"(out) : "w"(a), "w"(b));                                                              \
    out;                                                                                                     \
  })
#define NEON_4S(T, name, a) NEON_1(T, name " %0.4s, %1.4s", a)
#define NEON_2D(T, name, a) NEON_1(T, name " %0.2d, %1.2d", a)

#define FUSED(F, lanes)                                                                                      \
  INLINE v##F fused_##F(v##F a, v##F b, v##F c) {                                                            \
    __asm__("fmla %0." lanes ", %1." lanes ", %2." lanes : "+w"(c) : "w"(a), "w"(b));                        \
    return c;                                                                                                \
  }
#ifndef v_fma_f32
FUSED(f32, "4s")
FUSED(f64, "2d")
#define v_fma_f32 fused_f32
#define v_fma_f64 fused_f64
#endif

#define v_sqrt_f32(a) NEON_4S(vf32, "fsqrt", a)
#define v_sqrt_f64(a) NEON_2D(vf64, "fsqrt", a)
#define v_clz_i32(a) NEON_4S(vi32, "clz", a)
#define v_f_to_s_i32_f32(a) NEON_4S(vi32, "fcvtzs", a)
#define v_f_to_u_i32_f32(a) NEON_4S(vi32, "fcvtzu", a)
#define v_f_to_s_i64_f64(a) NEON_2D(vi64, "fcvtzs", a)
#define v_f_to_u_i64_f64(a) NEON_2D(vi64, "fcvtzu", a)
#define LOW_HALVES(a) NEON_1(hi32, "xtn %0.2s, %1.2d", a)
#define v_mul_halves(a, b) NEON_2(vi64, "umull %0.2d, %1.2s, %2.2s", LOW_HALVES(a), LOW_HALVES(b))

// GCC would widen and narrow one lane at a time.
#undef v_sext_i64_i32
#undef v_zext_i64_i32
#undef v_s_to_f_f64_i32
#undef v_u_to_f_f64_i32
#undef v_f_to_f_f64_f32
#undef v_f_to_f_f32_f64
#undef v_f_to_s_i32_f64
#undef v_f_to_u_i32_f64
#undef mask_half
#define NEON_WIDEN(T, name, a, h)                                                                            \
  (h ? NEON_1(T, name "2 %0.2d, %1.4s", a) : NEON_1(T, name " %0.2d, %1.2s", a))
#define NEON_NARROW(T, name, a, b)                                                                           \
  ({                                                                                                         \
    T out;                                                                                                   \
    __asm__(name " %0.2s, %1.2d\n" name "2 %0.4s, %2.2d" : "=&w"(out) : "w"(a), "w"(b));                     \
    out;                                                                                                     \
  })
#define v_sext_i64_i32(a, h) NEON_WIDEN(vi64, "sxtl", a, h)
#define v_zext_i64_i32(a, h) NEON_WIDEN(vi64, "uxtl", a, h)
#define v_s_to_f_f64_i32(a, h) __builtin_convertvector(v_sext_i64_i32(a, h), vf64)
#define v_u_to_f_f64_i32(a, h) __builtin_convertvector(v_zext_i64_i32(a, h), vf64)
#define v_f_to_f_f64_f32(a, h) NEON_WIDEN(vf64, "fcvtl", a, h)
#define v_f_to_f_f32_f64(a, b) NEON_NARROW(vf32, "fcvtn", a, b)
#define v_f_to_s_i32_f64(a, b) NEON_NARROW(vi32, "sqxtn", v_f_to_s_i64_f64(a), v_f_to_s_i64_f64(b))
#define v_f_to_u_i32_f64(a, b) NEON_NARROW(vi32, "uqxtn", v_f_to_u_i64_f64(a), v_f_to_u_i64_f64(b))
// Not in assembly, so that a constant mask stays constant.
INLINE mask8 mask_half(mask4 m, int h) {
  return (mask8)(mask4){m[2 * h], m[2 * h], m[2 * h + 1], m[2 * h + 1]};
}

// Clang converts a vector of 64-bit integers to floats by way of doubles, which rounds twice. It may make such
// a vector out of scalars too.
#undef v_s_to_f_f32_i64
#undef v_u_to_f_f32_i64
#define ROUNDED_ONCE(sign, name)                                                                             \
  INLINE f32 sign##_to_single(i64 a) {                                                                       \
    f32 out;                                                                                                 \
    __asm__(name " %s0, %x1" : "=w"(out) : "r"(a));                                                          \
    return out;                                                                                              \
  }                                                                                                          \
  INLINE vf32 v_##sign##_to_f_f32_i64(vi64 a, vi64 b) {                                                      \
    return (vf32){sign##_to_single(a[0]), sign##_to_single(a[1]), sign##_to_single(b[0]),                    \
                  sign##_to_single(b[1])};                                                                   \
  }
ROUNDED_ONCE(s, "scvtf")
ROUNDED_ONCE(u, "ucvtf")
#define s_s_to_f_f32_i64 s_to_single
#define s_u_to_f_f32_i64 u_to_single
#endif
