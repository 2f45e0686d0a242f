// Past each limit of docs/limits.md on a kernel or a library, there is a refusal that names it.
#include "limits/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void refuse_shape(const kernel_shape *shape) {
  weft_module *module = NULL;
  char *emitted = NULL;
  weft_status status =
      weft_module_compile(source_of(shape, shape->count), (const char *[]){shape->option, NULL}, &module);
  if (status == WEFT_OK) status = weft_module_emit(module, NULL, "c", NULL, &emitted);
  weft_module_release(module);
  weft_free(emitted);
  ASSERT_FAILS(status, WEFT_ERROR_UNSUPPORTED, shape->refusal);
}

static void quick_refusals(void **state) {
  (void)state;
  for (const kernel_shape *shape = excessive_shapes; shape->name; shape++)
    if (!shape->is_slow) refuse_shape(shape);
}

static void slow_refusals(void **state) {
  (void)state;
  if (!getenv("WEFT_TEST_WIDE")) {
    print_message("skipped: these take seconds each under the sanitisers; set WEFT_TEST_WIDE=1\n");
    skip();
  }
  for (const kernel_shape *shape = excessive_shapes; shape->name; shape++)
    if (shape->is_slow) refuse_shape(shape);
}

// A header that is included once only is still read at each new path.
static void copies_of_a_header_count(void **state) {
  (void)state;
  const char *folder = test_folder();
  char path[1024], source[1024] = "", dots[64] = "";
  snprintf(path, sizeof path, "%s/once.h", folder);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fprintf(file, "#pragma once\n/*%*s*/\n", 4 << 20, "");
  assert_int_equal(fclose(file), 0);

  weft_module *module = NULL;
  const char *options[] = {"-I", folder, NULL};
  for (size_t k = 0, length = 0; k < 9; k++)
    length += (size_t)snprintf(source + length, sizeof source - length, "#include <once.h>\n");
  ASSERT_OK(weft_module_compile(source, options, &module));
  weft_module_release(module);
  for (size_t k = 0, length = 0; k < 9; k++) {
    length += (size_t)snprintf(source + length, sizeof source - length, "#include <%sonce.h>\n", dots);
    memcpy(dots + 2 * k, "./", 3);
  }
  ASSERT_FAILS(weft_module_compile(source, options, &module), WEFT_ERROR_UNSUPPORTED, "bytes of source");
}

static const char *file_of(const char *folder, const char *name, const char *piece, size_t count) {
  char *path = test_memory(1024, 1);
  snprintf(path, 1024, "%s/%s", folder, name);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  for (size_t k = 0; k < count; k++) fputs(piece, file);
  assert_int_equal(fclose(file), 0);
  return path;
}

static void libraries(void **state) {
  (void)state;
  const char *folder = test_folder();
  weft_library *library = NULL;
  ASSERT_FAILS(weft_library_open_index(file_of(folder, "index.tsv", "a\tb\tc\td\n", 250001), &library),
               WEFT_ERROR_UNSUPPORTED, "1000000 cells");

  const char *shard = file_of(folder, "long.cl", ";;;;;;;;;;;;;;;;;;;;", 100001), **shards = NULL;
  char option[1024];
  snprintf(option, sizeof option, "--library=%s", folder);
  ASSERT_FAILS(weft_file_shards(shard, (const char *[]){option, NULL}, &shards), WEFT_ERROR_UNSUPPORTED,
               "2000000 tokens");
  file_of(folder, "long.cl", "/* Thirty-two bytes of them. */\n", (1 << 20) + 1);
  ASSERT_FAILS(weft_library_open(folder, 0, &library), WEFT_ERROR_UNSUPPORTED, "larger than the limit");
}

static void private_memory_on_check(void **state) {
  (void)state;
  const kernel_shape arrays = {
      .parts = {"kernel void k(global int *x) {", "char t@[1 << 28]; t@[*x] = 1; x[1] += t@[0];", "}"}};
  weft_buffer *x = BUFFER(device_named("check"), int32_t, 0, 0);
  ASSERT_FAILS(LAUNCH(kernel_of(source_of(&arrays, 9), NULL), range_1d(1, 0), weft_arg_buffer(x)),
               WEFT_ERROR_UNSUPPORTED, "less than 2 GiB");
}

static void fields_and_derived_kernels(void **state) {
  (void)state;
  weft_module *module = NULL;
  module_of("kernel void k() { printf(\"%1000d\", 1); }", NULL);
  ASSERT_FAILS(weft_module_compile("kernel void k() { printf(\"%1001d\", 1); }", NULL, &module),
               WEFT_ERROR_UNSUPPORTED, "1000 characters");
  const char *options[258] = {0};
  for (size_t k = 0; k < 257; k++) options[k] = "--forward=k:x";
  ASSERT_FAILS(weft_module_compile("kernel void k(global float *x) { *x *= *x; }", options, &module),
               WEFT_ERROR_UNSUPPORTED, "256 derived kernels");
}

// Unrolling stops, where it would otherwise make 4^30 copies.
static void nested_unrolling_stops(void **state) {
  (void)state;
  const kernel_shape nest = {.parts = {"kernel void k(global float *x) {",
                                       "\n#pragma unroll\nfor (int j@ = 0; j@ < 4; j@++)", "*x *= *x; }"}};
  char *emitted = NULL;
  ASSERT_OK(weft_module_emit(module_of(source_of(&nest, 30), "--unchecked"), NULL, "cuda", NULL, &emitted));
  at_test_end(weft_free, emitted);
  assert_in_range(strlen(emitted), 1, 2 << 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(quick_refusals),           cmocka_unit_test(slow_refusals),
      cmocka_unit_test(copies_of_a_header_count), cmocka_unit_test(libraries),
      cmocka_unit_test(private_memory_on_check),  cmocka_unit_test(fields_and_derived_kernels),
      cmocka_unit_test(nested_unrolling_stops)};
  return RUN_ONCE(tests);
}
