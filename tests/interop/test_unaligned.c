// CUDA code for buffers that start at any element assumes no more of them. exchange.py runs such code.
#include "emit/gpu.h"
#include "front/front.h"
#include "support/support.h"

#include <string.h>

typedef struct {
  const char *source;
  ir_variant variant;
  arena pool;
  const char *entry;
} emission;

static void emit(void *context) {
  emission *it = context;
  text warnings = {.pool = &it->pool};
  front_input input = {.bytes = it->source, .length = strlen(it->source), .options = (const char *[]){NULL}};
  const ir_module *module = front_compile(&it->pool, &input, &warnings);
  it->entry =
      strstr(emit_cuda(&it->pool, module, module->kernels.items[0], &it->variant).source, GPU_ENTRY_NAME);
}

static bool has(const char *source, bool unaligned, const char *part) {
  emission it = {.source = source, .variant.unaligned = unaligned};
  ASSERT_OK(arena_run(&it.pool, emit, &it));
  bool is_found = strstr(it.entry, part);
  arena_free(&it.pool);
  return is_found;
}

static void vectors_move_lane_by_lane(void **state) {
  (void)state;
  const char *source = "kernel void k(global float4 *x) { x[get_global_id(0)] *= 2; }";
  assert_true(has(source, false, "f32x4"));
  assert_false(has(source, true, "f32x4") || has(source, true, "f32x2"));
}

static void nothing_is_promised_of_records(void **state) {
  (void)state;
  const char *source = "kernel void k(global float *y, global const float *x) {\n"
                       "  size_t i = get_global_id(0);\n"
                       "  y[i] = x[4 * i] + x[4 * i + 1] + x[4 * i + 2] + x[4 * i + 3];\n"
                       "}";
  assert_true(has(source, false, "ASSUME_ALIGNED"));
  assert_false(has(source, true, "ASSUME_ALIGNED"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(vectors_move_lane_by_lane),
                                     cmocka_unit_test(nothing_is_promised_of_records)};
  return RUN_ONCE(tests);
}
