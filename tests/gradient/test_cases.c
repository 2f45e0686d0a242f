// Small kernels, each aimed at one thing that a derivative can get wrong. WEFT_TEST_WIDE=1 adds second
// derivatives, recursion, and the devices that compile.
#include "gradient/trial.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ITEMS = 8, GROUP = 4, LENGTH = 32, SOURCE_BYTES = 4096 };

typedef struct {
  const char *name, *body, *helpers;
} kernel_case;

static const kernel_case plain_cases[] = {
    {"a cell that a loop carries", "for (int j = 0; j < n; j++) y[i] *= x[j] + s;", ""},
    {"a cell that a loop adds to", "for (int j = 0; j < n; j++) y[i] += sin(x[j] * s);", ""},
    {"a cell overwritten after a loop", "for (int j = 0; j < n; j++) a += sin(y[i] * x[j]); y[i] = a;", ""},
    {"cells updated in place", "for (int j = 0; j < 3; j++) y[3 * i + j] = s * x[j] + 2 * y[3 * i + j];", ""},
    {"cells squared in place", "for (int j = 0; j < 3; j++) y[3 * i + j] *= y[3 * i + j];", ""},
    {"a scatter", "y[(5 * i + 3) % 8] = a * s;", ""},
    {"one value from all", "y[0] = s * x[1];", ""},
    {"one value from a group", "y[i - l] = s * x[i - l];", ""},
    {"a stencil", "y[i] = x[i] * x[i + 1] * x[i + 2];", ""},
    {"an atomic sum", "atomic_add(y + i % 3, a * s);", ""},
    {"vector accesses", "vstore3(vload3(i, x) * vload4(1, x).wzy * s, i, y);", ""},
    {"a counter that wraps", "for (uchar j = 253; j != 2; j++) a = sin(a + x[j % 32]); y[i] = a;", ""},
    {"a counter across zero", "for (uint j = n; j != -2u; j--) a = sin(a + x[j % 32]); y[i] = a;", ""},
    {"a bound that moves", "for (int j = 0, m = n; j < m; j++) { a = sin(a * s); m -= a > 0.1; } y[i] = a;",
     ""},
    {"a counter that the body moves", "for (int j = 0; j < n; j++) { a += x[j] * a; j += a > 0; } y[i] = a;",
     ""},
    {"a counter after its loop", "int j = i; for (; j <= n; j++) a *= x[j]; y[i] = a * x[j];", ""},
    {"a step that is read late", "for (int j = 0; j++ < n;) a = sin(a) * x[j]; y[i] = a;", ""},
    {"a header that works", "int j = 0; while ((a = sin(a + s)) < 0.9 && j++ < n) s *= 1.1; y[i] = a * s;",
     ""},
    {"a flag that is carried",
     "bool f = i % 2; for (int j = 0; j < n; j++) { a *= f ? s : x[j]; f = a > 0 != f; } y[i] = a;", ""},
    {"a rotation of three",
     "double b = s, c = x[0]; for (int j = 0; j < n; j++) { double t = a; a = b; b = c; c = t * a; } y[i] = "
     "a;",
     ""},
    {"activity that arrives late",
     "double b = 0, c = 0; for (int j = 0; j < n; j++) { y[i] += c * c; c = b; b = a; }", ""},
    {"an array filled in some turns",
     "double r[2] = {1, 2}; for (int j = 0; j < n; j++) { if (x[j] > 0) r[i % 2] = a; a = sin(r[0] * r[1] + "
     "s); } y[i] = a;",
     ""},
    {"an array filled further each turn",
     "double r[8] = {0}; for (int j = 0; j < n; j++) { for (int k = 0; k <= j; k++) r[k] = x[j] * s; a += "
     "sin(r[i % 4]); } y[i] = a;",
     ""},
    {"an array filled less each turn",
     "double r[8]; for (int j = 0; j < n; j++) { for (int k = 0; k < 8 - j; k++) r[k] = x[j] * s; a += "
     "sin(r[i]); } y[i] = a;",
     ""},
    {"an array written backward",
     "double r[8] = {0}; r[7] = a; for (int j = n + 1; j >= 0; j--) r[j] = sin(r[j + 1] + r[j] + r[0] + s); "
     "y[i] = r[0] * r[i];",
     ""},
    {"an array written at a stride of zero",
     "double r[8] = {s}; for (int j = 0, p = 0; j < n; j++, p += i % 2) r[p] = sin(r[p] * a + s); y[i] = "
     "r[0] + r[4];",
     ""},
    {"an array whose index wraps",
     "double r[256] = {s}; for (int j = 0; j < n; j++) r[(uchar)(j * 128)] = sin(r[0] * a + r[128]); y[i] = "
     "r[0] * r[128];",
     ""},
    {"an array written in a header",
     "double r[8] = {a, s, s, s, s, s, s}; int j = 0; while (r[j + 1] = r[j] * r[j + 1] * r[6], ++j <= n) a "
     "*= r[j] + r[6]; y[i] = a;",
     ""},
    {"a cell read beside its neighbour",
     "for (int j = 0; j < n; j++) { y[2 * i] *= x[j]; a += y[2 * i + j % 2]; } y[2 * i + 1] = a;", ""},
    {"a cell past the end, never touched",
     "for (int j = 0; j < n; j++) if (i < 4) y[8 * i] *= sin(x[j] + s);", ""},
    {"a sort",
     "double r[n]; for (int j = 0; j < n; j++) { double v = x[i + j] * s; int k = j; for (; k && r[k - 1] > "
     "v; k--) r[k] = r[k - 1]; r[k] = v; } y[i] = r[1] * r[n - 1];",
     ""},
    {"an order that changes",
     "int o[3] = {0, 1, 2}; for (int j = 0; j < n; j++) { a = sin(a + x[o[0]]); int t = o[0]; o[0] = o[j % "
     "3]; o[j % 3] = t; } o[0] = 9; y[i] = a;",
     ""},
    {"a factorisation",
     "double m[3][3]; for (int p = 0; p < 9; p++) m[p / 3][p % 3] = x[i + p] + 4 * (p % 4 == 0); for (int p "
     "= 0; p < n - 2; p++) for (int q = p + 1; q < n - 2; q++) { double f = m[q][p] / m[p][p]; for (int k = "
     "p; k < n - 2; k++) m[q][k] -= f * m[p][k]; } y[i] = log(m[0][0] * m[1][1] * m[2][2]);",
     ""},
    {"Newton's method",
     "double v = 2 + a, r = 1; while (fabs(r * r - v) > 1e-15 * v) r = (r + v / r) / 2; y[i] = r;", ""},
    {"a jump out of three loops",
     "for (int p = 0; p < n; p++) for (int q = 0; q < n; q++) for (int r = 0; r < n; r++) { a = sin(a + x[p "
     "+ q] * s); if (p * 25 + q * 5 + r == 7 * i) goto out; } out: y[i] = a;",
     ""},
    {"draws in a loop",
     "set_seed(1, i); for (int j = 0; j < n; j++) a = sin(a) + s * norm_rand(); y[i] = a * unif_rand();",
     "#include <weft/random.h>"},
    {"an active static", "for (int j = 0; j < n; j++) a += remember(a * s); y[i] = a;",
     "double remember(double v) { static double last = 2; double was = last; last = sin(v * last); return "
     "was; }"},
    {"a struct by value", "pair p = {a, 2, s}; for (int j = 0; j < n; j++) p = turn(p); y[i] = p.u * p.v;",
     "typedef struct { double u; int k; double v; } pair; pair turn(pair p) { return (pair){p.v, p.k + 1, "
     "sin(p.u * p.k)}; }"},
    {"an array of structs",
     "pair p[3] = {{a, 1}, {s, 2}, {1, 0}}; for (int j = 0; j < n; j++) { p[j % 3].u *= sin(p[p[j % "
     "3].k].u); p[(i + j) % 3].k = j % 3; } y[i] = p[0].u + p[1].u * p[2].u;",
     "typedef struct { double u; int k; } pair;"},
    {"pointers that swap",
     "double u[2] = {a, s}, v[2] = {0}, *p = u, *q = v; for (int j = 0; j < n; j++) { q[0] = p[0] * p[1]; "
     "q[1] = sin(p[0]); double *t = p; p = q; q = t; } y[i] = p[0];",
     ""},
    {"an array of pointers",
     "double b = s, *p[2] = {&a, &b}; for (int j = 0; j < n; j++) *p[(i + j) % 2] *= sin(a + b); y[i] = a + "
     "b;",
     ""},
    {"a NaN that is overwritten",
     "for (int j = 0; j < n; j++) { double v = sqrt(x[j] * s); if (x[j] * s < 0) v = s; a += v; } y[i] = a;",
     ""},
    {"a NaN that is never read", "double r[2] = {log(-fabs(a)), a * s}; y[i] = r[n % 2];", ""},
};

static const kernel_case recursive_cases[] = {
    {"recursion", "y[i] = power(a + s, i);",
     "double power(double v, int k) { return k ? sin(v) * power(v, k - 1) : 1; }"},
    {"recursion twice over", "y[i] = tree(a * s, i % 4);",
     "double tree(double v, int k) { return k ? tree(sin(v), k - 1) * tree(v + 1, k - 1) : v; }"},
};

#define BARRIER " barrier(CLK_LOCAL_MEM_FENCE); "
static const kernel_case group_cases[] = {
    {"a return before any barrier", "if (i >= 6) return; t[l] = a;" BARRIER "y[i] = t[0] * t[l];", ""},
    {"a return after the last barrier", "t[l] = a * s;" BARRIER "if (l) return; y[i] = t[0] * t[3];", ""},
    {"a return between barriers",
     "t[l] = a;" BARRIER "if (l == 3) return; a = t[l + 1] * s;" BARRIER "t[l] = a * a;" BARRIER
     "y[i] = t[0] * t[3];",
     ""},
    {"a return in a loop",
     "t[l] = a; for (int gap = 2; gap; gap /= 2) {" BARRIER
     "if (l >= gap) return; t[l] += t[l + gap]; } y[i] = t[0] * t[0];",
     ""},
    {"one item fills",
     "if (l == 0) for (int j = 0; j < 4; j++) t[j] = x[i + j] * s;" BARRIER "y[i] = t[l] * t[3 - l];", ""},
    {"all fill alike", "t[0] = s * s;" BARRIER "y[i] = t[0] * a;", ""},
    {"a scan",
     "t[l] = a; for (int d = 1; d < 4; d *= 2) {" BARRIER "double v = l >= d ? t[l - d] : s;" BARRIER
     "t[l] *= v; } y[i] = t[l];",
     ""},
    {"diffusion",
     "t[l] = a; for (int j = 0; j < 9 * n; j++) {" BARRIER "a = t[l] + 0.1 * sin(t[(l + 1) % 4] * s);" BARRIER
     "t[l] = a; } y[i] = a;",
     ""},
    {"two tiles in turn",
     "local double u[4]; local double *p = t, *q = u; p[l] = a; for (int j = 0; j < n; j++) {" BARRIER
     "q[l] = sin(p[l] + p[3 - l] * s); local double *o = p; p = q; q = o; } y[i] = p[l];",
     ""},
    {"a tile as a private cell",
     "t[l] = a; for (int j = 0; j < i; j++) t[l] = sin(t[l] + s);" BARRIER "y[i] = t[3 - l];", ""},
    {"a private cell written in some turns",
     "t[l] = a; for (int j = 0; j < i; j++) if (x[j] > 0) t[l] = sin(t[l] + s);" BARRIER "y[i] = t[3 - l];",
     ""},
    {"a private cell between barriers",
     "t[l] = a; for (int p = 0; p < n; p++) { for (int j = 0; j < l; j++) if (x[j + p] > 0) t[l] *= sin(t[l] "
     "+ s);" BARRIER "a += t[3 - l] * a;" BARRIER "} y[i] = a;",
     ""},
    {"a cell carried beside others",
     "t[l] = a;" BARRIER "if (l == 0) for (int j = 1; j < n - 1; j++) t[0] *= t[j];" BARRIER
     "t[l] += s;" BARRIER "y[i] = t[0] * t[l];",
     ""},
    {"a transpose in a loop",
     "for (int j = 0; j < n; j++) { t[3 - l] = a * x[j];" BARRIER "a = sin(t[l] + a);" BARRIER "} y[i] = a;",
     ""},
    {"a tile that some items refill",
     "t[l] = s; for (int j = 0; j < n; j++) {" BARRIER "if (x[i + j] > 0) t[l] = a;" BARRIER
     "a = sin(t[3 - l] * a); } y[i] = a;",
     ""},
    {"a tile overwritten after a loop with two exits",
     "t[l] = a; for (int j = 0; j < n; j++) { if (x[j] > 2) break;" BARRIER "a = sin(a * t[j % 4]);" BARRIER
     "} t[l] *= a; y[i] = t[l];",
     ""},
    {"a tile read for a while",
     "t[l] = a;" BARRIER "for (int j = 0; j < l; j++) a += sin(a * t[j]);" BARRIER "t[l] = a;" BARRIER
     "y[i] = t[3 - l] * a;",
     ""},
    {"a local histogram", "t[l] = 0;" BARRIER "atomic_add(t + i % 3, a * s);" BARRIER "y[i] = t[l] * t[0];",
     ""},
    {"a loop that the group ends",
     "t[l] = a;" BARRIER "for (int j = 0; j < 9 && t[0] < 2; j++) { a = t[3 - l];" BARRIER
     "t[l] = 0.4 + a * a;" BARRIER "} y[i] = t[l];",
     ""},
    {"a buffer shared in a group", "y[i] = a * s; barrier(CLK_GLOBAL_MEM_FENCE); y[8 + i] = y[i - l] * y[i];",
     ""},
    {"a copy by the group",
     "event_t e = async_work_group_copy(t, x + i - l, 4, 0); wait_group_events(1, &e); y[i] = t[3 - l] * a;",
     ""},
    {"collectives",
     "double top = work_group_reduce_max(a * s); y[i] = log(work_group_reduce_add(exp(a - top))) * "
     "work_group_broadcast(a, 2);",
     ""},
    {"collectives in a loop", "for (int j = 0; j < n; j++) a = sin(a * work_group_reduce_add(a)); y[i] = a;",
     ""},
    {"a return between collectives",
     "a *= work_group_reduce_add(a); y[i] = a; if (l == 1) return; y[i] = a * work_group_reduce_add(a * s);",
     ""},
};

static void try_cases(weft_device *device, const kernel_case *cases, size_t count, const char *declarations) {
  double x[LENGTH], y[LENGTH];
  for (int i = 0; i < LENGTH; i++) {
    x[i] = sin(1.7 * i + 0.4);
    y[i] = cos(2.3 * i + 0.1);
  }
  char source[SOURCE_BYTES];
  trial t = {.source = source,
             .active = "y,x,s",
             .range = range_1d(ITEMS, GROUP),
             TRIAL_ARGS(weft_arg_buffer(buffer_of(device, WEFT_F64, LENGTH, y)),
                        weft_arg_buffer(buffer_of(device, WEFT_F64, LENGTH, x)), weft_arg_float(0.7),
                        weft_arg_int(5))};
  int failures = 0;
  for (const kernel_case *c = cases; c < cases + count; c++) {
    (void)snprintf(source, sizeof source,
                   "%s\nkernel void k(global double *y, global const double *x, double s, int n) {\n"
                   "  int i = get_global_id(0), l = get_local_id(0); double a = x[i]; %s\n  %s\n}\n",
                   c->helpers, declarations, c->body);
    unsigned modes = trial_is_wide() ? TRIAL_ALL : TRIAL_FIRST;
    t.modes = strstr(c->name, "recursion") ? trial_modes_for_recursion(device, modes) : modes;
    if (trial_check(&t) == WEFT_OK) continue;
    print_error("%s: %s\n", c->name, weft_last_error());
    failures++;
  }
  assert_int_equal(failures, 0);
}

static void plain_kernels_pass(void **state) {
  trial_skip_unless_thorough(*state);
  try_cases(*state, plain_cases, COUNT_OF(plain_cases), "");
  if (trial_is_wide()) try_cases(*state, recursive_cases, COUNT_OF(recursive_cases), "");
}

static void cooperating_kernels_pass(void **state) {
  trial_skip_unless_thorough(*state);
  try_cases(*state, group_cases, COUNT_OF(group_cases), "local double t[4];");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(plain_kernels_pass),
                                     cmocka_unit_test(cooperating_kernels_pass)};
  return RUN_ON_DEVICES(tests);
}
