// Gathers as one load for each lane. The instruction is slower than that on AMD's processors, and on those of
// Intel's that have the microcode against Downfall. Idle lanes read the memory's first cell.
//
// This is assembly because compilers take the indices through the stack, which loses the gain. Two indices at
// a time go to the registers `low` and `high`; a valid one is never negative.
#if REGISTER_BYTES > 16 && !defined(QUICK_GATHERS)
// clang-format off
#define G_SPLIT "movl %k[high], %k[low]\n shrq $32, %[high]\n"
#define G_PAIR0(at) "vmovq %x[" #at "], %[high]\n" G_SPLIT
#define G_PAIR1(at) "vpextrq $1, %x[" #at "], %[high]\n" G_SPLIT
#define G_WIDE_PAIR(at) "vmovq %x[" #at "], %[low]\n vpextrq $1, %x[" #at "], %[high]\n"
#define G_UPPER16(at) "vextracti128 $1, %t[" #at "], %x[rest]\n"
#define G_UPPER32 "vextracti64x4 $1, %[places], %t[rest]\n"

#define G_CELL(index) "(%[from],%[" #index "],%c[unit]), "
#define G_INSERT(name, index, to) name " " G_CELL(index) "%x[" #to "], %x[" #to "]\n"
#define G_JOIN16(to) "vinsertf128 $1, %x[part], %t[" #to "], %t[" #to "]\n"
#define G_JOIN32 "vinsertf64x4 $1, %t[upper], %[out], %[out]\n"

// So many cells of so many bytes.
#define G_2_OF_8(to) "vmovsd " G_CELL(low) "%x[" #to "]\n" G_INSERT("vmovhps", high, to)
#define G_4_OF_8(to, at) G_PAIR0(at) G_2_OF_8(to) G_PAIR1(at) G_2_OF_8(part) G_JOIN16(to)
#define G_4_OF_8_WIDE(to, at) \
  G_WIDE_PAIR(at) G_2_OF_8(to) G_UPPER16(at) G_WIDE_PAIR(rest) G_2_OF_8(part) G_JOIN16(to)
#define G_4_OF_4(to, at) \
  G_PAIR0(at) "vmovss " G_CELL(low) "%x[" #to "]\n" G_INSERT("vinsertps $16,", high, to) \
  G_PAIR1(at) G_INSERT("vinsertps $32,", low, to) G_INSERT("vinsertps $48,", high, to)
#define G_8_OF_4(to, at) G_4_OF_4(to, at) G_UPPER16(at) G_4_OF_4(part, rest) G_JOIN16(to)

#if REGISTER_BYTES == 64
#define G_ALL_4 G_8_OF_4(out, places) G_UPPER32 G_8_OF_4(upper, rest) G_JOIN32
#define G_ALL_8 G_4_OF_8(out, places) G_UPPER16(places) G_4_OF_8(upper, rest) G_JOIN32
#define G_ALL_8_WIDE G_4_OF_8_WIDE(out, places) G_UPPER32 G_4_OF_8_WIDE(upper, rest) G_JOIN32
// clang-format on
INLINE hi32 running_half(hi32 at, mask8 m) {
  hi32 kept;
  __asm__("vmovdqa32 %1, %0%{%2%}%{z%}" : "=v"(kept) : "v"(at), "Yk"(m));
  return kept;
}
#else
#define G_ALL_4 G_8_OF_4(out, places)
#define G_ALL_8 G_4_OF_8(out, places)
#define G_ALL_8_WIDE G_4_OF_8_WIDE(out, places)
#define running_half(at, m) (at & __builtin_convertvector(m, hi32))
#endif

// The compiler is told that this is read, and so all that an index can reach.
typedef struct {
  char bytes[1LL << 48];
} whole_memory;
#define LOAD_SINGLY(T, code, memory, indices, scale)                                                         \
  ({                                                                                                         \
    T out, upper, part, rest;                                                                                \
    i64 low, high;                                                                                           \
    __asm__(code                                                                                             \
            : [out] "=&x"(out), [upper] "=&x"(upper), [part] "=&x"(part), [rest] "=&x"(rest),                \
              [low] "=&r"(low), [high] "=&r"(high)                                                           \
            : [from] "r"(memory), [places] "x"(indices), [unit] "n"(scale),                                  \
              "m"(*(const whole_memory *)(memory)));                                                         \
    out;                                                                                                     \
  })
#undef v_gather4_by_i32
#undef v_gather8_by_i32
#undef v_gather8_by_i64
#define v_gather4_by_i32(from, at, scale, m)                                                                 \
  LOAD_SINGLY(vi32, G_ALL_4, from, v_select_i32(m, at, splat_i32(0)), scale)
#define v_gather8_by_i32(from, at, scale, m) LOAD_SINGLY(vi64, G_ALL_8, from, running_half(at, m), scale)
#define v_gather8_by_i64(from, at, scale, m)                                                                 \
  LOAD_SINGLY(vi64, G_ALL_8_WIDE, from, v_select_i64(m, at, splat_i64(0)), scale)
#endif
