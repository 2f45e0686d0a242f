// How cpu code reaches memory. The check device is the oracle. WEFT_TEST_WIDE=1 tries every stride and type.
#include "base/process.h"
#include "compare.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BODY(text)                                                                                           \
  "kernel void k(global int *out, global const int *x, int n) {\n"                                           \
  "  int i = get_global_id(0), j = get_global_id(1);\n" text "\n}"

static bool fires(const char *name, const char *source) {
  return optimisation_fires(name, source, NULL, "c");
}

static weft_buffer *noise(weft_device *device, weft_dtype dtype, size_t count, uint32_t seed) {
  size_t bytes = count * weft_dtype_size(dtype);
  uint8_t *data = test_memory(bytes, 1);
  for (size_t k = 0; k < bytes; k++) data[k] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
  return buffer_of(device, dtype, count, data);
}

// Of a kernel that takes `out`, `x` and `n`. With no `x_count`, the two are one buffer.
typedef struct {
  weft_range range;
  weft_dtype dtype;
  size_t out_count, x_count;
  int n;
} trial;

static weft_status launch_trial(weft_kernel *k, const char *device_name, trial t, weft_buffer **out) {
  weft_device *device = device_named(device_name);
  *out = noise(device, t.dtype, t.out_count, 1);
  weft_buffer *x = t.x_count ? noise(device, t.dtype, t.x_count, 2) : *out;
  return LAUNCH(k, t.range, weft_arg_buffer(*out), weft_arg_buffer(x), weft_arg_int(t.n));
}

static void assert_agrees(weft_kernel *k, trial t) {
  weft_buffer *found = NULL, *expected = NULL;
  ASSERT_OK(launch_trial(k, "check", t, &expected));
  ASSERT_OK(launch_trial(k, "cpu", t, &found));
  assert_memory_equal(contents_of(found), contents_of(expected), t.out_count * weft_dtype_size(t.dtype));
}

static void assert_faults(weft_kernel *k, trial t, const char *message) {
  weft_buffer *out = NULL;
  ASSERT_FAILS(launch_trial(k, "cpu", t, &out), WEFT_ERROR_FAULT, message);
}

static void each_has_a_part_where_it_should(void **state) {
  (void)state;
  static const struct {
    const char *name, *with, *without;
  } cases[] = {
      {"narrowing", BODY("out[j * n + i] = 1;"), BODY("")},
      {"records", BODY("out[i] = x[2 * i];"), BODY("out[i] = x[n * i] + x[40 * i];")},
      {"records", BODY("out[2 * i] = 1, out[2 * i + 1] = 2;"),
       BODY("((volatile global int *)out)[2 * i] = 1;")},
      {"straightening", BODY("out[i] = x[max(i - 1, 0)];"), BODY("out[i] = x[max(x[i], 0)];")},
      {"straightening", BODY("out[i] = x[(i + 1) % n];"), BODY("out[i] = x[i % 7];")},
      {"prefetching", BODY("out[i] = 1;"), BODY("out[i * n] = 1;")},
      {"prefetching", BODY("int s = 0; for (int t = 0; t < n; t++) s += x[i + 256 * t]; out[i * n] = s;"),
       BODY("int s = 0; for (int t = 0; t < n; t++) s += x[i + t]; out[i * n] = s;")},
      {"lane-loops", BODY("((global char *)out)[i * n] = 1;"), BODY("atomic_inc(&out[i * n]);")},
      {"prefetching", BODY("int s = 0; for (int t = 0; t < n; t++) s += x[i * n + t]; out[i * n] = s;"),
       BODY("int s = 0; for (int t = 0; t < n; t++) s += x[i * t]; out[i * n] = s;")},
      {"single-loads", BODY("out[i] = x[x[i]];"), BODY("out[x[i]] = 1;")},
      {"tiling", BODY("out[i * n + j] = 1;"), BODY("out[j * n + i] = 1;")},
  };
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    if (!fires(cases[k].name, cases[k].with)) fail_msg("no %s in %s", cases[k].name, cases[k].with);
    if (fires(cases[k].name, cases[k].without)) fail_msg("%s in %s", cases[k].name, cases[k].without);
  }
}

// Whole records; gaps under a mask; fields that are read after they are written, and written twice.
static const char records[] =
    "kernel void k(global T *out, global const T *x, int n) {\n"
    "  int i = get_global_id(0);\n"
    "  T r[S];\n"
    "  _Pragma(\"unroll\") for (int f = 0; f < S; f++) r[f] = x[i * S + f];\n"
    "  _Pragma(\"unroll\") for (int f = 0; f < S; f++) out[i * S + f] += r[S - 1 - f] * (f + 2);\n"
    "  if (r[0] % 3 || i < n) return;\n"
    "  out[i * S + S - 1] = x[i * S] + 1;\n"
    "  out[i * S] = x[i * S + S - 1] + out[i * S + S / 2];\n"
    "  out[i * S + S - 1] ^= x[i * S];\n"
    "}";

static void try_records(const char *type, weft_dtype dtype, size_t stride, bool may_overlap) {
  char options[64];
  snprintf(options, sizeof options, "-DT=%s -DS=%zu", type, stride);
  weft_kernel *k = kernel_of(records, options);
  static const size_t sizes[] = {1, 64, 203};
  for (size_t s = 0; s < COUNT_OF(sizes); s++)
    assert_agrees(k, (trial){range_1d(sizes[s], 0), dtype, (sizes[s] + 1) * stride, sizes[s] * stride, 5});
  assert_faults(k, (trial){range_1d(64, 0), dtype, 64 * stride, 64 * stride - 1, 0}, "read of `x`");
  assert_faults(k, (trial){range_1d(64, 0), dtype, 64 * stride - 1, 64 * stride, 0}, "by item 63");
  if (may_overlap) assert_agrees(k, (trial){range_1d(203, 0), dtype, 203 * stride, 0, 5});
}

static void records_keep_their_fields(void **state) {
  (void)state;
  try_records("int", WEFT_I32, 6, true);
  try_records("uchar", WEFT_U8, 3, false);
  for (size_t stride = 2; stride <= 16 && getenv("WEFT_TEST_WIDE"); stride++) {
    try_records("int", WEFT_I32, stride, stride < 5);
    try_records("long", WEFT_I64, stride, stride < 5);
    if (stride < 5) try_records("short", WEFT_I16, stride, true);
  }
}

typedef struct {
  weft_kernel *kernel;
  weft_arg args[3];
  weft_status status;
} lone_item;

static void *launch_lone_item(void *context) {
  lone_item *it = context;
  it->status = launch_and_wait(it->kernel, NULL, range_1d(1, 0), COUNT_OF(it->args), it->args);
  return NULL;
}

static void prefer_clang(void *pool) {
  if (process_find(pool, "clang")) test_variable("WEFT_CC", "clang");
}

// A quick launch runs on the caller's stack. Unlike GCC, Clang does not share it among temporary arrays.
static void many_records_fit_a_small_stack(void **state) {
  (void)state;
  enum { RECORDS = 80, STACK_BYTES = 128 << 10, GUARD_BYTES = 1 << 20 };
  arena pool = {0};
  ASSERT_OK(arena_run(&pool, prefer_clang, &pool));
  arena_free(&pool);
  weft_device *cpu = device_named("cpu");
  weft_buffer *out = buffer_of(cpu, WEFT_I32, 1, NULL);
  lone_item it = {
      kernel_of(BODY("  int sum = 0;\n"
                     "  _Pragma(\"unroll\") for (int t = 0; t < 80; t++) {\n"
                     "    global const long *r = (global const long *)x + 16 * i + t * n;\n"
                     "    sum += r[0] + r[1] + r[2] + r[3];\n"
                     "  }\n"
                     "  out[i] = sum;"),
                "--unchecked"),
      {weft_arg_buffer(out), weft_arg_buffer(BUFFER(cpu, int32_t, 1, 0, 2, 0, 3, 0, 4, 0)), weft_arg_int(0)},
      WEFT_OK};
  launch_lone_item(&it); // Compiles.
  ASSERT_OK(it.status);

  pthread_attr_t small;
  pthread_t caller;
  assert_int_equal(pthread_attr_init(&small), 0);
  assert_int_equal(pthread_attr_setstacksize(&small, STACK_BYTES), 0);
  assert_int_equal(pthread_attr_setguardsize(&small, GUARD_BYTES), 0);
  assert_int_equal(pthread_create(&caller, &small, launch_lone_item, &it), 0);
  assert_int_equal(pthread_join(caller, NULL), 0);
  pthread_attr_destroy(&small);
  ASSERT_OK(it.status);
  ASSERT_HOLDS(out, int32_t, 10 * RECORDS);
}

// Each kind of bend, for reads and for a write. `big` wraps as a signed integer in the middle of a gang.
static const char bends[] =
    BODY("  uint u = i;\n"
         "  int big = i + (INT_MAX - 100), sum = x[clamp(i - 70, 0, n - 1)];\n"
         "  sum = 3 * sum + x[(i + n - 1) % n] + x[i / n] + x[i == 100 ? 0 : i];\n"
         "  sum = 3 * sum + x[abs(i - 90)] + x[min(u - 3, 200u)] + x[(u + 9) & (n - 1)];\n"
         "  sum = 3 * sum + x[(i - 300) % n + n] + x[(i - 10 >> 8) + 1];\n"
         "  sum = 3 * sum + x[max(big, INT_MAX - 200) - (INT_MAX - 200)];\n"
         "  out[i < 40 ? 39 - i : i] = sum + x[((long)big & 255) + ((long)big < 0)];");

static void bent_indices_reach_the_same_cells(void **state) {
  (void)state;
  weft_kernel *k = kernel_of(bends, NULL);
  static const int periods[] = {1, 31, 100, 256, 301};
  for (size_t p = 0; p < COUNT_OF(periods); p++)
    assert_agrees(k, (trial){range_1d(601, 0), WEFT_I32, 601, 602, periods[p]});
  assert_faults(k, (trial){range_1d(600, 0), WEFT_I32, 600, 500, 100}, "`x` at element 500");
  assert_faults(k, (trial){range_1d(600, 0), WEFT_I32, 300, 600, 100}, "`out` at element 300");
}

static void tiles_and_lane_loops_cover_ragged_ranges(void **state) {
  (void)state;
  weft_kernel *k = kernel_of(
      BODY("  out[i * n + j] += x[j * get_global_size(0) + i] + ((global const char *)x)[i * j];"), NULL);
  static const size_t shapes[][2] = {{70, 67}, {131, 270}};
  for (size_t s = 0; s < COUNT_OF(shapes); s++) {
    size_t count = shapes[s][0] * shapes[s][1];
    assert_agrees(
        k, (trial){range_2d(shapes[s][0], shapes[s][1], 0, 0), WEFT_I32, count, count, (int)shapes[s][1]});
  }
  assert_faults(k, (trial){range_2d(70, 67, 0, 0), WEFT_I32, 4689, 4690, 67}, "by item (69, 66)");
}

// Cells of both sizes by indices of both sizes, under masks whose idle lanes have wild indices, and from a
// memory that has just been written.
static const char gathers[] = BODY("  global const long *wide = (global const long *)x;\n"
                                   "  long own[9], sum = 0, at = x[i];\n"
                                   "  for (int t = 0; t < n; t++) own[t] = x[i + t];\n"
                                   "  if (at > 0 && at % 3) sum = wide[(ulong)at % 150];\n"
                                   "  int far = at % 2 ? at : i / 2;\n"
                                   "  for (int t = 0; at % 2 == 0 && t < i % 5; t++) {\n"
                                   "    sum = 3 * sum + x[far + t] + wide[far + t] + own[(far + t) % n];\n"
                                   "    own[(far + t + 1) % n] = sum;\n"
                                   "  }\n"
                                   "  out[i] = sum ^ sum >> 32;");

static void single_loads_gather_the_same_cells(void **state) {
  (void)state;
  weft_kernel *k = kernel_of(gathers, NULL);
  assert_agrees(k, (trial){range_1d(203, 0), WEFT_I32, 203, 300, 9});
  if (getenv("WEFT_TEST_WIDE"))
    assert_agrees(kernel_of(gathers, "--without=single-loads"),
                  (trial){range_1d(203, 0), WEFT_I32, 203, 300, 9});
  assert_faults(k, (trial){range_1d(203, 0), WEFT_I32, 203, 212, 9}, "read of `x`");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_has_a_part_where_it_should),
                                     cmocka_unit_test(records_keep_their_fields),
                                     cmocka_unit_test(many_records_fit_a_small_stack),
                                     cmocka_unit_test(bent_indices_reach_the_same_cells),
                                     cmocka_unit_test(single_loads_gather_the_same_cells),
                                     cmocka_unit_test(tiles_and_lane_loops_cover_ragged_ranges)};
  return RUN_ONCE(tests);
}
