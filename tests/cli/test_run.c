// The arguments and results of `weft run`.
#include "program.h"

#define RUN "run kernels.cl --device check "

static void passes_each_kind_of_argument(void **state) {
  enter_scratch();
  assert_prints(
      weft("run kernels.cl mixed --device %s --range 4 --group 2 sums=f32[2x2] wide=i64[1] x=[1,2,3,4] "
           "v=0,0,100 r={i8:-1,f64:0.5,i16:3} big=-9223372036854775807 held=local[2]",
           weft_device_describe(*state)->name),
      "# sums f32[2,2]\n100.5 99.5\n102.5 101.5\n# wide i64[1]\n-9223372036854775807\n");
}

static void takes_axes_offsets_and_compile_options(void **state) {
  (void)state;
  enter_scratch();
  assert_prints(weft(RUN "count --range 3x2 at=i32[2,3] width=3"), "# at i32[2,3]\n0 1 2\n10 11 12\n");
  assert_prints(weft(RUN "count --range=2 --offset 1 -DSTEP=7 at=i32[3] width=1e3"),
                "# at i32[3]\n0\n7\n14\n");
  assert_prints(weft(RUN "scale --range 0 x=[] by=2"), "# x f64[0]\n");
  assert_prints(weft(RUN "scale --range 1 x=[1.5] by=scalar.npy"), "# x f64[1]\n3\n");
  assert_prints(weft(RUN "greet --range 2 n=0x10"), "hello 16\nhello 16\n");
}

static void names_a_wrong_argument(void **state) {
  (void)state;
  enter_scratch();
  const char *const cases[][2] = {
      {"absent", "absent"},
      {"scale x=[1]", "`by` is missing\n  scale(__global double *x, double by)"},
      {"scale x=[1] by=2 z=3", "no parameter `z`"},
      {"scale x=[1] by=2 by=3", "`by` is given twice"},
      {"scale x=[1] by=two", "`by` takes f64, and 'two' is not a number"},
      {"scale x=[1] by=1,5", "one number"},
      {"scale x=[1] by=1e999", "out of range"},
      {"scale x=[1] by=f32.npy", "`by` takes f64, but f32.npy holds f32"},
      {"scale x=[1,,2] by=2", "'' is not a number"},
      {"scale x=1024 by=2", "zeros such as f64[1024]"},
      {"scale x=double[4] by=2", "zeros such as f64[1024]"},
      {"scale x=f64[-4] by=2", "zeros such as f64[1024]"},
      {"scale x=f64[9999999999x9999999999] by=2", "x=f64[9999999999x9999999999]: "},
      {"scale x=f32.npy by=2", "`x`"},
      {"scale x=[1] by=2 --out by=by.npy", "`by` is double"},
      {"scale x=[] by=2", "`x` at element 0"},
      {"count at=i32[1] width=1.5", "'1.5' is not a whole number"},
      {"count at=i32[1] width=2147483648", "out of range"},
      {"count at=i32[1] width=-2147483649", "out of range"},
      {"count at=i32[1] width=--1", "not a number"},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++)
    assert_complains(weft(RUN "--range 1 %s", cases[index][0]), 1, cases[index][1]);
}

static void names_a_wrong_vector_struct_or_local(void **state) {
  (void)state;
  enter_scratch();
  const char *const cases[][2] = {
      {"v=1,2 r={} held=local[2]", "takes 3 numbers, but '1,2' gives 2"},
      {"v=[1,2,3] r={i8:1,f64:1} held=local[2]", "has 24 bytes, but '{i8:1,f64:1}' gives 16"},
      {"v=[1,2,3] r={1,2,3} held=local[2]", "a dtype before each field"},
      {"v=[1,2,3] r={i8:128} held=local[2]", "'128' is out of range"},
      {"v=[1,2,3] r=3 held=local[2]", "its fields"},
      {"v=f32.npy r=f64.npy held=2", "as in local[256]"},
      {"v=f32.npy r=f64.npy held=i32[2]", "as in local[256]"},
      {"v=f32.npy r=f64.npy held=f32[1]", "`held` at element 1"},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++)
    assert_complains(
        weft(RUN "mixed --range 2 --group 2 sums=f32[2] wide=i64[1] x=[1,2] big=0 %s", cases[index][0]), 1,
        cases[index][1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(takes_axes_offsets_and_compile_options),
      cmocka_unit_test(names_a_wrong_argument),
      cmocka_unit_test(names_a_wrong_vector_struct_or_local),
  };
  const struct CMUnitTest device_tests[] = {cmocka_unit_test(passes_each_kind_of_argument)};
  return RUN_ONCE(tests) | RUN_ON_DEVICES(device_tests);
}
