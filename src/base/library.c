#include "base/library.h"

#include <string.h>

weft_status library_bind(shared_library *library, const library_symbol *symbols, size_t count, void *table) {
  for (size_t i = 0; i < count; i++) {
    library_function *function = library_find(library, symbols[i].name);
    if (!function) return fail(WEFT_ERROR_UNAVAILABLE, "the library has no function `%s`", symbols[i].name);
    memcpy((char *)table + symbols[i].offset, (const void *)&function, sizeof function);
  }
  return WEFT_OK;
}
