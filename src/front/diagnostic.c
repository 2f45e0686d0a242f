#include "front/compiler.h"

static const char *describe(compiler *c, location where, const char *message) {
  text out = {.pool = c->scratch};
  source_describe(&out, where.at, message);
  const macro_origin *origin = where.origin;
  if (origin && origin->at.file->is_library) {
    text_format(&out, "\nnote: this comes from the predefined macro `%s`", origin->macro);
  } else if (origin) {
    text_add(&out, "\n");
    source_describe(&out, origin->at,
                    arena_format(c->scratch, "note: this comes from the macro `%s`", origin->macro));
  }
  return text_string(&out);
}

void error_at(compiler *c, location where, const char *format, ...) {
  text message = {.pool = c->scratch};
  va_list arguments;
  va_start(arguments, format);
  text_format_with(&message, format, arguments);
  va_end(arguments);
  arena_fail(c->scratch, WEFT_ERROR_COMPILE, "%s", describe(c, where, text_string(&message)));
}

void limit_at(compiler *c, location where, int limit, const char *what) {
  const char *message = arena_format(c->scratch, "this passes weft's limit of %d %s", limit, what);
  arena_fail(c->scratch, WEFT_ERROR_UNSUPPORTED, "%s", describe(c, where, message));
}

void warning_at(compiler *c, location where, const char *format, ...) {
  if (c->options.no_warnings || c->warning_count > MAX_WARNINGS) return;
  text message = {.pool = c->scratch};
  va_list arguments;
  va_start(arguments, format);
  text_format_with(&message, format, arguments);
  va_end(arguments);

  if (c->options.warnings_are_errors) error_at(c, where, "%s (-Werror)", text_string(&message));
  if (!c->warnings) return;
  if (c->warning_count++ == MAX_WARNINGS) {
    text_add(c->warnings, "further warnings are not shown\n");
    return;
  }
  const char *labelled = arena_format(c->scratch, "warning: %s", text_string(&message));
  text_format(c->warnings, "%s\n", describe(c, where, labelled));
}

void count_data(compiler *c, size_t bytes, location where) {
  c->data_bytes += bytes;
  if (c->data_bytes > MAX_OBJECT_BYTES) limit_at(c, where, MAX_OBJECT_BYTES, "bytes of initialised data");
}
