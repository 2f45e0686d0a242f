// NumPy's .npy format, versions 1 to 3.
#ifndef WEFT_CLI_NPY_H
#define WEFT_CLI_NPY_H

#include "array.h"

// Gives the elements in the host's byte order. Complains, naming the file, if it cannot.
bool npy_read(const char *path, array *out);
// Writes version 1. A failure shows in ferror(to).
void npy_write(FILE *to, const array *values);

#endif
