// Doubles divide 32-bit integers exactly, and processors have no vector instruction for the integers.
#define QUOTIENT(sign, a, b, h) (v_##sign##_to_f_f64_i32(a, h) / v_##sign##_to_f_f64_i32(b, h))
#define DIVIDE(sign, half, a, b, is_special, special)                                                        \
  ({                                                                                                         \
    const vi32 top = a, bottom = b, safe = v_select_i32(is_special, splat_i32(1), bottom);                   \
    v_select_i32(is_special, special,                                                                        \
                 JOIN(vf64, half, QUOTIENT(sign, top, safe, 0), QUOTIENT(sign, top, safe, 1)));              \
  })
#define v_sdiv_i32(a, b) DIVIDE(s, hi32, a, b, v_ule_i32(bottom + 1, splat_i32(1)), top *bottom)
#define v_udiv_i32(a, b) DIVIDE(u, hu32, a, b, v_eq_i32(bottom, splat_i32(0)), bottom)
#define v_srem_i32(a, b) v_select_i32(v_eq_i32(b, splat_i32(0)), b, a - v_sdiv_i32(a, b) * b)
#define v_urem_i32(a, b) v_select_i32(v_eq_i32(b, splat_i32(0)), b, a - v_udiv_i32(a, b) * b)

// The reciprocal is a little too large: by more than rounding takes off, so a whole quotient stays whole, and
// by too little to carry any other to the next whole number.
#define RECIPROCAL(b) (b ? (1 + 0x1p-50) / b : 0)
#define SCALED(sign, half, a, by)                                                                            \
  JOIN(vf64, half, v_##sign##_to_f_f64_i32(a, 0) * by, v_##sign##_to_f_f64_i32(a, 1) * by)
INLINE vi32 v_udiv_by_uniform(vi32 a, u32 b) { return SCALED(u, hu32, a, RECIPROCAL(b)); }
INLINE vi32 v_sdiv_by_uniform(vi32 a, i32 b) {
  const i32 sign = b >> 31;
  const u32 size = (b ^ sign) - sign;
  return (SCALED(s, hi32, a, RECIPROCAL(size)) ^ sign) - sign;
}
INLINE vi32 v_urem_by_uniform(vi32 a, i32 b) { return (a - v_udiv_by_uniform(a, b) * b) & -!!b; }
INLINE vi32 v_srem_by_uniform(vi32 a, i32 b) { return (a - v_sdiv_by_uniform(a, b) * b) & -!!b; }

// Most 64-bit integers, such as ids, are below 2^51, where doubles divide them exactly too. Added to 2^52,
// such a number is a double's low bits. The divisors are not zero.
INLINE vi64 small_division(vi64 a, vi64 b, _Bool wants_rest) {
  const vi64 shift = (vi64)splat_f64(0x1p52);
  const vf64 top = (vf64)(a | shift) - 0x1p52, bottom = (vf64)(b | shift) - 0x1p52;
  const vf64 nearest = top / bottom + 0x1p52 - 0x1p52;
  const vf64 whole = v_select_f64(v_flt_f64(top, nearest * bottom), nearest - 1, nearest);
  return (vi64)((wants_rest ? top - whole * bottom : whole) + 0x1p52) ^ shift;
}
#define LONG_DIVISION(name, wants_rest)                                                                      \
  static __attribute__((noinline)) vi64 long_##name(vi64 a, vi64 b)                                          \
      LANEWISE(i64, LANES8, s_##name##_i64(a[k], b[k])) INLINE vi64 v_##name##_i64(vi64 a, vi64 b) {         \
    if (RARE(mask8_bits(v_ule_i64(splat_i64(1LL << 51), a | (b - 1))))) return long_##name(a, b);            \
    return small_division(a, b, wants_rest);                                                                 \
  }
LONG_DIVISION(sdiv, 0)
LONG_DIVISION(udiv, 0)
LONG_DIVISION(srem, 1)
LONG_DIVISION(urem, 1)
