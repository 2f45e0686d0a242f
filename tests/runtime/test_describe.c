// What the API tells about devices, modules and kernels.
#include "support/support.h"

#include <stdio.h>
#include <string.h>

static void devices_open_by_their_listed_names(void **state) {
  (void)state;
  assert_string_equal(weft_device_list(0)->name, "cpu");
  assert_string_equal(weft_device_list(1)->name, "check");
  for (size_t i = 0; weft_device_list(i); i++) {
    const weft_device_info *info = weft_device_list(i);
    assert_ptr_equal(weft_device_describe(device_named(info->name)), info);
    assert_true(info->model[0] && info->units && info->max_group_items && info->max_buffer_bytes);
  }
  assert_ptr_equal(device_named("cpu:0"), device_named("cpu"));

  weft_device *device = NULL;
  const char *wrong[] = {"", "cp", "cpuu", "cpu:", "cpu:-1", "cpu:0x", "CPU"};
  for (size_t i = 0; i < COUNT_OF(wrong); i++)
    ASSERT_FAILS(weft_device_open(wrong[i], &device), WEFT_ERROR_ARGUMENT, "the names are cpu, check");
  ASSERT_FAILS(weft_device_open("cpu:1", &device), WEFT_ERROR_UNAVAILABLE, "cpu has 1 device");
  ASSERT_FAILS(weft_device_open("cuda:18446744073709551616", &device), WEFT_ERROR_UNAVAILABLE,
               "is not available");
  assert_null(device);
  if (weft_device_open("gpu", &device) != WEFT_OK) device = device_named("cpu");
  assert_ptr_equal(device_named("auto"), device);
}

static void the_default_device_comes_from_the_environment(void **state) {
  (void)state;
  test_variable("WEFT_DEVICE", "");
  assert_ptr_equal(device_named(NULL), device_named("cpu"));
  test_variable("WEFT_DEVICE", "check");
  assert_ptr_equal(weft_buffer_describe(BUFFER(NULL, float, 1))->device, device_named("check"));
  test_variable("WEFT_DEVICE", "abacus");
  weft_device *device = NULL;
  ASSERT_FAILS(weft_device_open(NULL, &device), WEFT_ERROR_ARGUMENT,
               "WEFT_DEVICE: there is no device called `abacus`");
}

static const char *const source =
    "kernel void scale(global float3 *out, global const double *x, local int *tile, uchar n, int2 by) {\n"
    "  tile[0] = n;\n"
    "  out[0] = (float3)(x[tile[0]] * by.x);\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(8, 2, 1))) void idle(void) {}\n";

static void kernels_tell_their_signatures(void **state) {
  (void)state;
  weft_module *module = module_of(source, NULL);
  const weft_module_info *contents = weft_module_describe(module);
  assert_int_equal(contents->kernel_count, 2);
  assert_string_equal(contents->kernel_names[1], "idle");
  assert_string_equal(contents->warnings, "");
  assert_memory_equal(weft_kernel_describe(kernel_in(module, "idle"))->required_group, ((size_t[]){8, 2, 1}),
                      3 * sizeof(size_t));

  const weft_kernel_info *info = weft_kernel_describe(kernel_in(module, "scale"));
  assert_string_equal(
      info->signature,
      "scale(__global float3 *out, __global const double *x, __local int *tile, uchar n, int2 by)");
  assert_true(info->needs_group);
  const weft_parameter_info *out = info->parameters[0], *x = info->parameters[1];
  assert_true(out->kind == WEFT_PARAMETER_BUFFER && out->dtype == WEFT_F32 && out->lanes == 3 &&
              out->element_size == 16);
  assert_true(out->writes && !out->reads && x->reads && !x->writes);
  assert_int_equal(info->parameters[2]->kind, WEFT_PARAMETER_LOCAL);
  assert_int_equal(info->parameters[3]->kind, WEFT_PARAMETER_SCALAR);
  assert_int_equal(info->parameters[4]->kind, WEFT_PARAMETER_BYTES);

  weft_kernel *k = NULL;
  ASSERT_FAILS(weft_module_kernel(module, "scal", &k), WEFT_ERROR_ARGUMENT,
               "no kernel called `scal`; it has scale, idle");
  ASSERT_FAILS(weft_module_kernel(module_of("", NULL), "k", &k), WEFT_ERROR_ARGUMENT, "it has none");
}

static void compiles_files(void **state) {
  (void)state;
  char path[100];
  (void)snprintf(path, sizeof path, "%s/été.cl", test_folder());
  weft_module *module = NULL;
  ASSERT_FAILS(weft_module_compile_file(path, NULL, &module), WEFT_ERROR_ARGUMENT, "été.cl`: No such file");
  ASSERT_FAILS(weft_module_compile_file(test_folder(), NULL, &module), WEFT_ERROR_ARGUMENT, "Is a directory");
  FILE *file = fopen(path, "w");
  assert_true(fputs("#warning mind this\nkernel void k(global int *x) { x[0] = VALUE; }", file) >= 0);
  assert_int_equal(fclose(file), 0);
  ASSERT_FAILS(weft_module_compile_file(path, NULL, &module), WEFT_ERROR_COMPILE, "été.cl:2:39: ");
  ASSERT_OK(weft_module_compile_file(path, (const char *[]){"-DVALUE=1", NULL}, &module));
  ASSERT_CONTAINS(weft_module_describe(module)->warnings, "mind this");
  weft_module_release(module);
}

static const char *emitted(weft_module *module, const char *kernel, const char *target, const size_t *group) {
  char *text = NULL;
  ASSERT_OK(weft_module_emit(module, kernel, target, group, &text));
  at_test_end(weft_free, text);
  return text;
}

static void emits_each_target(void **state) {
  (void)state;
  weft_module *module = module_of(source, NULL);
  ASSERT_CONTAINS(emitted(module, NULL, "ir", NULL), "scale");
  ASSERT_CONTAINS(emitted(module, NULL, "c", NULL), "// ---- idle ----");
  ASSERT_CONTAINS(emitted(module, "scale", "cuda", NULL), "__global__");
  ASSERT_CONTAINS(emitted(module, "scale", "opencl", (size_t[]){32, 4, 1}), "(32, 4, 1)");
  char *text = NULL;
  ASSERT_FAILS(weft_module_emit(module, NULL, "ptx", NULL, &text), WEFT_ERROR_ARGUMENT,
               "the targets are ir, c, cuda and opencl");
  ASSERT_FAILS(weft_module_emit(module, "idle", "c", (size_t[]){4, 1, 1}, &text), WEFT_ERROR_ARGUMENT,
               "requires a group of 8x2x1");
  ASSERT_FAILS(weft_module_emit(module, "scale", "c", (size_t[]){SIZE_MAX, 2, 1}, &text), WEFT_ERROR_ARGUMENT,
               "a group must have");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(devices_open_by_their_listed_names),
      cmocka_unit_test(the_default_device_comes_from_the_environment),
      cmocka_unit_test(kernels_tell_their_signatures),
      cmocka_unit_test(compiles_files),
      cmocka_unit_test(emits_each_target),
  };
  return RUN_ONCE(tests);
}
