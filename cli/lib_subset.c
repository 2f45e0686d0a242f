// weft lib subset: the shards that some kernels need, listed or copied.
#define _POSIX_C_SOURCE 200809L
#include "lib.h"
#include "report.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same(FILE *a, FILE *b) {
  for (int byte = getc(a); byte == getc(b); byte = getc(a))
    if (byte == EOF) return true;
  return false;
}

static bool write_copy(FILE *from, char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    system_make_folder(path);
    *slash = '/';
  }
  FILE *to = system_create(path);
  if (!to) return complain("cannot write `%s`: %s", path, strerror(errno));
  for (int byte = getc(from); byte != EOF; byte = getc(from)) putc(byte, to);
  bool failed = ferror(from) || ferror(to);
  if (fclose(to) == 0 && !failed) return true;
  complain("cannot write `%s`: %s", path, strerror(errno));
  remove(path);
  return false;
}

// A file that is there already is never replaced.
static bool copy(const lib_request *given, const char *path) {
  const char *within = path + strlen(given->folder);
  within += *within == '/';
  if (strncmp(path, given->folder, strlen(given->folder)) != 0 || strncmp(within, "../", 3) == 0 ||
      strstr(within, "/../"))
    return complain("cannot copy `%s`, which lies outside `%s`", path, given->folder);
  FILE *from = fopen(path, "rb");
  if (!from) return complain("cannot read `%s`: %s", path, strerror(errno));
  char *target = joined(given->out, "/", within);
  FILE *old = target ? fopen(target, "rb") : NULL;
  bool ok =
      old ? is_same(from, old) || complain("`%s` is there already, and differs; remove it first", target)
          : target && write_copy(from, target);
  if (old) fclose(old);
  fclose(from);
  free(target);
  return ok;
}

static bool copy_manifest(const lib_request *given) {
  char *path = joined(given->folder, "/", "program_preload_manifest.tsv");
  bool ok = path && (stat(path, &(struct stat){0}) != 0 || copy(given, path));
  free(path);
  return ok;
}

static bool is_listed(const char **const *lists, size_t count, const char *path) {
  for (size_t k = 0; k < count; k++)
    for (const char **listed = lists[k]; *listed; listed++)
      if (strcmp(*listed, path) == 0) return true;
  return false;
}

static bool deliver(const lib_request *given, const char **const *lists, size_t count) {
  bool has_shards = false;
  for (size_t k = 0; k < count; k++)
    for (const char **path = lists[k]; *path; path++) {
      if (is_listed(lists, k, *path)) continue;
      if (given->out && !copy(given, *path)) return false;
      puts(*path);
      has_shards = true;
    }
  return !given->out || !has_shards || copy_manifest(given);
}

bool lib_subset(const lib_request *given) {
  size_t count = 0, option_count = 0;
  while (given->kernels[count]) count++;
  while (given->options[option_count]) option_count++;
  char *library = joined("--library=", given->folder, "");
  given->options[option_count] = library;
  const char ***lists = allocate(count + 1, sizeof *lists);
  bool ok = library && lists;
  for (size_t k = 0; ok && k < count; k++)
    ok = succeeded(weft_file_shards(given->kernels[k], given->options, &lists[k]));
  ok = ok && deliver(given, lists, count);
  for (size_t k = 0; lists && k < count; k++) weft_free(lists[k]);
  free(lists);
  free(library);
  return ok;
}
