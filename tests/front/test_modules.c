// What a module says about its kernels and data.
#include "front/compile.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static void signatures(void **state) {
  (void)state;
  const ir_module *module = module_from("typedef struct { char c; double d; } pair;\n"
                                        "__attribute__((reqd_work_group_size(8, 2 * 2, 1))) kernel void k(\n"
                                        "  global const float3 *restrict a, constant pair *b, local short "
                                        "c[], unsigned char d, double2 e, pair f,\n"
                                        "  size_t g, global void *h, int (*i)[4], global half *j) {}",
                                        NULL);
  static const ir_parameter expected[] = {
      {"a", "__global const float3 *", .kind = IR_PARAMETER_BUFFER, WEFT_F32, 3, 16, .is_const = true},
      {"b", "__constant pair *", .kind = IR_PARAMETER_BUFFER, WEFT_U8, 1, 16, true, true},
      {"c", "__local short *", .kind = IR_PARAMETER_LOCAL, WEFT_I16, 1, 2},
      {"d", "uchar", .kind = IR_PARAMETER_SCALAR, WEFT_U8, 1, 1},
      {"e", "double2", .kind = IR_PARAMETER_BYTES, WEFT_F64, 2, 16},
      {"f", "pair", .kind = IR_PARAMETER_BYTES, WEFT_U8, 1, 16, true},
      {"g", "ulong", .kind = IR_PARAMETER_SCALAR, WEFT_U64, 1, 8},
      {"h", "__global void *", .kind = IR_PARAMETER_BUFFER, WEFT_U8, 1, 1, true},
      {"i", "int (*)[4]", .kind = IR_PARAMETER_BUFFER, WEFT_I32, 1, 4},
      {"j", "__global half *", .kind = IR_PARAMETER_BUFFER, WEFT_U16, 1, 2}};
  const ir_kernel *kernel = module->kernels.items[0];
  assert_memory_equal(kernel->required_group, ((size_t[]){8, 4, 1}), sizeof kernel->required_group);
  assert_int_equal(kernel->parameters.count, COUNT_OF(expected));
  for (size_t k = 0; k < COUNT_OF(expected); k++) {
    const ir_parameter *got = &kernel->parameters.items[k], *want = &expected[k];
    assert_string_equal(got->name, want->name);
    assert_string_equal(got->type_name, want->type_name);
    assert_true(got->kind == want->kind && got->dtype == want->dtype && got->lanes == want->lanes);
    assert_true(got->element_size == want->element_size && got->is_opaque == want->is_opaque &&
                got->is_const == want->is_const);
  }
}

static size_t count_of(const ir_module *module, ir_op op) {
  size_t count = 0;
  for (size_t k = 0; k < module->functions.count; k++)
    IR_WALK (instr, module->functions.items[k]) count += instr->op == op;
  return count;
}

static void only_what_a_kernel_reaches_is_lowered(void **state) {
  (void)state;
  const ir_module *module =
      module_from("double unused(double x) { return sinpi(x); }\n"
                  "kernel void k(global float *x) { *x = sinpi(*x) + degrees(*x) + convert_float_rtz(1L); }",
                  NULL);
  for (size_t k = 0; k < module->functions.count; k++)
    assert_string_not_equal(module->functions.items[k]->name, "unused");
  assert_false(module->kernels.items[0]->uses_doubles);
}

static void divisions_are_checked_unless_they_cannot_fail(void **state) {
  (void)state;
  const char *source =
      "kernel void k(global long *x) { x[0] = x[1] / x[2] + x[1] % (2 - 5) + x[1] / 0 + 1.0 / x[2]; }";
  assert_int_equal(count_of(module_from(source, NULL), IR_CHECK), 2);
  assert_int_equal(count_of(module_from(source, OPTIONS("--unchecked")), IR_CHECK), 0);
}

static void contraction_follows_the_pragma_and_its_block(void **state) {
  (void)state;
  const char *source =
      "#define FUSE x[0] = x[1] * x[2] + x[3];\n"
      "kernel void a(global float *x) { FUSE {\n#pragma OPENCL FP_CONTRACT OFF\nFUSE FUSE } FUSE }\n"
      "#pragma OPENCL FP_CONTRACT OFF\n"
      "kernel void b(global float *x) { FUSE { _Pragma(\"OPENCL FP_CONTRACT ON\") FUSE } FUSE FUSE }";
  assert_int_equal(count_of(module_from(source, NULL), IR_MAD), 3);
}

static void loops_keep_their_hints(void **state) {
  (void)state;
  const ir_module *module = module_from(
      "kernel void k(int n) {\n#pragma unroll\nwhile (n) {}\nwhile (n) {}\n#pragma unroll (N + 1)\n"
      "for (;;) {}\n#pragma nounroll\ndo {} while (n);\n"
      "__attribute__((opencl_unroll_hint(2))) while (n) {}\n#pragma unroll n\nwhile (n) {} }",
      OPTIONS("-DN=3"));
  uint32_t hints[6] = {0}, count = 0;
  IR_WALK (instr, module->functions.items[1])
    if (instr->op == IR_LOOP && count < 6) hints[count++] = instr->unroll;
  assert_memory_equal(hints, ((uint32_t[]){IR_UNROLL_FULLY, 0, 4, 1, 2, 0}), sizeof hints);
}

#define DOUBLES                                                                                              \
  0.1, 1.5e300, 4.9406564584124654e-324, 2.2250738585072011e-308, 9007199254740993.0000000001, 0x1.8p-1, 1., \
      .25e+1
// The first would round wrongly by way of a double.
#define FLOATS 1.00000005960464477539062500000001f, 3.4028235e38f, 1e-45f, 0x.8p0f
#define TEXT_OF(...) #__VA_ARGS__
#define LIST_OF(numbers) "{" TEXT_OF(numbers) "}"

static void literals_are_rounded_as_c_does_in_any_locale(void **state) {
  (void)state;
  if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
    assert_null(getenv("CI"));
    print_message("skipped: the locale de_DE.UTF-8 is missing\n");
    skip();
  }
  const ir_module *module =
      module_from("constant double d[] = " LIST_OF(DOUBLES) "; constant float f[] = " LIST_OF(
                      FLOATS) ";\n"
                              "kernel void k(global double *x, int i) { *x = d[i] + f[i]; }",
                  NULL);
  assert_non_null(setlocale(LC_ALL, "C"));
  const double doubles[] = {DOUBLES};
  const float floats[] = {FLOATS};
  assert_memory_equal(module->memories.items[1]->data, doubles, sizeof doubles);
  assert_memory_equal(module->memories.items[2]->data, floats, sizeof floats);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(signatures),
                                     cmocka_unit_test(only_what_a_kernel_reaches_is_lowered),
                                     cmocka_unit_test(divisions_are_checked_unless_they_cannot_fail),
                                     cmocka_unit_test(contraction_follows_the_pragma_and_its_block),
                                     cmocka_unit_test(loops_keep_their_hints),
                                     cmocka_unit_test(literals_are_rounded_as_c_does_in_any_locale)};
  return RUN_ONCE(tests);
}
