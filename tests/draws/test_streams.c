// The streams of <weft/random.h>, against Philox in plain C. The distributions are tested from R, against its
// p functions.
#include "gpu/mock.h"
#include "runtime/settings.h"

#include <math.h>

#define HEADERS "#include <weft/random.h>\n#include <weft/reduce.h>\n"

static const uint64_t seed = 0xfedcba9876543210;
static weft_device *mock_gpu;

typedef struct {
  uint64_t first, second;
} block;

static block philox(uint64_t key, uint64_t stream, uint64_t position) {
  uint32_t words[] = {(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)stream,
                      (uint32_t)(stream >> 32)};
  for (uint32_t turn = 0; turn < 10; turn++) {
    uint64_t low = (uint64_t)words[0] * 0xd2511f53, high = (uint64_t)words[2] * 0xcd9e8d57;
    words[0] = (uint32_t)(high >> 32) ^ words[1] ^ ((uint32_t)key + turn * 0x9e3779b9);
    words[1] = (uint32_t)high;
    words[2] = (uint32_t)(low >> 32) ^ words[3] ^ ((uint32_t)(key >> 32) + turn * 0xbb67ae85);
    words[3] = (uint32_t)low;
  }
  return (block){(uint64_t)words[0] << 32 | words[1], (uint64_t)words[2] << 32 | words[3]};
}

static double uniform(uint64_t stream, uint64_t position) {
  return ((double)(philox(seed, stream, position).first >> 12) + 0.5) * 0x1p-52;
}

// The three that its authors publish with Random123.
static void philox_gives_its_known_answers(void **state) {
  weft_kernel *k =
      kernel_of(HEADERS "kernel void k(global ulong *out, global const ulong *in, global double *ends) {"
                        "  size_t i = get_global_id(0);"
                        "  set_seed(in[3 * i], in[3 * i + 1]);"
                        "  weft_random_position = in[3 * i + 2];"
                        "  out[2 * i] = weft_random_bits();"
                        "  out[2 * i + 1] = weft_random_second_half;"
                        "  if (i < 2) ends[i] = weft_uniform_of(in[3 * i]); }",
                NULL);
  weft_buffer *in = BUFFER(*state, uint64_t, 0, 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0x299f31d0a4093822,
                           0x0370734413198a2e, 0x85a308d3243f6a88);
  weft_buffer *out = buffer_of(*state, WEFT_U64, 6, NULL), *ends = BUFFER(*state, double, 0, 0);
  ASSERT_OK(LAUNCH(k, range_1d(3, 0), weft_arg_buffer(out), weft_arg_buffer(in), weft_arg_buffer(ends)));
  ASSERT_HOLDS(out, uint64_t, 0x6627e8d5e169c58d, 0xbc57ac4c9b00dbd8, 0x408f276d41c83b0e, 0xa20bc7c66d5451fd,
               0xd16cfe0994fdcceb, 0x5001e42024126ea1);
  ASSERT_HOLDS(ends, double, 0x1p-53, 1 - 0x1p-53);
}

// Each item draws until it gets a small number, and gives the next. With many places that draw, the generator
// stays a function, and its state stays in memory.
static const char waiting[] = HEADERS "kernel void k(global double *out, ulong seed) {\n"
                                      "  size_t i = get_global_id(0);\n"
                                      "  set_seed(seed, i * 0x100000001);\n"
                                      "#define SKIP(k) if (MANY_PLACES && i % 8 > k) unif_rand();\n"
                                      "  SKIP(0) SKIP(1) SKIP(2) SKIP(3) SKIP(4) SKIP(5) SKIP(6)\n"
                                      "  while (unif_rand() > 0.4) {}\n"
                                      "  out[i] = unif_rand();\n"
                                      "}";

static void assert_waiting_draws(weft_device *device, size_t count, bool many_places) {
  double *expected = test_memory(count, sizeof *expected);
  for (size_t i = 0; i < count; i++) {
    uint64_t stream = i * 0x100000001, position = many_places ? i % 8 : 0;
    while (uniform(stream, position) > 0.4) position++;
    expected[i] = uniform(stream, position + 1);
  }
  weft_buffer *out = buffer_of(device, WEFT_F64, count, NULL);
  weft_kernel *k = kernel_of(waiting, many_places ? "-DMANY_PLACES=1" : "-DMANY_PLACES=0");
  ASSERT_OK(LAUNCH(k, range_1d(count, 0), weft_arg_buffer(out), weft_arg_uint(seed)));
  ASSERT_ELEMENTS(out, expected, count, 0);
}

static void items_draw_at_their_own_pace(void **state) { assert_waiting_draws(*state, 333, true); }

static void threads_and_instruction_sets_change_no_bit(void **state) {
  c_isa best = C_ISA_BASELINE;
  ASSERT_OK(settings_isa(&best));
  const char *const threads[] = {"1", "2", "5"};
  for (size_t isa = 0; isa < COUNT_OF(threads) && isa <= best; isa++) {
    test_variable("WEFT_ISA", settings_isa_names[isa]);
    test_variable("WEFT_THREADS", threads[isa]);
    assert_waiting_draws(*state, 20011, false);
  }
}

static double index_of(double size, block bits) {
  if (!(size >= 1 && size <= 0x1p52)) return NAN;
  __uint128_t n = (uint64_t)size;
  return (double)(uint64_t)((n * bits.first + (n * bits.second >> 64)) >> 64);
}

// The next stream for which the block's second half changes the index.
static uint64_t stream_with_carry(double size, uint64_t stream) {
  for (;; stream++) {
    block bits = philox(seed, stream, 0);
    if (index_of(size, bits) != index_of(size, (block){bits.first, 0})) return stream;
  }
}

static void indices_are_exact_products(void **state) {
  enum { COUNT = 120 };
  const double sizes[] = {1, 2, 7.9, 0x1p31, 0x1p32 + 1, 3e15 + 1, 4e15, 0x1p52, 0.5, -3, 0x1p52 + 1, NAN};
  double values[COUNT], expected[COUNT];
  uint64_t streams[COUNT], next = 0;
  for (size_t i = 0; i < COUNT; i++) {
    values[i] = sizes[i % COUNT_OF(sizes)];
    next = streams[i] = values[i] == 3e15 + 1 ? stream_with_carry(values[i], next + 1) : next + 1;
    expected[i] = index_of(values[i], philox(seed, streams[i], 0));
  }
  weft_buffer *x = buffer_of(*state, WEFT_F64, COUNT, values);
  weft_kernel *k = kernel_of(HEADERS "kernel void k(global double *x, global ulong *streams, ulong seed) {"
                                     "  size_t i = get_global_id(0);"
                                     "  set_seed(seed, streams[i]);"
                                     "  x[i] = unif_index(x[i]); }",
                             NULL);
  ASSERT_OK(LAUNCH(k, range_1d(COUNT, 0), weft_arg_buffer(x),
                   weft_arg_buffer(buffer_of(*state, WEFT_U64, COUNT, streams)), weft_arg_uint(seed)));
  ASSERT_ELEMENTS(x, expected, COUNT, 0);
}

// A thread takes several items in turn, and none may inherit the stream of the one before.
static void sums_draw_and_unseeded_items_fault(void **state) {
  enum { COUNT = 70001 };
  weft_kernel *k = kernel_of(HEADERS "kernel void k(global long *total, ulong seed, long unseeded) {"
                                     "  if (get_global_id(0) != unseeded) set_seed(seed, get_global_id(0));"
                                     "  accumulate(total, (long)(unif_rand() * 0x1p40)); }",
                             "--unchecked");
  int64_t expected = 0;
  for (size_t i = 0; i < COUNT; i++) expected += (int64_t)(uniform(i, 0) * 0x1p40);
  weft_buffer *total = BUFFER(*state, int64_t, 0);
  ASSERT_OK(LAUNCH(k, range_1d(COUNT, 0), weft_arg_buffer(total), weft_arg_uint(seed), weft_arg_int(-1)));
  ASSERT_HOLDS(total, int64_t, expected);
  ASSERT_FAILS(LAUNCH(k, range_1d(COUNT, 0), weft_arg_buffer(total), weft_arg_uint(seed), weft_arg_int(1000)),
               WEFT_ERROR_FAULT, "drawn before set_seed() is called, by item 1000\n");
}

static void streams_last_across_barriers_and_bundles(void **state) {
  const weft_device_info *info = weft_device_describe(*state);
  size_t count = info->kind == WEFT_DEVICE_CPU ? 1024 : (size_t)info->units << 15;
  weft_kernel *k = kernel_of(HEADERS "kernel void k(global double *x, ulong seed) {"
                                     "  local double shown[256];"
                                     "  size_t i = get_global_id(0), me = get_local_id(0);"
                                     "  set_seed(seed, i);"
                                     "  for (int turn = 0; turn < 1 + seed % 3; turn++) {"
                                     "    shown[me] = unif_rand();"
                                     "    barrier(CLK_LOCAL_MEM_FENCE);"
                                     "    x[i] = shown[255 - me] - x[i];"
                                     "    barrier(CLK_LOCAL_MEM_FENCE); } }",
                             NULL);
  double *expected = test_memory(count, sizeof *expected);
  for (size_t i = 0; i < count; i++)
    for (uint64_t turn = 0; turn < 1 + seed % 3; turn++) expected[i] = uniform(i ^ 255, turn) - expected[i];
  weft_buffer *x = buffer_of(*state, WEFT_F64, count, NULL);
  ASSERT_OK(LAUNCH(k, range_1d(count, 256), weft_arg_buffer(x), weft_arg_uint(seed)));
  ASSERT_ELEMENTS(x, expected, count, 0);
  if (*state == mock_gpu) assert_true(mock.threads[0] < count);
}

static const char *c_of(const char *source) {
  char *code = NULL;
  ASSERT_OK(weft_module_emit(module_of(source, NULL), "k", "c", NULL, &code));
  at_test_end(weft_free, code);
  return code;
}

static void the_state_is_in_registers(void **state) {
  (void)state;
  const char *chain =
      c_of(HEADERS "kernel void k(global double *out, ulong seed, int steps) {"
                   "  set_seed(seed, get_global_id(0));"
                   "  double x = 0;"
                   "  for (int k = 0; k < steps; k++) if (unif_rand() < 0.5) x += norm_rand();"
                   "  out[get_global_id(0)] = x; }");
  ASSERT_CONTAINS(chain, "#define GANG_BYTES 0\n");
  ASSERT_CONTAINS(chain, "= v_mul_halves(");
}

static void a_kernel_that_never_draws_pays_nothing(void **state) {
  (void)state;
#define PLAIN "kernel void k(global float *x) { x[get_global_id(0)] *= 2; }"
  assert_string_equal(c_of(HEADERS PLAIN), c_of(PLAIN));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(philox_gives_its_known_answers),
                                     cmocka_unit_test(items_draw_at_their_own_pace),
                                     cmocka_unit_test(sums_draw_and_unseeded_items_fault),
                                     cmocka_unit_test(streams_last_across_barriers_and_bundles)};
  const struct CMUnitTest cpu_tests[] = {cmocka_unit_test(threads_and_instruction_sets_change_no_bit),
                                         cmocka_unit_test(indices_are_exact_products),
                                         cmocka_unit_test(the_state_is_in_registers),
                                         cmocka_unit_test(a_kernel_that_never_draws_pays_nothing)};
  const struct CMUnitTest gpu_tests[] = {cmocka_unit_test(streams_last_across_barriers_and_bundles)};
  bool has_mocks = mock_install();
  int result = RUN_ON_DEVICES(tests) | run_on_device(device_named("cpu"), cpu_tests, COUNT_OF(cpu_tests));
  if (!has_mocks) return result | without_opencl("the mock GPU");
  mock_gpu = mock_open(MOCK_AMD);
  return result | run_on_device(mock_gpu, gpu_tests, COUNT_OF(gpu_tests));
}
