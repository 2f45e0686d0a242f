// Running the front end alone. What these give lasts until the test ends.
#ifndef WEFT_TESTS_FRONT_COMPILE_H
#define WEFT_TESTS_FRONT_COMPILE_H

#include "front/front.h"
#include "support/support.h"

typedef struct {
  weft_status status;
  const char *messages; // The error, or else the warnings.
  const ir_module *module;
} outcome;

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

outcome compile_input(front_input input);
// As the file k.cl.
outcome compile(const char *source, const char *const *options);
// Fails the test unless it compiles with no warning.
const ir_module *module_from(const char *source, const char *const *options);

// Joins the three, with `middle` repeated. In it, @ stands for the number of the repeat.
char *repeated(const char *before, const char *middle, size_t count, const char *after);
// Writes a file in the folder, and gives its path.
const char *write_file(const char *folder, const char *file, const char *contents);

#endif
