// The process's own variables. Each C runtime in it has a copy, which misses what the others change.
#include "base/process.h"

#include "base/thread.h"
#include "base/windows/win32.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

// Callers keep what they are given, so each value that has been seen stays for good.
typedef struct kept_value {
  struct kept_value *next;
  char bytes[];
} kept_value;

static const char *keep(const wchar_t *units) {
  static mutex lock = MUTEX_INITIALIZER;
  static kept_value *values;
  int size = WideCharToMultiByte(CP_UTF8, 0, units, -1, NULL, 0, NULL, NULL);
  kept_value *fresh = malloc(sizeof *fresh + (size_t)size);
  if (!fresh) return NULL;
  WideCharToMultiByte(CP_UTF8, 0, units, -1, fresh->bytes, size, NULL, NULL);
  mutex_lock(&lock);
  kept_value *value = values;
  while (value && strcmp(value->bytes, fresh->bytes) != 0) value = value->next;
  if (!value) {
    fresh->next = values;
    value = values = fresh;
  }
  mutex_unlock(&lock);
  if (value != fresh) free(fresh);
  return value->bytes;
}

const char *process_variable(const char *name) {
  wchar_t wide_name[256];
  if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, COUNT_OF(wide_name))) return NULL;
  DWORD size = GetEnvironmentVariableW(wide_name, NULL, 0);
  wchar_t *units = size ? calloc(size, sizeof *units) : NULL;
  const char *value = units && GetEnvironmentVariableW(wide_name, units, size) < size ? keep(units) : NULL;
  free(units);
  return value;
}

typedef struct {
  arena *pool;
  wchar_t *block;
  LIST(const char *) variables;
} copying;

static void copy_variables(void *context) {
  copying *in = context;
  for (wchar_t *entry = in->block; entry && *entry; entry += wcslen(entry) + 1) {
    for (wchar_t *letter = entry; *letter && *letter != L'='; letter++)
      if (*letter >= L'a' && *letter <= L'z') *letter -= L'a' - L'A';
    const char *variable = narrow(in->pool, entry);
    LIST_PUSH(in->pool, in->variables, variable);
  }
  LIST_PUSH(in->pool, in->variables, NULL);
}

const char *const *process_environment(arena *pool) {
  copying in = {.pool = pool, .block = GetEnvironmentStringsW()};
  weft_status status = arena_run(pool, copy_variables, &in);
  if (in.block) FreeEnvironmentStringsW(in.block);
  if (status != WEFT_OK) arena_abandon(pool, status);
  return in.variables.items;
}

// This sets both the process's variable and the C runtime's copy.
void process_preset(const char *name, const char *value) {
  wchar_t *wide_name = widen(name, -1), *wide_value = widen(value, -1);
  if (wide_name && wide_value && !process_variable(name)) _wputenv_s(wide_name, wide_value);
  free(wide_name);
  free(wide_value);
}
