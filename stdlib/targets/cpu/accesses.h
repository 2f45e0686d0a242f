// Accesses that are not one whole register.
#define EACH_LANE_QUICKLY(bits, ...)                                                                         \
  if ((bits) == (u64)-1 >> (64 - GANG)) {                                                                    \
    _Pragma("GCC unroll 8") for (u64 lane = 0; lane < GANG; lane++) __VA_ARGS__;                             \
  } else                                                                                                     \
    EACH_LANE(bits) __VA_ARGS__

// AMD's cores keep more lines in flight to their second cache than to their first.
#ifdef QUICK_STREAMS
#define PREFETCH_STREAM(place) __builtin_prefetch(place + 4096, 0, 2)
#else
#define PREFETCH_STREAM(place) __builtin_prefetch(place)
#endif

// The lines from one place to so many bytes on, or back.
INLINE void prefetch_run(const char *from, i64 bytes) {
  if (bytes < 0) from += bytes, bytes = -bytes;
  _Pragma("GCC unroll 8") for (i64 k = 0; k < bytes; k += 64) __builtin_prefetch(from + k, 0, 2);
  __builtin_prefetch(from + bytes, 0, 2);
}

// Each turn of a loop fetches so many more bytes, from where the first turn said. Long rows are streams that
// the hardware follows, so it stops before it would flood the cache.
enum { MOST_FETCHING_TURNS = 48 };
typedef struct {
  const char *next, *end;
} row_fetcher;
#define PREFETCH_ROWS(rows, first, bytes)                                                                    \
  if (!rows.end) rows.next = first, rows.end = rows.next + MOST_FETCHING_TURNS * bytes;                      \
  if (rows.next != rows.end) {                                                                               \
    _Pragma("GCC unroll 8") for (int k = 0; k < bytes; k += 64) __builtin_prefetch(rows.next + k, 0, 2);     \
    rows.next += bytes;                                                                                      \
  }

// Arrays of structs: see src/emit/c_records.c.
#if defined(__clang__) || __GNUC__ >= 12
#define v_shuffle __builtin_shufflevector
#else
#define v_shuffle(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

// A mask as integers; and a mask again, whose lanes are picked from those or, past the last, are off.
#if REGISTER_BYTES == 64
#define v_flags_i32(m) v_select_i32(m, splat_i32(-1), splat_i32(0))
#define v_flags_i64(m) v_select_i64(m, splat_i64(-1), splat_i64(0))
#define v_spread_flags(I, flags, ...) v_ne_##I(v_shuffle(flags, splat_##I(0), __VA_ARGS__), splat_##I(0))
#else
#define v_flags_i32(m) (m)
#define v_flags_i64(m) (m)
#define v_spread_flags(I, flags, ...) v_shuffle(flags, splat_##I(0), __VA_ARGS__)
#endif

static __attribute__((noinline, cold, unused)) char *copy_inside(char *to, const char *memory, i64 bytes,
                                                                 i64 offset, i64 span) {
  const i64 first = s_smax_i64(offset, 0), end = s_smin_i64(offset + span, bytes);
  __builtin_memset(to, 0, span);
  if (first < end) __builtin_memcpy(to + (first - offset), memory + first, end - first);
  return to;
}

// So many bytes from the offset on, with zeros for those outside the memory.
#define READABLE(memory, bytes, offset, span)                                                                \
  (RARE(reaches_i64(offset, span - 1, bytes)) ? copy_inside(record_copy, memory, bytes, offset, span)        \
                                              : memory + offset)
