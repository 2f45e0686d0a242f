// Times the benchmark's kernels on weft's devices, beside an OpenCL driver that is given the same source.
#include "record.h"
#include "timing.h"
#include "trial.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: weft_bench [OPTION...] [KERNEL...]\n"
    "  --device NAME    weft's device; may be repeated (default: WEFT_DEVICE, else cpu)\n"
    "  --without NAMES  also time each device with these optimisations off; may be repeated\n"
    "  --peer N         the peer is the device that `weft devices` lists as opencl:N (default: 0)\n"
    "  --sizes cpu|gpu  which sizes to run (default: those for the first device)\n"
    "  --cases FILE     a table of sizes; may be repeated (default: the two in bench/kernels)\n"
    "  --rounds N       the turns that each has at a kernel (default: 5)\n";

enum { MAX_CONTENDERS = TRIAL_MAX_ENTRIES / 2, MAX_TABLES = 4, EXIT_USAGE = 2 };
enum { CHECKED, UNCHECKED, MODES };

typedef struct {
  const char *device_names[MAX_CONTENDERS], *withouts[MAX_CONTENDERS], *paths[MAX_TABLES], *sizes;
  size_t device_count, without_count, path_count, peer_index, rounds;
  char **kernels;
  int kernel_count;
} settings;

typedef struct {
  weft_device *device;
  char name[128], option[128];                       // The option is a --without, or empty.
  double log_speedups[MODES], least_speedups[MODES]; // Over the kernels of one table.
} contender;

typedef struct {
  settings chosen;
  peer_device *peer;
  contender contenders[MAX_CONTENDERS];
  size_t contender_count;
  case_list tables[MAX_TABLES];
} contest;

static bool append(const char **list, size_t *count, size_t limit) {
  if (*count == limit) return false;
  list[(*count)++] = optarg;
  return true;
}

static bool parse_number(size_t *out, size_t least, size_t most) {
  char *end = NULL;
  *out = strtoul(optarg, &end, 10);
  return end != optarg && !*end && *out >= least && *out <= most;
}

static bool parse_option(int option, settings *s) {
  switch (option) {
  case 'd': return append(s->device_names, &s->device_count, MAX_CONTENDERS);
  case 'w': return append(s->withouts, &s->without_count, MAX_CONTENDERS);
  case 'c': return append(s->paths, &s->path_count, MAX_TABLES);
  case 'p': return parse_number(&s->peer_index, 0, SIZE_MAX);
  case 'r': return parse_number(&s->rounds, 1, MAX_ROUNDS);
  case 's': s->sizes = optarg; return !strcmp(optarg, "cpu") || !strcmp(optarg, "gpu");
  default: return false;
  }
}

static bool parse_options(int argc, char **argv, settings *s) {
  static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                          {"without", required_argument, NULL, 'w'},
                                          {"peer", required_argument, NULL, 'p'},
                                          {"sizes", required_argument, NULL, 's'},
                                          {"cases", required_argument, NULL, 'c'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {0}};
  *s = (settings){.paths = {BENCH_KERNELS "/cases.tsv", BENCH_KERNELS "/more_cases.tsv"},
                  .rounds = DEFAULT_ROUNDS};
  for (int option = 0; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
    if (!parse_option(option, s)) return false;
  s->kernels = argv + optind;
  s->kernel_count = argc - optind;
  if (!s->device_count) s->device_count = 1;
  if (!s->path_count) s->path_count = 2;
  return s->device_count * (1 + s->without_count) <= MAX_CONTENDERS;
}

static weft_status add_device(contest *c, const char *name) {
  weft_device *device = NULL;
  weft_status status = weft_device_open(name, &device);
  if (status != WEFT_OK) return status;
  const weft_device_info *info = weft_device_describe(device);
  printf("%s: %s (%s)\n", info->name, info->model, info->detail);
  record_text("about", "model", info->driver, info->model);
  record_text("about", "detail", info->driver, info->detail);
  record("about", "units", info->driver, info->units);
  for (size_t i = 0; i <= c->chosen.without_count; i++) {
    contender *added = &c->contenders[c->contender_count++];
    added->device = device;
    if (i) snprintf(added->option, sizeof added->option, "--without=%s", c->chosen.withouts[i - 1]);
    snprintf(added->name, sizeof added->name, "%s%s%s", info->driver, i ? " -" : "",
             i ? c->chosen.withouts[i - 1] : "");
  }
  return WEFT_OK;
}

static bool has_kernel(const contest *c, const char *name) {
  for (size_t i = 0; i < c->chosen.path_count; i++)
    if (cases_find(&c->tables[i], name)) return true;
  return false;
}

static bool is_chosen(const settings *s, const char *name) {
  for (int i = 0; i < s->kernel_count; i++)
    if (!strcmp(s->kernels[i], name)) return true;
  return !s->kernel_count;
}

static weft_status read_tables(arena *pool, contest *c) {
  const settings *s = &c->chosen;
  bool gpu_sizes = s->sizes ? !strcmp(s->sizes, "gpu")
                            : weft_device_describe(c->contenders[0].device)->kind != WEFT_DEVICE_CPU;
  record_text("about", "sizes", "", gpu_sizes ? "gpu" : "cpu");
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < s->path_count && status == WEFT_OK; i++)
    status = cases_read(pool, s->paths[i], gpu_sizes, &c->tables[i]);
  for (int i = 0; i < s->kernel_count && status == WEFT_OK; i++)
    if (!has_kernel(c, s->kernels[i]))
      status = fail(WEFT_ERROR_ARGUMENT, "no table has the kernel `%s`", s->kernels[i]);
  return status;
}

static weft_status enter(trial *t, const contender *who, int mode) {
  const char *options[] = {"--unchecked", who->option[0] ? who->option : NULL, NULL};
  weft_status status = trial_enter(t, who->device, mode == UNCHECKED ? options : options + 1);
  if (status == WEFT_OK) return WEFT_OK;
  return fail(status, "on %s%s: %s", who->name, mode == UNCHECKED ? ", unchecked" : "", weft_last_error());
}

static void report(const char *kernel, contender *who, double peer_seconds, const runner *own) {
  double speedups[MODES];
  for (int mode = 0; mode < MODES; mode++) {
    speedups[mode] = peer_seconds / own[mode].seconds;
    who->log_speedups[mode] += log(speedups[mode]);
    who->least_speedups[mode] = fmin(who->least_speedups[mode], speedups[mode]);
  }
  record("checked", kernel, who->name, own[CHECKED].seconds);
  record("unchecked", kernel, who->name, own[UNCHECKED].seconds);
  printf("%-14s %9.3f %9.3f %10.3f %8.2fx %9.2fx %+7.0f%%  %s\n", kernel, 1e3 * peer_seconds,
         1e3 * own[CHECKED].seconds, 1e3 * own[UNCHECKED].seconds, speedups[CHECKED], speedups[UNCHECKED],
         100 * (speedups[UNCHECKED] / speedups[CHECKED] - 1), who->name);
}

static bool run_case(contest *c, const bench_case *of) {
  trial t;
  runner runners[1 + TRIAL_MAX_ENTRIES] = {{.run = trial_launch_peer, .context = &t}};
  weft_status status = trial_start(&t, of, c->peer);
  for (size_t i = 0; i < MODES * c->contender_count && status == WEFT_OK; i++) {
    status = enter(&t, &c->contenders[i / MODES], (int)(i % MODES));
    runners[1 + i] = (runner){.run = trial_launch_entry, .context = &t.entries[i]};
  }
  if (status == WEFT_OK) status = time_in_rounds(runners, 1 + t.entry_count, (int)c->chosen.rounds);
  if (status == WEFT_OK) record("peer", of->name, "", runners[0].seconds);
  for (size_t i = 0; i < c->contender_count && status == WEFT_OK; i++)
    report(of->name, &c->contenders[i], runners[0].seconds, &runners[1 + MODES * i]);
  if (status != WEFT_OK) fprintf(stderr, "%s: %s\n", of->name, weft_last_error());
  fflush(stdout);
  trial_end(&t);
  return status == WEFT_OK;
}

static void summarise(const contender *who, int count) {
  double checked = exp(who->log_speedups[CHECKED] / count);
  double unchecked = exp(who->log_speedups[UNCHECKED] / count);
  printf("%-45s %8.2fx %9.2fx %+7.0f%%  %s\n", "geometric mean", checked, unchecked,
         100 * (unchecked / checked - 1), who->name);
  printf("%-45s %8.2fx %9.2fx %8s  %s\n", "least", who->least_speedups[CHECKED],
         who->least_speedups[UNCHECKED], "", who->name);
}

static bool run_table(contest *c, const case_list *table) {
  for (contender *who = c->contenders; who < c->contenders + c->contender_count; who++) {
    for (int mode = 0; mode < MODES; mode++) {
      who->log_speedups[mode] = 0;
      who->least_speedups[mode] = INFINITY;
    }
  }
  int tried = 0;
  int passed = 0;
  for (size_t i = 0; i < table->count; i++) {
    if (!is_chosen(&c->chosen, table->items[i].name)) continue;
    tried++;
    passed += run_case(c, &table->items[i]);
  }
  for (size_t i = 0; passed > 1 && i < c->contender_count; i++) summarise(&c->contenders[i], passed);
  return passed == tried;
}

static bool run_contest(contest *c) {
  printf("peer: %s (%s)\n", peer_name(c->peer), peer_driver(c->peer));
  record_text("about", "peer", "", peer_driver(c->peer));
  printf("\n%45s %20s %8s\n", "milliseconds", "speed-up over peer", "cost of");
  printf("%-14s %9s %9s %10s %9s %10s %8s  %s\n", "kernel", "peer", "checked", "unchecked", "checked",
         "unchecked", "checks", "device");
  bool agrees = true;
  for (size_t i = 0; i < c->chosen.path_count; i++) agrees &= run_table(c, &c->tables[i]);
  puts(agrees ? "\nAll results agree with the peer's." : "\nSome kernels FAILED, and are left out above.");
  return agrees;
}

int main(int argc, char **argv) {
  contest c = {0};
  if (!parse_options(argc, argv, &c.chosen)) {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  arena pool = {0};
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < c.chosen.device_count && status == WEFT_OK; i++)
    status = add_device(&c, c.chosen.device_names[i]);
  if (status == WEFT_OK) status = read_tables(&pool, &c);
  if (status == WEFT_OK) status = peer_open(c.chosen.peer_index, &c.peer);
  if (status != WEFT_OK) fprintf(stderr, "weft_bench: %s\n", weft_last_error());
  bool has_passed = status == WEFT_OK && run_contest(&c);

  peer_close(c.peer);
  arena_free(&pool);
  return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
