#include "base/toolchain.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"

#include <string.h>

// Every Mac has these. They run Apple's Clang, or else open a window that offers to install it.
static bool is_apples_stand_in(const char *path) {
  static const char *const paths[] = {"/usr/bin/cc", "/usr/bin/gcc", "/usr/bin/clang"};
  for (size_t i = 0; ON_MACOS && i < COUNT_OF(paths); i++)
    if (strcmp(path, paths[i]) == 0) return true;
  return false;
}

const char *toolchain_real_program(arena *pool, const char *path) {
  if (!is_apples_stand_in(path)) return path;
  const char *folders[] = {process_variable("DEVELOPER_DIR"), "/var/db/xcode_select_link",
                           "/Applications/Xcode.app", "/Library/Developer/CommandLineTools"};
  static const char *const places[] = {"Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr/bin/clang",
                                       "Toolchains/XcodeDefault.xctoolchain/usr/bin/clang", "usr/bin/clang"};
  for (size_t i = 0; i < COUNT_OF(folders); i++)
    for (size_t k = 0; folders[i] && folders[i][0] && k < COUNT_OF(places); k++) {
      const char *clang = path_join(pool, folders[i], places[k]);
      if (file_exists(clang)) return path_resolve(pool, clang);
    }
  return NULL;
}

const char *const *toolchain_code_flags(bool is_clang) {
  static const char *const flags[] = {"-fPIC", NULL};
  (void)is_clang;
  return flags;
}

const char *const *toolchain_library_flags(void) {
  static const char *const flags[] = {"-shared", NULL};
  return flags;
}
