// windows.h, and the way between its UTF-16 and weft's UTF-8.
#ifndef WEFT_BASE_WINDOWS_WIN32_H
#define WEFT_BASE_WINDOWS_WIN32_H

#include "base/arena.h"

#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0a00
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum { WIDE_PATH_CAPACITY = 4096, REASON_CAPACITY = 512 };

typedef struct {
  wchar_t units[WIDE_PATH_CAPACITY];
} wide_path;

// The absolute path, in the form that is free of the limit of 260 characters if it needs that. Gives
// out->units, or NULL with the reason in GetLastError().
const wchar_t *widen_path(const char *path, wide_path *out);
// Works inside arena_run(pool).
const char *narrow(arena *pool, const wchar_t *string);
// The same for a path, which gets slashes and loses that form.
const char *narrow_path(arena *pool, const wchar_t *path);
// To free(). `length` may be -1 for a string that ends in a zero. NULL if there is no memory.
wchar_t *widen(const char *string, int length);

typedef struct {
  char words[REASON_CAPACITY];
} reason;

// The system's words for an error's code.
reason reason_for(DWORD code);

#endif
