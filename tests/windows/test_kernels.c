// What Windows's calling convention and C runtime could change in compiled kernels.
#include "base/processor.h"
#include "drivers/cpu/compiler.h"
#include "random/compare.h"
#include "runtime/settings.h"
#include "support/support.h"

enum { SEEDS = 12 };

static void compare_seed(void *context) {
  arena *pool = context;
  static uint64_t seed;
  c_isa best = C_ISA_BASELINE;
  ASSERT_OK(settings_isa(&best));
  seed++;
  random_case c = {seed, seed % 2, random_generate(pool, seed, seed % 2)};
  random_outcome expected = random_expected(pool, &c);
  assert_true(random_is_defined(&c, &expected));
  random_target target = {"cpu", settings_isa_names[seed % (best + 1)], settings_variable("WEFT_CC")};
  random_outcome actual = random_run(pool, &c, target);
  const char *difference = random_difference(pool, &expected, &actual);
  if (difference) fail_msg("seed %d with %s: %s", (int)seed, target.isa, difference);
}

static void random_kernels_agree_with_the_interpreter(void **state) {
  (void)state;
  for (int i = 0; i < SEEDS; i++) {
    arena pool = {0};
    ASSERT_OK(arena_run(&pool, compare_seed, &pool));
    arena_free(&pool);
  }
}

static void load_from_an_odd_address(void *context) {
  static const char source[] =
      "int load(const char *from) {\n"
      "  int first;\n"
      "  __asm__(\"vmovdqa %1, %%ymm0; vmovd %%xmm0, %0\" : \"=r\"(first) : \"m\"(*from) : \"xmm0\");\n"
      "  return first;\n"
      "}\n";
  static const _Alignas(32) int words[9] = {1, 2};
  cpu_compiler compiler = cpu_compiler_find(context);
  if (compiler.is_clang || !processor_has_avx2()) {
    print_message("Skipping: this needs GCC and AVX2\n");
    skip();
  }
  shared_library *library = cpu_compiler_load(context, &compiler, source, C_ISA_AVX2);
  assert_int_equal(((int (*)(const void *))library_find(library, "load"))(words + 1), 2);
  library_close(library);
}

// GCC spills to a stack that it has not aligned. Debian's build is patched to do so safely, and would hide
// that.
static void aligned_moves_are_assembled_as_unaligned_ones(void **state) {
  (void)state;
  arena pool = {0};
  ASSERT_OK(arena_run(&pool, load_from_an_odd_address, &pool));
  arena_free(&pool);
}

// Each product lies just off a tie, on the side that the tiny addend decides.
static void fma_rounds_once_without_the_instruction(void **state) {
  (void)state;
  test_variable("WEFT_ISA", "baseline");
  weft_kernel *k = kernel_of("kernel void k(global double *x, global float *y) {\n"
                             "  x[0] = fma(x[0], x[1], x[2]), x[3] = fma(x[3], x[3], x[4]);\n"
                             "  y[0] = fma(y[0], y[1], y[2]);\n"
                             "}",
                             NULL);
  const char *names[] = {"cpu", "check"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    weft_device *device = device_named(names[i]);
    weft_buffer *x = BUFFER(device, double, 1 + 0x1p-26, 1 + 0x1p-27, 0x1p-200, 0x1p512, -0x1p1023);
    weft_buffer *y = BUFFER(device, float, 1 + 0x1p-12F, 1 + 0x1p-12F, 0x1p-100F);
    ASSERT_OK(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(x), weft_arg_buffer(y)));
    ASSERT_HOLDS(x, double, 1 + 0x1p-26 + 0x1p-27 + 0x1p-52, 1 + 0x1p-27, 0x1p-200, 0x1p1023, -0x1p1023);
    ASSERT_HOLDS(y, float, 1 + 0x1p-11F + 0x1p-23F, 1 + 0x1p-12F, 0x1p-100F);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_kernels_agree_with_the_interpreter),
                                     cmocka_unit_test(aligned_moves_are_assembled_as_unaligned_ones),
                                     cmocka_unit_test(fma_rounds_once_without_the_instruction)};
  return RUN_ONCE(tests);
}
