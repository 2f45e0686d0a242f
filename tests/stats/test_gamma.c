// The gamma, chi-squared and Poisson distribution and quantile functions against MPFR, for which accuracy.h
// has the settings; and the search for counts, also where MPFR would take too long.
#include "stats/accuracy.h"
#include "support/support.h"

#include <float.h>
#include <math.h>

// ---- References ----

static bool is_negligible(big change, big total) {
  return !LESS(MUL(FN(abs, total), ldexp(1, 32 - big_bits())), FN(abs, change));
}

// The logarithm of the sum of x^n / ((a + 1) ... (a + n)), for n from 0.
static big log_series(big a, big x) {
  big term = big_of(1), rest = big_of(0);
  for (int n = 1; n % 16 || !is_negligible(term, rest); n++) {
    term = DIV(MUL(term, x), ADD(a, n));
    rest = ADD(rest, term);
  }
  return FN(log1p, rest);
}

// The logarithm of Legendre's fraction, by Lentz's method.
static big log_fraction(big a, big x) {
  big part = ADD(SUB(x, a), 1), value = part, above = part, below = big_of(0), factor = big_of(0);
  for (int n = 1; !is_negligible(SUB(factor, 1), big_of(1)); n++) {
    big link = MUL(n, SUB(a, n));
    part = ADD(part, 2);
    above = ADD(part, DIV(link, above));
    below = DIV(1, ADD(part, MUL(link, below)));
    factor = MUL(above, below);
    value = MUL(value, factor);
  }
  return FN(neg, FN(log, value));
}

static big gamma_tail(big a, big x, bool lower_tail) {
  if (!LESS(0, x)) return big_of(lower_tail ? -INFINITY : 0);
  big front = SUB(MUL(a, FN(log, x)), x);
  bool is_lower = LESS(x, ADD(a, 8));
  big tail = is_lower ? ADD(SUB(front, big_lgamma(ADD(a, 1))), log_series(a, x))
                      : ADD(SUB(front, big_lgamma(a)), log_fraction(a, x));
  return is_lower == lower_tail ? tail : big_log1mexp(tail);
}

static big pgamma(const big *a, bool lower_tail) { return gamma_tail(a[1], DIV(a[0], a[2]), lower_tail); }
static big pchisq(const big *a, bool lower_tail) {
  return gamma_tail(DIV(a[1], 2), DIV(a[0], 2), lower_tail);
}
static big ppois(const big *a, bool lower_tail) { return gamma_tail(ADD(a[0], 1), a[1], !lower_tail); }

// ---- Points ----

// In the body, across the borders between methods, or anywhere.
static double draw_variate(double shape) {
  if (draw_chance(0.4)) return shape * exp(draw_deviation() * fmin(1 / sqrt(shape), 1));
  if (draw_chance(0.4)) return shape * draw_size(0.2, 4);
  return draw_chance(0.6) ? draw_size(0.5, 30) : draw_size(1e-200, 1e200);
}

static void gamma_point(double *a) {
  a[1] = draw_chance(0.95) ? draw_shape() : draw_size(1e-12, 1e-3);
  a[2] = draw_scale();
  a[0] = draw_variate(a[1]) * a[2];
}

// The references are slow near the mean of a huge shape.
static void any_gamma_point(double *a) {
  gamma_point(a);
  if (draw_chance(0.9)) return;
  a[1] = draw_size(1e6, 1e200);
  a[0] = a[1] * (draw_chance(0.5) ? draw_size(0.1, 0.9) : draw_size(1.1, 10)) * a[2];
}

static void chi_squared_point(double *a) {
  a[1] = draw_shape();
  a[0] = 2 * draw_variate(a[1] / 2);
}

static void poisson_point(double *a) {
  a[1] = draw_shape();
  a[0] = floor(draw_variate(a[1]));
}

static const stats_function functions[] = {
    {"pgamma", STATS_TAIL, 3, pgamma, any_gamma_point, 0, true},
    {"qgamma", STATS_QUANTILE, 3, pgamma, gamma_point, 0, false},
    {"pchisq", STATS_TAIL, 2, pchisq, chi_squared_point, 0, true},
    {"qchisq", STATS_QUANTILE, 2, pchisq, chi_squared_point, 0, true},
    {"ppois", STATS_TAIL, 2, ppois, poisson_point, 1, true},
    {"qpois", STATS_COUNT_QUANTILE, 2, ppois, poisson_point, 1, true},
};

// ---- Quantiles against their own definitions ----

// `body` sets `result` from a row, `at`.
#define ROW_KERNEL(body)                                                                                     \
  "#include <weft/stats.h>\n"                                                                                \
  "kernel void k(global double *out, global const double4 *rows) {\n"                                        \
  "  size_t i = get_global_id(0);\n"                                                                         \
  "  double4 at = rows[i];\n"                                                                                \
  "  double result;\n" body "  out[i] = result;\n"                                                           \
  "}\n"

typedef struct {
  double x, y, z, w;
} row;

static weft_buffer *results_of(weft_device *device, const char *source, const row *rows, size_t count) {
  weft_buffer *out = buffer_of(device, WEFT_F64, count, NULL);
  ASSERT_OK(LAUNCH(kernel_of(source, "--unchecked"), range_1d(count, 0), weft_arg_buffer(out),
                   weft_arg_buffer(buffer_of(device, WEFT_F64, 4 * count, rows))));
  return out;
}

static void counts_come_back_from_their_probabilities(void **state) {
  enum { COUNT = 256 };
  row rows[COUNT];
  double counts[COUNT];
  for (int k = 0; k < COUNT; k++) {
    bool is_lower = k % 2, is_log = k / 2 % 2;
    double lambda = k % 3 ? draw_size(1, 4e15) : draw_size(0.5, 100);
    // Further out on the side where the tail nears 1, neighbours have the same probability.
    double deviation = draw_between(is_log ? -25 : -4, 25) * (is_lower ? -1 : 1);
    counts[k] = fmax(0, floor(lambda + deviation * sqrt(lambda)));
    rows[k] = (row){counts[k], lambda, is_lower, is_log};
  }
  const char *source = ROW_KERNEL("result = qpois(ppois(at.x, at.y, at.z, at.w), at.y, at.z, at.w);");
  ASSERT_ELEMENTS(results_of(*state, source, rows, COUNT), counts, COUNT, 0);
}

// The distribution has all its weight at one count.
static void the_search_ends_from_any_guess(void **state) {
  static const double counts[] = {0, 1, 2, 77, 1e9 + 7, 0x1p53 - 1, 0x1p53 + 2, 1e100, DBL_MAX, INFINITY};
  static const double guesses[] = {NAN, -INFINITY, -3, 0, 1.5, 76, 77, 1e15, 1e300, INFINITY};
  enum { COUNT = COUNT_OF(counts) * COUNT_OF(guesses) * 4 };
  row rows[COUNT];
  double expected[COUNT];
  for (size_t k = 0; k < COUNT; k++) {
    expected[k] = counts[k / 4 % COUNT_OF(counts)];
    rows[k] = (row){expected[k], guesses[k / 4 / COUNT_OF(counts)], k & 1, k & 2 ? expected[k] : INFINITY};
  }
  const char *source = ROW_KERNEL("weft_search search = weft_search_start(0.3, at.z, 0, at.y, at.w);\n"
                                  "for (int step = 0; search.open && step < 120; step++)\n"
                                  "  search = weft_search_step(search, (search.at >= at.x) == (at.z != 0));\n"
                                  "result = search.open ? NAN : search.high;\n");
  ASSERT_ELEMENTS(results_of(*state, source, rows, COUNT), expected, COUNT, 0);
}

// Whatever the sizes, p lies between the tails on either side of its quantile.
static void extreme_quantiles_are_bracketed(void **state) {
  enum { COUNT = 2000 };
  row *rows = test_memory(COUNT, sizeof(row));
  for (int k = 0; k < COUNT; k++) {
    double shape = draw_chance(0.5) ? draw_size(1e-300, 1e300) : draw_size(1e-5, 1e40);
    double depth = draw_chance(0.5) ? draw_size(1e-300, 1e300) : shape * draw_size(1e-6, 1e3);
    rows[k] = (row){-depth, shape, k % 2, 1};
  }
  const char *source =
      ROW_KERNEL("double x = qgamma(at.x, at.y, 1, at.z, at.w), reach = 1e-11 * x + DBL_MIN;\n"
                 "double below = pgamma(x - reach, at.y, 1, at.z, at.w);\n"
                 "double above = pgamma(x + reach, at.y, 1, at.z, at.w);\n"
                 "result = (below <= at.x && at.x <= above) || (above <= at.x && at.x <= below);\n");
  const double *holds = contents_of(results_of(*state, source, rows, COUNT));
  for (int k = 0; k < COUNT; k++)
    if (holds[k] != 1) fail_msg("qgamma(%.17g, %.17g, 1, %g, 1)", rows[k].x, rows[k].y, rows[k].z);
}

int main(void) {
  const struct CMUnitTest on_devices[] = {cmocka_unit_test(counts_come_back_from_their_probabilities)};
  // These are about the algorithms, and compiling is slow.
  const struct CMUnitTest interpreted[] = {cmocka_unit_test(the_search_ends_from_any_guess),
                                           cmocka_unit_test(extreme_quantiles_are_bracketed)};
  int failed = test_accuracy(functions, COUNT_OF(functions), 128, 5000);
  failed |= RUN_ON_DEVICES(on_devices);
  return failed | run_on_device(device_named("check"), interpreted, COUNT_OF(interpreted));
}
