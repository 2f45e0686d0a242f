// --forward and --reverse on the command line.
#include "program.h"

#define RUN "run kernels.cl --device check --range 2 x=[1,2] by=3 "

static void runs_derived_kernels(void **state) {
  (void)state;
  enter_scratch();
  assert_prints(weft(RUN "scale_forward --forward=scale:x,by d_x=[1,0] d_by=10"),
                "# x f64[2]\n3\n6\n# d_x f64[2]\n13\n20\n");
  assert_prints(weft(RUN "scale_reverse --reverse=scale:by,x d_x=[1,10] d_by=f64[1]"),
                "# x f64[2]\n3\n6\n# d_x f64[2]\n3\n30\n# d_by f64[1]\n21\n");
}

static void shows_derived_kernels(void **state) {
  (void)state;
  enter_scratch();
  ASSERT_CONTAINS(
      weft("check kernels.cl --reverse=scale:x,by")->out.bytes,
      "scale_reverse(__global double *x, double by, __global double *d_x, __global double *d_by)\n");
  ASSERT_CONTAINS(weft("emit kernels.cl --target ir --reverse=scale:x --kernel scale_reverse")->out.bytes,
                  "d_x");
  const char *const targets[] = {"c", "cuda", "opencl"};
  for (size_t k = 0; k < COUNT_OF(targets); k++) {
    const outcome *run =
        weft("emit kernels.cl --target %s --reverse=scale:x --kernel scale_reverse", targets[k]);
    assert_int_equal(run->status, 0);
    assert_true(run->out.length > 0);
  }
}

static void names_a_wrong_request(void **state) {
  (void)state;
  enter_scratch();
  assert_complains(weft("check kernels.cl --reverse scale:x"), 2, "write --reverse=KERNEL:NAME,NAME");
  assert_complains(weft("check kernels.cl --forward=scale:z"), 1, "`z`");
  assert_complains(weft(RUN "scale_forward --forward=scale:x d_x=[1]"), 1, "must have 2 elements, not 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(runs_derived_kernels),
                                     cmocka_unit_test(shows_derived_kernels),
                                     cmocka_unit_test(names_a_wrong_request)};
  return RUN_ONCE(tests);
}
