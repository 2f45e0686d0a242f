// Messages on standard error.
#ifndef WEFT_CLI_REPORT_H
#define WEFT_CLI_REPORT_H

#include "weft.h"

#ifdef __clang__
#define PRINTF_STYLE printf
#else // To MinGW's GCC, `printf` means Microsoft's.
#define PRINTF_STYLE gnu_printf
#endif

// Prints "weft: " and the sentence. Always false, so that a caller can return it.
bool complain(const char *format, ...) __attribute__((format(PRINTF_STYLE, 1, 2)));
// Whether the status is WEFT_OK. Prints the library's message if not.
bool succeeded(weft_status status);
// Whether all of standard output has been written. Complains if not.
bool flush_results(void);
// Zeroed memory, or NULL after a complaint.
void *allocate(size_t count, size_t size);

#endif
