// Kernel libraries: the annotations of shards, and the index and manifest.
#define _POSIX_C_SOURCE 200809L
#include "fuzz.h"

#include "library/library.h"
#include "library/outline.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool stays_inside(const char *path) { return path[0] != '/' && !strstr(path, ".."); }

static bool includes_stay_inside(arena *pool, const char *bytes) {
  outline found = {0};
  outline_add(pool, &found, bytes);
  for (size_t k = 0; k < found.includes.count; k++)
    if (!stays_inside(found.includes.items[k])) return false;
  return true;
}

static void select_shards(const char *folder) {
  const char **paths = NULL;
  accepted(weft_file_shards("main.cl", (const char *[]){folder, "-DB", NULL}, &paths));
  weft_free(paths);
}

// Each sorted shard comes after all that it depends on.
static void check_order(const weft_library *library) {
  const weft_library_info *info = weft_library_describe(library);
  EXPECT((info->sorted_count < info->count) == (*info->problem != '\0'));
  for (size_t k = 0; k < info->sorted_count; k++) {
    for (const char *const *stem = info->shards[k]->depends; *stem; stem++) {
      size_t place = 0;
      while (place < k && strcmp(info->shards[place]->stem, *stem) != 0) place++;
      EXPECT(place < k);
    }
  }
  const char **closure = NULL;
  if (!info->count) return;
  const char *last[] = {info->shards[info->count - 1]->stem, NULL};
  EXPECT(accepted(weft_library_closure(library, last, &closure)) == !*info->problem);
  weft_free(closure);
}

static void check_index(const weft_library *library) {
  weft_library *copy = NULL;
  if (!accepted(weft_library_write_index(library, "written.tsv"))) return;
  EXPECT(accepted(weft_library_open_index("written.tsv", &copy)));
  const weft_library_info *before = weft_library_describe(library), *after = weft_library_describe(copy);
  EXPECT(after->sorted_count == before->count);
  for (size_t k = 0; k < before->count; k++)
    EXPECT(strcmp(before->shards[k]->stem, after->shards[k]->stem) == 0);
  weft_library_release(copy);
  remove("written.tsv");
}

// ---- Annotations: the pieces between form feeds are a kernel's file and then shards ----

// Tagging changes no dependency, so a second one finds nothing to do.
static void check_tagging(const weft_library *library) {
  const char **changed = NULL, **again = NULL;
  weft_library *tagged = NULL;
  if (!accepted(weft_library_tag(library, 0, &changed))) return;
  EXPECT(accepted(weft_library_open("lib", 0, &tagged)));
  EXPECT(accepted(weft_library_tag(tagged, WEFT_LIBRARY_DRY_RUN, &again)) && !*again);
  weft_library_release(tagged);
  weft_free(changed);
  weft_free(again);
}

static bool run_annotations(arena *pool, sample input) {
  static const char *const paths[] = {"main.cl", "lib/a.cl", "lib/b.cl", "lib/c.cl", "lib/sub/d.cl"};
  const char **pieces = pieces_of(pool, input);
  mkdir("lib", S_IRWXU);
  mkdir("lib/sub", S_IRWXU);
  for (size_t k = 0; k < COUNT_OF(paths); k++) {
    const char *bytes = *pieces ? *pieces++ : NULL;
    if (bytes && !includes_stay_inside(pool, bytes)) return false;
    if (bytes)
      put_file(paths[k], sample_of(bytes));
    else
      remove(paths[k]);
  }
  select_shards("--library=lib");

  unsigned flags = input.size % 4 ? 0 : WEFT_LIBRARY_PLAIN;
  weft_library *library = NULL;
  if (!accepted(weft_library_open("lib", flags, &library))) return false;
  check_order(library);
  weft_calls *calls = NULL;
  accepted(weft_library_calls(library, "main.cl", &calls));
  weft_free(calls);
  if (!flags) check_tagging(library);
  weft_library_release(library);

  bool changed = false;
  const weft_tag tags[] = {{"depends", NULL}, {"provides", (const char *[]){"f", "g", NULL}}, {0}};
  if (accepted(weft_file_set_tags("main.cl", tags, 0, &changed)))
    EXPECT(accepted(weft_file_set_tags("main.cl", tags, WEFT_LIBRARY_DRY_RUN, &changed)) && !changed);
  return true;
}

static void add_annotation_seeds(samples *seeds) {
  samples shards = {.pool = seeds->pool};
  add_literals(&shards, "tests/library/test_*.c", "@");
  add_literals(&shards, "tests/library/test_modules.c", ";");
  add_files(&shards, "stdlib/include/weft/stats/[pt]*.h");
  for (size_t k = 0; k + 2 < shards.all.count; k++) {
    const sample *three = shards.all.items + k;
    add_seed(seeds, sample_of(arena_format(seeds->pool, "%s\f%s\f%s", three[0].bytes, three[1].bytes,
                                           three[2].bytes)));
  }
  add_seed(seeds,
           sample_of("// @depends: b\n// @library_deps: sub\nkernel void k(global T *x) { *x = f(M); }"
                     "\f// @provides: f\n// @depends: c\n#include \"b.cl\"\nint f(int x) { return g(x); }"
                     "\f#ifndef B\n#define M 1\n#endif\f// @load_order: 7\ntypedef enum { M } T;"
                     "\fstatic int g(int x) { return x; }"));
}

const fuzz_target annotations_target = {"annotations", run_annotations, add_annotation_seeds, 2048};

// ---- Tables: each input is tried as an index and as a manifest ----

static bool try_index(void) {
  weft_library *library = NULL;
  if (!accepted(weft_library_open_index("tree/" MANIFEST_NAME, &library))) return false;
  check_order(library);
  check_index(library);
  weft_library_release(library);
  return true;
}

static bool try_manifest(arena *pool, sample input) {
  weft_preload *rows = NULL, *copy = NULL;
  size_t count = 0, copy_count = 0;
  if (!accepted(weft_manifest_read("tree/" MANIFEST_NAME, &rows, &count))) return false;
  EXPECT(accepted(weft_manifest_write("written.tsv", rows, count)));
  EXPECT(accepted(weft_manifest_read("written.tsv", &copy, &copy_count)) && copy_count == count);
  remove("written.tsv");
  bool is_inside = includes_stay_inside(pool, input.bytes); // A manifest can name itself.
  for (size_t k = 0; k < count; k++) {
    EXPECT(rows[k].rank == copy[k].rank && rows[k].is_library == copy[k].is_library);
    EXPECT(strcmp(rows[k].path, copy[k].path) == 0);
    is_inside &= stays_inside(rows[k].path);
  }
  weft_free(rows);
  weft_free(copy);
  if (is_inside) select_shards("--library=tree");
  return true;
}

static bool run_indexes(arena *pool, sample input) {
  if (mkdir("tree", S_IRWXU) == 0) {
    mkdir("tree/sub", S_IRWXU);
    put_file("main.cl", sample_of("kernel void k(global int *x) { *x = f(); }"));
    put_file("tree/a.cl", sample_of("int f(void) { return g(); }"));
    put_file("tree/sub/b.cl", sample_of("int g(void) { return 1; }"));
  }
  put_file("tree/" MANIFEST_NAME, input);
  bool is_index = try_index();
  return try_manifest(pool, input) || is_index;
}

static void add_index_seeds(samples *seeds) {
  add_literals(seeds, "tests/library/test_*.c", "\t");
  add_literals(seeds, "tests/cli/test_lib.c", "\t");
  add_seed(seeds, sample_of("rank\tkind\trel_path\n2\tfile\ta.cl\n1\tlibrary\t\"sub\"\n"));
}

const fuzz_target indexes_target = {"indexes", run_indexes, add_index_seeds, 2048};
