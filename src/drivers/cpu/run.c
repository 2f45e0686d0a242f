// Cutting a launch into groups and chunks, and sharing them among threads.
#include "base/clock.h"
#include "base/counts.h"
#include "base/memory.h"
#include "base/processor.h"
#include "drivers/cpu/cpu.h"
#include "drivers/cpu/pool.h"
#include "runtime/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  SHORT_AXIS = 16,            // Below this, a row leaves most of a gang idle.
  LONGEST_ROW = 16384,        // Of a free group.
  PLANNED_ROW = 256,          // Of a free group, until the launch runs. The fallback interpreter keeps it.
  EVEN_GROUPS = 16,           // Free groups for a thread, so that a slow core can be helped,
  UNEVEN_GROUPS = 128,        // or if items may differ in length.
  MOST_CHUNK_ITEMS = 1 << 18, // Between looks at the cancel flag.
  SQUARES_PER_TILE = 4,       // A taller tile wastes less of the lines at its columns' ends.
  FEW_ARGUMENTS = 32,
  // Operations on whole gangs that take about as long as waking a thread does.
  QUICK_COST = 40000
};

// In seconds: work that is over by the time another thread would have woken.
static const double brief_time = 30e-6;
static const double progress_interval = 0.01;

static uint64_t product(const uint64_t sizes[3]) { return sizes[0] * sizes[1] * sizes[2]; }

static void choose_group(driver_range *range) {
  uint64_t row = range->size[0];
  int long_axis = range->size[1] >= SHORT_AXIS ? 1 : 2;
  range->group[0] = least(row, PLANNED_ROW);
  range->group[1] = range->group[2] = 1;
  if (row < SHORT_AXIS && range->size[long_axis] >= SHORT_AXIS)
    range->group[long_axis] = row == 1 ? 64 : row < 4 ? 32 : 16;
}

void cpu_plan(driver_device *device, const ir_kernel *kernel, driver_range *range, ir_variant *variant) {
  (void)device;
  variant->partial_groups = !kernel->cooperates;
  if (variant->group[0]) return;
  if (!kernel->sees_groups) {
    choose_group(range);
    variant->wide = range->offset[0] + range->size[0] + LONGEST_ROW > INT32_MAX;
  }
  // Gangs span rows only if the code knows the group.
  if (range->group[0] < SHORT_AXIS && product(range->group) >= SHORT_AXIS)
    for (int axis = 0; axis < 3; axis++) variant->group[axis] = (uint32_t)range->group[axis];
}

// How many threads the launch can keep busy for longer than it takes to wake them.
static uint64_t worthwhile_threads(const driver_launch *launch) {
  const cpu_code *code = (const cpu_code *)launch->code;
  const driver_range *range = &launch->range;
  uint64_t gangs = code->has_free_group
                       ? divide_up(range->size[0], code->emitted.gang) * range->size[1] * range->size[2]
                       : product(range->group_count) * divide_up(range->group[0], code->emitted.gang) *
                             range->group[1] * range->group[2];
  uint64_t cost = 0;
  if (__builtin_mul_overflow(gangs, code->emitted.cost ? code->emitted.cost : 1, &cost)) return UINT64_MAX;
  return cost / QUICK_COST + 1;
}

bool cpu_is_quick(const driver_launch *launch) {
  return ((const cpu_code *)launch->code)->entry && worthwhile_threads(launch) == 1 &&
         processor_has_default_floats();
}

typedef struct {
  const cpu_code *code;
  c_launch launch;
  uint64_t scratch_bytes, group_count, threads;
  cpu_division division;
  double deadline;               // After which no chunk is begun.
  _Atomic uint64_t *groups_done; // NULL for a launch that stays in one piece.
  atomic_bool has_stopped;
  _Alignas(MEMORY_ALIGNMENT) _Atomic uint64_t busy_nanoseconds;
} shared_launch;

static bool is_uneven(const shared_launch *job) { return job->code->emitted.cost == UINT64_MAX; }

static bool must_stop(const shared_launch *job) {
  return job->has_stopped || __atomic_load_n(job->launch.cancel, __ATOMIC_RELAXED);
}

// Progress is told seldom, since all threads write it and it lies beside what their loops poll.
static void run_chunks(shared_launch *job, int member, void *scratch) {
  double since = clock_now(), now = since, told_at = since;
  uint64_t passed = 0, first = 0, end = 0, untold = 0, much = job->group_count / job->threads / 4;
  while (now < job->deadline && !must_stop(job) &&
         cpu_take_chunk(&job->division, member, &passed, &first, &end)) {
    if (job->code->entry(&job->launch, first, end, scratch)) job->has_stopped = true;
    untold += end - first;
    now = clock_now();
    if (now - told_at < progress_interval && untold < much) continue;
    *job->groups_done += untold;
    untold = 0;
    told_at = now;
  }
  if (untold) *job->groups_done += untold;
  job->busy_nanoseconds += (uint64_t)(1e9 * (now - since));
}

// A thread that gets no scratch memory leaves the work to the others.
static void take_part(void *context, int member) {
  shared_launch *job = context;
  void *scratch = job->scratch_bytes ? memory_allocate(job->scratch_bytes, false) : NULL;
  if (job->scratch_bytes && !scratch) return;
  run_chunks(job, member, scratch);
  memory_free(scratch, job->scratch_bytes);
}

static bool run_in_one_piece(shared_launch *job) {
  void *scratch = job->scratch_bytes ? memory_allocate(job->scratch_bytes, false) : NULL;
  if (job->scratch_bytes && !scratch) return false;
  if (job->code->entry(&job->launch, 0, job->group_count, scratch)) job->has_stopped = true;
  memory_free(scratch, job->scratch_bytes);
  return true;
}

// Even if all the work lies in one share, its first chunk must be too small to hold up the rest.
static void divide(shared_launch *job, cpu_share *shares, uint64_t count, uint64_t first) {
  job->division = (cpu_division){.shares = shares,
                                 .count = count,
                                 .parts = is_uneven(job) || count == 1 ? 4 * job->threads : 4,
                                 .most_chunk = divide_up(MOST_CHUNK_ITEMS, product(job->launch.group))};
  cpu_divide(&job->division, first, job->group_count);
}

// Gives the first group that it has left.
static uint64_t run_alone(shared_launch *job, double seconds) {
  cpu_share all;
  divide(job, &all, 1, 0);
  job->deadline = clock_now() + seconds;
  take_part(job, 0);
  job->division.shares = NULL;
  return all.next;
}

static void run_together(shared_launch *job, uint64_t first) {
  uint64_t threads = least(job->threads, job->group_count - first);
  cpu_share shares[threads];
  divide(job, shares, settings_optimises(IR_OPT_SHARES) ? threads : 1, first);
  job->deadline = INFINITY;
  cpu_pool_run(take_part, job, (int)threads, job->launch.cancel);
  job->division.shares = NULL;
}

// How long a kernel's loops take is known only from its last launch. If by that this one is brief, it begins
// alone, and wakes the others only if that proves wrong.
static bool run_in_chunks(shared_launch *job, cpu_code *code) {
  double items = (double)product(job->launch.size), expected = code->seconds_an_item * items;
  bool seems_brief = expected > 0 && expected < brief_time && settings_optimises(IR_OPT_BRIEF_LAUNCHES);
  uint64_t first = 0;
  if (job->threads == 1 || seems_brief) first = run_alone(job, job->threads == 1 ? INFINITY : brief_time);
  if (job->threads > 1 && first < job->group_count && !must_stop(job)) run_together(job, first);
  code->seconds_an_item = 1e-9 * (double)job->busy_nanoseconds / items;
  return *job->groups_done == job->group_count;
}

// Gives the scratch memory that a thread needs.
static uint64_t translate_arguments(const driver_launch *launch, uint64_t scratch_bytes, c_argument *out) {
  for (size_t i = 0; i < launch->kernel->parameters.count; i++) {
    const driver_argument *argument = &launch->arguments[i];
    ir_parameter_kind kind = launch->kernel->parameters.items[i].kind;
    out[i] = (c_argument){kind == IR_PARAMETER_SCALAR ? argument->bits : (uintptr_t)argument->memory.host,
                          argument->memory.size};
    if (kind != IR_PARAMETER_LOCAL) continue;
    out[i].value = divide_up(scratch_bytes, MEMORY_ALIGNMENT) * MEMORY_ALIGNMENT;
    scratch_bytes = out[i].value + out[i].size;
  }
  return scratch_bytes;
}

static void cut_range(shared_launch *job, const driver_range *range) {
  c_launch *launch = &job->launch;
  launch->rank = range->rank;
  for (int axis = 0; axis < 3; axis++) {
    launch->size[axis] = range->size[axis];
    launch->group[axis] = range->group[axis];
    launch->offset[axis] = range->offset[axis];
    launch->group_count[axis] = range->group_count[axis];
  }
  if (job->code->has_free_group) {
    uint64_t gang = job->code->emitted.gang;
    uint64_t wanted = job->groups_done ? job->threads * (is_uneven(job) ? UNEVEN_GROUPS : EVEN_GROUPS) : 1;
    uint64_t row = least(least(divide_up(product(range->size), wanted), range->size[0]), LONGEST_ROW);
    uint64_t squares = least(product(range->size) / (wanted * gang * gang), SQUARES_PER_TILE);
    if (job->code->emitted.wants_tiles && range->size[1] > 1 && squares) {
      row = gang;
      launch->group[1] = squares * gang;
      launch->group_count[1] = divide_up(range->size[1], launch->group[1]);
    }
    launch->group[0] = divide_up(row, gang) * gang;
    launch->group_count[0] = divide_up(range->size[0], launch->group[0]);
  }
  job->group_count = product(launch->group_count);
  job->threads = least(job->threads, job->group_count);
}

weft_status cpu_run(driver_device *device, const driver_launch *launch, driver_report *report) {
  (void)device;
  cpu_code *code = (cpu_code *)launch->code;
  if (!code->entry) return check_interpret(&code->interpreted, launch, report);
  int threads = 1;
  // The number of threads must not change a sum.
  bool keeps_order = code->emitted.program->sums_atomically;
  uint64_t worthwhile = keeps_order ? 1 : worthwhile_threads(launch);
  weft_status status = worthwhile > 1 ? settings_threads(&threads) : WEFT_OK;
  if (status != WEFT_OK) return status;
  size_t count = launch->kernel->parameters.count;
  c_argument few[FEW_ARGUMENTS], *arguments = count <= FEW_ARGUMENTS ? few : calloc(count, sizeof *arguments);
  if (!arguments) return fail_out_of_memory();

  shared_launch job = {.code = code,
                       .launch = {.arguments = arguments,
                                  .fault = &report->fault,
                                  .cancel = launch->cancel,
                                  .log = report->log},
                       .threads = least((uint64_t)threads, worthwhile),
                       .groups_done = worthwhile > 1 ? &report->groups_done : NULL};
  job.scratch_bytes = translate_arguments(launch, code->emitted.scratch_bytes, arguments);
  cut_range(&job, &launch->range);
  if (job.groups_done) report->group_count = job.group_count;
  bool has_run = job.groups_done ? run_in_chunks(&job, code) : run_in_one_piece(&job);
  if (arguments != few) free(arguments);

  const ir_program *program = code->emitted.program;
  if (report->fault.site > program->sites.count)
    return fail(WEFT_ERROR_FAULT, "%s: the kernel overwrote weft's own memory", launch->kernel->name);
  if (report->fault.site) report->site = *program->sites.items[report->fault.site - 1];
  if (has_run || job.has_stopped) return WEFT_OK;
  return fail(WEFT_ERROR_MEMORY, "%s: no room for a group's %" PRIu64 " bytes of local and private memory",
              launch->kernel->name, job.scratch_bytes);
}
