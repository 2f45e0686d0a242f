// Stores around the caches: see src/emit/c_streaming.c. They pay once a launch writes more than a cache holds.
#if defined(QUICK_STREAMS) && REGISTER_BYTES > 16
enum { STREAMED_BYTES = 32 << 20 };
#define STREAMS(to, cell_bytes)                                                                              \
  (size[0] * size[1] * size[2] >= STREAMED_BYTES / cell_bytes && (u64)(to) % REGISTER_BYTES == 0)
#define v_stream(to, value) __asm__("vmovntdq %1, %0" : "=m"(*(vi32 *)(to)) : "v"(value))
// Other threads see such stores only after a fence.
#undef FENCE_STREAMS
#define FENCE_STREAMS __asm__ volatile("sfence" ::: "memory");
#else
#define STREAMS(to, cell_bytes) 0
#define v_stream(to, value)
#endif
