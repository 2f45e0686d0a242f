// The index and the preload manifest, which are tables with tabs between their cells.
#include "base/file.h"
#include "library/library.h"
#include "library/tags.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 3, MAX_CELLS = 1000000 };

typedef struct {
  const char *cells[MAX_COLUMNS];
  size_t line_number;
} table_row;

typedef LIST(table_row) table;

// write.table() and spreadsheets put cells in quotes.
static const char *unquoted(arena *pool, const char *cell) {
  size_t length = strlen(cell);
  if (length < 2 || cell[0] != '"' || cell[length - 1] != '"') return cell;
  text out = {.pool = pool};
  for (size_t k = 1; k < length - 1; k += cell[k] == '"' ? 2 : 1) text_append(&out, cell + k, 1);
  return text_string(&out);
}

// Without the empty ones at the end.
static string_list cells_of(arena *pool, line row) {
  string_list cells = {0};
  for (const char *at = row.start; at < row.end;) {
    const char *end = at + strcspn(at, "\t\r\n");
    LIST_PUSH(pool, cells, unquoted(pool, trimmed(pool, at, end)));
    at = end + (end < row.end);
  }
  while (cells.count && !*cells.items[cells.count - 1]) cells.count--;
  return cells;
}

static void find_columns(arena *pool, const char *path, string_list header, const char *const *names,
                         size_t *columns) {
  for (size_t k = 0; names[k]; k++) {
    while (columns[k] < header.count && strcmp(header.items[columns[k]], names[k]) != 0) columns[k]++;
    if (columns[k] < header.count) continue;
    text expected = {.pool = pool};
    strings_join(&expected, names, ", ");
    arena_fail(pool, WEFT_ERROR_ARGUMENT,
               "`%s` has no column `%s`; its first line must name the columns %s, with tabs between them",
               path, names[k], text_string(&expected));
  }
}

static void limit_cells(arena *pool, const char *path, const char *bytes) {
  size_t count = 0;
  for (; *bytes; bytes++) count += *bytes == '\t' || *bytes == '\n' || (*bytes == '\r' && bytes[1] != '\n');
  if (count > MAX_CELLS)
    arena_fail(pool, WEFT_ERROR_UNSUPPORTED, "`%s` has more than the limit of %d cells", path, MAX_CELLS);
}

// The named columns of the rows that are not blank.
static table read_table(arena *pool, const char *path, const char *const *names) {
  table rows = {0};
  size_t columns[MAX_COLUMNS] = {0}, width = 0, line_number = 0;
  const char *bytes = read_text(pool, path);
  limit_cells(pool, path, bytes);
  EACH_LINE(row, bytes) {
    string_list cells = cells_of(pool, row);
    table_row found = {.line_number = ++line_number};
    if (!cells.count) continue;
    if (!width) {
      find_columns(pool, path, cells, names, columns);
      width = cells.count;
      continue;
    }
    if (cells.count > width)
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s:%zu: the row has %zu cells, and the header %zu", path,
                 line_number, cells.count, width);
    for (size_t k = 0; k < MAX_COLUMNS; k++)
      found.cells[k] = columns[k] < cells.count ? cells.items[columns[k]] : "";
    LIST_PUSH(pool, rows, found);
  }
  if (!width) find_columns(pool, path, (string_list){0}, names, columns);
  return rows;
}

// In quotes if it would otherwise be read back as something else.
static void add_cell(text *out, const char *cell, const char *ending) {
  bool needs_quotes = *cell == ' ' || *cell == '"' || (*cell && cell[strlen(cell) - 1] == ' ');
  if (!needs_quotes) {
    text_format(out, "%s%s", cell, ending);
    return;
  }
  text_add(out, "\"");
  for (; *cell; cell++) text_append(out, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
  text_format(out, "\"%s", ending);
}

static void write_table(arena *pool, const char *path, const text *contents) {
  if (!file_replace(pool, path, contents->bytes, contents->length)) arena_abandon(pool, WEFT_ERROR_SYSTEM);
}

shard_list index_read(arena *pool, const char *path) {
  static const weft_tag no_tags[1];
  table rows = read_table(pool, path, (const char *[]){"stem", "all_depends", NULL});
  const char *folder = path_folder(pool, path);
  shard_list shards = {0};
  for (size_t k = 0; k < rows.count; k++) {
    const char *stem = rows.items[k].cells[0], *closure = rows.items[k].cells[1];
    if (!*stem || strchr(stem, '/'))
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s:%zu: `%s` is not the stem of a file", path,
                 rows.items[k].line_number, stem);
    string_list depends = {0};
    tags_split(pool, closure, closure + strlen(closure), &depends, &(string_map){0});
    shard *listed = ARENA_NEW(pool, shard);
    listed->info = (weft_shard_info){stem, path_join(pool, folder, arena_format(pool, "%s.cl", stem)), "",
                                     no_tags, strings_ended(pool, &depends)};
    LIST_PUSH(pool, shards, listed);
  }
  return shards;
}

void index_write(arena *pool, const weft_library *library, const char *path) {
  library_require_sorted(pool, library);
  text out = {.pool = pool};
  text_add(&out, "stem\tall_depends\n");
  for (size_t k = 0; k < library->info.count; k++) {
    const weft_shard_info *info = library->info.shards[k];
    if (strpbrk(info->stem, "\t\r\n"))
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "an index cannot list `%s`, whose name has a tab or a line break",
                 info->path);
    text closure = {.pool = arena_scratch(pool)};
    strings_join(&closure, library_closure(closure.pool, library, info->depends), ", ");
    add_cell(&out, info->stem, "\t");
    add_cell(&out, text_string(&closure), "\n");
    arena_free(arena_scratch(pool));
  }
  write_table(pool, path, &out);
}

static int by_rank(const void *a, const void *b) {
  int32_t left = ((const weft_preload *)a)->rank, right = ((const weft_preload *)b)->rank;
  return (left > right) - (left < right);
}

static void arrange_manifest(arena *pool, const char *path, weft_preload *rows, size_t count) {
  if (!count) arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s: a manifest needs at least one row", path);
  qsort(rows, count, sizeof *rows, by_rank);
  for (size_t k = 0; k < count; k++) {
    int rank = rows[k].rank;
    if (rank < 1) arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s: the rank %d is not positive", path, rank);
    if (k && rank == rows[k - 1].rank)
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s: two rows have the rank %d", path, rank);
    if (!rows[k].path || !*rows[k].path || strpbrk(rows[k].path, "\t\r\n"))
      arena_fail(pool, WEFT_ERROR_ARGUMENT,
                 "%s: the row of rank %d needs a rel_path, with no tab or line break", path, rank);
  }
}

weft_preload *manifest_read(arena *pool, const char *path, size_t *count) {
  table found = read_table(pool, path, (const char *[]){"rank", "kind", "rel_path", NULL});
  weft_preload *rows = ARENA_ARRAY(pool, weft_preload, found.count);
  for (size_t k = 0; k < found.count; k++) {
    const table_row *row = &found.items[k];
    char *end = NULL;
    long long rank = strtoll(row->cells[0], &end, 10);
    if (*end == '.') end += 1 + strspn(end + 1, "0");
    if (*end || rank < 1 || rank > INT32_MAX)
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s:%zu: the rank must be a positive whole number, not `%s`",
                 path, row->line_number, row->cells[0]);
    rows[k] = (weft_preload){(int32_t)rank, strcmp(row->cells[1], "library") == 0, row->cells[2]};
    if (!rows[k].is_library && strcmp(row->cells[1], "file") != 0)
      arena_fail(pool, WEFT_ERROR_ARGUMENT, "%s:%zu: the kind must be `file` or `library`, not `%s`", path,
                 row->line_number, row->cells[1]);
  }
  arrange_manifest(pool, path, rows, found.count);
  *count = found.count;
  return rows;
}

void manifest_write(arena *pool, const char *path, const weft_preload *rows, size_t count) {
  weft_preload *sorted = arena_copy(pool, rows, count * sizeof *rows);
  arrange_manifest(pool, path, sorted, count);
  text out = {.pool = pool};
  text_add(&out, "rank\tkind\trel_path\n");
  for (size_t k = 0; k < count; k++) {
    text_format(&out, "%d\t%s\t", (int)sorted[k].rank, sorted[k].is_library ? "library" : "file");
    add_cell(&out, sorted[k].path, "\n");
  }
  write_table(pool, path, &out);
}
