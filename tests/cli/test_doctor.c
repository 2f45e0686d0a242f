// The command doctor. tests/doctor has its findings.
#define _POSIX_C_SOURCE 200809L
#include "base/platform.h"
#include "program.h"

#include <stdlib.h>

static void gives_json_and_fails_for_a_problem(void **state) {
  (void)state;
  enter_scratch();
  // These leave only `check` to run a kernel.
  setenv("WEFT_CC", "no-such-cc", true);
  setenv("OCL_ICD_VENDORS", "./", true);
  setenv("PJRT_PLUGIN_PATH_CPU", "none.so", true);
  const outcome *run = weft("doctor --json --timeout=120");
  assert_int_equal(run->status, 1);
  assert_string_equal(run->err.bytes, "");
  ASSERT_CONTAINS(run->out.bytes, "{\"name\": \"check\", \"driver\": \"check\"");
  ASSERT_CONTAINS(run->out.bytes, "\"platform\": -1, \"result\": \"ok\"");
  ASSERT_CONTAINS(run->out.bytes, UNIX_OR_WINDOWS("\"command\": \"unset WEFT_CC\"", "\"command\": \"\""));
  ASSERT_CONTAINS(weft("doctor")->out.bytes, UNIX_OR_WINDOWS("\n      unset WEFT_CC\n", "Correct it"));
}

static void wrong_usage_exits_with_2(void **state) {
  (void)state;
  enter_scratch();
  assert_complains(weft("doctor now"), 2, "no use for 'now'");
  assert_complains(weft("doctor --timeout"), 2, "needs a value");
  assert_complains(weft("doctor --timeout 0"), 2, "not '0'");
  ASSERT_CONTAINS(weft("doctor --help")->out.bytes, "Usage: weft doctor");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(gives_json_and_fails_for_a_problem),
                                     cmocka_unit_test(wrong_usage_exits_with_2)};
  return RUN_ONCE(tests);
}
