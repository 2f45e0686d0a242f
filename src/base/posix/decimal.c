#define _GNU_SOURCE
#include "base/decimal.h"

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

typedef struct {
  text *out;
  const char *conversion;
  double value;
} number;

static void append(void *context) {
  const number *it = context;
  text_format(it->out, it->conversion, it->value);
}

void text_decimal(text *out, const char *conversion, double value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) arena_abandon(out->pool, fail_out_of_memory());
  locale_t users = uselocale(plain);
  weft_status status = arena_run(out->pool, append, &(number){out, conversion, value});
  uselocale(users);
  freelocale(plain);
  if (status != WEFT_OK) arena_abandon(out->pool, status);
}
