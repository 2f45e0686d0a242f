#include "base/windows/win32.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static const wchar_t long_form[] = L"\\\\?\\", long_network_form[] = L"\\\\?\\UNC\\";

static bool starts_with(const wchar_t *string, const wchar_t *start) {
  return wcsncmp(string, start, wcslen(start)) == 0;
}

static const wchar_t *refuse(DWORD code) {
  SetLastError(code);
  return NULL;
}

const wchar_t *widen_path(const char *path, wide_path *out) {
  enum { SHORT_LIMIT = MAX_PATH - 12, ROOM = WIDE_PATH_CAPACITY - COUNT_OF(long_network_form) };
  if (!path[0]) return refuse(ERROR_PATH_NOT_FOUND);
  wide_path given;
  if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given.units, ROOM))
    return refuse(GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ERROR_FILENAME_EXCED_RANGE : GetLastError());
  wchar_t *full = out->units;
  DWORD length = GetFullPathNameW(given.units, ROOM, full, NULL);
  if (!length) return NULL;
  if (length >= ROOM) return refuse(ERROR_FILENAME_EXCED_RANGE);
  if (length < SHORT_LIMIT || starts_with(full, long_form) || starts_with(full, L"\\\\.\\")) return full;

  size_t dropped = starts_with(full, L"\\\\") ? 2 : 0;
  const wchar_t *form = dropped ? long_network_form : long_form;
  wmemmove(full + wcslen(form), full + dropped, length + 1 - dropped);
  return wmemcpy(full, form, wcslen(form));
}

static char *narrow_after(arena *pool, const char *start, const wchar_t *string) {
  int size = WideCharToMultiByte(CP_UTF8, 0, string, -1, NULL, 0, NULL, NULL);
  char *bytes = strcpy(arena_alloc(pool, strlen(start) + (size_t)size + 1, 1), start);
  WideCharToMultiByte(CP_UTF8, 0, string, -1, bytes + strlen(start), size, NULL, NULL);
  return bytes;
}

const char *narrow(arena *pool, const wchar_t *string) { return narrow_after(pool, "", string); }

const char *narrow_path(arena *pool, const wchar_t *path) {
  char *bytes = starts_with(path, long_network_form)
                    ? narrow_after(pool, "//", path + wcslen(long_network_form))
                    : narrow_after(pool, "", path + (starts_with(path, long_form) ? wcslen(long_form) : 0));
  for (char *at = strchr(bytes, '\\'); at; at = strchr(at, '\\')) *at = '/';
  return bytes;
}

wchar_t *widen(const char *string, int length) {
  int count = MultiByteToWideChar(CP_UTF8, 0, string, length, NULL, 0);
  wchar_t *units = calloc((size_t)count + 1, sizeof *units);
  if (units) MultiByteToWideChar(CP_UTF8, 0, string, length, units, count);
  return units;
}

reason reason_for(DWORD code) {
  // Windows has two messages for this, by which part of the path is missing.
  if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND)
    return (reason){"No such file or directory"};
  reason out = {{0}};
  wchar_t units[REASON_CAPACITY / 3];
  DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  DWORD length = FormatMessageW(flags, NULL, code, 0, units, COUNT_OF(units), NULL);
  while (length && wcschr(L" .\r\n", units[length - 1])) length--;
  if (!length ||
      !WideCharToMultiByte(CP_UTF8, 0, units, (int)length, out.words, REASON_CAPACITY - 1, NULL, NULL))
    (void)snprintf(out.words, sizeof out.words, "error %lu", code);
  return out;
}
