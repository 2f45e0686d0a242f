#include "library/library.h"

#include "base/bitset.h"
#include "base/file.h"
#include "library/tags.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROBLEMS = 10 };

static const char *stem_of(arena *pool, const char *path) {
  const char *name = path_name(path);
  size_t length = strlen(name);
  return arena_string(pool, name, length > 3 && strcmp(name + length - 3, ".cl") == 0 ? length - 3 : length);
}

static int by_bytes(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *const *shard_paths(arena *pool, const char *folder, bool in_byte_order) {
  file_status status;
  if (!file_inspect(folder, &status)) arena_abandon(pool, WEFT_ERROR_ARGUMENT);
  if (!status.is_folder)
    arena_fail(pool, WEFT_ERROR_ARGUMENT, "`%s` is a file, and a library is a folder of .cl files", folder);

  string_list stems = {0}, paths = {0};
  for (const char **name = folder_list(pool, folder); *name; name++) {
    const char *stem = stem_of(pool, *name);
    if (**name != '.' && strcmp(stem, *name) != 0) LIST_PUSH(pool, stems, stem);
  }
  strings_sort(&stems);
  if (in_byte_order && stems.count) qsort(stems.items, stems.count, sizeof *stems.items, by_bytes);
  for (size_t k = 0; k < stems.count; k++) {
    const char *path = path_join(pool, folder, arena_format(pool, "%s.cl", stems.items[k]));
    if (!file_inspect(path, &status) || !status.is_folder) LIST_PUSH(pool, paths, path);
  }
  return strings_ended(pool, &paths);
}

shard *shard_read(arena *pool, const char *path, bool is_plain) {
  static const char *const none[] = {NULL};
  shard *read = ARENA_NEW(pool, shard);
  weft_shard_info *info = &read->info;
  info->path = arena_string(pool, path, strlen(path));
  info->stem = stem_of(pool, path);
  info->text = read_text(pool, path);
  info->tags = tags_parse(pool, info->text);
  info->depends = is_plain ? tags_plain_depends(pool, info->text) : tags_find(info->tags, "depends");
  if (!info->depends) info->depends = none;
  return read;
}

static node_list *find_needs(arena *pool, const weft_library *library, shard_list shards) {
  node_list *needs = ARENA_ARRAY(pool, node_list, shards.count);
  for (size_t k = 0; k < shards.count; k++)
    for (const char *const *stem = shards.items[k]->info.depends; *stem; stem++) {
      const shard *needed = map_get(&library->by_stem, *stem);
      LIST_PUSH(pool, needs[shards.items[k]->place], needed ? needed->place : UNKNOWN_NODE);
    }
  return needs;
}

static const char *const *const *name_cycles(arena *pool, const ordering *order, shard_list shards) {
  const char *const **cycles = ARENA_ARRAY(pool, const char *const *, order->cycles.count + 1);
  for (size_t k = 0; k < order->cycles.count; k++) {
    node_list cycle = order->cycles.items[k];
    string_list stems = {0};
    for (size_t step = 0; step <= cycle.count; step++)
      LIST_PUSH(pool, stems, shards.items[cycle.items[step % cycle.count]]->info.stem);
    cycles[k] = strings_ended(pool, &stems);
  }
  return cycles;
}

static const char *describe_problem(arena *pool, const weft_library *library) {
  const weft_library_info *info = &library->info;
  if (info->sorted_count == info->count) return "";
  text out = {.pool = pool};
  size_t causes = 0;
  text_format(&out, "%zu of %zu shards cannot be ordered:", info->count - info->sorted_count, info->count);
  for (size_t k = info->sorted_count; k < info->count; k++)
    for (const char *const *stem = info->shards[k]->depends; *stem; stem++)
      if (!map_get(&library->by_stem, *stem) && causes++ < MOST_PROBLEMS)
        text_format(&out, "\n  `%s` depends on `%s`, and there is no %s.cl", info->shards[k]->path, *stem,
                    *stem);
  for (const char *const *const *cycle = info->cycles; *cycle; cycle++) {
    if (causes++ >= MOST_PROBLEMS) continue;
    text_add(&out, "\n  a cycle: ");
    strings_join(&out, *cycle, " -> ");
  }
  if (causes > MOST_PROBLEMS) text_format(&out, "\n  and %zu more", causes - MOST_PROBLEMS);
  return text_string(&out);
}

void library_arrange(arena *pool, weft_library *library, shard_list shards, bool leaves_first) {
  for (size_t k = 0; k < shards.count; k++) {
    shard *added = shards.items[k];
    void **place = map_place(pool, &library->by_stem, added->info.stem);
    if (*place) arena_fail(pool, WEFT_ERROR_ARGUMENT, "two shards are called `%s`", added->info.stem);
    *place = added;
    added->place = k;
  }
  ordering order = order_nodes(pool, find_needs(pool, library, shards), shards.count, leaves_first);
  const weft_shard_info **sorted = ARENA_ARRAY(pool, const weft_shard_info *, shards.count + 1);
  for (size_t k = 0; k < shards.count; k++) {
    shard *placed = shards.items[order.nodes.items[k]];
    placed->place = k;
    sorted[k] = &placed->info;
  }
  library->needs = find_needs(pool, library, shards);
  library->info =
      (weft_library_info){shards.count, order.sorted_count, sorted, name_cycles(pool, &order, shards), ""};
  library->info.problem = describe_problem(pool, library);
}

void library_require_sorted(arena *pool, const weft_library *library) {
  if (*library->info.problem) arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s", library->info.problem);
}

const char *const *library_closure(arena *pool, const weft_library *library, const char *const *stems) {
  size_t words = bitset_words(library->info.count);
  uint64_t *reached = ARENA_ARRAY(pool, uint64_t, words);
  node_list pending = {0};
  for (; *stems; stems++) {
    const shard *root = map_get(&library->by_stem, *stems);
    if (!root) arena_fail(pool, WEFT_ERROR_ARGUMENT, "the library has no shard called `%s`", *stems);
    if (root->place >= library->info.sorted_count) library_require_sorted(pool, library);
    bitset_add(reached, root->place);
    LIST_PUSH(pool, pending, root->place);
  }
  while (pending.count) {
    node_list needs = library->needs[pending.items[--pending.count]];
    for (size_t k = 0; k < needs.count; k++) {
      if (!bitset_has(reached, needs.items[k])) LIST_PUSH(pool, pending, needs.items[k]);
      bitset_add(reached, needs.items[k]);
    }
  }
  string_list closure = {0};
  BITSET_EACH (place, reached, words) LIST_PUSH(pool, closure, library->info.shards[place]->stem);
  return strings_ended(pool, &closure);
}
