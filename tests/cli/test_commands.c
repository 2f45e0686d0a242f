// Usage, and the commands devices, check and emit.
#include "program.h"

#include <string.h>

static void gives_help_and_version(void **state) {
  (void)state;
  enter_scratch();
  assert_prints(weft("--version"), "weft " WEFT_VERSION "\n");
  const char *const requests[] = {"--help", "-h", "help", "run --help"};
  for (size_t index = 0; index < COUNT_OF(requests); index++) {
    const outcome *run = weft("%s", requests[index]);
    assert_int_equal(run->status, 0);
    ASSERT_CONTAINS(run->out.bytes, "weft run FILE KERNEL --range");
  }
}

static void wrong_usage_exits_with_2(void **state) {
  (void)state;
  enter_scratch();
  const char *const cases[][2] = {
      {"", "expected a command"},
      {"launch", "no command 'launch'"},
      {"--range 4", "expected a command, not --range"},
      {"devices now", "no use for 'now'"},
      {"check", "needs a file"},
      {"check a.cl b.cl", "no use for 'b.cl'"},
      {"check a.cl --range 4", "no option --range"},
      {"check a.cl -I", "-I needs a value"},
      {"emit a.cl", "--target ir, c, cuda or opencl"},
      {"emit a.cl --target metal", "--target ir, c, cuda or opencl"},
      {"run a.cl --range 4 x=1", "the name of a kernel"},
      {"run a.cl k", "needs --range"},
      {"run a.cl k --range", "--range needs a value"},
      {"run a.cl k --range 4 --range 4", "given twice"},
      {"run a.cl k --range -4", "not '-4'"},
      {"run a.cl k --range 1,024", "not '1,024'"},
      {"run a.cl k --range 4x", "not '4x'"},
      {"run a.cl k --range 1x2x3x4", "one to three"},
      {"run a.cl k --range 99999999999999999999", "whole numbers"},
      {"run a.cl k --range 4x4 --group 4", "as many sizes as --range"},
      {"run a.cl k --range 4 --group 0", "size of 0"},
      {"run a.cl k --range 4 in.npy", "NAME=VALUE, not 'in.npy'"},
      {"run a.cl k --range 4 x=", "NAME=VALUE, not 'x='"},
      {"run a.cl k --range 4 --out y.npy", "--out NAME=FILE"},
      {"exec", "needs a file of StableHLO"},
      {"exec a.mlir --out", "--out needs a value"},
      {"exec a.mlir --out=", "the name of a .npy file"},
      {"exec a.mlir --range 4", "no option --range"},
      {"exec a.mlir -DN=1", "no option -DN"},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++)
    assert_complains(weft("%s", cases[index][0]), 2, cases[index][1]);
}

static void devices_lists_what_the_library_finds(void **state) {
  (void)state;
  enter_scratch();
  static contents table;
  table = weft("devices")->out;
  const outcome *json = weft("devices --json");
  ASSERT_CONTAINS(json->out.bytes, "[\n  {\"name\": \"cpu\", \"driver\": \"cpu\", ");
  ASSERT_CONTAINS(json->out.bytes, "}\n]\n");
  for (size_t index = 0; weft_device_list(index); index++) {
    ASSERT_CONTAINS(table.bytes, weft_device_list(index)->name);
    ASSERT_CONTAINS(table.bytes, weft_device_list(index)->model);
    ASSERT_CONTAINS(json->out.bytes, weft_device_list(index)->name);
  }
}

static void check_lists_kernels_or_points_at_the_error(void **state) {
  (void)state;
  enter_scratch();
  const char source[] = "kernel void k(global KIND *x) {}\n#warning mind this\n";
  save("typed.cl", source, strlen(source));
  const outcome *run = weft("check typed.cl -DKIND=float");
  assert_int_equal(run->status, 0);
  assert_string_equal(run->out.bytes, "k(__global float *x)\n");
  ASSERT_CONTAINS(run->err.bytes, "mind this");
  assert_prints(weft("check -w -D KIND=int typed.cl"), "k(__global int *x)\n");
  assert_complains(weft("check -w -DKIND=int -UKIND typed.cl"), 1, "`KIND`");
  assert_complains(weft("check -w -DKIND=int -U KIND typed.cl"), 1, "`KIND`");

  run = weft("check typed.cl");
  assert_complains(run, 1, "^");
  assert_memory_equal(run->err.bytes, "typed.cl:1:", strlen("typed.cl:1:"));
  assert_complains(weft("check absent.cl"), 1, "absent.cl");
}

static void emit_shows_the_library_text(void **state) {
  (void)state;
  enter_scratch();
  weft_module *module = NULL;
  ASSERT_OK(weft_module_compile_file("kernels.cl", NULL, &module));
  const char *const targets[] = {"ir", "c", "cuda", "opencl"};
  for (size_t index = 0; index < COUNT_OF(targets); index++) {
    char *all = NULL, *one = NULL;
    ASSERT_OK(weft_module_emit(module, NULL, targets[index], NULL, &all));
    ASSERT_OK(weft_module_emit(module, "mixed", targets[index], (size_t[]){8, 2, 1}, &one));
    assert_prints(weft("emit kernels.cl --target %s", targets[index]), all);
    assert_prints(weft("emit kernels.cl --target=%s --kernel mixed --group 8x2", targets[index]), one);
    weft_free(all);
    weft_free(one);
  }
  weft_module_release(module);
  assert_complains(weft("emit kernels.cl --target c --kernel absent"), 1, "absent");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gives_help_and_version),
      cmocka_unit_test(wrong_usage_exits_with_2),
      cmocka_unit_test(devices_lists_what_the_library_finds),
      cmocka_unit_test(check_lists_kernels_or_points_at_the_error),
      cmocka_unit_test(emit_shows_the_library_text),
  };
  return RUN_ONCE(tests);
}
