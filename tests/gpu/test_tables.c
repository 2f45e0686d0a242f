// CUDA's table-based maths, compiled for the host: it is plain C but for a few names. maths_accuracy tests it
// on a GPU.
#include "base/maths.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef double f64;

static f64 as_f64(i64 bits) {
  f64 x = 0;
  memcpy(&x, &bits, sizeof x);
  return x;
}

static i64 as_i64(f64 x) {
  i64 bits = 0;
  memcpy(&bits, &x, sizeof x);
  return bits;
}

static float as_f32(i32 bits) {
  float x = 0;
  memcpy(&x, &bits, sizeof x);
  return x;
}

static f64 from_words(u32 high, u32 low) { return as_f64((i64)((uint64_t)high << 32 | low)); }
static u32 high_word(f64 x) { return (u32)((uint64_t)as_i64(x) >> 32); }
static u32 low_word(f64 x) { return (u32)as_i64(x); }

#define fma system_maths()->fma // MinGW's own rounds twice.
#define FUNCTION static
#define FUNCTION_APART static
#define CONSTANT_DATA static const
#define UNIFORM_DATA static const
#include "../../stdlib/targets/cuda_maths.h"

enum { DRAWS = 100000 };

static void assert_near(double actual, long double exact, double ulps, double x) {
  double nearest = (double)exact;
  if (isnan(nearest) && isnan(actual)) return;
  if (actual == nearest && !signbit(actual) == !signbit(nearest)) return;
  double ulp = fmax(ldexp(DBL_EPSILON, ilogb(nearest)), DBL_TRUE_MIN);
  if (nearest != 0 && fabsl(actual - exact) <= ulps * ulp) return;
  fail_msg("at %a the result is %a, not %La", x, actual, exact);
}

static void assert_all_near(double x) {
  assert_near(table_exp(x), expl(x), 1.2, x);
  assert_near(table_log(x), logl(x), 1.2, x);
  assert_near(table_log1p(x), log1pl(x), 1.2, x);
}

static void need_long_doubles(void) {
  if (LDBL_MANT_DIG > DBL_MANT_DIG) return;
  print_message("The references need a long double that is wider than a double.\n");
  skip();
}

static void edges_are_right(void **state) {
  (void)state;
  need_long_doubles();
  const double edges[] = {0,      DBL_TRUE_MIN, DBL_MIN, 0x1p-53, 1,        704, 709.78,
                          745.13, 746,          0x1p994, DBL_MAX, INFINITY, NAN};
  for (size_t i = 0; i < 2 * COUNT_OF(edges); i++) {
    double x = i % 2 ? -edges[i / 2] : edges[i / 2];
    assert_all_near(nextafter(x, -INFINITY));
    assert_all_near(x);
    assert_all_near(nextafter(x, INFINITY));
  }
  assert_true(table_exp(0) == 1);
}

static void draws_are_within_bounds(void **state) {
  (void)state;
  need_long_doubles();
  uint64_t bits = 1;
  for (int i = 0; i < DRAWS; i++) {
    bits = bits * 6364136223846793005U + 1442695040888963407U;
    double centred = (double)(i64)bits * 0x1p-63;
    assert_all_near(as_f64((i64)bits));
    assert_all_near(ldexp(centred, 10 - i % 20));
    assert_all_near((i % 2 ? 1 : -1) + ldexp(centred, -(i / 2 % 12)));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(edges_are_right),
                                     cmocka_unit_test(draws_are_within_bounds)};
  return RUN_ONCE(tests);
}
