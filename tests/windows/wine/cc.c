// A C compiler for Wine: it has the host's cross compiler do the work.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static void *wine_function(const char *library, const char *name) {
  return (void *)GetProcAddress(GetModuleHandleA(library), name);
}

static char *for_host(char *word) {
  char *(*unix_name)(const wchar_t *path) = wine_function("kernel32", "wine_get_unix_file_name");
  wchar_t path[4096];
  if (!word[0] || word[1] != ':' || !MultiByteToWideChar(CP_UTF8, 0, word, -1, path, ARRAYSIZE(path)))
    return word;
  char *name = unix_name(path);
  return name ? name : word;
}

int main(int argc, char **argv) {
  int (*spawn)(char *const *arguments, int waits) = wine_function("ntdll", "__wine_unix_spawnvp");
  if (!spawn) return EXIT_FAILURE;
  // Wine hands a host's program the standard output alone.
  char *start[] = {"sh", "-c", "exec \"$0\" \"$@\" 2>&1", HOST_COMPILER};
  char **arguments = calloc(ARRAYSIZE(start) + (size_t)argc, sizeof *arguments);
  if (!arguments) return EXIT_FAILURE;
  memcpy(arguments, start, sizeof start);
  for (int i = 1; i < argc; i++) arguments[ARRAYSIZE(start) + (size_t)i - 1] = for_host(argv[i]);
  int status = spawn(arguments, TRUE);
  free(arguments);
  return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
