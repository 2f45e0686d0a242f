#include "base/memory.h"

#include "base/counts.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

size_t memory_stagger(void) {
  static atomic_uint mapped;
  return atomic_fetch_add(&mapped, 1) * 13 * MEMORY_ALIGNMENT % MEMORY_STAGGER_SPAN;
}

void memory_stream(void *to, const void *from, size_t size) {
  size_t done = 0;
#ifdef __SSE2__
  enum { LINE = 64, AHEAD = 2048 };
  done = least(-(uintptr_t)to % LINE, size);
  memcpy(to, from, done);
  for (; size - done >= LINE; done += LINE) {
    const char *line = (const char *)from + done;
    if (size - done > AHEAD) __builtin_prefetch(line + AHEAD);
    for (size_t at = 0; at < LINE; at += sizeof(__m128i))
      _mm_stream_si128((__m128i *)((char *)to + done + at), _mm_loadu_si128((const __m128i *)(line + at)));
  }
  _mm_sfence();
#endif
  memcpy((char *)to + done, (const char *)from + done, size - done);
}
