#include "front/compile.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  arena *pool;
  front_input input;
  outcome result;
} attempt;

static void release_arena(void *pool) { arena_free(pool); }

static void run_front_end(void *context) {
  attempt *a = context;
  text warnings = {.pool = a->pool};
  a->result.module = front_compile(a->pool, &a->input, &warnings);
  a->result.messages = text_string(&warnings);
}

outcome compile_input(front_input input) {
  attempt a = {.pool = test_memory(1, sizeof(arena)), .input = input};
  at_test_end(release_arena, a.pool);
  a.result.status = arena_run(a.pool, run_front_end, &a);
  if (a.result.status != WEFT_OK) a.result.messages = repeated(weft_last_error(), "", 0, "\n");
  return a.result;
}

outcome compile(const char *source, const char *const *options) {
  return compile_input((front_input){"k.cl", source, strlen(source), options});
}

const ir_module *module_from(const char *source, const char *const *options) {
  outcome result = compile(source, options);
  assert_string_equal(result.messages, "");
  return result.module;
}

char *repeated(const char *before, const char *middle, size_t count, const char *after) {
  enum { DIGITS = 10 };
  size_t room = strlen(middle);
  for (const char *next = middle; *next; next++) room += *next == '@' ? DIGITS : 0;
  char *whole = test_memory(strlen(before) + count * room + strlen(after) + 1, 1),
       *end = stpcpy(whole, before);
  for (size_t k = 0; k < count; k++) {
    for (const char *next = middle; *next; next++) {
      if (*next == '@')
        end += snprintf(end, DIGITS, "%u", (unsigned)k % 100000000);
      else
        *end++ = *next;
    }
  }
  stpcpy(end, after);
  return whole;
}

const char *write_file(const char *folder, const char *file, const char *contents) {
  const char *path = repeated(folder, "/", 1, file);
  FILE *stream = fopen(path, "wb");
  assert_non_null(stream);
  assert_true(fputs(contents, stream) >= 0);
  assert_int_equal(fclose(stream), 0);
  return path;
}
