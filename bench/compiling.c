// The CPU time and peak memory of compiling, as kernels grow and when they pass a limit. Each figure comes
// from a process of its own, which may have 1 GB of addresses. It prints the tables of docs/limits.md.
#define _XOPEN_SOURCE 700
#include "drivers/cpu/compiler.h"
#include "runtime/settings.h"
#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ADDRESSES = 1000000000, REPEATS = 5 };
static const double BRIEF = 0.05; // Seconds. What is quicker is repeated, and the fastest counts.

typedef struct {
  arena pool;
  const kernel_shape *shape;
  size_t count;
  const char *target; // Or NULL, for the C compiler's share.
} measurement;

static double seconds_of(int who) {
  struct rusage used;
  getrusage(who, &used);
  return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

static long peak_megabytes(void) {
  struct rusage used;
  getrusage(RUSAGE_SELF, &used);
#ifdef __APPLE__
  used.ru_maxrss /= 1024;
#endif
  return used.ru_maxrss / 1024;
}

// From the source to the target's text, for the last kernel.
static weft_status translate(const measurement *job, const char *source, char **out) {
  weft_module *module = NULL;
  weft_status status = weft_module_compile(source, (const char *[]){job->shape->option, NULL}, &module);
  const weft_module_info *info = weft_module_describe(module);
  if (status == WEFT_OK)
    status = weft_module_emit(module, info->kernel_names[info->kernel_count - 1],
                              job->target ? job->target : "c", NULL, out);
  weft_module_release(module);
  return status;
}

static void time_c_compiler(measurement *job, const char *source) {
  char *emitted = NULL;
  c_isa isa = C_ISA_BASELINE;
  weft_status status = translate(job, source, &emitted);
  if (status == WEFT_OK) status = settings_isa(&isa);
  if (status != WEFT_OK) arena_abandon(&job->pool, status);
  cpu_compiler compiler = cpu_compiler_find(&job->pool);
  double start = seconds_of(RUSAGE_CHILDREN);
  library_close(cpu_compiler_load(&job->pool, &compiler, emitted, isa));
  printf(" %.0f |", 1e3 * (seconds_of(RUSAGE_CHILDREN) - start));
  weft_free(emitted);
}

static void time_weft(measurement *job, const char *source) {
  const char *refusal = job->shape->refusal;
  double least = 0;
  for (int repeat = 0; repeat < REPEATS && least < BRIEF; repeat++) {
    char *emitted = NULL;
    double start = seconds_of(RUSAGE_SELF);
    weft_status status = translate(job, source, &emitted);
    double seconds = seconds_of(RUSAGE_SELF) - start;
    weft_free(emitted);
    if (refusal && status == WEFT_OK) arena_fail(&job->pool, WEFT_ERROR_INTERNAL, "it was not refused");
    if (status != WEFT_OK && !(refusal && strstr(weft_last_error(), refusal)))
      arena_abandon(&job->pool, status);
    if (!repeat || seconds < least) least = seconds;
  }
  printf(" %.*f / %ld |", least < 0.01, 1e3 * least, peak_megabytes());
}

static void measure(void *context) {
  measurement *job = context;
  (job->target ? time_weft : time_c_compiler)(job, shape_source(&job->pool, job->shape, job->count));
}

static bool print_cell(const kernel_shape *shape, size_t factor, const char *target) {
  fflush(stdout);
  if (fork() == 0) {
    if (target) setrlimit(RLIMIT_AS, &(struct rlimit){MOST_ADDRESSES, MOST_ADDRESSES});
    measurement job = {.shape = shape, .count = factor * shape->count, .target = target};
    weft_status status = arena_run(&job.pool, measure, &job);
    if (status != WEFT_OK) fprintf(stderr, "\nweft_compiling: %s: %s\n", shape->name, weft_last_error());
    exit(status != WEFT_OK);
  }
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

static bool print_growth(void) {
  bool ok = true;
  puts("| Kernel of | 1× is | C: 1× | 10× | 100× | CUDA: 10× | 100× | OpenCL: 10× | 100× |\n"
       "|---|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const kernel_shape *shape = usual_shapes; shape->name; shape++) {
    printf("| %s | %zu |", shape->name, shape->count);
    ok &= print_cell(shape, 1, "c");
    for (const char *const *target = (const char *[]){"c", "cuda", "opencl", NULL}; *target; target++) {
      ok &= print_cell(shape, 10, *target);
      ok &= print_cell(shape, 100, *target);
    }
    puts("");
  }
  return ok;
}

static bool print_c_compiler(void) {
  bool ok = true;
  puts("| Kernel of | 1× | 10× |\n|---|--:|--:|");
  for (const kernel_shape *shape = usual_shapes; shape->name; shape++) {
    printf("| %s |", shape->name);
    ok &= print_cell(shape, 1, NULL);
    ok &= print_cell(shape, 10, NULL);
    puts("");
  }
  return ok;
}

static bool print_refusals(void) {
  bool ok = true;
  puts("| Too much | Refused in |\n|---|--:|");
  for (const kernel_shape *shape = excessive_shapes; shape->name; shape++) {
    printf("| %s |", shape->name);
    ok &= print_cell(shape, 1, "c");
    puts("");
  }
  return ok;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    bool (*print)(void);
  } tables[] = {{"growth", print_growth}, {"cc", print_c_compiler}, {"refusals", print_refusals}};
  for (size_t k = 0; argc == 2 && k < COUNT_OF(tables); k++)
    if (strcmp(argv[1], tables[k].name) == 0) return tables[k].print() ? EXIT_SUCCESS : EXIT_FAILURE;
  fputs("usage: weft_compiling growth|cc|refusals\n", stderr);
  return 2;
}
