// Shared libraries, loaded at run time.
#ifndef WEFT_BASE_LIBRARY_H
#define WEFT_BASE_LIBRARY_H

#include "base/error.h"

typedef struct shared_library shared_library;

// Loads the first of the NULL-ended names or paths that it can. Otherwise WEFT_ERROR_UNAVAILABLE, with the
// loader's reason for the first.
weft_status library_open(const char *const *names, shared_library **out);
void library_close(shared_library *library);
// Takes a library's file out of its temporary folder, whether or not it is loaded.
void library_discard_file(const char *path);

// Keeps weft's own code loaded until the process ends, whoever closes the library that holds it.
void library_keep_self(void);

// Cast it to its real type. NULL if the library lacks it.
typedef void library_function(void);
library_function *library_find(shared_library *library, const char *name);
// Opens once more the loaded library that has the function. NULL if it is in none, or in the program itself.
shared_library *library_hold(library_function *function);

typedef struct {
  const char *name;
  size_t offset; // Of its function pointer in the table.
} library_symbol;

// Fills in a struct of function pointers. WEFT_ERROR_UNAVAILABLE names the first that is missing.
weft_status library_bind(shared_library *library, const library_symbol *symbols, size_t count, void *table);

#endif
