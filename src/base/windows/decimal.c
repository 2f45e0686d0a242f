#include "base/decimal.h"

#include <locale.h>
#include <string.h>

// MinGW's printf takes no locale. It prints the user's mark, and counts it as one character of the width.
void text_decimal(text *out, const char *conversion, double value) {
  size_t start = out->length;
  text_format(out, conversion, value);
  const char *mark = localeconv()->decimal_point;
  char *at = strstr(out->bytes + start, mark);
  if (!at || !mark[0]) return;
  *at = '.';
  memmove(at + 1, at + strlen(mark), strlen(at + strlen(mark)) + 1);
  out->length -= strlen(mark) - 1;
}
