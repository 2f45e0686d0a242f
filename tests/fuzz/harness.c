#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  arena pool;
  const fuzz_target *target;
  sample input;
  bool was_accepted;
} trial;

static void run_trial(void *context) {
  trial *it = context;
  sample ended = {arena_string(&it->pool, it->input.bytes, it->input.size), it->input.size};
  it->was_accepted = it->target->run(&it->pool, ended);
}

bool fuzz_run(const fuzz_target *target, sample input) {
  trial it = {.target = target, .input = input};
  if (arena_run(&it.pool, run_trial, &it) != WEFT_OK) finding("%s", weft_last_error());
  arena_free(&it.pool);
  return it.was_accepted;
}

void finding(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("FINDING: ", stdout);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
  fflush(stdout);
  abort();
}

bool accepted(weft_status status) {
  if (status == WEFT_OK) return true;
  if (status == WEFT_ERROR_INTERNAL || status == WEFT_ERROR_MEMORY || !*weft_last_error())
    finding("status %d: %s", (int)status, weft_last_error());
  return false;
}

void put_file(const char *path, sample contents) {
  remove(path); // Some file systems flush a file that is truncated.
  FILE *file = fopen(path, "wb");
  EXPECT(file && fwrite(contents.bytes, 1, contents.size, file) == contents.size && fclose(file) == 0);
}

const char **pieces_of(arena *pool, sample input) {
  LIST(const char *) pieces = {0};
  for (const char *at = input.bytes;; at++) {
    size_t length = strcspn(at, "\f");
    LIST_PUSH(pool, pieces, arena_string(pool, at, length));
    at += length;
    if (!*at) break;
  }
  LIST_PUSH(pool, pieces, NULL);
  return pieces.items;
}

sample sample_of(const char *string) { return (sample){string, strlen(string)}; }
