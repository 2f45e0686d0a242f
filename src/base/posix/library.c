#define _GNU_SOURCE
#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef __ELF__
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

// The loader would map what is missing, and die on touching it. The table of sections ends a whole file.
static bool is_cut_short(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  ElfW(Ehdr) header;
  bool is_elf = read(file, &header, sizeof header) == (ssize_t)sizeof header &&
                memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ehsize == sizeof header;
  bool is_short = is_elf && header.e_shoff > (uint64_t)lseek(file, 0, SEEK_END);
  close(file);
  return is_short;
}
#else
static bool is_cut_short(const char *path) {
  (void)path;
  return false;
}
#endif

weft_status library_open(const char *const *names, shared_library **out) {
  for (size_t i = 0; names[i]; i++) {
    if (strchr(names[i], '/') && is_cut_short(names[i])) {
      if (i == 0) fail(WEFT_ERROR_UNAVAILABLE, "%s: the file is cut short", names[i]);
      continue;
    }
    void *handle = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
    if (handle) {
      *out = handle;
      return WEFT_OK;
    }
    const char *reason = dlerror();
    if (i == 0) fail(WEFT_ERROR_UNAVAILABLE, "%s", reason ? reason : names[i]);
  }
  return WEFT_ERROR_UNAVAILABLE;
}

void library_close(shared_library *library) {
  if (library) dlclose(library);
}

void library_discard_file(const char *path) { (void)remove(path); }

void library_keep_self(void) {
  static const char marker;
  Dl_info self;
  if (dladdr(&marker, &self)) library_close(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE));
}

library_function *library_find(shared_library *library, const char *name) {
  return (library_function *)dlsym(library, name);
}

shared_library *library_hold(library_function *function) {
  Dl_info owner;
  return dladdr((const void *)(uintptr_t)function, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                                                           : NULL;
}
