// Masks as AVX-512 has them: a bit for each lane.
typedef u16 mask4;
typedef u8 mask8;

#define mask4_splat(on) ((mask4)(-(i32)(on)))
#define mask8_splat(on) ((mask8)(-(i32)(on)))
INLINE u32 first_bits(i64 count) { return count <= 0 ? 0 : count >= 16 ? 0xffff : (1 << count) - 1; }
#define mask4_first(count) ((mask4)first_bits(count))
#define mask8_first(count) ((mask8)first_bits(count))
#define mask_half(m, h) ((mask8)((m) >> 8 * h))
#define mask_join(low, high) ((mask4)__builtin_ia32_kunpckhi(high, low))
#define mask4_bits(m) ((mask4)(m))
#define mask8_bits(m) ((mask8)(m))
// With C's own operators, GCC would move the masks to general registers and back.
#define mask4_or __builtin_ia32_korhi
#define mask8_or __builtin_ia32_korqi
#define mask4_neither __builtin_ia32_kortestzhi
#define mask8_neither __builtin_ia32_kortestzqi

#define COMPARE_i32(a, b, predicate, m) __builtin_ia32_cmpd512_mask(a, b, predicate, m)
#define COMPARE_u32(a, b, predicate, m) __builtin_ia32_ucmpd512_mask(a, b, predicate, m)
#define COMPARE_i64(a, b, predicate, m) __builtin_ia32_cmpq512_mask(a, b, predicate, m)
#define COMPARE_u64(a, b, predicate, m) __builtin_ia32_ucmpq512_mask(a, b, predicate, m)
#define COMPARE_f32(a, b, predicate, m) __builtin_ia32_cmpps512_mask(a, b, predicate, m, 4)
#define COMPARE_f64(a, b, predicate, m) __builtin_ia32_cmppd512_mask(a, b, predicate, m, 4)
#define COMPARISON(name, T, AS, M, test, predicate)                                                          \
  INLINE M v_##name##_##T(v##T a, v##T b) { return COMPARE_##AS(a, b, predicate, -1); }                      \
  INLINE M where_##name##_##T(M m, v##T a, v##T b, _Bool truth) {                                            \
    return truth ? COMPARE_##AS(a, b, predicate, m) : COMPARE_##AS(a, b, predicate ^ 4, m);                  \
  }

#define TEST_BITS(M, name, a, b)                                                                             \
  ({                                                                                                         \
    M out;                                                                                                   \
    __asm__(name " %2, %1, %0" : "=k"(out) : "v"(a), "v"(b));                                                \
    out;                                                                                                     \
  })

#ifdef __clang__
#define SELECT(T, M, BITS, suffix)                                                                           \
  INLINE v##T v_select_##T(M m, v##T a, v##T b) { return __builtin_ia32_select##suffix##_512(m, a, b); }
#else
#define SELECT(T, M, BITS, suffix)                                                                           \
  INLINE v##T v_select_##T(M m, v##T a, v##T b) { return __builtin_ia32_blendm##suffix##_512_mask(b, a, m); }
#endif
