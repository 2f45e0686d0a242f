#define _GNU_SOURCE
#include "base/memory.h"

#include "base/counts.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MAPPED_FROM = 4 << 20, HUGE_PAGE = 2 << 20, STAGGER_SPAN = 4096 };

void memory_prefer_huge_pages(void *memory, size_t size) {
  size_t lead = -(uintptr_t)memory % HUGE_PAGE;
  if (size < lead + HUGE_PAGE) return;
#ifdef MADV_HUGEPAGE
  madvise((char *)memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

static size_t mapped_bytes(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return divide_up(size + STAGGER_SPAN, page) * page;
}

// Only whole, aligned spans become huge pages, so the mapping is trimmed to start at one.
static void *map(size_t size) {
  size_t bytes = mapped_bytes(size);
  char *pages = mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
  size_t lead = -(uintptr_t)pages % HUGE_PAGE;
  if (lead) munmap(pages, lead);
  pages += lead;
  munmap(pages + bytes, HUGE_PAGE - lead);
  memory_prefer_huge_pages(pages, bytes);
  // Arrays that start at the same place in a page compete for the same cache sets when read side by side.
  static atomic_uint mapped;
  return pages + atomic_fetch_add(&mapped, 1) * 13 * MEMORY_ALIGNMENT % STAGGER_SPAN;
}

void *memory_allocate(size_t size, bool zeroed) {
  if (size > SIZE_MAX / 2) return NULL;
  if (size >= MAPPED_FROM) return map(size);
  void *memory = NULL;
  if (posix_memalign(&memory, MEMORY_ALIGNMENT, size ? size : 1) != 0) return NULL;
  return zeroed ? memset(memory, 0, size) : memory;
}

void memory_free(void *memory, size_t size) {
  if (memory && size >= MAPPED_FROM)
    munmap((char *)memory - (uintptr_t)memory % STAGGER_SPAN, mapped_bytes(size));
  else
    free(memory);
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

uint64_t memory_installed(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
