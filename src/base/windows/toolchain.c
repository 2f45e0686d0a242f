#include "base/toolchain.h"

const char *toolchain_real_program(arena *pool, const char *path) {
  (void)pool;
  return path;
}

// GCC spills AVX registers with aligned moves, but aligns a Win64 stack to 16 bytes only (its bug 54412). So
// the assembler, from binutils 2.38 on, is told to make them unaligned ones, which cost the same.
const char *const *toolchain_code_flags(bool is_clang) {
  static const char *const flags[] = {"-Wa,-muse-unaligned-vector-move", NULL};
  return flags + is_clang;
}

// The library must need none of the compiler's own DLLs.
const char *const *toolchain_library_flags(void) {
  static const char *const flags[] = {"-shared", "-static-libgcc", "-s", NULL};
  return flags;
}
