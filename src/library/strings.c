#include "library/strings.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 32 << 20 };

const char *const *strings_ended(arena *pool, string_list *list) {
  LIST_PUSH(pool, *list, NULL);
  list->count--;
  return list->items;
}

size_t strings_count(const char *const *strings) {
  size_t count = 0;
  while (strings[count]) count++;
  return count;
}

bool strings_have(const char *const *strings, const char *wanted) {
  for (; strings && *strings; strings++)
    if (strcmp(*strings, wanted) == 0) return true;
  return false;
}

void strings_join(text *out, const char *const *strings, const char *between) {
  for (size_t k = 0; strings[k]; k++) {
    if (k) text_add(out, between);
    text_add(out, strings[k]);
  }
}

static int weight(char character) {
  unsigned char byte = (unsigned char)character;
  if (byte >= 'A' && byte <= 'Z') return 256 + byte - 'A' + 'a';
  if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte >= 0x80) return 256 + byte;
  return byte == '_' ? ' ' + 1 : byte;
}

int strings_collate(const char *a, const char *b) {
  size_t k = 0;
  while (a[k] && weight(a[k]) == weight(b[k])) k++;
  return a[k] || b[k] ? weight(a[k]) - weight(b[k]) : strcmp(b, a); // Lower case first.
}

static int by_collation(const void *a, const void *b) {
  return strings_collate(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(string_list *list) {
  if (list->count) qsort(list->items, list->count, sizeof *list->items, by_collation);
}

size_t strings_packed_size(const char *const *strings) {
  size_t size = sizeof(char *);
  for (; *strings; strings++) size += sizeof(char *) + strlen(*strings) + 1;
  return (size + sizeof(char *) - 1) / sizeof(char *) * sizeof(char *);
}

const char **strings_pack(char **place, const char *const *strings) {
  size_t count = strings_count(strings);
  const char **packed = (const char **)*place;
  char *bytes = (char *)(packed + count + 1);
  for (size_t k = 0; k < count; k++) {
    size_t size = strlen(strings[k]) + 1;
    packed[k] = memcpy(bytes, strings[k], size);
    bytes += size;
  }
  packed[count] = NULL;
  *place += strings_packed_size(strings);
  return packed;
}

const char **strings_export(arena *pool, const char *const *strings) {
  char *block = malloc(strings_packed_size(strings));
  if (!block) arena_abandon(pool, fail_out_of_memory());
  return strings_pack(&block, strings);
}

struct map_entry {
  const char *key;
  void *value;
};

static struct map_entry *find_entry(const string_map *map, const char *key) {
  uint64_t hash = UINT64_C(14695981039346656037); // FNV-1a
  for (const char *at = key; *at; at++) hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
  for (hash ^= hash >> 32;; hash++) {
    struct map_entry *entry = &map->entries[hash & (map->capacity - 1)];
    if (!entry->key || strcmp(entry->key, key) == 0) return entry;
  }
}

void *map_get(const string_map *map, const char *key) {
  return map->count ? find_entry(map, key)->value : NULL;
}

void **map_place(arena *pool, string_map *map, const char *key) {
  if (2 * map->count >= map->capacity) {
    string_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->entries = ARENA_ARRAY(pool, struct map_entry, map->capacity);
    for (size_t k = 0; k < old.capacity; k++)
      if (old.entries[k].key) *find_entry(map, old.entries[k].key) = old.entries[k];
  }
  struct map_entry *entry = find_entry(map, key);
  if (!entry->key) {
    entry->key = key;
    map->count++;
  }
  return &entry->value;
}

void strings_add_new(arena *pool, string_list *list, string_map *seen, const char *string) {
  void **place = map_place(pool, seen, string);
  if (*place) return;
  *place = (void *)string;
  LIST_PUSH(pool, *list, string);
}

const char *read_text(arena *pool, const char *path) {
  file_status status;
  if (file_inspect(path, &status) && status.size > MAX_TEXT_BYTES)
    arena_fail(pool, WEFT_ERROR_UNSUPPORTED, "`%s` is larger than the limit of %d bytes", path,
               MAX_TEXT_BYTES);
  size_t length = 0;
  const char *bytes = file_read(pool, path, MAX_TEXT_BYTES, &length);
  if (!bytes) arena_abandon(pool, WEFT_ERROR_ARGUMENT);
  if (strlen(bytes) < length)
    arena_fail(pool, WEFT_ERROR_ARGUMENT, "`%s` is not text in UTF-8: it has zero bytes, as UTF-16 does",
               path);
  return bytes;
}

const char *skip_byte_order_mark(const char *bytes) {
  while (strncmp(bytes, "\xef\xbb\xbf", 3) == 0) bytes += 3;
  return bytes;
}

line line_at(const char *start) {
  const char *end = start + strcspn(start, "\r\n"), *next = end + (*end == '\r');
  return (line){start, end, next + (*next == '\n')};
}

const char *skip_blanks(const char *at) { return at + strspn(at, " \t"); }

const char *trimmed(arena *pool, const char *start, const char *end) {
  while (start < end && (*start == ' ' || *start == '\t')) start++;
  while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
  return arena_string(pool, start, (size_t)(end - start));
}
