// A faulty kernel gives an error that names the place, touches nothing else, and leaves the device usable.
#include "support/support.h"

static const char source[] =
    "kernel void sweep(global int *out, global const int *x, int first, int end, int step) {\n"
    "  int sum = 0;\n"
    "  for (int j = first; j < end; j++) sum += x[j * step + (int)get_global_id(0)];\n"
    "  out[get_global_id(0)] = sum;\n"
    "}\n"
    "kernel void poke(global int *out, long shift) { out[get_global_id(0) + shift] = 1; }\n"
    "kernel void search(global int *out, global const int *x) {\n"
    "  local int seen[8];\n"
    "  int at = get_local_id(0);\n"
    "  do {\n"
    "    seen[get_local_id(0)] = x[at += 8];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[get_local_id(0)] = seen[7];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  } while (out[get_local_id(0)] != 1);\n"
    "}\n"
    "int depth(int n) { return n ? 1 + depth(n - 1) : 0; }\n"
    "kernel void mixed(global int *out, int which, int n) {\n"
    "  int own[4] = {0}, *none = which == 2 ? 0 : own;\n"
    "  if (get_global_id(0) != 37) return;\n"
    "  if (which == 0) out[0] = 7 / n;\n"
    "  if (which == 1) own[n] = 1;\n"
    "  if (which == 3) out[0] = *(global int *)((global char *)out + n);\n"
    "  if (which == 4) out[0] = depth(n);\n"
    "  if (which == 5) { int unused = out[n]; }\n"
    "  static const int fixed[2] = {1, 2};\n"
    "  if (which == 6) *(n ? (int *)fixed : own) = 1;\n"
    "  out[1] = *none;\n"
    "}\n";

static weft_status sweep(weft_device *device, weft_kernel *kernel, int first, int end, int step) {
  return LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(BUFFER(device, int32_t, 0)),
                weft_arg_buffer(buffer_of(device, WEFT_I32, 100, NULL)), weft_arg_int(first),
                weft_arg_int(end), weft_arg_int(step));
}

// These checks are made ahead of the loop.
static void a_loop_reports_its_first_bad_element(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "sweep");
  ASSERT_FAILS(sweep(*state, kernel, 0, 5000, 7), WEFT_ERROR_FAULT,
               ":3:44: out-of-bounds read of `x` at element 105 (it has 100), by item 0");
  ASSERT_FAILS(sweep(*state, kernel, -30, 5, -3), WEFT_ERROR_FAULT, "at element -3 ");
  ASSERT_FAILS(sweep(*state, kernel, -1, 5, 1), WEFT_ERROR_FAULT, "at element -1 ");
  ASSERT_FAILS(sweep(*state, kernel, 0, 5, 1 << 30), WEFT_ERROR_FAULT, "at element 1073741824 ");
  ASSERT_OK(sweep(*state, kernel, 0, 100, 1));
  ASSERT_OK(sweep(*state, kernel, -99, 1, -1));
  ASSERT_OK(sweep(*state, kernel, 500, 500, 1));
}

static void a_write_outside_poisons_its_buffer_alone(void **state) {
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "poke");
  weft_buffer *before = BUFFER(*state, int32_t, 0, 0), *out = buffer_of(*state, WEFT_I32, 70, NULL),
              *after = BUFFER(*state, int32_t, 0, 0);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(70, 0), weft_arg_buffer(out), weft_arg_int(1)), WEFT_ERROR_FAULT,
               "write of `out` at element 70 (it has 70), by item 69");
  ASSERT_FAILS(weft_buffer_wait(out), WEFT_ERROR_FAULT, "`out`");
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(buffer_of(*state, WEFT_I32, 70, NULL)),
                      weft_arg_int(INT64_C(1) << 32)),
               WEFT_ERROR_FAULT, "at element 4294967296 ");
  ASSERT_HOLDS(before, int32_t, 0, 0);
  ASSERT_OK(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(after), weft_arg_int(1)));
  ASSERT_HOLDS(after, int32_t, 0, 1);
}

static void the_group_does_not_wait_for_a_faulted_item(void **state) {
  ASSERT_FAILS(LAUNCH(kernel_in(module_of(source, NULL), "search"), range_1d(8, 8),
                      weft_arg_buffer(buffer_of(*state, WEFT_I32, 8, NULL)),
                      weft_arg_buffer(buffer_of(*state, WEFT_I32, 39, NULL))),
               WEFT_ERROR_FAULT, "read of `x` at element 39 (it has 39), by item 7");
}

// The lock is never given back, and other groups are waiting for it.
static void nobody_waits_for_the_lock_of_a_faulted_item(void **state) {
  weft_kernel *kernel = kernel_of("kernel void k(global int *x) {\n"
                                  "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                  "  while (atomic_cmpxchg(x, 0, 1));\n"
                                  "  atomic_or(x + 1 + atomic_inc(x + 1) / 20000, 0);\n"
                                  "  atomic_xchg(x, 0);\n"
                                  "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                  "}\n",
                                  NULL);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1 << 16, 1), weft_arg_buffer(BUFFER(*state, int32_t, 0, 0))),
               WEFT_ERROR_FAULT, "`x` at element 2 (it has 2)");
}

static void other_faults(void **state) {
  static const struct {
    int which, n;
    const char *message;
  } cases[] = {{0, 0, "division by zero"},
               {1, 4, "`own` at element 4 (it has 4), by item 37"},
               {2, 0, "pointer"},
               {3, 2, "misaligned"},
               {4, -1, "recursion"},
               {5, 2, "read of `out` at element 2"},
               {6, 1, "write of `fixed`, which is read-only"}};
  weft_kernel *kernel = kernel_in(module_of(source, NULL), "mixed");
  for (size_t k = 0; k < COUNT_OF(cases); k++)
    ASSERT_FAILS(LAUNCH(kernel, range_1d(50, 0), weft_arg_buffer(BUFFER(*state, int32_t, 0, 0)),
                        weft_arg_int(cases[k].which), weft_arg_int(cases[k].n)),
                 WEFT_ERROR_FAULT, cases[k].message);
  weft_buffer *out = BUFFER(*state, int32_t, 0, 9);
  ASSERT_OK(LAUNCH(kernel, range_1d(50, 0), weft_arg_buffer(out), weft_arg_int(4), weft_arg_int(900)));
  ASSERT_HOLDS(out, int32_t, 900, 0);
}

static void each_call_of_a_recursion_has_its_own_array(void **state) {
  weft_kernel *kernel =
      kernel_of("void put(int *to, int at, int value) { to[at] = value; }\n"
                "int descend(int *above, int depth, int at) {\n"
                "  int own[4] = {0};\n"
                "  put(depth == 1 ? own : above, depth == 1 ? at : 2, depth + 5);\n"
                "  return (depth ? descend(own, depth - 1, at) : 0) + 10 * own[2] + own[3];\n"
                "}\n"
                "kernel void k(global int *out, int at) { int top[4]; *out = descend(top, 3, at); }\n",
                NULL);
  weft_buffer *out = BUFFER(*state, int32_t, 0);
  ASSERT_OK(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(out), weft_arg_int(3)));
  ASSERT_HOLDS(out, int32_t, 70 + 50 + 6);
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(out), weft_arg_int(4)), WEFT_ERROR_FAULT,
               "write of `own` at element 4 (it has 4)");
  ASSERT_FAILS(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(BUFFER(*state, int32_t, 0)), weft_arg_int(-1)),
               WEFT_ERROR_FAULT, "write of `own` at element -1 (it has 4)");
}

static void division_does_not_trap_without_checks(void **state) {
  weft_buffer *x = BUFFER(*state, int32_t, INT32_MIN, 7, -1, 0);
  weft_kernel *kernel = kernel_of(
      "kernel void k(global int *x) { int i = get_global_id(0); x[i] = x[i] / x[i + 2] + 5 % x[3]; }",
      "--unchecked");
  ASSERT_OK(LAUNCH(kernel, range_1d(2, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, INT32_MIN, 0, -1, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_loop_reports_its_first_bad_element),
                                     cmocka_unit_test(a_write_outside_poisons_its_buffer_alone),
                                     cmocka_unit_test(the_group_does_not_wait_for_a_faulted_item),
                                     cmocka_unit_test(nobody_waits_for_the_lock_of_a_faulted_item),
                                     cmocka_unit_test(other_faults),
                                     cmocka_unit_test(each_call_of_a_recursion_has_its_own_array),
                                     cmocka_unit_test(division_does_not_trap_without_checks)};
  return RUN_ON_DEVICES(tests);
}
