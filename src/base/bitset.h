// Sets of small numbers, as arrays of words. The caller keeps the number of words.
#ifndef WEFT_BASE_BITSET_H
#define WEFT_BASE_BITSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bitset_words(size_t members) { return members / 64 + 1; }
static inline bool bitset_has(const uint64_t *set, size_t member) {
  return set[member / 64] >> member % 64 & 1;
}
static inline void bitset_add(uint64_t *set, size_t member) {
  set[member / 64] |= UINT64_C(1) << member % 64;
}

// Returns whether `to` grew.
static inline bool bitset_merge(uint64_t *to, const uint64_t *from, size_t words) {
  uint64_t added = 0;
  for (size_t k = 0; k < words; k++) {
    added |= from[k] & ~to[k];
    to[k] |= from[k];
  }
  return added != 0;
}

// The least member that is `from` or more, or SIZE_MAX.
static inline size_t bitset_next(const uint64_t *set, size_t words, size_t from) {
  for (size_t k = from / 64; k < words; k++) {
    uint64_t word = k == from / 64 ? set[k] >> from % 64 << from % 64 : set[k];
    if (word) return 64 * k + (size_t)__builtin_ctzll(word);
  }
  return SIZE_MAX;
}

#define BITSET_EACH(member, set, words)                                                                      \
  for (size_t member = bitset_next(set, words, 0); (member) != SIZE_MAX;                                     \
       (member) = bitset_next(set, words, (member) + 1))

#endif
