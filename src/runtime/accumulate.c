#include "runtime/accumulate.h"

#include "base/counts.h"
#include "base/embedded.h"
#include "ir/chunks.h"
#include "runtime/ahead.h"
#include "runtime/task.h"

#include <stdlib.h>
#include <string.h>

// None of these may depend on the number of threads or processors: they fix the order of the sums.
enum {
  HOST_PRIVATE_CELLS = 64,
  HOST_GROUP_ITEMS = 32,
  HOST_CHUNKS = 256,
  DEVICE_PRIVATE_CELLS = 256,
  DEVICE_GROUP_ITEMS = 256,
  DEVICE_CHUNKS = 1024,
  FEW_LONG_ROWS = 8,
  MOST_ROW_BYTES = 256 << 20,
  MOST_TURNS = 1 << 30,
  FOLD_GROUP_ITEMS = 64
};

typedef struct kernel_twin {
  struct kernel_twin *next;
  ir_variant variant; // With the plans, what it was made for.
  ir_sum_plan *plans;
  bool is_for_host;
  arena pool;
  weft_kernel kernel;  // It shares the original's module, and so its count of references.
  weft_kernel **folds; // By parameter.
} kernel_twin;

static bool is_target(const ir_parameter *parameter) {
  return parameter->kind == IR_PARAMETER_BUFFER && parameter->accumulates &&
         weft_dtype_size(parameter->dtype) >= 4;
}

static ir_sum_plan plan_of(const ir_parameter *parameter, size_t cells, bool on_host) {
  if (!is_target(parameter)) return (ir_sum_plan){0};
  if (cells <= (on_host ? HOST_PRIVATE_CELLS : DEVICE_PRIVATE_CELLS))
    return (ir_sum_plan){.private_cells = (uint32_t)cells};
  // Atomic adds of integers give the same in any order.
  return (ir_sum_plan){.in_row = on_host && parameter->dtype >= WEFT_F32};
}

// Code from ahead of time has two twins: one for targets that all have one cell, and one that takes every
// target for a long one.
static bool uses_built_twins(const launch_call *call) {
  return call->kernel->module->built && call->queue->device->driver == &cpu_driver &&
         ahead_is_possible(call->kernel);
}

static ir_sum_plan plan_for(const launch_call *call, size_t index) {
  const ir_parameter *parameters = call->kernel->ir->parameters.items;
  if (!is_target(&parameters[index])) return (ir_sum_plan){0};
  size_t cells = call->args[index].as.buffer->info.count;
  bool is_built = cells && uses_built_twins(call);
  for (size_t i = 0; is_built && i < call->count; i++)
    if (is_target(&parameters[i]) && call->args[i].as.buffer->info.count != 1) cells = SIZE_MAX;
  return plan_of(&parameters[index], cells, device_is_host(call->queue->device));
}

static bool has_plan(ir_sum_plan plan) { return plan.private_cells || plan.in_row; }

bool accumulate_applies(const launch_call *call) {
  if (call->queue->device->driver == &check_driver)
    return false; // It is the oracle, and runs in order anyway.
  for (size_t i = 0; i < call->count; i++)
    if (has_plan(plan_for(call, i))) return true;
  return false;
}

// ---- Twins ----

// The twin that is wanted: for a call, or else for the host and targets of so many cells.
typedef struct {
  weft_kernel *original;
  const ir_variant *variant;
  const launch_call *call;
  size_t cells;
  kernel_twin *twin;
} making;

static ir_sum_plan wanted_plan(const making *wanted, size_t index) {
  return wanted->call ? plan_for(wanted->call, index)
                      : plan_of(&wanted->original->ir->parameters.items[index], wanted->cells, true);
}

static bool is_wanted_for_host(const making *wanted) {
  return !wanted->call || device_is_host(wanted->call->queue->device);
}

static void compile_fold(kernel_twin *twin, size_t index, weft_dtype dtype) {
  static const char *const types[] = {
      [WEFT_I32] = "-DT=int",   [WEFT_U32] = "-DT=uint",  [WEFT_I64] = "-DT=long",
      [WEFT_U64] = "-DT=ulong", [WEFT_F32] = "-DT=float", [WEFT_F64] = "-DT=double"};
  weft_module *module = NULL;
  weft_status status = weft_module_compile(embedded_text("runtime/fold.cl"),
                                           (const char *[]){types[dtype], "--unchecked", NULL}, &module);
  if (status == WEFT_OK)
    status = weft_module_kernel(module, twin->plans[index].in_row ? "fold_by_items" : "fold_by_groups",
                                &twin->folds[index]);
  weft_module_release(module);
  if (status != WEFT_OK) arena_abandon(&twin->pool, status);
  twin->folds[index]->role = "fold";
  ahead_attach(twin->folds[index]->module, twin->kernel.module->built);
}

static void make_twin(void *context) {
  const making *wanted = context;
  kernel_twin *twin = wanted->twin;
  const weft_kernel *original = wanted->original;
  size_t count = original->ir->parameters.count;
  twin->kernel.module = original->module;
  twin->plans = ARENA_ARRAY(&twin->pool, ir_sum_plan, count);
  twin->folds = ARENA_ARRAY(&twin->pool, weft_kernel *, count);
  text role = {.pool = &twin->pool};
  for (size_t i = 0; i < count; i++) {
    twin->plans[i] = wanted_plan(wanted, i);
    text_format(&role, "%u %d,", twin->plans[i].private_cells, twin->plans[i].in_row);
    if (has_plan(twin->plans[i])) compile_fold(twin, i, original->ir->parameters.items[i].dtype);
  }
  const ir_module *module = ir_chunk_kernel(&twin->pool, original->ir_module, original->ir, &twin->variant,
                                            twin->plans, twin->is_for_host ? IR_CPU_STACK_BYTES : 0);
  twin->kernel.role = text_string(&role);
  twin->kernel.info = original->info;
  twin->kernel.ir_module = module;
  twin->kernel.ir = module->kernels.items[0];
  twin->kernel.sizes_memory = ARENA_ARRAY(&twin->pool, bool, twin->kernel.ir->parameters.count);
  twin->kernel.original = original;
}

static void release_twin(kernel_twin *twin, size_t parameter_count) {
  for (size_t i = 0; twin->folds && i < parameter_count; i++) weft_kernel_release(twin->folds[i]);
  kernel_release_codes(&twin->kernel);
  arena_free(&twin->pool);
  free(twin);
}

void accumulate_release_twins(weft_kernel *kernel) {
  for (kernel_twin *twin = kernel->twins, *next = NULL; twin; twin = next) {
    next = twin->next;
    release_twin(twin, kernel->ir->parameters.count);
  }
}

static bool suits(const kernel_twin *twin, const making *wanted) {
  for (size_t i = 0; i < wanted->original->ir->parameters.count; i++) {
    ir_sum_plan plan = wanted_plan(wanted, i);
    if (plan.private_cells != twin->plans[i].private_cells || plan.in_row != twin->plans[i].in_row)
      return false;
  }
  const ir_variant *variant = wanted->variant;
  return twin->is_for_host == is_wanted_for_host(wanted) &&
         memcmp(twin->variant.group, variant->group, sizeof variant->group) == 0 &&
         memcmp(twin->variant.counts, variant->counts, sizeof variant->counts) == 0;
}

// The list only grows, so it needs no lock. Racing threads may each add the same twin.
static weft_status find_twin(making wanted, kernel_twin **out) {
  weft_kernel *original = wanted.original;
  for (*out = original->twins; *out; *out = (*out)->next)
    if (suits(*out, &wanted)) return WEFT_OK;

  kernel_twin *twin = wanted.twin = calloc(1, sizeof *twin);
  if (!twin) return fail_out_of_memory();
  twin->variant = *wanted.variant;
  twin->is_for_host = is_wanted_for_host(&wanted);
  weft_status status = arena_run(&twin->pool, make_twin, &wanted);
  if (status != WEFT_OK) {
    release_twin(twin, original->ir->parameters.count);
    return status;
  }
  twin->next = original->twins;
  while (!atomic_compare_exchange_weak(&original->twins, &twin->next, twin)) continue;
  *out = twin;
  return WEFT_OK;
}

// ---- Ahead of time ----

static const size_t built_group[3] = {HOST_GROUP_ITEMS, 1, 1};

static bool has_twin(const weft_kernel *kernel, size_t cells) {
  for (size_t i = 0; i < kernel->ir->parameters.count; i++)
    if (has_plan(plan_of(&kernel->ir->parameters.items[i], cells, true))) return true;
  return false;
}

bool accumulate_always_applies(const weft_kernel *kernel) { return has_twin(kernel, SIZE_MAX); }

weft_status accumulate_visit_built(weft_kernel *kernel, const size_t *group, accumulate_visitor *visit,
                                   void *context) {
  static const size_t lengths[] = {1, SIZE_MAX}, fold_group[3] = {FOLD_GROUP_ITEMS, 1, 1};
  if (!kernel->ir->sees_groups) group = built_group;
  ir_variant variant = {.group = {(uint32_t)group[0], (uint32_t)group[1], (uint32_t)group[2]}};
  for (size_t k = 0; k < COUNT_OF(lengths); k++) {
    if (!has_twin(kernel, lengths[k])) continue;
    kernel_twin *twin = NULL;
    weft_status status = find_twin((making){kernel, &variant, .cells = lengths[k]}, &twin);
    if (status != WEFT_OK) return status;
    visit(&twin->kernel, group, context);
    for (size_t i = 0; i < kernel->ir->parameters.count; i++)
      if (twin->folds[i]) visit(twin->folds[i], twin->plans[i].in_row ? NULL : fold_group, context);
  }
  return WEFT_OK;
}

// ---- Launching ----

static void choose_group(const launch_call *call, driver_range *range) {
  const weft_device *device = call->queue->device;
  // OpenCL on a CPU keeps the private sums of a whole group on one thread's stack.
  bool is_cpu = device->info.kind == WEFT_DEVICE_CPU;
  uint64_t room = least(is_cpu ? HOST_GROUP_ITEMS : DEVICE_GROUP_ITEMS, device->info.max_group_items);
  for (uint64_t axis = 0; axis < range->rank; axis++) {
    // The last axis takes what is left, so that small ranges share their code with large ones.
    uint64_t most = least(room, device->info.max_group[axis]), *group = &range->group[axis];
    for (*group = 1; 2 * *group <= most && (*group < range->size[axis] || axis + 1 == range->rank);)
      *group *= 2;
    if (uses_built_twins(call)) *group = built_group[axis];
    range->group_count[axis] = divide_up(range->size[axis], *group);
    room /= *group;
  }
}

static uint64_t count_turns(const launch_call *call, const kernel_twin *twin, const driver_range *range,
                            uint64_t groups) {
  uint64_t chunks = twin->is_for_host ? HOST_CHUNKS : DEVICE_CHUNKS,
           items = range->size[0] * range->size[1] * range->size[2];
  for (size_t i = 0; i < call->count; i++) {
    if (!twin->plans[i].in_row) continue;
    // Clearing and folding the rows should not cost more than filling them.
    const weft_buffer_info *target = &call->args[i].as.buffer->info;
    chunks =
        least(chunks, least(greatest(items / target->count, FEW_LONG_ROWS), MOST_ROW_BYTES / target->bytes));
  }
  return least(divide_up(groups, greatest(chunks, 1)), MOST_TURNS);
}

// Each fold follows the last event, and takes its place.
static weft_status fold(const launch_call *call, const kernel_twin *twin, size_t index, weft_arg rows,
                        uint64_t chunks, weft_event **last) {
  size_t cells = call->args[index].as.buffer->info.count;
  size_t group =
      twin->plans[index].in_row ? 0 : least(FOLD_GROUP_ITEMS, call->queue->device->info.max_group_items);
  weft_event *before[] = {*last, NULL};
  launch_call folding = {
      .queue = call->queue,
      .kernel = twin->folds[index],
      .range = &(weft_range){1, {group ? cells * group : cells}, {group}, {0}},
      .args = (weft_arg[]){call->args[index], rows, weft_arg_uint(cells), weft_arg_uint(chunks)},
      .count = 4,
      .after = before,
      .done = last,
      .only_prepares = call->only_prepares,
      .continues = true};
  *last = NULL;
  weft_status status = launch_submit(&folding);
  weft_event_release(before[0]);
  return status;
}

static weft_status run(const launch_call *call, kernel_twin *twin, const driver_range *range,
                       const weft_arg *args, uint64_t chunks) {
  weft_range real = {.rank = (int)range->rank};
  for (int axis = 0; axis < real.rank; axis++) {
    real.size[axis] = range->group[axis] * (axis ? 1 : chunks);
    real.group[axis] = range->group[axis];
    real.offset[axis] = range->offset[axis];
  }
  weft_event *first = NULL, *last = NULL;
  launch_call main = *call;
  main.kernel = &twin->kernel;
  main.range = &real;
  main.args = args;
  main.count = twin->kernel.ir->parameters.count;
  main.done = &last;

  // The folds are compiled first, so that nothing has been added if that fails.
  weft_status status = WEFT_OK;
  launch_call rehearsal = *call;
  rehearsal.only_prepares = true;
  for (int pass = 0; pass < 2 && status == WEFT_OK; pass++) {
    if (pass) status = launch_submit(&main);
    if (pass) weft_event_retain(first = last);
    const weft_arg *rows = args + call->count + IR_CHUNK_SCALARS;
    for (size_t i = 0; i < call->count && status == WEFT_OK; i++)
      if (twin->folds[i]) status = fold(pass ? call : &rehearsal, twin, i, *rows++, chunks, &last);
  }
  if (status != WEFT_OK && first) tasks_abandon_launch(first, call->kernel->ir, call->args, status);
  weft_event_release(first);
  if (status == WEFT_OK && call->done)
    *call->done = last;
  else
    weft_event_release(last);
  return status;
}

weft_status accumulate_launch(const launch_call *call, const driver_range *planned,
                              const ir_variant *variant) {
  driver_range range = *planned;
  ir_variant wanted = *variant;
  if (!call->kernel->ir->sees_groups) choose_group(call, &range);
  for (int axis = 0; axis < 3; axis++) wanted.group[axis] = (uint32_t)range.group[axis];
  kernel_twin *twin = NULL;
  weft_status status = find_twin((making){call->kernel, &wanted, .call = call}, &twin);
  if (status != WEFT_OK) return status;

  uint64_t groups = range.group_count[0] * range.group_count[1] * range.group_count[2];
  uint64_t turns = count_turns(call, twin, &range, groups), chunks = divide_up(groups, turns);
  weft_arg *args = calloc(twin->kernel.ir->parameters.count, sizeof *args);
  if (!args) return fail_out_of_memory();
  memcpy(args, call->args, call->count * sizeof *args);
  weft_arg *scalars = args + call->count, *first_rows = scalars + IR_CHUNK_SCALARS, *rows = first_rows;
  for (int axis = 0; axis < 3; axis++) {
    scalars[IR_CHUNK_SIZE + axis] = weft_arg_uint(range.size[axis]);
    scalars[IR_CHUNK_GROUP_COUNT + axis] = weft_arg_uint(range.group_count[axis]);
  }
  scalars[IR_CHUNK_TURNS] = weft_arg_uint(turns);

  for (size_t i = 0; i < call->count && status == WEFT_OK; i++) {
    if (!twin->folds[i]) continue;
    const weft_buffer_info *target = &args[i].as.buffer->info;
    weft_buffer *buffer = NULL;
    status = weft_buffer_create_with(target->device, target->dtype, 2,
                                     (int64_t[]){(int64_t)chunks, (int64_t)target->count}, NULL,
                                     twin->plans[i].in_row ? 0 : WEFT_UNINITIALIZED, &buffer);
    *rows++ = weft_arg_buffer(buffer);
  }
  if (status == WEFT_OK) status = run(call, twin, &range, args, chunks);
  while (rows > first_rows) weft_buffer_release((--rows)->as.buffer);
  free(args);
  return status;
}

void accumulate_locate(const weft_kernel *twin, const driver_launch *launch, ir_fault_record *fault) {
  const driver_argument *scalars = launch->arguments + twin->original->ir->parameters.count;
  const driver_range *range = &launch->range;
  uint64_t chunk = (fault->item[0] - range->offset[0]) / range->group[0];
  uint64_t group = chunk * scalars[IR_CHUNK_TURNS].bits + fault->turn;
  fault->item[0] -= chunk * range->group[0];
  for (int axis = 0; axis < 3; axis++) {
    uint64_t count = scalars[IR_CHUNK_GROUP_COUNT + axis].bits;
    fault->item[axis] += group % count * range->group[axis];
    group /= count;
  }
}
