// The IR's operations. Operands and result have one type unless a comment says otherwise.
#ifndef WEFT_IR_OPS_H
#define WEFT_IR_OPS_H

// X(name, spelling, operands); -1 operands is any number.
#define IR_OPS(X)                                                                                            \
  X(CONST, "const", 0)                                                                                       \
  X(PARAM, "param", 0)             /* The function's parameter `index`. */                                   \
  X(QUERY, "query", 0)             /* An id or size, as IR_I64. */                                           \
  X(MEMORY_SIZE, "memory_size", 0) /* The bytes of `memory`, as IR_I64. */                                   \
  /* Integers wrap. x / 0 is 0 and x % 0 is 0, so a division that may be a fault follows an IR_CHECK. */     \
  X(ADD, "add", 2)                                                                                           \
  X(SUB, "sub", 2)                                                                                           \
  X(MUL, "mul", 2)                                                                                           \
  X(SDIV, "sdiv", 2)                                                                                         \
  X(UDIV, "udiv", 2)                                                                                         \
  X(SREM, "srem", 2)                                                                                         \
  X(UREM, "urem", 2)                                                                                         \
  X(SHL, "shl", 2) /* A shift's count is taken modulo the width. */                                          \
  X(LSHR, "lshr", 2)                                                                                         \
  X(ASHR, "ashr", 2)                                                                                         \
  X(SMIN, "smin", 2)                                                                                         \
  X(SMAX, "smax", 2)                                                                                         \
  X(UMIN, "umin", 2)                                                                                         \
  X(UMAX, "umax", 2)                                                                                         \
  X(CLZ, "clz", 1) /* The width, for 0. */                                                                   \
  X(POPCOUNT, "popcount", 1)                                                                                 \
  /* On integers and on IR_BOOL. */                                                                          \
  X(AND, "and", 2)                                                                                           \
  X(OR, "or", 2)                                                                                             \
  X(XOR, "xor", 2)                                                                                           \
  X(NOT, "not", 1)                                                                                           \
  /* IEEE 754, rounded to nearest. */                                                                        \
  X(FADD, "fadd", 2)                                                                                         \
  X(FSUB, "fsub", 2)                                                                                         \
  X(FMUL, "fmul", 2)                                                                                         \
  X(FDIV, "fdiv", 2)                                                                                         \
  X(FNEG, "fneg", 1)                                                                                         \
  X(FABS, "fabs", 1)                                                                                         \
  X(SQRT, "sqrt", 1)                                                                                         \
  X(FMA, "fma", 3)   /* a * b + c, rounded once. */                                                          \
  X(MAD, "mad", 3)   /* The same where the hardware has it, else rounded twice. */                           \
  X(FMIN, "fmin", 2) /* The other operand, if one is NaN. Either zero, of two. */                            \
  X(FMAX, "fmax", 2)                                                                                         \
  X(COPYSIGN, "copysign", 2)                                                                                 \
  X(FLOOR, "floor", 1)                                                                                       \
  X(CEIL, "ceil", 1)                                                                                         \
  X(TRUNC, "trunc", 1)                                                                                       \
  X(RINT, "rint", 1)                                                                                         \
  /* Only in the maths of a target that `has_scaling`. They are AVX-512's scalef, getexp and getmant. */     \
  X(SCALE, "scale", 2)             /* a * 2^floor(b). An infinite b overrides a NaN a. */                    \
  X(EXPONENT, "exponent", 1)       /* floor(log2(|a|)) */                                                    \
  X(SIGNIFICAND, "significand", 1) /* In [1, 2). 1 for zeros and infinity, NaN below zero. */                \
  /* To IR_BOOL, from integers or from floats. Of the latter only FNE is true for NaN. */                    \
  X(EQ, "eq", 2)                                                                                             \
  X(NE, "ne", 2)                                                                                             \
  X(SLT, "slt", 2)                                                                                           \
  X(SLE, "sle", 2)                                                                                           \
  X(ULT, "ult", 2)                                                                                           \
  X(ULE, "ule", 2)                                                                                           \
  X(FEQ, "feq", 2)                                                                                           \
  X(FNE, "fne", 2)                                                                                           \
  X(FLT, "flt", 2)                                                                                           \
  X(FLE, "fle", 2)                                                                                           \
  /* Conversions. */                                                                                         \
  X(SEXT, "sext", 1)     /* IR_I32 to IR_I64. */                                                             \
  X(ZEXT, "zext", 1)     /* IR_I32 to IR_I64, or IR_BOOL to either. */                                       \
  X(NARROW, "narrow", 1) /* IR_I64 to IR_I32. */                                                             \
  X(S_TO_F, "s_to_f", 1)                                                                                     \
  X(U_TO_F, "u_to_f", 1)                                                                                     \
  X(F_TO_S, "f_to_s", 1) /* Toward zero, saturating; NaN gives 0. */                                         \
  X(F_TO_U, "f_to_u", 1)                                                                                     \
  X(F_TO_F, "f_to_f", 1)                                                                                     \
  X(BITCAST, "bitcast", 1) /* Between an integer and a float of one size. */                                 \
  X(SELECT, "select", 3)   /* An IR_BOOL, then the values for true and for false, of any type. */            \
  X(MATH, "math", -1)      /* The function `math`. */                                                        \
  /* Pointers are compared and subtracted as integers. */                                                    \
  X(ADDRESS, "address", 0) /* The start of `memory`. */                                                      \
  X(PTR_ADD, "ptr_add", 2) /* A pointer and IR_I64 bytes. */                                                 \
  X(PTR_TO_INT, "ptr_to_int", 1)                                                                             \
  X(INT_TO_PTR, "int_to_ptr", 1)                                                                             \
  X(EXTRACT, "extract", 1) /* Lane `index` of a vector load, which has no other use. */                      \
  X(GET, "get", 0)                                                                                           \
  X(SET, "set", 1)                                                                                           \
  /* Accesses: see ir_access. The atomic ones give the old value, and take cells of 32 or 64 bits. */        \
  X(LOAD, "load", 1)                                                                                         \
  X(STORE, "store", -1) /* The place, then a value for each lane. */                                         \
  X(ATOMIC, "atomic", 2)                                                                                     \
  X(EXCHANGE, "exchange", 2)                                                                                 \
  X(COMPARE_EXCHANGE, "compare_exchange", 3) /* The place, the expected integer, the new one. */             \
  X(ACCUMULATE, "accumulate", 2)             /* An add that is complete when the launch ends. */             \
  X(FENCE, "fence", 0)                                                                                       \
  X(BARRIER, "barrier", 0)        /* Fences local and global memory too. */                                  \
  X(COLLECTIVE, "collective", -1) /* A value; for a broadcast, then the IR_I64 linear local id. */           \
  /* Unless the IR_BOOL holds: a fault with that integer, and the item stops. An IR_I32 turn may follow. */  \
  X(CHECK, "check", -1)                                                                                      \
  X(PRINT, "print", -1) /* By the module's format `index`. */                                                \
  X(CALL, "call", -1)                                                                                        \
  X(BLOCK, "block", 0)                                                                                       \
  X(LOOP, "loop", 0) /* Repeats its body until a break. */                                                   \
  X(IF, "if", 1)                                                                                             \
  X(BREAK, "break", 0) /* Leaves `target`, an enclosing block or loop at any distance. */                    \
  X(RETURN, "return", -1)                                                                                    \
  /* Only before lowering. A goto reaches any label of its function; no temporary is alive at a label. */    \
  X(LABEL, "label", 0)                                                                                       \
  X(GOTO, "goto", 0)

#define IR_OP_CONSTANT(name, spelling, operands) IR_##name,
typedef enum { IR_OPS(IR_OP_CONSTANT) IR_OP_COUNT, IR_LAST_PURE = IR_EXTRACT } ir_op;

// Maths stays a named operation, so that it can be differentiated and a GPU can use its own. The spellings
// are OpenCL's. Built-ins that are not here are written in terms of these.
#define IR_MATHS(X)                                                                                          \
  X(ACOS, "acos", 1)                                                                                         \
  X(ACOSH, "acosh", 1)                                                                                       \
  X(ASIN, "asin", 1)                                                                                         \
  X(ASINH, "asinh", 1)                                                                                       \
  X(ATAN, "atan", 1)                                                                                         \
  X(ATAN2, "atan2", 2)                                                                                       \
  X(ATANH, "atanh", 1)                                                                                       \
  X(CBRT, "cbrt", 1)                                                                                         \
  X(COS, "cos", 1)                                                                                           \
  X(COSH, "cosh", 1)                                                                                         \
  X(ERF, "erf", 1)                                                                                           \
  X(ERFC, "erfc", 1)                                                                                         \
  X(EXP, "exp", 1)                                                                                           \
  X(EXP10, "exp10", 1)                                                                                       \
  X(EXP2, "exp2", 1)                                                                                         \
  X(EXPM1, "expm1", 1)                                                                                       \
  X(FMOD, "fmod", 2)                                                                                         \
  X(HYPOT, "hypot", 2)                                                                                       \
  X(LGAMMA, "lgamma", 1)                                                                                     \
  X(LOG, "log", 1)                                                                                           \
  X(LOG10, "log10", 1)                                                                                       \
  X(LOG1P, "log1p", 1)                                                                                       \
  X(LOG2, "log2", 1)                                                                                         \
  X(POW, "pow", 2)                                                                                           \
  X(REMAINDER, "remainder", 2)                                                                               \
  X(RSQRT, "rsqrt", 1)                                                                                       \
  X(SIN, "sin", 1)                                                                                           \
  X(SINH, "sinh", 1)                                                                                         \
  X(TAN, "tan", 1)                                                                                           \
  X(TANH, "tanh", 1)                                                                                         \
  X(TGAMMA, "tgamma", 1)

#define IR_MATH_CONSTANT(name, spelling, operands) IR_MATH_##name,
typedef enum { IR_MATHS(IR_MATH_CONSTANT) IR_MATH_COUNT } ir_math;

typedef struct {
  const char *name;
  int operands;
} ir_op_info;

extern const ir_op_info ir_op_table[IR_OP_COUNT];
extern const ir_op_info ir_math_table[IR_MATH_COUNT];

#endif
