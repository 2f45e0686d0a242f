#include "stats/accuracy.h"

#include "base/text.h"
#include "runtime/settings.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LEAST_BITS = 192, FUNCTIONS_IN_KERNEL = 12, MOST_COMPLAINTS = 5 };

static const double value_target = 1e-12, quantile_target = 1e-10, argument_target = 16 * DBL_EPSILON;
// A count's tail may miss p by this, times 1 plus the size of its logarithm: p was rounded by someone.
static const double count_slack = 3e-14;

// The kernel reads these as rows of doubles.
typedef struct {
  double arguments[MOST_ARGUMENTS], lower_tail, is_log;
} point;

typedef struct {
  double result, mixed_error;
  bool is_made, meets_target;
} verdict;

static struct {
  arena pool;
  const stats_function *functions;
  size_t count, points_each;
  bool is_wide;
  point *points;
  verdict *verdicts; // Devices mostly agree to the bit, and references are slow.
} suite;

static bool is_quantile(const stats_function *f) { return f->kind >= STATS_QUANTILE; }

static point draw_point(const stats_function *f, size_t index) {
  point at = {.lower_tail = index / 2 % 2 == 0, .is_log = f->kind != STATS_VALUE && index % 2};
  f->draw(at.arguments);
  if (!is_quantile(f)) return at;
  double p = draw_probability();
  if (at.is_log)
    p = draw_chance(0.6) ? log(p) : draw_chance(0.5) ? -draw_size(1, 1e5) : -draw_size(1e-300, 1e300);
  at.arguments[0] = p;
  return at;
}

static void draw_points(void *context) {
  (void)context;
  size_t total = suite.count * suite.points_each;
  suite.points = ARENA_ARRAY(&suite.pool, point, total);
  suite.verdicts = ARENA_ARRAY(&suite.pool, verdict, total);
  for (size_t k = 0; k < total; k++) suite.points[k] = draw_point(&suite.functions[k / suite.points_each], k);
}

// ---- Judging a result ----

// Terms as large as the largest argument may cancel.
static void choose_precision(const stats_function *f, const point *at, double result) {
  double largest = f->kind == STATS_COUNT_QUANTILE ? fmax(1, fmin(result, DBL_MAX)) : 1;
  for (int k = is_quantile(f); k < f->argument_count; k++) largest = fmax(largest, fabs(at->arguments[k]));
  big_set_bits(LEAST_BITS + ilogb(largest) / 64 * 64);
}

static const double nudge = 0x1p-70;

// The reference, on the scale of the result. Argument `nudged`, if there is one, grows by the nudge.
static big exact_at(const stats_function *f, const point *at, int nudged) {
  big arguments[MOST_ARGUMENTS];
  for (int k = 0; k < MOST_ARGUMENTS; k++)
    arguments[k] = MUL(at->arguments[k], ADD(1, k == nudged ? nudge : 0));
  big value = f->reference(arguments, at->lower_tail != 0);
  return f->kind == STATS_VALUE || at->is_log != 0 ? value : FN(exp, value);
}

// How far the reference moves for each unit of relative change in the arguments from `first` on.
static big sensitivity(const stats_function *f, const point *at, big exact, int first) {
  big sum = big_of(0);
  for (int k = first; k < f->argument_count; k++) {
    if (f->whole >> k & 1) continue;
    big change = FN(abs, SUB(exact_at(f, at, k), exact));
    if (LESS(change, INFINITY)) sum = ADD(sum, change);
  }
  return DIV(sum, nudge);
}

// Errors no larger than `notable` may be overstated, up to it.
static verdict judge_value(const stats_function *f, const point *at, double result, double notable) {
  big exact = exact_at(f, at, -1);
  if (result == big_double(exact)) return (verdict){.meets_target = true};
  big error = FN(abs, SUB(result, exact)), size = ADD(FN(abs, exact), DBL_MIN);
  double relative = big_double(DIV(error, size)), mixed = relative;
  if (relative > notable) mixed = big_double(DIV(error, ADD(size, sensitivity(f, at, exact, 0))));
  return (verdict){.mixed_error = isnan(mixed) ? INFINITY : mixed, .meets_target = relative <= value_target};
}

// Whether the exact quantile lies in that direction (1 or -1) from x, or at x, once p and the parameters have
// changed by `change` in its favour.
static bool quantile_is_towards(const stats_function *f, const point *at, double direction, double x,
                                double change) {
  bool is_count = f->kind == STATS_COUNT_QUANTILE;
  if (isinf(x) || (is_count && x < 0)) return (x < 0) == (direction > 0);

  // The smaller tail tells more.
  big p = big_of(at->arguments[0]), wanted = at->is_log != 0 ? p : FN(log, p);
  big moved = at->is_log != 0 ? FN(abs, p) : big_of(1);
  point probe = *at;
  probe.arguments[0] = x;
  probe.is_log = true;
  if (LESS(-0.7, wanted)) {
    moved = DIV(moved, FN(expm1, FN(neg, wanted)));
    wanted = big_log1mexp(wanted);
    probe.lower_tail = at->lower_tail == 0;
  }
  big tail = exact_at(f, &probe, -1);
  big miss = MUL(SUB(tail, wanted), probe.lower_tail != 0 ? direction : -direction);
  if (LESS(miss, is_count ? MUL(count_slack, SUB(1, wanted)) : big_of(0x1p-150))) return true;
  return change > 0 && LESS(miss, MUL(change, ADD(moved, sensitivity(f, &probe, tail, 1))));
}

static bool is_bracketed(const stats_function *f, const point *at, double result, double width,
                         double change) {
  double finite = fmax(fmin(result, DBL_MAX), -DBL_MAX), reach = width * fabs(finite) + DBL_MIN;
  double low = finite - reach, high = finite + reach;
  if (f->kind == STATS_COUNT_QUANTILE) {
    if (result != floor(result) || result < 0) return false;
    reach = result < 0x1p53 ? 0 : reach;
    low = finite - reach - 1;
    high = finite + reach;
  }
  return quantile_is_towards(f, at, 1, low, change) && quantile_is_towards(f, at, -1, high, change);
}

static verdict judge_quantile(const stats_function *f, const point *at, double result, double notable) {
  if (isnan(result)) return (verdict){.mixed_error = INFINITY};
  verdict v = {.mixed_error = notable, .meets_target = is_bracketed(f, at, result, quantile_target, 0)};
  if (v.meets_target && !suite.is_wide) return v;
  while (v.mixed_error < 1 && !is_bracketed(f, at, result, v.mixed_error, v.mixed_error))
    v.mixed_error *= v.mixed_error < value_target ? 1.25 : 10;
  return v;
}

static void complain(const stats_function *f, const point *at, const verdict *v) {
  print_error("%s(", f->name);
  for (int k = 0; k < f->argument_count; k++) print_error("%s%.17g", k ? ", " : "", at->arguments[k]);
  if (f->kind >= STATS_TAIL) print_error(", %g", at->lower_tail);
  if (f->kind >= STATS_DENSITY) print_error(", %g", at->is_log);
  print_error(") is %.17g", v->result);
  if (!is_quantile(f)) print_error(", not %.17g", big_double(exact_at(f, at, -1)));
  print_error(": a mixed error of %.2g\n", v->mixed_error);
}

static int count_failures(size_t function, const double *results) {
  const stats_function *f = &suite.functions[function];
  double worst = DBL_EPSILON;
  int failures = 0, ill_conditioned = 0;
  for (size_t k = 0; k < suite.points_each; k++) {
    const point *at = &suite.points[function * suite.points_each + k];
    verdict *v = &suite.verdicts[function * suite.points_each + k];
    choose_precision(f, at, results[k]);
    if (!v->is_made || v->result != results[k]) {
      double notable = fmin(worst, argument_target);
      *v = (is_quantile(f) ? judge_quantile : judge_value)(f, at, results[k], notable);
      v->result = results[k];
      v->is_made = true;
    }
    worst = fmax(worst, v->mixed_error);
    if (v->meets_target) continue;
    if (v->mixed_error <= argument_target)
      ill_conditioned++;
    else if (failures++ < MOST_COMPLAINTS)
      complain(f, at, v);
  }
  if (suite.is_wide)
    print_message("%-22s mixed error %.1e; of %zu points, %d are ill-conditioned and %d fail\n", f->name,
                  worst, suite.points_each, ill_conditioned, failures);
  return failures;
}

// ---- Running ----

typedef struct {
  size_t functions[FUNCTIONS_IN_KERNEL], count;
  const char *source;
} batch;

// Neighbouring items differ in their flags, so that lanes part ways.
static void write_source(void *context) {
  static const char *const flags[] = {"", ", at[4]", ", at[3], at[4]", ", at[3], at[4]", ", at[3], at[4]"};
  batch *b = context;
  text source = {.pool = &suite.pool};
  text_add(&source, "#include <weft/stats.h>\n"
                    "kernel void k(global double *out, global const double *points) {\n"
                    "  size_t i = get_global_id(0), count = get_global_size(0);\n"
                    "  global const double *at;\n");
  for (size_t k = 0; k < b->count; k++) {
    const stats_function *f = &suite.functions[b->functions[k]];
    text_format(&source, "  at = points + 5 * (%zu * count + i);\n  out[%zu * count + i] = %s(at[0]",
                b->functions[k], k, f->name);
    for (int j = 1; j < f->argument_count; j++) text_format(&source, ", at[%d]", j);
    text_format(&source, "%s);\n", flags[f->kind]);
  }
  text_add(&source, "}\n");
  b->source = text_string(&source);
}

static int run_batch(weft_device *device, batch *b) {
  ASSERT_OK(arena_run(&suite.pool, write_source, b));
  size_t numbers = suite.count * suite.points_each * (sizeof(point) / sizeof(double));
  weft_buffer *out = buffer_of(device, WEFT_F64, b->count * suite.points_each, NULL);
  ASSERT_OK(LAUNCH(kernel_of(b->source, "--unchecked"), range_1d(suite.points_each, 0), weft_arg_buffer(out),
                   weft_arg_buffer(buffer_of(device, WEFT_F64, numbers, suite.points))));
  const double *results = contents_of(out);
  int failures = 0;
  for (size_t k = 0; k < b->count; k++)
    failures += count_failures(b->functions[k], results + k * suite.points_each);
  b->count = 0;
  return failures;
}

static bool is_wanted(const stats_function *f, const weft_device *device) {
  const char *only = settings_variable("WEFT_TEST_FUNCTION");
  if (only) return strcmp(only, f->name) == 0;
  return suite.is_wide || !f->is_check_only || device_is(device, "check");
}

static void results_agree_with_mpfr(void **state) {
  batch b = {0};
  int failures = 0;
  bool has_any = false;
  for (size_t k = 0; k < suite.count; k++) {
    if (!is_wanted(&suite.functions[k], *state)) continue;
    has_any = true;
    b.functions[b.count++] = k;
    if (b.count == FUNCTIONS_IN_KERNEL) failures += run_batch(*state, &b);
  }
  if (b.count) failures += run_batch(*state, &b);
  assert_int_equal(failures, 0);
  if (has_any) return;
  print_message("Only WEFT_TEST_WIDE=1 compiles these functions.\n");
  skip();
}

int test_accuracy(const stats_function *functions, size_t count, size_t quick_points, size_t wide_points) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(results_agree_with_mpfr)};
  suite.functions = functions;
  suite.count = count;
  suite.is_wide = settings_variable("WEFT_TEST_WIDE") != NULL;
  suite.points_each = suite.is_wide ? wide_points : quick_points;
  mpfr_set_emin(mpfr_get_emin_min());
  mpfr_set_emax(mpfr_get_emax_max());
  int failed = arena_run(&suite.pool, draw_points, NULL) != WEFT_OK || RUN_ON_DEVICES(tests);
  arena_free(&suite.pool);
  mpfr_free_cache();
  return failed;
}
