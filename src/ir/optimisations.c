#include "ir/optimisations.h"

#include <string.h>

_Static_assert(IR_OPT_COUNT <= 64, "ir_module.without has a bit for each");

static const struct {
  const char *name, *effect;
} known[] = {
#define X(id, name, effect) {name, effect},
    IR_OPTIMISATIONS(X)
#undef X
};

static bool spells(const char *word, size_t length, const char *name) {
  return strlen(name) == length && !strncmp(word, name, length);
}

uint64_t ir_named_optimisations(const char *list, const char **unknown) {
  uint64_t named = 0;
  for (const char *word = list; *word; word += *word == ',') {
    size_t length = strcspn(word, ",");
    uint64_t bits = spells(word, length, "all") ? UINT64_MAX : 0;
    for (size_t k = 0; k < COUNT_OF(known); k++) bits |= (uint64_t)spells(word, length, known[k].name) << k;
    if (!bits) *unknown = word;
    named |= bits;
    word += length;
  }
  return named;
}

void ir_switch_off(ir_module *module, const char *list, text *warnings) {
  const char *unknown = NULL;
  module->without |= ir_named_optimisations(list, &unknown);
  if (!unknown || !warnings) return;
  text_format(warnings, "warning: no optimisation is called `%.*s`; there are `all` and:\n",
              (int)strcspn(unknown, ","), unknown);
  for (size_t k = 0; k < COUNT_OF(known); k++)
    text_format(warnings, "  %-20s %s\n", known[k].name, known[k].effect);
}
