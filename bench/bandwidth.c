// A device's copy bandwidth, by several means, and in the same rounds that of three kernels which memory
// bounds. Bytes read and bytes written both count, once each.
#include "base/thread.h"
#include "parallel.h"
#include "record.h"
#include "timing.h"
#include "trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char copy_source[] = "kernel void copy(global double *to, global const double *from) {\n"
                                  "  to[get_global_id(0)] = from[get_global_id(0)];\n"
                                  "}\n";
static const char sum_source[] = "#include <weft/reduce.h>\n"
                                 "kernel void sum(global double *total, global const double *x) {\n"
                                 "  accumulate(total, x[get_global_id(0)]);\n"
                                 "}\n";

enum { TRIAD, HEAT, SUM, COPY, KERNELS, DRIVER_COPY = KERNELS, MEMCPY_BLOCKS, MEMCPY_SLICES, RUNNERS };
static const char *const names[RUNNERS] = {
    "triad", "heat", "sum", "a copy kernel", "the driver's copy", "memcpy in blocks", "memcpy in slices"};

typedef struct {
  weft_buffer *to, *from;
  void *to_memory, *from_memory; // On `cpu`.
  size_t bytes;
} copying;

static weft_status copy_by_driver(void *context) {
  const copying *c = context;
  weft_status status = weft_enqueue_copy(NULL, c->to, 0, c->from, 0, c->bytes / sizeof(double), NULL, NULL);
  return status == WEFT_OK ? weft_buffer_wait(c->to) : status;
}

static void copy_block(void *context, size_t first, size_t end) {
  const copying *c = context;
  memcpy((char *)c->to_memory + first, (const char *)c->from_memory + first, end - first);
}

static weft_status copy_in_blocks(void *context) {
  in_parallel(((const copying *)context)->bytes, PARALLEL_BLOCK, copy_block, context);
  return WEFT_OK;
}

// One call for each thread, which is long enough for memcpy to bypass the caches.
static weft_status copy_in_slices(void *context) {
  size_t bytes = ((const copying *)context)->bytes;
  in_parallel(bytes, bytes / (size_t)processor_count() + 64, copy_block, context);
  return WEFT_OK;
}

static bench_case over_doubles(const char *name, const char *source, size_t written, size_t read) {
  return (bench_case){
      .name = name,
      .source = source,
      .range = {.rank = 1, .size = {read}},
      .argument_count = 2,
      .arguments = {{.dtype = WEFT_F64, .count = written}, {.dtype = WEFT_F64, .count = read}}};
}

static weft_status choose_cases(arena *pool, bool is_cpu, bench_case cases[KERNELS]) {
  case_list shared = {0};
  weft_status status = cases_read(pool, BENCH_KERNELS "/cases.tsv", !is_cpu, &shared);
  if (status != WEFT_OK) return status;
  cases[TRIAD] = *cases_find(&shared, names[TRIAD]);
  cases[HEAT] = *cases_find(&shared, names[HEAT]);
  size_t count = cases[TRIAD].range.size[0];
  cases[SUM] = over_doubles("sum", sum_source, 1, 2 * count);
  cases[COPY] = over_doubles("copy", copy_source, count, count);
  return WEFT_OK;
}

// After one launch. The total starts as a draw too.
static weft_status check_sum(const trial *t) {
  long double expected = *(const double *)t->inputs[0];
  for (size_t i = 0; i < t->of->arguments[1].count; i++) expected += ((const double *)t->inputs[1])[i];
  double total = 0;
  weft_status status = weft_buffer_read(t->entries[0].args[0].as.buffer, 0, 1, &total);
  if (status != WEFT_OK || fabsl(total / expected - 1) < 1e-11) return status;
  return fail(WEFT_ERROR_FAULT, "the sum is %.17g, and not %.17Lg", total, expected);
}

static double bytes_moved(const bench_case *of) {
  size_t bytes = 0;
  for (size_t i = 0; i < of->argument_count; i++) bytes += case_data_bytes(&of->arguments[i]);
  return (double)bytes;
}

static weft_status time_all(trial trials[KERNELS], bool is_cpu) {
  const weft_arg *args = trials[COPY].entries[0].args;
  copying c = {args[0].as.buffer, args[1].as.buffer, .bytes = weft_buffer_describe(args[0].as.buffer)->bytes};
  runner runners[RUNNERS] = {[DRIVER_COPY] = {.run = copy_by_driver, .context = &c},
                             [MEMCPY_BLOCKS] = {.run = copy_in_blocks, .context = &c},
                             [MEMCPY_SLICES] = {.run = copy_in_slices, .context = &c}};
  for (int i = 0; i < KERNELS; i++)
    runners[i] = (runner){.run = trial_launch_entry, .context = trials[i].entries};

  size_t count = is_cpu ? RUNNERS : MEMCPY_BLOCKS;
  weft_status status = is_cpu ? weft_buffer_data(c.to, &c.to_memory) : WEFT_OK;
  if (status == WEFT_OK && is_cpu) status = weft_buffer_data(c.from, &c.from_memory);
  if (status == WEFT_OK) status = time_in_rounds(runners, count, DEFAULT_ROUNDS);
  for (size_t i = 0; i < count && status == WEFT_OK; i++) {
    double rate = bytes_moved(trials[i < COPY ? i : COPY].of) / runners[i].seconds;
    printf("%-18s %8.1f GB/s\n", names[i], rate / 1e9);
    record(i < COPY ? "bandwidth" : "copy", names[i], "", rate);
  }
  return status;
}

static weft_status measure(arena *pool, weft_device *device) {
  bool is_cpu = !strcmp(weft_device_describe(device)->driver, "cpu");
  bool has_cpu_sizes = weft_device_describe(device)->kind == WEFT_DEVICE_CPU;
  bench_case cases[KERNELS];
  trial trials[KERNELS] = {0};
  weft_status status = choose_cases(pool, has_cpu_sizes, cases);
  for (int i = 0; i < KERNELS && status == WEFT_OK; i++) {
    status = trial_start(&trials[i], &cases[i], NULL);
    if (status == WEFT_OK) status = trial_enter(&trials[i], device, NULL);
  }
  if (status == WEFT_OK) status = check_sum(&trials[SUM]);
  if (status == WEFT_OK) status = time_all(trials, is_cpu);
  for (int i = 0; i < KERNELS; i++) trial_end(&trials[i]);
  return status;
}

int main(int argc, char **argv) {
  arena pool = {0};
  weft_device *device = NULL;
  weft_status status = weft_device_open(argc > 1 ? argv[1] : NULL, &device);
  if (status == WEFT_OK) status = measure(&pool, device);
  if (status != WEFT_OK) fprintf(stderr, "weft_bandwidth: %s\n", weft_last_error());
  arena_free(&pool);
  return status == WEFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
