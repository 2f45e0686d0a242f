// Files and folders. A function that takes an arena works inside arena_run() on it. One that fails leaves a
// message with the path and the system's reason. Paths are in UTF-8 on Windows too.
#ifndef WEFT_BASE_FILE_H
#define WEFT_BASE_FILE_H

#include "base/arena.h"

typedef struct {
  bool is_folder;
  bool is_private; // It is this user's, and nobody else may write it.
  uint64_t size;
  double modified; // In seconds since 1970.
} file_status;

// Whether something is there. Follows links.
bool file_inspect(const char *path, file_status *out);
// Whether something other than a folder is there.
bool file_exists(const char *path);

// The whole file, followed by a zero. NULL if it cannot be read, or has more than `limit` bytes.
char *file_read(arena *pool, const char *path, size_t limit, size_t *length);
// Makes or replaces a file that only this user can read. Others see the old file or the new, never a part.
bool file_write(arena *pool, const char *path, const void *bytes, size_t length);
// As file_write(), for a user's own file: it follows links, and keeps the mode or else takes the usual one.
bool file_replace(arena *pool, const char *path, const void *bytes, size_t length);
// Removes a file or an empty folder, if it can.
void file_remove(const char *path);
// Sets the time of modification to now, if it can.
void file_touch(const char *path);

// The one absolute path of the file, with no links or dots. NULL if it is not there.
const char *path_resolve(arena *pool, const char *path);
// The length of the "/" that starts the path, or on Windows of the "C:/", "C:" or "//server/share/". 0 if
// none.
size_t path_root_length(const char *path);
// `name` if that has a root, else `name` within the folder. On Windows, backslashes become slashes.
const char *path_join(arena *pool, const char *folder, const char *name);
// With the user's home folder in place of a leading "~/". NULL if it needs one, and there is none.
const char *path_expand_home(arena *pool, const char *path);
// The folder that holds the path: "" if it names none, which path_join() takes as the current one.
const char *path_folder(arena *pool, const char *path);
// What follows the path's folder.
const char *path_name(const char *path);

// Makes the folder and any that are missing above it, for this user alone. Whether it is now there.
bool folder_create(arena *pool, const char *path);
// A new private folder within `parent`, whose name starts with "weft-". NULL if it cannot be made.
const char *folder_create_unique(arena *pool, const char *parent);
// The names within it, NULL-ended. None if it cannot be read.
const char **folder_list(arena *pool, const char *path);
// The system's place for temporary files, and the user's for caches, which may be NULL.
const char *folder_for_temporaries(arena *pool);
const char *folder_for_caches(arena *pool);

#endif
