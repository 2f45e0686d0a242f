// The rows of an array that belong to one share of the items: their copy, and their fingerprint.
#include "glue.h"

#include <stdio.h>
#include <string.h>

// `count` runs of `length` elements. The first begins at `start`, and they are `stride` apart.
typedef struct {
  R_xlen_t start, length, stride, count;
} runs;

// `rows` is c(inner, extent, first, count). The array is taken as inner x extent x whatever remains, and
// the rows are those from `first`, which counts from 0, along the middle axis.
static runs runs_of(SEXP rows, R_xlen_t total) {
  const double *given = REAL(rows);
  R_xlen_t inner = (R_xlen_t)given[0], stride = inner * (R_xlen_t)given[1];
  return (runs){inner * (R_xlen_t)given[2], inner * (R_xlen_t)given[3], stride, stride ? total / stride : 0};
}

static size_t element_size(SEXP vector) { return TYPEOF(vector) == REALSXP ? sizeof(double) : sizeof(int); }

static char *elements_of(SEXP vector) {
  return vector_memory(vector, TYPEOF(vector) == REALSXP ? WEFT_F64 : WEFT_I32);
}

// Of a double, integer or logical vector. The result has no attributes.
SEXP ffi_vector_rows(SEXP x, SEXP rows) {
  runs taken = runs_of(rows, XLENGTH(x));
  SEXP copy = PROTECT(Rf_allocVector((SEXPTYPE)TYPEOF(x), taken.length * taken.count));
  for (R_xlen_t run = 0; run < taken.count && taken.length; run++)
    read_region(x, taken.start + run * taken.stride, taken.length,
                elements_of(copy) + (size_t)(run * taken.length) * element_size(x));
  UNPROTECT(1);
  return copy;
}

// Fills the buffer `to`, on any device, with rows of the buffer `x`.
SEXP ffi_copy_rows(SEXP x, SEXP rows, SEXP to) {
  weft_buffer *from = buffer_in_r_order(x, (subject){0}), *copy = buffer_in_r_order(to, (subject){0});
  runs taken = runs_of(rows, (R_xlen_t)weft_buffer_describe(from)->count);
  for (R_xlen_t run = 0; run < taken.count && taken.length; run++)
    settle(weft_enqueue_copy(NULL, copy, (size_t)(run * taken.length), from,
                             (size_t)(taken.start + run * taken.stride), (size_t)taken.length, NULL, NULL));
  return to;
}

// The opposite of ffi_vector_rows(). Nothing else may refer to `to`.
SEXP ffi_fill_rows(SEXP to, SEXP rows, SEXP from) {
  runs filled = runs_of(rows, XLENGTH(to));
  if (TYPEOF(from) != TYPEOF(to) || XLENGTH(from) != filled.length * filled.count)
    stop_argument((subject){0}, "A share's result has the wrong type or length.");
  for (R_xlen_t run = 0; run < filled.count && filled.length; run++)
    read_region(from, run * filled.length, filled.length,
                elements_of(to) + (size_t)(filled.start + run * filled.stride) * element_size(to));
  return R_NilValue;
}

// ---- Fingerprints ----

enum { LANES = 4, BLOCK_BYTES = LANES * sizeof(uint64_t), PIECE = 2048 };

// It is one to one in each argument, so a change to a single word always shows.
static uint64_t stir(uint64_t state, uint64_t word) {
  state += word * UINT64_C(0x9E3779B97F4A7C15);
  return (state << 29 | state >> 35) * UINT64_C(0xD1342543DE82EF95);
}

// `piece` has room to be padded to whole blocks.
static void stir_piece(uint64_t *state, uint64_t *piece, size_t bytes) {
  size_t blocks = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
  memset((char *)piece + bytes, 0, blocks * BLOCK_BYTES - bytes);
  uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
  for (const uint64_t *word = piece; word < piece + blocks * LANES; word += LANES)
    a = stir(a, word[0]), b = stir(b, word[1]), c = stir(c, word[2]), d = stir(d, word[3]);
  state[0] = a, state[1] = b, state[2] = c, state[3] = d;
}

// A string that stands for the number and bits of the elements in those rows of a vector. It tells data that
// have changed, and is no defence against someone who sets out to make two alike.
SEXP ffi_rows_fingerprint(SEXP x, SEXP rows) {
  runs taken = runs_of(rows, XLENGTH(x));
  uint64_t state[LANES] = {(uint64_t)taken.length, (uint64_t)taken.count, element_size(x), 1}, piece[PIECE];
  for (R_xlen_t run = 0; run < taken.count; run++) {
    for (R_xlen_t done = 0; done < taken.length; done += PIECE) {
      R_xlen_t count = taken.length - done < PIECE ? taken.length - done : PIECE;
      read_region(x, taken.start + run * taken.stride + done, count, piece);
      stir_piece(state, piece, (size_t)count * element_size(x));
    }
  }
  char text[96];
  snprintf(text, sizeof text, "%.0f:%llx:%llx", (double)(taken.length * taken.count),
           (unsigned long long)stir(stir(state[0], state[1]), state[2]),
           (unsigned long long)stir(stir(state[3], state[2]), state[1]));
  return Rf_mkString(text);
}
