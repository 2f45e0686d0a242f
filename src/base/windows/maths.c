// MinGW links its own maths ahead of the system's. Its fma() rounds twice, its sin() and cos() lose their
// digits far from zero, and its lgamma() writes a global. So these come from the Universal C Runtime, a part
// of Windows.
#include "base/maths.h"

#include "base/windows/win32.h"

#include <math.h>

#define ITSELF(name) name,
static maths_functions functions = {MATHS_UNARY(ITSELF) MATHS_BINARY(ITSELF) fma, fmaf};

static BOOL CALLBACK bind_functions(INIT_ONCE *once, void *parameter, void **context) {
  (void)once, (void)parameter, (void)context;
  HMODULE runtime = LoadLibraryExW(L"ucrtbase.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
  FARPROC found = NULL;
#define BIND_AS(name, exported)                                                                              \
  if (runtime && (found = GetProcAddress(runtime, exported)))                                                \
    functions.name = (__typeof__(functions.name))(void (*)(void))found;
#define BIND(name) BIND_AS(name, #name)
  MATHS_UNARY(BIND) MATHS_BINARY(BIND) BIND(fma) BIND(fmaf) BIND_AS(hypot, "_hypot");
  // MinGW's are as accurate, and Wine's are wrong at some points.
  functions.exp2 = exp2;
  functions.log2 = log2;
  return TRUE;
}

const maths_functions *system_maths(void) {
  static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
  InitOnceExecuteOnce(&once, bind_functions, NULL, NULL);
  return &functions;
}
