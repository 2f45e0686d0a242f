#include "base/library.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/windows/win32.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// What the library needs is looked for beside it first.
static HMODULE load_path(const wchar_t *path) {
  return path ? LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH) : NULL;
}

// Beside the program, among the system's, and on PATH. The usual search would try the current folder too.
static HMODULE load_name(const char *name) {
  const char *variable = process_variable("PATH");
  wchar_t *wide = widen(name, -1), *folders = variable && variable[0] ? widen(variable, -1) : NULL;
  HMODULE library = wide ? LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) : NULL;
  DWORD error = wide ? GetLastError() : ERROR_NOT_ENOUGH_MEMORY;
  wide_path found;
  DWORD length = !library && wide && folders
                     ? SearchPathW(folders, wide, NULL, WIDE_PATH_CAPACITY, found.units, NULL)
                     : 0;
  if (length && length < WIDE_PATH_CAPACITY && !(library = load_path(found.units))) error = GetLastError();
  free(folders);
  free(wide);
  SetLastError(error);
  return library;
}

weft_status library_open(const char *const *names, shared_library **out) {
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); // A bad file must not open a window.
  HMODULE library = NULL;
  for (size_t i = 0; names[i] && !library; i++) {
    wide_path path;
    library = path_name(names[i]) == names[i] ? load_name(names[i]) : load_path(widen_path(names[i], &path));
    DWORD error = GetLastError();
    if (library || i > 0) continue;
    fail(WEFT_ERROR_UNAVAILABLE, "%s: %s", names[i],
         error == ERROR_BAD_EXE_FORMAT ? "it is not a DLL for this processor" : reason_for(error).words);
  }
  SetThreadErrorMode(mode, NULL);
  if (!library) return WEFT_ERROR_UNAVAILABLE;
  *out = (shared_library *)library;
  return WEFT_OK;
}

void library_close(shared_library *library) {
  if (library) FreeLibrary((HMODULE)library);
}

typedef struct {
  arena pool;
  const char *path;
} discarding;

static void move_to_bin(void *context) {
  enum { SWEEP_INTERVAL = 32 };
  static atomic_uint count;
  discarding *job = context;
  arena *pool = &job->pool;
  const char *folder = path_folder(pool, job->path),
             *bin = path_join(pool, path_folder(pool, folder), "weft-loaded");
  file_status status;
  if (!folder_create(pool, bin) || !file_inspect(bin, &status) || !status.is_private) return;
  if (count++ % SWEEP_INTERVAL == 0)
    for (const char **name = folder_list(pool, bin); *name; name++) file_remove(path_join(pool, bin, *name));
  wide_path from, to;
  if (widen_path(job->path, &from) &&
      widen_path(arena_format(pool, "%s/%s.dll", bin, path_name(folder)), &to))
    MoveFileW(from.units, to.units);
}

// A loaded DLL cannot be deleted, but it can be moved. It goes to a bin that all of the user's processes
// sweep, which removes just those that are no longer loaded.
void library_discard_file(const char *path) {
  file_remove(path);
  if (!file_exists(path)) return;
  discarding job = {.path = path};
  arena_run(&job.pool, move_to_bin, &job);
  arena_free(&job.pool);
}

void library_keep_self(void) {
  static const wchar_t marker;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &marker,
                     &(HMODULE){0});
}

library_function *library_find(shared_library *library, const char *name) {
  return (library_function *)GetProcAddress((HMODULE)library, name);
}

shared_library *library_hold(library_function *function) {
  HMODULE owner = NULL;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const wchar_t *)(uintptr_t)function, &owner);
  return (shared_library *)owner;
}
