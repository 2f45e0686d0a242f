// Modules, and what they tell about their kernels.
#include "base/file.h"
#include "base/library.h"
#include "library/select.h"
#include "runtime/accumulate.h"
#include "runtime/module_format.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 64 << 20 };

typedef struct {
  weft_module *module;
  front_input input; // The caller's. If is_saved, its bytes are a saved module.
  bool is_saved;
} compilation;

static const weft_parameter_info *describe_parameter(arena *pool, const ir_parameter *parameter,
                                                     const weft_parameter_info *const *earlier) {
  static const weft_parameter_kind kinds[] = {[IR_PARAMETER_SCALAR] = WEFT_PARAMETER_SCALAR,
                                              [IR_PARAMETER_BUFFER] = WEFT_PARAMETER_BUFFER,
                                              [IR_PARAMETER_LOCAL] = WEFT_PARAMETER_LOCAL,
                                              [IR_PARAMETER_BYTES] = WEFT_PARAMETER_BYTES};
  weft_parameter_info *info = ARENA_NEW(pool, weft_parameter_info);
  *info = (weft_parameter_info){.name = parameter->name,
                                .type = parameter->type_name,
                                .kind = kinds[parameter->kind],
                                .dtype = parameter->dtype,
                                .lanes = parameter->lanes,
                                .element_size = parameter->element_size,
                                .is_opaque = parameter->is_opaque,
                                .reads = parameter->reads,
                                .writes = parameter->writes,
                                .shadow_of = parameter->shadow_of ? earlier[parameter->shadow_of - 1] : NULL};
  return info;
}

static const char *signature_of(arena *pool, const ir_kernel *kernel) {
  text out = {.pool = pool};
  text_format(&out, "%s(", kernel->name);
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_parameter *parameter = &kernel->parameters.items[i];
    text_format(&out, "%s%s", i ? ", " : "", parameter->type_name);
    text_format(&out, "%s%s", out.bytes[out.length - 1] == '*' ? "" : " ", parameter->name);
  }
  text_add(&out, ")");
  return text_string(&out);
}

static void describe_kernel(weft_module *module, const ir_kernel *ir, weft_kernel *kernel) {
  arena *pool = &module->pool;
  size_t count = ir->parameters.count;
  const weft_parameter_info **parameters = ARENA_ARRAY(pool, const weft_parameter_info *, count);
  bool *sizes_memory = ARENA_ARRAY(pool, bool, count);
  for (size_t i = 0; i < count; i++) {
    parameters[i] = describe_parameter(pool, &ir->parameters.items[i], parameters);
    sizes_memory[i] = ir_sizes_memory(module->ir, ir, i);
  }
  kernel->module = module;
  kernel->ir_module = module->ir;
  kernel->ir = ir;
  kernel->sizes_memory = sizes_memory;
  kernel->info = (weft_kernel_info){.name = ir->name,
                                    .signature = signature_of(pool, ir),
                                    .parameter_count = count,
                                    .parameters = parameters,
                                    .needs_group = ir->cooperates && !ir->required_group[0],
                                    .local_bytes = ir->local_bytes,
                                    .sees_range = ir->sees_range,
                                    .module = module};
  memcpy(kernel->info.required_group, ir->required_group, sizeof ir->required_group);
}

static front_sources *copy_input(arena *pool, const front_input *input, text *warnings) {
  front_sources *sources = ARENA_NEW(pool, front_sources);
  front_input *copy = &sources->input;
  if (input->path) {
    copy->path = path_join(pool, "", input->path); // With slashes, so that any system can load it once saved.
    copy->bytes = file_read(pool, input->path, MAX_FILE_BYTES, &copy->length);
    if (!copy->bytes) arena_abandon(pool, WEFT_ERROR_ARGUMENT);
  } else {
    copy->bytes = arena_string(pool, input->bytes, input->length);
    copy->length = input->length;
  }
  LIST(const char *) options = {0};
  for (const char *const *word = input->options; word && *word; word++)
    LIST_PUSH(pool, options, arena_format(pool, "%s", *word));
  LIST_PUSH(pool, options, NULL);
  copy->options = options.items;
  for (const source_file **shard = library_select(pool, copy->path, copy->bytes, copy->options, warnings);
       *shard; shard++)
    LIST_PUSH(pool, sources->included, *shard);
  sources->shard_count = sources->included.count;
  return sources;
}

static void compile(void *context) {
  compilation *job = context;
  weft_module *module = job->module;
  arena *pool = &module->pool;
  text warnings = {.pool = pool};
  front_sources *sources = job->is_saved ? module_decode(pool, job->input.bytes, job->input.length)
                                         : copy_input(pool, &job->input, &warnings);
  module->sources = sources;

  ir_module *ir = front_compile_sources(pool, sources, &warnings);
  ir_switch_off(ir, settings_without(), &warnings);
  module->ir = ir;
  size_t count = module->ir->kernels.count;
  const char **names = ARENA_ARRAY(pool, const char *, count);
  module->kernels = ARENA_ARRAY(pool, weft_kernel, count);
  for (size_t i = 0; i < count; i++) {
    describe_kernel(module, module->ir->kernels.items[i], &module->kernels[i]);
    names[i] = module->kernels[i].info.name;
  }
  const char **shards = ARENA_ARRAY(pool, const char *, sources->shard_count + 1);
  for (size_t i = 0; i < sources->shard_count; i++) shards[i] = sources->included.items[i]->name;
  module->info = (weft_module_info){
      .warnings = text_string(&warnings), .kernel_count = count, .kernel_names = names, .shards = shards};
}

static weft_status new_module(front_input input, bool is_saved, weft_module **out) {
  weft_module *module = calloc(1, sizeof *module);
  if (!module) return fail_out_of_memory();
  module->references = 1;
  weft_status status = arena_run(&module->pool, compile, &(compilation){module, input, is_saved});
  if (status == WEFT_OK)
    *out = module;
  else
    weft_module_release(module);
  return status;
}

weft_status weft_module_compile(const char *source, const char *const *options, weft_module **out) {
  REQUIRE(source);
  REQUIRE(out);
  return new_module((front_input){.bytes = source, .length = strlen(source), .options = options}, false, out);
}

weft_status weft_module_compile_file(const char *path, const char *const *options, weft_module **out) {
  REQUIRE(path);
  REQUIRE(out);
  return new_module((front_input){.path = path, .options = options}, false, out);
}

weft_status weft_module_load(const void *bytes, size_t size, weft_module **out) {
  REQUIRE(bytes);
  REQUIRE(out);
  return new_module((front_input){.bytes = bytes, .length = size}, true, out);
}

weft_status weft_module_save(const weft_module *module, void **out, size_t *size) {
  REQUIRE(module);
  REQUIRE(out);
  REQUIRE(size);
  return module_encode(module->sources, out, size);
}

const weft_module_info *weft_module_describe(const weft_module *module) {
  return module ? &module->info : NULL;
}

void weft_module_retain(weft_module *module) {
  if (module) module->references++;
}

void weft_module_release(weft_module *module) {
  if (!module || --module->references > 0) return;
  for (size_t i = 0; i < module->info.kernel_count; i++) {
    accumulate_release_twins(&module->kernels[i]);
    kernel_release_codes(&module->kernels[i]);
  }
  library_close(module->built_library);
  arena_free(&module->pool);
  free(module);
}

static weft_status refuse_kernel(const weft_module_info *info, const char *name) {
  enum { MOST_LISTED = 20 };
  fail(WEFT_ERROR_ARGUMENT, "the module has no kernel called `%s`; it has%s", name,
       info->kernel_count ? "" : " none");
  for (size_t i = 0; i < info->kernel_count && i <= MOST_LISTED; i++)
    fail(WEFT_ERROR_ARGUMENT, "%s%s %s", weft_last_error(), i ? "," : "",
         i < MOST_LISTED ? info->kernel_names[i] : "...");
  return WEFT_ERROR_ARGUMENT;
}

weft_status weft_module_kernel(weft_module *module, const char *name, weft_kernel **out) {
  REQUIRE(module);
  REQUIRE(name);
  REQUIRE(out);
  for (size_t i = 0; i < module->info.kernel_count; i++) {
    if (strcmp(module->info.kernel_names[i], name) != 0) continue;
    weft_module_retain(module);
    *out = &module->kernels[i];
    return WEFT_OK;
  }
  return refuse_kernel(&module->info, name);
}

const weft_kernel_info *weft_kernel_describe(const weft_kernel *kernel) {
  return kernel ? &kernel->info : NULL;
}

void weft_kernel_retain(weft_kernel *kernel) {
  if (kernel) weft_module_retain(kernel->module);
}

void weft_kernel_release(weft_kernel *kernel) {
  if (kernel) weft_module_release(kernel->module);
}
