// A kernel's derivative comes from its module's sources, compiled again with one more option.
#include "runtime/module_format.h"
#include "runtime/objects.h"

#include <string.h>

typedef struct {
  arena pool;
  const weft_kernel *kernel;
  weft_gradient_mode mode;
  const char *const *active;
  void *saved;
  size_t size;
} derivation;

static const char *option_for(derivation *job) {
  const char *kernel = job->kernel->info.name;
  text option = {.pool = &job->pool};
  text_format(&option, "--%s=%s:", job->mode == WEFT_FORWARD ? "forward" : "reverse", kernel);
  for (const char *const *name = job->active; *name; name++) {
    if (!**name || strchr(*name, ','))
      arena_fail(&job->pool, WEFT_ERROR_ARGUMENT,
                 "`%s` has no parameter `%s`; give each name as a string of its own", kernel, *name);
    text_format(&option, "%s%s", name == job->active ? "" : ",", *name);
  }
  return text_string(&option);
}

static void save_with_option(void *context) {
  derivation *job = context;
  front_sources sources = *job->kernel->module->sources;
  const char *added = option_for(job);
  LIST(const char *) options = {0};
  for (const char *const *option = sources.input.options; *option; option++)
    LIST_PUSH(&job->pool, options, *option);
  LIST_PUSH(&job->pool, options, added);
  LIST_PUSH(&job->pool, options, NULL);
  sources.input.options = options.items;
  weft_status status = module_encode(&sources, &job->saved, &job->size);
  if (status != WEFT_OK) arena_abandon(&job->pool, status);
}

weft_status weft_kernel_gradient(const weft_kernel *kernel, weft_gradient_mode mode,
                                 const char *const *active, weft_kernel **out) {
  REQUIRE(kernel);
  REQUIRE(active);
  REQUIRE(out);
  if (mode != WEFT_FORWARD && mode != WEFT_REVERSE)
    return fail(WEFT_ERROR_ARGUMENT, "the mode must be WEFT_FORWARD or WEFT_REVERSE, not %d", (int)mode);

  derivation job = {.kernel = kernel, .mode = mode, .active = active};
  weft_module *module = NULL;
  weft_status status = arena_run(&job.pool, save_with_option, &job);
  if (status == WEFT_OK) status = weft_module_load(job.saved, job.size, &module);
  // The kernel takes over the module's one reference.
  if (status == WEFT_OK) *out = &module->kernels[module->info.kernel_count - 1];
  weft_free(job.saved);
  arena_free(&job.pool);
  return status;
}
