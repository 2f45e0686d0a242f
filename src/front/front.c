#include "front/front.h"

#include "base/embedded.h"
#include "front/lowering.h"
#include "front/preprocessor.h"

#include <string.h>

typedef struct job job;
struct job {
  compiler c;
  void (*work)(job *);
  weft_status status;

  const char *path, *definitions, *maths_name; // Of a file of the library.
  const ir_function *found;
};

static void run_work(void *context) {
  job *j = context;
  j->work(j);
}

static void run_in_scratch(void *context) {
  job *j = context;
  j->status = arena_run(j->c.scratch, run_work, j);
}

// Either arena may abandon the work, and the scratch one is freed whichever does.
static void translate(arena *pool, job *j) {
  arena scratch = {0};
  j->c.scratch = &scratch;
  j->c.module = ir_new_module(pool);
  weft_status status = arena_run(pool, run_in_scratch, j);
  arena_free(&scratch);
  j->c.scratch = NULL;
  if (status != WEFT_OK || j->status != WEFT_OK) arena_abandon(pool, status != WEFT_OK ? status : j->status);
}

static void lower_rules(job *j) {
  compiler *c = &j->c;
  const translation_unit *unit = parse_unit(c, pp_embedded_file(c, j->path), j->path, j->definitions);
  for (size_t k = 0; k < unit->functions.count; k++) {
    symbol *function = unit->functions.items[k];
    if (strstr(function->where.at.file->name, "gradient")) need_function(c, function, function->where);
  }
  lower_needed(c);
}

// It runs in the middle of a pass, and so leaves the pool's scratch arena alone. What the pass takes from the
// result is verified with the pass's own module.
static const ir_module *compile_rules(arena *pool, const char *path, ir_type real) {
  front_sources none = {0};
  job j = {.c.sources = &none,
           .work = lower_rules,
           .path = path,
           .definitions =
               real == IR_F64 ? "#define T double\n#define BITS 64" : "#define T float\n#define BITS 32"};
  translate(pool, &j);
  ir_fuse(j.c.module);
  return j.c.module;
}

static void run(arena *pool, job *j) {
  translate(pool, j);
  j->c.module->compile_rules = compile_rules;
  ir_verify(j->c.module, "the front end");
  ir_fuse(j->c.module);
  ir_analyse_kernels(j->c.module);
}

static void compile_source(job *j) {
  compiler *c = &j->c;
  const front_input *input = &c->sources->input;
  options_parse(c, input->options);
  // The release that saved it may have had fewer warnings.
  if (c->sources->is_saved) c->options.warnings_are_errors = false;
  if (input->length > MAX_SOURCE_BYTES) limit_at(c, (location){0}, MAX_SOURCE_BYTES, "bytes of source");
  arena *pool = c->module->pool;
  source_file *file = ARENA_NEW(pool, source_file);
  *file = (source_file){.name = arena_format(pool, "%s", input->path ? input->path : "<source>"),
                        .bytes = arena_string(pool, input->bytes, input->length),
                        .length = input->length};

  const translation_unit *unit = parse_unit(c, file, input->path, text_string(&c->options.definitions));
  for (size_t k = 0; k < unit->kernels.count; k++) lower_kernel(c, unit->kernels.items[k]);
  lower_needed(c);
}

ir_module *front_compile_sources(arena *pool, front_sources *sources, text *warnings) {
  job j = {.c.warnings = warnings, .c.sources = sources, .work = compile_source};
  run(pool, &j);
  derivatives_add(j.c.module, j.c.options.derivatives.items, j.c.options.derivatives.count);
  return j.c.module;
}

ir_module *front_compile(arena *pool, const front_input *input, text *warnings) {
  return front_compile_sources(pool, &(front_sources){.input = *input}, warnings);
}

static void compile_maths(job *j) {
  compiler *c = &j->c;
  c->module->unchecked = c->is_own_maths = true;
  const translation_unit *unit = parse_unit(c, pp_embedded_file(c, j->path), j->path, j->definitions);
  symbol *function = unit_function(unit, j->maths_name);
  if (function) j->found = need_function(c, function, function->where);
  lower_needed(c);
}

const ir_function *front_find_maths(arena *pool, ir_math math, ir_type result, const ir_target *target,
                                    const ir_module **module) {
  const char *called = ir_math_table[math].name;
  front_sources none = {0};
  job j = {.c.sources = &none,
           .work = compile_maths,
           .path = arena_format(pool, "maths/%s.cl", called),
           .maths_name = arena_format(pool, "weft_%s_%s", called, ir_type_name(result)),
           .definitions = arena_format(
               pool, "#define WEFT_HAS_FMA %d\n#define WEFT_HAS_SCALING %d\n#define WEFT_BITS %u",
               target->has_fma, target->has_scaling, 8 * ir_type_size(result))};
  if (!embedded_text(j.path)) return NULL;
  run(pool, &j);
  if (j.found) *module = j.c.module;
  return j.found;
}
