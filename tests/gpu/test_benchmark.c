// The benchmark's kernels at small sizes, against the peer.
#include "agree.h"
#include "gpu/sources.h"
#include "trial.h"

#include <math.h>

static void close_peer(void *peer) { peer_close(peer); }
static void end_trial(void *t) { trial_end(t); }

static void kernels_agree_with_the_peer(void **state) {
  peer_device *peer = NULL;
  ASSERT_OK(peer_open(0, &peer));
  at_test_end(close_peer, peer);
  bool is_gpu = weft_device_describe(*state)->kind == WEFT_DEVICE_DISCRETE_GPU;
  case_list cases = {0};
  ASSERT_OK(cases_read(test_arena(), PROJECT_ROOT "/tests/gpu/small_cases.tsv", is_gpu, &cases));
  assert_int_equal(cases.count, 10);

  for (size_t i = 0; i < cases.count; i++) {
    trial *t = test_memory(1, sizeof *t);
    at_test_end(end_trial, t);
    weft_status status = trial_start(t, &cases.items[i], peer);
    if (status == WEFT_OK) status = trial_enter(t, *state, NULL);
    if (status == WEFT_OK && is_gpu) status = trial_enter(t, *state, (const char *[]){"--unchecked", NULL});
    if (status != WEFT_OK) fail_msg("%s: %s", cases.items[i].name, weft_last_error());
  }
}

static void wrong_results_are_noticed(void **state) {
  (void)state;
  const double right[] = {1, 0, -3};
  ASSERT_OK(results_agree(WEFT_F64, (double[]){1 + 1e-15, 1e-15, -3}, right, 3, false));
  ASSERT_FAILS(results_agree(WEFT_F64, (double[]){1, 1e-9, -3}, right, 3, false), WEFT_ERROR_FAULT,
               "element 1");
  ASSERT_FAILS(results_agree(WEFT_F64, (double[]){1, 0, NAN}, right, 3, false), WEFT_ERROR_FAULT,
               "element 2");
  ASSERT_FAILS(results_agree(WEFT_F32, (float[]){1.001F}, (float[]){1}, 1, false), WEFT_ERROR_FAULT,
               "element 0");
  ASSERT_FAILS(results_agree(WEFT_I32, (int32_t[600]){1}, (int32_t[600]){0}, 600, false), WEFT_ERROR_FAULT,
               "1 of 600");
  ASSERT_OK(results_agree(WEFT_I32, (int32_t[600]){1}, (int32_t[600]){0}, 600, true));
  ASSERT_FAILS(results_agree(WEFT_I32, (int32_t[600]){1, 1, 1}, (int32_t[600]){0}, 600, true),
               WEFT_ERROR_FAULT, "3 of 600");
}

int main(void) {
  const struct CMUnitTest on_devices[] = {cmocka_unit_test(kernels_agree_with_the_peer)};
  const struct CMUnitTest once[] = {cmocka_unit_test(wrong_results_are_noticed)};
  weft_device *opencl = NULL;
  if (weft_device_open("opencl", &opencl) != WEFT_OK) return RUN_ONCE(once) | without_opencl("the peer");
  return RUN_ON_DEVICES(on_devices) | RUN_ONCE(once);
}
