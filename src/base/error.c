#include "base/error.h"

#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[ERROR_CAPACITY];

const char *weft_last_error(void) { return last_error; }

weft_status fail_with(weft_status status, const char *format, va_list arguments) {
  char message[ERROR_CAPACITY];
  if (vsnprintf(message, sizeof message, format, arguments) < 0) message[0] = '\0';
  memcpy(last_error, message, strlen(message) + 1);
  return status;
}

weft_status fail(weft_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_with(status, format, arguments);
  va_end(arguments);
  return status;
}

weft_status fail_out_of_memory(void) { return fail(WEFT_ERROR_MEMORY, "out of memory"); }
