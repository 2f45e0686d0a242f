#define _GNU_SOURCE
#include "base/memory.h"

#include "base/counts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void memory_prefer_huge_pages(void *memory, size_t size) {
  size_t lead = -(uintptr_t)memory % HUGE_PAGE;
  if (size < lead + HUGE_PAGE) return;
#ifdef MADV_HUGEPAGE
  madvise((char *)memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

static size_t mapped_bytes(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return divide_up(size + MEMORY_STAGGER_SPAN, page) * page;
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
  return pages + memory_stagger();
}

void *memory_allocate(size_t size, bool zeroed) {
  if (size > SIZE_MAX / 2) return NULL;
  if (size >= MEMORY_MAPPED_FROM) return map(size);
  void *memory = NULL;
  if (posix_memalign(&memory, MEMORY_ALIGNMENT, size ? size : 1) != 0) return NULL;
  return zeroed ? memset(memory, 0, size) : memory;
}

void memory_free(void *memory, size_t size) {
  if (memory && size >= MEMORY_MAPPED_FROM)
    munmap((char *)memory - (uintptr_t)memory % MEMORY_STAGGER_SPAN, mapped_bytes(size));
  else
    free(memory);
}

uint64_t memory_installed(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
