#include "base/file.h"

#include "base/clock.h"
#include "base/counts.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/text.h"
#include "base/windows/privacy.h"

#include <stdatomic.h>
#include <string.h>
#include <wchar.h>

static bool refuse(const char *verb, const char *path) {
  fail(WEFT_ERROR_SYSTEM, "cannot %s `%s`: %s", verb, path, reason_for(GetLastError()).words);
  return false;
}

// Meanwhile others may do as they like with the file, as on Unix. NULL if it cannot be opened.
static HANDLE open_file(const char *path, DWORD access, DWORD disposition, SECURITY_ATTRIBUTES *attributes) {
  wide_path wide;
  if (!widen_path(path, &wide)) return NULL;
  HANDLE file =
      CreateFileW(wide.units, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, attributes,
                  disposition, disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : 0, NULL);
  return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static double seconds_since_1970(FILETIME time) {
  const double from_1601 = 11644473600;
  return 1e-7 * (double)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) - from_1601;
}

bool file_inspect(const char *path, file_status *out) {
  HANDLE file = open_file(path, FILE_READ_ATTRIBUTES | READ_CONTROL, OPEN_EXISTING, NULL);
  if (!file) return refuse("find", path);
  BY_HANDLE_FILE_INFORMATION facts;
  bool is_known = GetFileInformationByHandle(file, &facts) || refuse("find", path);
  if (is_known)
    *out = (file_status){.is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY,
                         .is_private = privacy_holds(file),
                         .size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
                         .modified = seconds_since_1970(facts.ftLastWriteTime)};
  CloseHandle(file);
  return is_known;
}

static DWORD attributes_of(const char *path) {
  wide_path wide;
  return widen_path(path, &wide) ? GetFileAttributesW(wide.units) : INVALID_FILE_ATTRIBUTES;
}

// INVALID_FILE_ATTRIBUTES has every bit.
bool file_exists(const char *path) { return !(attributes_of(path) & FILE_ATTRIBUTE_DIRECTORY); }

static bool folder_exists(const char *path) {
  return attributes_of(path) != INVALID_FILE_ATTRIBUTES && !file_exists(path);
}

// ---- Reading ----

typedef struct {
  HANDLE file;
  size_t limit;
  text contents;
  bool failed;
} reading;

static void read_all(void *context) {
  reading *in = context;
  char piece[16384];
  text_add(&in->contents, "");
  while (in->contents.length <= in->limit) {
    DWORD count = 0;
    in->failed =
        !ReadFile(in->file, piece, sizeof piece, &count, NULL) && GetLastError() != ERROR_BROKEN_PIPE;
    if (!count) return;
    text_append(&in->contents, piece, count);
  }
}

char *file_read(arena *pool, const char *path, size_t limit, size_t *length) {
  if (folder_exists(path)) {
    fail(WEFT_ERROR_SYSTEM, "cannot read `%s`: Is a directory", path);
    return NULL;
  }
  reading in = {open_file(path, GENERIC_READ, OPEN_EXISTING, NULL), limit, {.pool = pool}, false};
  if (!in.file) {
    refuse("read", path);
    return NULL;
  }
  weft_status status = arena_run(pool, read_all, &in);
  if (in.failed) refuse("read", path);
  CloseHandle(in.file);
  if (status != WEFT_OK) arena_abandon(pool, status);
  if (in.failed) return NULL;
  if (in.contents.length > limit) {
    fail(WEFT_ERROR_UNSUPPORTED, "cannot read `%s`: it is larger than the limit of %zu bytes", path, limit);
    return NULL;
  }
  *length = in.contents.length;
  return in.contents.bytes;
}

// ---- Writing ----

// A name that is unlikely to be taken. Whoever uses it checks that.
static const char *fresh_name(arena *pool, const char *start) {
  static atomic_uint count;
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return arena_format(pool, "%s%lx-%x", start, GetCurrentProcessId(),
                      (count++ << 16) ^ (unsigned)ticks.LowPart);
}

static bool write_all(HANDLE file, const char *bytes, size_t length) {
  for (DWORD count = 0; length; bytes += count, length -= count)
    if (!WriteFile(file, bytes, (DWORD)least(length, 1 << 30), &count, NULL) || !count) return false;
  return true;
}

// A file cannot be replaced while it is open, and virus scanners open every new one for a moment.
static bool move_over(const char *draft, const char *target) {
  enum { ATTEMPTS = 20 };
  wide_path from, to;
  if (!widen_path(draft, &from) || !widen_path(target, &to)) return false;
  for (int attempt = 1; !MoveFileExW(from.units, to.units, MOVEFILE_REPLACE_EXISTING); attempt++) {
    if (attempt == ATTEMPTS ||
        (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION))
      return false;
    clock_sleep(0.001 * attempt);
  }
  return true;
}

static bool write_whole(arena *pool, const char *path, const char *draft_start,
                        SECURITY_ATTRIBUTES *attributes, const void *bytes, size_t length) {
  const char *draft = NULL;
  HANDLE file = NULL;
  while (!file) {
    draft = fresh_name(pool, draft_start);
    file = open_file(draft, GENERIC_WRITE, CREATE_NEW, attributes);
    if (!file && GetLastError() != ERROR_FILE_EXISTS) return refuse("write", path);
  }
  bool written = write_all(file, bytes, length) || refuse("write", path);
  CloseHandle(file);
  if (written && (move_over(draft, path) || refuse("write", path))) return true;
  file_remove(draft);
  return false;
}

bool file_write(arena *pool, const char *path, const void *bytes, size_t length) {
  return write_whole(pool, path, arena_format(pool, "%s.", path), privacy_attributes(), bytes, length);
}

// The new file takes its folder's access list, as the old one will have done.
bool file_replace(arena *pool, const char *path, const void *bytes, size_t length) {
  if (folder_exists(path)) {
    fail(WEFT_ERROR_SYSTEM, "cannot write `%s`: it is not a plain file", path);
    return false;
  }
  const char *target = file_exists(path) ? path_resolve(pool, path) : path;
  return target &&
         write_whole(pool, target, path_join(pool, path_folder(pool, target), ".weft-"), NULL, bytes, length);
}

// A deleted file stays in its folder until the last handle to it closes, as a child's may do a moment late.
void file_remove(const char *path) {
  enum { ATTEMPTS = 20 };
  wide_path wide;
  if (!widen_path(path, &wide) || DeleteFileW(wide.units)) return;
  for (int attempt = 1;
       !RemoveDirectoryW(wide.units) && GetLastError() == ERROR_DIR_NOT_EMPTY && attempt < ATTEMPTS;
       attempt++)
    clock_sleep(0.001 * attempt);
}

void file_touch(const char *path) {
  HANDLE file = open_file(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, NULL);
  if (!file) return;
  FILETIME now;
  GetSystemTimePreciseAsFileTime(&now);
  SetFileTime(file, NULL, NULL, &now);
  CloseHandle(file);
}

// ---- Paths ----

const char *path_resolve(arena *pool, const char *path) {
  HANDLE file = open_file(path, 0, OPEN_EXISTING, NULL);
  if (!file) {
    refuse("find", path);
    return NULL;
  }
  wide_path real;
  DWORD length = GetFinalPathNameByHandleW(file, real.units, WIDE_PATH_CAPACITY, 0);
  CloseHandle(file);
  // The drivers of some RAM disks and shares cannot tell.
  return narrow_path(pool, length && length < WIDE_PATH_CAPACITY ? real.units : widen_path(path, &real));
}

size_t path_root_length(const char *path) {
  size_t length = (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':' ? 2 : 0;
  if (strspn(path, PATH_SEPARATORS) == 2) {
    length = 2 + strcspn(path + 2, PATH_SEPARATORS);
    if (path[length]) length += 1 + strcspn(path + length + 1, PATH_SEPARATORS);
  }
  return length + (strspn(path + length, PATH_SEPARATORS) != 0);
}

// ---- Folders ----

static bool make_folder(const char *path) {
  wide_path wide;
  return widen_path(path, &wide) && CreateDirectoryW(wide.units, privacy_attributes());
}

bool folder_create(arena *pool, const char *path) {
  if (folder_exists(path)) return true;
  const char *parent = path_folder(pool, path);
  if (parent[0] && strlen(parent) < strlen(path)) folder_create(pool, parent);
  if (make_folder(path)) return true;
  DWORD error = GetLastError();
  if (folder_exists(path)) return true;
  SetLastError(error);
  return refuse("make the folder", path);
}

const char *folder_create_unique(arena *pool, const char *parent) {
  do {
    const char *path = fresh_name(pool, path_join(pool, parent, "weft-"));
    if (make_folder(path)) return path;
  } while (GetLastError() == ERROR_ALREADY_EXISTS);
  refuse("make a folder in", parent);
  return NULL;
}

typedef struct {
  arena *pool;
  HANDLE search;
  WIN32_FIND_DATAW entry;
  LIST(const char *) names;
} listing;

static void list_all(void *context) {
  listing *in = context;
  do {
    if (wcscmp(in->entry.cFileName, L".") == 0 || wcscmp(in->entry.cFileName, L"..") == 0) continue;
    const char *name = narrow(in->pool, in->entry.cFileName);
    LIST_PUSH(in->pool, in->names, name);
  } while (FindNextFileW(in->search, &in->entry));
}

const char **folder_list(arena *pool, const char *path) {
  listing in = {.pool = pool, .search = INVALID_HANDLE_VALUE};
  wide_path pattern;
  if (path[0] && widen_path(path_join(pool, path, "*"), &pattern))
    in.search = FindFirstFileW(pattern.units, &in.entry);
  if (in.search != INVALID_HANDLE_VALUE) {
    weft_status status = arena_run(pool, list_all, &in);
    FindClose(in.search);
    if (status != WEFT_OK) arena_abandon(pool, status);
  }
  LIST_PUSH(pool, in.names, NULL);
  return in.names.items;
}

static bool is_ascii(const wchar_t *string) {
  while (*string && *string < 0x80) string++;
  return !*string;
}

// It is usually below the user's name. A compiler takes its arguments in the system's code page, which may
// lack that name's letters; the short form has none.
const char *folder_for_temporaries(arena *pool) {
  wchar_t path[MAX_PATH + 2] = L".", brief[MAX_PATH + 2];
  GetTempPathW(COUNT_OF(path), path);
  DWORD length = is_ascii(path) ? 0 : GetShortPathNameW(path, brief, COUNT_OF(brief));
  return narrow_path(pool, length && length < COUNT_OF(brief) ? brief : path);
}

const char *folder_for_caches(arena *pool) {
  const char *stated = process_variable("XDG_CACHE_HOME");
  if (!stated || !path_root_length(stated)) stated = process_variable("LOCALAPPDATA");
  return stated && path_root_length(stated) ? path_join(pool, "", stated) : NULL;
}
