// Nearly every change of a byte is a syntax error. Whole words and statements get on to the later stages.
#include "fuzz.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_PIECE = 256, TRIES = 32 };

size_t random_below(uint64_t *random, size_t limit) {
  *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return limit ? (size_t)(*random >> 33) % limit : 0;
}

static bool is_in_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }
static bool is_in_operator(char letter) { return letter && strchr("+-*/%<>=!&|^~", letter); }
static bool is_in_statement(char letter) { return !letter || !strchr(";{}\n", letter); }

// A longest run of such letters, at a random place. Empty if none turns up.
static sample pick_run(sample in, bool (*belongs)(char), uint64_t *random) {
  for (int attempt = 0; in.size && attempt < TRIES; attempt++) {
    size_t start = random_below(random, in.size), end = start;
    if (!belongs(in.bytes[start])) continue;
    while (start > 0 && belongs(in.bytes[start - 1])) start--;
    while (end < in.size && belongs(in.bytes[end])) end++;
    if (belongs == is_in_statement && end < in.size && in.bytes[end] != '{' && in.bytes[end] != '}') end++;
    return (sample){in.bytes + start, end - start};
  }
  return (sample){in.bytes, 0};
}

#define PICK(words) sample_of((words)[random_below(random, COUNT_OF(words))])

static sample replacement_for(sample word, sample whole, uint64_t *random) {
  static const char *const numbers[] = {"0",       "1",     "2",          "3",          "(-1)",
                                        "7",       "16",    "64",         "1000",       "65536",
                                        "0.5f",    "1e308", "2147483647", "4294967295", "9223372036854775807",
                                        "(1L<<63)"};
  static const char *const types[] = {"bool",  "char",   "ushort", "int",  "uint",   "long",
                                      "ulong", "double", "float",  "int2", "float3", "double4"};
  if (word.size && isdigit((unsigned char)word.bytes[0]) && random_below(random, 4)) return PICK(numbers);
  for (size_t k = 0; k < COUNT_OF(types); k++)
    if (strlen(types[k]) == word.size && memcmp(types[k], word.bytes, word.size) == 0) return PICK(types);
  return pick_run(whole, is_in_word, random);
}

size_t mutate_words(char *bytes, size_t size, size_t capacity, sample other, uint64_t *random) {
  static const char *const operators[] = {"+",  "-", "*",  "/", "%",  "<<", ">>", "<",  ">=", "==", "!=",
                                          "&&", "&", "||", "|", "+=", "*=", "=",  "++", "^",  ","};
  static const char *const statements[] = {" barrier(CLK_LOCAL_MEM_FENCE);",
                                           " if (get_global_id(0) & 1)",
                                           " for (int q = 0; q < 3; q++)",
                                           " for (int q = 0; q < get_local_id(0); q++)",
                                           " for (;;)",
                                           " if (0)",
                                           " else",
                                           " break;",
                                           " continue;",
                                           " return;",
                                           " q: if (get_global_id(1)) goto q;",
                                           " goto q;",
                                           " static",
                                           " local",
                                           " volatile",
                                           " printf(\"%d\", 1);"};
  sample whole = {bytes, size}, old, new = {"", 0};
  size_t choice = random_below(random, 12);
  if (choice < 5) {
    old = pick_run(whole, is_in_word, random);
    new = choice ? replacement_for(old, whole, random) : pick_run(other, is_in_word, random);
  } else if (choice < 7) {
    old = pick_run(whole, is_in_operator, random);
    new = PICK(operators);
  } else {
    old = pick_run(whole, is_in_statement, random);
    if (choice > 7) {
      old.size = 0;
      new = choice > 9 ? PICK(statements) : pick_run(choice == 8 ? whole : other, is_in_statement, random);
    }
  }
  if (new.size > LONGEST_PIECE || size - old.size + new.size > capacity) return size;

  char piece[LONGEST_PIECE];
  size_t start = (size_t)(old.bytes - bytes);
  memcpy(piece, new.bytes, new.size);
  memmove(bytes + start + new.size, bytes + start + old.size, size - start - old.size);
  memcpy(bytes + start, piece, new.size);
  return size - old.size + new.size;
}

size_t mutate_bytes(char *bytes, size_t size, uint64_t *random) {
  if (!size) return 0;
  size_t at = random_below(random, size);
  switch (random_below(random, 5)) {
  case 0: return at;
  case 1: memmove(bytes + at, bytes + at + 1, size - at - 1); return size - 1;
  case 2: bytes[at] = bytes[random_below(random, size)]; return size;
  case 3: bytes[at] = (char)(bytes[at] ^ 1 << random_below(random, 8)); return size;
  default: bytes[at] = (char)random_below(random, 256); return size;
  }
}
