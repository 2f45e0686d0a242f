// What the CPU's maths functions share. Each is compiled once for each type, with WEFT_BITS as 32 or 64, and
// runs on SIMD lanes: so it is straight-line code that is harmless on any input, with one branch for what is
// rare. With WEFT_HAS_FMA, a * b + c in one expression is rounded once; without it, twice.
// With WEFT_HAS_SCALING, small tables are cheap, and exponents have operations of their own that need no
// branch.
//
// Coefficients are minimax fits by Lawson's algorithm in 90-digit arithmetic. They were rounded from the
// lowest degree up, fitting the rest again after each. A stated error is the fit's, relative to the result of
// the function, and leaves out the rounding of the arithmetic.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#if WEFT_HAS_SCALING
#pragma weft enable weft_scale
#pragma weft enable weft_exponent
#pragma weft enable weft_significand
#endif

#define PASTE(a, b, c) a##b##_f##c
#define PASTE_EXPANDED(a, b, c) PASTE(a, b, c)
#define WEFT(name) PASTE_EXPANDED(weft_, name, WEFT_BITS)

// A file defines WORK_IN_DOUBLE if its float version needs more precision inside.
#if WEFT_BITS == 64 || defined(WORK_IN_DOUBLE)
#define REAL_IS_DOUBLE 1
typedef double real;
typedef ulong word;
#define as_real as_double
#define as_word as_ulong
#define FRACTION_BITS 52
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define BY_TYPE(for_double, for_float) (for_double)
#else
#define REAL_IS_DOUBLE 0
typedef float real;
typedef uint word;
#define as_real as_float
#define as_word as_uint
#define FRACTION_BITS 23
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define BY_TYPE(for_double, for_float) (for_float)
#endif

#define ONE_BITS BY_TYPE(0x3ff0000000000000UL, 0x3f800000U)
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SIGN_SHIFT BY_TYPE(63, 31)

// Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p+52, 0x1.8p+23f)

// The leading part ends in zeros, so that its product with any exponent is exact. The rest is positive.
#define LN2_LEAD BY_TYPE(0x1.62e42fefap-1, 0x1.62e4p-1f)
#define LN2_REST BY_TYPE(0x1.cf79abc9e3b3ap-40, 0x1.7f7d1cp-20f)
#define HALF_PI BY_TYPE(0x1.921fb54442d18p+0, 0x1.921fb6p+0f)
#define HALF_PI_LOW BY_TYPE(0x1.1a62633145c07p-54, -0x1.777a5cp-25f)

// The unrounded sum of the two. The low part is much the smaller.
typedef struct {
  real high, low;
} real_pair;

// As the condition of an `if`: keep its arm off the usual path. See src/ir/maths.c.
static inline bool rarely(bool condition) { return condition; }

// As copysign(), where y is not negative unless x is.
static inline real with_sign_bit(real y, real x) {
  return as_real(as_word(y) | (as_word(x) & (word)1 << SIGN_SHIFT));
}

// The leading half of the significand.
static inline real upper_half(real x) { return as_real(as_word(x) & BY_TYPE(~0x7ffffffUL, ~0xfffU)); }

// a * b - product, where product is a * b rounded (Dekker, 1971).
static inline real product_error(real a, real b, real product) {
#if WEFT_HAS_FMA
  return fma(a, b, -product);
#else
  real a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
  return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
#endif
}

// Exact if a is zero or no smaller than b in exponent.
static inline real_pair ordered_sum(real a, real b) {
  real_pair sum;
  sum.high = a + b;
  sum.low = (a - sum.high) + b;
  return sum;
}

// Horner's rule, on that many coefficients from the constant term up.
#define POLY1(x, c) (c)
#define POLY2(x, c, ...) (POLY1(x, __VA_ARGS__) * (x) + (c))
#define POLY3(x, c, ...) (POLY2(x, __VA_ARGS__) * (x) + (c))
#define POLY4(x, c, ...) (POLY3(x, __VA_ARGS__) * (x) + (c))
#define POLY5(x, c, ...) (POLY4(x, __VA_ARGS__) * (x) + (c))
#define POLY6(x, c, ...) (POLY5(x, __VA_ARGS__) * (x) + (c))
#define POLY7(x, c, ...) (POLY6(x, __VA_ARGS__) * (x) + (c))
#define POLY8(x, c, ...) (POLY7(x, __VA_ARGS__) * (x) + (c))
#define POLY9(x, c, ...) (POLY8(x, __VA_ARGS__) * (x) + (c))
#define POLY10(x, c, ...) (POLY9(x, __VA_ARGS__) * (x) + (c))
#define POLY11(x, c, ...) (POLY10(x, __VA_ARGS__) * (x) + (c))
#define POLY12(x, c, ...) (POLY11(x, __VA_ARGS__) * (x) + (c))
#define POLY13(x, c, ...) (POLY12(x, __VA_ARGS__) * (x) + (c))
#define POLY14(x, c, ...) (POLY13(x, __VA_ARGS__) * (x) + (c))
#define POLY15(x, c, ...) (POLY14(x, __VA_ARGS__) * (x) + (c))
#define POLY16(x, c, ...) (POLY15(x, __VA_ARGS__) * (x) + (c))
#define POLY17(x, c, ...) (POLY16(x, __VA_ARGS__) * (x) + (c))
#define POLY18(x, c, ...) (POLY17(x, __VA_ARGS__) * (x) + (c))
#define POLY19(x, c, ...) (POLY18(x, __VA_ARGS__) * (x) + (c))
#define POLY20(x, c, ...) (POLY19(x, __VA_ARGS__) * (x) + (c))
