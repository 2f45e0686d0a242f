#include "agree.h"

#include "base/thread.h"
#include "parallel.h"

#include <math.h>

enum { INTEGERS_PER_DIFFERENCE = 300 };

typedef struct {
  weft_dtype dtype;
  const void *found, *expected;
  mutex lock; // Guards the rest.
  size_t differences, first_difference;
} comparison;

static double element(weft_dtype dtype, const void *data, size_t i) {
  if (dtype == WEFT_I32) return ((const int32_t *)data)[i];
  return dtype == WEFT_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
}

static void compare_block(void *context, size_t first, size_t end) {
  comparison *c = context;
  weft_dtype dtype = c->dtype;
  double tolerance = dtype == WEFT_I32 ? 0 : dtype == WEFT_F32 ? 1e-4 : 1e-12;
  double typical = 0;
  for (size_t i = first; i < end; i++) typical += fabs(element(dtype, c->expected, i));
  typical /= (double)(end - first);

  size_t differences = 0;
  size_t first_difference = SIZE_MAX;
  for (size_t i = first; i < end; i++) {
    double theirs = element(dtype, c->expected, i);
    double error = fabs(element(dtype, c->found, i) - theirs);
    if (isfinite(typical) && error <= tolerance * (fabs(theirs) + typical)) continue;
    if (!differences++) first_difference = i;
  }
  mutex_lock(&c->lock);
  c->differences += differences;
  if (first_difference < c->first_difference) c->first_difference = first_difference;
  mutex_unlock(&c->lock);
}

weft_status results_agree(weft_dtype dtype, const void *found, const void *expected, size_t count,
                          bool rounding_decides) {
  comparison c = {dtype, found, expected, MUTEX_INITIALIZER, .first_difference = SIZE_MAX};
  in_parallel(count, PARALLEL_BLOCK, compare_block, &c);
  size_t allowed = dtype == WEFT_I32 && rounding_decides ? count / INTEGERS_PER_DIFFERENCE : 0;
  if (c.differences <= allowed) return WEFT_OK;
  size_t i = c.first_difference;
  return fail(WEFT_ERROR_FAULT, "%zu of %zu elements differ: element %zu is %.17g, but the peer's is %.17g",
              c.differences, count, i, element(dtype, found, i), element(dtype, expected, i));
}
