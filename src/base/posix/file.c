#define _GNU_SOURCE
#include "base/file.h"

#include "base/platform.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static bool refuse(const char *verb, const char *path) {
  fail(WEFT_ERROR_SYSTEM, "cannot %s `%s`: %s", verb, path, strerror(errno));
  return false;
}

bool file_inspect(const char *path, file_status *out) {
  struct stat status;
  if (stat(path, &status) != 0) return refuse("find", path);
  *out = (file_status){
      .is_folder = S_ISDIR(status.st_mode),
      .is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)),
      .size = (uint64_t)status.st_size,
      .modified = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
  };
  return true;
}

bool file_exists(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

typedef struct {
  int descriptor;
  size_t limit;
  text contents;
  bool failed;
} reading;

// Reads to the end rather than to the stated size, which pipes and files under /proc do not have.
static void read_all(void *context) {
  reading *in = context;
  char piece[16384];
  text_add(&in->contents, "");
  while (in->contents.length <= in->limit) {
    ssize_t count = read(in->descriptor, piece, sizeof piece);
    if (count < 0 && errno == EINTR) continue;
    in->failed = count < 0;
    if (count <= 0) return;
    text_append(&in->contents, piece, (size_t)count);
  }
}

char *file_read(arena *pool, const char *path, size_t limit, size_t *length) {
  reading in = {.descriptor = open(path, O_RDONLY | O_CLOEXEC), .limit = limit, .contents = {.pool = pool}};
  if (in.descriptor < 0) {
    refuse("read", path);
    return NULL;
  }
  weft_status status = arena_run(pool, read_all, &in);
  if (in.failed) refuse("read", path);
  close(in.descriptor);
  if (status != WEFT_OK) arena_abandon(pool, status);
  if (in.failed) return NULL;
  if (in.contents.length > limit) {
    fail(WEFT_ERROR_UNSUPPORTED, "cannot read `%s`: it is larger than the limit of %zu bytes", path, limit);
    return NULL;
  }
  *length = in.contents.length;
  return in.contents.bytes;
}

static bool write_all(int descriptor, const char *bytes, size_t length) {
  while (length) {
    ssize_t count = write(descriptor, bytes, length);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes += count;
    length -= (size_t)count;
  }
  return true;
}

bool file_write(arena *pool, const char *path, const void *bytes, size_t length) {
  char *draft = arena_format(pool, "%s.XXXXXX", path);
  int descriptor = mkostemp(draft, O_CLOEXEC);
  if (descriptor < 0) return refuse("write", path);
  bool written = write_all(descriptor, bytes, length);
  if (close(descriptor) == 0 && written && rename(draft, path) == 0) return true;
  refuse("write", path);
  file_remove(draft);
  return false;
}

bool file_replace(arena *pool, const char *path, const void *bytes, size_t length) {
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    fail(WEFT_ERROR_SYSTEM, "cannot write `%s`: it is not a plain file", path);
    return false;
  }
  const char *target = exists ? path_resolve(pool, path) : path, *draft = NULL;
  if (!target) return false;
  int descriptor = -1;
  for (unsigned attempt = 0; descriptor < 0; attempt++) { // mkstemp() would ignore the umask.
    draft = path_join(pool, path_folder(pool, target), arena_format(pool, ".weft-%d-%u", getpid(), attempt));
    descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (descriptor < 0 && errno != EEXIST) return refuse("write", path);
  }
  // Only some users may keep another's ownership.
  bool written = (!exists || ((fchown(descriptor, old.st_uid, old.st_gid) == 0 || errno != EIO) &&
                              fchmod(descriptor, old.st_mode & 07777) == 0)) &&
                 write_all(descriptor, bytes, length);
  if (close(descriptor) == 0 && written && rename(draft, target) == 0) return true;
  refuse("write", path);
  file_remove(draft);
  return false;
}

void file_remove(const char *path) { (void)remove(path); }

void file_touch(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

const char *path_resolve(arena *pool, const char *path) {
  char resolved[PATH_MAX];
  if (realpath(path, resolved)) return arena_string(pool, resolved, strlen(resolved));
  refuse("find", path);
  return NULL;
}

size_t path_root_length(const char *path) { return path[0] == '/'; }

bool folder_create(arena *pool, const char *path) {
  char *prefix = arena_string(pool, path, strlen(path));
  for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(prefix, S_IRWXU);
    *slash = '/';
  }
  if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST) return refuse("make the folder", path);
  if (!file_exists(path)) return true;
  errno = ENOTDIR;
  return refuse("make the folder", path);
}

const char *folder_create_unique(arena *pool, const char *parent) {
  const char *path = mkdtemp(arena_format(pool, "%s/weft-XXXXXX", parent));
  if (!path) refuse("make a folder in", parent);
  return path;
}

typedef struct {
  arena *pool;
  DIR *folder;
  LIST(const char *) names;
} listing;

static void list_all(void *context) {
  listing *in = context;
  for (const struct dirent *entry = readdir(in->folder); entry; entry = readdir(in->folder)) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    const char *name = arena_string(in->pool, entry->d_name, strlen(entry->d_name));
    LIST_PUSH(in->pool, in->names, name);
  }
}

const char **folder_list(arena *pool, const char *path) {
  listing in = {.pool = pool, .folder = opendir(path)};
  if (in.folder) {
    weft_status status = arena_run(pool, list_all, &in);
    closedir(in.folder);
    if (status != WEFT_OK) arena_abandon(pool, status);
  }
  LIST_PUSH(pool, in.names, NULL);
  return in.names.items;
}

const char *folder_for_temporaries(arena *pool) {
  const char *path = getenv("TMPDIR");
  return path_join(pool, "", path && access(path, W_OK) == 0 ? path : "/tmp");
}

const char *folder_for_caches(arena *pool) {
  const char *stated = getenv("XDG_CACHE_HOME");
  if (stated && stated[0] == '/') return stated;
  return path_expand_home(pool, ON_MACOS ? "~/Library/Caches" : "~/.cache");
}
