#include "gradient/trial_call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 3 };

// Relative to each number. A step is tried only for the results that those before it left in doubt.
typedef struct {
  double steps[STEPS];
  double differences, rounding; // The tolerances.
  double noise;                 // In a difference, relative to the result itself.
} precision;

static const precision doubles = {{0x1p-15, 0x1p-19, 0x1p-22}, 1e-6, 1e-10, 1e-8};
static const precision floats = {{0x1p-6, 0x1p-8, 0x1p-10}, 5e-3, 1e-4, 2e-4};

typedef struct {
  trial_bench bench;
  trial_tally *tally;
  weft_device *device, *oracle;
  const precision *within;
  uint64_t state;
} examiner;

static double *new_vector(const trial_call *call) {
  return ARENA_ARRAY(call->bench->pool, double, call->size);
}

// Of either sign and not small, or if `is_sparse` zero as often as not.
static double draw(examiner *e, bool is_sparse) {
  e->state = e->state * 6364136223846793005U + 1442695040888963407U; // Knuth's MMIX.
  unsigned bits = e->state >> 48;
  if (is_sparse && bits & 1) return 0;
  return (bits & 2 ? -1 : 1) * (0.25 + (bits >> 2) / 16384.0);
}

// A number moves in proportion to its size, so that a small one stays in its domain.
static double *draw_direction(examiner *e, const trial_call *call, bool is_sparse) {
  double *direction = trial_vector(call);
  for (size_t i = 0; i < call->size; i++) {
    double size = fabs(direction[i]);
    direction[i] = draw(e, is_sparse) * (isfinite(size) && size > 1e-12 ? size : 1);
  }
  return direction;
}

static double largest_finite(const double *numbers, size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; i++)
    if (isfinite(numbers[i])) largest = fmax(largest, fabs(numbers[i]));
  return largest;
}

static bool is_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static void compare_values(const trial_call *expected, const trial_call *actual, const precision *within) {
  arena *pool = actual->bench->pool;
  const char *kernel = weft_kernel_describe(actual->kernel)->name;
  for (size_t k = 0; k < expected->slot_count; k++) {
    const trial_slot *wanted = &expected->slots[k], *found = &actual->slots[k];
    if (memcmp(wanted->elements, found->elements, wanted->count * weft_dtype_size(wanted->dtype)) == 0)
      continue;
    if (wanted->dtype != WEFT_F32 && wanted->dtype != WEFT_F64)
      arena_fail(pool, WEFT_ERROR_INTERNAL, "`%s` leaves other values in %s", kernel,
                 trial_slot_name(actual, k));
    double rounding = wanted->dtype == WEFT_F32 ? floats.rounding : within->rounding;
    for (size_t i = 0; i < wanted->count; i++) {
      double a = trial_element(found, i), b = trial_element(wanted, i);
      if (!is_same(a, b) && !(isfinite(b) && fabs(a - b) <= rounding * (fabs(b) + 0.01)))
        arena_fail(pool, WEFT_ERROR_INTERNAL, "`%s` leaves the value %.17g in %s[%zu], not %.17g", kernel, a,
                   trial_slot_name(actual, k), i, b);
    }
  }
}

// A kernel and one derived from it.
typedef struct {
  trial_call before, after, derived;
  weft_device *device; // Of the derived kernel.
} pairing;

static pairing pair_up(examiner *e, const trial_call *call, bool is_reverse, unsigned mode) {
  return (pairing){*call, trial_launch(call, e->oracle), trial_derive(call, is_reverse),
                   e->bench.asked->modes & mode ? e->device : e->oracle};
}

static trial_call with_shadows(const pairing *p, const double *shadows) {
  double *vector = trial_vector(&p->derived);
  memcpy(vector + p->before.size, shadows, p->before.size * sizeof *shadows);
  return trial_moved(&p->derived, vector);
}

// What the derived kernel makes of these shadows.
static double *apply(const examiner *e, const pairing *p, const double *shadows) {
  trial_call call = with_shadows(p, shadows), after = trial_launch(&call, p->device);
  compare_values(&p->after, &after, e->within);
  return trial_vector(&after) + p->before.size;
}

// ---- Forward mode against differences ----

// The numbers before and after a launch, at five points along a line.
typedef struct {
  double step;
  const double *before[5], *after[5];
} stencil;

static stencil sample(const examiner *e, const pairing *p, const double *direction, double step) {
  stencil s = {.step = step};
  for (int k = 0; k < 5; k++) {
    double *point = trial_vector(&p->before);
    for (size_t i = 0; i < p->before.size; i++) point[i] += (k - 2) * step * direction[i];
    trial_call moved = trial_moved(&p->before, point);
    trial_call after = k == 2 ? p->after : trial_launch(&moved, e->oracle);
    s.before[k] = trial_vector(&moved);
    s.after[k] = trial_vector(&after);
  }
  return s;
}

static bool is_left_alone(const stencil *s, size_t i) {
  for (int k = 0; k < 5; k++)
    if (!is_same(s->before[k][i], s->after[k][i])) return false;
  return true;
}

// The third and fourth differences of a smooth function are tiny, but a jump or a kink anywhere among the
// points, or noise, shows in one of them at about the size of the error that it causes.
static double slope_of(const stencil *s, size_t i, double *doubt) {
  double far_left = s->after[0][i] - s->after[2][i], left = s->after[1][i] - s->after[2][i];
  double right = s->after[3][i] - s->after[2][i], far_right = s->after[4][i] - s->after[2][i];
  double third = far_right - far_left - 2 * (right - left),
         fourth = far_right + far_left - 4 * (right + left);
  *doubt = (fabs(third) + fabs(fourth)) / s->step;
  return (8 * (right - left) - (far_right - far_left)) / (12 * s->step);
}

static void compare_with_differences(examiner *e, const pairing *p, const double *direction,
                                     const double *tangents) {
  size_t size = p->before.size, open = size;
  bool *is_settled = ARENA_ARRAY(e->bench.pool, bool, size);
  for (int k = 0; k < STEPS && open; k++) {
    stencil s = sample(e, p, direction, e->within->steps[k]);
    double cancelled = 0.1 * fmin(1, largest_finite(s.after[2], size));
    for (size_t i = 0; i < size; i++) {
      if (is_settled[i]) continue;
      bool is_trivial = is_left_alone(&s, i) && isfinite(s.after[2][i]);
      double doubt = 0, slope = is_trivial ? direction[i] : slope_of(&s, i, &doubt);
      double tolerance =
          e->within->differences * fabs(slope) + e->within->noise * (fabs(s.after[2][i]) + cancelled);
      if (!(doubt <= tolerance) || !isfinite(slope)) continue;
      if (!(fabs(tangents[i] - slope) <= 2 * tolerance))
        arena_fail(e->bench.pool, WEFT_ERROR_INTERNAL,
                   "`%s` gives %s the tangent %.12g, but differences give %.12g",
                   weft_kernel_describe(p->derived.kernel)->name, trial_number_name(&p->before, i),
                   tangents[i], slope);
      is_settled[i] = true;
      open--;
      e->tally->compared += !is_trivial && slope != 0;
    }
  }
  e->tally->set_aside += open;
}

// ---- Reverse mode against forward mode ----

// A seed shrinks as its tangent grows, so that no one result drowns the others. One that is not finite has
// none, and must then do no harm.
static double *draw_seeds(examiner *e, const pairing *forward, const double *tangents, bool is_sparse) {
  double *seeds = trial_vector(&forward->after);
  for (size_t i = 0; i < forward->before.size; i++) {
    bool is_finite = isfinite(seeds[i]) && isfinite(tangents[i]);
    seeds[i] = is_finite ? draw(e, is_sparse) / fmax(1, fabs(tangents[i])) : 0;
  }
  return seeds;
}

typedef struct {
  double sum, magnitude;
} product;

static product dot(const double *weights, const double *values, size_t size) {
  product p = {0};
  for (size_t i = 0; i < size; i++) {
    if (weights[i] == 0) continue;
    p.sum += weights[i] * values[i];
    p.magnitude += fabs(weights[i] * values[i]);
  }
  return p;
}

static bool agree(const examiner *e, product a, product b) {
  return isfinite(a.sum - b.sum) && fabs(a.sum - b.sum) <= e->within->rounding * (a.magnitude + b.magnitude);
}

// Halves the direction until one number is left to blame.
static _Noreturn void blame_adjoint(const examiner *e, const pairing *forward, const double *direction,
                                    const double *seeds, const double *adjoints) {
  size_t size = forward->before.size, first = 0, count = size;
  while (count > 1) {
    double *part = new_vector(&forward->before);
    memcpy(part + first, direction + first, count / 2 * sizeof *part);
    bool is_right = agree(e, dot(seeds, apply(e, forward, part), size), dot(part, adjoints, size));
    first += is_right ? count / 2 : 0;
    count = is_right ? count - count / 2 : count / 2;
  }
  double *unit = new_vector(&forward->before);
  unit[first] = 1;
  arena_fail(e->bench.pool, WEFT_ERROR_INTERNAL,
             "`%s_reverse` gives %s the adjoint %.17g, but forward mode gives %.17g",
             weft_kernel_describe(forward->before.kernel)->name, trial_number_name(&forward->before, first),
             adjoints[first], dot(seeds, apply(e, forward, unit), size).sum);
}

// ---- The trial ----

static void examine_second_order(examiner *e, const trial_call *reverse) {
  pairing second = pair_up(e, reverse, false, TRIAL_SECOND);
  const double *direction = draw_direction(e, reverse, false);
  compare_with_differences(e, &second, direction, apply(e, &second, direction));
}

static void examine(void *context) {
  examiner *e = context;
  unsigned modes = e->bench.asked->modes;
  trial_call original = trial_original(&e->bench);
  for (size_t i = 0; i < original.slot_count; i++)
    if (original.slots[i].is_active && original.slots[i].dtype == WEFT_F32) e->within = &floats;

  pairing forward = pair_up(e, &original, false, TRIAL_FORWARD);
  const double *directions[2], *tangents[2], *seeds = NULL;
  for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
    directions[is_sparse] = draw_direction(e, &original, is_sparse);
    tangents[is_sparse] = apply(e, &forward, directions[is_sparse]);
    compare_with_differences(e, &forward, directions[is_sparse], tangents[is_sparse]);
  }
  if (!(modes & (TRIAL_REVERSE | TRIAL_SECOND))) return;

  pairing reverse = pair_up(e, &original, true, TRIAL_REVERSE);
  for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
    seeds = draw_seeds(e, &forward, tangents[0], is_sparse);
    const double *adjoints = apply(e, &reverse, seeds);
    for (int k = 0; k < 2; k++)
      if (!agree(e, dot(seeds, tangents[k], original.size), dot(directions[k], adjoints, original.size)))
        blame_adjoint(e, &forward, directions[k], seeds, adjoints);
  }
  if (!(modes & TRIAL_SECOND)) return;

  // The seeds move too, from where many are zero.
  trial_call seeded = with_shadows(&reverse, seeds);
  examine_second_order(e, &seeded);
}

weft_status trial_run(const trial *t, trial_tally *tally) {
  arena pool = {0};
  examiner e = {
      .bench = {.pool = &pool, .asked = t}, .tally = tally, .device = t->device, .within = &doubles};
  for (size_t i = 0; i < t->arg_count && !e.device; i++)
    if (t->args[i].kind == WEFT_ARG_BUFFER) e.device = weft_buffer_describe(t->args[i].as.buffer)->device;
  weft_status status = weft_device_open("check", &e.oracle);
  if (status == WEFT_OK) status = arena_run(&pool, examine, &e);
  for (size_t i = 0; i < e.bench.kernels.count; i++) weft_kernel_release(e.bench.kernels.items[i]);
  arena_free(&pool);
  return status;
}

weft_status trial_tally_check(trial_tally tally) {
  if (tally.compared && 9 * tally.set_aside <= tally.compared) return WEFT_OK;
  return (fail)(WEFT_ERROR_ARGUMENT,
                "%zu derivatives were compared, and %zu set aside as not smooth or not finite",
                tally.compared, tally.set_aside);
}

weft_status trial_check(const trial *t) {
  trial_tally tally = {0};
  weft_status status = trial_run(t, &tally);
  return status == WEFT_OK ? trial_tally_check(tally) : status;
}

bool trial_is_wide(void) {
  const char *wide = getenv("WEFT_TEST_WIDE");
  return wide && strcmp(wide, "1") == 0;
}

unsigned trial_modes_on(const weft_device *device, unsigned modes, unsigned elsewhere) {
  return device_is(device, "check") || trial_is_wide() ? modes : elsewhere;
}

unsigned trial_modes_for_recursion(const weft_device *device, unsigned modes) {
  if (weft_device_describe(device)->kind != WEFT_DEVICE_DISCRETE_GPU) return modes;
  print_message("Forward mode alone: a GPU has no room for the checkpoints of a recursion's stack\n");
  return TRIAL_FORWARD;
}

void trial_skip_unless_thorough(const weft_device *device) {
  if (trial_modes_on(device, TRIAL_ALL, 0)) return;
  print_message("Skipping: this device runs it only if WEFT_TEST_WIDE is 1\n");
  skip();
}
