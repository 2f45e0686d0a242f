// The manifest makes UTF-8 this program's code page, so arguments and paths need no conversion.
#include "../system.h"

#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static char *with_slashes(char *path) {
  for (char *at = strchr(path, '\\'); at; at = strchr(at, '\\')) *at = '/';
  return path;
}

static UINT consoles_code_page;

static void restore_console(void) {
  fflush(NULL);
  SetConsoleOutputCP(consoles_code_page);
}

void system_prepare(char **argv) {
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  consoles_code_page = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);
  if (!getenv("TF_CPP_MIN_LOG_LEVEL")) _putenv("TF_CPP_MIN_LOG_LEVEL=1");

  // Only a macro's value can have a backslash that is not a path's.
  for (char **word = argv + 1; *word; word++)
    if (strncmp(*word, "-D", 2) != 0 && strcmp(word[-1], "-D") != 0) with_slashes(*word);
  static char self[4096];
  DWORD length = GetModuleFileNameA(NULL, self, sizeof self);
  if (length && length < sizeof self) argv[0] = self;
}

char **system_environment(void) { return _environ; }

char *system_resolve(const char *path) {
  static const char long_form[] = "\\\\?\\", long_network_form[] = "\\\\?\\UNC\\";
  HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  if (file == INVALID_HANDLE_VALUE) {
    errno = GetLastError() == ERROR_ACCESS_DENIED ? EACCES : ENOENT;
    return NULL;
  }
  char real[4096], *start = real;
  DWORD length = GetFinalPathNameByHandleA(file, real, sizeof real, 0);
  CloseHandle(file);
  // The drivers of some RAM disks and shares cannot tell.
  if ((!length || length >= sizeof real) && !_fullpath(real, path, sizeof real)) return NULL;
  if (strncmp(real, long_network_form, strlen(long_network_form)) == 0)
    *(start += strlen(long_network_form) - 2) = '/';
  else if (strncmp(real, long_form, strlen(long_form)) == 0)
    start += strlen(long_form);
  return _strdup(with_slashes(start));
}

void system_make_folder(const char *path) { _mkdir(path); }

FILE *system_create(const char *path) {
  int descriptor = _open(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  if (descriptor < 0) return NULL;
  FILE *stream = _fdopen(descriptor, "wb");
  if (stream) return stream;
  _close(descriptor);
  remove(path);
  return NULL;
}

// A file takes its folder's access list.
FILE *system_create_unique(char *path, mode_t mode) {
  (void)mode;
  for (unsigned long number = GetCurrentProcessId();; number++) {
    snprintf(path + strlen(path) - strlen("XXXXXX"), sizeof "XXXXXX", "%06lx", number & 0xffffff);
    FILE *stream = system_create(path);
    if (stream || errno != EEXIST) return stream;
  }
}

bool system_sync(FILE *stream) { return _commit(_fileno(stream)) == 0; }

// A file cannot be replaced while it is open, and virus scanners open every new one for a moment.
bool system_replace(const char *from, const char *to) {
  for (DWORD pause = 1; pause <= 20; Sleep(pause++))
    if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING)) return true;
  errno = EACCES;
  return false;
}

void system_catch_signals(void (*handler)(int number)) {
  signal(SIGINT, handler);
  signal(SIGBREAK, handler);
}
