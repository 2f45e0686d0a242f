// The custom call print_tensor.
#include "drivers/pjrt/targets.h"
#include "runtime/format.h"
#include "runtime/host.h"

#include <inttypes.h>

static const format_limits limits = {.rows = 30, .width = 85, .slice_rows = 30};

// "[ ui8{2,3} ]"
static const char *usual_footer(arena *pool, const weft_buffer_info *info) {
  const char *dtype = weft_dtype_name(info->dtype);
  text footer = {.pool = pool};
  text_format(&footer, "[ %c%s%s{", dtype[0], dtype[0] == 'u' ? "i" : "", dtype + 1);
  for (int axis = 0; axis < info->rank; axis++)
    text_format(&footer, "%s%" PRId64, axis ? "," : "", info->shape[axis]);
  text_add(&footer, "} ]");
  return text_string(&footer);
}

static void add_line(text *out, const ffi_call *call, const char *attribute, const char *usual) {
  const ffi_attribute *stated = ffi_find(&call->attributes, attribute);
  const char *line = stated ? stated->text : usual;
  if (!line) arena_fail(call->pool, WEFT_ERROR_ARGUMENT, "the attribute `%s` must be a string", attribute);
  if (line[0]) text_format(out, "%s\n", line);
}

void target_print_tensor(ffi_call *call, const void *context) {
  (void)context;
  ffi_expect_counts(call, 1, 0);
  const ffi_tensor *tensor = &call->operands.items[0];
  text out = {.pool = call->pool};
  add_line(&out, call, "print_header", "PJRTBuffer");
  format_elements(&out, &tensor->info, ffi_read(call, tensor), limits);
  add_line(&out, call, "print_footer", usual_footer(call->pool, &tensor->info));
  weft_status status = host_print(text_string(&out), out.length);
  if (status != WEFT_OK) arena_abandon(call->pool, status);
}
