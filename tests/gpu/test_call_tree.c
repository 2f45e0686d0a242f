// A tree of special functions that no compiler could expand in full.
#include "emit/gpu.h"
#include "front/front.h"
#include "gpu/sources.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

enum { LEVELS = 6, TERMS = 60, ITEMS = 40 };

// Each level names the one below three times, and runs it once.
static const char *tree_source(arena *pool) {
  text out = {.pool = pool};
  text_add(&out, "constant double table[3] = {2, 3, 5};\n"
                 "double level0(double x, int at) {\n"
                 "  double sum = table[at];\n"
                 "  for (double k = 1; k < x; k++) sum += x / k;\n");
  for (int k = 1; k <= TERMS; k++) text_format(&out, "  sum += log(x + %d) / pow(x, 1.0 / %d);\n", k, k + 2);
  text_add(&out, "  return sum;\n}\n");
  for (int k = 1; k <= LEVELS; k++)
    text_format(&out,
                "double level%d(double x, int at) {\n"
                "  if (x < 3) return level%d(x + 2, at) / x;\n"
                "  return x < 9 ? log1p(level%d(x * 1.5, at)) : exp(1 / level%d(sqrt(x), at));\n"
                "}\n",
                k, k - 1, k - 1, k - 1);
  text_format(&out,
              "kernel void k(global double *out, int wrong) {\n"
              "  int i = get_global_id(0);\n"
              "  out[i] = level%d(1 + i * 0.37, i == wrong ? 3 : i %% 3);\n"
              "}\n",
              LEVELS);
  return text_string(&out);
}

static double level(int depth, double x, int at) {
  if (depth && x < 3) return level(depth - 1, x + 2, at) / x;
  if (depth) return x < 9 ? log1p(level(depth - 1, x * 1.5, at)) : exp(1 / level(depth - 1, sqrt(x), at));
  double sum = (double[]){2, 3, 5}[at];
  for (int k = 1; k < x; k++) sum += x / k;
  for (int k = 1; k <= TERMS; k++) sum += log(x + k) / pow(x, 1.0 / (k + 2));
  return sum;
}

static void values_and_faults_come_through_calls(void **state) {
  weft_kernel *kernel = kernel_of(tree_source(test_arena()), NULL);
  weft_buffer *out = NULL;
  ASSERT_OK(weft_buffer_create_with(*state, WEFT_F64, 1, (int64_t[]){ITEMS}, NULL, 0, &out));
  ASSERT_OK(LAUNCH(kernel, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_int(-1)));
  double found[ITEMS];
  ASSERT_OK(weft_buffer_read(out, 0, ITEMS, found));
  for (int i = 0; i < ITEMS; i++)
    assert_true(fabs(found[i] / level(LEVELS, 1 + i * 0.37, i % 3) - 1) < 1e-13);

  ASSERT_FAILS(LAUNCH(kernel, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_int(17)), WEFT_ERROR_FAULT,
               "`table` at element 3 (it has 3), by item 17");
  weft_buffer_release(out);
}

// The number of a function must not make its name that of a type, such as f32.
static void many_functions_stay_calls(void **state) {
  enum { FUNCTIONS = 33, STEPS = 30 };
  text source = {.pool = test_arena()};
  text_add(&source, "#define STEP x = x * 3 + 1;\n#define SIX STEP STEP STEP STEP STEP STEP\n");
  for (int k = 0; k < FUNCTIONS; k++)
    text_format(&source, "uint mix%d(uint x) { SIX SIX SIX SIX SIX return x ^ %d; }\n", k, k);
  text_add(&source, "kernel void k(global uint *out) {\n  uint x = out[0];\n");
  uint32_t expected = 5;
  for (int call = 0; call < FUNCTIONS * 9; call++) {
    text_format(&source, "  x = mix%d(x);\n", call % FUNCTIONS);
    for (int step = 0; step < STEPS; step++) expected = expected * 3 + 1;
    expected ^= (uint32_t)(call % FUNCTIONS);
  }
  text_add(&source, "  out[0] = x;\n}\n");
  weft_buffer *out = BUFFER(*state, uint32_t, 5);
  ASSERT_OK(LAUNCH(kernel_of(text_string(&source), NULL), range_1d(1, 0), weft_arg_buffer(out)));
  ASSERT_HOLDS(out, uint32_t, expected);
}

static const char *cuda_of(arena *pool, const char *source) {
  text warnings = {.pool = pool};
  const ir_module *module =
      front_compile(pool, &(front_input){.bytes = source, .length = strlen(source)}, &warnings);
  return emit_cuda(pool, module, module->kernels.items[0], &(ir_variant){0}).source;
}

static int occurrences(const char *source, const char *word) {
  int count = 0;
  for (const char *at = strstr(source, word); at; at = strstr(at + 1, word)) count++;
  return count;
}

static void emit_large_and_small(void *pool) {
  const char *large = cuda_of(pool, tree_source(pool));
  const char *program = strstr(large, "\ntypedef u32 index;"); // Past the prelude of maths.
  assert_non_null(program);
  assert_true(occurrences(large, "\nFUNCTION_APART f64 f") >= 2);
  assert_int_equal(occurrences(large, " pow("), 1);
  assert_int_equal(occurrences(program, " / "), 2); // The shared division, and that of the series.

  const char *small = cuda_of(pool, "kernel void k(global double *x) { x[0] = pow(x[1], x[2]) / x[3]; }");
  assert_int_equal(occurrences(small, "\nFUNCTION_APART"), 0);
}

static void only_large_gpu_programs_keep_calls(void **state) {
  (void)state;
  arena *pool = test_arena();
  ASSERT_OK(arena_run(pool, emit_large_and_small, pool));
}

int main(void) {
  const struct CMUnitTest once[] = {cmocka_unit_test(only_large_gpu_programs_keep_calls)};
  const struct CMUnitTest tests[] = {cmocka_unit_test(values_and_faults_come_through_calls),
                                     cmocka_unit_test(many_functions_stay_calls)};
  return RUN_ONCE(once) | RUN_ON_DEVICES(tests);
}
