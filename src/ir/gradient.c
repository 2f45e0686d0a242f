// The derived kernel's name and parameters.
#include "ir/copy.h"
#include "ir/gradient_prepare.h"
#include "ir/lower.h"

#include <string.h>

static const char *const suffixes[] = {[IR_FORWARD] = "_forward", [IR_REVERSE] = "_reverse"};

void ir_refuse_gradient(const ir_gradient *g, source_position at, const char *format, ...) {
  text reason = {.pool = g->module->pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_with(&reason, format, arguments);
  va_end(arguments);
  int length = (int)(strrchr(g->kernel->name, '_') - g->kernel->name);
  source_fail(g->module->pool, WEFT_ERROR_UNSUPPORTED, at, "cannot differentiate `%.*s`: %s", length,
              g->kernel->name, text_string(&reason));
}

static int find_parameter(const ir_kernel *kernel, const char *name) {
  for (size_t k = 0; k < kernel->parameters.count; k++)
    if (strcmp(kernel->parameters.items[k].name, name) == 0) return (int)k;
  return -1;
}

static bool can_be_active(const ir_parameter *parameter) {
  return parameter->dtype == WEFT_F32 || parameter->dtype == WEFT_F64;
}

static _Noreturn void refuse_name(arena *pool, const ir_kernel *kernel, const char *problem) {
  text choices = {.pool = pool};
  for (size_t k = 0; k < kernel->parameters.count; k++) {
    const ir_parameter *parameter = &kernel->parameters.items[k];
    if (can_be_active(parameter))
      text_format(&choices, "%s`%s`", choices.length ? ", " : "", parameter->name);
  }
  source_fail(pool, WEFT_ERROR_ARGUMENT, kernel->at, "cannot differentiate `%s`: %s; %s%s", kernel->name,
              problem, choices.length ? "these can be active: " : "it has no floating-point parameter",
              text_string(&choices));
}

// By parameter.
static bool *choose_active(arena *pool, const ir_kernel *kernel, const char *const *names, size_t count) {
  bool *chosen = ARENA_ARRAY(pool, bool, kernel->parameters.count);
  if (!count) refuse_name(pool, kernel, "no parameter is named as active");
  for (size_t k = 0; k < count; k++) {
    int index = find_parameter(kernel, names[k]);
    if (index < 0) refuse_name(pool, kernel, arena_format(pool, "it has no parameter `%s`", names[k]));
    const ir_parameter *parameter = &kernel->parameters.items[index];
    if (chosen[index])
      source_fail(pool, WEFT_ERROR_ARGUMENT, parameter->at, "cannot differentiate `%s`: `%s` is named twice",
                  kernel->name, parameter->name);
    if (!can_be_active(parameter))
      source_fail(pool, WEFT_ERROR_ARGUMENT, parameter->at,
                  "cannot differentiate `%s`: `%s` is `%s`, and only floats and doubles can be active",
                  kernel->name, parameter->name, parameter->type_name);
    chosen[index] = true;
  }
  return chosen;
}

static bool has_kernel(const ir_module *module, const char *name) {
  for (size_t k = 0; k < module->kernels.count; k++)
    if (strcmp(module->kernels.items[k]->name, name) == 0) return true;
  return false;
}

static ir_kernel *new_kernel(ir_module *module, const ir_kernel *original, ir_gradient_mode mode) {
  ir_kernel *kernel = ARENA_NEW(module->pool, ir_kernel);
  kernel->name = arena_format(module->pool, "%s%s", original->name, suffixes[mode]);
  kernel->at = original->at;
  kernel->is_derived = true;
  memcpy(kernel->required_group, original->required_group, sizeof kernel->required_group);
  for (int number = 2; has_kernel(module, kernel->name); number++)
    kernel->name = arena_format(module->pool, "%s%s%d", original->name, suffixes[mode], number);
  kernel->entry = ir_new_function(module, kernel->name, IR_VOID, kernel->at);
  return kernel;
}

static void add_parameter(const ir_gradient *g, ir_parameter parameter, ir_type scalar) {
  if (parameter.memory) parameter.memory->parameter = (int)g->kernel->parameters.count;
  LIST_PUSH(g->module->pool, g->kernel->parameters, parameter);
  LIST_PUSH(g->module->pool, g->function->parameters, parameter.memory ? IR_VOID : scalar);
}

static void make_written_buffer(arena *pool, ir_parameter *parameter) {
  const char *lanes = parameter->lanes > 1 ? arena_format(pool, "%u", parameter->lanes) : "";
  parameter->type_name =
      arena_format(pool, "__global %s%s *", parameter->dtype == WEFT_F32 ? "float" : "double", lanes);
  parameter->kind = IR_PARAMETER_BUFFER;
  parameter->is_const = false;
}

static void add_shadow(const ir_gradient *g, size_t index) {
  arena *pool = g->module->pool;
  ir_parameter shadow = g->kernel->parameters.items[index];
  shadow.shadow_of = index + 1;
  while (find_parameter(g->kernel, shadow.name) >= 0) shadow.name = arena_format(pool, "d_%s", shadow.name);
  if (g->mode == IR_REVERSE && shadow.kind != IR_PARAMETER_LOCAL) {
    make_written_buffer(pool, &shadow);
    shadow.memory = ir_new_memory(g->module, IR_GLOBAL, NULL, 0, shadow.at);
    shadow.memory->element_size = shadow.element_size;
  } else if (shadow.memory) {
    shadow.memory = ir_copy_memory(g->module, shadow.memory);
  }
  if (shadow.memory) shadow.memory->name = shadow.name;
  g->shadow_parameters[index] = (int)g->kernel->parameters.count;
  add_parameter(g, shadow, g->function->parameters.items[index]);
}

static void add_parameters(ir_gradient *g, const ir_kernel *original, const bool *active) {
  size_t count = original->parameters.count;
  g->shadow_parameters = ARENA_ARRAY(g->module->pool, int, count);
  for (size_t k = 0; k < count; k++) {
    ir_parameter parameter = original->parameters.items[k];
    if (parameter.memory) parameter.memory = ir_copy_memory(g->module, parameter.memory);
    add_parameter(g, parameter, original->entry->parameters.items[k]);
    g->shadow_parameters[k] = -1;
  }
  for (size_t k = 0; k < count; k++)
    if (active[k]) add_shadow(g, k);
  g->original_count = count;
}

ir_kernel *ir_differentiate(ir_module *module, const ir_kernel *kernel, ir_gradient_mode mode,
                            const char *const *names, size_t count) {
  const bool *active = choose_active(module->pool, kernel, names, count);
  ir_gradient g = {.module = module, .mode = mode, .kernel = new_kernel(module, kernel, mode)};
  g.function = g.kernel->entry;
  add_parameters(&g, kernel, active);

  module->awaits_checks = !module->unchecked;
  ir_prepare_gradient(&g, kernel);
  ir_verify(module, "preparing a gradient");
  if (mode == IR_FORWARD)
    ir_forward_mode(&g);
  else
    ir_reverse_mode(&g);
  module->awaits_checks = false;

  ir_verify(module, "differentiating");
  LIST_PUSH(module->pool, module->kernels, g.kernel);
  ir_analyse_kernels(module);
  return g.kernel;
}
