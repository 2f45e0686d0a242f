// One object file from many sources. Each is compiled with the flags that it would get at a launch, which no
// pragma can give on every compiler, and so computes the same.
#include "base/counts.h"
#include "base/file.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/toolchain.h"
#include "drivers/cpu/compiler.h"
#include "drivers/cpu/cpu.h"
#include "runtime/settings.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  arena pool;
  const struct workshop *shop;
  const c_unit *unit;
  const char *source_path, *object_path, *log_path;
  weft_status status;
  char message[4096]; // The last error is each thread's own.
} piece;

typedef struct workshop {
  const c_object *object;
  cpu_compiler compiler;
  const char *path, *folder, *merged_path, *log_path;
  piece *pieces;
  atomic_size_t next;
} workshop;

static void compile_piece(void *context) {
  piece *it = context;
  const cpu_compiler *compiler = &it->shop->compiler;
  const char *source = it->unit->source;
  if (!file_write(&it->pool, it->source_path, source, strlen(source)))
    arena_abandon(&it->pool, WEFT_ERROR_SYSTEM);
  const char *rest[] = {"-fvisibility=hidden", "-fno-lto",      "-c", "-o",
                        it->object_path,       it->source_path, NULL};
  const char *const *parts[] = {compiler->command, emit_c_flags(it->unit->isa, compiler->is_clang),
                                toolchain_code_flags(compiler->is_clang), rest, NULL};
  cpu_compiler_run(&it->pool, parts, it->object_path, it->log_path, &(size_t){0});
}

static void *compile_pieces(void *context) {
  workshop *shop = context;
  size_t count = shop->object->units.count;
  for (size_t index = shop->next++; index < count; index = shop->next++) {
    piece *it = &shop->pieces[index];
    it->status = arena_run(&it->pool, compile_piece, it);
    arena_free(&it->pool);
    if (it->status == WEFT_OK) continue;
    (void)snprintf(it->message, sizeof it->message, "%s", weft_last_error());
    shop->next = count;
  }
  return NULL;
}

static void name_files(workshop *shop) {
  arena *pool = shop->object->pool;
  size_t count = shop->object->units.count;
  shop->merged_path = path_join(pool, shop->folder, "merged.o");
  shop->log_path = path_join(pool, shop->folder, "log");
  shop->pieces = ARENA_ARRAY(pool, piece, count);
  for (size_t k = 0; k < count; k++)
    shop->pieces[k] = (piece){.shop = shop,
                              .unit = &shop->object->units.items[k],
                              .source_path = arena_format(pool, "%s/%zu.c", shop->folder, k),
                              .object_path = arena_format(pool, "%s/%zu.o", shop->folder, k),
                              .log_path = arena_format(pool, "%s/%zu.log", shop->folder, k)};
}

static void compile_and_merge(void *context) {
  workshop *shop = context;
  name_files(shop);
  arena *pool = shop->object->pool;
  size_t count = shop->object->units.count, started = 0;
  int most = 1;
  weft_status status = settings_threads(&most);
  if (status != WEFT_OK) arena_abandon(pool, status);
  size_t wanted = least((size_t)most, count) - 1;
  thread *helpers = ARENA_ARRAY(pool, thread, wanted);
  while (started < wanted && thread_start(&helpers[started], compile_pieces, shop) == WEFT_OK) started++;
  compile_pieces(shop);
  while (started) thread_join(helpers[--started]);

  const char **objects = ARENA_ARRAY(pool, const char *, count + 1);
  for (size_t k = 0; k < count; k++) {
    const piece *it = &shop->pieces[k];
    if (it->status != WEFT_OK) arena_fail(pool, it->status, "%s", it->message);
    objects[k] = it->object_path;
  }
  const char *merge[] = {"-r", "-nostdlib", "-o", shop->merged_path, NULL};
  const char *const *parts[] = {shop->compiler.command, merge, objects, NULL};
  size_t size = 0;
  const char *bytes = cpu_compiler_run(pool, parts, shop->merged_path, shop->log_path, &size);
  if (!file_write(pool, shop->path, bytes, size)) arena_abandon(pool, WEFT_ERROR_SYSTEM);
}

void cpu_build(const c_object *object, const char *path) {
  arena *pool = object->pool;
  workshop shop = {.object = object, .compiler = cpu_compiler_find(pool), .path = path};
  shop.folder = folder_create_unique(pool, folder_for_temporaries(pool));
  if (!shop.folder) arena_abandon(pool, WEFT_ERROR_SYSTEM);
  weft_status status = arena_run(pool, compile_and_merge, &shop);
  system_remove_tree(shop.folder);
  if (status != WEFT_OK) arena_abandon(pool, status);
}
