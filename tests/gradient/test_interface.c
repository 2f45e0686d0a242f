// weft_kernel_gradient(), the options that it stands for, and the checks of a derived kernel's launch.
#include "base/sha256.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ZEROS(device, count) buffer_of(device, WEFT_F64, count, NULL)
#define ARG(buffer) weft_arg_buffer(buffer)

static const char source[] =
    "#include <weft/reduce.h>\n"
    "#define I get_global_id(0)\n"
    "typedef struct { double weight; } record;\n"
    "kernel void square(global double *y, global const double *x, double a) { y[I] = a * x[I] * x[I]; }\n"
    "kernel void inner(global double *total, global const double *u, global const double *v) {\n"
    "  accumulate(total, u[I] * v[I]);\n"
    "}\n"
    "kernel void lanes(global float2 *y, global const float2 *x, float2 v, record r, int n) {\n"
    "  y[I] = x[I] * v * (float)r.weight * n;\n"
    "}\n"
    "kernel void swap(global double *x, local double *held) {\n"
    "  held[I] = x[I];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  x[I] = 2 * held[1 - I];\n"
    "}\n"
    "kernel void taken(global double *x, double d_x) { x[I] *= d_x; }\n"
    "kernel void taken_forward(void) {}\n";

static void release_kernel(void *kernel) { weft_kernel_release(kernel); }
static void release_module(void *module) { weft_module_release(module); }

static weft_kernel *gradient_of(weft_kernel *kernel, weft_gradient_mode mode, const char *const *active) {
  weft_kernel *derived = NULL;
  ASSERT_OK(weft_kernel_gradient(kernel, mode, active, &derived));
  at_test_end(release_kernel, derived);
  return derived;
}

static weft_kernel *original(const char *name) { return kernel_in(module_of(source, NULL), name); }

static weft_module *loaded(const void *bytes, size_t size) {
  weft_module *module = NULL;
  ASSERT_OK(weft_module_load(bytes, size, &module));
  at_test_end(release_module, module);
  return module;
}

// It is the reverse kernel of y = a x^2, with all three active.
static void assert_reverses_square(weft_kernel *kernel) {
  weft_device *device = device_named("check");
  weft_buffer *y = ZEROS(device, 2), *x = BUFFER(device, double, 1, 2), *d_y = BUFFER(device, double, 1, 10);
  weft_buffer *d_x = BUFFER(device, double, 0.5, 0), *d_a = ZEROS(device, 1);
  ASSERT_OK(LAUNCH(kernel, range_1d(2, 0), ARG(y), ARG(x), weft_arg_float(3), ARG(d_y), ARG(d_x), ARG(d_a)));
  ASSERT_HOLDS(y, double, 3, 12);
  ASSERT_HOLDS(d_y, double, 0, 0);
  ASSERT_HOLDS(d_x, double, 6.5, 120);
  ASSERT_HOLDS(d_a, double, 41);
}

static void shadows_follow_in_the_order_of_the_parameters(void **state) {
  (void)state;
  weft_kernel *reverse = gradient_of(original("square"), WEFT_REVERSE, NAMES("a", "x", "y"));
  assert_reverses_square(reverse);
  const weft_kernel_info *info = weft_kernel_describe(reverse);
  assert_string_equal(info->name, "square_reverse");
  assert_int_equal(info->parameter_count, 6);
  for (size_t i = 0; i < 3; i++) {
    assert_null(info->parameters[i]->shadow_of);
    assert_ptr_equal(info->parameters[3 + i]->shadow_of, info->parameters[i]);
  }
  assert_string_equal(
      weft_kernel_describe(gradient_of(original("square"), WEFT_FORWARD, NAMES("a", "y")))->signature,
      "square_forward(__global double *y, __global const double *x, double a, "
      "__global double *d_y, double d_a)");
}

static void names_that_are_taken_are_avoided(void **state) {
  (void)state;
  const weft_kernel_info *info =
      weft_kernel_describe(gradient_of(original("taken"), WEFT_FORWARD, NAMES("x")));
  assert_string_equal(info->signature,
                      "taken_forward2(__global double *x, double d_x, __global double *d_d_x)");
  weft_module *module = module_of(source, "--reverse=square:y,a");
  assert_reverses_square(gradient_of(kernel_in(module, "square"), WEFT_REVERSE, NAMES("y", "x", "a")));
}

static void a_derived_kernel_is_derived_again(void **state) {
  (void)state;
  weft_device *device = device_named("check");
  weft_kernel *reverse = gradient_of(original("square"), WEFT_REVERSE, NAMES("y", "x"));
  weft_module *module = module_of(source, "--reverse=square:y,x --forward=square_reverse:x,d_x");
  weft_kernel *ways[] = {gradient_of(reverse, WEFT_FORWARD, NAMES("x", "d_x")),
                         kernel_in(module, "square_reverse_forward")};
  for (size_t k = 0; k < COUNT_OF(ways); k++) {
    weft_buffer *slope = ZEROS(device, 1), *curvature = ZEROS(device, 1);
    ASSERT_OK(LAUNCH(ways[k], range_1d(1, 0), ARG(ZEROS(device, 1)), ARG(BUFFER(device, double, 5)),
                     weft_arg_float(3), ARG(BUFFER(device, double, 1)), ARG(slope),
                     ARG(BUFFER(device, double, 1)), ARG(curvature)));
    ASSERT_HOLDS(slope, double, 30);
    ASSERT_HOLDS(curvature, double, 6);
  }
}

static const char *write_file(const char *folder, const char *name, const char *contents) {
  enum { PATH_SIZE = 1024 };
  char *path = test_memory(PATH_SIZE, 1);
  (void)snprintf(path, PATH_SIZE, "%s/%s", folder, name);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  assert_true(fputs(contents, file) >= 0);
  assert_int_equal(fclose(file), 0);
  return path;
}

static void no_file_is_read_again(void **state) {
  (void)state;
  const char *home = test_folder(), *library = test_folder();
  const char *paths[] = {
      write_file(
          home, "main.cl",
          "#include \"item.h\"\n"
          "kernel void square(global double *y, global double *x, double a) { y[I] = a * power(x[I]); }"),
      write_file(home, "item.h", "#define I get_global_id(AXIS)"),
      write_file(library, "power.cl", "double power(double x) { return x * x; }")};
  char option[1100];
  (void)snprintf(option, sizeof option, "--library=%s", library);
  weft_module *module = NULL;
  ASSERT_OK(weft_module_compile_file(paths[0], NAMES("-D", "AXIS=0", option), &module));
  at_test_end(release_module, module);
  for (size_t k = 0; k < COUNT_OF(paths); k++) assert_int_equal(remove(paths[k]), 0);
  assert_reverses_square(gradient_of(kernel_in(module, "square"), WEFT_REVERSE, NAMES("y", "x", "a")));
}

static void a_derived_kernel_outlives_its_original_and_is_saved(void **state) {
  (void)state;
  weft_module *module = NULL;
  weft_kernel *square = NULL;
  ASSERT_OK(weft_module_compile(source, NULL, &module));
  ASSERT_OK(weft_module_kernel(module, "square", &square));
  assert_ptr_equal(weft_kernel_describe(square)->module, module);
  weft_kernel *reverse = gradient_of(square, WEFT_REVERSE, NAMES("y", "x", "a"));
  weft_kernel_release(square);
  weft_module_release(module);

  void *bytes = NULL;
  size_t size = 0;
  ASSERT_OK(weft_module_save(weft_kernel_describe(reverse)->module, &bytes, &size));
  at_test_end(weft_free, bytes);
  assert_int_equal(((const char *)bytes)[sizeof "weft module"], 3);
  assert_reverses_square(kernel_in(loaded(bytes, size), "square_reverse"));
}

// Written from docs/formats.md. Every later release must load it.
#define NUMBER(byte) byte "\0\0\0\0\0\0\0"
// clang-format off
static const char version_3[] =
    "weft module\0" NUMBER("\3")
    NUMBER("\1") NUMBER("\x11") "--reverse=k:y,x,a"
    NUMBER("\1") NUMBER("\0") NUMBER("\x69")
    "kernel void k(global double *y, global double *x, double a) {int i = get_global_id(0); y[i]=a*x[i]*x[i];}"
    NUMBER("\0");
// clang-format on

static void version_3_loads_with_its_derived_kernel(void **state) {
  (void)state;
  enum { SIZE = sizeof version_3 - 1 };
  sha256 hash = sha256_start();
  sha256_add(&hash, version_3, SIZE);
  digest checksum = sha256_finish(&hash);
  char bytes[SIZE + sizeof checksum];
  memcpy(bytes, version_3, SIZE);
  memcpy(bytes + SIZE, &checksum, sizeof checksum);
  weft_module *module = loaded(bytes, sizeof bytes);
  assert_reverses_square(kernel_in(module, "k_reverse"));
  assert_reverses_square(gradient_of(kernel_in(module, "k"), WEFT_REVERSE, NAMES("y", "x", "a")));
}

static void bad_requests_are_refused(void **state) {
  (void)state;
  weft_kernel *square = original("square"), *out = NULL;
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  ASSERT_FAILS(weft_kernel_gradient(NULL, WEFT_FORWARD, NAMES("x"), &out), bad, "kernel");
  ASSERT_FAILS(weft_kernel_gradient(square, WEFT_FORWARD, NULL, &out), bad, "active");
  ASSERT_FAILS(weft_kernel_gradient(square, 0, NAMES("x"), &out), bad, "WEFT_FORWARD or WEFT_REVERSE");
  ASSERT_FAILS(weft_kernel_gradient(square, WEFT_FORWARD, NAMES("x,y"), &out), bad, "a string of its own");
  ASSERT_FAILS(weft_kernel_gradient(square, WEFT_FORWARD, NAMES("y", "z"), &out), bad, "`z`");
  ASSERT_FAILS(weft_kernel_gradient(square, WEFT_FORWARD, (const char *[]){NULL}, &out), bad, "active");
  ASSERT_FAILS(weft_kernel_gradient(original("lanes"), WEFT_REVERSE, NAMES("y", "n"), &out), bad, "`n`");
  ASSERT_FAILS(weft_kernel_gradient(original("lanes"), WEFT_REVERSE, NAMES("y", "r"), &out), bad, "`r`");
  assert_null(out);

  const char *const cases[][2] = {{"--forward=square", "as in `--forward=scale:x,y`"},
                                  {"--reverse=cube:x", "no kernel called `cube`; there are square, inner"},
                                  {"--reverse=square:y,", "``"},
                                  {"--reverse=square:y,y", "`y`"},
                                  {"--reverse", "unknown option"}};
  weft_module *module = NULL;
  for (size_t k = 0; k < COUNT_OF(cases); k++)
    ASSERT_FAILS(weft_module_compile(source, NAMES(cases[k][0]), &module), bad, cases[k][1]);
}

static void a_shadow_has_the_size_of_its_argument(void **state) {
  (void)state;
  weft_device *device = device_named("check");
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  const weft_range range = range_1d(1, 0);
  weft_kernel *square = gradient_of(original("square"), WEFT_REVERSE, NAMES("y", "x", "a"));
  weft_arg y = ARG(ZEROS(device, 2)), x = ARG(ZEROS(device, 2)), d_y = ARG(ZEROS(device, 2));
  weft_arg one = ARG(ZEROS(device, 1)), two = ARG(ZEROS(device, 2)), three = ARG(ZEROS(device, 3));
  ASSERT_FAILS(LAUNCH(square, range, y, x, weft_arg_float(1), d_y, three, one), bad,
               "argument `d_x` is the shadow of `x`, so it must have 2 elements, not 3");
  ASSERT_FAILS(LAUNCH(square, range, y, x, weft_arg_float(1), d_y, two, three), bad,
               "argument `d_a` is the shadow of `a`, so it must have 1 element, not 3");

  weft_kernel *swap = gradient_of(original("swap"), WEFT_FORWARD, NAMES("x", "held"));
  weft_buffer *d_x = BUFFER(device, double, 1, 10);
  ASSERT_FAILS(LAUNCH(swap, range_1d(2, 2), x, weft_arg_local(16), ARG(d_x), weft_arg_local(8)), bad,
               "`d_held` is the shadow of `held`");
  ASSERT_OK(LAUNCH(swap, range_1d(2, 2), x, weft_arg_local(16), ARG(d_x), weft_arg_local(16)));
  ASSERT_HOLDS(d_x, double, 20, 2);
}

static void vectors_have_shadows_and_structs_are_constants(void **state) {
  (void)state;
  weft_device *device = device_named("check");
  weft_arg y = ARG(BUFFER(device, float, 0, 0)), x = ARG(BUFFER(device, float, 1, 2)), n = weft_arg_int(4);
  weft_arg v = weft_arg_bytes((float[]){3, 5}, 8), r = weft_arg_bytes(&(double){0.5}, 8);
  weft_buffer *d_y = BUFFER(device, float, 0, 0), *d_v = BUFFER(device, float, 0, 0);
  weft_kernel *forward = gradient_of(original("lanes"), WEFT_FORWARD, NAMES("y", "v"));
  ASSERT_OK(LAUNCH(forward, range_1d(1, 0), y, x, v, r, n, ARG(d_y), weft_arg_bytes((float[]){1, 10}, 8)));
  ASSERT_HOLDS(d_y, float, 2, 40);

  weft_kernel *reverse = gradient_of(original("lanes"), WEFT_REVERSE, NAMES("y", "v"));
  ASSERT_FAILS(
      LAUNCH(reverse, range_1d(1, 0), y, x, v, r, n, ARG(d_y), ARG(BUFFER(device, float, 0, 0, 0, 0))),
      WEFT_ERROR_ARGUMENT, "`d_v` is the shadow of `v`, so it must have 2 elements, not 4");
  ASSERT_OK(LAUNCH(reverse, range_1d(1, 0), y, x, v, r, n, ARG(d_y), ARG(d_v)));
  ASSERT_HOLDS(d_v, float, 4, 160);
}

static void only_buffers_that_are_read_may_be_passed_twice(void **state) {
  (void)state;
  weft_device *device = device_named("check");
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  const weft_range range = range_1d(2, 0);
  weft_kernel *inner = gradient_of(original("inner"), WEFT_REVERSE, NAMES("total", "u", "v"));
  weft_buffer *d_u = ZEROS(device, 2), *d_v = ZEROS(device, 2);
  weft_arg total = ARG(ZEROS(device, 1)), x = ARG(BUFFER(device, double, 3, 4));
  weft_arg seed = ARG(BUFFER(device, double, 2));
  ASSERT_OK(LAUNCH(inner, range, total, x, x, seed, ARG(d_u), ARG(d_v)));
  ASSERT_HOLDS(d_u, double, 6, 8);
  ASSERT_HOLDS(d_v, double, 6, 8);
  ASSERT_FAILS(LAUNCH(inner, range, total, x, x, seed, ARG(d_u), ARG(d_u)), bad,
               "`d_u` and `d_v` share memory");
  ASSERT_FAILS(LAUNCH(inner, range, total, x, x, total, ARG(d_u), ARG(d_v)), bad,
               "`total` and `d_total` share");

  weft_kernel *square = gradient_of(original("square"), WEFT_FORWARD, NAMES("y", "x"));
  weft_arg y = ARG(ZEROS(device, 2)), a = weft_arg_float(1);
  ASSERT_FAILS(LAUNCH(square, range, x, x, a, ARG(d_u), ARG(d_v)), bad, "`y` and `x` share memory");
  ASSERT_OK(LAUNCH(square, range, y, x, a, ARG(d_u), x));
  ASSERT_HOLDS(d_u, double, 18, 32);

  double memory[3] = {0};
  weft_buffer *views[2] = {NULL};
  for (int k = 0; k < 2; k++)
    ASSERT_OK(weft_buffer_wrap(device, WEFT_F64, 1, (int64_t[]){2}, memory + k, 0, NULL, NULL, &views[k]));
  ASSERT_FAILS(LAUNCH(square, range, y, x, a, ARG(views[0]), ARG(views[1])), bad, "`d_y` and `d_x` share");
  for (int k = 0; k < 2; k++) weft_buffer_release(views[k]);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(shadows_follow_in_the_order_of_the_parameters),
                                     cmocka_unit_test(names_that_are_taken_are_avoided),
                                     cmocka_unit_test(a_derived_kernel_is_derived_again),
                                     cmocka_unit_test(no_file_is_read_again),
                                     cmocka_unit_test(a_derived_kernel_outlives_its_original_and_is_saved),
                                     cmocka_unit_test(version_3_loads_with_its_derived_kernel),
                                     cmocka_unit_test(bad_requests_are_refused),
                                     cmocka_unit_test(a_shadow_has_the_size_of_its_argument),
                                     cmocka_unit_test(vectors_have_shadows_and_structs_are_constants),
                                     cmocka_unit_test(only_buffers_that_are_read_may_be_passed_twice)};
  return RUN_ONCE(tests);
}
