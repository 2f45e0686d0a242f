// The derivatives of the maths built-ins, but for the gamma function's.
#include "product.h"

#define PI ((T)M_PI)

T acos_in_x(T x) { return -rsqrt(fma(-x, x, 1)); }
T asin_in_x(T x) { return rsqrt(fma(-x, x, 1)); }
T atan_in_x(T x) { return 1 / (1 + x * x); }
T acosh_in_x(T x) { return rsqrt(x - 1) * rsqrt(x + 1); }
T asinh_in_x(T x) { return 1 / hypot(x, 1); }
T atanh_in_x(T x) { return 1 / fma(-x, x, 1); }

T atan2_in_y(T y, T x) {
  T radius = hypot(x, y);
  return x / radius / radius;
}
T atan2_in_x(T y, T x) { return -atan2_in_y(x, y); }

T cos_in_x(T x) { return -sin(x); }
T sin_in_x(T x) { return cos(x); }
T tan_in_x(T x, T result) { return 1 + result * result; }
T cospi_in_x(T x) { return -PI * sinpi(x); }
T sinpi_in_x(T x) { return PI * cospi(x); }
T tanpi_in_x(T x, T result) { return PI * (1 + result * result); }
T cosh_in_x(T x) { return sinh(x); }
T sinh_in_x(T x) { return cosh(x); }

// 1 - tanh(x)^2 would lose its digits in the tails.
T tanh_in_x(T x) {
  T root = 1 / cosh(x);
  return root * root;
}

T erf_in_x(T x) { return (T)M_2_SQRTPI * exp(-x * x); }
T erfc_in_x(T x) { return -erf_in_x(x); }

T exp2_in_x(T x, T result) { return (T)M_LN2 * result; }
T exp10_in_x(T x, T result) { return (T)M_LN10 * result; }
T expm1_in_x(T x) { return exp(x); }
T log2_in_x(T x) { return (T)M_LOG2E / x; }
T log10_in_x(T x) { return (T)M_LOG10E / x; }
T log1p_in_x(T x) { return 1 / (1 + x); }

T cbrt_in_x(T x, T result) { return 1 / (3 * result * result); }
T rsqrt_in_x(T x, T result) { return -0.5f * result * result * result; }
T rootn_in_x(T x, int n, T result) { return pown(result, 1 - n) / n; }

// x^0 is constant in x, at 0 too, and 0^y in a positive y. A negative base has no derivative in y.
T pow_in_x(T x, T y) { return weft_product(y, pow(x, y - 1)); }
T pow_in_y(T x, T y, T result) { return weft_product(result, log(x)); }

// The origin is a corner, as that of fabs() is.
T hypot_in_x(T x, T y, T result) { return result == 0 ? 0 : x / result; }
T hypot_in_y(T x, T y, T result) { return hypot_in_x(y, x, result); }

// Any remainder is x less a whole number of times y.
T fmod_in_x(T x, T y) { return 1; }
T fmod_in_y(T x, T y, T result) { return rint((result - x) / y); }

T fract_in_x(T x) { return 1; }
T nextafter_in_x(T x, T y) { return 1; }
T ldexp_in_x(T x, int n) { return ldexp((T)1, n); }
T frexp_in_x(T x) { return (x == 0) | !isfinite(x) ? 1 : ldexp((T)1, -1 - ilogb(x)); }

T weft_logistic(T x) {
  T odds = exp(-fabs(x));
  return (x < 0 ? odds : 1) / (1 + odds);
}
T weft_logistic_in_x(T x, T result) { return result * weft_logistic(-x); }

// log(1 + exp(x))
T weft_softplus(T x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }
T weft_softplus_in_x(T x) { return weft_logistic(x); }

// A mark for second derivatives: see ir_past_corner().
T weft_corner(T gap, T weight) { return 0; }

// The value, with the derivatives of the model.
T weft_sloped_like(T value, T model) { return value; }
