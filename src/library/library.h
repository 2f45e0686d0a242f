// A folder of shards. All of it works inside arena_run().
#ifndef WEFT_LIBRARY_LIBRARY_H
#define WEFT_LIBRARY_LIBRARY_H

#include "library/order.h"
#include "library/strings.h"

#include <stdatomic.h>

#define MANIFEST_NAME "program_preload_manifest.tsv"

typedef struct {
  weft_shard_info info;
  size_t place; // In the library's `shards`.
} shard;

typedef LIST(shard *) shard_list;

struct weft_library {
  atomic_size_t references;
  arena pool;
  weft_library_info info;
  string_map by_stem;
  node_list *needs; // Places, for each place.
};

// The .cl files of a folder in the order of their stems, hidden ones aside.
const char *const *shard_paths(arena *pool, const char *folder, bool in_byte_order);
shard *shard_read(arena *pool, const char *path, bool is_plain);

// Sorts the shards, which are in the order of their names, into the library.
void library_arrange(arena *pool, weft_library *library, shard_list shards, bool leaves_first);
void library_require_sorted(arena *pool, const weft_library *library);
const char *const *library_closure(arena *pool, const weft_library *library, const char *const *stems);

// The files of opencltools.
shard_list index_read(arena *pool, const char *path);
void index_write(arena *pool, const weft_library *library, const char *path);
weft_preload *manifest_read(arena *pool, const char *path, size_t *count);
void manifest_write(arena *pool, const char *path, const weft_preload *rows, size_t count);

// The caller frees the result.
weft_calls *library_calls(arena *pool, const weft_library *library, const char *path);

#endif
