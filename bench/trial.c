#include "trial.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

enum { TIMED_LAUNCHES = 5, INTEGERS_PER_DIFFERENCE = 300 };

static weft_status integers_agree(const int32_t *found, const int32_t *expected, size_t count) {
  size_t differences = 0;
  for (size_t i = 0; i < count; i++) differences += found[i] != expected[i];
  if (differences <= count / INTEGERS_PER_DIFFERENCE) return WEFT_OK;
  return fail(WEFT_ERROR_FAULT, "%zu of %zu elements differ from the peer's", differences, count);
}

static double element(weft_dtype dtype, const void *data, size_t i) {
  return dtype == WEFT_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
}

weft_status results_agree(weft_dtype dtype, const void *found, const void *expected, size_t count) {
  if (dtype == WEFT_I32) return integers_agree(found, expected, count);
  double tolerance = dtype == WEFT_F32 ? 1e-4 : 1e-12;
  double typical = 0;
  for (size_t i = 0; i < count; i++) typical += fabs(element(dtype, expected, i));
  typical /= (double)count;
  for (size_t i = 0; i < count; i++) {
    double ours = element(dtype, found, i);
    double theirs = element(dtype, expected, i);
    if (!isfinite(typical) || !(fabs(ours - theirs) <= tolerance * (fabs(theirs) + typical)))
      return fail(WEFT_ERROR_FAULT, "element %zu is %.17g, but the peer's is %.17g", i, ours, theirs);
  }
  return WEFT_OK;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static weft_status time_launches(weft_status (*launch)(const void *context), const void *context,
                                 double *seconds) {
  double times[TIMED_LAUNCHES];
  for (int i = 0; i < TIMED_LAUNCHES; i++) {
    double start = clock_now();
    weft_status status = launch(context);
    times[i] = clock_now() - start;
    if (status != WEFT_OK) return status;
  }
  qsort(times, TIMED_LAUNCHES, sizeof *times, compare_times);
  *seconds = times[TIMED_LAUNCHES / 2];
  return WEFT_OK;
}

static weft_status compile(const bench_case *of, const char *option, weft_kernel **out) {
  weft_module *module = NULL;
  weft_status status = weft_module_compile(of->source, (const char *[]){option, NULL}, &module);
  if (status == WEFT_OK) status = weft_module_kernel(module, of->name, out);
  weft_module_release(module);
  return status;
}

static weft_status make_data(trial *t) {
  const weft_kernel_info *kernel = weft_kernel_describe(t->kernels[0]);
  if (kernel->parameter_count != t->of->argument_count)
    return fail(WEFT_ERROR_ARGUMENT, "the case's arguments do not fit %s", kernel->signature);
  size_t largest = 1;
  for (size_t i = 0; i < t->of->argument_count; i++) {
    size_t bytes = case_data_bytes(&t->of->arguments[i]);
    t->inputs[i] = case_make_data(&t->of->arguments[i], i + 1);
    if (!t->inputs[i]) return fail_out_of_memory();
    if (!kernel->parameters[i]->writes) continue;
    t->expected[i] = malloc(bytes);
    if (!t->expected[i]) return fail_out_of_memory();
    if (bytes > largest) largest = bytes;
  }
  t->scratch = malloc(largest);
  return t->scratch ? WEFT_OK : fail_out_of_memory();
}

typedef struct {
  peer_kernel *kernel;
  const weft_range *range;
} peer_work;

static weft_status launch_on_peer(const void *context) {
  const peer_work *work = context;
  return peer_launch(work->kernel, work->range);
}

static weft_status run_peer(trial *t, peer_device *peer, double *seconds) {
  const bench_case *of = t->of;
  peer_arg args[CASE_MAX_ARGUMENTS] = {0};
  for (size_t i = 0; i < of->argument_count; i++)
    args[i] = (peer_arg){of->arguments[i].count ? PEER_BUFFER : PEER_VALUE, t->inputs[i],
                         case_data_bytes(&of->arguments[i])};

  peer_work work = {.range = &of->range};
  weft_status status = peer_compile(peer, of->source, NULL, of->name, &work.kernel);
  if (status == WEFT_OK) status = peer_bind(work.kernel, args, of->argument_count);
  if (status == WEFT_OK) status = launch_on_peer(&work);
  for (size_t i = 0; i < of->argument_count && status == WEFT_OK; i++)
    if (t->expected[i]) status = peer_read(work.kernel, i, t->expected[i], args[i].size);
  if (status == WEFT_OK && t->is_timed) status = time_launches(launch_on_peer, &work, seconds);
  peer_release(work.kernel);
  return status;
}

weft_status trial_start(trial *t, const bench_case *of, bool is_timed, peer_device *peer,
                        double *peer_seconds) {
  *t = (trial){.of = of, .is_timed = is_timed};
  weft_status status = compile(of, NULL, &t->kernels[0]);
  if (status == WEFT_OK) status = compile(of, "--unchecked", &t->kernels[1]);
  if (status == WEFT_OK) status = make_data(t);
  return status == WEFT_OK ? run_peer(t, peer, peer_seconds) : status;
}

typedef struct {
  const bench_case *of;
  weft_kernel *kernel;
  weft_device *device;
  weft_buffer *buffers[CASE_MAX_ARGUMENTS];
  weft_arg args[CASE_MAX_ARGUMENTS];
} weft_work;

static weft_status launch_on_weft(const void *context) {
  const weft_work *work = context;
  weft_status status =
      weft_launch(work->kernel, work->device, &work->of->range, work->args, work->of->argument_count);
  return status == WEFT_OK ? weft_device_sync(work->device) : status;
}

static weft_status bind_argument(const trial *t, weft_work *work, size_t i) {
  const case_argument *argument = &t->of->arguments[i];
  int64_t count = (int64_t)argument->count;
  weft_status status =
      count ? weft_buffer_create(work->device, argument->dtype, 1, &count, t->inputs[i], &work->buffers[i])
            : WEFT_OK;
  work->args[i] = count ? weft_arg_buffer(work->buffers[i]) : weft_arg_float(argument->value);
  return status;
}

static weft_status check_result(const trial *t, const weft_work *work, size_t i) {
  const case_argument *argument = &t->of->arguments[i];
  weft_status status = weft_buffer_read(work->buffers[i], 0, argument->count, t->scratch);
  if (status == WEFT_OK) status = results_agree(argument->dtype, t->scratch, t->expected[i], argument->count);
  if (status == WEFT_OK) return WEFT_OK;
  return fail(status, "`%s`: %s", weft_kernel_describe(work->kernel)->parameters[i]->name, weft_last_error());
}

weft_status trial_run(trial *t, weft_device *device, bool unchecked, double *seconds) {
  size_t count = t->of->argument_count;
  weft_work work = {.of = t->of, .kernel = t->kernels[unchecked], .device = device};
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < count && status == WEFT_OK; i++) status = bind_argument(t, &work, i);
  if (status == WEFT_OK) status = launch_on_weft(&work);
  for (size_t i = 0; i < count && status == WEFT_OK; i++)
    if (t->expected[i]) status = check_result(t, &work, i);
  if (status == WEFT_OK && t->is_timed) status = time_launches(launch_on_weft, &work, seconds);
  for (size_t i = 0; i < count; i++) weft_buffer_release(work.buffers[i]);
  return status;
}

void trial_end(trial *t) {
  for (size_t i = 0; i < CASE_MAX_ARGUMENTS; i++) {
    free(t->inputs[i]);
    free(t->expected[i]);
  }
  free(t->scratch);
  weft_kernel_release(t->kernels[0]);
  weft_kernel_release(t->kernels[1]);
}
