// Single values that seeded points seldom meet: where an intermediate leaves the range of doubles, and where
// a tail equals p exactly. The values are from mpmath, or are evident.
#include "base/text.h"
#include "support/support.h"

#include <math.h>

static const struct {
  const char *expression;
  double value;
} cases[] = {
    {"pgamma(1e-200, 1e-3, 1e200, 1, 1)", -0.9204576435993349},
    {"pgamma(1e-200, 1e-9, 1e200, 0, 1)", -13.898396205224296},
    {"pgamma(1e-200, 20, 1e200, 1, 1)", -18463.01636041312},
    {"pchisq(0x1p-1074, 3, 1, 1)", -1117.9845115233848},
    {"qgamma(0.4, 1e-3, 1e200, 1, 0)", 6.451590129865854e-199},
    {"pf(1e308, INFINITY, 1e-20, 1, 1)", -40.11764949731592},
    {"pf(1, 1e300, INFINITY, 1, 0)", 0.5},
    {"df(1e8, 1e300, 0.25, 1)", -23.002614388460188},
    {"df(3, 1e300, 1e-9, 1)", -22.515025317310037},
    {"dnbinom_mu(1e203, 1e174, 1e-171, 1)", -7.943918570829457e+205},
    {"dnbinom_mu(0, 1e305, 1e303, 1)", -9.950330853168084e+302},
    {"dnbinom_mu(0, INFINITY, 1e303, 1)", -1e303},
    {"lchoose(-3.3151924365084016e-07, 11)", -17.317474280566},
    {"qbinom(0.5, 1000001, 0.5, 1, 0)", 500000},
    {"qbinom(-M_LN2, 9, 0.5, 0, 1)", 4},
    {"qnbinom(0.19, 1, 0.1, 1, 0)", 1},
    {"qgeom(1 - 1e-10, 1e-10, 0, 0)", 0},
    {"qgeom(pgeom(92000, 1e-4, 1, 0), 1e-4, 1, 0)", 92000},
    {"qgeom(pgeom(150, 0.1, 1, 0), 0.1, 1, 0)", 150},
    {"qgeom(pgeom(151, 0.1, 1, 0), 0.1, 1, 0)", 151},
    {"qgeom(pgeom(5000, 1e-200, 1, 1), 1e-200, 1, 1)", 5000},
};

static void write_source(void *context) {
  text *source = context;
  text_add(source, "#include <weft/stats.h>\nkernel void k(global double *out) {\n");
  for (size_t k = 0; k < COUNT_OF(cases); k++)
    text_format(source, "  out[%zu] = %s;\n", k, cases[k].expression);
  text_add(source, "}\n");
}

static void values_are_right(void **state) {
  arena pool = {0};
  text source = {.pool = &pool};
  ASSERT_OK(arena_run(&pool, write_source, &source));
  weft_kernel *kernel = kernel_of(text_string(&source), NULL);
  arena_free(&pool);

  weft_buffer *out = buffer_of(*state, WEFT_F64, COUNT_OF(cases), NULL);
  ASSERT_OK(LAUNCH(kernel, range_1d(1, 0), weft_arg_buffer(out)));
  const double *results = contents_of(out);
  for (size_t k = 0; k < COUNT_OF(cases); k++)
    if (!(fabs(results[k] - cases[k].value) <= 1e-12 * fabs(cases[k].value)))
      fail_msg("%s is %.17g, not %.17g", cases[k].expression, results[k], cases[k].value);
}

// These are about the algorithms, and compiling is slow.
int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_right)};
  return run_on_device(device_named("check"), tests, COUNT_OF(tests));
}
