// What the glue needs of the operating system. None of these calls R, whose headers clash with windows.h.
#ifndef WEFT_R_SYSTEM_H
#define WEFT_R_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

// Keeps the package's library loaded until the process ends.
void pin_own_library(void);
bool is_in_loaded_library(const void *address);
// NULL unless the library is loaded already, and has the symbol.
const void *find_loaded_symbol(const char *library_path, const char *name);

// Touching a large vector's fresh pages takes longer than a simple kernel does, unless they are huge ones.
void prefer_huge_pages(char *memory, size_t bytes);

#endif
