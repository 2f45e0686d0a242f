// Paths as text.
#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/text.h"

#include <string.h>

static bool is_separator(char character) { return character && strchr(PATH_SEPARATORS, character); }

const char *path_join(arena *pool, const char *folder, const char *name) {
  if (path_root_length(name)) folder = "";
  size_t length = strlen(folder);
  bool is_drive = length == 2 && path_root_length(folder) == 2;
  bool needs_slash = length && !is_separator(folder[length - 1]) && !is_drive;
  char *path = arena_format(pool, "%s%s%s", folder, needs_slash ? "/" : "", name);
  for (char *at = path; *at; at++)
    if (is_separator(*at)) *at = '/';
  return path;
}

const char *path_expand_home(arena *pool, const char *path) {
  if (path[0] != '~' || (path[1] && !is_separator(path[1]))) return path_join(pool, "", path);
  const char *home = process_variable(UNIX_OR_WINDOWS("HOME", "USERPROFILE"));
  if (!home || !path_root_length(home)) return NULL;
  return path_join(pool, "", arena_format(pool, "%s%s", home, path + 1));
}

const char *path_name(const char *path) {
  const char *first = path + path_root_length(path), *name = first + strlen(first);
  while (name > first && !is_separator(name[-1])) name--;
  return name;
}

const char *path_folder(arena *pool, const char *path) {
  size_t length = (size_t)(path_name(path) - path);
  return arena_string(pool, path, length > path_root_length(path) ? length - 1 : length);
}
