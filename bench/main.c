// Times the benchmark's kernels on weft's devices, beside an OpenCL driver that is given the same source.
#include "trial.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: weft_bench [OPTION...] [KERNEL...]\n"
    "  --device NAME    weft's device; may be repeated (default: WEFT_DEVICE, else cpu)\n"
    "  --peer N         the peer is the device that `weft devices` lists as opencl:N (default: 0)\n"
    "  --sizes cpu|gpu  which sizes to run (default: those for the first device)\n"
    "  --cases FILE     the table of sizes (default: bench/kernels/cases.tsv)\n";

enum { MAX_DEVICES = 4, EXIT_USAGE = 2 };

typedef struct {
  const char *device_names[MAX_DEVICES], *sizes, *path;
  size_t device_count, peer_index;
  char **kernels;
  int kernel_count;
} settings;

typedef struct {
  weft_device *device;
  double log_speedups[2]; // Summed over the kernels: with checks, and without.
  int count;
} contender;

static bool parse_options(int argc, char **argv, settings *s) {
  static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                          {"peer", required_argument, NULL, 'p'},
                                          {"sizes", required_argument, NULL, 's'},
                                          {"cases", required_argument, NULL, 'c'},
                                          {0}};
  for (int option = 0; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    char *end = NULL;
    if (option == '?' || (option == 'd' && s->device_count == MAX_DEVICES)) return false;
    if (option == 'd') s->device_names[s->device_count++] = optarg;
    if (option == 'p') s->peer_index = strtoul(optarg, &end, 10);
    if (option == 's') s->sizes = optarg;
    if (option == 'c') s->path = optarg;
    if (end && (end == optarg || *end)) return false;
  }
  s->kernels = argv + optind;
  s->kernel_count = argc - optind;
  if (!s->device_count) s->device_count = 1;
  return !s->sizes || !strcmp(s->sizes, "cpu") || !strcmp(s->sizes, "gpu");
}

static weft_status select_cases(arena *pool, const settings *s, const weft_device *first, case_list *cases) {
  bool gpu_sizes = s->sizes ? !strcmp(s->sizes, "gpu") : weft_device_describe(first)->kind != WEFT_DEVICE_CPU;
  weft_status status = cases_read(pool, s->path, gpu_sizes, cases);
  if (status != WEFT_OK || !s->kernel_count) return status;
  // The chosen ones are swapped to the front.
  size_t chosen = 0;
  for (int k = 0; k < s->kernel_count; k++) {
    size_t i = 0;
    while (i < cases->count && strcmp(cases->items[i].name, s->kernels[k]) != 0) i++;
    if (i == cases->count) return fail(WEFT_ERROR_ARGUMENT, "%s has no kernel `%s`", s->path, s->kernels[k]);
    if (i < chosen) continue;
    bench_case found = cases->items[i];
    cases->items[i] = cases->items[chosen];
    cases->items[chosen++] = found;
  }
  cases->count = chosen;
  return WEFT_OK;
}

static void print_speedups(double checked, double unchecked) {
  printf(" %8.2fx %9.2fx %+7.0f%%\n", checked, unchecked, 100 * (unchecked / checked - 1));
  fflush(stdout);
}

static bool run_contender(trial *t, contender *c, double peer_seconds) {
  const char *name = weft_device_describe(c->device)->name;
  double seconds[2] = {0};
  for (int unchecked = 0; unchecked < 2; unchecked++) {
    if (trial_run(t, c->device, unchecked, &seconds[unchecked]) == WEFT_OK) continue;
    fprintf(stderr, "%s on %s%s: %s\n", t->of->name, name, unchecked ? ", unchecked" : "", weft_last_error());
    return false;
  }
  for (int unchecked = 0; unchecked < 2; unchecked++)
    c->log_speedups[unchecked] += log(peer_seconds / seconds[unchecked]);
  c->count++;
  printf("%-14s %-9s %9.3f %9.3f %10.3f", t->of->name, name, 1e3 * peer_seconds, 1e3 * seconds[0],
         1e3 * seconds[1]);
  print_speedups(peer_seconds / seconds[0], peer_seconds / seconds[1]);
  return true;
}

static bool run_case(const bench_case *of, peer_device *peer, contender *contenders, size_t count) {
  trial t;
  double peer_seconds = 0;
  bool has_started = trial_start(&t, of, true, peer, &peer_seconds) == WEFT_OK;
  if (!has_started) fprintf(stderr, "%s: %s\n", of->name, weft_last_error());
  bool agrees = has_started;
  for (size_t i = 0; has_started && i < count; i++) agrees &= run_contender(&t, &contenders[i], peer_seconds);
  trial_end(&t);
  return agrees;
}

static bool run_cases(const case_list *cases, peer_device *peer, contender *contenders, size_t count) {
  printf("peer: %s\n", peer_name(peer));
  for (size_t i = 0; i < count; i++) {
    const weft_device_info *info = weft_device_describe(contenders[i].device);
    printf("%s: %s (%s)\n", info->name, info->model, info->detail);
  }
  printf("\n%24s %30s %20s %8s\n", "", "milliseconds", "speed-up over peer", "cost of");
  printf("%-14s %-9s %9s %9s %10s %9s %10s %8s\n", "kernel", "device", "peer", "checked", "unchecked",
         "checked", "unchecked", "checks");
  bool agrees = true;
  for (size_t i = 0; i < cases->count; i++) agrees &= run_case(&cases->items[i], peer, contenders, count);
  for (const contender *c = contenders; c < contenders + count; c++) {
    if (!c->count) continue;
    printf("%-14s %-9s %30s", "geometric mean", weft_device_describe(c->device)->name, "");
    print_speedups(exp(c->log_speedups[0] / c->count), exp(c->log_speedups[1] / c->count));
  }
  puts(agrees ? "\nAll results agree with the peer's." : "\nSome kernels FAILED, and are left out above.");
  return agrees;
}

int main(int argc, char **argv) {
  settings s = {.path = BENCH_KERNELS "/cases.tsv"};
  if (!parse_options(argc, argv, &s)) {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  arena pool = {0};
  case_list cases = {0};
  contender contenders[MAX_DEVICES] = {0};
  peer_device *peer = NULL;
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < s.device_count && status == WEFT_OK; i++)
    status = weft_device_open(s.device_names[i], &contenders[i].device);
  if (status == WEFT_OK) status = select_cases(&pool, &s, contenders[0].device, &cases);
  if (status == WEFT_OK) status = peer_open(s.peer_index, &peer);
  if (status != WEFT_OK) fprintf(stderr, "weft_bench: %s\n", weft_last_error());
  bool has_passed = status == WEFT_OK && run_cases(&cases, peer, contenders, s.device_count);

  peer_close(peer);
  for (size_t i = 0; i < s.device_count; i++) weft_device_release(contenders[i].device);
  arena_free(&pool);
  return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
