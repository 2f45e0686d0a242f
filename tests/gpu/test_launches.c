// Launches at the edges of what GPUs and their compilers take.
#include "base/text.h"
#include "gpu/sources.h"

static void need_device_driver(const weft_device *device) {
  if (device_is(device, "cuda") || device_is(device, "opencl")) return;
  print_message("This is a matter for GPU drivers.\n");
  skip();
}

static void tall_ranges_are_cut_into_pieces(void **state) {
  need_device_driver(*state);
  enum { TALL = 70001 };
  weft_kernel *k =
      kernel_of("kernel void k(global int *x) {"
                "  size_t at = get_group_id(1) + get_group_id(2);"
                "  x[at] += get_global_id(1) + get_global_id(2) + get_num_groups(1) * get_num_groups(2); }",
                NULL);
  int32_t *expected = test_memory(TALL, sizeof *expected);
  for (int i = 0; i < TALL; i++) expected[i] = i + 30 + TALL;
  for (int axis = 1; axis < 3; axis++) {
    weft_range range = {3, {1, 1, 1}, {1, 1, 1}, {0, 10, 20}};
    range.size[axis] = TALL;
    weft_buffer *x = buffer_of(*state, WEFT_I32, TALL, NULL);
    ASSERT_OK(LAUNCH(k, range, weft_arg_buffer(x)));
    ASSERT_ELEMENTS(x, expected, TALL, 0);
    ASSERT_FAILS(LAUNCH(k, range, weft_arg_buffer(buffer_of(*state, WEFT_I32, TALL - 1, NULL))),
                 WEFT_ERROR_FAULT, axis == 1 ? "(0, 70010, 20)" : "(0, 10, 70020)");
  }
}

static void need_large_gpu(const weft_device *device) {
  const weft_device_info *info = weft_device_describe(device);
  if (info->kind == WEFT_DEVICE_DISCRETE_GPU && info->max_buffer_bytes > (uint64_t)5 << 30) return;
  print_message("This takes a large GPU.\n");
  skip();
}

static void ranges_and_buffers_pass_32_bits(void **state) {
  need_large_gpu(*state);
  size_t n = ((size_t)1 << 32) + 1001;
  weft_buffer *x = buffer_of(*state, WEFT_U8, n, NULL);
  weft_buffer *total = BUFFER(*state, int32_t, 0);
  weft_module *module =
      module_of("kernel void mark(global uchar *x) { size_t i = get_global_id(0); x[i] += i % 251; }"
                "kernel void count(global uchar *x, global int *wrong) {"
                "  size_t i = get_global_id(0); if (x[i] != (i % 251 + 3)) *wrong = 1; }",
                NULL);
  ASSERT_OK(weft_enqueue_fill(NULL, x, 0, n, weft_arg_int(3), NULL, NULL));
  ASSERT_OK(LAUNCH(kernel_in(module, "mark"), range_1d(n, 0), weft_arg_buffer(x)));
  weft_buffer *copy = buffer_of(*state, WEFT_U8, n, NULL);
  ASSERT_OK(weft_enqueue_copy(NULL, copy, 0, x, 0, n, NULL, NULL));
  ASSERT_OK(
      LAUNCH(kernel_in(module, "count"), range_1d(n, 512), weft_arg_buffer(copy), weft_arg_buffer(total)));
  ASSERT_HOLDS(total, int32_t, 0);

  uint8_t *bytes = contents_of(x);
  assert_int_equal(bytes[n - 1], (n - 1) % 251 + 3);
  bytes[n - 3] = 1;
  ASSERT_OK(weft_buffer_write(copy, 0, n, bytes));
  ASSERT_OK(weft_enqueue_fill(NULL, copy, n - 2, 2, weft_arg_int(2), NULL, NULL));
  ASSERT_OK(weft_buffer_read(copy, n - 3, 3, bytes));
  assert_memory_equal(bytes, "\1\2\2", 3);
  ASSERT_FAILS(LAUNCH(kernel_in(module, "mark"), range_1d(n + 1, 0), weft_arg_buffer(x)), WEFT_ERROR_FAULT,
               "item 4294968297");
}

static void local_memory_may_fill_the_device(void **state) {
  need_device_driver(*state);
  uint64_t bytes = weft_device_describe(*state)->local_bytes;
  int64_t count = (int64_t)(bytes < 200000 ? bytes : 200000) / 4 - 256;
  weft_kernel *k = kernel_of("kernel void k(global int *x, local int *given, int count) {"
                             "  local int own[64], large[LARGE];"
                             "  int i = get_local_id(0), last = count - LARGE - 1;"
                             "  own[i] = 1, large[LARGE - 1 - i] = 20, given[last - i] = 300;"
                             "  barrier(CLK_LOCAL_MEM_FENCE);"
                             "  if (i == 0) *x = own[*x] + large[LARGE - 1 - *x] + given[last - *x]; }",
                             count > 20000 ? "-DLARGE=15000" : "-DLARGE=5000");
  weft_buffer *x = BUFFER(*state, int32_t, 63);
  ASSERT_OK(LAUNCH(k, range_1d(64, 64), weft_arg_buffer(x),
                   weft_arg_local(4 * (size_t)(count - (count > 20000 ? 15000 : 5000))),
                   weft_arg_int(count)));
  ASSERT_HOLDS(x, int32_t, 321);
}

static void large_private_arrays_fit(void **state) {
  need_device_driver(*state);
  weft_kernel *k = kernel_of("kernel void k(global int *x) {"
                             "  int own[10000]; for (int j = 0; j < 10000; j++) own[j] = j * x[1];"
                             "  if (own[get_global_id(0) * x[2]] == 3 * 9999) x[0] = get_global_id(0); }",
                             NULL);
  weft_buffer *x = BUFFER(*state, int32_t, 0, 3, 1);
  ASSERT_OK(LAUNCH(k, range_1d(10000, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 9999, 3, 1);
}

// Item 0 faults before it can raise the flag that the others wait for.
static void waiting_items_notice_a_fault(void **state) {
  need_device_driver(*state);
  weft_kernel *spin = kernel_of("kernel void k(global int *flag, int at) {"
                                "  if (get_global_id(0) == 0) atomic_xchg(flag + at, 1);"
                                "  while (atomic_add(flag, 0) == 0) {} }",
                                NULL);
  ASSERT_FAILS(LAUNCH(spin, range_1d(2, 1), weft_arg_buffer(BUFFER(*state, int32_t, 0)), weft_arg_int(1)),
               WEFT_ERROR_FAULT, "`flag`");
  weft_kernel *meet = kernel_of("kernel void k(global int *x, int at) {"
                                "  local int done; if (get_local_id(0) == 1) done = 0;"
                                "  for (;;) {"
                                "    barrier(CLK_LOCAL_MEM_FENCE);"
                                "    if (get_local_id(0) == 0) done = x[at];"
                                "    barrier(CLK_LOCAL_MEM_FENCE);"
                                "    if (done) break;"
                                "  } }",
                                NULL);
  ASSERT_FAILS(LAUNCH(meet, range_1d(64, 64), weft_arg_buffer(BUFFER(*state, int32_t, 1)), weft_arg_int(1)),
               WEFT_ERROR_FAULT, "`x`");
}

static void write_chain(void *context) {
  text *source = context;
  text_add(source, "kernel void k(global int *x) { global int *own = x + get_global_id(0); int v = *own;\n");
  for (int i = 0; i < 80; i++) text_format(source, "if (v == %d) atomic_add(own, %d); else\n", i, i * i);
  text_add(source, "*own = -1; *own += 1; }");
}

static void long_chains_of_conditions_compile(void **state) {
  need_device_driver(*state);
  text source = {.pool = test_arena()};
  ASSERT_OK(arena_run(source.pool, write_chain, &source));
  weft_buffer *x = BUFFER(*state, int32_t, 2, 70, 79, 80);
  ASSERT_OK(LAUNCH(kernel_of(text_string(&source), "--unchecked"), range_1d(4, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 7, 4971, 6321, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tall_ranges_are_cut_into_pieces),
                                     cmocka_unit_test(ranges_and_buffers_pass_32_bits),
                                     cmocka_unit_test(local_memory_may_fill_the_device),
                                     cmocka_unit_test(large_private_arrays_fit),
                                     cmocka_unit_test(waiting_items_notice_a_fault),
                                     cmocka_unit_test(long_chains_of_conditions_compile)};
  return RUN_ON_DEVICES(tests);
}
