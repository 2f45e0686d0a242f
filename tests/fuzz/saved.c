// Saved modules. The last 32 bytes are made their checksum, so that a change gets past it.
#include "fuzz.h"

#include "base/sha256.h"

#include <stdlib.h>
#include <string.h>

static weft_module *load(const void *bytes, size_t size) {
  weft_module *module = NULL;
  accepted(weft_module_load(bytes, size, &module));
  return module;
}

// What loads can be saved again, and then has the same kernels.
static void save_again(const weft_module *module) {
  void *bytes = NULL;
  size_t size = 0;
  EXPECT(weft_module_save(module, &bytes, &size) == WEFT_OK);
  weft_module *copy = load(bytes, size);
  EXPECT(copy);
  const weft_module_info *before = weft_module_describe(module), *after = weft_module_describe(copy);
  EXPECT(before->kernel_count == after->kernel_count);
  for (size_t k = 0; k < before->kernel_count; k++)
    EXPECT(strcmp(before->kernel_names[k], after->kernel_names[k]) == 0);
  weft_module_release(copy);
  weft_free(bytes);
}

static bool run(arena *pool, sample input) {
  char *repaired = arena_copy(pool, input.bytes, input.size);
  if (input.size >= sizeof(digest)) {
    sha256 hash = sha256_start();
    sha256_add(&hash, repaired, input.size - sizeof(digest));
    digest checksum = sha256_finish(&hash);
    memcpy(repaired + input.size - sizeof checksum, &checksum, sizeof checksum);
  }
  if (memcmp(repaired, input.bytes, input.size) != 0) EXPECT(!load(input.bytes, input.size));
  weft_module *module = load(repaired, input.size);
  if (module) save_again(module);
  weft_module_release(module);
  return module != NULL;
}

static void add_saved(samples *seeds, const char *source) {
  sample saved = source_as_saved(seeds->pool, sample_of(source));
  add_seed(seeds, (sample){arena_copy(seeds->pool, saved.bytes, saved.size), saved.size});
  free((void *)saved.bytes);
}

static void add_seeds(samples *seeds) {
  samples sources = {.pool = seeds->pool};
  add_literals(&sources, "tests/runtime/test_saving.c", "kernel void ");
  add_files(&sources, "examples/transpose.cl");
  for (size_t k = 0; k < sources.all.count; k++) add_saved(seeds, sources.all.items[k].bytes);
  add_saved(seeds,
            "-DN=2\n-Iinc\n--ragged\n--without=selects\n#include <a.h>\n"
            "kernel void k(global T *x) { *x = N; }\finc/a.h\n#include \"b.h\"\finc/b.h\ntypedef int T;");
  add_saved(seeds, "--reverse=k:x,y\n--forward=k:x,y\n--library=lib\n"
                   "kernel void k(global const float *x, global float *y) { *y = *x * *x; }\fs.cl\nint s;");
}

const fuzz_target saved_target = {"saved", run, add_seeds, 1024};
