// Forward mode against central differences, and the preparation that both modes share.
#include "gradient/trial.h"

#include <math.h>
#include <stdio.h>

enum { ITEMS = 8, GROUP = 4, LENGTH = 32, SOURCE_BYTES = 4096 };

static const char prelude[] =
    "#include <weft/reduce.h>\n"
    "#define K kernel void k(global double *y, global const double *x, double s, int n)\n"
    "#define i get_global_id(0)\n"
    "#define me get_local_id(0)\n";

static weft_buffer *numbers(weft_device *device, double phase) {
  double values[LENGTH];
  for (int k = 0; k < LENGTH; k++) values[k] = 1.1 + sin(1.7 * k + phase);
  return buffer_of(device, WEFT_F64, LENGTH, values);
}

static const char *with_prelude(const char *code) {
  char *source = test_memory(SOURCE_BYTES, 1);
  assert_true(snprintf(source, SOURCE_BYTES, "%s%s", prelude, code) < SOURCE_BYTES);
  return source;
}

static void try_in(weft_device *device, unsigned modes, const char *code) {
  weft_status status = trial_check(
      &(trial){.modes = modes,
               .source = with_prelude(code),
               .active = "y,x,s",
               .range = range_1d(ITEMS, GROUP),
               TRIAL_ARGS(weft_arg_buffer(numbers(device, 1)), weft_arg_buffer(numbers(device, 0)),
                          weft_arg_float(0.7), weft_arg_int(5))});
  if (status != WEFT_OK) fail_msg("%s\n%s", code, weft_last_error());
}

static void try_each(weft_device *device, const char *const *codes, size_t count) {
  trial_skip_unless_thorough(device);
  for (size_t k = 0; k < count; k++) try_in(device, TRIAL_ALL, codes[k]);
}

static void control_flow(void **state) {
  static const char *const codes[] = {
      "K { y[i] = x[i] * s + y[i] * y[i]; }",
      "K { y[i] = 3; y[i + 8] = s; }",
      "K { double v = x[i]; if (v > 1.2) v = log(v - 1.2); else if (v < 0.5) return; y[i] = v * s; }",
      "K { double t = 1, sum = 0; for (int j = 1; t > 1e-18; j++) { t *= x[i] / j; sum += t; } y[i] = sum; }",
      "K { double v = s; for (int j = 0; j < n; j++) { if (j == i) continue; if (j > i + 1) break;"
      "  v = sin(v * x[j]); if (j == 2) v = 1; } y[i] = v; }",
      "K { double v = x[i]; int j = 0; if (i & 1) goto in; again: v *= s; in: v += x[j];"
      "  if (++j < n) goto again; y[i] = v; }",
      "K { switch (i % 3) { case 0: y[i] = s; case 1: y[i] *= x[i]; break; default: y[i] = x[i * 3]; } }",
      "K { y[i] = x[(int)(x[i] * 7)] * floor(4 * x[i]) + (int)s; }",
  };
  try_each(*state, codes, COUNT_OF(codes));
}

static void helpers(void **state) {
  static const char *const codes[] = {
      "double f(double a, double b) { if (a > 1) return a * b; return exp(a); }"
      "K { y[i] = f(x[i], s) + f(2, 3) * f(f(s, 1), x[i]); }",
      "void swap(double *a, double *b) { double t = *a; *a = *b; *b = t; }"
      "K { double a = x[i], b = 2; for (int j = 0; j < n + i; j++) { swap(&a, &b); a *= s; } y[i] = a - 3 * "
      "b; }",
      "typedef struct { int n; double sum; global const double *from; } walk;"
      "walk step_on(walk w) { w.sum += w.from[w.n++] * w.sum; return w; }"
      "K { walk w = {0, s, x + i}; while (w.n < n) w = step_on(w); y[i] = w.sum / w.n; }",
      "double4 twice(double4 v) { return v.wzyx * v; }"
      "K { double4 v = twice(vload4(i, x) * s); v.y = length(v); vstore4(v, i, y); }",
      "K { global const double *p = i & 1 ? x : y + 8; double own[2] = {s, s * s};"
      "  const double *from[] = {p, own}; y[i] = from[i / 2 % 2][1] * x[i]; }",
      "double total = 0.5; void add(double v) { total += v * total; } double get(void) { return total; }"
      "void halve(void) { total /= 2; } K { add(x[i]); halve(); add(s); y[i] = get(); }",
      "double f(double v) { int j = 0; top: v = cos(v); if (++j < 3) goto top; return v; }"
      "K { double v = s; for (int j = 0; j < n; j++) v = x[i] * f(v) + f(x[j]); y[i] = v; }",
      "#include <weft/random.h>\n"
      "K { set_seed(1, i); double v = s; for (int j = 0; j < n; j++) v = sin(v) + x[j] * norm_rand();"
      "  y[i] = v * unif_rand(); }",
  };
  try_each(*state, codes, COUNT_OF(codes));
}

// Reverse mode copies the whole stack at each checkpoint, which is slow on `check`.
static void recursion(void **state) {
  trial_skip_unless_thorough(*state);
  try_in(*state, trial_modes_for_recursion(*state, TRIAL_FIRST),
         "double power(double v, int p) { return p ? v * power(v, p - 1) : 1; }"
         "K { y[i] = power(x[i] * s, i % 4); }");
  try_in(*state, TRIAL_FORWARD,
         "double tree(global const double *p, int m) { double part[2]; if (m == 1) return *p;"
         "  for (int j = 0; j < 2; j++) part[j] = tree(p + j * m / 2, m / 2);"
         "  return part[m & 1] * sin(part[1]); }"
         "K { y[i] = tree(x + i, 8); }");
}

static void arrays(void **state) {
  static const char *const codes[] = {
      "K { double a[n]; for (int j = 0; j < n; j++) a[j] = j ? a[j - 1] * x[i + j] : s;"
      "  a[i % n] = 1; y[i] = a[n - 1] + a[1]; }",
      "K { double a[100] = {0}; a[i] = x[i]; a[n] += s; y[i] = a[i] * a[i + 1] + a[i]; }",
      "typedef struct { int used; double a[40]; int at[3]; float scale; } bag;"
      "K { bag b = {0}; b.scale = 2; while (b.used < n) { b.at[b.used % 3] = b.used; b.a[b.used++] = x[i] * "
      "s; }"
      "  bag c = b; y[i] = c.a[c.at[i % 3]] * c.used * c.scale; }",
      "typedef struct { double v; long weight; } pair;"
      "K { pair p[6]; for (int j = 0; j < n; j++) p[j] = (pair){x[i + j], j}; y[i] = p[i % n].v * p[i % "
      "n].weight; }",
      "typedef struct { int at; double a[6]; float scale; } ring;"
      "K { ring r = {i, {s}}; for (int j = 0; j < n; j++) { r.at = (r.at + j) % 6; r.scale = j;"
      "  r.a[r.at] += sin(r.a[j] + x[j]); } y[i] = r.a[r.at] * r.scale; }",
      "K { accumulate(&y[i % 3], x[i] * s); accumulate(&y[4], 1.0); }",
      "K { atomic_add(&y[i % 3], x[i] * s); atomic_sub(&y[4], x[i]); }",
  };
  try_each(*state, codes, COUNT_OF(codes));
}

static void groups(void **state) {
  static const char *const codes[] = {
      "K { local double t[4]; t[me] = x[i] * s; barrier(CLK_LOCAL_MEM_FENCE); y[i] = t[3 - me] * t[0]; }",
      "K { y[i] = work_group_reduce_add(x[i] * x[i]) * work_group_broadcast(x[i] * s, 2); }",
      "K { y[i] = work_group_scan_inclusive_add(x[i]) * work_group_scan_exclusive_add(s * x[i]); }",
      "K { y[i] = work_group_reduce_max(x[i] * s) * exp(work_group_reduce_min(x[i])); }",
      "K { if (me == 0) return; y[i] = work_group_reduce_max(s) * x[i]; }",
      ("K { local double t[4]; event_t e = async_work_group_copy(t, x + i - me, 4, 0);"
       "  wait_group_events(1, &e); y[i] = t[me ^ 1] * s; }"),
      "int place(void) { return me; } K { if (place() == 1) return; y[i] = work_group_reduce_add(x[i] * s); "
      "}",
  };
  try_each(*state, codes, COUNT_OF(codes));
}

static void bits_that_lose_nothing(void **state) {
  static const char *const codes[] = {
      "K { double v = x[i] - 1; y[i] = v * (signbit(v) + 3 * (as_long(v) >> 63) + isnormal(v)); }",
      "K { y[i] = x[i] * ilogb(x[i]) + logb(x[i]) * s + sign(x[i] - 1) * x[i] + round(x[i]) * s; }",
      "K { y[i] = x[i] * as_double(as_long(x[i]) & 0x7ff0000000000000); }",
      "K { double whole; y[i] = fract(3 * x[i], &whole) * whole + modf(x[i] * s, &whole); }",
      "K { int e; y[i] = frexp(x[i], &e) * ldexp(s, n) * e + nextafter(x[i], 9.0); }",
      "long bits(double v) { return as_long(v); } K { y[i] = (uint)bits(x[i]) == 1954 ? 0 : x[i] * s; }",
      "K { union { double d; long l; } u; u.d = x[i] - 1; y[i] = u.l < 0 ? -u.d : u.d * s; }",
      "K { y[i] = as_double(as_long(x[i])) * s; }",
  };
  try_each(*state, codes, COUNT_OF(codes));
}

// What every device compiles.
static void all_at_once(void **state) {
  try_in(*state, TRIAL_FORWARD,
         "typedef struct { int n; double sum; } walk;"
         "void step_on(walk *w, global const double *x) { w->sum += sin(x[w->n++] * w->sum); }"
         "K { local double t[4]; double a[n]; walk w = {0, s};"
         "  while (w.n < n) { a[w.n] = w.sum; step_on(&w, x + i); }"
         "  t[me] = a[i % n]; barrier(CLK_LOCAL_MEM_FENCE);"
         "  accumulate(&y[i % 3], t[3 - me] * x[i]); }");
}

static void floats_vectors_and_local_arguments(void **state) {
  (void)state;
  weft_device *check = device_named("check");
  weft_module *module = module_of("kernel void k(global float *y, float2 v, local float *t, float d_v) {"
                                  "  t[0] = v.x * (double)v.y; *y = t[0] * d_v; }",
                                  "--forward=k:y,v,t");
  weft_buffer *y = BUFFER(check, float, 0), *d_y = BUFFER(check, float, 0);
  ASSERT_OK(LAUNCH(kernel_in(module, "k_forward"), range_1d(1, 1), weft_arg_buffer(y),
                   weft_arg_bytes((float[]){2, 3}, 8), weft_arg_local(4), weft_arg_float(10),
                   weft_arg_buffer(d_y), weft_arg_bytes((float[]){1, 100}, 8), weft_arg_local(4)));
  ASSERT_HOLDS(y, float, 60);
  ASSERT_HOLDS(d_y, float, 2030);
}

static weft_status launch_forward(const char *code, const char *option) {
  weft_device *check = device_named("check");
  return LAUNCH(kernel_in(module_of(with_prelude(code), option), "k_forward"), range_1d(1, 1),
                weft_arg_buffer(numbers(check, 0)), weft_arg_buffer(numbers(check, 0)), weft_arg_float(1),
                weft_arg_int(5), weft_arg_buffer(numbers(check, 0)), weft_arg_float(1));
}

static void faults_keep_their_names_and_lines(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"double at(global const double *p) {\n return p[40]; }\nK { *y = s * at(x); }",
       "<source>:6:", "read of `x` at element 40"},
      {"K { double a[n];\n a[n] = s; *y = a[0]; }", "<source>:6:", "write of `a` at element 5 (it has 5)"},
      {"K { double unused = x[99]; *y = s; }", "<source>:5:", "read of `x` at element 99"},
      {"K { struct { long tag[2]; double v; } p = {{1, 2}, s}; *y = as_double(p.tag[n - 3]); }", "`p`",
       "strays into a member of another type"},
  };
  for (size_t k = 0; k < COUNT_OF(cases); k++) {
    ASSERT_FAILS(launch_forward(cases[k][0], "--forward=k:y,s"), WEFT_ERROR_FAULT, cases[k][1]);
    ASSERT_CONTAINS(weft_last_error(), cases[k][2]);
  }
}

static void effects_happen_once(void **state) {
  (void)state;
  ASSERT_OK(launch_forward("int calls; double f(double v) { printf(\"%d \", ++calls); return v * v; }"
                           "K { *y = f(s) + f(x[0]); }",
                           "--forward=k:y,s"));
  assert_string_equal(take_output(WEFT_OUTPUT_PRINT), "1 2 ");
}

int main(void) {
  const struct CMUnitTest everywhere[] = {
      cmocka_unit_test(control_flow), cmocka_unit_test(helpers), cmocka_unit_test(recursion),
      cmocka_unit_test(arrays),       cmocka_unit_test(groups),  cmocka_unit_test(bits_that_lose_nothing),
      cmocka_unit_test(all_at_once)};
  const struct CMUnitTest once[] = {cmocka_unit_test(floats_vectors_and_local_arguments),
                                    cmocka_unit_test(faults_keep_their_names_and_lines),
                                    cmocka_unit_test(effects_happen_once)};
  return RUN_ON_DEVICES(everywhere) | RUN_ONCE(once);
}
