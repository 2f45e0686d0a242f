#include "rules/derivatives.h"

#include "rules/formula.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 2000, MOST_SOURCE = 1 << 15, BITS = 384, STEP_BITS = 70, NOISE_BITS = 80 };

static const char helpers[] =
    "real fraction_of(real x) { real whole; return fract(x, &whole); }\n"
    "real part_of(real x) { real whole; return modf(x, &whole); }\n"
    "real mantissa_of(real x) { int exponent; return frexp(x, &exponent); }\n"
    "real choice_of(real x, real p) { return x > 0 ? p : 1 - p; }\n"
    "real length_of(real x, real y, real z) { return length((real3)(x, y, z)); }\n"
    "real direction_of(real x, real y, real z) { return normalize((real3)(x, y, z)).x; }\n"
    "kernel void k(global real *y, global const real *x, global const real *fixed, global const int *how) {\n"
    "  int i = get_global_id(0), L = how[i] & 1, G = how[i] >> 1 & 1;\n"
    "  real a = x[3 * i], b = x[3 * i + 1], c = x[3 * i + 2];\n"
    "  real A = fixed[3 * i], B = fixed[3 * i + 1], C = fixed[3 * i + 2];\n"
    "  switch (how[i] >> 2) {\n";

const char *source_of_cases(const rule_case *cases, size_t count, weft_dtype real) {
  const char *start = real == WEFT_F32 ? "#define real float\n#define real3 float3\n"
                                       : "#include <weft/stats.h>\n#include <weft/internal/r.h>\n"
                                         "#define real double\n#define real3 double3\n";
  char *source = test_memory(MOST_SOURCE, 1);
  size_t length = (size_t)snprintf(source, MOST_SOURCE, "%s%s", start, helpers);
  for (size_t k = 0; k < count; k++)
    length += (size_t)snprintf(source + length, MOST_SOURCE - length, "  case %zu: y[i] = %s; break;\n", k,
                               cases[k].expression);
  snprintf(source + length, MOST_SOURCE - length, "  }\n}\n");
  return source;
}

static size_t list_points(derivatives *list, const rule_case *cases, size_t count, weft_dtype real) {
  size_t listed = 0;
  for (size_t k = 0; k < count; k++) {
    for (const char *next = cases[k].points; *next; next += *next == ',') {
      derivatives point = {.expression = cases[k].expression, .which = k};
      for (int n = 0; *next && *next != ','; n++) {
        char *end = NULL;
        point.at[n] = real == WEFT_F32 ? strtof(next, &end) : strtod(next, &end);
        next = end;
      }
      for (point.is_lower = 0; point.is_lower <= !!strchr(point.expression, 'L'); point.is_lower++)
        for (point.is_log = 0; point.is_log <= !!strchr(point.expression, 'G'); point.is_log++)
          list[listed++] = point;
    }
  }
  return listed;
}

static weft_arg reals(weft_device *device, weft_dtype real, size_t count, const double *values) {
  if (real == WEFT_F64 || !values) return weft_arg_buffer(buffer_of(device, real, count, values));
  float *floats = test_memory(count, sizeof(float));
  for (size_t k = 0; k < count; k++) floats[k] = (float)values[k];
  return weft_arg_buffer(buffer_of(device, real, count, floats));
}

static double element(const void *contents, weft_dtype real, size_t k) {
  return real == WEFT_F64 ? ((const double *)contents)[k] : ((const float *)contents)[k];
}

// A point has an item for each variable, which is that item's direction.
const derivatives *derivatives_of(weft_device *device, const rule_case *cases, size_t count,
                                  weft_dtype real) {
  derivatives *list = test_memory(MOST_POINTS, sizeof *list);
  size_t items = VARIABLES * list_points(list, cases, count, real), numbers = VARIABLES * items;
  double *at = test_memory(numbers, sizeof(double)), *directions = test_memory(numbers, sizeof(double));
  double *ones = test_memory(items, sizeof(double));
  int32_t *how = test_memory(items, sizeof(int32_t));
  for (size_t i = 0; i < items; i++) {
    const derivatives *point = &list[i / VARIABLES];
    memcpy(at + VARIABLES * i, point->at, sizeof point->at);
    directions[VARIABLES * i + i % VARIABLES] = ones[i] = 1;
    how[i] = (int32_t)point->which << 2 | point->is_log << 1 | point->is_lower;
  }

  weft_module *module = module_of(source_of_cases(cases, count, real),
                                  "--forward=k:y,x --reverse=k:y,x --forward=k_reverse:y,x,d_y,d_x");
  weft_arg y = reals(device, real, items, NULL), x = reals(device, real, numbers, at);
  weft_arg hows = weft_arg_buffer(buffer_of(device, WEFT_I32, items, how));
  weft_arg along = reals(device, real, numbers, directions), tangent = reals(device, real, items, NULL);
  weft_arg gradient = reals(device, real, numbers, NULL), hessian = reals(device, real, numbers, NULL);
  ASSERT_OK(LAUNCH(kernel_in(module, "k_forward"), range_1d(items, 0), y, x, x, hows, tangent, along));
  ASSERT_OK(LAUNCH(kernel_in(module, "k_reverse_forward"), range_1d(items, 0), y, x, x, hows,
                   reals(device, real, items, ones), gradient, reals(device, real, items, NULL), along,
                   reals(device, real, items, NULL), hessian));

  const void *values = contents_of(y.as.buffer), *tangents = contents_of(tangent.as.buffer);
  const void *gradients = contents_of(gradient.as.buffer), *hessians = contents_of(hessian.as.buffer);
  for (size_t i = 0; i < items; i++) {
    derivatives *point = &list[i / VARIABLES];
    size_t k = i % VARIABLES;
    point->value = element(values, real, i);
    point->forward[k] = element(tangents, real, i);
    point->reverse[k] = element(gradients, real, VARIABLES * i + k);
    for (size_t j = 0; j < VARIABLES; j++) point->hessian[k][j] = element(hessians, real, VARIABLES * i + j);
  }
  return list;
}

static double step_at(double x) {
  return ldexp(x == 1 ? -1 : 1, (x != 0 && fabs(x) < 1 ? ilogb(x) : 0) - STEP_BITS);
}

// A step along each of two variables, or along none for -1.
static big exact_value(const derivatives *point, int first, int second) {
  big values[2 * VARIABLES + 2] = {big_of(point->is_lower), big_of(point->is_log)};
  for (int k = 0; k < VARIABLES; k++) {
    values[2 + k] = big_of(point->at[k]);
    values[2 + VARIABLES + k] = ADD(point->at[k], step_at(point->at[k]) * ((k == first) + (k == second)));
  }
  return formula_value(point->expression, &(formula_scope){"LGABCabc", values, point->value});
}

static bool uses_variable(const char *expression, int k) {
  for (const char *c = expression; (c = strchr(c, 'a' + k)); c++)
    if ((c == expression || strchr(" (-", c[-1])) && strchr(" ,)", c[1])) return true;
  return false;
}

// The forward and reverse gradients are both in `forward`.
static derivatives exact_derivatives(const derivatives *point) {
  derivatives exact = *point;
  big centre = exact_value(point, -1, -1), beside[VARIABLES];
  exact.value = big_double(centre);
  memset(exact.hessian, 0, sizeof exact.hessian);
  for (int k = 0; k < VARIABLES; k++) {
    bool is_used = uses_variable(point->expression, k);
    beside[k] = is_used ? exact_value(point, k, -1) : centre;
    big rise = SUB(beside[k], centre);
    exact.forward[k] = big_double(DIV(rise, step_at(point->at[k])));
    for (int j = 0; j <= k && is_used; j++) {
      if (!uses_variable(point->expression, j)) continue;
      big bend = SUB(SUB(exact_value(point, k, j), beside[j]), rise);
      exact.hessian[k][j] = exact.hessian[j][k] =
          big_double(DIV(DIV(bend, step_at(point->at[k])), step_at(point->at[j])));
    }
  }
  return exact;
}

static int misses(const derivatives *point, const char *what, int k, double found, double exact,
                  double slack) {
  if (found == exact || fabs(found - exact) <= slack) return 0;
  print_error("%s at %g %g %g, L = %d, G = %d: %s in %c is %.15g, not %.15g\n", point->expression,
              point->at[0], point->at[1], point->at[2], point->is_lower, point->is_log, what, 'a' + k, found,
              exact);
  return 1;
}

// A derivative that is near zero by cancellation is held to the size of those around it, up to 1.
static int count_misses(const derivatives *point, const derivatives *exact, double tolerance) {
  static const char *const of_gradient[] = {"the derivative of that in a", "the derivative of that in b",
                                            "the derivative of that in c"};
  double around = 0, noise = ldexp(fmax(fabs(exact->value), 1), NOISE_BITS + 2 * STEP_BITS - BITS);
  for (int k = 0; k < VARIABLES; k++)
    around = fmax(around, fmax(fabs(exact->forward[k]), fabs(exact->hessian[k][k])));
  double least = 1e-3 * tolerance * fmin(around, 1) + noise;
  if (around < 1e-18 && exact->value == 0) least = 1e-18; // The differences' own error, at a high-order zero.
  int count = 0;
  for (int k = 0; k < VARIABLES; k++) {
    double slope = exact->forward[k], slack = tolerance * fabs(slope) + least;
    count += misses(point, "the forward derivative", k, point->forward[k], slope, slack);
    count += misses(point, "the reverse derivative", k, point->reverse[k], slope, slack);
    for (int j = 0; j < VARIABLES; j++) {
      double bend = exact->hessian[k][j];
      count +=
          misses(point, of_gradient[j], k, point->hessian[k][j], bend, 10 * (tolerance * fabs(bend) + least));
    }
  }
  return count;
}

void assert_rules(weft_device *device, const rule_case *cases, size_t count, weft_dtype real) {
  big_set_bits(BITS);
  int *compared = test_memory(count, sizeof(int)), missed = 0;
  for (const derivatives *point = derivatives_of(device, cases, count, real); point->expression; point++) {
    derivatives exact = exact_derivatives(point);
    if (isinf(exact.value) && exact.value == point->value) continue;
    compared[point->which]++;
    missed += count_misses(point, &exact, real == WEFT_F32 ? 1e-4 : 1e-11);
  }
  for (size_t k = 0; k < count; k++) assert_true(compared[k] > 0);
  assert_int_equal(missed, 0);
}
