// A device's peak rate of multiply-adds: the best that weft or the peer reaches with independent chains.
#include "record.h"
#include "timing.h"
#include "trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Floats settle on a fixed point. Integers are squared, since a compiler may fold linear steps together.
static const char chains_source[] =
    "kernel void chains(global T *x, int steps, T a) {\n"
    "  T v[CHAINS], sum = 0, first = x[get_global_id(0)];\n"
    "  _Pragma(\"unroll\") for (int c = 0; c < CHAINS; c++) v[c] = first + c;\n"
    "  for (int s = 0; s < steps; s += 4) {\n"
    "    _Pragma(\"unroll\") for (int c = 0; c < CHAINS; c++) v[c] = F(F(F(F(v[c]))));\n"
    "  }\n"
    "  _Pragma(\"unroll\") for (int c = 0; c < CHAINS; c++) sum += v[c];\n"
    "  x[get_global_id(0)] = sum;\n"
    "}\n";

typedef struct {
  weft_dtype dtype;
  const char *definitions;
  double a;
} number_type;

static const number_type types[] = {
    {WEFT_F32, "#define T float\n#define F(v) fma(v, a, a)", 0.5},
    {WEFT_F64, "#define T double\n#define F(v) fma(v, a, a)", 0.5},
    {WEFT_I32, "#define T int\nint F_(uint v, uint a) { return v * v + a; }\n#define F(v) F_(v, a)", 3},
};

// Few suit a compiler that runs several vectors of items at once, and many one that does not.
static const int chain_counts[] = {4, 12};
enum { STEPS = 2048, CPU_ITEMS_PER_UNIT = 1 << 14, GPU_ITEMS_PER_UNIT = 1 << 15 };

static weft_status raise_peak(weft_device *device, peer_device *peer, const number_type *type, int chains,
                              double *peak) {
  const weft_device_info *info = weft_device_describe(device);
  size_t items =
      (size_t)info->units * (info->kind == WEFT_DEVICE_CPU ? CPU_ITEMS_PER_UNIT : GPU_ITEMS_PER_UNIT);
  char source[1024];
  snprintf(source, sizeof source, "%s\n#define CHAINS %d\n%s", type->definitions, chains, chains_source);
  bench_case of = {.name = "chains",
                   .source = source,
                   .range = {.rank = 1, .size = {items}},
                   .argument_count = 3,
                   .arguments = {{.dtype = type->dtype, .count = items},
                                 {.dtype = WEFT_I32, .value = STEPS},
                                 {.dtype = type->dtype, .value = type->a}}};
  trial t;
  runner runners[] = {{.run = trial_launch_peer, .context = &t},
                      {.run = trial_launch_entry, .context = t.entries}};
  weft_status status = trial_start(&t, &of, peer);
  if (status == WEFT_OK) status = trial_enter(&t, device, (const char *[]){"--unchecked", NULL});
  if (status == WEFT_OK) status = time_in_rounds(runners, COUNT_OF(runners), DEFAULT_ROUNDS);
  for (size_t i = 0; i < COUNT_OF(runners) && status == WEFT_OK; i++) {
    double rate = 2.0 * (double)items * STEPS * chains / runners[i].fastest;
    printf("%s, %2d chains, %-4s %9.1f G operations/s\n", weft_dtype_name(type->dtype), chains,
           i ? "weft" : "peer", rate / 1e9);
    *peak = fmax(*peak, rate);
  }
  trial_end(&t);
  return status;
}

int main(int argc, char **argv) {
  weft_device *device = NULL;
  peer_device *peer = NULL;
  weft_status status = weft_device_open(argc > 1 ? argv[1] : NULL, &device);
  if (status == WEFT_OK) status = peer_open(0, &peer);
  for (const number_type *type = types; type < types + COUNT_OF(types) && status == WEFT_OK; type++) {
    double peak = 0;
    for (size_t i = 0; i < COUNT_OF(chain_counts) && status == WEFT_OK; i++)
      status = raise_peak(device, peer, type, chain_counts[i], &peak);
    if (status == WEFT_OK) record("peak", weft_dtype_name(type->dtype), "", peak);
  }
  if (status != WEFT_OK) fprintf(stderr, "weft_peak: %s\n", weft_last_error());
  peer_close(peer);
  return status == WEFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
