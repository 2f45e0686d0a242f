// The trial itself, on derivatives that are written out: it must pass the right ones, and no others.
#include "gradient/trial.h"

// SLIP(n) marks one way to go wrong.
static const char source[] =
    "#define I size_t i = get_global_id(0)\n"
    "#define SLIP(n) (MISTAKE == n)\n"
    "typedef global double *p;\n"
    "kernel void k(p y, p x, global int *n) { I; y[i] = x[i] * fabs(x[i] - 1); n[i]++; }\n"
    "double slope(double x) { return fabs(x - 1) + x * sign(x - 1); }\n"
    "kernel void k_forward(p y, p x, global int *n, p d_y, p d_x) {\n"
    "  I; y[i] = x[i] * fabs(x[i] - 1) + SLIP(1) * 1e-7; n[i]++;\n"
    "  d_y[i] = SLIP(2) * d_y[i] + d_x[i] * slope(x[i]) * (1 + SLIP(3) * (i == 2) * 1e-5);\n"
    "  if (SLIP(4) && i == 1) d_y[i] = NAN;\n"
    "}\n"
    "kernel void k_reverse(p y, p x, global int *n, p d_y, p d_x) {\n"
    "  I; y[i] = x[i] * fabs(x[i] - 1); n[i] += 1 + SLIP(5);\n"
    "  d_x[i] = !SLIP(6) * d_x[i] + d_y[i] * slope(x[i]) * (1 + SLIP(7) * (i == 3) * 1e-7);\n"
    "  if (!SLIP(8)) d_y[i] = 0;\n"
    "}\n"
    "kernel void k_reverse_forward(p y, p x, global int *n, p d_y, p d_x, p t_y, p t_x, p td_y, p td_x) {\n"
    "  I; y[i] = x[i] * fabs(x[i] - 1); n[i]++; t_y[i] = t_x[i] * slope(x[i]);\n"
    "  if (!SLIP(9) || d_y[i] != 0) td_x[i] += td_y[i] * slope(x[i]);\n"
    "  td_x[i] += d_y[i] * !SLIP(10) * 2 * sign(x[i] - 1) * t_x[i];\n"
    "  d_x[i] += d_y[i] * slope(x[i]); d_y[i] = td_y[i] = 0;\n"
    "}\n";

static weft_status try_at(const char *mistake, weft_buffer *x) {
  const weft_buffer_info *info = weft_buffer_describe(x);
  weft_buffer *y = buffer_of(info->device, WEFT_F64, info->count, NULL);
  weft_buffer *n = buffer_of(info->device, WEFT_I32, info->count, NULL);
  return trial_check(&(trial){.modes = TRIAL_ALL,
                              .source = source,
                              .kernel = "k",
                              .option = mistake,
                              .is_written_out = true,
                              .active = "y,x",
                              .range = range_1d(info->count, 0),
                              TRIAL_ARGS(weft_arg_buffer(y), weft_arg_buffer(x), weft_arg_buffer(n))});
}

static void each_mistake_is_found(void **state) {
  (void)state;
  static const char *const mistakes[][2] = {{"-DMISTAKE=1", "`k_forward` leaves the value"},
                                            {"-DMISTAKE=2", "`k_forward` gives y[0] the tangent"},
                                            {"-DMISTAKE=3", "`k_forward` gives y[2] the"},
                                            {"-DMISTAKE=4", "`k_forward` gives y[1] the tangent nan"},
                                            {"-DMISTAKE=5", "`k_reverse` leaves other values in n"},
                                            {"-DMISTAKE=6", "`k_reverse` gives x[0] the adjoint"},
                                            {"-DMISTAKE=7", "`k_reverse` gives x[3] the"},
                                            {"-DMISTAKE=8", "`k_reverse` gives y[0] the adjoint"},
                                            {"-DMISTAKE=9", "`k_reverse_forward` gives d_x"},
                                            {"-DMISTAKE=10", "`k_reverse_forward` gives d_x"}};
  weft_buffer *x = BUFFER(device_named("check"), double, -2, 0, 0.25, 3, 1.5, 7, -0.5, 2);
  ASSERT_OK(try_at("-DMISTAKE=0", x));
  for (size_t i = 0; i < COUNT_OF(mistakes); i++)
    ASSERT_FAILS(try_at(mistakes[i][0], x), WEFT_ERROR_INTERNAL, mistakes[i][1]);
}

static void kinks_hide_nothing(void **state) {
  (void)state;
  weft_device *check = device_named("check");
  weft_buffer *beside = BUFFER(check, double, 1.00001, 0.99999, 1.00002, 0.99998);
  ASSERT_OK(try_at("-DMISTAKE=0", beside));
  ASSERT_FAILS(try_at("-DMISTAKE=3", beside), WEFT_ERROR_INTERNAL, "y[2]");
  ASSERT_FAILS(try_at("-DMISTAKE=0", BUFFER(check, double, 1, 1, 1, 3)), WEFT_ERROR_ARGUMENT, "set aside");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_is_found),
                                     cmocka_unit_test(kinks_hide_nothing)};
  return RUN_ONCE(tests);
}
