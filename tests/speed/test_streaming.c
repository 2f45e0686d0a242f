// Stores around the caches, on any x86 processor: the test turns them on where weft would not.
#include "compare.h"

#include <stdio.h>
#include <stdlib.h>

#define BODY(text)                                                                                           \
  "kernel void k(global int *out, global const int *x, int n) { int i = get_global_id(0); " text " }"

static void only_a_buffer_written_once_and_never_read_streams(void **state) {
  (void)state;
  static const char *const streaming[] = {BODY("out[i] = x[i];"),
                                          BODY("if (x[x[i]]) { out[i] = x[n]; return; } out[i] = x[i + 1];")};
  static const char *const cached[] = {BODY("out[i] += x[i];"), BODY("out[x[i]] = 1;"),
                                       BODY("out[i] = 0; if (x[i]) out[i + n] = x[n];"),
                                       BODY("for (int t = 0; t < n; t++) out[i + t] = t;")};
  for (size_t k = 0; k < COUNT_OF(streaming); k++)
    if (!optimisation_fires("streaming", streaming[k], NULL, "c")) fail_msg("cached: %s", streaming[k]);
  for (size_t k = 0; k < COUNT_OF(cached); k++)
    if (optimisation_fires("streaming", cached[k], NULL, "c")) fail_msg("streamed: %s", cached[k]);
}

static void streamed_stores_spare_idle_lanes_at_any_alignment(void **state) {
  (void)state;
  enum { ITEMS = (8 << 20) + 5, COUNT = ITEMS + 64, GAP = 1001 };
  char chosen[256];
  snprintf(chosen, sizeof chosen, "%s -DQUICK_STREAMS", getenv("WEFT_CC") ? getenv("WEFT_CC") : "cc");
  test_variable("WEFT_CC", chosen);
  weft_device *cpu = device_named("cpu");
  weft_kernel *k = kernel_of(BODY("if (i % x[0]) out[i + n] = i;"), NULL);
  for (int shift = 0; shift <= 3; shift += 3) {
    weft_buffer *out = buffer_of(cpu, WEFT_I32, COUNT, NULL);
    ASSERT_OK(LAUNCH(k, range_1d(ITEMS, 0), weft_arg_buffer(out), weft_arg_buffer(BUFFER(cpu, int32_t, GAP)),
                     weft_arg_int(shift)));
    const int32_t *found = contents_of(out);
    for (int at = 0, i = -shift; at < COUNT; at++, i++)
      if (found[at] != (i > 0 && i < ITEMS && i % GAP ? i : 0)) fail_msg("element %d is %d", at, found[at]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_buffer_written_once_and_never_read_streams),
                                     cmocka_unit_test(streamed_stores_spare_idle_lanes_at_any_alignment)};
  return RUN_ONCE(tests);
}
