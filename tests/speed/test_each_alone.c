// Every optimisation of cpu code has a kernel here that it changes. With it and without it, that kernel must
// give the interpreter's results.
#include "compare.h"
#include "ir/optimisations.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 300, HEIGHT = 70, GROUP = 100, CELLS = WIDTH * HEIGHT, PERIOD = 101 };

typedef enum { ROW, GROUPS, PLANE } range_kind;

static const struct {
  const char *body;
  range_kind range;
} cases[] = {
    [IR_OPT_SELECTS] = {"int a = x[i]; if (a % 3) a += n; else a ^= i; out[i] = a;", ROW},
    [IR_OPT_UNROLLING] = {"int a = i; for (int k = 0; k < 3; k++) a = a * 5 + k; out[i] = a;", ROW},
    [IR_OPT_PROMOTION] = {"int own[2] = {x[i], i}; out[i] = own[0] - own[1];", ROW},
    [IR_OPT_RANGES] = {"out[i] = table[x[i] & 7];", ROW},
    [IR_OPT_HOISTING] = {"int a = i; for (int k = 0; k < n; k++) a += x[k]; out[i] = a;", ROW},
    [IR_OPT_HEADERS] = {"int a = 1; for (int k = 0; k < x[i]; k++) a = a * 3 + k; out[i] = a;", ROW},
    [IR_OPT_SHARED_ARMS] = {"if (i % 3) out[i] = x[i + 1]; else out[i + 300] = x[i + 1] * 2;", ROW},
    [IR_OPT_RARE_CASES] = {"out[i] = rint(100 * sin(i % 50 ? x[i] : x[i] * 1e22));", ROW},
    [IR_OPT_SIGNS] = {"float a = x[i]; out[i] = as_int(-a * 3);", ROW},
    [IR_OPT_WIDE_GANGS] = {"out[i] = x[i] * i;", ROW},
    [IR_OPT_EXTREMES] = {"float a = x[i] % 4 ? x[i] : NAN, b = n; out[i] = a < b ? a : b;", ROW},
    [IR_OPT_LOOKUPS] = {"out[i] = table[(x[i] - n) & 31];", ROW},
    [IR_OPT_NARROWING] = {"out[i] = x[i + n];", ROW},
    [IR_OPT_STRAIGHTENING] = {"out[i] = x[clamp(i - n, 0, 200)];", ROW},
    [IR_OPT_RECORDS] = {"int a = x[2 * i], b = x[2 * i + 1]; out[2 * i] = b, out[2 * i + 1] = a;", ROW},
    [IR_OPT_PREFETCHING] = {"out[i] = x[i];", ROW},
    [IR_OPT_STREAMING] = {"out[i] = i;", ROW},
    [IR_OPT_SINGLE_LOADS] = {"int at = x[i] % 3 ? x[i] : INT_MAX; if (at < n) out[i] = x[at];", ROW},
    [IR_OPT_LANE_LOOPS] = {"((global char *)out)[i * n] = i;", ROW},
    [IR_OPT_TILING] = {"out[i * n + j] = i - 3 * j;", PLANE},
    [IR_OPT_MASK_CHAINS] = {"int a = x[i]; if (a < n && a > 9) out[i] = a;", ROW},
    [IR_OPT_BORDERS] = {"if (i == 0 || i >= 3 * n) out[i] = 1; else out[i] = x[i - 1];", ROW},
    [IR_OPT_BOUNDED_REGIONS] = {"int a = 0, l = get_local_id(0); barrier(CLK_LOCAL_MEM_FENCE);"
                                "if (2 * l < n) a = x[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = a;",
                                GROUPS},
    [IR_OPT_SEPARATE_MEMORIES] = {"local int a[100], b[100]; int l = get_local_id(0); a[l] = i, b[l] = x[i];"
                                  "barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[99 - l] - b[99 - l];",
                                  GROUPS},
    [IR_OPT_TWIN_COUNTERS] = {"int k = 0; while (x[k] < i % 90) k++; out[i] = k;", ROW},
    [IR_OPT_RECIPROCALS] = {"out[i] = (x[i] * 21000000 - 1000000000) / n;", ROW},
    [IR_OPT_LONE_WALKS] = {"int a = 0; for (int k = x[i]; k < n; k++) a += x[k]; out[i] = a;", ROW},
    [IR_OPT_BIT_TESTS] = {"if (x[i] & n) out[i] = i;", ROW},
    [IR_OPT_NARROW_GANGS] = {"int k = i; while (k > n) k >>= 1; out[i] = k;", ROW},
    [IR_OPT_SCALAR_EXITS] = {"int a = 0; for (int k = i; a < n - 66 && k > 0; k /= 3) a++; out[i] = a;", ROW},
};
_Static_assert(COUNT_OF(cases) == IR_OPT_BUNDLES, "each optimisation ahead of the GPUs' needs a case");

static const char *const names[] = {
#define X(id, name, effect) name,
    IR_OPTIMISATIONS(X)
#undef X
};

static const int32_t *results(const char *source, const char *options, const char *name, range_kind kind) {
  int32_t x[2 * WIDTH];
  for (int i = 0; i < 2 * WIDTH; i++) x[i] = i * i % PERIOD;
  weft_device *device = device_named(name);
  weft_buffer *out = buffer_of(device, WEFT_I32, CELLS, NULL);
  weft_range range =
      kind == PLANE ? range_2d(WIDTH, HEIGHT, 0, 0) : range_1d(WIDTH, kind == GROUPS ? GROUP : 0);
  ASSERT_OK(LAUNCH(kernel_of(source, options), range, weft_arg_buffer(out),
                   weft_arg_buffer(buffer_of(device, WEFT_I32, COUNT_OF(x), x)), weft_arg_int(HEIGHT)));
  return contents_of(out);
}

static void each_changes_code_and_no_result(void **state) {
  (void)state;
  bool has_avx512 = !strcmp(weft_device_describe(device_named("cpu"))->detail, "avx512");
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    if (!cases[k].body) fail_msg("%s has no case", names[k]);
    char source[512], without[64];
    snprintf(source, sizeof source,
             "constant int table[32] = {3, 1, 4, 1, 5, 9, 2, 6, [31] = 7};\n"
             "%s kernel void k(global int *out, global const int *x, int n) {\n"
             "  int i = get_global_id(0), j = get_global_id(1); %s }",
             cases[k].range == GROUPS ? "__attribute__((reqd_work_group_size(100, 1, 1)))" : "",
             cases[k].body);
    snprintf(without, sizeof without, "--without=%s", names[k]);
    bool needs_avx512 = k == IR_OPT_MASK_CHAINS || k == IR_OPT_BIT_TESTS;
    if ((has_avx512 || !needs_avx512) && !optimisation_fires(names[k], source, NULL, "c"))
      fail_msg("%s changes nothing", names[k]);
    const int32_t *expected = results(source, NULL, "check", cases[k].range);
    if (memcmp(results(source, NULL, "cpu", cases[k].range), expected, CELLS * sizeof *expected) != 0)
      fail_msg("wrong with %s", names[k]);
    if (memcmp(results(source, without, "cpu", cases[k].range), expected, CELLS * sizeof *expected) != 0)
      fail_msg("wrong without %s", names[k]);
  }
}

// Tiles are the driver's work, and show only in the order of the items.
static void tiles_start_the_second_row_before_the_first_ends(void **state) {
  (void)state;
  static const char tickets[] = "kernel void k(global int *out, global int *x, int n) {\n"
                                "  out[get_global_id(0) * n + get_global_id(1)] = atomic_inc(x); }";
  enum { START_OF_SECOND_ROW = 1, END_OF_FIRST_ROW = (WIDTH - 1) * HEIGHT };
  test_variable("WEFT_THREADS", "1");
  const int32_t *tiled = results(tickets, NULL, "cpu", PLANE);
  assert_true(tiled[START_OF_SECOND_ROW] < tiled[END_OF_FIRST_ROW]);
  const int32_t *plain = results(tickets, "--without=tiling", "cpu", PLANE);
  assert_true(plain[START_OF_SECOND_ROW] > plain[END_OF_FIRST_ROW]);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_changes_code_and_no_result),
                                     cmocka_unit_test(tiles_start_the_second_row_before_the_first_ends)};
  return RUN_ONCE(tests);
}
