// Floating-point numbers as text, whatever the locale.
#ifndef WEFT_BASE_DECIMAL_H
#define WEFT_BASE_DECIMAL_H

#include "base/text.h"

// `conversion` is one of printf's for a double, such as "%8.3f". The decimal mark is always a point.
void text_decimal(text *out, const char *conversion, double value);

#endif
