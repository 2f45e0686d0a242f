#include "drivers/cuda/nvrtc.h"

#include "base/library.h"
#include "drivers/cuda/api.h"
#include "runtime/cache.h"

static nvrtc_api nvrtc;
static int version[2];

typedef struct {
  int least_driver_version, least_capability;
  const char *names[4];
} release;

static const release releases[] = {
    {13000, 75, CUDA_LIBRARY("libnvrtc.so.13", "nvrtc64_130_0.dll")},
    {12000, 50, CUDA_LIBRARY("libnvrtc.so.12", "nvrtc64_120_0.dll")},
    {11020, 35, CUDA_LIBRARY("libnvrtc.so.11.2", "nvrtc64_112_0.dll")},
};

static weft_status load_release(const release *wanted) {
#define SYMBOL(name, parameters) {#name, offsetof(nvrtc_api, name)},
  static const library_symbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
  shared_library *library = NULL;
  weft_status status = library_open(wanted->names, &library);
  if (status == WEFT_OK) status = library_bind(library, symbols, COUNT_OF(symbols), &nvrtc);
  // The version is part of the cache's key.
  if (status == WEFT_OK && nvrtc.nvrtcVersion(&version[0], &version[1]) != NVRTC_SUCCESS)
    status = WEFT_ERROR_UNAVAILABLE;
  if (status != WEFT_OK) library_close(library);
  return status;
}

weft_status nvrtc_load(int driver_version, int capability) {
  const release *best = NULL;
  for (const release *each = releases; each < releases + COUNT_OF(releases); each++) {
    if (driver_version < each->least_driver_version || capability < each->least_capability) continue;
    if (load_release(each) == WEFT_OK) return WEFT_OK;
    if (!best) best = each;
  }
  if (!best) return fail(WEFT_ERROR_UNAVAILABLE, "NVIDIA's driver is too old: CUDA 11.2 or later is needed");
  return fail(
      WEFT_ERROR_UNAVAILABLE,
      "CUDA's compiler library, NVRTC, was not found: install the CUDA toolkit, or put the folder of %s on "
      "the library path",
      best->names[0]);
}

static void require_success(arena *pool, nvrtcResult result) {
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) arena_abandon(pool, fail_out_of_memory());
  if (result != NVRTC_SUCCESS) arena_fail(pool, WEFT_ERROR_SYSTEM, "NVRTC failed (error %u)", result);
}

// The newest that NVRTC knows and the GPU can run.
static int choose_architecture(arena *pool, int capability) {
  int count = 0;
  require_success(pool, nvrtc.nvrtcGetNumSupportedArchs(&count));
  int *known = ARENA_ARRAY(pool, int, (size_t)count);
  require_success(pool, nvrtc.nvrtcGetSupportedArchs(known));
  int best = 0;
  for (int i = 0; i < count; i++)
    if (known[i] <= capability && known[i] > best) best = known[i];
  return best;
}

typedef struct {
  arena *pool;
  nvrtcProgram program;
  const char *options[4];
  bool is_machine_code;
  char *image;
  size_t size;
} compilation;

static void compile_program(void *context) {
  compilation *c = context;
  nvrtcResult result = nvrtc.nvrtcCompileProgram(c->program, COUNT_OF(c->options), c->options);
  if (result == NVRTC_SUCCESS)
    result = (c->is_machine_code ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize)(c->program, &c->size);
  if (result == NVRTC_SUCCESS) {
    c->image = arena_alloc(c->pool, c->size, 1);
    result = (c->is_machine_code ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX)(c->program, c->image);
  }
  if (result == NVRTC_SUCCESS) return;
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) arena_abandon(c->pool, fail_out_of_memory());

  size_t length = 0;
  bool has_log = nvrtc.nvrtcGetProgramLogSize(c->program, &length) == NVRTC_SUCCESS;
  char *log = arena_alloc(c->pool, length + 1, 1);
  if (has_log) nvrtc.nvrtcGetProgramLog(c->program, log);
  arena_fail(c->pool, WEFT_ERROR_SYSTEM, "NVRTC could not compile the generated code (error %u):\n%s", result,
             log);
}

static digest cache_key(const compilation *c, const char *source) {
  sha256 hash = sha256_start();
  sha256_add_string(&hash, "cuda");
  sha256_add(&hash, version, sizeof version);
  for (size_t i = 0; i < COUNT_OF(c->options); i++) sha256_add_string(&hash, c->options[i]);
  sha256_add_string(&hash, source);
  return sha256_finish(&hash);
}

const void *nvrtc_compile(arena *pool, const char *source, int capability, size_t *size) {
  int architecture = choose_architecture(pool, capability);
  const char *target = arena_format(pool, "--gpu-architecture=%s_%d",
                                    architecture == capability ? "sm" : "compute", architecture);
  compilation c = {.pool = pool,
                   .options = {target, "--std=c++17", "--fmad=false", "--disable-warnings"},
                   .is_machine_code = architecture == capability};
  digest key = cache_key(&c, source);
  const void *cached = cache_load(pool, &key, size);
  if (cached) return cached;

  require_success(pool, nvrtc.nvrtcCreateProgram(&c.program, source, "kernel.cu", 0, NULL, NULL));
  weft_status status = arena_run(pool, compile_program, &c);
  nvrtc.nvrtcDestroyProgram(&c.program);
  if (status != WEFT_OK) arena_abandon(pool, status);
  cache_store(pool, &key, c.image, c.size);
  *size = c.size;
  return c.image;
}
