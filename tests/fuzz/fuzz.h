// A target gives any bytes to one of weft's parsers. libfuzzer/main.c drives it for as long as one likes, and
// test_seeded.c briefly. Both keep a scratch folder as the current one.
#ifndef WEFT_TESTS_FUZZ_H
#define WEFT_TESTS_FUZZ_H

#include "base/text.h"

typedef struct {
  const char *bytes;
  size_t size;
} sample;

typedef struct {
  arena *pool;
  LIST(sample) all;
} samples;

typedef struct {
  const char *name; // Also that of its file in dictionaries/, and of its folder in findings/.
  // Inside arena_run(pool). A zero follows the bytes. Gives whether the parser accepted them.
  bool (*run)(arena *pool, sample input);
  void (*add_seeds)(samples *seeds);
  size_t longest_input;
} fuzz_target;

extern const fuzz_target source_target, annotations_target, indexes_target, npy_target, saved_target;
// Only the program that embeds R has this one.
extern const fuzz_target restored_target;

// ---- harness.c ----

bool fuzz_run(const fuzz_target *target, sample input);
// Prints the fault and aborts, which is how a fuzzer learns of it.
_Noreturn void finding(const char *format, ...) PRINTF_LIKE(1, 2);
#define EXPECT(condition) ((condition) ? (void)0 : finding("%s:%d: not %s", __FILE__, __LINE__, #condition))
// Whether the call succeeded. An internal error, want of memory or an empty message is a finding.
bool accepted(weft_status status);
void put_file(const char *path, sample contents);
// The pieces between form feeds, NULL-ended. A zero ends the input.
const char **pieces_of(arena *pool, sample input);
sample sample_of(const char *string);

// ---- seeds.c ----

void add_seed(samples *seeds, sample seed);
// Of the files of the repository that match the pattern.
void add_files(samples *seeds, const char *pattern);
// Of their runs of C string literals that have `part` in them.
void add_literals(samples *seeds, const char *pattern, const char *part);
// Of the pieces of the file between blank lines, each up to `end` if it has that.
void add_paragraphs(samples *seeds, const char *pattern, const char *end);

// ---- mutate.c ----

// Changes a word or a statement, or brings in one of `other`. Gives the new size.
size_t mutate_words(char *bytes, size_t size, size_t capacity, sample other, uint64_t *random);
size_t mutate_bytes(char *bytes, size_t size, uint64_t *random);
size_t random_below(uint64_t *random, size_t limit);

// ---- source.c ----

// A saved module of a source target's input. The caller frees the bytes.
sample source_as_saved(arena *pool, sample input);

#endif
