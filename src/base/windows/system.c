#include "base/system.h"

#include "base/file.h"
#include "base/text.h"
#include "base/windows/win32.h"

#include <stdlib.h>
#include <string.h>

// GetVersionEx() gives the version that the program's manifest knows of.
system_identity system_identify(arena *pool) {
  OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
  FARPROC get_version = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlGetVersion");
  if (get_version) ((LONG(WINAPI *)(OSVERSIONINFOW *))(void (*)(void))get_version)(&version);
  SYSTEM_INFO machine;
  GetNativeSystemInfo(&machine);
  return (system_identity){
      .name = "Windows",
      .release = arena_format(pool, "%lu.%lu.%lu", version.dwMajorVersion, version.dwMinorVersion,
                              version.dwBuildNumber),
      .machine = machine.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_ARM64 ? "aarch64" : "x86_64"};
}

// The pattern ends at a slash. Windows's own matching would try each file's short name too.
static bool fits(const char *name, const char *pattern) {
  if (!*pattern || *pattern == '/') return !*name;
  if (*pattern == '*') return fits(name, pattern + 1) || (*name && fits(name + 1, pattern));
  return *name && (*pattern == '?' || _strnicmp(name, pattern, 1) == 0) && fits(name + 1, pattern + 1);
}

typedef LIST(const char *) path_list;

static void add_matches(arena *pool, const char *prefix, const char *pattern, path_list *found) {
  const char *rest = pattern + strcspn(pattern, "/");
  for (const char **name = folder_list(pool, prefix[0] ? prefix : "."); *name; name++) {
    if (!fits(*name, pattern)) continue;
    const char *path = arena_format(pool, "%s%s%s", prefix, *name, *rest ? "/" : "");
    if (*rest)
      add_matches(pool, path, rest + 1, found);
    else
      LIST_PUSH(pool, *found, path);
  }
}

static int by_bytes(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **system_match(arena *pool, const char *prefix, const char *pattern) {
  int root = (int)path_root_length(pattern);
  path_list found = {0};
  add_matches(pool, arena_format(pool, "%s%.*s", prefix, root, pattern), pattern + root, &found);
  if (found.count) qsort((void *)found.items, found.count, sizeof *found.items, by_bytes);
  LIST_PUSH(pool, found, NULL);
  return found.items;
}

// There is no `sudo` to advise.
bool system_user_is_root(void) { return true; }

bool system_may_write(const char *path) {
  wide_path wide;
  if (!widen_path(path, &wide)) return false;
  HANDLE file =
      CreateFileW(wide.units, FILE_WRITE_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                  OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

typedef struct {
  arena *pool;
  const char *path;
} removal;

static void remove_all(void *context) {
  const removal *job = context;
  wide_path wide;
  if (!widen_path(job->path, &wide)) return;
  DWORD kind = GetFileAttributesW(wide.units) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
  if (kind == FILE_ATTRIBUTE_DIRECTORY)
    for (const char **name = folder_list(job->pool, job->path); *name; name++)
      remove_all(&(removal){job->pool, path_join(job->pool, job->path, *name)});
  file_remove(job->path);
}

void system_remove_tree(const char *path) {
  arena pool = {0};
  arena_run(&pool, remove_all, &(removal){&pool, path});
  arena_free(&pool);
}
