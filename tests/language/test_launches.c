// The parts of the language that depend on how a kernel is launched, or that the host sees.
#include "support/support.h"

static void structs_and_vectors_by_value(void **state) {
  weft_kernel *k =
      kernel_of("typedef struct { char tag; double scale; int steps[3]; } settings;\n"
                "kernel void k(global double *out, settings read, settings changed, float3 v,\n"
                "              char small, bool flag) {\n"
                "  int i = get_global_id(0);\n"
                "  changed.steps[i] += 100;\n"
                "  v.z += i;\n"
                "  out[i] = read.steps[i] * read.scale + changed.steps[0] + v.z + small + flag;\n"
                "}",
                NULL);
  struct {
    char tag;
    double scale;
    int32_t steps[3];
  } settings = {'a', 0.5, {2, 4, 6}};
  float v[4] = {1, 2, 3};
  weft_buffer *out = buffer_of(*state, WEFT_F64, 3, NULL);
  weft_arg bytes = weft_arg_bytes(&settings, sizeof settings);
  ASSERT_OK(LAUNCH(k, range_1d(3, 0), weft_arg_buffer(out), bytes, bytes, weft_arg_bytes(v, sizeof v),
                   weft_arg_int(-3), weft_arg_int(1)));
  ASSERT_HOLDS(out, double, 104, 6, 8);
}

static void a_kernel_calls_a_kernel(void **state) {
  weft_kernel *k = kernel_of("kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }\n"
                             "kernel void k(global int *x) { add(x, 1); add(x, 10); }",
                             NULL);
  weft_buffer *x = BUFFER(*state, int32_t, 1, 2);
  ASSERT_OK(LAUNCH(k, range_1d(2, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 12, 13);
}

static void arrays_sized_at_launch(void **state) {
  weft_kernel *k =
      kernel_of("kernel void k(global int *out, int n) {\n"
                "  int pairs[n][2];\n"
                "  for (int k = 0; k < n; k++) pairs[k][1] = k * k;\n"
                "  out[get_global_id(0)] = 1000 * sizeof pairs + pairs[out[get_global_id(0)]][1];\n"
                "}",
                NULL);
  weft_buffer *out = BUFFER(*state, int32_t, 2, 4);
  ASSERT_OK(LAUNCH(k, range_1d(2, 0), weft_arg_buffer(out), weft_arg_int(5)));
  ASSERT_HOLDS(out, int32_t, 40004, 40016);
  ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(*state, int32_t, 3)), weft_arg_int(3)),
               WEFT_ERROR_FAULT, "`pairs` at element 7");
}

static void recursion(void **state) {
  weft_kernel *k = kernel_of("int is_odd(int n);\n"
                             "int is_even(int n) { return n == 0 || is_odd(n - 1); }\n"
                             "int is_odd(int n) { return n != 0 && is_even(n - 1); }\n"
                             "int2 fibonacci(int n) {\n"
                             "  if (n == 0) return (int2)(0, 1);\n"
                             "  int2 before = fibonacci(n - 1);\n"
                             "  return (int2)(before.y, before.x + before.y);\n"
                             "}\n"
                             "kernel void k(global int *x) {\n"
                             "  int i = get_global_id(0);\n"
                             "  x[i] = is_even(x[i]) ? fibonacci(x[i]).x : -1;\n"
                             "}",
                             NULL);
  weft_buffer *x = BUFFER(*state, int32_t, 0, 7, 10, 20);
  ASSERT_OK(LAUNCH(k, range_1d(4, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 0, -1, 55, 6765);
}

static void accumulate_comes_with_its_header(void **state) {
  weft_kernel *k = kernel_of("#include <weft/reduce.h>\n"
                             "kernel void k(global double *sums) {\n"
                             "  int i = get_global_id(0);\n"
                             "  accumulate(&sums[i % 2], i);\n"
                             "}",
                             NULL);
  weft_buffer *sums = BUFFER(*state, double, 0.5, 0);
  ASSERT_OK(LAUNCH(k, range_1d(100, 0), weft_arg_buffer(sums)));
  ASSERT_HOLDS(sums, double, 2450.5, 2500);
}

static void group_copies_need_only_the_items_that_remain(void **state) {
  weft_kernel *k = kernel_of("kernel void k(global int *out, global const int *in, local int *tile) {\n"
                             "  if (get_local_id(0) == 0) return;\n"
                             "  event_t done = async_work_group_copy(tile, in, 5, 0);\n"
                             "  wait_group_events(1, &done);\n"
                             "  for (int k = 0; k < 5; k++) out[get_global_id(0)] += tile[k];\n"
                             "}",
                             "--ragged");
  weft_buffer *out = buffer_of(*state, WEFT_I32, 6, NULL), *in = BUFFER(*state, int32_t, 1, 2, 4, 8, 16);
  ASSERT_OK(LAUNCH(k, range_1d(6, 4), weft_arg_buffer(out), weft_arg_buffer(in), weft_arg_local(20)));
  ASSERT_HOLDS(out, int32_t, 0, 31, 31, 31, 0, 31);
}

static void printf_formats(void **state) {
  weft_kernel *k = kernel_of(
      "kernel void k(global int *x) {\n"
      "  printf(\"%d %u %x %hhd %ld|%5.2f|%-4s|%.2s %c %%\\n\", *x, *x, *x, 200, -1L << 40,\n"
      "         0.125f * *x, \"a%\", \"xyz\", 'q');\n"
      "  printf(\"%d <%s> %d\\n\", 1, *x < 0 ? \"less\" : \"more\", 2);\n"
      "  printf(\"%v3hlg %#v2hhx %03d\\n\", (float3)(1, 2.5f, *x), (char2)(*x, 16), get_global_size(0));\n"
      "}",
      NULL);
  ASSERT_OK(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(*state, int32_t, -2))));
  assert_string_equal(
      take_output(WEFT_OUTPUT_PRINT),
      "-2 4294967294 fffffffe -56 -1099511627776|-0.25|a%  |xy q %\n1 <less> 2\n1,2.5,-2 0xfe,0x10 001\n");
}

static void faults_point_at_the_users_expression(void **state) {
  weft_kernel *k = kernel_of("kernel void k(global float *x, int which) {\n"
                             "  if (which == 0) x[0] = 7 / which;\n"
                             "  if (which == 1) x[0] = 1 + x[which + 3];\n"
                             "  if (which == 2) x[0] = fract(x[1], x + 9);\n"
                             "}",
                             NULL);
  static const char *const places[] = {"<source>:2:28: ", "<source>:3:30: ", "<source>:4:26: "};
  for (int which = 0; which < 3; which++)
    ASSERT_FAILS(LAUNCH(k, range_1d(1, 0), weft_arg_buffer(BUFFER(*state, float, 1, 2)), weft_arg_int(which)),
                 WEFT_ERROR_FAULT, places[which]);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(structs_and_vectors_by_value),
                                     cmocka_unit_test(a_kernel_calls_a_kernel),
                                     cmocka_unit_test(arrays_sized_at_launch),
                                     cmocka_unit_test(recursion),
                                     cmocka_unit_test(accumulate_comes_with_its_header),
                                     cmocka_unit_test(group_copies_need_only_the_items_that_remain),
                                     cmocka_unit_test(printf_formats),
                                     cmocka_unit_test(faults_point_at_the_users_expression)};
  return RUN_ON_DEVICES(tests);
}
