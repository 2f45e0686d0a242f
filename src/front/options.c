#include "front/compiler.h"
#include "ir/optimisations.h"

#include <string.h>

static bool starts_name(char first) {
  return first == '_' || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') ||
         (unsigned char)first >= 0x80;
}

static void add_macro(compiler *c, char letter, const char *argument) {
  size_t name_length = strcspn(argument, "=");
  size_t word_length = strcspn(argument, " \t=(");
  if (!starts_name(argument[0]) || argument[word_length] == ' ' || argument[word_length] == '\t')
    arena_fail(c->scratch, WEFT_ERROR_ARGUMENT,
               "the option `-%c%s` needs one macro name; give each option as a string of its own", letter,
               argument);
  if (strpbrk(argument, "\r\n"))
    arena_fail(c->scratch, WEFT_ERROR_ARGUMENT, "the option `-%c%.*s` has a line break in it", letter,
               (int)strcspn(argument, "=\r\n"), argument);

  // The blank line keeps a final backslash from joining two definitions.
  if (letter == 'U')
    text_format(&c->options.definitions, "#undef %s\n\n", argument);
  else
    text_format(&c->options.definitions, "#define %.*s %s\n\n", (int)name_length, argument,
                argument[name_length] ? argument + name_length + 1 : "1");
}

static void set_flag(compiler *c, const char *word) {
  if (strcmp(word, "--unchecked") == 0)
    c->module->unchecked = true;
  else if (strcmp(word, "--ragged") == 0)
    c->module->ragged = true;
  else if (strncmp(word, "--without=", 10) == 0)
    ir_switch_off(c->module, word + 10, c->warnings);
  else if (strcmp(word, "-w") == 0)
    c->options.no_warnings = true;
  else if (strcmp(word, "-Werror") == 0)
    c->options.warnings_are_errors = true;
  else if (strcmp(word, "-cl-single-precision-constant") == 0)
    c->options.float_literals = true;
  else if (strcmp(word, "-cl-fast-relaxed-math") == 0)
    add_macro(c, 'D', "__FAST_RELAXED_MATH__");
  else if (strncmp(word, "-cl-", 4) != 0 || strpbrk(word, " \t")) // The rest permit, and never require.
    arena_fail(c->scratch, WEFT_ERROR_ARGUMENT,
               "unknown option `%s`; the options are -DNAME=VALUE, -UNAME, -IDIR, -w, -Werror, --unchecked, "
               "--ragged, --library=DIR, --forward=KERNEL:NAMES, --reverse=KERNEL:NAMES, --without=NAMES and "
               "-cl-*, each a string of its own",
               word);
}

void options_parse(compiler *c, const char *const *words) {
  c->options.definitions.pool = c->scratch;
  for (; words && *words; words++) {
    const char *word = *words;
    if (strncmp(word, "--library=", 10) == 0) continue; // Its shards are among the sources already.
    if (front_is_derivative(word)) {
      LIST_PUSH(c->module->pool, c->options.derivatives, word);
      continue;
    }
    if (word[0] != '-' || !word[1] || !strchr("DUI", word[1])) {
      set_flag(c, word);
      continue;
    }
    const char *argument = word[2] ? word + 2 + strspn(word + 2, " ") : *++words;
    if (!argument || !*argument)
      arena_fail(c->scratch, WEFT_ERROR_ARGUMENT, "the option `-%c` needs a %s after it", word[1],
                 word[1] == 'I' ? "folder" : "macro name");
    if (word[1] == 'I')
      LIST_PUSH(c->scratch, c->options.include_folders, argument);
    else
      add_macro(c, word[1], argument);
  }
}
