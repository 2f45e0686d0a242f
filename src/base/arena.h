// Memory that is freed all at once. The compiler keeps everything in arenas, so it can abandon its work at
// any depth without a leak: inside arena_run(), allocation never returns NULL, and failure is a jump.
#ifndef WEFT_BASE_ARENA_H
#define WEFT_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>

// A zeroed arena is empty and ready. One thread uses it at a time.
typedef struct arena {
  struct arena_block *blocks;
  struct arena_escape *escape;
  struct arena *parent, *scratch;
} arena;

// Calls work(context). Returns WEFT_OK, or the status with which the work was abandoned. May nest.
weft_status arena_run(arena *pool, void (*work)(void *context), void *context);

// Abandon the innermost arena_run() on this arena: with a new message, or with the one that fail() left.
_Noreturn void arena_fail(arena *pool, weft_status status, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void arena_abandon(arena *pool, weft_status status);

// These work only inside arena_run(). Memory is zeroed, and aligned for any scalar.
void *arena_alloc(arena *pool, size_t count, size_t size);
void *arena_copy(arena *pool, const void *from, size_t size);
char *arena_string(arena *pool, const char *from, size_t length);
char *arena_format(arena *pool, const char *format, ...) PRINTF_LIKE(2, 3);
void *arena_grow(arena *pool, void *items, size_t count, size_t *capacity, size_t size);

// The arena's one companion, for what a step needs only while it runs. It may be freed and used again at any
// time, is freed with the arena, and its failures abandon the arena's work.
arena *arena_scratch(arena *pool);

void arena_free(arena *pool);

#define ARENA_NEW(pool, type) ((type *)arena_alloc(pool, 1, sizeof(type)))
#define ARENA_ARRAY(pool, type, count) ((type *)arena_alloc(pool, count, sizeof(type)))

// A growing array in an arena; zeroed, it is empty. LIST_PUSH reads `list` more than once, and its value must
// not itself push to that list.
#define LIST(type)                                                                                           \
  struct {                                                                                                   \
    type *items;                                                                                             \
    size_t count, capacity;                                                                                  \
  }
#define LIST_PUSH(pool, list, ...)                                                                           \
  do {                                                                                                       \
    (list).items = arena_grow(pool, (list).items, (list).count, &(list).capacity, sizeof *(list).items);     \
    (list).items[(list).count] = (__VA_ARGS__);                                                              \
    (list).count++;                                                                                          \
  } while (0)

#endif
