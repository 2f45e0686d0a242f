// Gradients through local memory and barriers, and through loops too long to record, against plain C.
#include "gradient/trial.h"

#include <math.h>

static double *waves(size_t count, double frequency) {
  double *values = test_memory(count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = sin(frequency * (double)(i + 1));
  return values;
}

static weft_arg doubles_on(weft_device *device, size_t count, const double *values) {
  return weft_arg_buffer(buffer_of(device, WEFT_F64, count, values));
}

// ---- A tiled matrix product ----

static const char product_source[] =
    "#define T 4\n"
    "kernel void product(global double *c, global const double *a, global const double *b, int m, int n, int "
    "k) {\n"
    "  local double left[T][T], right[T][T];\n"
    "  int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);\n"
    "  double sum = 0;\n"
    "  for (int first = 0; first < k; first += T) {\n"
    "    left[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;\n"
    "    right[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int j = 0; j < T; j++) sum += left[y][j] * right[j][x];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  if (row < m && column < n) c[row * n + column] = sum;\n"
    "}\n";

static weft_range tiles_over(size_t m, size_t n) { return range_2d((n + 3) / 4 * 4, (m + 3) / 4 * 4, 4, 4); }

static void check_product(weft_kernel *reverse, weft_device *device, size_t m, size_t n, size_t k) {
  double *a = waves(m * k, 1.1), *b = waves(k * n, 2.3), *seeds = waves(m * n, 0.7);
  double *c = test_memory(m * n, sizeof *c), *d_a = waves(m * k, 0.3), *d_b = waves(k * n, 0.4);
  weft_arg args[] = {doubles_on(device, m * n, seeds),
                     doubles_on(device, m * k, a),
                     doubles_on(device, k * n, b),
                     weft_arg_uint(m),
                     weft_arg_uint(n),
                     weft_arg_uint(k),
                     doubles_on(device, m * n, seeds),
                     doubles_on(device, m * k, d_a),
                     doubles_on(device, k * n, d_b)};
  ASSERT_OK(launch_and_wait(reverse, device, tiles_over(m, n), COUNT_OF(args), args));

  for (size_t row = 0; row < m; row++)
    for (size_t column = 0; column < n; column++)
      for (size_t j = 0; j < k; j++) {
        c[row * n + column] += a[row * k + j] * b[j * n + column];
        d_a[row * k + j] += seeds[row * n + column] * b[j * n + column];
        d_b[j * n + column] += seeds[row * n + column] * a[row * k + j];
      }
  ASSERT_ELEMENTS(args[0].as.buffer, c, m * n, 1e-11);
  ASSERT_ELEMENTS(args[6].as.buffer, (double *)test_memory(m * n, sizeof(double)), m * n, 0);
  ASSERT_ELEMENTS(args[7].as.buffer, d_a, m * k, 1e-11);
  ASSERT_ELEMENTS(args[8].as.buffer, d_b, k * n, 1e-11);
}

static void tiled_product_is_exact(void **state) {
  if (device_is(*state, "opencl")) trial_skip_unless_thorough(*state);
  weft_kernel *reverse = kernel_in(module_of(product_source, "--reverse=product:c,a,b"), "product_reverse");
  check_product(reverse, *state, 18, 21, 19);
  if (!trial_modes_on(*state, TRIAL_ALL, 0)) return;
  check_product(reverse, *state, 4, 4, 4);
  check_product(reverse, *state, 1, 1, 1);
  check_product(reverse, *state, 3, 2, 0);
  check_product(reverse, *state, 2, 3, 530);
}

static void tiled_product_has_second_derivatives(void **state) {
  trial_skip_unless_thorough(*state);
  ASSERT_DERIVATIVES(TRIAL_ALL, product_source, "c,a,b", tiles_over(5, 3), doubles_on(*state, 15, NULL),
                     doubles_on(*state, 30, waves(30, 1.1)), doubles_on(*state, 18, waves(18, 2.3)),
                     weft_arg_int(5), weft_arg_int(3), weft_arg_int(6));
}

// ---- A tree of products, in groups that the range need not fill ----

static const char tree_source[] =
    "kernel void tree(global double *products, global const double *x, double shift, local double *part) {\n"
    "  int l = get_local_id(0), size = get_global_size(0) - get_global_id(0) + l;\n"
    "  part[l] = x[get_global_id(0)] + shift;\n"
    "  for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (l < gap && l + gap < size) part[l] *= part[l + gap];\n"
    "  }\n"
    "  if (l == 0) products[get_group_id(0)] = part[0];\n"
    "}\n";

static void check_tree(weft_kernel *reverse, weft_device *device, size_t items, size_t group) {
  size_t groups = (items + group - 1) / group;
  double *x = waves(items, 0.9), *seeds = waves(groups, 0.7), *d_x = test_memory(items, sizeof *d_x);
  double shift = 1.25, d_shift = 0;
  x[items / 2] = -shift; // So no product can be undone by dividing.
  weft_arg args[] = {doubles_on(device, groups, NULL),
                     doubles_on(device, items, x),
                     weft_arg_float(shift),
                     weft_arg_local(group * sizeof(double)),
                     doubles_on(device, groups, seeds),
                     doubles_on(device, items, NULL),
                     doubles_on(device, 1, NULL),
                     weft_arg_local(group * sizeof(double))};
  ASSERT_OK(launch_and_wait(reverse, device, range_1d(items, group), COUNT_OF(args), args));

  for (size_t i = 0; i < items; i++) {
    d_x[i] = seeds[i / group];
    for (size_t j = i / group * group; j < items && j / group == i / group; j++)
      if (j != i) d_x[i] *= x[j] + shift;
    d_shift += d_x[i];
  }
  ASSERT_ELEMENTS(args[5].as.buffer, d_x, items, 1e-12);
  ASSERT_ELEMENTS(args[6].as.buffer, &d_shift, 1, 1e-12);
}

static void ragged_trees_are_exact(void **state) {
  trial_skip_unless_thorough(*state);
  weft_module *module = module_of(tree_source, "--ragged --reverse=tree:products,x,shift,part");
  static const size_t shapes[][2] = {{32, 16}, {33, 16}, {47, 16}, {5, 16}, {1, 16}, {200, 64}, {7, 1}};
  for (size_t i = 0; i < COUNT_OF(shapes); i++)
    check_tree(kernel_in(module, "tree_reverse"), *state, shapes[i][0], shapes[i][1]);
}

static void ragged_trees_have_second_derivatives(void **state) {
  trial_skip_unless_thorough(*state);
  ASSERT_OK(
      trial_check(&(trial){.modes = TRIAL_ALL,
                           .source = tree_source,
                           .option = "--ragged",
                           .active = "products,x,shift,part",
                           .range = range_1d(19, 8),
                           TRIAL_ARGS(doubles_on(*state, 3, NULL), doubles_on(*state, 19, waves(19, 0.9)),
                                      weft_arg_float(1.25), weft_arg_local(8 * sizeof(double)))}));
}

// ---- Long loops ----

// A stiffening spring loses no energy, so every turn counts as much as the last.
static const char spring_source[] =
    "kernel void spring(global double *q, global const double *stiffness, global const int *turns) {\n"
    "  size_t i = get_global_id(0);\n"
    "  double place = q[i], speed = 0;\n"
    "  for (int turn = 0; turn < turns[i]; turn++) {\n"
    "    speed -= stiffness[i] * place * (1 + place * place) / 256;\n"
    "    place += speed / 256;\n"
    "  }\n"
    "  q[i] = place;\n"
    "}\n";

// The slope of the last place, as the first and the stiffness move at these rates.
static double spring_slope(double place, double stiffness, int turns, double d_place, double d_stiffness) {
  double speed = 0, d_speed = 0;
  for (int turn = 0; turn < turns; turn++) {
    double force = place * (1 + place * place);
    d_speed -= (d_stiffness * force + stiffness * (1 + 3 * place * place) * d_place) / 256;
    speed -= stiffness * force / 256;
    d_place += d_speed / 256;
    place += speed / 256;
  }
  return d_place;
}

static void check_springs(weft_device *device, size_t count, const int32_t *turns) {
  double *q = waves(count, 1.3), *stiffness = waves(count, 0.6), *seeds = waves(count, 0.7);
  double *d_q = test_memory(count, sizeof *d_q), *d_stiffness = test_memory(count, sizeof *d_stiffness);
  for (size_t i = 0; i < count; i++) {
    stiffness[i] += 2;
    d_q[i] = seeds[i] * spring_slope(q[i], stiffness[i], turns[i], 1, 0);
    d_stiffness[i] = seeds[i] * spring_slope(q[i], stiffness[i], turns[i], 0, 1);
  }
  weft_kernel *reverse =
      kernel_in(module_of(spring_source, "--reverse=spring:q,stiffness"), "spring_reverse");
  weft_arg args[] = {doubles_on(device, count, q), doubles_on(device, count, stiffness),
                     weft_arg_buffer(buffer_of(device, WEFT_I32, count, turns)),
                     doubles_on(device, count, seeds), doubles_on(device, count, NULL)};
  ASSERT_OK(launch_and_wait(reverse, device, range_1d(count, 0), COUNT_OF(args), args));
  ASSERT_ELEMENTS(args[3].as.buffer, d_q, count, 1e-7);
  ASSERT_ELEMENTS(args[4].as.buffer, d_stiffness, count, 1e-7);
}

// Records fill at powers of two. Neighbouring items differ, and so do the lanes of a vector.
static void loops_of_every_length_are_exact(void **state) {
  if (device_is(*state, "opencl")) trial_skip_unless_thorough(*state);
  bool is_interpreted = device_is(*state, "check");
  int32_t turns[256];
  size_t count = 0;
  for (int32_t few = 0; few < 70; few++) turns[count++] = few;
  for (int32_t edge = 128; edge <= (is_interpreted ? 1 << 10 : 1 << 18); edge *= 2)
    for (int32_t off = -1; off <= 1; off++) turns[count++] = edge + off;
  if (!is_interpreted) turns[count++] = 1000000;
  check_springs(*state, count, turns);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tiled_product_is_exact), cmocka_unit_test(tiled_product_has_second_derivatives),
      cmocka_unit_test(ragged_trees_are_exact), cmocka_unit_test(ragged_trees_have_second_derivatives),
      cmocka_unit_test(loops_of_every_length_are_exact)};
  return RUN_ON_DEVICES(tests);
}
