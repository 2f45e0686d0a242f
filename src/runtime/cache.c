// An entry is a file named by its key: a header, then the driver's bytes.
#include "runtime/cache.h"

#include "base/file.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRY_BYTES = 64 << 20 };

static const char suffix[] = ".weft";

typedef struct {
  char format[16];
  digest checksum; // Of the key and the bytes, so that an entry under another's name is refused too.
} entry_header;

static entry_header header_for(const digest *key, const void *bytes, size_t size) {
  sha256 hash = sha256_start();
  sha256_add(&hash, key, sizeof *key);
  sha256_add(&hash, bytes, size);
  return (entry_header){.format = "weft cache 1\n", .checksum = sha256_finish(&hash)};
}

// An entry is code that this process will run, so nobody else may have been able to put it there.
static bool is_trusted(const char *folder) {
  static atomic_bool has_warned;
  file_status status;
  if (!folder || !file_inspect(folder, &status) || !status.is_folder) return false;
  if (!status.is_private && !atomic_exchange(&has_warned, true))
    host_warn("compiled kernels are not kept in `%s`, because other users can write there", folder);
  return status.is_private;
}

static const char *entry_path(arena *pool, const char *folder, const digest *key) {
  char name[DIGEST_HEX_SIZE];
  digest_hex(key, name);
  return path_join(pool, folder, arena_format(pool, "%s%s", name, suffix));
}

const void *cache_load(arena *pool, const digest *key, size_t *size) {
  const char *folder = settings_cache_folder(pool);
  if (!is_trusted(folder)) return NULL;
  const char *path = entry_path(pool, folder, key);
  file_status status;
  if (!file_inspect(path, &status) || !status.is_private || status.size < sizeof(entry_header)) return NULL;
  size_t length = 0;
  const char *entry = file_read(pool, path, sizeof(entry_header) + MAX_ENTRY_BYTES, &length);
  if (!entry || length < sizeof(entry_header)) return NULL;

  const char *bytes = entry + sizeof(entry_header);
  entry_header expected = header_for(key, bytes, length - sizeof expected);
  if (memcmp(entry, &expected, sizeof expected) != 0) return NULL;
  file_touch(path);
  *size = length - sizeof expected;
  return bytes;
}

typedef struct {
  const char *path;
  file_status status;
} stored_file;

static int by_last_use(const void *a, const void *b) {
  double first = ((const stored_file *)a)->status.modified,
         second = ((const stored_file *)b)->status.modified;
  return (first > second) - (first < second);
}

// An entry, or the draft of one that a killed process left. The folder may hold the user's own files too.
static bool is_ours(const char *name) {
  size_t digits = strspn(name, "0123456789abcdef");
  return digits == DIGEST_HEX_SIZE - 1 && strncmp(name + digits, suffix, strlen(suffix)) == 0;
}

static void trim(arena *pool, const char *folder) {
  LIST(stored_file) files = {0};
  uint64_t bytes = 0;
  for (const char **name = folder_list(pool, folder); *name; name++) {
    stored_file file = {.path = path_join(pool, folder, *name)};
    if (!is_ours(*name) || !file_inspect(file.path, &file.status)) continue;
    LIST_PUSH(pool, files, file);
    bytes += file.status.size;
  }
  if (bytes <= CACHE_MAX_BYTES && files.count <= CACHE_MAX_ENTRIES) return;

  qsort(files.items, files.count, sizeof *files.items, by_last_use);
  for (size_t i = 0; i < files.count && (bytes > CACHE_MAX_BYTES || files.count - i > CACHE_MAX_ENTRIES);
       i++) {
    file_remove(files.items[i].path);
    bytes -= files.items[i].status.size;
  }
}

void cache_store(arena *pool, const digest *key, const void *bytes, size_t size) {
  const char *folder = settings_cache_folder(pool);
  if (size > MAX_ENTRY_BYTES || !folder || !folder_create(pool, folder) || !is_trusted(folder)) return;
  entry_header header = header_for(key, bytes, size);
  char *entry = arena_alloc(pool, sizeof header + size, 1);
  memcpy(entry, &header, sizeof header);
  memcpy(entry + sizeof header, bytes, size);
  if (file_write(pool, entry_path(pool, folder, key), entry, sizeof header + size)) trim(pool, folder);
}
