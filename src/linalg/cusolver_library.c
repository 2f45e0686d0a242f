#include "linalg/cusolver_library.h"

#include "base/library.h"
#include "base/thread.h"

nvidia_api nvidia;

#define SYMBOL(name, parameters) {#name, offsetof(nvidia_api, name)},
#define BOTH_PRECISIONS(prefix, name)                                                                        \
  {prefix "S" #name, offsetof(nvidia_api, singles.name)},                                                    \
      {prefix "D" #name, offsetof(nvidia_api, doubles.name)},
#define CUBLAS_SYMBOLS(name, parameters) BOTH_PRECISIONS("cublas", name)
#define CUSOLVER_SYMBOLS(name, parameters) BOTH_PRECISIONS("cusolverDn", name)
static const library_symbol driver_symbols[] = {CUDA_FUNCTIONS(SYMBOL)};
static const library_symbol cublas_symbols[] = {CUBLAS_FUNCTIONS(SYMBOL)
                                                    CUBLAS_ROUTINES(CUBLAS_SYMBOLS, void)};
static const library_symbol cusolver_symbols[] = {CUSOLVER_FUNCTIONS(SYMBOL)
                                                      CUSOLVER_ROUTINES(CUSOLVER_SYMBOLS, void)};

typedef struct {
  int least_driver_version;
  const char *names[4];
} release;

static const struct {
  const char *title, *remedy;
  const library_symbol *symbols;
  size_t count;
  release releases[3];
} libraries[] = {[NEEDS_NOTHING] = {"NVIDIA's driver",
                                    "it",
                                    driver_symbols,
                                    COUNT_OF(driver_symbols),
                                    {{0, {CUDA_DRIVER_NAME}}}},
                 [NEEDS_BLAS] = {"cuBLAS",
                                 "the CUDA toolkit",
                                 cublas_symbols,
                                 COUNT_OF(cublas_symbols),
                                 {{13000, CUDA_LIBRARY("libcublas.so.13", "cublas64_13.dll")},
                                  {12000, CUDA_LIBRARY("libcublas.so.12", "cublas64_12.dll")},
                                  {0, CUDA_LIBRARY("libcublas.so.11", "cublas64_11.dll")}}},
                 [NEEDS_SOLVER] = {"cuSOLVER",
                                   "the CUDA toolkit",
                                   cusolver_symbols,
                                   COUNT_OF(cusolver_symbols),
                                   {{13000, CUDA_LIBRARY("libcusolver.so.12", "cusolver64_12.dll")},
                                    {0, CUDA_LIBRARY("libcusolver.so.11", "cusolver64_11.dll")}}}};

static weft_status load(linalg_needs which) {
  int driver_version = 0;
  if (which != NEEDS_NOTHING) nvidia.cuDriverGetVersion(&driver_version);
  const release *releases = libraries[which].releases, *best = NULL;
  for (size_t i = 0; i < COUNT_OF(libraries[which].releases) && releases[i].names[0]; i++) {
    if (driver_version < releases[i].least_driver_version) continue;
    shared_library *library = NULL;
    weft_status status = library_open(releases[i].names, &library);
    if (status == WEFT_OK)
      status = library_bind(library, libraries[which].symbols, libraries[which].count, &nvidia);
    if (status == WEFT_OK) return WEFT_OK;
    library_close(library);
    if (!best) best = &releases[i];
  }
  return fail(WEFT_ERROR_UNAVAILABLE,
              "%s was not found: install %s, or put the folder of %s on the library path",
              libraries[which].title, libraries[which].remedy, (best ? best : releases)->names[0]);
}

weft_status cusolver_load(linalg_needs needs) {
  static mutex lock = MUTEX_INITIALIZER;
  static linalg_needs next;
  weft_status status = WEFT_OK;
  mutex_lock(&lock);
  while (next <= needs && (status = load(next)) == WEFT_OK) next++;
  mutex_unlock(&lock);
  return status;
}
