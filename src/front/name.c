#include "front/token.h"

#include <string.h>

static void grow(name_table *table) {
  size_t capacity = table->capacity ? 4 * table->capacity : 512;
  name **buckets = ARENA_ARRAY(table->pool, name *, capacity);
  for (size_t k = 0; k < table->capacity; k++) {
    while (table->buckets[k]) {
      name *moved = table->buckets[k];
      table->buckets[k] = moved->next;
      moved->next = buckets[moved->hash & (capacity - 1)];
      buckets[moved->hash & (capacity - 1)] = moved;
    }
  }
  table->buckets = buckets;
  table->capacity = capacity;
}

name *name_intern(name_table *table, const char *spelling, size_t length) {
  uint32_t hash = 2166136261U; // FNV-1a
  for (size_t k = 0; k < length; k++) hash = (hash ^ (unsigned char)spelling[k]) * 16777619U;

  if (table->count == table->capacity) grow(table);
  name **bucket = &table->buckets[hash & (table->capacity - 1)];
  for (name *known = *bucket; known; known = known->next)
    if (known->hash == hash && strncmp(known->text, spelling, length) == 0 && !known->text[length])
      return known;

  name *fresh = ARENA_NEW(table->pool, name);
  *fresh = (name){.text = arena_string(table->pool, spelling, length), .hash = hash, .next = *bucket};
  *bucket = fresh;
  table->count++;
  return fresh;
}
