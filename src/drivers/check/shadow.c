#include "drivers/check/shadow.h"

enum { PAGE_BYTES = 1024 };

// A page has one mark for each `grain` bytes, the narrowest cell that has been written in it.
struct shadow_page {
  shadow_mark *marks;
  uint32_t grain;
};

static shadow_marks marks_of(const struct shadow_page *page, uint64_t offset, uint32_t bytes) {
  return (shadow_marks){page->marks + (uint32_t)(offset % PAGE_BYTES) / page->grain,
                        bytes > page->grain ? bytes / page->grain : 1};
}

shadow_marks shadow_read(const shadow *map, uint64_t offset, uint32_t bytes) {
  const struct shadow_page *page = map->pages ? &map->pages[offset / PAGE_BYTES] : NULL;
  return page && page->marks ? marks_of(page, offset, bytes) : (shadow_marks){0};
}

shadow_marks shadow_write(arena *pool, shadow *map, uint64_t offset, uint32_t bytes) {
  if (!map->pages) map->pages = ARENA_ARRAY(pool, struct shadow_page, map->size / PAGE_BYTES + 1);
  struct shadow_page *page = &map->pages[offset / PAGE_BYTES];
  if (!page->marks || page->grain > bytes) {
    shadow_mark *finer = ARENA_ARRAY(pool, shadow_mark, PAGE_BYTES / bytes);
    for (uint32_t i = 0; page->marks && i < PAGE_BYTES / bytes; i++)
      finer[i] = page->marks[i * bytes / page->grain];
    *page = (struct shadow_page){finer, bytes};
  }
  return marks_of(page, offset, bytes);
}
