// The precision of a reference's `x` is that of the type under test.
#include "maths/functions.h"

#include <math.h>

#define OF_X(name) static int name(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding)
#define OF_X_Y(name) static int name(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding)

static bool is_single(mpfr_srcptr x) { return mpfr_get_prec(x) == 24; }

OF_X(log_gamma) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

// Where it is positive or finite and not whole; elsewhere 0.
OF_X(gamma_sign) {
  int sign = 0;
  if (mpfr_regular_p(x) && (mpfr_sgn(x) > 0 || !mpfr_integer_p(x))) mpfr_lgamma(result, &sign, x, rounding);
  return mpfr_set_si(result, sign, rounding);
}

OF_X(inverse_root) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

OF_X(frexp_fraction) {
  mpfr_exp_t exponent = 0;
  return mpfr_frexp(&exponent, result, x, rounding);
}

OF_X(frexp_exponent) { return mpfr_set_si(result, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, rounding); }

OF_X(binary_exponent) {
  if (mpfr_regular_p(x)) return mpfr_set_si(result, mpfr_get_exp(x) - 1, rounding);
  mpfr_abs(result, x, rounding);
  return mpfr_log2(result, result, rounding);
}

OF_X(signed_fraction) {
  mpfr_frac(result, x, rounding);
  return mpfr_copysign(result, result, x, rounding);
}

OF_X(fraction_above_floor) {
  if (!mpfr_regular_p(x)) return signed_fraction(result, x, rounding);
  mpfr_rint_floor(result, x, rounding);
  mpfr_sub(result, x, result, rounding);
  double below_one = is_single(x) ? 1 - 0x1p-24 : 1 - 0x1p-53;
  return mpfr_cmp_d(result, below_one) > 0 ? mpfr_set_d(result, below_one, rounding) : 0;
}

OF_X_Y(larger_magnitude) {
  int order = mpfr_unordered_p(x, y) ? 0 : mpfr_cmpabs(x, y);
  return order ? mpfr_set(result, order > 0 ? x : y, rounding) : mpfr_max(result, x, y, rounding);
}

OF_X_Y(smaller_magnitude) {
  int order = mpfr_unordered_p(x, y) ? 0 : mpfr_cmpabs(x, y);
  return order ? mpfr_set(result, order < 0 ? x : y, rounding) : mpfr_min(result, x, y, rounding);
}

OF_X_Y(neighbour) {
  double from = mpfr_get_d(x, rounding), to = mpfr_get_d(y, rounding);
  return mpfr_set_d(result, is_single(x) ? nextafterf((float)from, (float)to) : nextafter(from, to),
                    rounding);
}

// The sign and the low seven bits.
OF_X_Y(quotient_bits) {
  long quotient = 0;
  mpfr_remquo(result, &quotient, x, y, rounding);
  return mpfr_set_si(result, mpfr_nan_p(result) ? 0 : quotient % 128, rounding);
}

OF_X_Y(product_less_x) { return mpfr_fms(result, x, y, x, rounding); }

#if MPFR_VERSION >= MPFR_VERSION_NUM(4, 2, 0)
// MPFR makes powr(1, NaN) 1.
OF_X_Y(power_of_positive) {
  return mpfr_nan_p(y) ? mpfr_set(result, y, rounding) : mpfr_powr(result, x, y, rounding);
}
#endif

const maths_function maths_functions[] = {
    {"acos(x)", 4, 2, .of_x = mpfr_acos},
    {"acosh(x)", 4, 3, .of_x = mpfr_acosh},
    {"asin(x)", 4, 2.5, .of_x = mpfr_asin},
    {"asinh(x)", 4, 2.5, .of_x = mpfr_asinh},
    {"atan(x)", 5, 2, .of_x = mpfr_atan},
    {"atan2(x, y)", 6, 2, .of_x_y = mpfr_atan2},
    {"atanh(x)", 5, 3, .of_x = mpfr_atanh},
    {"cbrt(x)", 2, 1, .of_x = mpfr_cbrt},
    {"cos(x)", 4, 2.5, .of_x = mpfr_cos},
    {"cosh(x)", 4, 2, .of_x = mpfr_cosh},
    {"erf(x)", 16, 2, .of_x = mpfr_erf},
    {"erfc(x)", 16, 12, .of_x = mpfr_erfc, .on_vectors = true},
    {"exp(x)", 3, 1.2, .of_x = mpfr_exp, .on_vectors = true},
    {"exp10(x)", 3, 1.2, .of_x = mpfr_exp10},
    {"exp2(x)", 3, 1.2, .of_x = mpfr_exp2},
    {"expm1(x)", 3, 1.6, .of_x = mpfr_expm1},
    {"hypot(x, y)", 4, 1.5, .of_x_y = mpfr_hypot},
    {"lgamma(x)", 16, 10, .of_x = log_gamma, .is_log_gamma = true}, // OpenCL sets no bound.
    {"log(x)", 3, 1.2, .of_x = mpfr_log, .on_vectors = true},
    {"log10(x)", 3, 0.7, .of_x = mpfr_log10},
    {"log1p(x)", 2, 1.2, .of_x = mpfr_log1p},
    {"log2(x)", 3, 0.7, .of_x = mpfr_log2},
    {"pow(x, y)", 16, 1.5, .of_x_y = mpfr_pow},
    {"sin(x)", 4, 2.5, .of_x = mpfr_sin, .on_vectors = true},
    {"sinh(x)", 4, 3, .of_x = mpfr_sinh},
    {"tan(x)", 5, 4, .of_x = mpfr_tan},
    {"tanh(x)", 5, 3.5, .of_x = mpfr_tanh},
    {"tgamma(x)", 16, 10, .of_x = mpfr_gamma},

    {"x / y", 0.5, .of_x_y = mpfr_div},
    {"sqrt(x)", 0.5, .of_x = mpfr_sqrt},
    {"rsqrt(x)", 2, .of_x = inverse_root},
    {"fma(x, y, -x)", 0.5, .of_x_y = product_less_x},
    {"fabs(x)", 0, .of_x = mpfr_abs},
    {"copysign(x, y == y ? y : 1)", 0, .of_x_y = mpfr_copysign},
    {"ceil(x)", 0, .of_x = mpfr_rint_ceil},
    {"floor(x)", 0, .of_x = mpfr_rint_floor},
    {"trunc(x)", 0, .of_x = mpfr_rint_trunc},
    {"round(x)", 0, .of_x = mpfr_rint_round},
    {"rint(x)", 0, .of_x = mpfr_rint_roundeven},
    {"fdim(x, y)", 0.5, .of_x_y = mpfr_dim},
    {"fmax(x, y)", 0, .of_x_y = mpfr_max, .any_zero = true},
    {"fmin(x, y)", 0, .of_x_y = mpfr_min, .any_zero = true},
    {"maxmag(x, y)", 0, .of_x_y = larger_magnitude, .any_zero = true},
    {"minmag(x, y)", 0, .of_x_y = smaller_magnitude, .any_zero = true},
    {"nextafter(x, y)", 0, .of_x_y = neighbour},
    {"fmod(x, y)", 0, .of_x_y = mpfr_fmod},
    {"remainder(x, y)", 0, .of_x_y = mpfr_remainder},
    {"remquo(x, y, &e)", 0, .of_x_y = mpfr_remainder},
    {"(remquo(x, y, &e), e % 128)", 0, .of_x_y = quotient_bits},
    {"frexp(x, &e)", 0, .of_x = frexp_fraction},
    {"(frexp(x, &e), e)", 0, .of_x = frexp_exponent},
    {"ldexp(x, n)", 0.5, .of_x_n = mpfr_mul_2si},
    {"logb(x)", 0, .of_x = binary_exponent},
    {"isfinite(x) && x != 0 ? ilogb(x) + 1 : 0", 0, .of_x = frexp_exponent},
    {"modf(x, &part)", 0, .of_x = signed_fraction},
    {"(modf(x, &part), part)", 0, .of_x = mpfr_rint_trunc},
    {"fract(x, &part)", 0.5, .of_x = fraction_above_floor},
    {"(fract(x, &part), part)", 0, .of_x = mpfr_rint_floor},
    {"(lgamma_r(x, &e), isfinite(x) && (x > 0 || x != floor(x)) ? e : 0)", 0, .of_x = gamma_sign},
    {"sincos(x, &part)", 4, .of_x = mpfr_sin},
    {"(sincos(x, &part), part)", 4, .of_x = mpfr_cos},
    {"pown(x, n)", 16, .of_x_n = mpfr_pow_si},
#if MPFR_VERSION >= MPFR_VERSION_NUM(4, 2, 0)
    {"rootn(x, n)", 16, .of_x_n = mpfr_rootn_si},
    {"powr(x, y)", 16, .of_x_y = power_of_positive},
    {"sinpi(x)", 4, .of_x = mpfr_sinpi},
    {"cospi(x)", 4, .of_x = mpfr_cospi},
    {"tanpi(x)", 6, .of_x = mpfr_tanpi},
    {"asinpi(x)", 5, .of_x = mpfr_asinpi},
    {"acospi(x)", 5, .of_x = mpfr_acospi},
    {"atanpi(x)", 5, .of_x = mpfr_atanpi},
    {"atan2pi(x, y)", 6, .of_x_y = mpfr_atan2pi},
#endif
};

const size_t maths_function_count = sizeof maths_functions / sizeof *maths_functions;
