// Other vendors' compilers take what the emitters print. None of this needs a GPU.
#include "base/file.h"
#include "base/process.h"
#include "drivers/cuda/nvrtc.h"
#include "emit/gpu.h"
#include "front/front.h"
#include "gpu/sources.h"

#include <locale.h>
#include <string.h>

static const char *const paths[] = {"tests/gpu/operations.cl", "bench/kernels/glm_grid.cl",
                                    "bench/kernels/heat.cl", "bench/kernels/matmul.cl",
                                    "bench/kernels/option.cl"};

typedef struct {
  arena *pool;
  const char *source;
  void (*compile)(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant);
  ir_variant variant;
} job;

static void compile_kernels(void *context) {
  const job *j = context;
  text warnings = {.pool = j->pool};
  const ir_module *module =
      front_compile(j->pool, &(front_input){.bytes = j->source, .length = strlen(j->source)}, &warnings);
  for (size_t i = 0; i < module->kernels.count; i++) {
    ir_variant variant = j->variant;
    if (module->kernels.items[i]->cooperates)
      memcpy(variant.group, (uint32_t[]){16, 16, 1}, sizeof variant.group);
    j->compile(j->pool, module, module->kernels.items[i], &variant);
  }
}

static void compile_source(job j, const char *source) {
  j.pool = test_arena();
  j.source = source;
  ASSERT_OK(arena_run(j.pool, compile_kernels, &j));
}

// The first file takes the most general variant, and the others the one for large launches.
static void compile_all(job j) {
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    j.variant =
        i ? (ir_variant){.bundle_axes = 2}
          : (ir_variant){
                .partial_groups = true, .has_offset = true, .wide = true, .overlap = true, .extra_bits = 9};
    compile_source(j, source_at(paths[i]));
  }
}

static void need_nvrtc(void) {
  test_variable("WEFT_CACHE_DIR", test_folder());
  if (nvrtc_load(INT32_MAX, 90) == WEFT_OK) return;
  print_message("%s\n", weft_last_error());
  skip();
}

static void compile_for_hopper(arena *pool, const ir_module *module, const ir_kernel *kernel,
                               const ir_variant *variant) {
  size_t size = 0;
  const char *image = nvrtc_compile(pool, emit_cuda(pool, module, kernel, variant).source, 90, &size);
  if (size < 4 || memcmp(image, "\177ELF", 4) != 0)
    arena_fail(pool, WEFT_ERROR_INTERNAL, "that is no machine code");
}

static void nvrtc_makes_machine_code(void **state) {
  (void)state;
  need_nvrtc();
  compile_all((job){.compile = compile_for_hopper});
}

// There is no compute capability 9.9, so NVRTC gives PTX.
static void inspect_ptx(arena *pool, const ir_module *module, const ir_kernel *kernel,
                        const ir_variant *variant) {
  static const char *const wanted[] = {"ld.global.nc.v4.f32", "st.global.v4.f32", "mul.rn.f32",
                                       "div.rn.f32",          "0f3FC00000",       ".maxntid 256"};
  size_t size = 0;
  const char *ptx = nvrtc_compile(pool, emit_cuda(pool, module, kernel, variant).source, 99, &size);
  for (size_t i = 0; i < COUNT_OF(wanted); i++)
    if (!strstr(ptx, wanted[i])) arena_fail(pool, WEFT_ERROR_INTERNAL, "no %s in\n%s", wanted[i], ptx);
  if (strstr(ptx, "ftz")) arena_fail(pool, WEFT_ERROR_INTERNAL, "subnormals are flushed in\n%s", ptx);
}

static void restore_locale(void *unused) {
  (void)unused;
  setlocale(LC_ALL, "C");
}

static void ptx_is_exact_and_moves_whole_vectors(void **state) {
  (void)state;
  need_nvrtc();
  at_test_end(restore_locale, NULL);
  setlocale(LC_ALL, "de_DE.UTF-8");
  compile_source((job){.compile = inspect_ptx},
                 "kernel void k(global float4 *y, global const float4 *x, float by) {"
                 "  y[get_global_id(0)] = x[get_global_id(0)] * 1.5f / by; }");
}

static const char *clang, *scratch_folder;

static void find_clang(void *pool) { clang = process_find(pool, "clang"); }

static void compile_with_clang(arena *pool, const ir_module *module, const ir_kernel *kernel,
                               const ir_variant *variant) {
  static const char *const targets[][3] = {{"--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib"},
                                           {"--target=spir64", "-emit-llvm", "-O0"}};
  const char *source = emit_opencl(pool, module, kernel, variant, OPENCL_HAS_FMA).source;
  const char *path = path_join(pool, scratch_folder, "kernel.cl");
  const char *log = path_join(pool, scratch_folder, "log");
  if (!file_write(pool, path, source, strlen(source))) arena_abandon(pool, WEFT_ERROR_SYSTEM);
  for (size_t i = 0; i < COUNT_OF(targets); i++) {
    const char *arguments[] = {clang,         "-cl-std=CL1.2",
                               "-O2",         targets[i][0],
                               targets[i][1], targets[i][2],
                               "-S",          path,
                               "-o",          path_join(pool, scratch_folder, "kernel.s"),
                               NULL};
    size_t length = 0;
    if (process_run(arguments, log) != WEFT_OK)
      arena_fail(pool, WEFT_ERROR_COMPILE, "%s, %s:\n%s", kernel->name, targets[i][0],
                 file_read(pool, log, 1 << 20, &length));
  }
}

static void clang_compiles_for_amd_and_spir(void **state) {
  (void)state;
  arena *pool = test_arena();
  ASSERT_OK(arena_run(pool, find_clang, pool));
  if (!clang) {
    print_message("Clang is not installed.\n");
    skip();
  }
  scratch_folder = test_folder();
  compile_all((job){.compile = compile_with_clang});
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(nvrtc_makes_machine_code),
                                     cmocka_unit_test(ptx_is_exact_and_moves_whole_vectors),
                                     cmocka_unit_test(clang_compiles_for_amd_and_spir)};
  return RUN_ONCE(tests);
}
