// How the system's C compilers make code that can be loaded.
#ifndef WEFT_BASE_TOOLCHAIN_H
#define WEFT_BASE_TOOLCHAIN_H

#include "base/arena.h"

// The program that does the work when the one at `path` is run: usually itself. NULL if it is only a stand-in
// for one that is not installed. Works inside arena_run(pool).
const char *toolchain_real_program(arena *pool, const char *path);

// Flags, NULL-ended: for any compile, and further ones to link a library.
const char *const *toolchain_code_flags(bool is_clang);
const char *const *toolchain_library_flags(void);

#endif
