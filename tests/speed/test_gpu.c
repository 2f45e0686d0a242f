// The GPU emitters' optimisations: where each fires, and on a real GPU what it computes. gpu_bundles runs
// bundles and tiles on a mock GPU too, and gpu_tables tests CUDA's maths.
#include "compare.h"

#include "emit/gpu.h"
#include "front/front.h"
#include "ir/chunks.h"

#include <math.h>
#include <string.h>

enum { ALONG_ROW = 1, ALONG_COLUMN = 2 };

typedef struct {
  const char *source, *option;
  uint8_t bundle_axes;
  uint32_t group;
  unsigned opencl_traits; // CUDA if there are none.
  bool is_chunked;        // With one sum, in its first parameter.
  arena *pool;
  gpu_code code;
} emission;

static void emit(void *context) {
  emission *e = context;
  text warnings = {.pool = e->pool};
  front_input input = {
      .bytes = e->source, .length = strlen(e->source), .options = (const char *[]){e->option, NULL}};
  const ir_module *module = front_compile(e->pool, &input, &warnings);
  ir_variant variant = {.group = {e->group, e->group != 0, e->group != 0}, .bundle_axes = e->bundle_axes};
  if (e->is_chunked)
    module = ir_chunk_kernel(e->pool, module, module->kernels.items[0], &variant,
                             (ir_sum_plan[4]){{.private_cells = 1}}, 0);
  const ir_kernel *kernel = module->kernels.items[0];
  e->code = e->opencl_traits ? emit_opencl(e->pool, module, kernel, &variant, e->opencl_traits)
                             : emit_cuda(e->pool, module, kernel, &variant);
}

static void free_arena(void *pool) { arena_free(pool); }

static gpu_code code_of(emission e) {
  e.pool = test_memory(1, sizeof *e.pool);
  at_test_end(free_arena, e.pool);
  ASSERT_OK(arena_run(e.pool, emit, &e));
  return e.code;
}

static int count_in_entry(emission e, const char *part) {
  int count = 0;
  for (const char *at = strstr(code_of(e).source, GPU_ENTRY_NAME); (at = strstr(at + 1, part));) count++;
  return count;
}

static uint32_t items_of_thread(emission e) {
  gpu_code code = code_of(e);
  return code.threads[0] ? code.program->variant.group[code.bundle_axis] / code.threads[code.bundle_axis] : 1;
}

#define KERNEL(body)                                                                                         \
  "kernel void k(global float *y, global const float *x, int n) { int i = get_global_id(0), j = "            \
  "get_global_id(1); " body " }"

static const char records[] = "typedef struct { float a, b, c, d; } four;\n" KERNEL(
    "four r = ((global const four *)x)[i]; r.a += r.d; ((global four *)y)[i] = r;");
static const char arms[] = KERNEL("if (i % 2) y[i] = x[i + n] / 2; else y[i] = 2 / x[i - n];");
static const char lookups[] =
    KERNEL("float s = 0; for (int k = 0; k < n; k++) s += x[(int)x[(int)x[k]]]; y[i] = s;");
static const char softened[] = KERNEL("y[i] = rsqrt(x[i] * x[i] + 0x1p-126f);");
static const char sum[] = "#include <weft/reduce.h>\n" KERNEL("accumulate(y, x[i]);");

static void bundles_are_for_loads_that_would_wait(void **state) {
  (void)state;
  const char *copy = KERNEL("y[i] = x[i];");
  assert_int_equal(items_of_thread((emission){copy, .bundle_axes = ALONG_ROW}), 4);
  assert_int_equal(items_of_thread((emission){copy, "--without=bundles", .bundle_axes = ALONG_ROW}), 1);
  assert_int_equal(items_of_thread((emission){records, .bundle_axes = ALONG_ROW}), 1);

  const char *looped =
      KERNEL("local int t; for (int k = 0; k < n; k++) atomic_add(&t, (int)x[i + (long)k * k]);");
  assert_int_equal(items_of_thread((emission){looped, NULL, ALONG_ROW, .group = 256}), 4);
  assert_int_equal(items_of_thread((emission){looped, "--unchecked", ALONG_ROW, .group = 256}), 1);
}

#define FILTER(weight)                                                                                       \
  KERNEL("float s = 0; for (int a = -2; a <= 2; a++) for (int b = -2; b <= 2; b++)"                          \
         "  s += x[" weight "] * x[clamp(j + a, 0, n - 1) * n + clamp(i + b, 0, n - 1)]; y[j * n + i] = s;")

static void filters_are_unrolled_and_share_their_weights(void **state) {
  (void)state;
  const char *shared = FILTER("a * 5 + b + 12"), *own = FILTER("a * 5 + b + i");
  assert_int_equal(count_in_entry((emission){.source = shared}, "for (;;)"), 1);
  assert_int_equal(count_in_entry((emission){shared, .bundle_axes = ALONG_COLUMN}, "for (;;)"), 0);
  assert_int_equal(items_of_thread((emission){shared, .bundle_axes = ALONG_COLUMN}), 4);
  assert_int_equal(items_of_thread((emission){own, .bundle_axes = ALONG_COLUMN}), 1);
}

static void tiles_are_for_kernels_that_run_down_columns(void **state) {
  (void)state;
  const char *transpose = KERNEL("y[i * n + j] = x[j * n + i];"),
             *stencil = KERNEL("y[j * n + i] = x[(j + 1) * n + i];");
  assert_int_equal(code_of((emission){transpose, NULL, .bundle_axes = ALONG_COLUMN}).threads[1],
                   GPU_BUNDLE_ROWS);
  assert_int_equal(
      code_of((emission){transpose, "--without=gpu-tiles", .bundle_axes = ALONG_COLUMN}).threads[1], 1);
  assert_int_equal(code_of((emission){stencil, NULL, .bundle_axes = ALONG_COLUMN}).threads[1], 1);
}

static void checks_merge_across_stores_but_not_printing(void **state) {
  (void)state;
  const char *stores = KERNEL("y[i] = 1; y[i + n] = x[i];");
  assert_int_equal(count_in_entry((emission){.source = stores}, "return;"), 1);
  assert_int_equal(count_in_entry((emission){.source = stores, "--without=merged-checks"}, "return;"), 0);
  assert_int_equal(
      count_in_entry((emission){.source = KERNEL("y[i] = 1; printf(\"-\"); y[n] = 2;")}, "return;"), 2);
  assert_int_equal(count_in_entry((emission){.source = KERNEL("y[i] = 1; y[(int)y[i]] = 2;")}, "return;"), 2);
}

static void a_long_run_compares_its_greatest_index(void **state) {
  (void)state;
  const char *greatest = " > (u32)";
  const char *apart =
      KERNEL("y[0] = x[i * 3] + x[i * 5] + x[i * 7] + x[i * 9] + x[i ^ 1] + x[i ^ 2] + x[i ^ 3];");
  assert_int_equal(count_in_entry((emission){.source = apart}, greatest), 2);
  // These sums cannot overflow only if the first check holds.
  const char *resting =
      KERNEL("int at = i * n; y[0] = x[at] + x[at ^ 1] + x[at ^ 2] + x[at ^ 3] + x[at - 1] + x[at - 2];");
  assert_int_equal(count_in_entry((emission){.source = resting}, greatest), 0);
}

static void checks_leave_arms_that_both_start_with_one(void **state) {
  (void)state;
  assert_true(optimisation_fires("arm-checks", arms, NULL, "cuda"));
  assert_false(optimisation_fires("arm-checks", KERNEL("if (i % 2) y[i] = 1;"), NULL, "cuda"));
  assert_false(optimisation_fires(
      "arm-checks", KERNEL("if (i % 2) y[i] = 1; else { printf(\"-\"); y[n] = 2; }"), NULL, "cuda"));
}

static void checks_wait_for_the_end_of_a_loop_that_only_reads(void **state) {
  (void)state;
  assert_true(optimisation_fires("late-checks", lookups, NULL, "cuda"));
  assert_false(optimisation_fires("late-checks",
                                  KERNEL("float s = 0;"
                                         "for (int k = 0; k < n; k++) y[k] = x[(int)x[k]];"
                                         "for (int k = 0; x[k] != 0; k++) s += x[(int)x[k]];"
                                         "for (long k = 0; k != n; k++) s += x[k * k];"
                                         "y[i] = s;"),
                                  NULL, "cuda"));
}

// After this access, intervals prove smaller indices into x.
#define PAST_100(loop)                                                                                       \
  "constant float one[1] = {1}, eight[8] = {1, 2};\n" KERNEL("float s = x[(i & 1) + 100];" loop "y[i] = s;")

// The first two stay within x, and the last one ends, only because a fault stops them.
static void checks_stay_in_a_loop_that_relies_on_them(void **state) {
  (void)state;
  static const char *const sources[] = {
      PAST_100("for (int k = 0, at = 0; k < n; k++) { s += x[at]; s += eight[k ^ n]; at = k ^ n; }"),
      PAST_100("s += x[(get_global_id(0) & 1) + 100 + (n & 1L)]; for (long k = 0; k < n; k++) { s += x[k]; s "
               "+= one[k]; }"),
      PAST_100("for (int k = 0; k != n; k += 2) s += x[(int)x[k & 63] + k];")};
  for (size_t k = 0; k < COUNT_OF(sources); k++)
    if (optimisation_fires("late-checks", sources[k], NULL, "cuda"))
      fail_msg("checks are late in %s", sources[k]);
}

static void only_nvidia_is_given_ptx(void **state) {
  (void)state;
  assert_non_null(strstr(code_of((emission){arms, .opencl_traits = OPENCL_TAKES_PTX}).source, "exit;"));
  assert_null(
      strstr(code_of((emission){arms, "--without=ptx", .opencl_traits = OPENCL_TAKES_PTX}).source, "exit;"));
  assert_null(strstr(code_of((emission){arms, .opencl_traits = OPENCL_HAS_FMA}).source, "exit;"));
}

static void sums_prefetch_what_they_stream(void **state) {
  (void)state;
  const char *gathered = "#include <weft/reduce.h>\n" KERNEL("accumulate(y, x[i * i % n]);");
  assert_int_equal(count_in_entry((emission){sum, .group = 256, .is_chunked = true}, "PREFETCH"), 1);
  assert_int_equal(
      count_in_entry((emission){sum, "--without=gpu-prefetch", .group = 256, .is_chunked = true}, "PREFETCH"),
      0);
  assert_int_equal(count_in_entry((emission){gathered, .group = 256, .is_chunked = true}, "PREFETCH"), 0);
}

static void roots_are_plain_only_above_subnormals(void **state) {
  (void)state;
  assert_true(optimisation_fires("plain-roots", softened, NULL, "cuda"));
  assert_false(optimisation_fires(
      "plain-roots",
      KERNEL("float a = x[i], b = x[n];"
             "y[i] = rsqrt(a * a) + rsqrt(a * a + 0x1p-127f) + rsqrt(a * b + 1) +"
             "  rsqrt(a + 1) + rsqrt(a * a - 1) + rsqrt(a * a + (b + 1)) + rsqrt(a * a + 1.0);"),
      NULL, "cuda"));
}

static void small_loops_that_load_get_registers(void **state) {
  (void)state;
  assert_true(optimisation_fires("roomy-loops", lookups, NULL, "cuda"));
  assert_false(optimisation_fires("roomy-loops", arms, NULL, "cuda"));
  assert_true(code_of((emission){lookups, .opencl_traits = OPENCL_TAKES_PTX}).wants_registers);
  assert_false(code_of((emission){lookups, .opencl_traits = OPENCL_HAS_FMA}).wants_registers);
}

static void the_rest_have_switches(void **state) {
  (void)state;
  assert_true(optimisation_fires("aligned-buffers", records, NULL, "cuda"));
  assert_false(optimisation_fires("aligned-buffers", softened, NULL, "cuda"));
  assert_true(optimisation_fires("warp-sums", sum, NULL, "cuda"));
  assert_true(optimisation_fires("cuda-tables", KERNEL("y[i] = exp((double)x[i]);"), NULL, "cuda"));
  assert_false(optimisation_fires("cuda-tables", KERNEL("y[i] = exp(x[i]);"), NULL, "cuda"));
}

// ---- On a GPU ----

static weft_device *need_gpu(void **state) {
  if (weft_device_describe(*state)->kind != WEFT_DEVICE_CPU) return *state;
  print_message("Only GPUs have these optimisations.\n");
  skip();
  return NULL;
}

static weft_status run(const char *source, size_t items, weft_buffer *y, weft_buffer *x, int n) {
  return LAUNCH(kernel_of(source, NULL), range_1d(items, 0), weft_arg_buffer(y), weft_arg_buffer(x),
                weft_arg_int(n));
}

static void moved_checks_fault_only_for_their_own_items(void **state) {
  weft_device *gpu = need_gpu(state);
  weft_buffer *x = BUFFER(gpu, float, 1, 2, 4, 8), *y = buffer_of(gpu, WEFT_F32, 4, NULL);
  ASSERT_OK(run(arms, 4, y, x, 0));
  ASSERT_HOLDS(y, float, 2, 1, 0.5F, 4);
  ASSERT_OK(run(arms, 4, y, x, -1)); // The first and the last item would fault in the other arm.
  ASSERT_HOLDS(y, float, 1, 0.5F, 0.25F, 2);
  ASSERT_FAILS(run(arms, 2, y, x, 1), WEFT_ERROR_FAULT, "at element -1 (it has 4), by item 0");
}

static void late_checks_report_the_first_fault(void **state) {
  weft_device *gpu = need_gpu(state);
  weft_buffer *x = BUFFER(gpu, float, 1, 2, 0, 4, 1e9F, -1e9F), *y = buffer_of(gpu, WEFT_F32, 1, NULL);
  ASSERT_OK(run(lookups, 1, y, x, 3));
  ASSERT_HOLDS(y, float, 3);
  ASSERT_FAILS(run(lookups, 1, y, x, 6), WEFT_ERROR_FAULT, "at element 1000000000 (it has 6)");
}

static void records_move_whole_or_fault(void **state) {
  weft_device *gpu = need_gpu(state);
  weft_buffer *x = BUFFER(gpu, float, 1, 2, 3, 4, 5, 6, 7, 8), *y = buffer_of(gpu, WEFT_F32, 8, NULL);
  ASSERT_OK(run(records, 2, y, x, 0));
  ASSERT_HOLDS(y, float, 5, 2, 3, 4, 13, 6, 7, 8);
  ASSERT_FAILS(run(records, 2, buffer_of(gpu, WEFT_F32, 7, NULL), x, 0), WEFT_ERROR_FAULT, "by item 1");
}

static void plain_roots_keep_the_edges(void **state) {
  weft_device *gpu = need_gpu(state);
  weft_buffer *y = buffer_of(gpu, WEFT_F32, 5, NULL);
  ASSERT_OK(run(softened, 5, y, BUFFER(gpu, float, 0, -0x1p-140F, -4, INFINITY, NAN), 0));
  ASSERT_HOLDS(y, float, 0x1p63F, 0x1p63F, 0.25F, 0, NAN);
}

static void prefetched_sums_are_whole(void **state) {
  enum { COUNT = 1000003 };
  weft_device *gpu = need_gpu(state);
  float *x = test_memory(COUNT, sizeof *x), total = 0;
  for (size_t i = 0; i < COUNT; i++) total += x[i] = (float)(i % 7);
  weft_buffer *y = BUFFER(gpu, float, 0);
  ASSERT_OK(run(sum, COUNT, y, buffer_of(gpu, WEFT_F32, COUNT, x), 0));
  ASSERT_HOLDS(y, float, total);
}

int main(void) {
  const struct CMUnitTest emitted[] = {cmocka_unit_test(bundles_are_for_loads_that_would_wait),
                                       cmocka_unit_test(tiles_are_for_kernels_that_run_down_columns),
                                       cmocka_unit_test(checks_merge_across_stores_but_not_printing),
                                       cmocka_unit_test(a_long_run_compares_its_greatest_index),
                                       cmocka_unit_test(checks_leave_arms_that_both_start_with_one),
                                       cmocka_unit_test(checks_wait_for_the_end_of_a_loop_that_only_reads),
                                       cmocka_unit_test(checks_stay_in_a_loop_that_relies_on_them),
                                       cmocka_unit_test(filters_are_unrolled_and_share_their_weights),
                                       cmocka_unit_test(small_loops_that_load_get_registers),
                                       cmocka_unit_test(only_nvidia_is_given_ptx),
                                       cmocka_unit_test(sums_prefetch_what_they_stream),
                                       cmocka_unit_test(roots_are_plain_only_above_subnormals),
                                       cmocka_unit_test(the_rest_have_switches)};
  const struct CMUnitTest computed[] = {
      cmocka_unit_test(moved_checks_fault_only_for_their_own_items),
      cmocka_unit_test(late_checks_report_the_first_fault), cmocka_unit_test(records_move_whole_or_fault),
      cmocka_unit_test(plain_roots_keep_the_edges), cmocka_unit_test(prefetched_sums_are_whole)};
  return RUN_ONCE(emitted) | RUN_ON_DEVICES(computed);
}
