// Kernel source, through the front end, derivatives, lowering and the emitters. Lines at the top that start
// with `-` are options. Each form feed starts a file that can be included, whose first line is its name. The
// module is loaded as a saved one, so no #include reaches the disk.
#include "fuzz.h"

#include "drivers/check/code.h"
#include "emit/c.h"
#include "emit/gpu.h"
#include "ir/chunks.h"
#include "runtime/module_format.h"
#include "runtime/objects.h"

#include <stdlib.h>
#include <string.h>

static const char *take_line(arena *pool, const char **at) {
  size_t length = strcspn(*at, "\n");
  const char *line = arena_string(pool, *at, length);
  *at += length + ((*at)[length] != '\0');
  return line;
}

sample source_as_saved(arena *pool, sample input) {
  const char **pieces = pieces_of(pool, input);
  LIST(const char *) options = {0};
  while (pieces[0][0] == '-') LIST_PUSH(pool, options, take_line(pool, pieces));
  LIST_PUSH(pool, options, NULL);
  front_sources sources = {.input = {"k.cl", pieces[0], strlen(pieces[0]), options.items}};
  while (*++pieces) {
    source_file *file = ARENA_NEW(pool, source_file);
    file->name = take_line(pool, pieces);
    file->bytes = *pieces;
    file->length = strlen(*pieces);
    LIST_PUSH(pool, sources.included, file);
  }
  void *bytes = NULL;
  size_t size = 0;
  EXPECT(module_encode(&sources, &bytes, &size) == WEFT_OK);
  return (sample){bytes, size};
}

static weft_module *compile(arena *pool, sample input) {
  sample saved = source_as_saved(pool, input);
  weft_module *module = NULL;
  accepted(weft_module_load(saved.bytes, saved.size, &module));
  free((void *)saved.bytes);
  return module;
}

typedef enum { TO_TEXT, TO_CHECK, TO_C, TO_CUDA, TO_OPENCL, DESTINATION_COUNT } destination;

typedef struct {
  arena pool;
  const ir_module *module;
  const ir_kernel *kernel;
  destination to;
  uint64_t *random;
} emission;

// One that a launch could ask for.
static ir_variant choose_variant(const emission *job) {
  static const uint32_t groups[][3] = {{64, 1, 1}, {16, 16, 1}, {1, 1, 1}, {3, 5, 2}};
  const ir_kernel *kernel = job->kernel;
  size_t bits = random_below(job->random, 1 << 12);
  ir_variant variant = {.partial_groups = (bits & 1) && (!kernel->cooperates || job->module->ragged),
                        .has_offset = (bits & 6) == 6,
                        .wide = (bits & 24) == 24,
                        .overlap = (bits & 96) == 96,
                        .extra_bits = (bits & 384) == 384 ? 32 : 0};
  for (int axis = 0; axis < 3; axis++) {
    if (kernel->cooperates || (bits & 512)) variant.group[axis] = groups[bits >> 10][axis];
    if (kernel->required_group[0]) variant.group[axis] = (uint32_t)kernel->required_group[axis];
  }
  if (job->to != TO_C && (variant.group[0] || !kernel->sees_groups) && random_below(job->random, 2))
    variant.bundle_axes = variant.group[0] ? 3 : (uint8_t)(1 + random_below(job->random, 2));
  for (size_t k = 0; k < COUNT_OF(variant.counts); k++) variant.counts[k] = 5;
  return variant;
}

// As a launch does for a kernel that accumulates.
static void chunk(emission *job, const ir_variant *variant) {
  ir_sum_plan *plans = ARENA_ARRAY(&job->pool, ir_sum_plan, job->kernel->parameters.count);
  bool has_plan = false;
  for (size_t k = 0; k < job->kernel->parameters.count; k++) {
    const ir_parameter *it = &job->kernel->parameters.items[k];
    if (!it->accumulates || it->kind != IR_PARAMETER_BUFFER || weft_dtype_size(it->dtype) < 4) continue;
    plans[k] = job->to == TO_C && it->dtype >= WEFT_F32 && random_below(job->random, 2)
                   ? (ir_sum_plan){.in_row = true}
                   : (ir_sum_plan){.private_cells = 3};
    has_plan = true;
  }
  if (!has_plan || !variant->group[0] || variant->bundle_axes) return;
  job->module = ir_chunk_kernel(&job->pool, job->module, job->kernel, variant, plans, 0);
  job->kernel = job->module->kernels.items[0];
}

static void emit(void *context) {
  emission *job = context;
  arena *pool = &job->pool;
  ir_variant variant = choose_variant(job);
  if (job->to >= TO_C) chunk(job, &variant);
  size_t choice = random_below(job->random, 24);
  switch (job->to) {
  case TO_TEXT: ir_print_module(&(text){.pool = pool}, job->module); break;
  case TO_CHECK: check_flatten(pool, job->module, job->kernel->entry); break;
  case TO_C: emit_c(pool, job->module, job->kernel, &variant, (c_isa)(choice % 3), front_find_maths); break;
  case TO_CUDA: emit_cuda(pool, job->module, job->kernel, &variant); break;
  default: emit_opencl(pool, job->module, job->kernel, &variant, choice % 2 | 2 * (choice / 2 % 3)); break;
  }
}

static void emit_to(const weft_module *module, const ir_kernel *kernel, destination to, uint64_t *random) {
  emission job = {.module = module->ir, .kernel = kernel, .to = to, .random = random};
  accepted(arena_run(&job.pool, emit, &job));
  arena_free(&job.pool);
}

static destination any_emitter(uint64_t *random) { return (destination)(TO_C + random_below(random, 3)); }

static void differentiate(arena *pool, sample input, const ir_kernel *kernel, uint64_t *random) {
  text derived = {.pool = pool};
  text_format(&derived, "--%s=%s", random_below(random, 4) ? "reverse" : "forward", kernel->name);
  const char *separator = ":";
  for (size_t k = 0; k < kernel->parameters.count; k++) {
    const ir_parameter *it = &kernel->parameters.items[k];
    if (it->kind == IR_PARAMETER_LOCAL || (it->dtype != WEFT_F32 && it->dtype != WEFT_F64)) continue;
    text_format(&derived, "%s%s", separator, it->name);
    separator = ",";
  }
  if (*separator == ':' || kernel->is_derived) return;
  text_format(&derived, "\n%s", input.bytes);
  weft_module *module = compile(pool, sample_of(derived.bytes));
  for (size_t k = 0; module && k < module->ir->kernels.count; k++) {
    if (!module->ir->kernels.items[k]->is_derived) continue;
    emit_to(module, module->ir->kernels.items[k], any_emitter(random), random);
    break;
  }
  weft_module_release(module);
}

static bool run(arena *pool, sample input) {
  weft_module *module = compile(pool, input);
  if (!module) return false;
  uint64_t random = input.size; // So a finding's bytes alone repeat it.
  size_t count = module->ir->kernels.count;
  if (count) {
    const ir_kernel *kernel = module->ir->kernels.items[random_below(&random, count)];
    for (destination to = 0; to < DESTINATION_COUNT; to++) emit_to(module, kernel, to, &random);
    if (random_below(&random, 2)) differentiate(pool, input, kernel, &random);
  }
  weft_module_release(module);
  return true;
}

static void add_seeds(samples *seeds) {
  add_files(seeds, "bench/kernels/*.cl");
  add_files(seeds, "examples/*.cl");
  add_paragraphs(seeds, "tests/front/diagnostics.txt", "----");
  add_literals(seeds, "tests/*/test_*.c", "kernel void ");
  add_literals(seeds, "tests/front/test_preprocessor.c", "#");

  samples programs = {.pool = seeds->pool};
  add_files(&programs, "tests/language/check.cl");
  add_files(&programs, "tests/language/[se]*/*.cl");
  add_files(&programs, "tests/lowering/*.cl");
  for (size_t k = 1; k < programs.all.count; k++)
    add_seed(seeds, sample_of(arena_format(seeds->pool, "-DSEED=1\n%s\fcheck.cl\n%s",
                                           programs.all.items[k].bytes, programs.all.items[0].bytes)));
}

const fuzz_target source_target = {"source", run, add_seeds, 8192};
