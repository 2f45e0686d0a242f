#define _GNU_SOURCE
#include "../system.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

void pin_own_library(void) {
  static const char marker;
  Dl_info self;
  if (dladdr(&marker, &self)) dlopen(self.dli_fname, RTLD_NOW | RTLD_NODELETE);
}

bool is_in_loaded_library(const void *address) { return dladdr(address, &(Dl_info){0}); }

const void *find_loaded_symbol(const char *library_path, const char *name) {
  void *library = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return NULL;
  const void *symbol = dlsym(library, name);
  dlclose(library);
  return symbol;
}

void prefer_huge_pages(char *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t huge = (size_t)2 << 20, lead = -(uintptr_t)memory % huge;
  if (bytes >= lead + huge) madvise(memory + lead, (bytes - lead) / huge * huge, MADV_HUGEPAGE);
#else
  (void)memory, (void)bytes;
#endif
}
