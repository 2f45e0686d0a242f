// An array in host memory, and its elements as text.
#ifndef WEFT_CLI_ARRAY_H
#define WEFT_CLI_ARRAY_H

#include "weft.h"

#include <stdio.h>

enum { ARRAY_MAX_RANK = 64 }; // NumPy's limit.

// Its holder frees `data`.
typedef struct {
  weft_dtype dtype;
  bool is_column_major;
  int rank;
  int64_t shape[ARRAY_MAX_RANK];
  size_t count, bytes;
  void *data;
} array;

// Sets count and bytes from the dtype and shape. False if they overflow.
bool array_measure(array *values);
// A line `# name f64[2,3]`, then a line for each row, in digits that read back exactly.
void array_print(FILE *to, const char *name, const array *values);

// "f64" and the like, or "ui8" for "u8". False for anything else.
bool dtype_parse(const char *text, size_t length, weft_dtype *out);
// Reads decimal digits and moves past them. False if there are none, or they pass INT64_MAX.
bool extent_parse(const char **at, int64_t *out);
// Reads "768x1024" or "768,1024" likewise, and gives the number of extents: 0 for none, or over `limit`.
int extents_parse(const char **at, int limit, int64_t *out);
// Stores the number that text[0..length) spells. Gives NULL, or why it cannot: "is not a number".
const char *element_parse(const char *text, size_t length, weft_dtype dtype, void *to);

#endif
