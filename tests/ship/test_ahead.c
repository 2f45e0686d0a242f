// Code from ahead of time, against plain C. The compiler then always fails, so a launch that passes was
// served.
#include "base/library.h"
#include "base/process.h"
#include "runtime/ahead.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { COUNT = 1001, PATH_SIZE = 4096 };

static const char source[] =
    "#include <weft/reduce.h>\n"
    "kernel void shift(global int *to, global const int *from, int by) {\n"
    "  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "  to[i] = from[i] + 1;\n"
    "  to[i] = from[i] / by; // \"\xc3\xa9\" \\ ?\n"
    "  if (by < 0 && i == 0) printf(\"by %d\\n\", by);\n"
    "#include <weft/internal/require.h>\n"
    "  weft_require(by != 13, \"not by %d\", by);\n"
    "}\n"
    "kernel void tally(global double *sums, int cells) {\n"
    "  accumulate(sums + get_global_id(0) % cells, (double)(get_global_id(0) + get_global_id(1)));\n"
    "}\n"
    "kernel void reverse(global int *x, local int *held) {\n"
    "  held[get_local_id(0)] = x[get_global_id(0)];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  x[get_global_id(0)] = held[get_local_size(0) - 1 - get_local_id(0)];\n"
    "}\n"
    "kernel void sized(global int *x, int n) { int a[n]; a[0] = n; x[0] = a[0]; }\n";

static const char *path_in(const char *folder, const char *name) {
  char *path = test_memory(PATH_SIZE, 1);
  (void)snprintf(path, PATH_SIZE, "%s/%s", folder, name);
  return path;
}

static void release_module(void *module) { weft_module_release(module); }

static weft_module *module_from(const weft_built *built) {
  weft_module *module = NULL;
  ASSERT_OK(weft_module_load_built(built, &module));
  at_test_end(release_module, module);
  return module;
}

static void check_launches(weft_device *cpu, weft_module *module) {
  weft_kernel *shift = kernel_in(module, "shift");
  int32_t from[COUNT], apart[COUNT], aliased[COUNT];
  for (int i = 0; i < COUNT; i++) from[i] = 7 * i, apart[i] = 7 * i / 3, aliased[i] = (7 * i + 1) / 3;
  weft_arg x = weft_arg_buffer(buffer_of(cpu, WEFT_I32, COUNT, from)), three = weft_arg_int(3);
  const weft_range ranges[] = {range_1d(COUNT, 0), range_1d(COUNT, 48), range_2d(7, 143, 0, 0),
                               range_2d(7, 143, 4, 8)};
  for (size_t k = 0; k < COUNT_OF(ranges); k++) {
    weft_arg y = weft_arg_buffer(buffer_of(cpu, WEFT_I32, COUNT, NULL));
    ASSERT_OK(LAUNCH(shift, ranges[k], y, x, three));
    ASSERT_ELEMENTS(y.as.buffer, apart, COUNT, 0);
  }
  weft_arg y = weft_arg_buffer(BUFFER(cpu, int32_t, 0, 0, 0, 0));
  ASSERT_OK(LAUNCH(shift, ((weft_range){1, {2}, {0}, {1}}), y, x, three));
  ASSERT_HOLDS(y.as.buffer, int32_t, 0, 2, 4, 0);
  ASSERT_OK(LAUNCH(shift, range_1d(1, 0), y, x, weft_arg_int(-2)));
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "by -2\n");
  ASSERT_OK(LAUNCH(shift, range_1d(COUNT, 0), x, x, three));
  ASSERT_ELEMENTS(x.as.buffer, aliased, COUNT, 0);

  ASSERT_FAILS(LAUNCH(shift, ((weft_range){1, {1}, {0}, {(size_t)1 << 32}}), y, x, three), WEFT_ERROR_FAULT,
               ":4:11: out-of-bounds read of `from` at element 4294967296 (it has 1001)");
  ASSERT_FAILS(LAUNCH(shift, range_1d(1, 0), weft_arg_buffer(BUFFER(cpu, int32_t, 0)), x, weft_arg_int(13)),
               WEFT_ERROR_FAULT, "not by 13\n");
  ASSERT_FAILS(LAUNCH(shift, range_1d(1, 0), x, x, weft_arg_int(0)), WEFT_ERROR_FAULT,
               "division by zero, by item 0\n  to[i] = from[i] / by; // \"\xc3\xa9\" \\ ?\n");
}

static void check_sums(weft_device *cpu, weft_module *module) {
  static const int lengths[] = {1, 5, 300};
  for (size_t k = 0; k < COUNT_OF(lengths); k++) {
    for (int width = 3; width <= COUNT; width += COUNT - 3) {
      int cells = lengths[k], height = width == COUNT ? 1 : 50;
      double *expected = test_memory((size_t)cells, sizeof *expected);
      for (int i = 0; i < width; i++)
        for (int j = 0; j < height; j++) expected[i % cells] += i + j;
      weft_buffer *sums = buffer_of(cpu, WEFT_F64, (size_t)cells, NULL);
      weft_range range = height == 1 ? range_1d(COUNT, 0) : range_2d((size_t)width, (size_t)height, 0, 0);
      ASSERT_OK(LAUNCH(kernel_in(module, "tally"), range, weft_arg_buffer(sums), weft_arg_int(cells)));
      ASSERT_ELEMENTS(sums, expected, (size_t)cells, 0);
    }
  }
}

static void check_groups(weft_device *cpu, weft_module *module) {
  weft_kernel *reverse = kernel_in(module, "reverse");
  weft_arg x = weft_arg_buffer(BUFFER(cpu, int32_t, 1, 2, 3, 4, 5, 6));
  ASSERT_OK(LAUNCH(reverse, range_1d(6, 3), x, weft_arg_local(12)));
  ASSERT_HOLDS(x.as.buffer, int32_t, 3, 2, 1, 6, 5, 4);
  ASSERT_FAILS(LAUNCH(reverse, range_1d(6, 2), x, weft_arg_local(8)), WEFT_ERROR_SYSTEM, "the C compiler");
  ASSERT_FAILS(LAUNCH(kernel_in(module, "sized"), range_1d(1, 0), x, weft_arg_int(2)), WEFT_ERROR_SYSTEM,
               "the C compiler");
}

static void serves_launches_with_no_compiler(void **state) {
  (void)state;
  weft_device *cpu = device_named("cpu");
  const char *folder = test_folder(), *object = path_in(folder, "k.o"), *path = path_in(folder, "k.so");
  weft_build_item item = {module_of(source, NULL), "kernels", (size_t[]){3, 1, 1}, 1};
  ASSERT_OK(weft_build(&item, 1, object));
  ASSERT_CONTAINS(take_output(WEFT_OUTPUT_WARNING), "`sized` has a private array");
  arena pool = {0};
  const char *link[] = {process_find(&pool, "cc"), "-shared", "-o", path, object, "-lm", NULL};
  ASSERT_OK(process_run(link, path_in(folder, "log")));
  arena_free(&pool);

  test_variable("WEFT_CC", "cc --no-such-option");
  ASSERT_OK(weft_build(&item, 1, object));
  weft_build_item other = {module_of("kernel void k(void) {}", NULL), "kernels", NULL, 0};
  ASSERT_FAILS(weft_build(&other, 1, object), WEFT_ERROR_SYSTEM, "the C compiler");

  static const char *const isas[] = {"baseline", "avx2", "avx512"};
  const char *best = weft_device_describe(cpu)->detail;
  for (size_t k = 0; k < COUNT_OF(isas); k++) {
    test_variable("WEFT_ISA", isas[k]);
    shared_library *library = NULL;
    ASSERT_OK(library_open((const char *[]){path, NULL}, &library));
    weft_module *module = module_from((const weft_built *)library_find(library, "kernels"));
    library_close(library); // The module keeps it.
    const c_ahead_code *chosen = ahead_find(kernel_in(module, "shift"), &(ir_variant){0});
    assert_int_equal(chosen->isa, k);
    check_launches(cpu, module);
    check_sums(cpu, module);
    check_groups(cpu, module);
    if (strcmp(isas[k], best) == 0) break;
  }
}

// ---- A sample of version 1, in its own words. It changes only with C_AHEAD_VERSION. ----

typedef struct {
  uint64_t size[3], group[3], offset[3], group_count[3], rank;
  const struct {
    int32_t *cells;
    uint64_t bytes;
  } * arguments;
} sample_launch;

typedef struct {
  const char *key;
  int (*entry)(const sample_launch *launch, uint64_t first, uint64_t end, void *scratch);
  uint32_t isa, group[3], partial_groups, is_general, sums_atomically, gang;
  uint64_t scratch_bytes, cost, site_count;
  const void *sites;
} sample_code;

typedef struct {
  uint64_t version, saved_size;
  void *saved;
  const sample_code *codes;
} sample_record;

static int sample_entry(const sample_launch *launch, uint64_t first, uint64_t end, void *scratch) {
  (void)first, (void)end, (void)scratch;
  launch->arguments[0].cells[0] = (int32_t)(launch->arguments[0].bytes + launch->size[0]);
  return 0;
}

static int32_t run_sample(uint64_t version, const char *text) {
  static const sample_code codes[] = {{"ff12591339ac28716b6899501c01d8373299d1dd210b748e6bd4602cf89d6b93",
                                       sample_entry, .partial_groups = 1, .is_general = 1, .gang = 1,
                                       .cost = 1},
                                      {0}};
  sample_record *record = test_memory(1, sizeof *record);
  size_t size = 0;
  ASSERT_OK(weft_module_save(module_of(text, NULL), &record->saved, &size));
  at_test_end(weft_free, record->saved);
  *record = (sample_record){version, size, record->saved, codes};
  weft_buffer *x = BUFFER(device_named("cpu"), int32_t, 10);
  ASSERT_OK(
      LAUNCH(kernel_in(module_from((const weft_built *)record), "k"), range_1d(1, 0), weft_arg_buffer(x)));
  return *(const int32_t *)contents_of(x);
}

static void other_releases_code_gives_way_to_the_source(void **state) {
  (void)state;
  test_variable("WEFT_CC", "/no/compiler");
  const char *writes = "kernel void k(global int *x) { x[0] = -1; }";
  assert_int_equal(run_sample(1, writes), 5);
  assert_int_equal(run_sample(2, writes), -1);
  ASSERT_CONTAINS(take_output(WEFT_OUTPUT_WARNING), "interpreter");
  assert_int_equal(run_sample(1, "kernel void k(global int *x) { x[0] += 1; }"), 11);
}

static void wrong_items_are_refused(void **state) {
  (void)state;
  const char *object = path_in(test_folder(), "k.o");
  weft_module *module = module_of("kernel void k(void) {}", NULL);
  const weft_build_item twice[] = {{module, "k", NULL, 0}, {module, "k", NULL, 0}};
  ASSERT_FAILS(weft_build(twice, 2, object), WEFT_ERROR_ARGUMENT, "two modules have the symbol `k`");
  ASSERT_FAILS(weft_build(twice, 0, object), WEFT_ERROR_ARGUMENT, "no module");
  ASSERT_FAILS(weft_build(&(weft_build_item){module, "k; int x", NULL, 0}, 1, object), WEFT_ERROR_ARGUMENT,
               "not a C identifier");
  ASSERT_FAILS(weft_build(&(weft_build_item){module, "k", (size_t[]){64, 65, 1}, 1}, 1, object),
               WEFT_ERROR_ARGUMENT, "not 64x65x1");
  test_variable("WEFT_CC", "/no/compiler");
  ASSERT_FAILS(weft_build(twice, 1, object), WEFT_ERROR_UNAVAILABLE, "was not found");
  assert_int_equal(stat(object, &(struct stat){0}), -1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(serves_launches_with_no_compiler),
                                     cmocka_unit_test(other_releases_code_gives_way_to_the_source),
                                     cmocka_unit_test(wrong_items_are_refused)};
  return RUN_ONCE(tests);
}
