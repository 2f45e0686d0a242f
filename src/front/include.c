// Finding the files that #include names.
#include "front/preprocessor.h"

#include "base/embedded.h"
#include "base/file.h"

#include <string.h>

const source_file *pp_embedded_file(compiler *c, const char *path) {
  const char *bytes = embedded_text(path);
  if (!bytes) return NULL;
  source_file *file = ARENA_NEW(c->module->pool, source_file);
  *file = (source_file){arena_format(c->module->pool, "<weft>/%s", path), bytes, strlen(bytes), true};
  return file;
}

void pp_push_file(preprocessor *pp, const source_file *file, const char *path, location where) {
  for (size_t k = 0; k < pp->once.count; k++)
    if (pp->once.items[k]->bytes == file->bytes) return;
  // A copy under another path is skipped too, but it has been read, so it counts.
  pp->source_bytes += file->length;
  if (pp->source_bytes > MAX_SOURCE_BYTES) limit_at(pp->c, where, MAX_SOURCE_BYTES, "bytes of source");
  for (size_t k = 0; k < pp->once.count; k++) {
    const source_file *seen = pp->once.items[k];
    if (seen->length == file->length && memcmp(seen->bytes, file->bytes, file->length) == 0) return;
  }
  if (pp->files.count > MAX_INCLUDE_DEPTH) limit_at(pp->c, where, MAX_INCLUDE_DEPTH, "levels of `#include`");
  if (memchr(file->bytes, 0, file->length))
    error_at(pp->c, where, "`%s` is not text in UTF-8: it has zero bytes, as UTF-16 does", file->name);

  // Positions start after a byte order mark, so that columns do not count it.
  size_t marks = 0;
  while (strncmp(file->bytes + marks, "\xef\xbb\xbf", 3) == 0) marks += 3;
  if (marks) {
    source_file *trimmed = arena_copy(pp->c->module->pool, file, sizeof *file);
    pp->source_bytes -= file->length;
    trimmed->bytes += marks;
    trimmed->length -= marks;
    pp_push_file(pp, trimmed, path, where);
    return;
  }
  lexer start = {pp->c, &pp->names, file, {0, 1}, &pp->spelling};
  LIST_PUSH(pp->c->scratch, pp->files, (pp_file){start, path, pp->ifs.count});
}

static bool include_embedded(preprocessor *pp, const char *folder, const char *wanted, location where) {
  const char *path = path_join(pp->c->scratch, folder, wanted);
  const source_file *file = pp_embedded_file(pp->c, path);
  if (file) pp_push_file(pp, file, path, where);
  return file != NULL;
}

// NULL if there is no such file. Each is read once.
static const source_file *find_file(compiler *c, const char *path, location where) {
  front_sources *sources = c->sources;
  for (size_t k = 0; k < sources->included.count; k++)
    if (strcmp(sources->included.items[k]->name, path) == 0) return sources->included.items[k];
  if (sources->is_saved || !file_exists(path)) return NULL;

  arena *pool = c->module->pool;
  source_file *file = ARENA_NEW(pool, source_file);
  const char *bytes = file_read(c->scratch, path, MAX_SOURCE_BYTES, &file->length);
  if (!bytes) error_at(c, where, "%s", weft_last_error());
  file->bytes = arena_string(pool, bytes, file->length);
  file->name = arena_format(pool, "%s", path);
  LIST_PUSH(pool, sources->included, file);
  return file;
}

static bool include_from(preprocessor *pp, const char *folder, const char *wanted, location where) {
  const char *path = path_join(pp->c->scratch, folder, wanted);
  const source_file *file = find_file(pp->c, path, where);
  if (file) pp_push_file(pp, file, path, where);
  return file != NULL;
}

void pp_include(preprocessor *pp, const char *header, location where) {
  if (++pp->include_count > MAX_INCLUDES) limit_at(pp->c, where, MAX_INCLUDES, "uses of `#include`");
  const char *wanted = arena_string(pp->c->scratch, header + 1, strlen(header) - 2);
  if (include_embedded(pp, "include", wanted, where)) return;

  if (header[0] == '"') {
    const pp_file *from = &pp->files.items[pp->files.count - 1];
    const char *folder = from->path ? path_folder(pp->c->scratch, from->path) : "";
    if ((from->lexer.file->is_library ? include_embedded : include_from)(pp, folder, wanted, where)) return;
  }
  for (size_t k = 0; k < pp->c->options.include_folders.count; k++)
    if (include_from(pp, pp->c->options.include_folders.items[k], wanted, where)) return;
  if (strcmp(header, "<math.h>") == 0 || strcmp(header, "<stdio.h>") == 0)
    error_at(pp->c, where, "kernels have no %s: OpenCL C's maths and `printf` need no `#include`", header);
  if (strcmp(header, "<Rmath.h>") == 0)
    error_at(pp->c, where, "kernels have no %s: R's distributions are in <weft/stats.h>", header);
  error_at(pp->c, where, "cannot find the file %s; the option -I adds a folder to search", header);
}
