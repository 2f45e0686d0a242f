// libFuzzer's entry points for the target FUZZ_TARGET. With WEFT_FUZZ_SEEDS set, the program first writes the
// target's seeds into that folder. It stops after WEFT_FUZZ_SECONDS of CPU time, since libFuzzer's own limit
// is on the clock, and so depends on what else the machine is doing.
#define _POSIX_C_SOURCE 200809L
#include "fuzz/fuzz.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

static long most_seconds;

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static void write_seeds(void *context) {
  samples *seeds = context;
  FUZZ_TARGET.add_seeds(seeds);
  for (size_t k = 0; k < seeds->all.count; k++)
    put_file(arena_format(seeds->pool, "%s/seed-%zu", getenv("WEFT_FUZZ_SEEDS"), k), seeds->all.items[k]);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count, (void)arguments;
  arena pool = {0};
  if (getenv("WEFT_FUZZ_SEEDS")) EXPECT(arena_run(&pool, write_seeds, &(samples){.pool = &pool}) == WEFT_OK);
  arena_free(&pool);
  if (getenv("WEFT_FUZZ_SECONDS")) most_seconds = strtol(getenv("WEFT_FUZZ_SECONDS"), NULL, 10);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (size <= FUZZ_TARGET.longest_input) fuzz_run(&FUZZ_TARGET, (sample){(const char *)bytes, size});
  if (most_seconds && clock() / CLOCKS_PER_SEC >= most_seconds) raise(SIGUSR1); // libFuzzer then winds up.
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
  uint64_t random = seed;
  if (capacity > FUZZ_TARGET.longest_input && size <= FUZZ_TARGET.longest_input)
    capacity = FUZZ_TARGET.longest_input;
  if (random_below(&random, 3) == 0) return LLVMFuzzerMutate(bytes, size, capacity);
  return mutate_words((char *)bytes, size, capacity, (sample){(char *)bytes, size}, &random);
}
