// First inputs, from the files that the repository has.
#define _POSIX_C_SOURCE 200809L
#include "fuzz.h"

#include "base/file.h"

#include <glob.h>
#include <string.h>

void add_seed(samples *seeds, sample seed) { LIST_PUSH(seeds->pool, seeds->all, seed); }

void add_files(samples *seeds, const char *pattern) {
  glob_t found;
  EXPECT(glob(arena_format(seeds->pool, PROJECT_ROOT "/%s", pattern), 0, NULL, &found) == 0);
  for (size_t k = 0; k < found.gl_pathc; k++) {
    sample file = {0};
    file.bytes = file_read(seeds->pool, found.gl_pathv[k], SIZE_MAX, &file.size);
    EXPECT(file.bytes);
    add_seed(seeds, file);
  }
  globfree(&found);
}

// Gives the place after the closing quote.
static const char *unescape(text *out, const char *at) {
  for (at++; *at && *at != '"' && *at != '\n'; at++) {
    char letter = *at;
    if (letter == '\\' && at[1]) {
      letter = *++at;
      letter = (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter);
    }
    text_append(out, &letter, 1);
  }
  return at + (*at != '\0');
}

void add_literals(samples *seeds, const char *pattern, const char *part) {
  samples files = {.pool = seeds->pool};
  add_files(&files, pattern);
  for (size_t k = 0; k < files.all.count; k++) {
    for (const char *at = strchr(files.all.items[k].bytes, '"'); at; at = strchr(at, '"')) {
      text run = {.pool = seeds->pool};
      for (; *at == '"'; at += strspn(at, " \n")) at = unescape(&run, at);
      if (strstr(text_string(&run), part)) add_seed(seeds, sample_of(text_string(&run)));
    }
  }
}

void add_paragraphs(samples *seeds, const char *pattern, const char *end) {
  samples files = {.pool = seeds->pool};
  add_files(&files, pattern);
  for (size_t k = 0; k < files.all.count; k++) {
    for (const char *at = files.all.items[k].bytes, *gap; (gap = strstr(at, "\n\n")); at = gap + 2) {
      char *paragraph = arena_string(seeds->pool, at, (size_t)(gap - at) + 1), *cut = strstr(paragraph, end);
      if (cut) *cut = '\0';
      add_seed(seeds, sample_of(paragraph));
    }
  }
}
