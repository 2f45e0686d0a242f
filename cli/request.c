#include "request.h"

#include "array.h"
#include "commands.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

static const char *const command_names[] = {
    [COMMAND_DEVICES] = "devices", [COMMAND_CHECK] = "check", [COMMAND_EMIT] = "emit",
    [COMMAND_RUN] = "run",         [COMMAND_BUILD] = "build", [COMMAND_EXEC] = "exec"};

typedef struct {
  char **next;
  request *out;
  size_t compile_option_count;
  const char *range, *group, *offset;
} parser;

static bool equals(const char *a, const char *b) { return strcmp(a, b) == 0; }

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool add_binding(binding_list *list, char *word, const char *form) {
  char *sign = strchr(word, '=');
  if (!sign || sign == word || !sign[1]) return complain("expected %s, not '%s'", form, word);
  *sign = '\0';
  list->items[list->count++] = (binding){.name = word, .value = sign + 1};
  return true;
}

static bool add_path(binding_list *list, const char *path) {
  if (!*path) return complain("expected the name of a .npy file, not ''");
  list->items[list->count++] = (binding){.value = path};
  return true;
}

static bool take_operand(request *out, char *word) {
  if (out->command == COMMAND_NONE) {
    for (command named = 0; named < COMMAND_NONE; named++)
      if (equals(word, command_names[named])) out->command = named;
    return out->command != COMMAND_NONE || complain("there is no command '%s'", word);
  }
  if (out->command != COMMAND_DEVICES && !out->file)
    out->file = word;
  else if (out->command == COMMAND_EXEC)
    return add_path(&out->arguments, word);
  else if (out->command == COMMAND_RUN && strchr(word, '='))
    return add_binding(&out->arguments, word, "NAME=VALUE");
  else if (out->command == COMMAND_RUN && !out->kernel)
    out->kernel = word;
  else if (out->command == COMMAND_RUN)
    return complain("expected NAME=VALUE, not '%s'", word);
  else
    return complain("`weft %s` has no use for '%s'", command_names[out->command], word);
  return true;
}

static bool is_compile_option(const char *word) {
  return starts_with(word, "-D") || starts_with(word, "-U") || starts_with(word, "-I") ||
         starts_with(word, "-cl-") || starts_with(word, "--library=") || starts_with(word, "--forward=") ||
         starts_with(word, "--reverse=") || equals(word, "--unchecked") || equals(word, "--ragged") ||
         starts_with(word, "--without=") || equals(word, "-w") || equals(word, "-Werror");
}

static bool take_compile_option(parser *in, const char *word) {
  in->out->compile_options[in->compile_option_count++] = word;
  if (!equals(word, "-D") && !equals(word, "-U") && !equals(word, "-I")) return true;
  if (!*in->next) return complain("%s needs a value", word);
  in->out->compile_options[in->compile_option_count++] = *in->next++;
  return true;
}

// Where the command keeps the option's value. NULL if it has no such option.
static const char **find_setting(parser *in, const char *option) {
  bool is_run = in->out->command == COMMAND_RUN, is_emit = in->out->command == COMMAND_EMIT;
  bool is_build = in->out->command == COMMAND_BUILD;
  if (is_run && equals(option, "--range")) return &in->range;
  if (is_run && equals(option, "--offset")) return &in->offset;
  if ((is_run || in->out->command == COMMAND_EXEC) && equals(option, "--device")) return &in->out->device;
  if (is_emit && equals(option, "--target")) return &in->out->target;
  if (is_emit && equals(option, "--kernel")) return &in->out->kernel;
  if (is_build && equals(option, "--symbol")) return &in->out->symbol;
  if (is_build && equals(option, "--out")) return &in->out->object;
  if ((is_run || is_emit || is_build) && equals(option, "--group")) return &in->group;
  return NULL;
}

// "--name" value | "--name=" value
static bool take_valued_option(parser *in, char *option) {
  if (equals(option, "--library")) return complain("write --library=DIR, with an equals sign");
  if (equals(option, "--forward") || equals(option, "--reverse"))
    return complain("write %s=KERNEL:NAME,NAME, with an equals sign", option);
  char *value = strchr(option, '=');
  if (value) *value++ = '\0';
  bool is_exec = in->out->command == COMMAND_EXEC;
  bool is_output = (in->out->command == COMMAND_RUN || is_exec) && equals(option, "--out");
  const char **setting = find_setting(in, option);
  if (!setting && !is_output) {
    if (in->out->command == COMMAND_NONE) return complain("expected a command, not %s", option);
    return complain("`weft %s` has no option %s", command_names[in->out->command], option);
  }

  if (!value && !*in->next) return complain("%s needs a value", option);
  if (!value) value = *in->next++;
  if (is_output && is_exec) return add_path(&in->out->outputs, value);
  if (is_output) return add_binding(&in->out->outputs, value, "--out NAME=FILE");
  if (in->out->command == COMMAND_BUILD && setting == &in->group) return build_add_group(in->out, value);
  if (*setting) return complain("%s is given twice", option);
  *setting = value;
  return true;
}

static bool take_word(parser *in) {
  request *out = in->out;
  char *word = *in->next++;
  if (equals(word, "--help") || equals(word, "-h") || (equals(word, "help") && out->command == COMMAND_NONE))
    out->wants_help = true;
  else if (equals(word, "--version"))
    out->wants_version = true;
  else if (equals(word, "--json") && out->command == COMMAND_DEVICES)
    out->wants_json = true;
  else if (is_compile_option(word) && out->command != COMMAND_DEVICES && out->command != COMMAND_EXEC)
    return take_compile_option(in, word);
  else
    return word[0] == '-' ? take_valued_option(in, word) : take_operand(out, word);
  return true;
}

// Sets *rank if it is 0, and otherwise holds the text to it.
static bool parse_sizes(const char *option, const char *text, int64_t least, int *rank, size_t out[3]) {
  if (!text) return true;
  int64_t sizes[3];
  const char *at = text;
  int count = extents_parse(&at, 3, sizes);
  // 1,024 would otherwise pass for two sizes.
  if (count == 0 || *at || strchr(text, ','))
    return complain("%s takes one to three whole numbers, as in 1024 or 1024x768, not '%s'", option, text);
  if (*rank && count != *rank)
    return complain("%s needs as many sizes as --range, which has %d", option, *rank);

  *rank = count;
  for (int axis = 0; axis < count; axis++) {
    if (sizes[axis] < least) return complain("%s cannot have a size of 0", option);
    out[axis] = (size_t)sizes[axis];
  }
  return true;
}

static bool is_target(const char *name) {
  return name && (equals(name, "ir") || equals(name, "c") || equals(name, "cuda") || equals(name, "opencl"));
}

static bool finish(const parser *in) {
  request *out = in->out;
  if (out->command == COMMAND_NONE)
    return complain("expected a command: devices, doctor, check, emit, build, run, lib or exec");
  if (out->command == COMMAND_EXEC && !out->file) return complain("`weft exec` needs a file of StableHLO");
  if (out->command != COMMAND_DEVICES && !out->file)
    return complain("`weft %s` needs a file of kernels", command_names[out->command]);
  if (out->command == COMMAND_EMIT && !is_target(out->target))
    return complain("`weft emit` needs --target ir, c, cuda or opencl");
  if (out->command == COMMAND_RUN && !out->kernel) return complain("`weft run` needs the name of a kernel");
  if (out->command == COMMAND_RUN && !in->range) return complain("`weft run` needs --range");
  if (out->command == COMMAND_BUILD && (!out->symbol || !out->object))
    return complain("`weft build` needs --symbol and --out");

  weft_range *range = &out->range;
  return parse_sizes("--range", in->range, 0, &range->rank, range->size) &&
         parse_sizes("--group", in->group, 1, &range->rank, range->group) &&
         parse_sizes("--offset", in->offset, 0, &range->rank, range->offset);
}

bool request_parse(int argc, char **argv, request *out) {
  *out = (request){.command = COMMAND_NONE,
                   .compile_options = allocate((size_t)argc, sizeof(char *)),
                   .groups = allocate((size_t)argc, 3 * sizeof(size_t)),
                   .arguments.items = allocate((size_t)argc, sizeof(binding)),
                   .outputs.items = allocate((size_t)argc, sizeof(binding))};
  if (!out->compile_options || !out->groups || !out->arguments.items || !out->outputs.items) return false;

  parser in = {.next = argv + 1, .out = out};
  while (*in.next)
    if (!take_word(&in)) return false;
  return out->wants_help || out->wants_version || finish(&in);
}

void request_free(request *given) {
  free(given->compile_options);
  free(given->groups);
  free(given->arguments.items);
  free(given->outputs.items);
}
