// What each arithmetic operation means.
#include "base/maths.h"
#include "ir/ir.h"

#include <math.h>
#include <string.h>

static uint64_t cut(ir_type type, uint64_t bits) {
  return type == IR_BOOL ? bits & 1 : ir_type_size(type) == 4 ? (uint32_t)bits : bits;
}

static int64_t as_signed(ir_type type, uint64_t bits) {
  return type == IR_I32 ? (int32_t)bits : (int64_t)bits;
}

static double as_float(ir_type type, uint64_t bits) {
  return ir_float_value(&(ir_instr){.type = type, .bits = bits});
}

static uint64_t single_bits(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// A double has over twice a float's digits, so + - * / and sqrt are still rounded correctly this way.
static uint64_t float_bits(ir_type type, double value) {
  if (type == IR_F32) return single_bits((float)value);
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static uint64_t sign_bit(ir_type type) { return UINT64_C(1) << (8 * ir_type_size(type) - 1); }

static uint64_t integer_binary(ir_op op, ir_type type, uint64_t a, uint64_t b) {
  int64_t x = as_signed(type, a), y = as_signed(type, b);
  unsigned shift = b & (8 * ir_type_size(type) - 1);
  switch (op) {
  case IR_ADD: return a + b;
  case IR_SUB: return a - b;
  case IR_MUL: return a * b;
  case IR_SDIV: return y == 0 ? 0 : y == -1 ? 0 - a : (uint64_t)(x / y);
  case IR_UDIV: return b == 0 ? 0 : a / b;
  case IR_SREM: return y == 0 || y == -1 ? 0 : (uint64_t)(x % y);
  case IR_UREM: return b == 0 ? 0 : a % b;
  case IR_SHL: return a << shift;
  case IR_LSHR: return a >> shift;
  case IR_ASHR: return (uint64_t)(x >> shift);
  case IR_SMIN: return x < y ? a : b;
  case IR_SMAX: return x > y ? a : b;
  case IR_UMIN: return a < b ? a : b;
  case IR_UMAX: return a > b ? a : b;
  case IR_AND: return a & b;
  case IR_OR: return a | b;
  case IR_XOR: return a ^ b;
  case IR_EQ: return a == b;
  case IR_NE: return a != b;
  case IR_SLT: return x < y;
  case IR_SLE: return x <= y;
  case IR_ULT: return a < b;
  default: return a <= b;
  }
}

static uint64_t float_binary(ir_op op, ir_type type, uint64_t a, uint64_t b) {
  double x = as_float(type, a), y = as_float(type, b);
  switch (op) {
  case IR_FADD: return float_bits(type, x + y);
  case IR_FSUB: return float_bits(type, x - y);
  case IR_FMUL: return float_bits(type, x * y);
  case IR_FDIV: return float_bits(type, x / y);
  case IR_FMIN: return x < y || isnan(y) ? a : b;
  case IR_FMAX: return x > y || isnan(y) ? a : b;
  case IR_COPYSIGN: return (a & ~sign_bit(type)) | (b & sign_bit(type));
  case IR_FEQ: return x == y;
  case IR_FNE: return x != y;
  case IR_FLT: return x < y;
  default: return x <= y;
  }
}

uint64_t ir_combine(ir_op op, ir_type type, uint64_t a, uint64_t b) {
  return ir_is_float(type) ? float_binary(op, type, a, b) : cut(type, integer_binary(op, type, a, b));
}

uint64_t ir_identity(ir_op op, ir_type type) {
  switch (op) {
  case IR_SMIN: return sign_bit(type) - 1;
  case IR_SMAX: return sign_bit(type);
  case IR_UMIN:
  case IR_AND: return cut(type, UINT64_MAX);
  case IR_FMIN: return float_bits(type, INFINITY);
  case IR_FMAX: return float_bits(type, -INFINITY);
  default: return 0;
  }
}

static uint64_t saturate(ir_type type, bool is_signed, double x) {
  double limit = (double)sign_bit(type) * (is_signed ? 1 : 2);
  if (isnan(x)) return 0;
  if (x >= limit) return is_signed ? sign_bit(type) - 1 : UINT64_MAX;
  if (!is_signed) return x <= 0 ? 0 : (uint64_t)x;
  return x <= -limit ? sign_bit(type) : (uint64_t)(int64_t)x;
}

static double maths(ir_math math, double x, double y) {
  const maths_functions *library = system_maths();
  switch (math) {
  case IR_MATH_ACOS: return library->acos(x);
  case IR_MATH_ACOSH: return library->acosh(x);
  case IR_MATH_ASIN: return library->asin(x);
  case IR_MATH_ASINH: return library->asinh(x);
  case IR_MATH_ATAN: return library->atan(x);
  case IR_MATH_ATANH: return library->atanh(x);
  case IR_MATH_CBRT: return library->cbrt(x);
  case IR_MATH_COS: return library->cos(x);
  case IR_MATH_COSH: return library->cosh(x);
  case IR_MATH_ERF: return library->erf(x);
  case IR_MATH_ERFC: return library->erfc(x);
  case IR_MATH_EXP: return library->exp(x);
  case IR_MATH_EXP2: return library->exp2(x);
  case IR_MATH_EXPM1: return library->expm1(x);
  case IR_MATH_LGAMMA: return library->lgamma(x);
  case IR_MATH_LOG: return library->log(x);
  case IR_MATH_LOG10: return library->log10(x);
  case IR_MATH_LOG1P: return library->log1p(x);
  case IR_MATH_LOG2: return library->log2(x);
  case IR_MATH_SIN: return library->sin(x);
  case IR_MATH_SINH: return library->sinh(x);
  case IR_MATH_TAN: return library->tan(x);
  case IR_MATH_TANH: return library->tanh(x);
  case IR_MATH_TGAMMA: return library->tgamma(x);
  case IR_MATH_ATAN2: return library->atan2(x, y);
  case IR_MATH_FMOD: return library->fmod(x, y);
  case IR_MATH_HYPOT: return library->hypot(x, y);
  case IR_MATH_POW: return library->pow(x, y);
  case IR_MATH_REMAINDER: return library->remainder(x, y);
  case IR_MATH_EXP10: return library->pow(10, x);
  default: return 1 / sqrt(x); // IR_MATH_RSQRT
  }
}

static double scaled(double x, double exponent) {
  if (!isfinite(exponent)) return (isnan(x) ? 1 : x) * exp2(exponent);
  return ldexp(x, (int)fmax(-4096, fmin(floor(exponent), 4096)));
}

static double significand_of(double x) {
  int exponent = 0;
  return x < 0 ? NAN : x == 0 || isinf(x) ? 1 : 2 * frexp(x, &exponent);
}

static uint64_t from_float(const ir_instr *instr, const uint64_t *operands) {
  ir_type type = instr->type, from = instr->args[0]->type;
  double x = as_float(from, operands[0]), y = instr->count > 1 ? as_float(from, operands[1]) : 0;
  switch (instr->op) {
  case IR_FNEG: return operands[0] ^ sign_bit(type);
  case IR_FABS: return operands[0] & ~sign_bit(type);
  case IR_SQRT: return float_bits(type, sqrt(x));
  case IR_FLOOR: return float_bits(type, floor(x));
  case IR_CEIL: return float_bits(type, ceil(x));
  case IR_TRUNC: return float_bits(type, trunc(x));
  case IR_RINT: return float_bits(type, rint(x));
  case IR_SCALE: return float_bits(type, scaled(x, y));
  case IR_EXPONENT: return float_bits(type, logb(x));
  case IR_SIGNIFICAND: return float_bits(type, significand_of(x));
  case IR_FMA:
  case IR_MAD: {
    double z = as_float(type, operands[2]);
    if (type == IR_F32) return single_bits(system_maths()->fmaf((float)x, (float)y, (float)z));
    return float_bits(type, system_maths()->fma(x, y, z));
  }
  case IR_F_TO_S:
  case IR_F_TO_U: return saturate(type, instr->op == IR_F_TO_S, x);
  case IR_F_TO_F: return float_bits(type, x);
  case IR_BITCAST: return operands[0];
  case IR_MATH: return float_bits(type, maths(instr->math, x, y));
  default: return float_binary(instr->op, from, operands[0], operands[1]);
  }
}

static uint64_t from_integer(const ir_instr *instr, const uint64_t *operands) {
  ir_type type = instr->type, from = instr->args[0]->type;
  uint64_t a = operands[0];
  int64_t x = as_signed(from, a);
  switch (instr->op) {
  case IR_CLZ: return (a ? (unsigned)__builtin_clzll(a) : 64) - (64 - 8 * ir_type_size(type));
  case IR_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
  case IR_NOT: return ~a;
  case IR_SEXT: return (uint64_t)x;
  case IR_ZEXT:
  case IR_NARROW:
  case IR_BITCAST: return a;
  // Straight to float: through double would round twice.
  case IR_S_TO_F: return type == IR_F32 ? single_bits((float)x) : float_bits(type, (double)x);
  case IR_U_TO_F: return type == IR_F32 ? single_bits((float)a) : float_bits(type, (double)a);
  case IR_SELECT: return operands[a ? 1 : 2];
  default: return integer_binary(instr->op, from, a, operands[1]);
  }
}

uint64_t ir_evaluate(const ir_instr *instr, const uint64_t *operands) {
  bool floating = ir_is_float(instr->args[0]->type);
  return cut(instr->type, floating ? from_float(instr, operands) : from_integer(instr, operands));
}
