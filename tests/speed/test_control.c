// The optimisations of control flow and division on cpu, against the interpreter or plain C.
#include "compare.h"

#include <stdio.h>
#include <string.h>

enum { GROUP = 100, ITEMS = 300, COLUMNS = 8 };

static bool fires(const char *name, const char *body) {
  static const char head[] = "__attribute__((reqd_work_group_size(128, 1, 1)))\n"
                             "kernel void k(global int *out, global const int *x, int n) {\n"
                             "  local int slot[256];\n"
                             "  int l = get_local_id(0), kept = 0;\n"
                             "  slot[l] = x[l];\n"
                             "  barrier(CLK_LOCAL_MEM_FENCE);\n",
                    tail[] = "barrier(CLK_LOCAL_MEM_FENCE); out[l] = slot[l] + kept; }";
  size_t size = sizeof head + strlen(body) + sizeof tail;
  char *source = test_memory(size, 1);
  snprintf(source, size, "%s%s%s", head, body, tail);
  return optimisation_fires(name, source, NULL, "c");
}

static void a_region_is_bounded_only_if_later_gangs_are_idle(void **state) {
  (void)state;
  assert_true(fires("bounded-regions", "if (l < n) slot[l] += slot[l + n];"));
  assert_true(fires("bounded-regions", "if (4 * l + 2 <= n && l != 3) slot[l]++;"));
  assert_true(fires("bounded-regions", "if (l == n) kept = slot[0];"));
  static const char *const busy[] = {"if (l > n) slot[l]++;",
                                     "if (l < n || l == 99) slot[l]++;",
                                     "if (l < slot[l]) slot[l]++;",
                                     "if (100 - l < n) slot[l]++;",
                                     "if ((uint)(l - 5) < n) slot[l]++;",
                                     "if (l * 0x4000000 < n) slot[l]++;",
                                     "if (l < n) slot[l]++; else out[l] = 1;",
                                     "if (l < n) slot[l]++; out[l] = 1;",
                                     "kept = slot[l]; if (l < n) slot[l]++;",
                                     "if (x[l + 1] && l < n) slot[l]++;"};
  for (size_t k = 0; k < COUNT_OF(busy); k++)
    if (fires("bounded-regions", busy[k])) fail_msg("bounded: %s", busy[k]);
}

static void each_has_a_part(void **state) {
  (void)state;
  assert_true(fires("separate-memories", ""));
  assert_true(fires("twin-counters", "while (x[kept] < l) kept++;"));
  assert_false(fires("twin-counters", "while (x[kept] < l) kept += l;"));
  assert_false(fires("twin-counters", "kept = x[l]; while (x[kept] < l) kept++;"));
  assert_true(fires("reciprocals", "kept = x[l] % n;"));
  assert_false(fires("reciprocals", "kept = n / x[l];"));
  assert_false(fires("narrow-gangs", "for (int j = x[l]; j; j = x[j]) kept++;"));
  assert_true(fires("scalar-exits", "for (int j = x[l]; kept < n && j > 0; j /= 3) kept++;"));
  assert_true(fires("borders", "if (l == 0 || l >= n) out[l] = 0;"));
  assert_false(fires("borders", "if (l == 0 || x[l] >= n) out[l] = 0;"));
  bool has_avx512 = !strcmp(weft_device_describe(device_named("cpu"))->detail, "avx512");
  // Elsewhere there are too few registers for a wider gang anyway.
  if (has_avx512) assert_true(fires("narrow-gangs", "for (int j = x[l]; j; j >>= 1) kept++;"));
  assert_int_equal(fires("mask-chains", "if (x[l] < n) out[l] = 0;"), has_avx512);
  assert_int_equal(fires("bit-tests", "if (x[l] & n) out[l] = 0;"), has_avx512);
}

static const char rows_source[] =
    "kernel void k(global int *out, global const int *start, global const int *x) {\n"
    "  int i = get_global_id(0), sum = 0;\n"
    "  for (int k = start[i]; k < start[i + 1]; k++) { WORK; }\n"
    "  out[i] = sum;\n"
    "}";

static void only_light_walks_run_alone(void **state) {
  (void)state;
  assert_true(optimisation_fires("lone-walks", rows_source, "-DWORK=sum+=x[k]", "c"));
  assert_false(optimisation_fires("lone-walks", rows_source, "-DWORK=sum+=exp((float)x[k])", "c"));
  assert_false(optimisation_fires("lone-walks", rows_source, "-DWORK=sum+=x[k*1000]", "c"));
  assert_false(optimisation_fires("lone-walks", rows_source, "-DWORK=atomic_add(out,x[k])", "c"));
  assert_true(optimisation_fires("headers", rows_source, "-DWORK=sum+=x[k]", "c"));
}

static void ragged_rows_keep_their_sums_and_faults(void **state) {
  (void)state;
  weft_device *cpu = device_named("cpu");
  weft_kernel *k = kernel_of(rows_source, "-DWORK=sum+=x[k]");
  weft_buffer *out = buffer_of(cpu, WEFT_I32, 4, NULL);
  weft_arg x = weft_arg_buffer(BUFFER(cpu, int32_t, 1, 20, 300, 4000, 50000));
  weft_arg start = weft_arg_buffer(BUFFER(cpu, int32_t, 0, 2, 2, 5, 4));
  ASSERT_OK(LAUNCH(k, range_1d(4, 0), weft_arg_buffer(out), start, x));
  ASSERT_HOLDS(out, int32_t, 21, 0, 54300, 0);
  ASSERT_FAILS(LAUNCH(k, range_1d(5, 0), weft_arg_buffer(buffer_of(cpu, WEFT_I32, 5, NULL)), start, x),
               WEFT_ERROR_FAULT, "read of `start` at element 5");
  ASSERT_FAILS(LAUNCH(k, range_1d(2, 0), weft_arg_buffer(buffer_of(cpu, WEFT_I32, 2, NULL)),
                      weft_arg_buffer(BUFFER(cpu, int32_t, 0, 2, 9)), x),
               WEFT_ERROR_FAULT, "read of `x` at element 5");
}

// With one buffer as `out` and `start`, the loop moves its own end.
static void a_limit_that_the_loop_overwrites_is_read_again(void **state) {
  (void)state;
  weft_device *cpu = device_named("cpu");
  weft_buffer *both = BUFFER(cpu, int32_t, 0, 6);
  ASSERT_OK(LAUNCH(kernel_of(rows_source, "-DWORK=sum++,out[1]--"), range_1d(1, 0), weft_arg_buffer(both),
                   weft_arg_buffer(both), weft_arg_buffer(BUFFER(cpu, int32_t, 0))));
  ASSERT_HOLDS(both, int32_t, 3, 3);
}

static const char control_source[] =
    "kernel void k(global int *out, global const int *x, int n, local int *more) {\n"
    "  local int slot[200];\n"
    "  int l = get_local_id(0), i = get_global_id(0), kept = -1, k = 0, j = l;\n"
    "  slot[l] = more[l] = x[i];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  for (int s = n; s > 0; s /= 2) {\n"
    "    if (l < s) slot[l] += slot[l + s] + more[l];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  if (2 * l + 1 <= n + 17) kept = slot[l];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  if (l == n + 16) more[0] = kept + l;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  while (k < n && x[k] < x[i] + 30) k++;\n"
    "  for (; j < 150; j += 2) { if (x[j] % 7 == 0) break; if (x[j] & 1) continue; kept += j; }\n"
    "  float f = x[i] % 5 ? x[i] : NAN;\n"
    "  int turns = 0;\n"
    "  for (; !(f >= 70 || turns > 9); f += 9) turns++;\n"
    "  global int *row = out + 8 * i;\n"
    "  row[0] = slot[l], row[1] = kept, row[2] = more[0], row[3] = k, row[4] = j, row[5] = turns;\n"
    "  for (ulong u = x[i] + 1; u != 1; u = u % 2 == 0 ? u / 2 : 3 * u + 1) row[6]++;\n"
    "}";

static weft_status run_control(weft_kernel *k, const char *name, int n, weft_buffer **out) {
  int32_t x[ITEMS];
  for (int i = 0; i < ITEMS; i++) x[i] = i * i % 101;
  weft_device *device = device_named(name);
  *out = buffer_of(device, WEFT_I32, (size_t)COLUMNS * ITEMS, NULL);
  return LAUNCH(k, range_1d(ITEMS, GROUP), weft_arg_buffer(*out),
                weft_arg_buffer(buffer_of(device, WEFT_I32, ITEMS, x)), weft_arg_int(n),
                weft_arg_local(GROUP * sizeof(int32_t)));
}

// The bounds fall before, on and after the ends of gangs.
static void control_flow_agrees_with_the_interpreter(void **state) {
  (void)state;
  static const int bounds[] = {-16, 0, 1, 15, 16, 17, 32, 33, 48, 50};
  weft_kernel *k = kernel_of(control_source, NULL);
  weft_buffer *found = NULL, *expected = NULL;
  for (size_t b = 0; b < COUNT_OF(bounds); b++) {
    ASSERT_OK(run_control(k, "cpu", bounds[b], &found));
    ASSERT_OK(run_control(k, "check", bounds[b], &expected));
    ASSERT_ELEMENTS(found, (const int32_t *)contents_of(expected), (size_t)COLUMNS * ITEMS, 0);
  }
  ASSERT_FAILS(run_control(k, "cpu", 101, &found), WEFT_ERROR_FAULT, "read of `slot` at element 200");
}

static const char division_source[] =
    "kernel void k(global long *out, global const long *x, long by) {\n"
    "  size_t i = get_global_id(0), n = get_global_size(0);\n"
    "  long a = x[i];\n"
    "  out[i] = (int)a / (int)by, out[i + n] = (int)a % (int)by;\n"
    "  out[i + 2 * n] = (uint)a / (uint)by, out[i + 3 * n] = (uint)a % (uint)by;\n"
    "  out[i + 4 * n] = a / by, out[i + 5 * n] = a % by;\n"
    "  out[i + 6 * n] = (ulong)a / by, out[i + 7 * n] = (ulong)a % by;\n"
    "}";

// A multiple of the divisor close to one of the limits, or a neighbour of that multiple.
static int64_t hard_dividend(int i, int64_t by) {
  static const int64_t limits[] = {1000,      INT32_MAX,          UINT32_MAX,       (INT64_C(1) << 51) - 2,
                                   INT32_MIN, (INT64_C(1) << 53), INT64_C(1) << 62, -1000};
  int64_t limit = limits[i / 32 % COUNT_OF(limits)];
  return i % 32 == 31 ? limit : limit - limit % by - by * (i % 32 / 3) + i % 3 - 1;
}

static void divisions_are_exact(void **state) {
  (void)state;
  static const int64_t divisors[] = {1,
                                     -1,
                                     2,
                                     3,
                                     7,
                                     -7,
                                     49,
                                     107,
                                     65537,
                                     1000003,
                                     INT32_MAX,
                                     INT32_MIN,
                                     UINT32_MAX - 4,
                                     (INT64_C(1) << 51) - 1,
                                     (INT64_C(1) << 55) + 3};
  weft_device *cpu = device_named("cpu");
  weft_kernel *k = kernel_of(division_source, NULL);
  weft_buffer *out = buffer_of(cpu, WEFT_I64, (size_t)COLUMNS * ITEMS, NULL);
  for (const int64_t *by = divisors; by < divisors + COUNT_OF(divisors); by++) {
    int64_t x[ITEMS], expected[COLUMNS][ITEMS];
    for (int i = 0; i < ITEMS; i++) {
      int64_t a = x[i] = hard_dividend(i, *by), low = (int32_t)a;
      expected[0][i] = (int32_t)(low / (int32_t)*by);
      expected[1][i] = low % (int32_t)*by;
      expected[2][i] = (uint32_t)a / (uint32_t)*by;
      expected[3][i] = (uint32_t)a % (uint32_t)*by;
      expected[4][i] = a / *by;
      expected[5][i] = a % *by;
      expected[6][i] = (int64_t)((uint64_t)a / (uint64_t)*by);
      expected[7][i] = (int64_t)((uint64_t)a % (uint64_t)*by);
    }
    ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out),
                     weft_arg_buffer(buffer_of(cpu, WEFT_I64, ITEMS, x)), weft_arg_int(*by)));
    ASSERT_ELEMENTS(out, (const int64_t *)expected, (size_t)COLUMNS * ITEMS, 0);
  }
}

// Every comparison, either way round, of values that rise, fall and wrap inside a gang.
static const char borders_source[] =
    "#define TRY(test) bit++; if (test) seen[bit * 200 + l] = 1; else seen[bit * 200 + l] += 2;\n"
    "#define ALL(a, b) TRY(a < b | l < 0 - n) TRY(b < a & l != 150) TRY(!(a <= b | l == 70)) \\\n"
    "  TRY(b <= a & a != b + 9) if (a == b | a > b + 40) seen[l] ^= 1 << bit;\n"
    "kernel void k(global int *seen, long from, long limit, int n) {\n"
    "  int l = get_global_id(0), bit = 0, up = from + l;\n"
    "  uint down = from - 2 * l;\n"
    "  long wide = (from << 32 | (uint)-from) + get_global_id(0);\n"
    "  ALL(up, (int)limit) ALL(down, (uint)limit) ALL(wide, (limit << 32))\n"
    "}";

static void gangs_agree_only_away_from_borders(void **state) {
  (void)state;
  static const int64_t edges[] = {0, 1, -1, 64, -100, 200, INT32_MAX, INT32_MAX - 100, INT32_MIN};
  weft_kernel *k = kernel_of(borders_source, NULL);
  assert_true(optimisation_fires("borders", borders_source, NULL, "c"));
  for (size_t pair = 0; pair < COUNT_OF(edges) * COUNT_OF(edges); pair++) {
    weft_buffer *seen[2];
    for (int side = 0; side < 2; side++) {
      seen[side] = buffer_of(device_named(side ? "cpu" : "check"), WEFT_I32, (size_t)13 * 200, NULL);
      ASSERT_OK(LAUNCH(k, range_1d(200, 0), weft_arg_buffer(seen[side]),
                       weft_arg_int(edges[pair / COUNT_OF(edges)]),
                       weft_arg_int(edges[pair % COUNT_OF(edges)]), weft_arg_int(5)));
    }
    ASSERT_ELEMENTS(seen[1], (const int32_t *)contents_of(seen[0]), (size_t)13 * 200, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_region_is_bounded_only_if_later_gangs_are_idle),
                                     cmocka_unit_test(each_has_a_part),
                                     cmocka_unit_test(only_light_walks_run_alone),
                                     cmocka_unit_test(ragged_rows_keep_their_sums_and_faults),
                                     cmocka_unit_test(a_limit_that_the_loop_overwrites_is_read_again),
                                     cmocka_unit_test(control_flow_agrees_with_the_interpreter),
                                     cmocka_unit_test(gangs_agree_only_away_from_borders),
                                     cmocka_unit_test(divisions_are_exact)};
  return RUN_ONCE(tests);
}
