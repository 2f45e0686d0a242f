#include "compare.h"

#include <stdio.h>
#include <string.h>

static const char *text_of(const char *source, const char *options, const char *target) {
  char *emitted = NULL;
  ASSERT_OK(weft_module_emit(module_of(source, options), NULL, target, NULL, &emitted));
  at_test_end(weft_free, emitted);
  return emitted;
}

bool optimisation_fires(const char *name, const char *source, const char *options, const char *target) {
  char without[256];
  snprintf(without, sizeof without, "%s --without=%s", options ? options : "", name);
  const char *on = text_of(source, options, target), *off = text_of(source, without, target);
  assert_null(strstr(weft_module_describe(module_of(source, without))->warnings, "no optimisation"));
  return strcmp(on, off) != 0;
}
