// Whole registers (v) and their halves (h).
enum { LANES4 = REGISTER_BYTES / 4, LANES8 = REGISTER_BYTES / 8 };

#if REGISTER_BYTES == 64
#define EACH8(f, x) f(x, 0), f(x, 1), f(x, 2), f(x, 3), f(x, 4), f(x, 5), f(x, 6), f(x, 7)
#define EACH4(f, x) EACH8(f, x), f(x, 8), f(x, 9), f(x, 10), f(x, 11), f(x, 12), f(x, 13), f(x, 14), f(x, 15)
#elif REGISTER_BYTES == 32
#define EACH8(f, x) f(x, 0), f(x, 1), f(x, 2), f(x, 3)
#define EACH4(f, x) EACH8(f, x), f(x, 4), f(x, 5), f(x, 6), f(x, 7)
#else
#define EACH8(f, x) f(x, 0), f(x, 1)
#define EACH4(f, x) EACH8(f, x), f(x, 2), f(x, 3)
#endif
#define SAME(x, lane) x
#define COUNT_FROM(x, lane) x + lane

#define REGISTER(T, SIZE)                                                                                    \
  typedef T v##T __attribute__((vector_size(REGISTER_BYTES)));                                               \
  typedef T h##T __attribute__((vector_size(REGISTER_BYTES / 2)));                                           \
  INLINE v##T splat_##T(T x) { return (v##T){EACH##SIZE(SAME, x)}; }
REGISTER(i32, 4)
REGISTER(u32, 4)
REGISTER(f32, 4)
REGISTER(i64, 8)
REGISTER(u64, 8)
REGISTER(f64, 8)

// Register r of a linear value.
#define ramp_i32(first, stride, r) (splat_i32(first) + (vi32){EACH4(COUNT_FROM, r * LANES4)} * (i32)stride)
#define ramp_i64(first, stride, r) (splat_i64(first) + (vi64){EACH8(COUNT_FROM, r * LANES8)} * (i64)stride)

typedef union {
  vi32 whole;
  hi32 half[2];
} halves;
#if defined(__clang__) || __GNUC__ >= 12
#define v_half(a, h) __builtin_shufflevector((vi32)(a), (vi32)(a), EACH8(COUNT_FROM, h *LANES8))
#define v_join(low, high) __builtin_shufflevector((hi32)(low), (hi32)(high), EACH4(COUNT_FROM, 0))
#else
#define v_half(a, h) ((halves){.whole = (vi32)(a)}.half[h])
#define v_join(low, high) ((halves){.half = {(hi32)(low), (hi32)(high)}}.whole)
#endif

// The low words of two registers of 8-byte elements. GCC's own conversions take a dozen instructions.
#define DOUBLED(x, lane) 2 * lane
#ifdef __clang__
#define low_words(a, b) __builtin_shufflevector((vi32)(a), (vi32)(b), EACH4(DOUBLED, ))
#else
#define low_words(a, b) __builtin_shuffle((vi32)(a), (vi32)(b), (vi32){EACH4(DOUBLED, )})
#endif

#define EACH_LANE(bits)                                                                                      \
  for (u64 rest = bits, lane; rest && (lane = __builtin_ctzll(rest), 1); rest &= rest - 1)

// One instruction. Compilers rename their x86 built-ins from version to version, but not the instructions.
#define X86_1(T, name, a)                                                                                    \
  ({                                                                                                         \
    T out;                                                                                                   \
    __asm__(name " %1, %0" : "=v"(out) : "v"(a));                                                            \
    out;                                                                                                     \
  })
#define X86_2(T, name, a, b)                                                                                 \
  ({                                                                                                         \
    T out;                                                                                                   \
    __asm__(name " %2, %1, %0" : "=v"(out) : "v"(a), "v"(b));                                                \
    out;                                                                                                     \
  })
