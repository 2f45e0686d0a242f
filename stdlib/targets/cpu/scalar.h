// The IR's operations on scalars. Nothing is included, since headers take longer to compile than a kernel.
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline))
#define RARE(condition) __builtin_expect(!!(condition), 0)
#define PUN(from, to, x)                                                                                     \
  (((union {                                                                                                 \
     from a;                                                                                                 \
     to b;                                                                                                   \
   }){x})                                                                                                    \
       .b)

#define SCALAR_INTEGER(I, U, BITS)                                                                           \
  INLINE I s_add_##I(I a, I b) { return a + b; }                                                             \
  INLINE I s_and_##I(I a, I b) { return a & b; }                                                             \
  INLINE I s_or_##I(I a, I b) { return a | b; }                                                              \
  INLINE I s_xor_##I(I a, I b) { return a ^ b; }                                                             \
  INLINE I s_sdiv_##I(I a, I b) { return b == 0 ? 0 : b == -1 ? -a : a / b; }                                \
  INLINE I s_srem_##I(I a, I b) { return b == 0 || b == -1 ? 0 : a % b; }                                    \
  INLINE I s_udiv_##I(U a, U b) { return b ? a / b : 0; }                                                    \
  INLINE I s_urem_##I(U a, U b) { return b ? a % b : 0; }                                                    \
  INLINE I s_shl_##I(U a, I b) { return a << (b & (BITS - 1)); }                                             \
  INLINE I s_lshr_##I(U a, I b) { return a >> (b & (BITS - 1)); }                                            \
  INLINE I s_ashr_##I(I a, I b) { return a >> (b & (BITS - 1)); }                                            \
  INLINE I s_smin_##I(I a, I b) { return a < b ? a : b; }                                                    \
  INLINE I s_smax_##I(I a, I b) { return a > b ? a : b; }                                                    \
  INLINE I s_umin_##I(U a, U b) { return a < b ? a : b; }                                                    \
  INLINE I s_umax_##I(U a, U b) { return a > b ? a : b; }                                                    \
  INLINE I s_clz_##I(U a) { return a ? __builtin_clzll(a) - (64 - BITS) : BITS; }                            \
  INLINE I s_popcount_##I(U a) { return __builtin_popcountll(a); }                                           \
  INLINE _Bool s_eq_##I(I a, I b) { return a == b; }                                                         \
  INLINE _Bool s_ne_##I(I a, I b) { return a != b; }                                                         \
  INLINE _Bool s_slt_##I(I a, I b) { return a < b; }                                                         \
  INLINE _Bool s_sle_##I(I a, I b) { return a <= b; }                                                        \
  INLINE _Bool s_ult_##I(U a, U b) { return a < b; }                                                         \
  INLINE _Bool s_ule_##I(U a, U b) { return a <= b; }                                                        \
  SCALAR_CONVERSIONS(I, U, BITS, f32)                                                                        \
  SCALAR_CONVERSIONS(I, U, BITS, f64)

#define SCALAR_CONVERSIONS(I, U, BITS, F)                                                                    \
  INLINE F s_s_to_f_##F##_##I(I a) { return a; }                                                             \
  INLINE F s_u_to_f_##F##_##I(U a) { return a; }                                                             \
  INLINE I s_f_to_s_##I##_##F(F a) {                                                                         \
    const U sign = (U)1 << (BITS - 1);                                                                       \
    return a != a ? 0 : a >= (F)sign ? (I)(sign - 1) : a <= -(F)sign ? (I)sign : (I)a;                       \
  }                                                                                                          \
  INLINE I s_f_to_u_##I##_##F(F a) { return a >= 2 * (F)((U)1 << (BITS - 1)) ? (U)-1 : a > 0 ? (U)a : 0; }

SCALAR_INTEGER(i32, u32, 32)
SCALAR_INTEGER(i64, u64, 64)

#if defined(__FMA__) || defined(__aarch64__)
#define MAD(fused, a, b, c) fused(a, b, c)
#else
#define MAD(fused, a, b, c) (a * b + c)
#endif

#if defined(_WIN32) && defined(__x86_64__) && !defined(__FMA__)
// MinGW's fma() rounds twice. In the wider type W the product is exact, and the sum is rounded to odd, which
// makes the last rounding right.
#define EXACT_FMA(F, W, BITS)                                                                                \
  static inline F exact_fma_##F(F a, F b, F c) {                                                             \
    const W product = (W)a * b, sum = product + c, part = sum - product;                                     \
    const W error = (product - (sum - part)) + (c - part);                                                   \
    BITS bits = PUN(W, BITS, sum);                                                                           \
    if ((error < 0 || error > 0) && !(bits & 1)) bits += (error > 0) == (sum > 0) ? 1 : -1;                  \
    return PUN(BITS, W, bits);                                                                               \
  }
EXACT_FMA(f32, f64, i64)
EXACT_FMA(f64, __float128, __int128)
#define FMA(F, S) exact_fma_##F
#else
#define FMA(F, S) __builtin_fma##S
#endif

// S is the suffix of the C library's functions for the type.
#define SCALAR_FLOAT(F, I, S)                                                                                \
  INLINE F s_fadd_##F(F a, F b) { return a + b; }                                                            \
  INLINE F s_fabs_##F(F a) { return __builtin_fabs##S(a); }                                                  \
  INLINE F s_sqrt_##F(F a) { return __builtin_sqrt##S(a); }                                                  \
  INLINE F s_rsqrt_##F(F a) { return 1 / __builtin_sqrt##S(a); }                                             \
  INLINE F s_fma_##F(F a, F b, F c) { return FMA(F, S)(a, b, c); }                                           \
  INLINE F s_mad_##F(F a, F b, F c) { return MAD(s_fma_##F, a, b, c); }                                      \
  INLINE F s_fmin_##F(F a, F b) { return a < b || b != b ? a : b; }                                          \
  INLINE F s_fmax_##F(F a, F b) { return a > b || b != b ? a : b; }                                          \
  INLINE F s_copysign_##F(F a, F b) { return __builtin_copysign##S(a, b); }                                  \
  INLINE F s_floor_##F(F a) { return __builtin_floor##S(a); }                                                \
  INLINE F s_ceil_##F(F a) { return __builtin_ceil##S(a); }                                                  \
  INLINE F s_trunc_##F(F a) { return __builtin_trunc##S(a); }                                                \
  INLINE F s_rint_##F(F a) { return __builtin_rint##S(a); }                                                  \
  INLINE F s_fmod_##F(F a, F b) { return __builtin_fmod##S(a, b); }                                          \
  INLINE F s_remainder_##F(F a, F b) { return __builtin_remainder##S(a, b); }                                \
  INLINE _Bool s_feq_##F(F a, F b) { return a == b; }                                                        \
  INLINE _Bool s_fne_##F(F a, F b) { return a != b; }                                                        \
  INLINE _Bool s_flt_##F(F a, F b) { return a < b; }                                                         \
  INLINE _Bool s_fle_##F(F a, F b) { return a <= b; }                                                        \
  INLINE F s_bitcast_##F##_##I(I a) { return PUN(I, F, a); }                                                 \
  INLINE I s_bitcast_##I##_##F(F a) { return PUN(F, I, a); }

SCALAR_FLOAT(f32, i32, f)
SCALAR_FLOAT(f64, i64, )

#define s_sext_i64_i32(a) ((i64)(a))
#define s_zext_i64_i32(a) ((i64)(u32)(a))
#define s_narrow_i32_i64(a) ((i32)(a))
#define s_f_to_f_f32_f64(a) ((f32)(a))
#define s_f_to_f_f64_f32(a) ((f64)(a))

// Atomics give the old value. A group runs on one thread, so its own memory needs no locked instruction.
#define second(old, value) (value)
#define OWN_UPDATE(T, place, combine, value)                                                                 \
  ({                                                                                                         \
    T old = *place;                                                                                          \
    *place = combine(old, value);                                                                            \
    old;                                                                                                     \
  })
#define SHARED_UPDATE(T, place, combine, value)                                                              \
  ({                                                                                                         \
    T old, next;                                                                                             \
    __atomic_load((T *)place, &old, __ATOMIC_RELAXED);                                                       \
    do next = combine(old, value);                                                                           \
    while (!__atomic_compare_exchange((T *)place, &old, &next, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));      \
    old;                                                                                                     \
  })
#define SHARED_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_SEQ_CST)
#define COMPARE_EXCHANGE(T, place, expected, value)                                                          \
  ({                                                                                                         \
    T old = expected;                                                                                        \
    __atomic_compare_exchange_n((T *)place, &old, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);             \
    old;                                                                                                     \
  })

// Whether some number from `first` to first + span is not below `length`, all unsigned.
INLINE _Bool reaches_i32(u32 first, u64 span, u32 length) { return first + span >= length; }
INLINE _Bool reaches_i64(u64 first, u64 span, u64 length) {
  return first >= (length > span ? length - span : 0);
}
