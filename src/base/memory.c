#define _GNU_SOURCE
#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAPPED_FROM = 4 << 20, STAGGER_SPAN = 4096 };

static void *map(size_t size) {
  char *pages = mmap(NULL, size + STAGGER_SPAN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
  madvise(pages, size + STAGGER_SPAN, MADV_HUGEPAGE);
#endif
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
    munmap((char *)memory - (uintptr_t)memory % STAGGER_SPAN, size + STAGGER_SPAN);
  else
    free(memory);
}

uint64_t memory_installed(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
