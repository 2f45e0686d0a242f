// qemu leaves exec to the host's kernel, which cannot start a program for AArch64 unless the machine has been
// set up for it. With the linker's --wrap, this hands such a program to qemu.
#include <elf.h>
#include <errno.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

__typeof__(posix_spawn) __real_posix_spawn, __wrap_posix_spawn;

static bool is_for_arm(const char *path) {
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  Elf64_Ehdr header;
  bool has_header = fread(&header, sizeof header, 1, file) == 1;
  (void)fclose(file);
  return has_header && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AARCH64;
}

int __wrap_posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[]) {
  if (!is_for_arm(path)) return __real_posix_spawn(child, path, actions, attributes, arguments, environment);

  enum { MAX_WORDS = 128 };
  char *words[MAX_WORDS] = {EMULATOR_WORDS, "-0", arguments[0], (char *)path};
  size_t count = 0;
  while (words[count]) count++;
  for (arguments++; *arguments; arguments++) {
    if (count == MAX_WORDS - 1) return E2BIG;
    words[count++] = *arguments;
  }
  return __real_posix_spawn(child, words[0], actions, attributes, words, environment);
}
