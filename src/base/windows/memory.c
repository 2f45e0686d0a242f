#include "base/memory.h"

#include "base/windows/win32.h"

#include <malloc.h>
#include <string.h>

// Large pages need a privilege that users lack.
void memory_prefer_huge_pages(void *memory, size_t size) { (void)memory, (void)size; }

void *memory_allocate(size_t size, bool zeroed) {
  if (size > SIZE_MAX / 2) return NULL;
  if (size >= MEMORY_MAPPED_FROM) {
    char *pages = VirtualAlloc(NULL, size + MEMORY_STAGGER_SPAN, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return pages ? pages + memory_stagger() : NULL;
  }
  void *memory = _aligned_malloc(size ? size : 1, MEMORY_ALIGNMENT);
  return memory && zeroed ? memset(memory, 0, size) : memory;
}

void memory_free(void *memory, size_t size) {
  if (memory && size >= MEMORY_MAPPED_FROM)
    VirtualFree((char *)memory - (uintptr_t)memory % MEMORY_STAGGER_SPAN, 0, MEM_RELEASE);
  else
    _aligned_free(memory);
}

uint64_t memory_installed(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}
