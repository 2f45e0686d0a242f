// x^y = e^(y ln |x|), with the exponent in twice the precision of the result.
#define WORK_IN_DOUBLE
#include "exp_core.h"
#include "log_core.h"

// C's rules, given |x|^y for where x and y are finite and x is not zero.
static inline real pow_special(real x, real y, real ordinary) {
  real size = fabs(x), result = ordinary;
  bool is_whole = trunc(y) == y, is_odd = is_whole & (trunc(0.5 * y) != 0.5 * y);
  bool is_extreme = (size == 0) | (size == INFINITY);
  result = is_extreme | (fabs(y) == INFINITY) ? ((size < 1) == (y < 0) ? INFINITY : 0) : result;
  result = size == 1 ? 1 : result;
  result = is_odd ? copysign(result, x) : result;
  result = ((x < 0) & !is_whole & !is_extreme) | (x != x) | (y != y) ? NAN : result;
  return (y == 0) | (x == 1) ? 1 : result;
}

static inline bool is_ordinary(real x, real y) { return is_positive_normal(x) & (fabs(y) <= REAL_MAX); }

#if WEFT_BITS == 64
double weft_pow_f64(double x, double y) {
  real_pair ln = log_as_pair(log_split(log_factorise(fabs(x))));
  real high = y * ln.high;
  real result = exp_of_sum(high, y * ln.low + product_error(y, ln.high, high));
  if (rarely(!is_ordinary(x, y))) result = pow_special(x, y, result);
  return result;
}
#else
float weft_pow_f32(float x, float y) {
  real result = exp(y * log(fabs((real)x)));
  if (rarely(!is_ordinary(x, y))) result = pow_special(x, y, result);
  return (float)result;
}
#endif
