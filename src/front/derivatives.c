// The options --forward=KERNEL:a,b and --reverse=KERNEL:a,b.
#include "front/compiler.h"
#include "ir/gradient.h"

#include <string.h>

enum { PREFIX_LENGTH = sizeof "--forward=" - 1, MAX_DERIVATIVES = 256 };

static bool is_forward(const char *option) { return strncmp(option, "--forward=", PREFIX_LENGTH) == 0; }

bool front_is_derivative(const char *option) {
  return is_forward(option) || strncmp(option, "--reverse=", PREFIX_LENGTH) == 0;
}

static const ir_kernel *find_kernel(ir_module *module, const char *option, const char *name) {
  text known = {.pool = module->pool};
  for (size_t k = 0; k < module->kernels.count; k++) {
    const ir_kernel *kernel = module->kernels.items[k];
    if (strcmp(kernel->name, name) == 0) return kernel;
    text_format(&known, "%s%s", k ? ", " : "", kernel->name);
  }
  arena_fail(module->pool, WEFT_ERROR_ARGUMENT,
             "in the option `%s`, there is no kernel called `%s`; there %s %s", option, name,
             module->kernels.count > 1 ? "are" : "is", known.length ? text_string(&known) : "none");
}

// "--" mode "=" kernel ":" [ name { "," name } ]
static void add_derivative(ir_module *module, const char *option) {
  const char *start = option + PREFIX_LENGTH, *at = strchr(start, ':');
  if (!at)
    arena_fail(module->pool, WEFT_ERROR_ARGUMENT,
               "the option `%s` needs a kernel and its active parameters, as in `%.*sscale:x,y`", option,
               PREFIX_LENGTH, option);
  const ir_kernel *kernel =
      find_kernel(module, option, arena_string(module->pool, start, (size_t)(at - start)));

  LIST(const char *) names = {0};
  for (bool has_more = at[1] != '\0'; has_more; has_more = *at == ',') {
    size_t length = strcspn(++at, ",");
    LIST_PUSH(module->pool, names, arena_string(module->pool, at, length));
    at += length;
  }
  ir_gradient_mode mode = is_forward(option) ? IR_FORWARD : IR_REVERSE;
  ir_differentiate(module, kernel, mode, names.items, names.count);
}

void derivatives_add(ir_module *module, const char *const *options, size_t count) {
  if (count > MAX_DERIVATIVES)
    arena_fail(module->pool, WEFT_ERROR_UNSUPPORTED, "a module can have at most %d derived kernels",
               MAX_DERIVATIVES);
  for (size_t k = 0; k < count; k++) add_derivative(module, options[k]);
}
