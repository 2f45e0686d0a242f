#include "base/arena.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32) && defined(__x86_64__)
// With no frame, a jump does not unwind. Unwinding can hang on a frame that ends in a call that never
// returns.
#undef setjmp
#define setjmp(buffer) _setjmp(buffer, NULL)
#endif

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

// ASan sees only whole blocks, unless it is told of each piece and of a gap after it.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

enum { BLOCK_SIZE = 64 * 1024, ALIGNMENT = 16 };

struct arena_block {
  struct arena_block *next;
  size_t used, size;
  _Alignas(ALIGNMENT) unsigned char bytes[];
};

struct arena_escape {
  jmp_buf jump;
  volatile weft_status status;
};

weft_status arena_run(arena *pool, void (*work)(void *context), void *context) {
  struct arena_escape escape = {.status = WEFT_OK};
  struct arena_escape *outer = pool->escape;
  pool->escape = &escape;
  if (setjmp(escape.jump) == 0) work(context);
  pool->escape = outer;
  return escape.status;
}

void arena_abandon(arena *pool, weft_status status) {
  while (!pool->escape) pool = pool->parent;
  pool->escape->status = status;
  longjmp(pool->escape->jump, 1);
}

void arena_fail(arena *pool, weft_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_with(status, format, arguments);
  va_end(arguments);
  arena_abandon(pool, status);
}

static struct arena_block *add_block(arena *pool, size_t needed) {
  bool large = needed > BLOCK_SIZE / 4;
  size_t size = large ? needed : BLOCK_SIZE;
  struct arena_block *block = large ? calloc(1, sizeof *block + size) : malloc(sizeof *block + size);
  if (!block) arena_abandon(pool, fail_out_of_memory());
  block->used = 0;
  block->size = size;
  ASAN_POISON_MEMORY_REGION(block->bytes, size);

  // A large piece gets a block of its own, behind the one that still has room.
  struct arena_block **place = large && pool->blocks ? &pool->blocks->next : &pool->blocks;
  block->next = *place;
  *place = block;
  return block;
}

void *arena_alloc(arena *pool, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    arena_abandon(pool, fail_out_of_memory());
  size_t needed = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + GAP;

  struct arena_block *block = pool->blocks;
  if (!block || block->size - block->used < needed) block = add_block(pool, needed);
  void *piece = block->bytes + block->used;
  block->used += needed;
  ASAN_UNPOISON_MEMORY_REGION(piece, bytes);
  // A shared block is cleared piece by piece, since most passes use little of their scratch arena's.
  return block->size == BLOCK_SIZE ? memset(piece, 0, bytes) : piece;
}

void *arena_copy(arena *pool, const void *from, size_t size) {
  void *copy = arena_alloc(pool, size, 1);
  if (size) memcpy(copy, from, size);
  return copy;
}

char *arena_string(arena *pool, const char *from, size_t length) {
  char *copy = arena_alloc(pool, length + 1, 1);
  if (length) memcpy(copy, from, length);
  return copy;
}

void *arena_grow(arena *pool, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  size_t larger = count < 4 ? 8 : 2 * count;
  void *moved = arena_alloc(pool, larger, size);
  if (count) memcpy(moved, items, count * size);
  *capacity = larger;
  return moved;
}

arena *arena_scratch(arena *pool) {
  if (!pool->scratch) pool->scratch = ARENA_NEW(pool, arena);
  pool->scratch->parent = pool;
  return pool->scratch;
}

void arena_free(arena *pool) {
  if (pool->scratch) arena_free(pool->scratch);
  pool->scratch = NULL;
  while (pool->blocks) {
    struct arena_block *block = pool->blocks;
    pool->blocks = block->next;
    free(block);
  }
}
