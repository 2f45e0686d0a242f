#include "../system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static bool find_owner(const void *address, DWORD flags) {
  return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, address, &(HMODULE){0});
}

void pin_own_library(void) {
  static const char marker;
  find_owner(&marker, GET_MODULE_HANDLE_EX_FLAG_PIN);
}

bool is_in_loaded_library(const void *address) {
  return find_owner(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
}

// The path is in R's own encoding, and has slashes, which the loader does not match with its backslashes.
const void *find_loaded_symbol(const char *library_path, const char *name) {
  char path[4096];
  DWORD length = GetFullPathNameA(library_path, sizeof path, path, NULL);
  HMODULE library = length && length < sizeof path ? GetModuleHandleA(path) : NULL;
  return library ? (const void *)(UINT_PTR)GetProcAddress(library, name) : NULL;
}

// Large pages need a privilege that users lack.
void prefer_huge_pages(char *memory, size_t bytes) { (void)memory, (void)bytes; }
