// Failures: a status, and a sentence for weft_last_error().
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include "weft.h"

#include <stdarg.h>

#ifdef __clang__
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else // To MinGW's GCC, `printf` means Microsoft's.
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#endif
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Longer messages are cut. The space is fixed, so that reporting a failure cannot fail.
enum { ERROR_CAPACITY = 8192 };

// Leaves the message for this thread and returns status. An argument may be weft_last_error() itself.
weft_status fail(weft_status status, const char *format, ...) PRINTF_LIKE(2, 3);
weft_status fail_with(weft_status status, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
weft_status fail_out_of_memory(void);

// Fails for a NULL that the user gave, in the words of weft.h.
#define REQUIRE(pointer)                                                                                     \
  do {                                                                                                       \
    if (!(pointer)) return fail(WEFT_ERROR_ARGUMENT, "%s(): `%s` is NULL", __func__, #pointer);              \
  } while (0)

#endif
