// The interpreter on a lowered program. It needs no compiler, so it tries the passes on many more kernels,
// and tells their faults from an emitter's.
#include "drivers/check/check.h"
#include "front/front.h"
#include "random/compare.h"

#include <string.h>

typedef struct {
  arena *pool;
  const random_case *c;
  uint8_t *const *contents;
} lowered_run;

static driver_range range_of(const weft_range *given) {
  driver_range range = {.rank = (uint64_t)given->rank};
  for (int axis = 0; axis < 3; axis++) {
    range.size[axis] = given->size[axis];
    range.offset[axis] = given->offset[axis];
    range.group[axis] = given->group[axis] ? given->group[axis] : axis == 0 ? 8 : 1;
    range.group_count[axis] = (range.size[axis] + range.group[axis] - 1) / range.group[axis];
  }
  return range;
}

static ir_variant variant_of(const ir_kernel *kernel, const driver_range *range) {
  ir_variant variant = {0};
  for (int axis = 0; axis < 3; axis++) {
    if (kernel->cooperates) variant.group[axis] = (uint32_t)range->group[axis];
    variant.partial_groups |= range->size[axis] % range->group[axis] != 0;
    variant.has_offset |= range->offset[axis] != 0;
  }
  return variant;
}

static void lower_and_run(void *context) {
  const lowered_run *run = context;
  const random_case *c = run->c;
  const char *options[RANDOM_MAX_OPTIONS] = {0};
  random_options(c, options);
  front_input input = {.bytes = c->kernel.source, .length = strlen(c->kernel.source), .options = options};
  const ir_module *module = front_compile(run->pool, &input, &(text){.pool = run->pool});
  const ir_kernel *kernel = module->kernels.items[0];

  driver_argument arguments[RANDOM_ARGUMENTS] = {[RANDOM_BUFFERS] = {.bits = random_knob(c)},
                                                 {.memory.size = RANDOM_LOCAL_BYTES}};
  for (int i = 0; i < RANDOM_BUFFERS; i++)
    arguments[i].memory = (driver_memory){.host = run->contents[i], .size = random_bytes(&random_buffers[i])};
  driver_launch launch = {.range = range_of(&c->kernel.range), .arguments = arguments};

  ir_variant variant = variant_of(kernel, &launch.range);
  ir_target target = {.runs_surplus_items = kernel->cooperates || c->seed & 2, .stops_at_fault = c->seed & 4};
  const ir_program *program = ir_lower(run->pool, module, kernel, &variant, &target);
  check_subject subject = {program->module, program->kernel, program->log, target.runs_surplus_items,
                           .diagnoses = true};
  driver_report report = {0};
  weft_status status = check_interpret(&subject, &launch, &report);
  if (status != WEFT_OK) arena_abandon(run->pool, status);
  if (!report.fault.site) return;

  const ir_site *site = &report.site;
  if (report.fault.site == CHECK_OWN_SITE || site->kind != IR_FAULT_BOUNDS)
    source_fail(run->pool, WEFT_ERROR_INTERNAL, site->at, "an unchecked or unexpected fault, of kind %d",
                site->kind);
  source_fail(run->pool, WEFT_ERROR_FAULT, site->at, "out-of-bounds %s of `%s` at element unknown",
              site->is_write ? "write" : "read", site->memory->name);
}

weft_status random_run_lowered(const random_case *c, uint8_t *const *contents) {
  arena pool = {0};
  weft_status status = arena_run(&pool, lower_and_run, &(lowered_run){&pool, c, contents});
  arena_free(&pool);
  return status;
}
